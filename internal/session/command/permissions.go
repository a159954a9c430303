package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool/plan"
)

// The commands in this file show and change what the model may do.

func (c *Call) planPrompt() string {
	if c.arguments != "" {
		c.enterPlan()
	}
	return c.arguments
}

func (c *Call) enterPlan() {
	_ = c.Gate.SetMode(permission.Plan) // No lock forbids it.
}

func (c *Call) plan() (string, error) {
	policy := c.Gate.Policy()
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

func (c *Call) permissions() (string, error) {
	p, text := c.printer()
	action, rule := cutWord(c.arguments)
	switch rule = unquote(rule); {
	case action == "":
		p.Rules(c.Gate.Policy().Config)
		return text.String(), nil
	case rule == "" || !slices.Contains([]string{"allow", "ask", "deny", "remove", "explain"}, action):
		return "", errors.New("give allow, ask, deny, remove or explain, and a rule such as Bash(go test *)")
	case action == "explain":
		config := c.Gate.Policy().Config
		explanation, err := c.Setup.Now().Explain(config, rule)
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

func (c *Call) addRule(behavior permission.Behavior, rule string) (string, error) {
	if behavior == permission.Allow && c.Gate.Policy().NoGrants {
		return "", fmt.Errorf("the managed settings have %s: ask the administrator for the rule", settings.ManagedRulesOnly)
	}
	path, err := c.save(settings.Local, func(file *settings.Editor) error { return setup.AddRules(file, behavior, rule) })
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("Saved the %s rule %s in %s.", behavior, rule, path)
	loaded, policy := c.Setup.Now(), c.Gate.Policy()
	inForce := map[permission.Behavior][]permission.Rule{permission.Allow: policy.Allow, permission.Ask: policy.Ask, permission.Deny: policy.Deny}[behavior]
	switch {
	case behavior == permission.Allow && !loaded.Trusted():
		c.Gate.Revoke(rule) // So that it is listed once.
		c.Gate.Grant(rule)
		text += "\nIt holds for this session, and for later ones once you run rein trust."
	case !slices.ContainsFunc(inForce, func(r permission.Rule) bool { return r.Text == rule }):
		text += "\nIt does not hold now, since --setting-sources leaves out that file."
	}
	return text, nil
}

// removeRule takes a rule out of the session's approvals and each of the user's files that has it.
func (c *Call) removeRule(rule string) (string, error) {
	var lines []string
	if c.Gate.Revoke(rule) {
		lines = append(lines, "Removed from this session's approvals.")
	}
	values := c.Setup.Now().Values("permissions")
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
	policy := c.Gate.Policy()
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

func (c *Call) addDir() (string, error) {
	if err := c.needsUser("pass --add-dir"); err != nil {
		return "", err
	}
	if c.arguments == "" {
		return "", errors.New("name a folder")
	}
	dir, err := c.Setup.Now().Folder(unquote(c.arguments), "the folder")
	if err != nil {
		return "", err
	}
	if c.Gate.Policy().Contains(dir) {
		return dir + " is within the working folders already.", nil
	}
	if err := c.Setup.AddFolder(c.ctx, c.emit, dir); err != nil {
		return "", err
	}
	c.followSandbox()
	c.Remind(live.FolderReminder(dir))
	c.Servers.Hub.SetFolders(c.Folders())
	c.Skills.Reload()
	c.FolderAdded(dir)
	c.Hooks.Fire(c.ctx, hook.Event{Name: "DirectoryAdded", Target: "slash_command", Fields: map[string]any{"directory": dir, "source": "slash_command"}})
	return dir + " is a working folder for this session.", nil
}
