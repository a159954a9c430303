package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/surface/eval"
)

const (
	maxTrials   = 100
	maxEvalJobs = 64
)

type evalFlags struct {
	eval.Config
	only                 []string
	instances, repos     string
	settingSources       string
	list, validate, json bool
}

func newEvalCommand() *cobra.Command {
	f := &evalFlags{}
	cmd := &cobra.Command{
		Use:   "eval [TASKS]",
		Short: "Measure how often a model solves tasks",
		Long: `Runs each task in a scratch copy, in the sandbox, and then a check that the agent
could not see. TASKS is a folder of tasks, or one task; without it, rein runs its
own 20. A task is a folder with prompt.md, repo/ and check.sh. The exit code is 0
whatever the rates are.`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags, o := cmd.Flags(), &f.Options
	in := section(cmd, "Tasks")
	flags.StringArrayVar(&f.only, in.add("task"), nil, "Run only those whose names match `PATTERN`; may be repeated")
	in.text(&f.instances, "swe-bench", "Take the tasks from a `FILE` of SWE-bench's instances")
	in.text(&f.repos, "repos", "Fetch their repositories from below this `URL` or folder, not GitHub")
	in.flag(&f.list, "list", "", "Only name the tasks")
	in.flag(&f.validate, "validate", "", "Only show that each check fails before its solution and passes after")

	in = section(cmd, "Run")
	flags.IntVarP(&f.Trials, in.add("trials"), "k", 1, "Try each task `N` times")
	flags.IntVarP(&f.Jobs, in.add("jobs"), "j", 4, "Run `N` trials at once (4)")
	flags.DurationVar(&f.Timeout, in.add("timeout"), 15*time.Minute, "Give the agent this `TIME` for a trial (15m)")
	in.flag(&f.Unconfined, "no-sandbox", "", "Let the model's commands run unconfined")
	in.text(&f.Out, "out", "Write the results to `DIR`, not to a new one here")
	in.flag(&f.KeepAll, "keep-all", "", "Keep the transcripts of trials that pass too")
	in.flag(&f.json, "json", "", "Print the report as JSON")

	in = section(cmd, "Agent")
	in.text(&o.Model, "model", "`MODEL`: as for a session")
	in.text(&o.Effort, "effort", "`LEVEL`: low, medium, high, xhigh or max")
	flags.IntVar(&o.MaxTurns, in.add("max-turns"), 50, "Stop a trial after `N` replies of the model (50)")
	flags.Float64Var(&o.MaxBudgetUSD, in.add("max-budget-usd"), 0, "Stop a trial once it has cost `USD`")
	in.text(&o.Verify, "verify", "Send the model back to work while `CMD` fails")
	in.flag(&o.VerifyAgent, "verify-agent", "", "Have another agent try to refute \"done\"")
	in.text(&o.AppendSystemPrompt, "append-system-prompt", "Add `TEXT` to the system prompt")
	in.text(&o.Settings, "settings", "More settings, as a `FILE` or as JSON")
	in.text(&f.settingSources, "setting-sources", "Read only these `SCOPES`; \"\" leaves your own setup out")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) error {
	tasks, err := f.load(args)
	if err != nil {
		return err
	}
	if err := f.complete(cmd); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	switch {
	case f.list:
		for _, task := range tasks {
			fmt.Fprintf(out, "%-24s %s\n", plain.Line(task.Name, 200), plain.Line(task.Prompt, 100))
		}
		return nil
	case f.validate:
		f.Progress = func(line string) { fmt.Fprintln(out, plain.Text(line)) }
		return eval.Validate(cmd.Context(), tasks, f.Config)
	}
	report, err := eval.Run(cmd.Context(), tasks, f.Config)
	if report == nil {
		return err
	}
	write := report.WriteTable
	if f.json {
		write = report.WriteJSON
	}
	defer warn("The report, the patches and the transcripts of failures are in " + f.Out)
	return errors.Join(err, write(out))
}

func (f *evalFlags) load(args []string) (tasks []*eval.Task, err error) {
	switch {
	case f.instances != "" && len(args) > 0:
		return nil, errors.New("give either a folder of tasks or --swe-bench, not both")
	case f.instances == "" && f.repos != "":
		return nil, errors.New("--repos goes with --swe-bench")
	case f.instances != "":
		f.Source = f.instances
		tasks, err = eval.LoadInstances(f.instances, cmp.Or(f.repos, "https://github.com"))
	case len(args) > 0:
		f.Source = args[0]
		fallthrough
	default:
		tasks, err = eval.Load(f.Source)
	}
	if err != nil {
		return nil, err
	}
	return eval.Select(tasks, f.only)
}

// complete checks the flags, and makes their paths absolute, since no trial runs in this folder.
func (f *evalFlags) complete(cmd *cobra.Command) (err error) {
	if f.Trials < 1 || f.Trials > maxTrials || f.Jobs < 1 || f.Jobs > maxEvalJobs || f.Timeout <= 0 {
		return fmt.Errorf("--trials must be from 1 to %d, --jobs from 1 to %d, and --timeout above zero", maxTrials, maxEvalJobs)
	}
	f.Progress, f.Options.Progress, f.Options.Env = warn, warn, os.Environ()
	if cmd.Flags().Changed("setting-sources") {
		f.Options.SettingSources = []string{f.settingSources}
	}
	f.Out = cmp.Or(f.Out, "rein-eval-"+time.Now().Format("20060102-150405"))
	paths := []*string{&f.Out, &f.Source}
	if _, err := os.Stat(f.Options.Settings); err == nil {
		paths = append(paths, &f.Options.Settings)
	}
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}
