package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
)

func newModelsCommand() *cobra.Command {
	var flags setupFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models [PROVIDER]",
		Short: "List the models that can be reached, with window and price",
		Long: `Asks the local servers, and each provider that has a key, for their lists, for
5 seconds at most. It exits with 1 if it finds no model.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := setup.Load(flags.resolve(cmd))
			if err != nil {
				return err
			}
			for _, notice := range loaded.Notices() {
				warn(notice)
			}
			catalogue, err := loaded.Models()
			if err != nil {
				return err
			}
			models, problems := catalogue.Survey(cmd.Context(), strings.Join(args, ""))
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), append([]setup.Reachable{}, models...))
			} else if models != nil {
				err = printModels(cmd.OutOrStdout(), models)
			}
			if models == nil && problems == nil {
				return errors.New("no model can be reached: run `rein auth login PROVIDER`, or start Ollama, llama-server, LM Studio or vLLM")
			} else if models == nil {
				return errors.Join(problems...)
			}
			for _, problem := range problems {
				warn(problem.Error())
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	flags.define(cmd)
	return cmd
}

func printModels(out io.Writer, models []setup.Reachable) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MODEL\tWINDOW\tINPUT\tOUTPUT\tALIASES")
	footer := "\nPrices are in US dollars a million tokens."
	unlisted := false
	for _, m := range models {
		name, window, input, output := plain.Line(m.Name, 120), "-", "-", "-"
		if m.Window > 0 {
			window = strconv.Itoa(m.Window)
		}
		if m.Price != nil {
			input, output = fmt.Sprintf("$%g", m.Price.Input), fmt.Sprintf("$%g", m.Price.Output)
		}
		if !m.Listed {
			name, unlisted = name+" *", true
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", name, window, input, output, plain.Line(strings.Join(m.Aliases, ", "), 80))
	}
	_ = table.Flush() // A builder cannot fail.
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	if unlisted {
		footer += "\n* From the catalogue or the settings: the server has not confirmed it."
	}
	_, err := fmt.Fprintln(out, footer)
	return err
}
