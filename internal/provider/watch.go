package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/rein/rein/internal/environ"
)

// Timeouts bound the waits of one request.
type Timeouts struct {
	// Response is the wait for the server to begin its answer.
	Response time.Duration
	// Idle is the longest gap between events after that. Pings are not events.
	Idle time.Duration
}

const (
	responseTimeoutVar = "API_TIMEOUT_MS"
	idleTimeoutVar     = "CLAUDE_STREAM_IDLE_TIMEOUT_MS"
)

// TimeoutsFrom reads the timeouts from the environment.
func TimeoutsFrom(env environ.Env) (Timeouts, error) {
	response, responseErr := env.Millis(responseTimeoutVar, 10*time.Minute)
	idle, idleErr := env.Millis(idleTimeoutVar, min(response, 90*time.Second))
	return Timeouts{response, idle}, errors.Join(responseErr, idleErr)
}

// ForSilentThinking allows a longer gap between events, unless the environment has set one.
func (t Timeouts) ForSilentThinking(env environ.Env) Timeouts {
	t.Idle, _ = env.Millis(idleTimeoutVar, min(t.Response, 5*time.Minute)) // TimeoutsFrom has reported any error.
	return t
}

// Ask is Stream under the model's timeouts. Every error that it yields is an
// [*Error], unless ctx has ended. Time spent in the caller is not counted.
func (m *Model) Ask(ctx context.Context, request *Request) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		if m.Prepare != nil {
			if err := m.Prepare(ctx); err != nil {
				yield(Chunk{}, cmp.Or[error](ctx.Err(), &Error{Class: Unreachable, Message: err.Error(), Cause: err}))
				return
			}
		}
		watched, cancel := context.WithCancel(ctx)
		defer cancel()
		limit, variable := m.Timeouts.Response, responseTimeoutVar
		timer := time.AfterFunc(limit, cancel)
		defer timer.Stop()

		var failure error = &Error{Class: BrokenStream, Message: "the reply ended before it was complete"}
		for chunk, err := range m.Stream(watched, request) {
			if err != nil {
				failure = err
				break
			}
			timer.Stop()
			if !yield(chunk, nil) {
				return
			}
			if chunk.Kind == End {
				failure = nil
			}
			limit, variable = m.Timeouts.Idle, idleTimeoutVar
			timer.Reset(limit)
		}
		switch {
		case failure == nil:
		case ctx.Err() != nil:
			yield(Chunk{}, ctx.Err())
		case watched.Err() != nil:
			yield(Chunk{}, &Error{Class: BrokenStream, Message: fmt.Sprintf("the model sent nothing for %s", limit),
				Advice: "If it is only slow, raise " + variable + "."})
		default:
			yield(Chunk{}, asError(failure))
		}
	}
}
