package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/install"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
)

// openPlugins comes before the steps that read their parts.
func (s *Session) openPlugins(_ context.Context, loaded *setup.Setup) error {
	plugins, problems := loaded.Plugins()
	s.plugins, s.pluginSet = plugins, loaded.PluginSet()
	for _, problem := range problems {
		s.out.Notice(problem.Error() + ".")
	}
	return nil
}

// withPluginPrograms puts the plugins' bin folders last on PATH, so that none
// stands in for a program that the rules know by name.
func (s *Session) withPluginPrograms(env environ.Env) environ.Env {
	for _, p := range s.plugins {
		if path := env.Get("PATH"); p.Bin != "" && path != "" {
			env = env.With("PATH=" + path + string(os.PathListSeparator) + p.Bin)
		}
	}
	return env
}

func (s *Session) pluginNames() (list []event.Plugin) {
	for _, p := range s.plugins {
		list = append(list, event.Plugin{Name: p.Name, ID: p.ID, Version: p.Version, Path: p.Root})
	}
	return list
}

// showPlugins describes the plugins as they were when the session opened.
func (c *commandCall) showPlugins() (string, error) {
	set, shown := c.pluginSet, c.pluginSet.All
	if c.arguments != "" {
		found, err := install.Find(set, c.arguments)
		if err != nil {
			return "", errors.New("give the name of a plugin, or none. To change them, run `rein plugin` in a shell, and then start a new session")
		}
		shown = []*plugin.Found{found}
	}
	printer, text := c.printer()
	for _, found := range shown {
		inventory := printer.Plugin(found)
		if found.Loaded() {
			c.showPluginUse(printer, &found.Folder.Plugin)
		}
		if c.arguments != "" && found.Folder != nil {
			printer.PluginRuns(inventory)
		}
	}
	for _, problem := range set.Problems {
		printer.Field("Broken", problem.Error())
	}
	return cmp.Or(text.String(), "There are no plugins. See `rein plugin --help`, or pass --plugin-dir."), nil
}

// showPluginUse prints what only the session knows: the hooks and servers that fail, and the cost.
func (c *commandCall) showPluginUse(printer report.Printer, p *extension.Plugin) {
	owns := func(origin extension.Origin) bool { return origin.Plugin != nil && origin.Plugin.ID == p.ID }
	var listing, tools int
	costs := c.skills.Costs()
	for _, s := range c.skills.Catalog().Skills {
		if owns(s.Origin) {
			listing += costs[s.Name]
		}
	}
	for _, h := range c.hooks.List() {
		if owns(h.Origin) && h.Err != nil {
			printer.Row("Broken", fmt.Sprintf("a %s hook: %v", h.Event, h.Err))
		}
	}
	c.servers.Await(c.ctx)
	for _, status := range c.servers.Hub.Statuses() {
		if !owns(status.Server.Origin) {
			continue
		} else if status.Err != nil {
			printer.Row("Broken", fmt.Sprintf("%s: %v", status.Server.Name, status.Err))
		}
		for _, tool := range status.Tools {
			tools += tool.Tokens
		}
	}
	for _, problem := range slices.Concat(c.servers.Problems, c.languages.defined.Problems) {
		if p.Contains(problem.Path) {
			printer.Row("Broken", problem.Err.Error())
		}
	}
	printer.Row("Tokens", fmt.Sprintf("about %d to list its skills and commands, and %d for its tools once they are loaded", listing, tools))
}
