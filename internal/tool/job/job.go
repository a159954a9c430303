// Package job keeps track of a session's background work, tells the loop when
// some of it ends, and offers the TaskStop tool.
package job

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// The ways in which a job ends.
const (
	Completed = "completed"
	Failed    = "failed"
	Stopped   = "stopped"
)

// A Job is one piece of background work.
type Job struct {
	ID string
	// Kind is "local_bash" for a shell command, and "local_agent" for a subagent.
	Kind        string
	CallID      string
	Description string
	Command     string
	OutputFile  string
	// Awaited is true if the model gave the job a time limit, and so expects it
	// to end. Any other job may be a server.
	Awaited bool
	// Name, unless empty, is another way to address it than its ID.
	Name string
	// IsTeammate is true of one that lasts until it is stopped, and tells of its own end.
	IsTeammate bool
	// Report, unless nil, has further elements for the notification, once the job has ended.
	Report interface{ Notification() string }
}

// NewID returns a fresh job id that starts with prefix.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:8]) }

// A Registry holds the jobs of one session. The zero value is ready, and it is
// safe for concurrent use.
type Registry struct {
	mu      sync.Mutex
	running []*running
	news    []event.Event
	// changed is closed, and replaced, whenever a job ends.
	changed chan struct{}
	// woken is closed when a message for the model joins the news, and is nil while one is there.
	woken chan struct{}
	// ringing wakes without a message.
	ringing bool
	started int
}

type running struct {
	Job
	cancel context.CancelFunc
	done   chan struct{}
}

// Start runs work in the background. Its context ends when the job is stopped,
// and it must then return soon, leaving no process behind. It returns a status
// and one sentence for the model.
func (r *Registry) Start(job Job, work func(ctx context.Context) (status, summary string)) {
	ctx, cancel := context.WithCancel(context.Background())
	run := &running{job, cancel, make(chan struct{})}
	r.mu.Lock()
	r.running, r.started = append(r.running, run), r.started+1
	r.news = append(r.news, event.JobStarted{ID: job.ID, Kind: job.Kind, CallID: job.CallID, Description: job.Description})
	r.mu.Unlock()

	go func() {
		defer close(run.done)
		defer cancel()
		status, summary := work(ctx)
		r.finish(run, status, summary, ctx.Err() != nil)
	}()
}

func (r *Registry) finish(run *running, status, summary string, wasStopped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = slices.DeleteFunc(r.running, func(other *running) bool { return other == run })
	r.news = append(r.news, event.JobEnded{ID: run.ID, Kind: run.Kind, CallID: run.CallID, Status: status, Summary: summary, OutputFile: run.OutputFile})
	if !wasStopped && !run.IsTeammate { // Whoever stopped it knows already.
		var report string
		if run.Report != nil {
			report = run.Report.Notification()
		}
		text := fmt.Sprintf("<task-notification>\n<task-id>%s</task-id>\n<tool-use-id>%s</tool-use-id>\n<output-file>%s</output-file>\n"+
			"<status>%s</status>\n<summary>%s</summary>\n%s</task-notification>", run.ID, run.CallID, run.OutputFile, status, html.EscapeString(summary), report)
		r.post(message.Text(text))
	}
	r.signal()
}

// Post leaves a message for the model that comes from no job, and wakes it as the end of a job does.
func (r *Registry) Post(block message.Block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.post(block)
	r.signal()
}

func (r *Registry) post(block message.Block) {
	r.news = append(r.news, event.UserMessage{Blocks: []message.Block{block}, Injected: true})
	r.wake()
}

// Ring closes the channels of [Registry.Woken] for as long as it is on, for work that is no message yet.
func (r *Registry) Ring(on bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ringing = on; on {
		r.wake()
	}
}

// Started counts the jobs so far.
func (r *Registry) Started() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.started
}

func (r *Registry) wake() {
	if r.woken != nil {
		close(r.woken)
		r.woken = nil
	}
}

func (r *Registry) signal() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// Drain returns what has happened since the last call: events for the user,
// and messages for the model.
func (r *Registry) Drain() []event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	news := r.news
	r.news = nil
	return news
}

// Status returns the running jobs, whether a message waits for the model, and
// a channel that is closed when another job ends.
func (r *Registry) Status() (jobs []Job, hasMessage bool, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.running {
		jobs = append(jobs, run.Job)
	}
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return jobs, r.hasMessage(), r.changed
}

func (r *Registry) hasMessage() bool {
	return slices.ContainsFunc(r.news, func(e event.Event) bool {
		_, ok := e.(event.UserMessage)
		return ok
	})
}

// Woken returns a channel that is closed once a message waits for the model.
func (r *Registry) Woken() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ringing || r.hasMessage() {
		closed := make(chan struct{})
		close(closed)
		return closed
	}
	if r.woken == nil {
		r.woken = make(chan struct{})
	}
	return r.woken
}

// Stop stops a job, waits for it to end, and reports whether it was running.
func (r *Registry) Stop(id string) bool {
	return len(r.stop(func(j Job) bool { return j.ID == id })) > 0
}

// StopAll stops every job, waits for them to end, and returns them.
func (r *Registry) StopAll() []Job { return r.stop(func(Job) bool { return true }) }

func (r *Registry) stop(match func(Job) bool) []Job {
	r.mu.Lock()
	runs := slices.DeleteFunc(slices.Clone(r.running), func(run *running) bool { return !match(run.Job) })
	r.mu.Unlock()
	for _, run := range runs {
		run.cancel()
	}
	var stopped []Job
	for _, run := range runs {
		<-run.done
		stopped = append(stopped, run.Job)
	}
	return stopped
}
