package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

const (
	defaultJobTimeout = 30 * time.Minute
	maxJobTimeout     = 2 * time.Hour
)

func (s *Shell) runBackground(callID string, req request) tool.Result {
	id := job.NewID("b")
	out := &capture{create: func() (*os.File, error) { return s.createOutput(id + ".output") }, maxFile: s.maxFileBytes}
	file := out.spill()
	if file.err != nil {
		return notRun(fmt.Errorf("its output file cannot be made (%w). Run it in the foreground", file.err))
	}
	p, err := s.start(req, out)
	if err != nil {
		out.closeFile()
		os.Remove(file.path)
		return notRun(err)
	}
	s.startJob(id, callID, req, p, req.limit(defaultJobTimeout, maxJobTimeout))
	return tool.Text(fmt.Sprintf("Command running in background with ID: %s. You will be notified when it ends. Read its output in: %s", id, file.path),
		details{BackgroundTaskID: id})
}

// Background moves the commands that run in the foreground to jobs, and reports
// whether there were any. It does not wait for the move.
func (s *Shell) Background() bool { return !s.cfg.NoBackground && s.foreground.detachAll() }

// foreground knows the commands that calls are waiting for.
type foreground struct {
	mu      sync.Mutex
	waiting map[chan struct{}]bool
}

// join counts a command among them until leave is called.
func (f *foreground) join() (detach <-chan struct{}, leave func()) {
	c := make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiting == nil {
		f.waiting = map[chan struct{}]bool{}
	}
	f.waiting[c] = true
	return c, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.waiting, c)
	}
}

func (f *foreground) detachAll() (found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for c := range f.waiting {
		close(c)
	}
	found, f.waiting = len(f.waiting) > 0, nil
	return found
}

// moveToJob makes a job of a foreground command, and returns its call's result.
func (s *Shell) moveToJob(callID string, req request, p *process, limit time.Duration) tool.Result {
	id, out := job.NewID("b"), p.output.into
	file := out.spill()
	s.startJob(id, callID, req, p, max(limit, defaultJobTimeout))
	where := "Read its output in: " + file.path
	if file.path == "" {
		where = fmt.Sprintf("Its output cannot be saved (%v).", file.err)
	}
	d := details{BackgroundTaskID: id, ByUser: true, Stdout: trim(liveTail(out))}
	d.Stderr = fmt.Sprintf("The user moved the command to the background, where it is still running with ID: %s. %s", id, where)
	return tool.Text(joinLines(d.Stdout, d.Stderr, "You will be notified when it ends."), d)
}

// startJob hands a running process to the registry.
func (s *Shell) startJob(id, callID string, req request, p *process, limit time.Duration) {
	name, out := oneLine(cmp.Or(req.Description, req.Command), maxSummaryChars), p.output.into
	s.jobs.Start(job.Job{
		ID: id, Kind: "local_bash", CallID: callID, Description: name,
		Command: req.Command, OutputFile: out.peek().path, Awaited: req.Timeout > 0,
	}, func(ctx context.Context) (status, summary string) {
		end := p.wait(ctx, limit, nil)
		select {
		case <-p.output.ended: // The file of a moved command may be younger than the end of its output.
			out.closeFile()
		default:
		}
		if ctx.Err() != nil && !end.interrupted { // It was stopped as it ended.
			p.tree.Stop(stopGrace)
			end.left = nil
		}
		status, outcome := jobOutcome(end, limit)
		summary = fmt.Sprintf("Background command \"%s\" %s.", name, outcome)
		if got := out.peek(); got.err != nil {
			summary += fmt.Sprintf(" Only the first %s of its output could be saved (%v).", phrase.Size(got.saved), got.err)
		}
		if len(end.left) > 0 {
			summary += " " + describeLeft(end.left)
		}
		return status, joinLines(summary, p.confinement.Explain(toText(out.tailCopy()), status == job.Failed))
	})
}

func jobOutcome(end ending, limit time.Duration) (status, outcome string) {
	switch {
	case end.interrupted:
		return job.Stopped, "was stopped"
	case end.timedOut:
		return job.Failed, fmt.Sprintf("timed out after %v and was killed", limit)
	case end.code != 0:
		return job.Failed, fmt.Sprintf("failed with exit code %d", end.code)
	}
	return job.Completed, "completed (exit code 0)"
}
