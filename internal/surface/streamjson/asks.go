package streamjson

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
)

// showPatience is how long a request about a call waits for the call to be shown.
// Not every call is: a subagent's steps may be left out.
const showPatience = time.Second

var errHostGone = errors.New("the host has closed its input, so it cannot answer")

// A hostError is the host's own word that it could not answer.
type hostError string

func (e hostError) Error() string { return "the host answered with an error: " + string(e) }

// An ask is a control request to the host.
type ask struct {
	id      string
	request object
	// callID, if set, is a call that the host should have seen before it is asked.
	callID string
	isSent bool
	// question is set if the request is one.
	question *rein.Question
	// done is closed once the request needs no answer.
	done <-chan struct{}
	// answer is called at most once, on the conversation's goroutine, and must not wait.
	answer func(json.RawMessage, error)
}

func (a *ask) isMoot() bool { return isClosed(a.done) }

func (a *ask) isForUser() bool { return a.question != nil || a.request["subtype"] == "elicitation" }

func (a *ask) frame() object {
	return object{"type": "control_request", "request_id": a.id, "request": a.request}
}

// asks are the requests that await the host, oldest first.
type asks struct {
	open []*ask
	// shown are the calls that the host has seen, until they end.
	shown map[string]bool
}

// A response is the host's answer to an ask.
type response struct {
	Subtype   string          `json:"subtype"`
	RequestID any             `json:"request_id"`
	Response  json.RawMessage `json:"response"`
	Error     string          `json:"error"`
}

// ask puts a request to the host, from any goroutine but the conversation's own.
// Requests go out in the order of the calls. It returns the function that waits for
// the answer, which must be called, and withdraws the request if ctx ends first.
func (c *Conversation) ask(ctx context.Context, request object, callID string) (await func() (json.RawMessage, error)) {
	var body json.RawMessage
	answered := make(chan error, 1)
	a := &ask{request: request, callID: callID, done: ctx.Done(), answer: func(got json.RawMessage, err error) {
		body = got
		answered <- err
	}}
	c.mail.post(func() { c.put(a) })
	return func() (json.RawMessage, error) {
		var err error
		select {
		case err = <-answered:
		case <-ctx.Done():
			c.mail.post(func() { c.withdraw((*ask).isMoot) })
			return nil, context.Cause(ctx)
		case <-c.gone:
			select {
			case err = <-answered: // It was the host's last word.
			default:
				return nil, errHostGone
			}
		}
		return body, err
	}
}

// put sends a request, now or once its call has been shown. Hooks and servers run
// beside the stream of events, and would otherwise overtake it.
func (c *Conversation) put(a *ask) {
	if c.isGone() {
		a.answer(nil, errHostGone)
		return
	}
	a.id, c.asks.open = uuid.NewString(), append(c.asks.open, a)
	if a.callID == "" || c.asks.shown[a.callID] {
		c.release(a.callID)
		return
	}
	time.AfterFunc(showPatience, func() { c.mail.post(func() { c.release(a.callID) }) })
}

func (c *Conversation) release(callID string) {
	for _, a := range c.asks.open {
		if !a.isSent && a.callID == callID {
			a.isSent = true
			c.tellState()
			c.send(a.frame())
		}
	}
}

// noteCall follows which calls the host knows of, after an event has been sent.
func (c *Conversation) noteCall(e rein.Event) {
	switch e := e.(type) {
	case rein.AgentEvent:
		c.noteCall(e.Event)
	case rein.BlockEnded:
		if e.Block.Kind == message.KindCall {
			c.asks.shown[e.Block.CallID] = true
			c.release(e.Block.CallID)
		}
	case rein.CallEnded:
		delete(c.asks.shown, e.Result.CallID)
	}
}

// hear takes an answer. One to a request that is not open comes too late, and is dropped.
func (c *Conversation) hear(r response) {
	for _, a := range c.asks.remove(func(a *ask) bool { return r.RequestID == a.id }) {
		if r.Subtype == "success" {
			a.answer(r.Response, nil)
		} else {
			a.answer(nil, hostError(cmp.Or(r.Error, "it gave no reason")))
		}
	}
}

// withdraw tells the host that some requests need no answer any more.
func (c *Conversation) withdraw(match func(*ask) bool) []*ask {
	withdrawn := c.asks.remove(match)
	for _, a := range withdrawn {
		if a.isSent {
			c.send(object{"type": "control_cancel_request", "request_id": a.id})
		}
	}
	return withdrawn
}

func (s *asks) remove(match func(*ask) bool) (removed []*ask) {
	s.open = slices.DeleteFunc(s.open, func(a *ask) bool {
		if !match(a) {
			return false
		}
		removed = append(removed, a)
		return true
	})
	return removed
}

// pending returns the requests of a subtype that the host has got, and has yet to answer.
func (s *asks) pending(subtype string) []object {
	frames := []object{}
	for _, a := range s.open {
		if a.isSent && a.request["subtype"] == subtype {
			frames = append(frames, a.frame())
		}
	}
	return frames
}

// hangUp fails every request, and all that are yet to come.
func (c *Conversation) hangUp() {
	if c.isGone() {
		return
	}
	close(c.gone)
	for _, a := range c.withdraw(func(*ask) bool { return true }) {
		a.answer(nil, errHostGone)
	}
}

func (c *Conversation) isGone() bool { return isClosed(c.gone) }

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
