package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	checkTimeout = 10 * time.Minute
	reportFile   = "report.json"
)

// Config describes a run.
type Config struct {
	// Options are those of each session, less its folder and its permissions.
	Options rein.Options
	// Trials is k, Jobs how many run at once, and Timeout how long the agent has for one.
	Trials, Jobs int
	Timeout      time.Duration
	// Unconfined lets commands run without the sandbox.
	Unconfined bool
	// Source is the path that the tasks came from, if any, and Out the folder for the results. The agent can read neither.
	Source, Out string
	// KeepAll keeps the transcripts of the trials that pass too.
	KeepAll bool
	// Progress is given a line for each trial that ends, one at a time.
	Progress func(string)
}

// A runner is one run.
type runner struct {
	Config
	env     environ.Env
	scratch string
}

func newRunner(config Config) (_ *runner, err error) {
	r := &runner{Config: config}
	if r.scratch, err = os.MkdirTemp("", "rein-eval-"); err != nil {
		return nil, err
	}
	// A sandbox keeps toolchains from their usual caches. No trial learns from another's notes.
	cache := filepath.Join(r.scratch, "cache")
	r.env = environ.Env(config.Options.Env).With("CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "PYTHONDONTWRITEBYTECODE=1")
	o := &r.Options
	o.PermissionMode, o.Sandbox = "acceptEdits", !config.Unconfined
	if o.Sandbox {
		r.env = r.env.With("XDG_CACHE_HOME="+cache, "GOCACHE="+filepath.Join(cache, "go-build"))
		o.AddDirs = append(slices.Clip(o.AddDirs), cache)
	} else {
		o.AllowedTools = append(slices.Clip(o.AllowedTools), "Bash", "PowerShell")
	}
	// Within the sandbox, or with the user's word that there is none, only a deny stops a call.
	o.Approve = func(_ context.Context, q rein.Question) rein.Answer {
		return rein.Answer{Allow: effect.IsShellTool(q.Tool) && config.Unconfined, Reason: "nobody is here to approve it"}
	}
	o.Env = r.env
	for _, path := range []string{config.Source, config.Out} {
		if isWithin(r.scratch, path) {
			return r, fmt.Errorf("the agent may not read %s, which holds the folder for its copies: choose a folder below it, or set TMPDIR", path)
		}
	}
	for job := range r.Jobs {
		err = cmp.Or(err, os.Mkdir(r.bench(job), 0o700))
	}
	return r, cmp.Or(err, os.Mkdir(cache, 0o700))
}

// bench returns the folder in which one of the jobs makes its copies.
func (r *runner) bench(job int) string { return filepath.Join(r.scratch, fmt.Sprint("job", job)) }

// hidden returns the rules that keep a job's agent from the tasks, the results, and
// the other jobs' copies, where a check or an answer may lie at any moment.
func (r *runner) hidden(task *Task, job int) (rules []string) {
	paths := append([]string{r.Source, r.Out}, task.secrets()...)
	for other := range r.Jobs {
		if other != job {
			paths = append(paths, r.bench(other))
		}
	}
	for i, path := range paths {
		if path != "" && !slices.ContainsFunc(paths[:i], func(earlier string) bool { return isWithin(path, earlier) }) {
			rules = append(rules, hiding(path))
		}
	}
	return rules
}

func isWithin(path, folder string) bool {
	_, ok := fspath.Below(folder, path)
	return ok
}

// hiding returns the rule that denies all below an absolute path.
func hiding(path string) string {
	escaped := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `(`, `?`, `)`, `?`).Replace(filepath.ToSlash(path))
	return "Read(/" + escaped + ")"
}

// Run tries each task, and writes the report to Out. After an interruption the report has the trials that ended.
func Run(ctx context.Context, tasks []*Task, config Config) (*Report, error) {
	r, err := newRunner(config)
	if r != nil {
		defer removeAll(r.scratch)
	}
	if err != nil {
		return nil, err
	}
	local := &llama.Servers{}
	extra.Of(&r.Options).Local = local
	defer local.Hold()()
	model, err := r.tryOptions(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.Out, 0o755); err != nil {
		return nil, err
	}
	report, began := newReport(model, config.Trials), time.Now()
	for _, task := range tasks {
		report.Tasks = append(report.Tasks, &TaskResult{Name: task.Name, Skipped: r.whySkipped(task), Trials: []*Trial{}})
	}
	var mu sync.Mutex
	r.each(ctx, len(tasks)*config.Trials, func(i, job int) {
		task, result := tasks[i%len(tasks)], report.Tasks[i%len(tasks)]
		if result.Skipped != "" {
			return
		}
		trial := r.try(ctx, task, i/len(tasks)+1, job)
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() == nil {
			result.Trials = append(result.Trials, trial)
			r.Progress(fmt.Sprintf("%s #%d: %s", task.Name, trial.Number, trial))
		}
	})
	report.sum(time.Since(began))
	return report, errors.Join(report.save(r.Out), context.Cause(ctx))
}

