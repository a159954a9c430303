package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/settings"
)

func (c *Call) listHooks() (string, error) {
	if c.arguments != "" {
		return "", errors.New("it takes no argument: edit hooks in a settings file")
	}
	p, text := c.printer()
	entries := c.Hooks.List()
	slices.SortStableFunc(entries, func(a, b hook.Entry) int { return strings.Compare(a.Event, b.Event) })
	for _, e := range entries {
		fmt.Fprintln(text, "\n"+plain.Line(strings.TrimSpace(cmp.Or(e.Event, "hooks")+" "+e.Matcher), 78))
		p.Field("  "+plain.Line(e.Type, 9), plain.Line(e.Does, 300), strings.Join(e.Options, ", "))
		from := e.Scope
		if e.Plugin != nil {
			from = "plugin " + e.Plugin.Name
		}
		p.Field("  from", p.Path(e.Path)+" ("+from+")")
		if p.Field("  idle", e.Idle); e.Runs > 0 {
			p.Field("  runs", fmt.Sprint(e.Runs))
		}
		if e.Err != nil {
			p.Field("  BROKEN", e.Err.Error())
		}
	}
	if entries == nil {
		text.WriteString(`No hook is loaded. They go under "hooks" in a settings file.` + "\n")
	} else {
		text.WriteString("\nA hook costs no tokens but those of what it tells the model.\n")
	}
	for _, e := range c.Setup.Now().Settings.Withheld {
		if e.Key == settings.Hooks {
			fmt.Fprintf(text, "The %s hooks in %s do not run until the folder is trusted: pass --trust.\n", plain.Line(e.Name, 40), p.Path(e.Where()))
		}
	}
	return text.String(), nil
}
