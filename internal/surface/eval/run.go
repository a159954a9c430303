package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/transcript"
)

const checkTimeout = 10 * time.Minute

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
		o.AllowedTools = append(slices.Clip(o.AllowedTools), "Bash")
	}
	// Within the sandbox, or with the user's word that there is none, only a deny stops a call.
	o.Approve = func(_ context.Context, q rein.Question) rein.Answer {
		return rein.Answer{Allow: q.Tool == "Bash" && config.Unconfined, Reason: "nobody is here to approve it"}
	}
	o.Env, o.DisallowedTools = r.env, slices.Clone(o.DisallowedTools)
	for _, path := range []string{config.Source, config.Out} {
		if path != "" {
			o.DisallowedTools = append(o.DisallowedTools, hiding(path))
		}
	}
	return r, os.Mkdir(cache, 0o700)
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
	ctx, release := llama.Share(ctx)
	defer release()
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
	r.each(ctx, len(tasks)*config.Trials, func(i int) {
		task, result := tasks[i%len(tasks)], report.Tasks[i%len(tasks)]
		if result.Skipped != "" {
			return
		}
		trial := r.try(ctx, task, i/len(tasks)+1)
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

// each calls do with every number below n, in order, on as many goroutines as there are jobs.
func (r *runner) each(ctx context.Context, n int, do func(int)) {
	var working sync.WaitGroup
	slots := make(chan struct{}, r.Jobs)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		slots <- struct{}{}
		working.Go(func() {
			defer func() { <-slots }()
			do(i)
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
func (r *runner) try(ctx context.Context, task *Task, number int) *Trial {
	trial := &Trial{Number: number, Outcome: Broken}
	work, err := newCopy(ctx, task, r.scratch, r.env)
	if err != nil {
		trial.Error = err.Error()
		return trial
	}
	defer work.remove()
	recorded, err := r.attempt(ctx, work, trial)
	if err == nil {
		trial.patch, err = work.patch(ctx)
	}
	var output string
	if err == nil && task.has(checkFile) {
		var passed bool
		if passed, output, err = work.check(ctx, r.Options); passed {
			trial.Outcome = Passed
		} else if err == nil {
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
func (r *runner) attempt(ctx context.Context, work *workCopy, trial *Trial) (recorded transcript.Summary, err error) {
	options := r.Options
	options.Dir = work.dir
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
	if (trial.Outcome != Passed || r.KeepAll) && ctx.Err() == nil {
		trial.Kept = filepath.Join(r.Out, fmt.Sprintf("%s-%d", task.Name, trial.Number))
		err = errors.Join(os.RemoveAll(trial.Kept), os.MkdirAll(trial.Kept, 0o755))
		for name, content := range map[string]string{"transcript.jsonl": string(data), "patch.diff": trial.patch, "check.txt": checkOutput} {
			err = errors.Join(err, os.WriteFile(filepath.Join(trial.Kept, name), []byte(content), 0o644))
		}
		if beside := strings.TrimSuffix(recorded.Path, ".jsonl"); isDir(beside) {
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

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Validate shows, without a model, that each task's check fails before its solution and passes after.
func Validate(ctx context.Context, tasks []*Task, config Config) error {
	r, err := newRunner(config)
	if r != nil {
		defer removeAll(r.scratch)
	}
	if err != nil {
		return err
	}
	var mu sync.Mutex
	faults := 0
	r.each(ctx, len(tasks), func(i int) {
		line := "skipped, since " + r.whySkipped(tasks[i])
		var err error
		if r.whySkipped(tasks[i]) == "" {
			line, err = "fails before its solution, and passes after", cmp.Or(r.expect(ctx, tasks[i], false), r.expect(ctx, tasks[i], true))
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			line, faults = err.Error(), faults+1
		}
		r.Progress(tasks[i].Name + ": " + line)
	})
	if faults > 0 {
		return fmt.Errorf("%d of %d tasks are not sound", faults, len(tasks))
	}
	return context.Cause(ctx)
}

func (r *runner) expect(ctx context.Context, task *Task, solved bool) error {
	if !task.has(solutionDir) {
		return errors.New("it has no " + solutionDir + " folder")
	}
	work, err := newCopy(ctx, task, r.scratch, r.env)
	if err != nil {
		return err
	}
	defer work.remove()
	if solved {
		if err := task.overlay(solutionDir, work.dir); err != nil {
			return err
		}
	}
	switch passed, output, err := work.check(ctx, r.Options); {
	case err != nil:
		return err
	case passed && !solved:
		return errors.New("its check passes before anything is done")
	case !passed && solved:
		return fmt.Errorf("its check fails with its solution:\n%.2000s", output)
	}
	return nil
}
