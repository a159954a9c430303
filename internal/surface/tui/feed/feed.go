// Package feed turns a session's events into what the terminal shows: finished
// rows, which are printed once, and live ones, which are redrawn.
package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/surface/tui/markdown"
)

// A Feed is the conversation as the user sees it. It is not safe for concurrent
// use. Only [Feed.Len] and [Feed.Full] look at what has been printed, so the
// cost of a frame does not grow with the conversation.
type Feed struct {
	// Look applies to all that is drawn from now on.
	Look Look
	// Working is how the subagents stand, for what is drawn live.
	Working []rein.AgentStatus

	entries []Entry
	// finished rows wait for Take. tight is true if the last was a minor entry's only row.
	finished []string
	tight    bool

	turn
	// agents are by id. Those in the background outlive a turn.
	agents map[string]*agent
	// spent is what the session had cost when the last turn ended.
	spent float64
}

// turn is the state of the turn that is running.
type turn struct {
	began time.Time
	// activity names what is waited for, and retryAt is when a failed request is sent again.
	activity string
	retryAt  time.Time
	calls    []*call
	// hooks are those that the turn waits for.
	hooks []rein.HookStarted
	block *block
	// held entries wait for the open text to end, which they would cut in two.
	held []Entry
	// replyShown is true if rows of the open reply have been printed.
	replyShown bool
	// delegate is the agent whose task the user's command is, if any.
	delegate *agent
}

// A block is the part of the reply that is streaming.
type block struct {
	kind   message.Kind
	began  time.Time
	text   strings.Builder
	stream markdown.Stream
	// live is the unfinished end of a text, and shown is true once its start has been printed.
	live  []string
	shown bool
}

const waiting = "Waiting for the model"

// Add appends an entry.
func (f *Feed) Add(e Entry) {
	if f.block != nil && f.block.kind == message.KindText {
		f.held = append(f.held, e)
		return
	}
	f.entries = append(f.entries, e)
	rows := e.Rows(f.Look)
	if len(rows) == 0 {
		return
	}
	if !e.minor || !f.tight {
		f.finished = append(f.finished, "")
	}
	f.finished, f.tight = append(f.finished, rows...), e.minor && len(rows) == 1
}

// Keep appends an entry that only the full view shows.
func (f *Feed) Keep(e Entry) { f.entries = append(f.entries, e) }

// Take returns the rows that have been finished since it was last called.
func (f *Feed) Take() []string {
	if b := f.block; b != nil && b.kind == message.KindText {
		var rows []string
		rows, b.live = b.stream.Take(f.Look.Width, f.Look.Theme)
		f.printText(rows)
	}
	rows := f.finished
	f.finished = nil
	return rows
}

func (f *Feed) printText(rows []string) {
	if len(rows) == 0 {
		return
	}
	if !f.block.shown {
		f.finished = append(f.finished, "")
	}
	f.finished, f.tight, f.block.shown, f.replyShown = append(f.finished, rows...), false, true, true
}

// Len returns the number of entries.
func (f *Feed) Len() int { return len(f.entries) }

// Full draws an entry with nothing folded.
func (f *Feed) Full(i, width int) []string {
	return append(f.entries[i].Rows(Look{Theme: f.Look.Theme, Width: width, Full: true}), "")
}

// Restart forgets the conversation, as another session takes its place.
func (f *Feed) Restart() { f.entries, f.agents, f.spent = nil, nil, 0 }

// Show takes the next event, which happened at a time.
func (f *Feed) Show(e rein.Event, now time.Time) {
	switch e := e.(type) {
	case rein.TurnStarted:
		f.turn = turn{began: now, activity: "Working"}
	case rein.UserMessage:
		f.activity = waiting
	case rein.ReplyStarted:
		f.activity, f.retryAt, f.replyShown = waiting, time.Time{}, false
	case rein.BlockStarted:
		f.openBlock(e.Block, now)
	case rein.Delta:
		if f.block != nil {
			f.block.write(e.Text)
		}
	case rein.BlockEnded:
		f.endBlock(e.Block, now)
	case rein.ReplyWithdrawn:
		f.withdraw(e.Reason)
	case rein.ReplyEnded:
		f.closeBlock(now)
		f.activity = waiting
	case rein.CallDecided:
		f.decided(e, now)
	case rein.CallOutput:
		f.output(e)
	case rein.CallEnded:
		f.Add(f.closeCall(e, now).entry())
	case rein.AgentStarted:
		f.agentStarted(e)
	case rein.AgentEvent:
		f.agentStep(e, now)
	case rein.AgentEnded:
		f.agentEnded(e)
	case rein.Retrying:
		f.activity, f.retryAt = waiting, now.Add(e.Delay)
		f.Add(Warning(retry(e)))
	case rein.HookStarted:
		if !e.Async {
			f.hooks = append(f.hooks, e)
		}
	case rein.HookEnded:
		f.hooks = slices.DeleteFunc(f.hooks, func(h rein.HookStarted) bool { return h.ID == e.ID })
	case rein.Compacting:
		f.activity = "Compacting the conversation"
	case rein.TurnEnded:
		f.endTurn(e, now)
	default:
		f.remark(e)
	}
}

