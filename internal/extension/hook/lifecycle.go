package hook

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/rein/rein/internal/event"
)

// A Lifecycle is a session's beginning and end, as its hooks see them.
// The zero value is ready.
type Lifecycle struct {
	// started is closed once the Setup and SessionStart hooks have finished, and outcome is set.
	started chan struct{}
	outcome Outcome
	// ended is closed once the SessionEnd hooks have.
	ended chan struct{}

	mu sync.Mutex
	// early holds the events of hooks until a turn has opened to take them.
	early  []event.Event
	opened bool
	// endReason is set by a session that takes this one's place.
	endReason string
}

// Holding returns the Emit of a [Host] that passes events to tell, but keeps those
// that come before the first [Lifecycle.Await].
func (l *Lifecycle) Holding(tell func(event.Event)) func(event.Event) {
	const maxEarly = 1000
	return func(e event.Event) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.opened {
			tell(e)
		} else if len(l.early) < maxEarly {
			l.early = append(l.early, e)
		}
	}
}

// A Beginning is how a session has opened.
type Beginning struct {
	// Source is startup, resume, fork or clear. Setup, unless empty, is the trigger of the Setup hooks.
	Source, Setup string
	Model, Title  string
	// Replaces, unless nil, is that of a session which is about to end, and whose hooks come first.
	Replaces *Lifecycle
}

// Begin runs the Setup and SessionStart hooks in the background, for as long as life lasts.
func (l *Lifecycle) Begin(life context.Context, r *Runner, b Beginning) {
	l.started, l.ended = make(chan struct{}), make(chan struct{})
	var oldEnded <-chan struct{}
	if old := b.Replaces; old != nil {
		old.mu.Lock()
		if old.endReason = "resume"; b.Source == "clear" {
			old.endReason = "clear"
		}
		old.mu.Unlock()
		oldEnded, b.Setup, b.Replaces = old.ended, "", nil
	}
	if !r.Has("SessionStart") && b.Setup == "" {
		close(l.started)
		return
	}
	go func() {
		defer close(l.started)
		if oldEnded != nil {
			const patience = 5 * time.Second
			select {
			case <-oldEnded:
			case <-life.Done():
			case <-time.After(patience):
			}
		}
		if b.Setup != "" {
			r.Tell(r.Fire(life, Event{Name: "Setup", Target: b.Setup, Fields: map[string]any{"trigger": b.Setup}}).Context)
		}
		l.outcome = r.Start(life, b.Source, b.Model, b.Title)
	}()
}

// Await waits, within a turn, for the hooks that Begin has started. It returns their outcome once.
func (l *Lifecycle) Await(ctx context.Context, emit func(event.Event)) (outcome Outcome) {
	l.mu.Lock()
	for _, e := range l.early {
		emit(e)
	}
	l.early, l.opened = nil, true
	l.mu.Unlock()
	select {
	case <-l.started:
		outcome, l.outcome = l.outcome, Outcome{}
	case <-ctx.Done():
	}
	return outcome
}

// End fires SessionEnd, once Begin's context has ended. The reason counts unless another session has taken this one's place.
func (l *Lifecycle) End(r *Runner, reason string) {
	defer close(l.ended)
	<-l.started
	l.mu.Lock()
	reason = cmp.Or(l.endReason, reason)
	l.mu.Unlock()
	r.End(reason)
}
