package rein

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/message"
)

// lendTools ends the opening of a session for `rein mcp serve`. Calls run one
// at a time. There is no classifier, so auto mode refuses what it would judge.
func (s *Session) lendTools(box *serve.Toolbox) {
	emit := func(e Event) {
		if notice, ok := e.(Notice); ok {
			box.Notice(notice.Text)
		}
	}
	s.out.SetTurn(emit)
	for _, notice := range s.Notices() {
		box.Notice(notice)
	}
	box.Specs = s.agent.Tools.Specs()
	box.Call = func(ctx context.Context, tool string, input json.RawMessage) Block {
		s.turn.Lock()
		defer s.turn.Unlock()
		return s.agent.Call(ctx, Block{Kind: message.KindCall, CallID: uuid.NewString(), Tool: tool, Input: input}, emit)
	}
}
