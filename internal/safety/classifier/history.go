package classifier

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
)

// What a history keeps. A longer text loses its middle.
const (
	maxMessages     = 256
	maxMessageBytes = 16 << 10
	maxCalls        = 128
	maxCallBytes    = 6 << 10
	// callStep is how many old calls go at once, so that the start of the
	// record, and with it the provider's cache, seldom changes.
	callStep = 16
)

// What the gate made of a call.
const (
	undecided = "undecided"
	allowed   = "allowed"
	refused   = "refused"
)

// An entry is a message of the user's or a call.
type entry struct {
	// order is its place among all entries, and number its place among calls.
	order, number int
	// text is the message, or the call's input.
	text             string
	id, tool, status string
}

// A history is all that the classifier may know of a session.
type history struct {
	mu sync.Mutex
	past
	entriesSeen, callsSeen int
}

// past is a history at one moment.
type past struct {
	messages, calls []entry
	lostMessages    int
	lostCalls       bool
}

func (h *history) observe(e event.Event) {
	switch e := e.(type) {
	case event.UserMessage:
		if !e.Injected {
			h.addMessage(e.Blocks)
		}
	case event.BlockEnded:
		// A call may be judged before the one ahead of it is decided, and may run what that one writes.
		if b := e.Block; b.Kind == message.KindCall {
			h.addCall(entry{id: b.CallID, tool: b.Tool, text: keptInput(b.Tool, b.Input), status: undecided})
		}
	case event.CallDecided:
		call := entry{id: e.CallID, tool: e.Tool, text: keptInput(e.Tool, e.Input), status: refused}
		if e.Allowed {
			call.status = allowed
		}
		h.addCall(call)
	case event.ReplyWithdrawn:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.calls = slices.DeleteFunc(h.calls, func(call entry) bool { return call.status == undecided })
	}
}

func (h *history) addMessage(blocks []message.Block) {
	text := message.TextOf(slices.DeleteFunc(slices.Clone(blocks), message.IsReminder))
	if strings.TrimSpace(text) == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.messages) == maxMessages {
		h.loseMessage()
	}
	h.entriesSeen++
	h.messages = append(h.messages, entry{order: h.entriesSeen, text: shorten(text, maxMessageBytes)})
}

// loseMessage drops the oldest message but the first, which sets the task.
func (p *past) loseMessage() {
	p.messages = slices.Delete(p.messages, 1, 2)
	p.lostMessages++
}

// keptInput shortens a call's input. A shell call first loses its description,
// which cannot be taken out of JSON that has been cut.
func keptInput(tool string, raw []byte) string {
	if effect.IsShellTool(tool) && len(raw) > maxCallBytes {
		raw, _ = message.Marshal(input(tool, string(raw))) // It came from JSON, or is a string.
	}
	return shorten(raw, maxCallBytes)
}

// addCall records a call, or the decision on one that is already known.
func (h *history) addCall(call entry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := h.undecided(call.id); i >= 0 && call.status != undecided {
		call.order, call.number = h.calls[i].order, h.calls[i].number
		h.calls[i] = call
		return
	}
	if len(h.calls) == maxCalls {
		h.calls, h.lostCalls = slices.Delete(h.calls, 0, callStep), true
	}
	call.order, call.number = h.entriesSeen+1, h.callsSeen
	h.entriesSeen++
	h.callsSeen++
	h.calls = append(h.calls, call)
}

// undecided returns the index of the latest undecided call with an id, or -1.
// Some servers use the same ids in every reply.
func (p *past) undecided(id string) int {
	for i, call := range slices.Backward(p.calls) {
		if call.id == id && call.status == undecided {
			return i
		}
	}
	return -1
}

// without returns a copy of the history that lacks the call being judged.
func (h *history) without(id string) past {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := past{slices.Clone(h.messages), slices.Clone(h.calls), h.lostMessages, h.lostCalls}
	if i := p.undecided(id); i >= 0 {
		p.calls = slices.Delete(p.calls, i, i+1)
	}
	return p
}

// shorten keeps the two ends of a text that has more than limit bytes.
func shorten[T ~string | ~[]byte](text T, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	head, tail := string(text[:limit/2]), string(text[len(text)-limit/2:])
	return strings.ToValidUTF8(fmt.Sprintf("%s[… part left out …]%s", head, tail), "")
}