// tryOptions finds out once, rather than in each trial, what is wrong with them. It returns the model's full name.
func (r *runner) tryOptions(ctx context.Context) (model string, err error) {
	options := r.Options
	options.Dir, options.NoTranscript = filepath.Join(r.scratch, "cache"), true
	session, err := rein.Open(ctx, options)
	if err != nil {
		return "", err
	}
	status := session.Status()
	if options.Sandbox && !status.Sandboxed {
		err = errors.New("the sandbox does not work here (see rein doctor), and the model may run any command: on a machine that you can spare, pass --no-sandbox")
	}
	return status.Model, errors.Join(err, session.Close())
}

// each calls do with every number below n, in order, and with the job that is free for it.
func (r *runner) each(ctx context.Context, n int, do func(i, job int)) {
	var working sync.WaitGroup
	var taken atomic.Int64
	for job := range r.Jobs {
		working.Go(func() {
			for i := int(taken.Add(1)); i <= n && ctx.Err() == nil; i = int(taken.Add(1)) {
				do(i-1, job)
			}
		})
	}
	working.Wait()
}

func (r *runner) whySkipped(task *Task) string {
	for _, program := range task.Needs {
		if _, err := r.env.LookPath(program); err != nil {
			return "it needs " + program
		}
	}
	return ""
}

// try is one trial.
func (r *runner) try(ctx context.Context, task *Task, number, job int) *Trial {
	trial := &Trial{Number: number, Outcome: Broken}
	work, err := newCopy(ctx, task, r.bench(job), r.env)
	if err != nil {
		trial.Error = err.Error()
		return trial
	}
	defer work.remove()
	recorded, err := r.attempt(ctx, work, trial, job)
	if err == nil {
		trial.patch, err = work.patch(ctx)
	}
	var output string
	if err == nil && task.has(checkFile) {
		var passed bool
		if passed, output, err = work.check(ctx, r.Options); passed {
			trial.Outcome = Passed
		} else if err == nil && trial.Stop != string(rein.StopAPIError) { // That says nothing of the model's skill.
			trial.Outcome = Failed
		}
	} else if err == nil {
		trial.Outcome = Unchecked
	}
	if err = errors.Join(err, r.keep(ctx, task, trial, recorded, output)); err != nil {
		trial.Error = err.Error()
	}
	return trial
}

// attempt lets the agent work, and fills in the trial's figures.
func (r *runner) attempt(ctx context.Context, work *workCopy, trial *Trial, job int) (recorded transcript.Summary, err error) {
	options := r.Options
	options.Dir, options.DisallowedTools = work.dir, slices.Concat(options.DisallowedTools, r.hidden(work.task, job))
	session, err := rein.Open(ctx, options)
	if err != nil {
		return recorded, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("its time of %v was up", r.Timeout))
	defer cancel()
	began := time.Now()
	count := func(e rein.Event) bool { trial.count(e); return true }
	if session.Send(limited, work.task.Prompt)(count); trial.Stop == string(rein.StopCompleted) {
		session.Settle(limited)(count)
	}
	status := session.Status()
	trial.Usage, trial.CostUSD, trial.Seconds = status.Usage, status.CostUSD, time.Since(began).Seconds()
	return transcript.Summary{ID: session.ID(), Path: status.Transcript}, session.Close()
}

// keep saves what explains a trial that did not pass, and takes its session out of the user's own.
func (r *runner) keep(ctx context.Context, task *Task, trial *Trial, recorded transcript.Summary, checkOutput string) error {
	data, err := os.ReadFile(recorded.Path)
	if err != nil {
		return nil //nolint:nilerr // Nothing was said, so there is nothing to keep.
	}
	folder := filepath.Join(r.Out, fmt.Sprintf("%s-%d", task.Name, trial.Number))
	files := map[string]string{"transcript.jsonl": string(data), "patch.diff": trial.patch, "check.txt": checkOutput}
	if _, absent := os.Stat(filepath.Join(folder, "transcript.jsonl")); absent == nil && ctx.Err() == nil {
		// What an earlier run kept would mislead. Anything else there is the user's.
		for _, name := range append(slices.Collect(maps.Keys(files)), "transcript") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
		}
		_ = os.Remove(folder) // It goes only if it is empty.
	}
	if (trial.Outcome != Passed || r.KeepAll) && ctx.Err() == nil {
		trial.Kept, err = folder, errors.Join(err, os.MkdirAll(folder, 0o755))
		for name, content := range files {
			err = errors.Join(err, os.WriteFile(filepath.Join(trial.Kept, name), []byte(content), 0o644))
		}
		if beside := strings.TrimSuffix(recorded.Path, ".jsonl"); fspath.IsDir(beside) {
			err = errors.Join(err, os.CopyFS(filepath.Join(trial.Kept, "transcript"), os.DirFS(beside)))
		}
	}
	dir, homeErr := home.Find(r.env)
	if err = cmp.Or(err, homeErr); err != nil {
		return err
	}
	_, err = archive.Remove(context.WithoutCancel(ctx), dir, recorded, "")
	_ = os.Remove(filepath.Dir(recorded.Path)) // It goes only if it is empty.
	return err
}
