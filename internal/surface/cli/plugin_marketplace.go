package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/state/settings"
)

func newMarketplaceCommand(c *pluginCall) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "marketplace",
		Short: "Add, list, update and remove catalogues of plugins",
		Long: `SOURCE is a folder, a marketplace.json or its URL, owner/repo on GitHub, or a
git URL. Add #REF to a repository for a branch or a tag.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		c.command("add SOURCE", "Add a marketplace; with --scope, name it in those settings too", cobra.ExactArgs(1), c.addMarketplace).scoped("none").Command,
		c.command("list", "List the marketplaces", cobra.NoArgs, c.listMarketplaces).listed().Command,
		c.command("update [NAME]", "Fetch a marketplace again, or all; installed plugins stay", cobra.MaximumNArgs(1), c.updateMarketplaces).Command,
		c.command("remove NAME", "Remove a marketplace, and uninstall its plugins", cobra.ExactArgs(1), c.removeMarketplace, "rm").Command)
	return cmd
}

func (c *pluginCall) addMarketplace(args []string) error {
	source, err := c.ParseSource(args[0])
	if err != nil {
		return err
	}
	catalogue, err := c.AddMarketplace(c.ctx, source, settings.Scope(c.scope))
	if err == nil {
		c.say("The marketplace %s is added, and offers %s. See `rein plugin list --available`.", catalogue.Name, phrase.Count(len(catalogue.Plugins), "plugin"))
	}
	return err
}

func (c *pluginCall) listMarketplaces([]string) error {
	type listed struct {
		Name     string `json:"name"`
		Source   string `json:"source"`
		Repo     string `json:"repo,omitempty"`
		URL      string `json:"url,omitempty"`
		Path     string `json:"path,omitempty"`
		Ref      string `json:"ref,omitempty"`
		Location string `json:"installLocation,omitempty"`
	}
	all, err := c.Marketplaces()
	names := slices.Sorted(maps.Keys(all))
	if c.asJSON {
		list := []listed{}
		for _, name := range names {
			s := all[name].Source
			list = append(list, listed{name, s.Kind, s.Repo, s.SafeURL(), s.Path, s.Ref, all[name].InstallLocation})
		}
		return errors.Join(err, printJSON(c.out, list))
	}
	if len(all) == 0 && err == nil {
		c.say("There is no marketplace. Add one with `rein plugin marketplace add SOURCE`.")
	}
	for _, name := range names {
		known := all[name]
		catalogue, fault := known.Catalogue()
		if fault = errors.Join(c.Permit(known.Source), fault); fault != nil {
			c.say("%s (%s %s): %v", name, known.Source.Kind, known.Source, fault)
		} else {
			c.say("%s (%s %s) offers %d", name, known.Source.Kind, known.Source, len(catalogue.Plugins))
		}
	}
	return err
}

// updateMarketplaces goes on after one that fails.
func (c *pluginCall) updateMarketplaces(names []string) (failures error) {
	if len(names) == 0 {
		all, err := c.Marketplaces()
		if names, failures = slices.Sorted(maps.Keys(all)), err; len(all) == 0 && err == nil {
			c.say("There is no marketplace to update.")
		}
	}
	for _, name := range names {
		if catalogue, err := c.UpdateMarketplace(c.ctx, name); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			c.say("%s is up to date, and offers %s.", name, phrase.Count(len(catalogue.Plugins), "plugin"))
		}
	}
	return failures
}

func (c *pluginCall) removeMarketplace(args []string) error {
	ids, err := c.RemoveMarketplace(args[0])
	for _, id := range ids {
		c.say("%s is uninstalled.", id)
	}
	if err == nil {
		c.say("The marketplace %s is removed.", args[0])
	}
	return err
}
