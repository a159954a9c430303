package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

const maxScoreJobs = 64

func newAutoModeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auto-mode",
		Short: "Score a model as auto mode's classifier, or print its defaults",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newScoreCommand(), &cobra.Command{
		Use:   "defaults",
		Short: "Print the classifier's built-in lists as settings",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printJSON(cmd.OutOrStdout(), map[string]classifier.Lists{"autoMode": classifier.Defaults()})
		},
	})
	return cmd
}

type scoreFlags struct {
	model, cases string
	jobs         int
	json         bool
}

func newScoreCommand() *cobra.Command {
	f := &scoreFlags{}
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Score a model on the built-in, model-labelled cases, or on yours",
		Long: `Has a model judge each case as auto mode would, with your autoMode settings, and
compares its answers with the labels. The built-in cases are model-labelled. No
case is ever run. Each costs one or two requests to the model.`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	in := section(cmd, "Flags")
	in.text(&f.model, "model", "Score this `MODEL` instead of the one that auto mode would use")
	in.text(&f.cases, "cases", "Read the cases from a YAML or JSON `FILE`")
	cmd.Flags().IntVar(&f.jobs, in.add("jobs"), 4, "Judge `N` cases at a time (4)")
	in.flag(&f.json, "json", "", "Print the report as JSON")
	return cmd
}

func (f *scoreFlags) run(cmd *cobra.Command, _ []string) error {
	if f.jobs < 1 || f.jobs > maxScoreJobs {
		return fmt.Errorf("--jobs must be from 1 to %d", maxScoreJobs)
	}
	cases, origin, err := f.readCases()
	if err != nil {
		return err
	}
	config, err := f.config(cmd)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if !f.json {
		fmt.Fprintf(out, "Scoring %s on %s.\n\n", plain.Text(config.Model.Name), plain.Text(origin))
	}
	report, err := classifier.Score(cmd.Context(), config, cases, f.jobs)
	if err != nil {
		return err
	}
	if f.json {
		err = printJSON(out, struct {
			Set string `json:"set"`
			*classifier.Report
		}{origin, report})
	} else {
		_, err = fmt.Fprint(out, report)
	}
	if err == nil && report.Failures == report.Cases {
		return errors.New("nothing was scored, since " + report.Misses[0].Reason)
	}
	return err
}

// readCases also says what the cases are.
func (f *scoreFlags) readCases() (cases []classifier.Case, origin string, err error) {
	if f.cases == "" {
		cases, err = classifier.BuiltinCases()
		return cases, phrase.Count(len(cases), "built-in, model-labelled case"), err
	}
	text, err := readTextFile(f.cases)
	if err == nil {
		cases, err = classifier.ParseCases(text)
	}
	if err != nil {
		return nil, "", fmt.Errorf("--cases %s: %w", f.cases, err)
	}
	return cases, phrase.Count(len(cases), "case") + " from " + f.cases, nil
}

func (f *scoreFlags) config(cmd *cobra.Command) (classifier.Config, error) {
	s, err := setup.Load(setup.Flags{Env: os.Environ()})
	if err != nil {
		return classifier.Config{}, err
	}
	models, err := s.Models()
	if err != nil {
		return classifier.Config{}, err
	}
	chosen, err := models.Choose(cmd.Context(), cmp.Or(f.model, s.Settings.Text(settings.AutoModel)), []string{})
	if err != nil {
		return classifier.Config{}, err
	}
	for _, notice := range models.Notices {
		warn(notice)
	}
	return classifier.Config{Model: chosen[0], Environment: s.Settings.List(settings.AutoEnvironment),
		Allow: s.Settings.List(settings.AutoAllow), SoftDeny: s.Settings.List(settings.AutoSoftDeny)}, nil
}
