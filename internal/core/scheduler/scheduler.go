// Package scheduler decides when a session works with nobody asking: for a
// scheduled prompt, or for a tick of the proactive mode.
//
// It starts no turn. When work is due and no turn runs, it rings; whoever drives the
// session then starts one, which takes the work. So nothing is used up by a
// session that nobody drives, and no timer runs until somebody listens.
package scheduler

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/state/schedule"
)

const (
	// poll is the longest that a timer runs. Timers stand still while a machine sleeps,
	// and other sessions change the files.
	poll = 30 * time.Second
	// breath lets a prompt that is about to come go first.
	breath = time.Second
)

// A Host is the session as its scheduler sees it. Its functions may be called from any goroutine.
type Host struct {
	SessionID string
	// Path is the file of the session's own entries, or empty if they are not kept.
	Path    string
	Project schedule.Project
	Meter   schedule.Meter
	// Heartbeat is the path of the checklist.
	Heartbeat string

	Settings func() Settings
	// Refresh takes up any change to the settings.
	Refresh func()
	Trusted func() bool
	// Reads reports whether the session may take prompts from one of the project's files, trust apart.
	Reads func(path string) bool
	// MayWrite returns why the model may not have one changed, as a clause.
	MayWrite func(path string) error
	// CacheLife is that of the model's prompt cache, or zero.
	CacheLife       func() time.Duration
	HasConversation func() bool
	// IsOpen is false once the session has begun to close.
	IsOpen func() bool
	// Busy reports whether work in the background will bring a turn of its own.
	Busy func() bool
	// Ring is told when work becomes due, and when it no longer is.
	Ring   func(due bool)
	Notice func(text string)
}

// Settings are the user's choices. None is zero but Proactive.
type Settings struct {
	Proactive bool
	// Tick is the quiet time before one, and Patience how long a question waits for a user who is away.
	Tick, Patience time.Duration
	Daily          schedule.Usage
}

// A Scheduler belongs to one session. It is safe for concurrent use.
type Scheduler struct {
	host     Host
	presence presence
	budget   budget
	state    atomic.Pointer[State]
	// listened is true if somebody has waited for a ring since the last turn began.
	listened atomic.Bool
	bell     bell
	// asked is when the model last got a request, in milliseconds since 1970. The life of the cache counts from then.
	asked atomic.Int64

	mu      sync.Mutex
	own     schedule.Own
	durable []schedule.Entry
	timer   *time.Timer
	// held is true during a turn.
	held, closed bool
	// quietUntil is the earliest time for a ring.
	quietUntil time.Time
	// rung is what the last ring was for. release, unless nil, frees the project's entries for others.
	rung    *Run
	release func()
	// current is what the running turn is for.
	current  *Run
	ticks    ticks
	failures failures
	// paused is why due work waits, or "". told holds the notices that are not to be repeated.
	paused string
	told   map[string]bool
}

// State is how a scheduler stands.
type State struct {
	// Entries has the project's as of the last look at its file.
	Entries   []schedule.Entry
	Proactive bool
	// Paused says why due work waits, as a clause, or is empty.
	Paused string
}

// New returns a scheduler with what the session has kept. It touches no file.
func New(host Host, own schedule.Own) *Scheduler {
	s := &Scheduler{host: host, own: own, budget: budget{meter: host.Meter}, told: map[string]bool{}}
	s.quietUntil = now().Add(2 * breath)
	s.ticks.last = now()
	s.publish()
	return s
}

// now is the wall clock, which goes on while the machine sleeps.
func now() time.Time { return time.Now().Round(0) }

// State never waits. Its slice must not be changed.
func (s *Scheduler) State() State { return *s.state.Load() }

func (s *Scheduler) publish() {
	s.state.Store(&State{s.entries(), s.isProactive(), s.paused})
}

// Listen says that somebody waits for a ring, until the next turn.
func (s *Scheduler) Listen() {
	if !s.listened.Swap(true) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.plan()
	}
}

