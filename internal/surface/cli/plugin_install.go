package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/install"
	"github.com/rein/rein/internal/extension/plugin/review"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/settings"
)

func (c *pluginCall) install(args []string) error {
	plan, err := c.PlanInstall(c.ctx, args[0], cmp.Or(settings.Scope(c.scope), settings.User))
	if err != nil {
		return err
	}
	defer plan.Close()
	return c.carryOut(plan, "Install it?", "installed")
}

// update goes on after a plugin that fails.
func (c *pluginCall) update(names []string) (err error) {
	if len(names) == 0 {
		if names, err = c.InstalledIDs(settings.Scope(c.scope)); len(names) == 0 && err == nil {
			c.say("No plugin is installed here.")
		}
	}
	for _, name := range names {
		err = errors.Join(err, c.updateOne(name))
	}
	return err
}

func (c *pluginCall) updateOne(name string) error {
	plan, err := c.PlanUpdate(c.ctx, name, settings.Scope(c.scope))
	if err != nil {
		return err
	}
	defer plan.Close()
	if plan.UpToDate() {
		c.say("%s is up to date, at %s.", plan.Items[0].ID, plan.From)
		return nil
	}
	return c.carryOut(plan, "Update it?", "installed in place of "+plan.From)
}

// carryOut shows a plan, gets all answers, and only then changes anything.
func (c *pluginCall) carryOut(plan *install.Plan, question, done string) (err error) {
	first := plan.Items[0]
	values := make([]plugin.Values, len(plan.Items))
	if values[0], err = c.parseValues(first.Folder, c.options); err != nil {
		return err
	}
	for i, item := range plan.Items {
		c.showItem(item, i > 0)
	}
	if c.asks() {
		answer, err := c.ask(question+" [y/N] ", false)
		if answer = strings.ToLower(answer); err != nil || answer != "y" && answer != "yes" {
			return cmp.Or(err, fmt.Errorf("%s is left as it was", first.ID))
		}
	}
	for i, item := range plan.Items {
		if values[i], err = c.askMissing(item.Folder, values[i]); err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	c.say("%s is %s.", first.Title(), done)
	for i, item := range plan.Items {
		err = errors.Join(err, c.Configure(item.Folder, values[i]))
	}
	return errors.Join(err, c.expect(first.ID, true))
}

func (c *pluginCall) showItem(item *install.Item, isDependency bool) {
	role := ""
	if isDependency {
		role = "It needs "
	}
	c.say("%s%s, from %s", role, item.Title(), item.Source)
	inventory := review.Take(item.Folder)
	c.printer.PluginParts(item.Folder, inventory)
	c.printer.PluginRuns(inventory)
	if item.InPlace != "" {
		c.say("It runs from %s, so a change there counts without an update.", c.printer.Path(item.InPlace))
	}
	if item.LeftOut != nil {
		c.say("These links lead out of it, and are left out: %s", strings.Join(item.LeftOut, ", "))
	}
	fmt.Fprintln(c.out)
}

func (c *pluginCall) asks() bool { return !c.yes && term.IsTerminal(int(os.Stdin.Fd())) }

// ask reads one line from the terminal.
func (c *pluginCall) ask(prompt string, secret bool) (string, error) {
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(os.Stderr, plain.Text(prompt))
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if secret {
			line, err = term.ReadPassword(fd)
			fmt.Fprintln(os.Stderr)
		} else {
			line, err = c.typed.ReadSlice('\n')
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("there was no answer, so nothing is changed: %w", err)
		}
		return strings.TrimSpace(string(line)), nil
	case <-c.ctx.Done(): // A signal does not end the read, so the echo is turned back on here.
		return "", errors.Join(context.Cause(c.ctx), term.Restore(fd, state))
	}
}

// parseValues takes KEY=- from standard input, which keeps a secret out of the shell's history.
func (c *pluginCall) parseValues(f *plugin.Folder, assignments []string) (plugin.Values, error) {
	assignments = slices.Clone(assignments)
	for i, assignment := range assignments {
		key, value, _ := strings.Cut(assignment, "=")
		if value != "-" {
			continue
		}
		var err error
		if term.IsTerminal(int(os.Stdin.Fd())) {
			value, err = c.ask(key+" (not shown): ", true)
		} else {
			value, err = readPiped(c.ctx, os.Stdin, false)
		}
		if err != nil {
			return nil, err
		}
		assignments[i] = key + "=" + strings.TrimSpace(value)
	}
	return install.ParseValues(f, assignments)
}

// askMissing adds to the given values the required ones that a user at a terminal types.
func (c *pluginCall) askMissing(f *plugin.Folder, given plugin.Values) (plugin.Values, error) {
	all, err := c.Values(f)
	if err != nil || !c.asks() {
		return given, err
	}
	maps.Copy(all, given)
	typed, err := c.askOptions(f, f.Missing(all))
	maps.Copy(typed, given)
	return typed, err
}

// askOptions leaves out an option that gets an empty answer.
func (c *pluginCall) askOptions(f *plugin.Folder, keys []string) (plugin.Values, error) {
	const tries = 3
	values := plugin.Values{}
	for _, key := range keys {
		option := f.Declared[key]
		c.say("%s: %s", key, cmp.Or(option.Description, option.Title))
		for try := 1; values[key] == nil; try++ {
			text, err := c.ask("  Value (Enter skips): ", option.Sensitive)
			if err != nil {
				return values, err
			} else if text == "" {
				break
			}
			switch value, err := option.Parse(text); {
			case err == nil:
				values[key] = value
			case try == tries:
				return values, fmt.Errorf("the option %s %w", key, err)
			default:
				c.say("It %v.", err)
			}
		}
	}
	return values, nil
}

func (c *pluginCall) configure(args []string) error {
	found, err := install.Find(c.loaded.PluginSet(), args[0])
	if err != nil {
		return err
	} else if found.Folder == nil {
		return found.Err
	}
	f := found.Folder
	keys := slices.Sorted(maps.Keys(f.Declared))
	values, err := c.parseValues(f, args[1:])
	if err == nil && len(args) == 1 {
		if err = c.showOptions(f, keys); err == nil && c.asks() {
			values, err = c.askOptions(f, keys)
		}
	}
	if err != nil || len(values) == 0 {
		return err
	}
	if err := c.Configure(f, values); err != nil {
		return err
	}
	c.say("Saved for %s: %s.", f.ID, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	if found.Off != "" {
		return nil
	}
	return c.expect(f.ID, true)
}

func (c *pluginCall) showOptions(f *plugin.Folder, keys []string) error {
	values, err := c.Values(f)
	if err != nil {
		return err
	} else if len(keys) == 0 {
		c.say("%s has no options.", f.ID)
	}
	for _, key := range keys {
		option := f.Declared[key]
		shown := cmp.Or(plugin.Text(values[key]), plugin.Text(option.Default))
		switch {
		case shown == "" && option.Required:
			shown = "(required, not set)"
		case shown == "":
			shown = "(not set)"
		case option.Sensitive:
			shown = "(set, not shown)"
		}
		c.say("%s = %s", key, shown)
	}
	return nil
}
