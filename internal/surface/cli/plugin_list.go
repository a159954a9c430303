package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/install"
	"github.com/rein/rein/internal/extension/plugin/review"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup/report"
)

type listedPlugin struct {
	ID      string   `json:"id"`
	Version string   `json:"version,omitempty"`
	Scope   string   `json:"scope"`
	Enabled bool     `json:"enabled"`
	Path    string   `json:"installPath,omitempty"`
	Errors  []string `json:"errors,omitempty"`
}

type offeredPlugin struct {
	ID          string `json:"pluginId"`
	Name        string `json:"name"`
	Marketplace string `json:"marketplaceName"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
}

// list fails, after listing what it can, if a file of the store is damaged.
func (c *pluginCall) list([]string) (err error) {
	set := c.loaded.PluginSet()
	for _, problem := range set.Problems {
		err = errors.Join(err, problem)
	}
	offered := []offeredPlugin{}
	if c.available {
		offered = offeredPlugins(c.Config, warn)
	}
	switch {
	case c.asJSON && c.available:
		return errors.Join(err, printJSON(c.out, map[string]any{"installed": listPlugins(set), "available": offered}))
	case c.asJSON:
		return errors.Join(err, printJSON(c.out, listPlugins(set)))
	case len(set.All) == 0 && err == nil:
		c.say("No plugin is installed here.")
	}
	for _, found := range set.All {
		c.printer.Plugin(found)
	}
	if c.available {
		fmt.Fprintf(c.out, "\nThe marketplaces offer %d:\n", len(offered))
	}
	for _, p := range offered {
		fmt.Fprintf(c.out, "  %s  %s\n", plain.Text(p.ID), plain.Line(p.Description, 100))
	}
	return err
}

func listPlugins(set *plugin.Set) []listedPlugin {
	list := []listedPlugin{}
	for _, found := range set.All {
		p := listedPlugin{ID: found.ID, Scope: string(found.Scope), Enabled: found.Off == ""}
		if found.Err != nil {
			p.Errors = []string{found.Err.Error()}
		}
		if f := found.Folder; f != nil {
			p.Version, p.Path = f.Version, f.Root
			for _, problem := range f.Problems {
				p.Errors = append(p.Errors, problem.Error())
			}
		}
		list = append(list, p)
	}
	return list
}

// offeredPlugins lists what the marketplaces offer, and tells warn what it cannot read.
func offeredPlugins(c *plugin.Config, warn func(string)) []offeredPlugin {
	list := []offeredPlugin{}
	all, err := c.Marketplaces()
	if err != nil {
		warn(err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		catalogue, err := all[name].Catalogue()
		if err = errors.Join(c.Permit(all[name].Source), err); err != nil {
			warn(fmt.Sprintf("The marketplace %s: %v.", name, err))
			continue
		}
		for entry, err := range catalogue.Entries() {
			if err != nil {
				warn(err.Error())
				continue
			}
			list = append(list, offeredPlugin{entry.Name + "@" + name, entry.Name, name, string(entry.Version), entry.Description})
		}
	}
	return list
}

func (c *pluginCall) details(args []string) error {
	found, err := install.Find(c.loaded.PluginSet(), args[0])
	if err != nil {
		return err
	}
	if inventory := c.printer.Plugin(found); found.Folder != nil {
		c.printer.PluginRuns(inventory)
	}
	return nil
}

func newValidateCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{Use: "validate PATH", Short: "Check a plugin or a marketplace, without running any of it", Args: cobra.ExactArgs(1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		out, verdict := cmd.OutOrStdout(), review.Validate(path, os.Environ())
		if verdict.Marketplace != "" {
			fmt.Fprintln(out, "Marketplace "+verdict.Marketplace)
		}
		for _, f := range verdict.Plugins {
			fmt.Fprintln(out, plain.Line("Plugin "+f.Name+" "+f.Version, 200))
			report.Printer{Out: out, Width: 78}.PluginParts(f, &review.Inventory{Parts: review.Take(f).Parts})
		}
		for _, warning := range verdict.Warnings {
			fmt.Fprintln(out, "warning: "+plain.Line(warning.Error(), 2000))
		}
		for _, err := range verdict.Errors {
			fmt.Fprintln(out, "error: "+plain.Line(err.Error(), 2000))
		}
		if len(verdict.Errors) > 0 || strict && len(verdict.Warnings) > 0 {
			return errReported
		}
		fmt.Fprintln(out, "It is valid.")
		return nil
	}
	section(cmd, "Flags").flag(&strict, "strict", "", "Fail on a warning too")
	return cmd
}
