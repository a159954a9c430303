package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/setup/report"
	"github.com/rein/rein/internal/version"
)

func newDoctorCommand() *cobra.Command {
	var flags setupFlags
	var model string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the model, the sandbox and the tools",
		Long: `Checks all that a session needs, and exits with 1 if something is broken.
It sends the model one request of a few tokens.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			out := cmd.OutOrStdout()
			fmt.Fprintln(out, "rein "+version.String()+version.Source())
			setup.Diagnose(cmd.Context(), flags.resolve(cmd), model, func(check setup.Check) {
				report.Printer{Out: out}.Check(check)
				if check.Health == setup.Broken {
					err = errReported
				}
			})
			return err
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "Check this `MODEL`")
	flags.define(cmd)
	return cmd
}
