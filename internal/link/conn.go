// Package link connects a rein to another that works for it, as a teammate or as a
// remote worker: lines of stream-json over the standard streams of a command.
package link

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
)

const (
	// maxLineBytes leaves room for a result with the largest document that a model takes.
	maxLineBytes = 128 << 20
	// maxServed is how many of the other side's requests may be under way at once.
	maxServed = 64
	// Near is the patience with a rein on this machine, whose end the pipes tell of.
	// It may be silent or suspended for any time, and have any number of requests open.
	Near = time.Duration(math.MaxInt64)
)

// ErrHungUp ends a connection whose other side has gone.
var ErrHungUp = errors.New("the other side closed the connection")

// A Handler answers a control request. Its context ends if the request is withdrawn, or the connection ends.
type Handler func(ctx context.Context, request json.RawMessage) (response any, err error)

// Handle adapts a function on a struct to a [Handler].
func Handle[In, Out any](answer func(context.Context, In) (Out, error)) Handler {
	return func(ctx context.Context, request json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(request, &in); err != nil {
			return nil, err
		}
		return answer(ctx, in)
	}
}

// A Conn is one end of a stream-json connection. Each end sends keep_alive
// messages, and gives up on the other when that falls silent. It is safe for concurrent use.
type Conn struct {
	// Life ends with the connection, and its cause says why.
	Life context.Context
	end  context.CancelCauseFunc
	// heard is closed once hear will not be called again.
	heard chan struct{}

	handlers map[string]Handler
	hear     func(line []byte)
	out      chan []byte
	patience atomic.Int64
	// retimed wakes the writer when patience has changed.
	retimed chan struct{}

	mu      sync.Mutex
	waiting map[string]chan gjson.Result
	served  map[string]context.CancelFunc
	serving sync.WaitGroup
}

// NewConn returns a connection that does nothing until [Conn.Start]. The
// handlers are by subtype. Hear gets, in order, every message that is not for one
// of them, nor the answer to a [Conn.Call]. While it waits, nothing is read.
func NewConn(handlers map[string]Handler, hear func(line []byte), patience time.Duration) *Conn {
	c := &Conn{handlers: handlers, hear: hear, out: make(chan []byte), retimed: make(chan struct{}, 1), heard: make(chan struct{}),
		waiting: map[string]chan gjson.Result{}, served: map[string]context.CancelFunc{}}
	c.Life, c.end = context.WithCancelCause(context.Background())
	c.patience.Store(int64(patience))
	return c
}

// Start begins to read and write. A read or a write may be pending until its stream is closed.
func (c *Conn) Start(in io.Reader, out io.Writer) {
	go func() { defer close(c.heard); c.end(c.read(in)) }()
	go func() { c.end(c.write(out)) }()
}

// SetPatience changes how long the other side may be silent, from its next message on.
func (c *Conn) SetPatience(patience time.Duration) {
	c.patience.Store(int64(patience))
	select {
	case c.retimed <- struct{}{}:
	default:
	}
}

// End ends the connection, and waits for nothing.
func (c *Conn) End(why error) { c.end(why) }

// Close ends the connection, and waits for the handlers.
func (c *Conn) Close(why error) {
	c.mu.Lock()
	c.end(why)
	c.mu.Unlock()
	c.serving.Wait()
}

// A watched reader ends the connection if a read takes too long.
type watched struct {
	io.Reader
	*Conn
}

func (w watched) Read(p []byte) (int, error) {
	patience := time.Duration(w.patience.Load())
	defer time.AfterFunc(patience, func() { w.end(fmt.Errorf("the other side has sent nothing for %v", patience)) }).Stop()
	return w.Reader.Read(p)
}

