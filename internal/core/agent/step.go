package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/core/repair"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// A step is one request, its reply, and the calls that the reply made.
type step struct {
	started bool
	blocks  []message.Block
	// records are the uuids of the blocks.
	records []string
	// open is the block being streamed, and partial its text so far.
	open    message.Block
	partial strings.Builder

	stopReason string
	usage      message.Usage
	replay     json.RawMessage
	cleared    int
	failure    *provider.Error

	// withdrawn is true if nothing of the reply went into the history.
	withdrawn bool
	calls     []*call
	// halt is a hook's reason to end the turn.
	halt    string
	repairs repair.Reply
}

// unfinished reports whether the model had more to say.
func (s *step) unfinished() bool {
	return s.stopReason == provider.StopMaxTokens || s.stopReason == provider.StopPause || s.stopReason == provider.StopWindowFull
}

// step makes one request. Calls start while the reply still streams, and have
// all ended, each with a result in the history, when it returns.
func (t *turn) step(ctx context.Context) *step {
	s := &step{}
	calls := newExecutor(ctx, t.Agent, t.emit)
	began := time.Now()
	t.asked = t.history
	for chunk, err := range t.ask(ctx, s) {
		if err != nil {
			s.failure, _ = errors.AsType[*provider.Error](err) // Otherwise ctx has ended.
			break
		}
		t.receive(s, chunk, calls)
	}
	t.result.APIDuration += time.Since(began)

	if s.failure != nil || s.stopReason == provider.StopRefusal {
		calls.abandon("Not run: the reply that made this call broke off. Make the call again if you still want it.")
	}
	t.closeReply(ctx, s, calls.any())
	s.calls = calls.wait()
	t.keepResults(ctx, s)
	return s
}

func (t *turn) receive(s *step, chunk provider.Chunk, calls *executor) {
	if chunk.Kind == provider.Progress {
		return
	}
	if !s.started {
		s.started, s.usage = true, chunk.Usage
		id := cmp.Or(chunk.ReplyID, "msg_"+rand.Text())
		t.emit(event.ReplyStarted{ID: id, RequestID: chunk.RequestID, Model: t.model().Name, Usage: chunk.Usage})
	}
	switch chunk.Kind {
	case provider.BlockStart:
		s.open = chunk.Block
		if s.open.Kind == message.KindCall {
			s.open.CallID, s.open.Tool = t.callIDs().claim(s.open.CallID), cmp.Or(s.open.Tool, "unnamed")
		}
		t.emit(event.BlockStarted{Block: s.open})
	case provider.Delta:
		s.partial.WriteString(chunk.Text)
		t.emit(event.Delta{Kind: s.open.Kind, Text: chunk.Text})
	case provider.BlockEnd:
		block := chunk.Block
		block.CallID, block.Tool = s.open.CallID, s.open.Tool
		t.endBlock(s, block)
		if block.Kind == message.KindCall {
			calls.dispatch(block, chunk.Malformed)
		}
	case provider.End:
		s.stopReason, s.usage, s.replay = cmp.Or(chunk.StopReason, provider.StopEndTurn), chunk.Usage, chunk.Replay
		s.cleared = chunk.Cleared
	}
}

func (t *turn) endBlock(s *step, block message.Block) {
	s.blocks, s.open = append(s.blocks, block), message.Block{}
	s.partial.Reset()
	s.records = append(s.records, uuid.NewString())
	t.emit(event.BlockEnded{UUID: s.records[len(s.records)-1], Block: block})
}

// closeReply pays for the reply, and keeps or withdraws it. A reply that made
// a call is always kept, however it ended: the call may have run.
func (t *turn) closeReply(ctx context.Context, s *step, madeCalls bool) {
	if !s.started {
		s.withdrawn = true
		return
	}
	cost := t.Ledger.Add(t.model(), s.usage)
	t.result.Usage = t.result.Usage.Plus(s.usage)
	if reason := t.reasonToWithdraw(s); reason != "" && !madeCalls {
		s.withdrawn = true
		t.emit(event.ReplyWithdrawn{Reason: reason, Usage: s.usage, CostUSD: cost})
		return
	}
	if ctx.Err() != nil && s.open.Kind == message.KindText && s.partial.Len() > 0 {
		t.endBlock(s, message.Text(s.partial.String())) // The user has read it, and may refer to it.
	}
	t.history = append(t.history, &message.Message{Role: message.Assistant, Blocks: s.blocks, Model: t.model().Name, Replay: s.replay, Records: s.records})
	t.replies++
	t.Ledger.replies.Add(1)
	t.result.Text, t.result.StopReason = t.carried+message.TextOf(s.blocks), s.stopReason
	t.Shaper.Counted(t.scene(), s.usage)
	t.emit(event.ReplyEnded{StopReason: s.stopReason, Usage: s.usage, CostUSD: cost, Replay: s.replay})
	t.Shaper.Replied(t.scene(), s.usage, s.cleared)

	known := []string{"", "stop_sequence", provider.StopEndTurn, provider.StopToolUse, provider.StopRefusal}
	if !s.unfinished() && !slices.Contains(known, s.stopReason) {
		t.notice("The model stopped for a reason that rein does not know: %.80q.", s.stopReason)
	}
}

func (t *turn) reasonToWithdraw(s *step) string {
	switch {
	case s.failure != nil:
		return s.failure.Message
	case s.stopReason == provider.StopRefusal:
		return "the model declined to go on"
	case s.stopReason == provider.StopMaxTokens && t.outputLimit(true) > t.outputLimit(t.outputRaised):
		return "the reply reached the output limit; asking again with a higher one"
	}
	return ""
}

// keepResults adds the results to the history in the order of the calls,
// followed by whatever the hooks said.
func (t *turn) keepResults(ctx context.Context, s *step) {
	if len(s.calls) == 0 {
		return
	}
	results := &message.Message{Role: message.User}
	for _, c := range s.calls {
		results.Blocks, results.Records = append(results.Blocks, c.result), append(results.Records, c.record)
	}
	t.history = append(t.history, results)
	t.result.Calls += len(s.calls)
	var calls []message.Block
	var said []Advice
	for _, c := range s.calls {
		calls, said = append(calls, c.block), append(said, c.advice...)
	}
	if t.Hooks != nil && ctx.Err() == nil {
		said = append(said, t.Hooks.AfterBatch(ctx, calls, results.Blocks))
	}
	for _, advice := range said {
		if s.halt = cmp.Or(s.halt, advice.Halt); advice.Context != "" {
			t.remind(advice.Context)
		}
	}
}
