package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/extension/plugin/install"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/state/settings"
)

func newPluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plugin",
		Aliases: []string{"plugins"},
		Short:   "Install and manage plugins and their marketplaces",
		Long: `PLUGIN is name@marketplace, or the name alone if only one fits. A change counts
from the next session on.`,
		Example: `  rein plugin marketplace add owner/repo
  rein plugin install name@marketplace`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var c pluginCall
	cmd.AddCommand(
		c.command("install PLUGIN", "Show what a plugin would run, and install it", cobra.ExactArgs(1), c.install, "i").scoped("user").confirmed().with(func(in group) {
			in.cmd.Flags().StringArrayVar(&c.options, in.add("config"), nil, "Set an option, as `KEY=VALUE`; may be repeated")
		}),
		c.command("update [PLUGIN]", "Fetch the newest version of a plugin, or of all", cobra.MaximumNArgs(1), c.update).scoped("all that have it").confirmed().Command,
		c.command("uninstall PLUGIN", "Remove a plugin, with its options and data", cobra.ExactArgs(1), c.uninstall, "remove", "rm").scoped("all that have it").with(func(in group) {
			in.flag(&c.keepData, "keep-data", "", "Keep the plugin's data folder")
		}),
		c.command("enable PLUGIN", "Turn a plugin on", cobra.ExactArgs(1), func(args []string) error { return c.turn(args[0], true) }).scoped("the one that decides now").Command,
		c.command("disable PLUGIN", "Turn a plugin off", cobra.ExactArgs(1), func(args []string) error { return c.turn(args[0], false) }).scoped("the one that decides now").Command,
		c.command("configure PLUGIN [KEY=VALUE]...", "Set or show a plugin's options; KEY=- reads standard input", cobra.MinimumNArgs(1), c.configure).Command,
		c.command("list", "List the plugins, and their parts", cobra.NoArgs, c.list).listed().with(func(in group) {
			in.flag(&c.available, "available", "", "Add the plugins that the marketplaces offer")
		}),
		c.command("details PLUGIN", "Show all that a plugin can run", cobra.ExactArgs(1), c.details).Command,
		newValidateCommand(),
		newMarketplaceCommand(&c))
	return cmd
}

// A pluginCall is one use of a subcommand of plugin.
type pluginCall struct {
	flags                            setupFlags
	scope                            string
	options                          []string
	yes, asJSON, available, keepData bool

	// These are set once the command runs.
	*install.Manager
	ctx     context.Context
	loaded  *setup.Setup
	printer report.Printer
	out     io.Writer
	typed   *bufio.Reader
}

// A pluginCommand is a subcommand whose flags are being defined.
type pluginCommand struct {
	*cobra.Command
	call *pluginCall
}

func (c *pluginCall) command(use, short string, args cobra.PositionalArgs, run func(args []string) error, aliases ...string) pluginCommand {
	cmd := &cobra.Command{Use: use, Short: short, Aliases: aliases, Args: args, RunE: func(cmd *cobra.Command, args []string) (err error) {
		if c.loaded, err = setup.Load(c.flags.resolve(cmd)); err != nil {
			return err
		}
		c.ctx, c.out, c.typed = cmd.Context(), cmd.OutOrStdout(), bufio.NewReader(os.Stdin)
		c.printer = report.Printer{Out: c.out, Root: c.loaded.Root, Home: c.loaded.Env.Home(), Width: 78}
		c.Manager = &install.Manager{Config: c.loaded.PluginConfig(), Env: c.loaded.ChildEnv(), EditSettings: c.loaded.EditSettings}
		return run(args)
	}}
	c.flags.defineSources(cmd)
	return pluginCommand{cmd, c}
}

func (p pluginCommand) with(define func(group)) *cobra.Command {
	define(section(p.Command, "Flags"))
	return p.Command
}

func (p pluginCommand) scoped(fallback string) pluginCommand {
	scopes := []string{"user", "project", "local"}
	p.Flags().VarP(&choiceValue{value: &p.call.scope, choices: scopes}, section(p.Command, "Flags").add("scope"), "s", "`SCOPE`: user, project or local (default: "+fallback+")")
	return p
}

func (p pluginCommand) confirmed() pluginCommand {
	section(p.Command, "Flags").flag(&p.call.yes, "yes", "y", "Ask nothing, as off a terminal")
	return p
}

func (p pluginCommand) listed() pluginCommand {
	section(p.Command, "Flags").flag(&p.call.asJSON, "json", "", "Print JSON")
	return p
}

// say prints one line, whatever its arguments hold.
func (c *pluginCall) say(format string, args ...any) { sayLine(c.out, format, args...) }

func (c *pluginCall) uninstall(args []string) error {
	id, err := c.Uninstall(args[0], settings.Scope(c.scope), c.keepData)
	if err == nil {
		c.say("%s is uninstalled.", id)
	}
	return err
}

func (c *pluginCall) turn(name string, on bool) error {
	found, err := install.Find(c.loaded.PluginSet(), name)
	if err != nil {
		return err
	}
	path, err := c.Switch(c.loaded.PluginSet(), found, settings.Scope(c.scope), on)
	if err != nil {
		return err
	}
	c.say("%s is %s in %s.", found.ID, map[bool]string{true: "enabled", false: "disabled"}[on], c.printer.Path(path))
	return c.expect(found.ID, on)
}

// expect warns if the next session would not do with a plugin what the user has just asked for.
func (c *pluginCall) expect(id string, on bool) error {
	now, err := c.loaded.Load()
	if err != nil {
		return err
	}
	found, err := install.Find(now.PluginSet(), id)
	switch {
	case err != nil && on:
		warn("It is not loaded here: if only this folder's settings name it, run `rein trust`.")
	case err != nil || found.Loaded() == on:
	case found.Withheld != "":
		warn("That counts once the folder is trusted: run `rein trust`.")
	case found.Loaded():
		e, _ := now.PluginConfig().Setting(id)
		warn("It is still loaded, because of " + e.Where() + ".")
	case found.Off == plugin.OffByDefault:
		warn(fmt.Sprintf("It is %s: run `rein plugin enable %s`.", found.Off, id))
	default:
		warn("It is not loaded: " + cmp.Or(found.Off, fmt.Sprint(found.Err)) + ".")
	}
	return nil
}
