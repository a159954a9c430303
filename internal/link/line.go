package link

import (
	"context"
	"encoding/json"
	"io"

	"github.com/rein/rein/internal/event"
)

// A Line is a teammate's end of the connection to its lead. Both ends are one
// program, so nothing that is said on it is a format that others may rely on.
type Line struct {
	conn *Conn
	// Work is set by the session that is opened with the line. It returns when the teammate has ended.
	Work func(context.Context)
}

// Dial returns a line, and a context that ends when it is cut.
func Dial(ctx context.Context, in io.Reader, out io.Writer) (context.Context, *Line) {
	l := &Line{conn: NewConn(nil, func([]byte) {}, Near)}
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(l.conn.Life, func() { cancel(context.Cause(l.conn.Life)) })
	l.conn.Start(in, out)
	return ctx, l
}

// Lead returns the other end of a line. It hears each event before whatever the teammate says after it.
func Lead(handlers map[string]Handler, hear func(event.Event)) *Conn {
	var c *Conn
	c = NewConn(handlers, func(line []byte) {
		var packed packedEvent
		if err := json.Unmarshal(line, &packed); err != nil {
			c.end(err)
		} else if e := packed.unpack(); e != nil {
			hear(e)
		}
	}, Near)
	return c
}

// Tell passes on an event, if it is one that the lead needs.
func (l *Line) Tell(e event.Event) error {
	if packed := pack(e); packed != (packedEvent{}) {
		return l.conn.Send(packed)
	}
	return nil
}

// boxed makes a request of a value that need not be a struct.
type boxed[T any] struct{ Value T }

// Ask sends a request, and waits for the answer.
func Ask[Out any](ctx context.Context, l *Line, subtype string, value any) (out Out, err error) {
	err = l.conn.Call(ctx, subtype, boxed[any]{value}, &out)
	return out, err
}

// Answer returns the handler of an [Ask].
func Answer[In, Out any](answer func(In) (Out, error)) Handler {
	return Handle(func(_ context.Context, in boxed[In]) (Out, error) { return answer(in.Value) })
}
