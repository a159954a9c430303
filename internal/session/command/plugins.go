package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/install"
	"github.com/rein/rein/internal/setup/report"
)

// showPlugins describes the plugins as they were when the session opened.
func (c *Call) showPlugins() (string, error) {
	set, shown := c.Plugins, c.Plugins.All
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
func (c *Call) showPluginUse(printer report.Printer, p *extension.Plugin) {
	owns := func(origin extension.Origin) bool { return origin.Plugin != nil && origin.Plugin.ID == p.ID }
	var listing, tools int
	costs := c.Skills.Costs()
	for _, s := range c.Skills.Catalog().Skills {
		if owns(s.Origin) {
			listing += costs[s.Name]
		}
	}
	for _, h := range c.Hooks.List() {
		if owns(h.Origin) && h.Err != nil {
			printer.Row("Broken", fmt.Sprintf("a %s hook: %v", h.Event, h.Err))
		}
	}
	c.Servers.Await(c.ctx)
	for _, status := range c.Servers.Hub.Statuses() {
		if !owns(status.Server.Origin) {
			continue
		} else if status.Err != nil {
			printer.Row("Broken", fmt.Sprintf("%s: %v", status.Server.Name, status.Err))
		}
		for _, tool := range status.Tools {
			tools += tool.Tokens
		}
	}
	for _, problem := range slices.Concat(c.Servers.Problems, c.Languages.Defined.Problems) {
		if p.Contains(problem.Path) {
			printer.Row("Broken", problem.Err.Error())
		}
	}
	printer.Row("Tokens", fmt.Sprintf("about %d to list its skills and commands, and %d for its tools once they are loaded", listing, tools))
}
