// Package outbox carries to the user what happens outside a session's loop, whether or not a turn runs.
package outbox

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/event"
)

// maxBacklog is how many steps of subagents are kept while nobody listens.
// Those that are left out are still in the agents' transcripts.
const maxBacklog = 10_000

// An Outbox is ready as it is, and safe for concurrent use. Between turns, what it
// is given by Tell is lost, by Notice waits for the next turn, and by Post for any listener.
type Outbox struct {
	emit atomic.Pointer[func(event.Event)]

	noticesMu sync.Mutex
	notices   []string

	mu      sync.Mutex
	backlog []event.Event
	// grown is closed, and forgotten, when the backlog grows.
	grown chan struct{}
	// diverted takes what is posted while a turn runs that has been announced.
	diverted func(event.Event)
}

// SetTurn names the function that reaches the running turn. Nil says that none runs.
func (o *Outbox) SetTurn(emit func(event.Event)) { o.emit.Store(&emit) }

// Turn returns what [Outbox.SetTurn] was last given.
func (o *Outbox) Turn() func(event.Event) {
	if emit := o.emit.Load(); emit != nil {
		return *emit
	}
	return nil
}

// Tell adds an event to the running turn, if there is one.
func (o *Outbox) Tell(e event.Event) {
	if emit := o.Turn(); emit != nil {
		emit(e)
	}
}

// Notice tells the user something, now or at the start of the next turn.
func (o *Outbox) Notice(text string) {
	if emit := o.Turn(); emit != nil {
		emit(event.Notice{Text: text})
		return
	}
	o.noticesMu.Lock()
	defer o.noticesMu.Unlock()
	o.notices = append(o.notices, text)
}

// TakeNotices returns and forgets those that wait.
func (o *Outbox) TakeNotices() []string {
	o.noticesMu.Lock()
	defer o.noticesMu.Unlock()
	notices := o.notices
	o.notices = nil
	return notices
}

// Ask puts a question that belongs to no decision of the gate. It reports false if no answer came.
func (o *Outbox) Ask(ctx context.Context, q event.Question) (event.Answer, bool) {
	emit := o.Turn()
	if emit == nil || ctx.Err() != nil {
		return event.Answer{}, false
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	q, answers := event.Pose(ctx, q)
	emit(q)
	select {
	case answer := <-answers:
		return answer, true
	case <-ctx.Done():
		return event.Answer{}, false
	}
}

// Post passes an event to the turn that has called [Outbox.Divert], or keeps it.
func (o *Outbox) Post(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.diverted != nil {
		o.diverted(e)
		return
	}
	if _, isStep := e.(event.AgentEvent); isStep && len(o.backlog) >= maxBacklog {
		return
	}
	if o.backlog = append(o.backlog, e); o.grown != nil {
		close(o.grown)
		o.grown = nil
	}
}

// Divert gives a turn what has been posted, and all that follows. Nil ends that.
func (o *Outbox) Divert(turn func(event.Event)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.diverted = turn; turn == nil {
		return
	}
	for _, e := range o.backlog {
		turn(e)
	}
	o.backlog = nil
}

// Listen yields what is posted and not diverted, until ctx ends or, with nothing left, done is closed.
func (o *Outbox) Listen(ctx context.Context, done <-chan struct{}) iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		for ctx.Err() == nil {
			e, grown := o.next()
			if e != nil {
				if !yield(e) {
					return
				}
				continue
			}
			select {
			case <-grown:
			case <-ctx.Done():
			case <-done:
				return
			}
		}
	}
}

// next takes the oldest event, or returns a channel that is closed when there is one.
func (o *Outbox) next() (event.Event, <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.backlog) > 0 {
		e := o.backlog[0]
		o.backlog[0], o.backlog = nil, o.backlog[1:]
		return e, nil
	}
	if o.grown == nil {
		o.grown = make(chan struct{})
	}
	return nil, o.grown
}
