package rein

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool/plan"
)

// The commands in this file show and change what the model may do.

func (c *commandCall) planPrompt() string {
	if c.arguments != "" {
		c.enterPlan()
	}
	return c.arguments
}

func (c *commandCall) enterPlan() {
	_ = c.SetMode(string(permission.Plan)) // No lock forbids it.
}

func (c *commandCall) plan() (string, error) {
	policy := c.gate.Policy()
	if policy.Mode != permission.Plan {
		c.enterPlan()
		return "Plan mode is on: the model studies the code and changes nothing.", nil
	}
	p, _ := c.printer()
	if text := plan.Read(policy.PlanFile); text != "" {
		return text + "\n\nThe plan is in " + p.Path(policy.PlanFile), nil
	}
	return "Plan mode is on, and there is no plan yet. Say what you want planned.", nil
}

func (c *commandCall) permissions() (string, error) {
	p, text := c.printer()
	action, rule := cutWord(c.arguments)
	switch rule = unquote(rule); {
	case action == "":
		p.Rules(c.gate.Policy().Config)
		return text.String(), nil
	case rule == "" || !slices.Contains([]string{"allow", "ask", "deny", "remove", "explain"}, action):
		return "", errors.New("give allow, ask, deny, remove or explain, and a rule such as Bash(go test *)")
	case action == "explain":
		config := c.gate.Policy().Config
		explanation, err := c.setup.Now().Explain(config, rule)
		if err != nil {
			return "", err
		}
		p.Explanation(explanation, config.Mode)
		return text.String(), nil
	}
	if err := c.needsUser("run rein permissions " + action); err != nil {
		return "", err
	}
	if action == "remove" {
		return c.removeRule(rule)
	}
	return c.addRule(permission.Behavior(action), rule)
}

// unquote drops the quotes that a shell would have needed.
func unquote(text string) string {
	if len(text) > 1 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0] {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}

func (c *commandCall) addRule(behavior permission.Behavior, rule string) (string, error) {
	if behavior == permission.Allow && c.gate.Policy().NoGrants {
		return "", fmt.Errorf("the managed settings have %s: ask the administrator for the rule", settings.ManagedRulesOnly)
	}
	path, err := c.save(settings.Local, func(file *settings.Editor) error { return setup.AddRules(file, behavior, rule) })
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("Saved the %s rule %s in %s.", behavior, rule, path)
	loaded, policy := c.setup.Now(), c.gate.Policy()
	inForce := map[permission.Behavior][]permission.Rule{permission.Allow: policy.Allow, permission.Ask: policy.Ask, permission.Deny: policy.Deny}[behavior]
	switch {
	case behavior == permission.Allow && !loaded.Trusted():
		c.gate.Revoke(rule) // So that it is listed once.
		c.gate.Grant(rule)
		text += "\nIt holds for this session, and for later ones once you run rein trust."
	case !slices.ContainsFunc(inForce, func(r permission.Rule) bool { return r.Text == rule }):
		text += "\nIt does not hold now, since --setting-sources leaves out that file."
	}
	return text, nil
}

// removeRule takes a rule out of the session's approvals and each of the user's files that has it.
func (c *commandCall) removeRule(rule string) (string, error) {
	var lines []string
	if c.gate.Revoke(rule) {
		lines = append(lines, "Removed from this session's approvals.")
	}
	values := c.setup.Now().Values("permissions")
	for _, scope := range []settings.Scope{settings.Local, settings.Project, settings.User} {
		if !slices.ContainsFunc(values, func(v setup.Value) bool { return v.Scope == scope && v.Value == rule }) {
			continue
		}
		var found bool
		path, err := c.save(scope, func(file *settings.Editor) error {
			found = setup.RemoveRule(file, rule)
			return nil
		})
		if err != nil {
			return "", err
		} else if found {
			lines = append(lines, "Removed from "+path+".")
		}
	}
	policy := c.gate.Policy()
	for _, r := range slices.Concat(policy.Deny, policy.Ask, policy.Allow) {
		if r.Text == rule {
			lines = append(lines, fmt.Sprintf("The rule from %s stays: this command cannot change that.", r.Source.Name))
		}
	}
	if lines == nil {
		return "", fmt.Errorf("there is no rule %.200q: /permissions lists them", rule)
	}
	return strings.Join(lines, "\n"), nil
}

func (c *commandCall) addDir() (string, error) {
	if err := c.needsUser("pass --add-dir"); err != nil {
		return "", err
	}
	if c.arguments == "" {
		return "", errors.New("name a folder")
	}
	dir, err := c.setup.Now().Folder(unquote(c.arguments), "the folder")
	if err != nil {
		return "", err
	}
	if c.gate.Policy().Contains(dir) {
		return dir + " is within the working folders already.", nil
	}
	if err := c.setup.AddFolder(c.ctx, c.emit, dir); err != nil {
		return "", err
	}
	c.followSandbox()
	c.reminders = append(c.reminders, live.FolderReminder(dir))
	c.servers.Hub.SetFolders(c.folders())
	c.skills.Reload()
	// The classifier's prompt is frozen too, so the present one learns of it as the user's words.
	c.classifierConfig.Folders = c.gate.Policy().Added
	c.classifier.Observe(UserMessage{Blocks: []Block{message.Text("Add this working folder: " + dir)}})
	c.hooks.Fire(c.ctx, hook.Event{Name: "DirectoryAdded", Target: "slash_command", Fields: map[string]any{"directory": dir, "source": "slash_command"}})
	return dir + " is a working folder for this session.", nil
}