// Due listens, and returns a channel that is closed by a ring.
func (s *Scheduler) Due() <-chan struct{} {
	s.Listen()
	return s.bell.channel()
}

// Hold stops the clock for a turn of any kind, until release is called.
func (s *Scheduler) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = true
	s.listened.Store(false)
	s.silence()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.withdraw()
		s.held, s.current, s.quietUntil = false, nil, now().Add(breath)
		s.plan()
	}
}

// Close ends all timers, and books what has been spent.
func (s *Scheduler) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.silence()
	s.withdraw()
	return s.budget.flush()
}

func (s *Scheduler) silence() {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.bell.set(false)
	s.host.Ring(false)
}

func (s *Scheduler) withdraw() {
	if s.release != nil {
		s.release()
	}
	s.rung, s.release = nil, nil
}

// plan rings if work is due, and otherwise sets a timer if any ever will be.
func (s *Scheduler) plan() {
	defer s.publish()
	if s.held || s.closed || s.rung != nil || !s.listened.Load() {
		return
	}
	s.silence()
	t := now()
	s.look(t)
	run, at := s.next()
	if run == nil {
		s.paused = ""
		return
	}
	wait := max(at.Sub(t), s.quietUntil.Sub(t), s.failures.until.Sub(t))
	if wait <= 0 {
		if wait = s.ring(run, t); wait == 0 {
			return
		}
	}
	s.timer = time.AfterFunc(min(wait, poll), func() {
		s.host.Refresh()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.plan()
	})
}

// next returns the work that is due first, if there is any.
func (s *Scheduler) next() (run *Run, at time.Time) {
	if s.isProactive() && !s.ticks.interrupted {
		run, at = &Run{IsTick: true}, s.ticks.due(s.host.Settings().Tick)
	}
	trusted := sync.OnceValue(s.host.Trusted)
	for _, e := range s.entries() {
		if e.Durable && !trusted() {
			s.tellOnce("This folder is not trusted, so the prompts in its .claude/scheduled_tasks.json do not run. Pass --trust, or run `rein trust`.")
		} else if due := e.Due(); run == nil || due.Before(at) || run.IsTick && !due.After(now()) {
			run, at = &Run{Entry: e}, due
		}
	}
	return run, at
}

// ring returns zero if it has rung, and otherwise when to try again.
func (s *Scheduler) ring(run *Run, t time.Time) time.Duration {
	if run.IsTick && !s.prepareTick(run) {
		s.ticks.last, s.ticks.wake = t, time.Time{}
		return breath
	}
	err := s.failures.halt
	if err == nil {
		err = s.budget.check(s.host.Settings().Daily)
	}
	if err == nil && run.Entry.Durable {
		if s.release, err = s.host.Project.Reserve(); s.release == nil && err == nil {
			return breath
		}
	}
	if s.pause(err); err != nil {
		return poll
	}
	if run.Entry.Durable && !s.isStillDue(run.Entry.ID, t) { // Another session may just have run it.
		s.withdraw()
		return breath
	}
	s.rung = run
	s.bell.set(true)
	s.host.Ring(true)
	return 0
}

// pause tells the user when work stops for a reason, and when it goes on.
func (s *Scheduler) pause(why error) {
	switch was := s.paused; {
	case why == nil && was != "":
		s.paused = ""
		s.host.Notice("Unattended work goes on.")
	case why != nil:
		if s.paused = why.Error(); was == "" {
			s.host.Notice(fmt.Sprintf("Unattended work is paused, since %v.", why))
		}
	}
}

func (s *Scheduler) tellOnce(text string) {
	const most = 100
	if !s.told[text] && len(s.told) < most {
		s.told[text] = true
		s.host.Notice(text)
	}
}

// A bell is a channel that is closed while it rings.
type bell struct {
	mu      sync.Mutex
	ringing bool
	rung    chan struct{}
}

func (b *bell) channel() chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

// set is called by one goroutine at a time.
func (b *bell) set(ringing bool) {
	if ringing == b.ringing {
		return
	}
	if b.ringing = ringing; ringing {
		close(b.channel())
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rung = nil
}
