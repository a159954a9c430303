package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// The commands in this file show and change the settings.

// save changes the file of a scope, puts the result in force, and returns the file's short path.
func (c *Call) save(scope settings.Scope, change func(*settings.Editor) error) (string, error) {
	path, err := c.Setup.Now().EditSettings(scope, change)
	if err != nil {
		return "", err
	}
	if err := c.Setup.Reload(c.ctx, c.emit); err != nil {
		return "", fmt.Errorf("%s was saved, but %w", path, err)
	}
	c.followSandbox()
	p, _ := c.printer()
	return p.Path(path), nil
}

// followSandbox tells the model if a change of the settings has turned the sandbox on or off.
func (c *Call) followSandbox() {
	if note := c.Sandbox.Resurvey(); note != "" {
		c.Setup.SetSandboxNote(note)
		c.Remind(message.Reminder(note))
	}
}

func (c *Call) config() (string, error) {
	key, value := cutWord(c.arguments)
	if value == "" {
		p, text := c.printer()
		p.Settings(c.Setup.Now(), key)
		return text.String(), nil
	}
	if err := c.needsUser("run rein config set"); err != nil {
		return "", err
	}
	saved, err := c.set(settings.Key(key), unquote(value))
	if err == nil && !isLive(key) {
		saved += "\nIt may not apply until the next session."
	}
	return saved, err
}

// isLive reports whether a running session is sure to follow a key.
func isLive(key string) bool {
	group, _, _ := strings.Cut(key, ".")
	return group == "sandbox" || group == "permissions" && key != string(settings.DefaultMode)
}

// set saves a value in the user's file, and says whether something overrides it.
func (c *Call) set(key settings.Key, value string) (string, error) {
	path, err := c.save(settings.User, func(file *settings.Editor) error { return file.Set(key, value) })
	if err != nil {
		return "", err
	}
	p, _ := c.printer()
	loaded := c.Setup.Now()
	text := fmt.Sprintf("Saved %s in %s.", key, path)
	values := slices.DeleteFunc(loaded.Values(string(key)), func(v setup.Value) bool { return v.Withheld })
	switch {
	case key == settings.SandboxEnabled && loaded.Flags.Sandbox && value != "true":
		text += "\nBut --sandbox overrides it in this session."
	case slices.ContainsFunc(values, func(v setup.Value) bool { return v.Scope == settings.User }):
	case loaded.Sources.Only != nil && !slices.Contains(loaded.Sources.Only, settings.User):
		text += "\nBut --setting-sources leaves out that file."
	case len(values) > 0 && fmt.Sprint(values[0].Value) != value:
		text += fmt.Sprintf("\nBut %s:%d overrides it with %v.", p.Path(values[0].File), values[0].Line, values[0].Value)
	}
	return text, nil
}

func (c *Call) switchSandbox() (string, error) {
	switch c.arguments {
	case "":
		return c.describeSandbox(), nil
	case "on", "off":
	default:
		return "", errors.New("it takes no argument but on or off")
	}
	enabled := strconv.FormatBool(c.arguments == "on")
	if err := c.needsUser(fmt.Sprintf("run rein config set %s %s", settings.SandboxEnabled, enabled)); err != nil {
		return "", err
	}
	saved, err := c.set(settings.SandboxEnabled, enabled)
	if err != nil {
		return "", err
	}
	text := saved + "\n\n" + c.describeSandbox()
	if jobs, _, _ := c.Jobs.Status(); len(jobs) > 0 {
		text += "Background jobs go on as they were started; see /tasks."
	}
	return text, nil
}

// sandboxState says in a few words whether commands are confined, and returns the report behind that.
func (c *Call) sandboxState() (string, sandbox.Report) {
	loaded := c.Setup.Now()
	if !loaded.SandboxEnabled() {
		return "off", sandbox.Report{}
	}
	report := c.Sandbox.Box.Check(loaded.SandboxRules(c.Gate.Policy()))
	if len(report.Gaps) > 0 {
		return "on, but " + report.String(), report
	}
	return fmt.Sprintf("on (%s)", report.Backend), report
}

func (c *Call) describeSandbox() string {
	p, text := c.printer()
	loaded := c.Setup.Now()
	state, report := c.sandboxState()
	p.Field("Sandbox", state)
	switch {
	case !loaded.SandboxEnabled():
		p.Field("Commands", "can do all that you can, once they are approved. /sandbox on confines them to the working folders and approved hosts.")
	case len(report.Gaps) > 0 && loaded.Settings.Bool(settings.SandboxRequired, false):
		p.Field("Commands", "are refused, by "+string(settings.SandboxRequired))
	case report.Backend == "":
		p.Field("Commands", "run unconfined, and need the usual approval")
	case len(report.Gaps) == 0 && loaded.SandboxApproves():
		p.Field("Commands", "need no approval while they are confined")
	default:
		p.Field("Commands", "are confined, and need the usual approval")
	}
	if report.Backend == "" {
		return text.String()
	}
	rules := loaded.SandboxRules(c.Gate.Policy())
	if rules.AllFiles {
		p.Field("Files", "are not confined, by "+string(settings.SandboxNoFiles))
	} else {
		p.Field("Writes", slices.Concat(rules.Folders, loaded.Settings.List(settings.SandboxAllowWrite), []string{"$TMPDIR, and where an Edit rule allows"})...)
		p.Field("Reads", "all but rein's keys and the paths that are denied")
	}
	others := "you are asked about each new host"
	if rules.Hosts.Strict {
		others = "a host that is not listed is refused"
	}
	p.Field("Hosts", strings.Join(rules.Hosts.Allow, ", "), others)
	p.Field("Unconfined", strings.Join(loaded.Settings.List(settings.SandboxExcluded), ", "))
	p.Field("Note", loaded.SandboxNotices()...)
	return text.String()
}
