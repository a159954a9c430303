package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/surface/acp"
)

func newACPCommand(root *cobra.Command, run *runFlags) *cobra.Command {
	var login bool
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor, over the Agent Client Protocol on stdio",
		Long: `An editor such as Zed, or a gateway such as OpenClaw, starts this command and
opens sessions in it. The flags hold for each of them.`,
		Example: `  rein acp --model sonnet --allowedTools 'Bash(go test *)'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if login {
				workspace, err := setup.FindWorkspace(setup.Flags{Env: os.Environ(), Bare: true})
				if err != nil {
					return err
				}
				return logIn(cmd, workspace, setup.Providers()[0].Name, "")
			}
			options, err := run.sessionOptions(cmd)
			if err != nil {
				return err
			}
			flags := run.resolve(cmd)
			patience, err := hostPatience(flags.Env)
			if err != nil {
				return err
			}
			if stream(os.Stdin).Width > 0 {
				warn("This command waits for an editor's messages. To converse in the terminal, press Ctrl+C and run rein.")
			}
			return acp.Serve(cmd.Context(), acp.Config{In: os.Stdin, Out: os.Stdout, Log: os.Stderr, Options: options, Flags: flags, Patience: patience})
		},
	}
	shareFlags(root, cmd, "no-session-persistence")
	section(cmd, "Session").flag(&login, acp.LoginFlag, "", "Only store a key, as rein auth login does")
	return cmd
}

// shareFlags gives a command those of the root's flags that can hold for every session, and some more.
func shareFlags(root, cmd *cobra.Command, more ...string) {
	cmd.Flags().SetNormalizeFunc(root.Flags().GetNormalizeFunc())
	root.Flags().VisitAll(func(flag *pflag.Flag) {
		heading := root.Annotations[flag.Name]
		if slices.Contains([]string{"Model", "Permissions", "Settings", "Context"}, heading) || slices.Contains(more, flag.Name) {
			section(cmd, heading).add(flag.Name)
			cmd.Flags().AddFlag(flag)
		}
	})
}
