package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/version"
)

// The outcomes of a trial. It is Broken if the harness could not carry it out, which counts as a failure.
const (
	Passed    = "passed"
	Failed    = "failed"
	Unchecked = "unchecked"
	Broken    = "broken"
)

// A Report is the result of a run. docs/eval.md describes its JSON.
type Report struct {
	Format  int    `json:"format"`
	Version string `json:"rein"`
	Model   string `json:"model"`
	K       int    `json:"k"`
	// PassAt1 is the mean of the tasks' rates, and PassAllK the share of tasks
	// that passed all of k trials. Each is nil if no task has been checked so often.
	PassAt1  *float64      `json:"pass_at_1"`
	PassAllK *float64      `json:"pass_all_k"`
	Usage    rein.Usage    `json:"usage"`
	CostUSD  float64       `json:"cost_usd"`
	Seconds  float64       `json:"seconds"`
	Tasks    []*TaskResult `json:"tasks"`
}

// A TaskResult holds a task's trials, or says why it has none.
type TaskResult struct {
	Name    string   `json:"name"`
	Skipped string   `json:"skipped,omitempty"`
	Passes  int      `json:"passes"`
	Trials  []*Trial `json:"trials"`
}

// A Trial is one attempt at a task.
type Trial struct {
	Number  int    `json:"trial"`
	Outcome string `json:"outcome"`
	// Stop is how the agent's last turn ended, and Error what went wrong with that or with the trial.
	Stop    string     `json:"stop"`
	Error   string     `json:"error,omitempty"`
	Calls   int        `json:"tool_calls"`
	Usage   rein.Usage `json:"usage"`
	CostUSD float64    `json:"cost_usd"`
	Seconds float64    `json:"seconds"`
	// Kept is the folder with its transcript, its patch and the output of its check.
	Kept string `json:"kept,omitempty"`

	patch string
}

func newReport(model string, k int) *Report {
	return &Report{Format: 1, Version: version.String(), Model: model, K: k}
}

func (t *Trial) count(e rein.Event) {
	if ended, ok := e.(rein.TurnEnded); ok {
		if t.Stop, t.Calls = string(ended.Stop), t.Calls+ended.Calls; ended.Err != nil {
			t.Error = ended.Err.Error()
		}
	}
}

func (t *Trial) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s after %s and %.0f s; %s", t.Outcome, phrase.Count(t.Calls, "call"), t.Seconds, plain.Line(t.Error, 200)), "; ")
}

func (r *Report) sum(took time.Duration) {
	r.Seconds = took.Seconds()
	var rates, allPassed []float64
	for _, task := range r.Tasks {
		slices.SortFunc(task.Trials, func(a, b *Trial) int { return cmp.Compare(a.Number, b.Number) })
		checked := len(task.Trials) > 0
		for _, trial := range task.Trials {
			r.Usage, r.CostUSD, checked = r.Usage.Plus(trial.Usage), r.CostUSD+trial.CostUSD, checked && trial.Outcome != Unchecked
			if trial.Outcome == Passed {
				task.Passes++
			}
		}
		if checked {
			rates = append(rates, float64(task.Passes)/float64(len(task.Trials)))
		}
		if checked && len(task.Trials) == r.K {
			allPassed = append(allPassed, float64(task.Passes/r.K))
		}
	}
	r.PassAt1, r.PassAllK = mean(rates), mean(allPassed)
}

func mean(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	var sum float64
	for _, value := range values {
		sum += value
	}
	return new(sum / float64(len(values)))
}

func (r *Report) save(dir string) error {
	var report, predictions bytes.Buffer
	return errors.Join(r.WriteJSON(&report), r.writePredictions(&predictions),
		os.WriteFile(filepath.Join(dir, reportFile), report.Bytes(), 0o644), os.WriteFile(filepath.Join(dir, "predictions.jsonl"), predictions.Bytes(), 0o644))
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes a row for each task, with its means, and then the totals.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Task\tPassed\tCalls\tTokens in\tTokens out\tCost\tSeconds")
	for _, task := range r.Tasks {
		name, n := plain.Line(task.Name, 60), len(task.Trials)
		if n == 0 {
			fmt.Fprintf(table, "%s\t-\t-\t-\t-\t-\t%s\n", name, plain.Line(cmp.Or(task.Skipped, "not run"), 60))
			continue
		}
		var sum Trial
		for _, t := range task.Trials {
			sum.Calls, sum.Usage, sum.CostUSD, sum.Seconds = sum.Calls+t.Calls, sum.Usage.Plus(t.Usage), sum.CostUSD+t.CostUSD, sum.Seconds+t.Seconds
		}
		passed := fmt.Sprintf("%d/%d", task.Passes, n)
		if task.Trials[0].Outcome == Unchecked {
			passed = Unchecked
		}
		fmt.Fprintf(table, "%s\t%s\t%.1f\t%d\t%d\t$%.4f\t%.0f\n", name, passed, float64(sum.Calls)/float64(n), sum.Usage.Prompt()/n, sum.Usage.Output/n, sum.CostUSD/float64(n), sum.Seconds/float64(n))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s: pass@1 %s, pass^%d %s. In all, %d tokens in and %d out, $%.4f, %.0f s.\n",
		plain.Line(r.Model, 200), percent(r.PassAt1), r.K, percent(r.PassAllK), r.Usage.Prompt(), r.Usage.Output, r.CostUSD, r.Seconds)
	return err
}

func percent(share *float64) string {
	if share == nil {
		return "unknown"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}
