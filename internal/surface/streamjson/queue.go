package streamjson

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein"
)

// A priority says what a prompt does to a running turn.
type priority int

const (
	interrupts priority = iota
	joins
	follows
)

// A prompt is one user message of the host's.
type prompt struct {
	// id is the host's uuid for it, or "". content is as the host sent it, in a line of so many bytes.
	id      string
	content json.RawMessage
	bytes   int

	input    rein.Input
	priority priority
	// isQuiet is true if it starts no turn, and goes with the next prompt that does.
	isQuiet bool
	// fault is why it cannot be sent.
	fault error
}

// standsAlone reports whether a prompt needs a turn, and a result, of its own.
func (p *prompt) standsAlone() bool {
	return p.fault != nil || !p.input.Literal && strings.HasPrefix(strings.TrimSpace(p.input.Text), "/")
}

// A queue holds the prompts that wait, by priority and then by age. It is safe for concurrent use.
type queue struct {
	mu      sync.Mutex
	waiting []*prompt
	bytes   int
	// steered are those that the running turn has taken, until the host is told.
	steered []*prompt
}

func (q *queue) add(p *prompt) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= maxWaiting || q.bytes+p.bytes > maxWaitingBytes {
		return errTooMuch
	}
	at := len(q.waiting)
	for at > 0 && q.waiting[at-1].priority > p.priority {
		at--
	}
	q.waiting, q.bytes = slices.Insert(q.waiting, at, p), q.bytes+p.bytes
	return nil
}

// remove takes out the prompts that match.
func (q *queue) remove(match func(*prompt) bool) []*prompt {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.extract(match)
}

// extract is called with mu held. It calls match once for each prompt, in order.
func (q *queue) extract(match func(*prompt) bool) (taken []*prompt) {
	kept := q.waiting[:0]
	for _, p := range q.waiting {
		if match(p) {
			taken, q.bytes = append(taken, p), q.bytes-p.bytes
		} else {
			kept = append(kept, p)
		}
	}
	clear(q.waiting[len(kept):])
	q.waiting = kept
	return taken
}

// next takes the prompts of the next turn: any quiet ones, and last the one that starts it.
func (q *queue) next() []*prompt {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.IndexFunc(q.waiting, func(p *prompt) bool { return !p.isQuiet })
	if at < 0 {
		return nil
	}
	starter, isPast := q.waiting[at], false
	return q.extract(func(p *prompt) bool {
		isPast = isPast || p == starter
		return p == starter || !isPast && !starter.standsAlone()
	})
}

// steer returns the prompts that join the turn. No prompt overtakes a command that was sent before it.
func (q *queue) steer() (inputs []rein.Input) {
	q.mu.Lock()
	defer q.mu.Unlock()
	mayJoin := true
	for _, p := range q.extract(func(p *prompt) bool {
		mayJoin = mayJoin && p.priority == joins && (p.isQuiet || !p.standsAlone())
		return mayJoin
	}) {
		q.steered, inputs = append(q.steered, p), append(inputs, p.input)
	}
	return inputs
}

// claim takes the steered prompts that match.
func (q *queue) claim(match func(*prompt) bool) (taken []*prompt) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.steered = slices.DeleteFunc(q.steered, func(p *prompt) bool {
		if !match(p) {
			return false
		}
		taken = append(taken, p)
		return true
	})
	return taken
}

// hasTurn reports whether a prompt waits that starts a turn.
func (q *queue) hasTurn() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.waiting, func(p *prompt) bool { return !p.isQuiet })
}

func (q *queue) ids() []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return idsOf(q.waiting)
}

func every(*prompt) bool { return true }

// idsOf never returns nil, which would be null in JSON.
func idsOf(prompts []*prompt) []string {
	ids := []string{}
	for _, p := range prompts {
		if p.id != "" {
			ids = append(ids, p.id)
		}
	}
	return ids
}

// merged returns prompts as one input, under the uuid of the last. What the host
// has marked as literal, or has only passed along, stays so.
func merged(prompts []*prompt) rein.Input {
	in := prompts[len(prompts)-1].input
	for _, p := range slices.Backward(prompts[:len(prompts)-1]) {
		in.Text, in.Attachments = p.input.Text+"\n\n"+in.Text, slices.Concat(p.input.Attachments, in.Attachments)
		in.Literal = in.Literal || p.input.Literal || p.standsAlone()
	}
	return in
}
