package web

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/coder/websocket"

	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/version"
)

const (
	protocol    = 1
	subprotocol = "rein.v1"
	maxWatched  = 256
	maxIDBytes  = 200
)

// An order is a frame from a client.
type order struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	Session string          `json:"session"`
	Epoch   string          `json:"epoch"`
	Seq     uint64          `json:"seq"`
	Message json.RawMessage `json:"message"`
	Focused bool            `json:"focused"`
}

func (s *Server) introduce(to devices.Device) object {
	return object{"protocol": protocol, "version": version.String(), "folders": s.config.Folders, "device": describeDevice(to)}
}

func (s *Server) openSocket(call *call) (any, error) {
	if !strings.EqualFold(call.Header.Get("Upgrade"), "websocket") {
		return nil, failure{codeBadRequest, "this route is a WebSocket"}
	}
	c := &client{device: call.device, limits: &s.limits, watched: map[*session]bool{}, ready: make(chan struct{}, 1)}
	c.line, c.cut = context.WithCancel(context.Background())
	c.life, c.hangUp = context.WithCancelCause(c.line)
	defer c.cut()
	hello := s.introduce(c.device)
	hello["type"] = "hello"
	c.send(encode(hello))
	if err := s.admit(c); err != nil {
		return nil, err
	}
	defer s.dismiss(c)
	var err error
	// The Origin has been checked, and more strictly than the library would.
	if c.conn, err = websocket.Accept(call.w, call.Request, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}, InsecureSkipVerify: true}); err != nil {
		return nil, nil // It has answered.
	}
	defer func() { _ = c.conn.CloseNow() }()
	defer context.AfterFunc(s.life, func() { c.hangUp(closeStopping) })()
	if s.spawn(c.deliver) {
		s.obey(c)
	}
	return nil, nil
}

func (s *Server) admit(c *client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clients) >= s.limits.clients {
		return failf(codeBusy, "%d clients are connected, which is the limit", len(s.clients))
	}
	s.clients[c] = true
	return nil
}

func (s *Server) dismiss(c *client) {
	for watched := range c.watched {
		watched.unwatch(c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clients, c)
}

// obey carries out a client's frames, one by one, until its connection ends.
func (s *Server) obey(c *client) {
	c.conn.SetReadLimit(int64(s.limits.frame))
	for {
		_, frame, err := c.conn.Read(c.line)
		if errors.Is(err, websocket.ErrMessageTooBig) {
			c.conn.Close(websocket.StatusMessageTooBig, "the frame is too large") // This reads on, so that the sender gets to hear why.
		}
		if err != nil {
			return
		} else if c.life.Err() != nil {
			continue // It may be revoked, and has yet to hear that.
		}
		var o order
		answer := object{"type": "ok"}
		if err = json.Unmarshal(frame, &o); err != nil {
			err = malformed("a frame", err)
		} else if max(len(o.ID), len(o.Session)) > maxIDBytes {
			o, err = order{}, failf(codeBadRequest, "an id may have at most %d bytes", maxIDBytes)
		} else {
			var more object
			more, err = s.carryOut(c, o)
			maps.Copy(answer, more)
		}
		if err != nil {
			answer = errorFrame(o.Session, err)
		}
		if o.ID != "" {
			answer["id"] = o.ID
		}
		if o.ID != "" || err != nil {
			c.send(encode(answer))
		}
	}
}

func errorFrame(sessionID string, err error) object {
	frame := object{"type": "error", "error": err.Error(), "code": codeOf(err)}
	if sessionID != "" {
		frame["session"] = sessionID
	}
	return frame
}

// carryOut returns what the ok is to say.
func (s *Server) carryOut(c *client, o order) (object, error) {
	switch o.Type {
	case "ping":
		return nil, nil
	case "presence":
		c.setFocus(o.Focused)
		return nil, nil
	case "watch", "unwatch", "send":
	default:
		return nil, failf(codeBadRequest, `a frame's "type" is watch, unwatch, send, presence or ping, not %.40q`, o.Type)
	}
	found, err := s.find(o.Session)
	switch {
	case err != nil:
		return nil, err
	case o.Type == "send":
		return found.receive(c, o.Message)
	case o.Type == "unwatch":
		found.unwatch(c)
		delete(c.watched, found)
	case len(c.watched) >= maxWatched && !c.watched[found]:
		return nil, failf(codeBusy, "a client may watch at most %d sessions", maxWatched)
	default:
		found.watch(c, o.Epoch, o.Seq)
		c.watched[found] = true
	}
	return nil, nil
}
