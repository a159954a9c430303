// Package link is the line from a rein that works as a teammate to the rein that
// has started it: JSON lines over a pair of pipes. Both ends are one program, so
// nothing here is a format that others may rely on.
package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxFrameBytes leaves room for a result with the largest document that a model takes.
const maxFrameBytes = 128 << 20

// ErrCut means that the other end has gone.
var ErrCut = errors.New("the line to the lead's process is cut")

// A frame is a request if it has a method, and otherwise the answer to the one with its id.
type frame struct {
	// ID is zero if no answer is wanted.
	ID     int             `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
	Error  string          `json:"error,omitempty"`
}

type writer struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *writer) write(f frame, value any) (err error) {
	if f.Value, err = json.Marshal(value); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return json.NewEncoder(w.out).Encode(f)
}

// read passes on each frame, until the input ends.
func read(in io.Reader, take func(frame)) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxFrameBytes)
	for lines.Scan() {
		var f frame
		if err := json.Unmarshal(lines.Bytes(), &f); err != nil {
			return fmt.Errorf("it has written something else than a request: %.100q", lines.Bytes())
		}
		take(f)
	}
	return lines.Err()
}

// A Handler answers the requests of one method.
type Handler func(json.RawMessage) (any, error)

// Handle adapts a typed function to a [Handler].
func Handle[In, Out any](answer func(In) (Out, error)) Handler {
	return func(value json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(value, &in); err != nil {
			return nil, err
		}
		return answer(in)
	}
}

// Serve answers requests side by side, until the input ends. What wants no answer
// is handled at once, and so before whatever follows it. Serve then calls ended,
// which must make the handlers return, and waits for them.
func Serve(in io.Reader, out io.Writer, handlers map[string]Handler, ended func()) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer ended()
	w := &writer{out: out}
	return read(in, func(request frame) {
		answer := func() {
			value, err := any(nil), fmt.Errorf("there is no method %.40q: the two processes are different versions of rein", request.Method)
			if handle := handlers[request.Method]; handle != nil {
				value, err = handle(request.Value)
			}
			if err == nil && request.ID != 0 {
				err = w.write(frame{ID: request.ID}, value)
			}
			if err != nil && request.ID != 0 {
				_ = w.write(frame{ID: request.ID, Error: err.Error()}, nil) // A process that has ended needs no answer.
			}
		}
		if request.ID == 0 {
			answer()
		} else {
			running.Go(answer)
		}
	})
}

// A Line is the teammate's end. It is safe for concurrent use.
type Line struct {
	// Work is set by the session that is opened with the line. It returns when the teammate has ended.
	Work func(context.Context)

	writer writer
	cut    chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan frame
}

// Dial returns a line, and a context that ends when it is cut.
func Dial(ctx context.Context, in io.Reader, out io.Writer) (context.Context, *Line) {
	l := &Line{writer: writer{out: out}, cut: make(chan struct{}), waiting: map[int]chan frame{}}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, lineKey{}, l))
	go func() {
		defer close(l.cut)
		defer cancel(ErrCut)
		_ = read(in, func(answer frame) { // Whatever ends it, the line is cut.
			l.mu.Lock()
			defer l.mu.Unlock()
			if waiting := l.waiting[answer.ID]; waiting != nil {
				delete(l.waiting, answer.ID)
				waiting <- answer
			}
		})
	}()
	return ctx, l
}

type lineKey struct{}

// From returns the line of [Dial]'s context, or nil. It travels there so that it is no part of the Go API.
func From(ctx context.Context) *Line {
	l, _ := ctx.Value(lineKey{}).(*Line)
	return l
}

// Tell sends what wants no answer.
func (l *Line) Tell(method string, value any) error {
	return l.writer.write(frame{Method: method}, value)
}

// Ask sends a request, and waits for the answer.
func Ask[Out any](ctx context.Context, l *Line, method string, value any) (out Out, _ error) {
	answers := make(chan frame, 1)
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = answers
	l.mu.Unlock()
	if err := l.writer.write(frame{ID: id, Method: method}, value); err != nil {
		return out, err
	}
	select {
	case answer := <-answers:
		if answer.Error != "" {
			return out, errors.New(answer.Error)
		}
		err := json.Unmarshal(answer.Value, &out)
		return out, err
	case <-l.cut:
		return out, ErrCut
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
}
