package link

import "github.com/rein/rein/internal/event"

// A packedEvent carries one of those that a teammate's transcript, its cost or its
// watchers need. The zero value carries none.
type packedEvent struct {
	UserMessage    *event.UserMessage    `json:",omitempty"`
	ReplyStarted   *event.ReplyStarted   `json:",omitempty"`
	BlockEnded     *event.BlockEnded     `json:",omitempty"`
	ReplyEnded     *event.ReplyEnded     `json:",omitempty"`
	ReplyWithdrawn *event.ReplyWithdrawn `json:",omitempty"`
	CallDecided    *event.CallDecided    `json:",omitempty"`
	CallEnded      *event.CallEnded      `json:",omitempty"`
	SideRequest    *event.SideRequest    `json:",omitempty"`
	Notice         *event.Notice         `json:",omitempty"`
}

func pack(e event.Event) packedEvent {
	return packedEvent{as[event.UserMessage](e), as[event.ReplyStarted](e), as[event.BlockEnded](e), as[event.ReplyEnded](e), as[event.ReplyWithdrawn](e),
		as[event.CallDecided](e), as[event.CallEnded](e), as[event.SideRequest](e), as[event.Notice](e)}
}

func as[E event.Event](e event.Event) *E {
	if typed, ok := e.(E); ok {
		return &typed
	}
	return nil
}

// unpack returns the event, or nil.
func (p packedEvent) unpack() event.Event {
	for _, e := range []event.Event{value(p.UserMessage), value(p.ReplyStarted), value(p.BlockEnded), value(p.ReplyEnded), value(p.ReplyWithdrawn),
		value(p.CallDecided), value(p.CallEnded), value(p.SideRequest), value(p.Notice)} {
		if e != nil {
			return e
		}
	}
	return nil
}

func value[E event.Event](e *E) event.Event {
	if e == nil {
		return nil
	}
	return *e
}