// remark shows the events that take one sentence.
func (f *Feed) remark(e rein.Event) {
	switch e := e.(type) {
	case rein.Notice:
		f.Add(Warning(e.Text))
	case rein.SetAside:
		f.Add(Warning(fmt.Sprintf("The provider refused the request (%s), so it is sent again without any %s so far.", e.Reason, e.Kind)))
	case rein.Shaped:
		f.Add(Note("Context: %s %s, freeing %s tokens.", e.Shaper, e.What, Tokens(e.Freed)))
	case rein.Compacted:
		if f.activity = waiting; !e.Manual { // The command says so itself.
			f.Add(Note("Context: compacted from %s to %s tokens. /summary shows the summary.", Tokens(e.Before), Tokens(e.After)))
		}
	case rein.WindowLearned:
		f.Add(Note("Context: %s has a window of %s tokens.", e.Model, Tokens(e.Tokens)))
	case rein.CacheMissed:
		f.Add(Note("Cache: %s tokens were paid for again, since %s.", Tokens(e.Tokens), e.Cause))
	case rein.JobEnded:
		if e.Kind != event.AgentJob { // The agent's own end is shown.
			f.Add(Note("%s", e.Summary))
		}
	}
}

func retry(e rein.Retrying) string {
	return fmt.Sprintf("%s Retry %d of %d.", sentence(e.Err.Error()), e.Attempt, e.MaxAttempts)
}

func (b *block) write(text string) {
	if b.text.WriteString(text); b.kind == message.KindText {
		b.stream.Write(text)
	}
}

func (f *Feed) openBlock(b rein.Block, now time.Time) {
	f.closeBlock(now)
	f.block = &block{kind: b.Kind, began: now}
	switch b.Kind {
	case message.KindText:
		f.activity = "Writing"
	case message.KindCall:
		f.activity = "Preparing " + b.Tool
	default:
		f.activity = "Thinking"
	}
}

func (f *Feed) endBlock(b rein.Block, now time.Time) {
	if f.block == nil {
		f.openBlock(b, now)
	}
	// A reply that was not streamed may come without deltas.
	if rest, ok := strings.CutPrefix(b.Text, f.block.text.String()); ok {
		f.block.write(rest)
	}
	if f.closeBlock(now); b.Kind == message.KindCall {
		// The gate gives a better subject, unless the call is invalid.
		subject := cmp.Or(gjson.GetBytes(b.Input, "command").Str, gjson.GetBytes(b.Input, "file_path").Str)
		f.calls = append(f.calls, &call{id: b.CallID, tool: b.Tool, subject: subject, input: wholeInput(b.Tool, b.Input)})
	}
}

// closeBlock finishes the open block with what has come of it.
func (f *Feed) closeBlock(now time.Time) {
	b := f.block
	if b == nil {
		return
	}
	text := strings.TrimSpace(b.text.String())
	if b.kind == message.KindText && text != "" {
		f.printText(b.stream.Close(f.Look.Width, f.Look.Theme))
		f.Keep(Reply(text))
	}
	if f.release(); b.kind == message.KindThinking {
		f.Add(thought(text, now.Sub(b.began)))
	}
}

// release drops the open block, and adds the entries that waited for it.
func (f *Feed) release() {
	held := f.held
	f.block, f.held = nil, nil
	for _, e := range held {
		f.Add(e)
	}
}

// withdraw drops what is live of a reply. What is in the scrollback can only be disowned.
func (f *Feed) withdraw(reason string) {
	if f.release(); f.replyShown {
		f.Add(Warning("The reply above is withdrawn: " + strings.TrimSuffix(reason, ".") + "."))
	}
	f.activity = waiting
}

func (f *Feed) endTurn(e rein.TurnEnded, now time.Time) {
	f.closeBlock(now)
	if e.Local && e.Text != "" {
		switch {
		case f.call("") != nil:
			f.Add(ownOutput(resultText(e.Text)))
		case f.delegate != nil:
			f.Add(Reply(e.Text))
		default:
			f.Add(output(e.Text))
		}
	}
	if a := f.delegate; a != nil {
		a.byUser = false // It may have been moved to the background.
	}
	switch e.Stop {
	case event.Completed:
	case event.BudgetExhausted, event.MaxTurns:
		if e.Unattended { // Otherwise a question follows.
			f.Add(Failure(e.Err))
		}
	case event.AbortedStream, event.AbortedTools:
		f.Add(Warning("Interrupted."))
	default:
		f.Add(Failure(cmp.Or(e.Err, errors.New(string(e.Stop)))))
	}
	f.Add(receipt(e.Receipt, costLine(e, e.CostUSD()-f.spent)))
	f.turn, f.spent = turn{}, e.CostUSD()
}
