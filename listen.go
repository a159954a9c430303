package rein

import (
	"context"
	"iter"
	"sync"
)

// maxBacklog is how many steps of subagents are kept while nobody listens.
// Those that are left out are still in the agents' transcripts.
const maxBacklog = 10_000

// A backlog holds what happens between turns, for [Session.Listen] or the next turn.
type backlog struct {
	mu     sync.Mutex
	events []Event
	// grown is closed, and forgotten, when an event is added.
	grown chan struct{}
	// turn takes the events while one runs that has been announced.
	turn func(Event)
}

// Listen yields what happens while no turn runs: the work and the questions of
// agents in the background. It ends with ctx or the session, and holds up no turn.
// Whatever it does not take comes in the next turn, after the [TurnStarted], so a
// caller that ranges over the two by turns gets every event in order.
func (s *Session) Listen(ctx context.Context) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for ctx.Err() == nil {
			e, grown := s.backlog.next()
			if e != nil {
				if !yield(e) {
					return
				}
				continue
			}
			select {
			case <-grown:
			case <-ctx.Done():
			case <-s.open.Done():
				return
			}
		}
	}
}

// next takes the oldest event, or returns a channel that is closed when there is one.
func (b *backlog) next() (Event, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.events) > 0 {
		e := b.events[0]
		b.events[0], b.events = nil, b.events[1:]
		return e, nil
	}
	if b.grown == nil {
		b.grown = make(chan struct{})
	}
	return nil, b.grown
}

// add passes an event to the running turn, or keeps it.
func (b *backlog) add(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turn != nil {
		b.turn(e)
		return
	}
	if _, isStep := e.(AgentEvent); isStep && len(b.events) >= maxBacklog {
		return
	}
	if b.events = append(b.events, e); b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// divert gives a turn what has been kept, and all that follows. Nil ends that.
func (b *backlog) divert(turn func(Event)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turn = turn; turn == nil {
		return
	}
	for _, e := range b.events {
		turn(e)
	}
	b.events = nil
}
