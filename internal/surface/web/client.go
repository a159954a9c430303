package web

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/rein/rein/internal/state/devices"
)

// A closing is a reason that a client is told.
type closing struct {
	status websocket.StatusCode
	text   string
}

func (c closing) Error() string { return c.text }

var (
	closeStopping  = closing{websocket.StatusGoingAway, errStopping.text}
	closeUnchecked = closing{websocket.StatusInternalError, errNoDevices.text}
	closeRevoked   = closing{4401, "the device was revoked"}
)

// A client is one socket.
type client struct {
	device devices.Device
	conn   *websocket.Conn
	limits *limits
	// life ends when the client may neither hear nor say any more, and line when its connection is to be cut.
	life, line context.Context
	hangUp     context.CancelCauseFunc
	cut        context.CancelFunc
	isFocused  atomic.Bool

	// watched belongs to the goroutine that reads.
	watched map[*session]bool

	// ready has a token if the outbox may hold something.
	ready  chan struct{}
	mu     sync.Mutex
	outbox []parcel
	bytes  int
}

// A parcel is a frame, or the way to make one when its turn has come. It keeps so many bytes in memory.
type parcel struct {
	frame []byte
	build func(context.Context) []byte
	bytes int
}

// send never waits. The frame is shared, and must not change.
func (c *client) send(frame []byte) { c.post(parcel{frame: frame, bytes: len(frame)}) }

// post cuts off a client that is too far behind. It will catch up from the journal or the transcript.
func (c *client) post(p parcel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes > c.limits.outbox {
		c.cut()
	}
	if c.line.Err() != nil {
		c.outbox = nil
		return
	}
	c.outbox, c.bytes = append(c.outbox, p), c.bytes+p.bytes
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// next waits for a parcel, and reports false once the client's life has ended.
func (c *client) next() (parcel, bool) {
	for c.life.Err() == nil {
		c.mu.Lock()
		if len(c.outbox) > 0 {
			p := c.outbox[0]
			c.outbox[0], c.outbox, c.bytes = parcel{}, c.outbox[1:], c.bytes-p.bytes
			c.mu.Unlock()
			return p, true
		}
		c.outbox = nil
		c.mu.Unlock()
		select {
		case <-c.ready:
		case <-c.life.Done():
		}
	}
	return parcel{}, false
}

// deliver writes the outbox for as long as the client lives, and then closes the connection.
func (c *client) deliver() {
	defer c.cut()
	context.AfterFunc(c.life, func() { time.AfterFunc(closingTime, c.cut) })
	stalled := time.AfterFunc(c.limits.stall, c.cut)
	for stalled.Stop(); ; stalled.Stop() {
		p, ok := c.next()
		if !ok {
			break
		} else if p.build != nil {
			p.frame = p.build(c.life)
		}
		if c.life.Err() == nil && c.write(p.frame, stalled) != nil {
			return
		}
	}
	if why, ok := errors.AsType[closing](context.Cause(c.life)); ok {
		c.conn.Close(why.status, why.text)
	}
}

// write sends a large frame in pieces, so that a slow line is not taken for a stalled one.
func (c *client) write(frame []byte, stalled *time.Timer) error {
	const piece = 64 << 10
	stalled.Reset(c.limits.stall)
	if len(frame) <= piece {
		return c.conn.Write(c.line, websocket.MessageText, frame)
	}
	w, err := c.conn.Writer(c.line, websocket.MessageText)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(frame, piece) {
		if _, err := w.Write(part); err != nil {
			return err
		}
		stalled.Reset(c.limits.stall)
	}
	return w.Close()
}
