package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/state/jsonfile"
	"github.com/rein/rein/internal/state/settings"
)

func newConfigCommand() *cobra.Command {
	var flags setupFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config [KEY]",
		Short: "Show each effective setting and the file it came from",
		Example: `  rein config
  rein config permissions --trust
  rein config set sandbox.enabled true`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, keys []string) error {
			loaded, err := setup.Load(flags.resolve(cmd))
			if err == nil {
				_, err = loaded.Permissions()
			}
			if err != nil {
				return err
			}
			key := strings.Join(keys, "")
			if asJSON {
				return printJSON(cmd.OutOrStdout(), loaded.Values(key))
			}
			report.Printer{Out: cmd.OutOrStdout()}.Settings(loaded, key)
			for _, notice := range loaded.Notices() {
				warn(notice)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print the values as JSON")
	flags.defineSources(cmd)
	cmd.AddCommand(
		editCommand("set KEY VALUE", "Set a value, keeping the file's comments", settings.User, cobra.ExactArgs(2),
			func(file *settings.Editor, args []string) error { return file.Set(settings.Key(args[0]), args[1]) }),
		editCommand("unset KEY", "Remove a value", settings.User, cobra.ExactArgs(1), func(file *settings.Editor, args []string) error {
			if !file.Unset(settings.Key(args[0])) {
				return fmt.Errorf("it does not set %.80q; `rein config` shows which file does", args[0])
			}
			return nil
		}),
		&cobra.Command{Use: "schema", Short: "Print the JSON Schema of a settings file", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := settings.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		}},
	)
	return cmd
}

// editCommand returns a command that changes one settings file.
func editCommand(use, short string, scope settings.Scope, args cobra.PositionalArgs, change func(*settings.Editor, []string) error) *cobra.Command {
	name := string(scope)
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ()})
		if err != nil {
			return err
		}
		path, err := workspace.EditSettings(settings.Scope(name), func(file *settings.Editor) error { return change(file, args) })
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Saved "+plain.Text(path))
		loaded, err := workspace.Load()
		if err == nil {
			_, err = loaded.Permissions()
		}
		if err != nil {
			return err
		}
		for _, notice := range loaded.Notices() {
			warn(notice)
		}
		return nil
	}}
	section(cmd, "Flags").choice(&name, "scope", "`SCOPE`: user, project or local (default "+name+")", []string{"user", "project", "local"})
	return cmd
}

func printJSON(out io.Writer, v any) error {
	data, err := jsonfile.Encode(v)
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
