package agent

import (
	"slices"

	"github.com/rein/rein/internal/message"
)

// Restore replaces the conversation between turns, to resume or rewind it. The
// history need not be valid: it is repaired before each request.
func (a *Agent) Restore(history []*message.Message) {
	a.history = history
	for _, m := range history {
		for _, b := range m.Blocks {
			if b.Kind == message.KindCall {
				a.callIDs().used.Store(b.CallID, true)
			}
		}
	}
}

// Asked returns the history as the model saw it when it made the calls that are
// running. Only such a call may use it.
func (a *Agent) Asked() []*message.Message { return slices.Clone(a.asked) }