func (c *Conn) read(in io.Reader) error {
	lines := bufio.NewScanner(watched{in, c})
	lines.Buffer(nil, maxLineBytes)
	lines.Split(longLines())
	for lines.Scan() && c.Life.Err() == nil {
		// A login script may print, and a cut connection leaves half a line.
		if gjson.ValidBytes(lines.Bytes()) {
			c.receive(slices.Clone(lines.Bytes()))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the other side has sent a message of over %d MiB", maxLineBytes>>20)
	}
	return ErrHungUp
}

// longLines is [bufio.ScanLines], but does not search all of a line again each time that more of it arrives.
func longLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (c *Conn) write(out io.Writer) error {
	for {
		line := []byte(`{"type":"keep_alive"}` + "\n")
		select {
		case line = <-c.out:
		case <-c.retimed:
		case <-time.After(time.Duration(c.patience.Load()) / 5):
		case <-c.Life.Done():
			return nil
		}
		if _, err := out.Write(line); err != nil {
			return ErrHungUp
		}
	}
}

func (c *Conn) receive(line []byte) {
	m := gjson.ParseBytes(line)
	var taken bool
	switch id := m.Get("request_id").Str; m.Get("type").Str {
	case "keep_alive":
		return
	case "control_request":
		if handler := c.handlers[m.Get("request.subtype").Str]; handler != nil {
			c.serve(id, handler, json.RawMessage(m.Get("request").Raw))
			return
		}
	case "control_cancel_request":
		var cancel context.CancelFunc
		if cancel, taken = take(c, c.served, id, false); taken {
			cancel()
		}
	case "control_response":
		var answer chan gjson.Result
		if answer, taken = take(c, c.waiting, m.Get("response.request_id").Str, true); taken {
			answer <- m.Get("response")
		}
	}
	if !taken {
		c.hear(line)
	}
}

func take[T any](c *Conn, from map[string]T, id string, forGood bool) (T, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := from[id]
	if forGood {
		delete(from, id)
	}
	return value, ok
}

func (c *Conn) serve(id string, handler Handler, request json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.served) >= maxServed && time.Duration(c.patience.Load()) != Near || c.served[id] != nil {
		c.end(fmt.Errorf("the other side has over %d requests open, or two with one id", maxServed))
	}
	if c.Life.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.Life)
	c.served[id] = cancel
	c.serving.Go(func() {
		defer cancel()
		defer take(c, c.served, id, true)
		answer, err := handler(ctx, request)
		response := object{"subtype": "success", "request_id": id, "response": answer}
		if err != nil {
			response = object{"subtype": "error", "request_id": id, "error": err.Error()}
		}
		if err := c.Send(object{"type": "control_response", "response": response}); err != nil {
			c.end(err)
		}
	})
}

type object = map[string]any

// Send writes a message.
func (c *Conn) Send(m any) error {
	line, err := message.Marshal(m)
	if err != nil {
		return err
	}
	return c.SendLine(append(line, '\n'))
}

// SendLine writes a message that is encoded already, with its line end.
func (c *Conn) SendLine(line []byte) error { return c.sendLine(c.Life, line) }

func (c *Conn) sendLine(ctx context.Context, line []byte) error {
	select {
	case c.out <- line:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.Life.Done():
		return context.Cause(c.Life)
	}
}

// Call makes a control request, whose fields are those of a struct, and reads
// the answer into response, unless that is nil. If ctx ends, it is withdrawn.
func (c *Conn) Call(ctx context.Context, subtype string, request, response any) error {
	fields, err := message.Marshal(request)
	if err != nil {
		return err
	}
	id, answer := rand.Text(), make(chan gjson.Result, 1)
	c.mu.Lock()
	c.waiting[id] = answer
	c.mu.Unlock()
	defer take(c, c.waiting, id, true)
	if fields[0] = ','; len(fields) == len("{}") {
		fields = fields[1:]
	}
	if err := c.sendLine(ctx, fmt.Appendf(nil, `{"type":"control_request","request_id":%q,"request":{"subtype":%q%s}`+"\n", id, subtype, fields)); err != nil {
		return err
	}
	select {
	case got := <-answer:
		if got.Get("subtype").Str != "success" {
			return fmt.Errorf("%.2000s", got.Get("error").Str)
		} else if response == nil {
			return nil
		}
		return json.Unmarshal([]byte(got.Get("response").Raw), response)
	case <-ctx.Done():
		go c.Send(object{"type": "control_cancel_request", "request_id": id}) //nolint:errcheck // It fails only if the connection has ended.
		return context.Cause(ctx)
	case <-c.Life.Done():
		return context.Cause(c.Life)
	}
}
