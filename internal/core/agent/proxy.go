package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/tool"
)

// A Proxy is an agent's side of a turn whose loop runs in another process. That
// loop comes back for all that must be decided or paid for here, and its events
// become the agent's own. It is safe for concurrent use.
type Proxy struct {
	mu sync.Mutex
	t  *turn
	// stopped is set once a limit or the user has ended the turn, and abandoned once no call may start.
	stopped   *ending
	abandoned string
	// paid holds the replies that have been booked and not yet seen, by id.
	paid map[string]payment
	// unsaid is what the loop has been given for the model, which goes on record with its next reply.
	unsaid []event.UserMessage
	// advice is what hooks have said before the calls of this reply.
	advice []Advice
	// wasCompacted is true if the model has lost what it must be told again. The history here stays whole.
	wasCompacted bool

	// reply is the one being seen, and results those of the calls so far.
	reply, results *message.Message
	current        payment
	open           []string
}

type payment struct {
	model  string
	usage  message.Usage
	cost   float64
	replay json.RawMessage
}

// Proxy begins such a turn. Its Tools need only describe calls.
func (a *Agent) Proxy(emit func(event.Event)) *Proxy {
	return &Proxy{t: a.newTurn(emit), paid: map[string]payment{}}
}

// Opening returns what the inbox holds at the start of the turn, which is on record at once.
func (p *Proxy) Opening() []event.UserMessage {
	said := p.Inbox()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
	return said
}

// Inbox returns what the model has yet to be told.
func (p *Proxy) Inbox() (said []event.UserMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wasCompacted {
		for _, block := range p.t.Shaper.Reannounce(nil) {
			said = append(said, event.UserMessage{Blocks: []message.Block{block}, Injected: true})
		}
		p.wasCompacted = false
	}
	for _, e := range p.t.Inbox.Drain() {
		if m, ok := e.(event.UserMessage); ok {
			said = append(said, m)
		} else {
			p.t.emit(e)
		}
	}
	p.unsaid = append(p.unsaid, said...)
	return said
}

// Ask puts a request to one of the agent's models, within the limits, and books
// it. It returns the reply without its deltas, as far as it came.
func (p *Proxy) Ask(ctx context.Context, name string, request *provider.Request) (chunks []provider.Chunk, failure *provider.Error) {
	i := slices.IndexFunc(p.t.Models, func(m *provider.Model) bool { return m.Name == name })
	if i < 0 {
		return nil, &provider.Error{Class: provider.NotFound, Message: fmt.Sprintf("the agent has no model %.80q", name)}
	} else if end := p.checkLimits(ctx); end != nil {
		return nil, &provider.Error{Class: provider.Invalid, Message: end.err.Error()}
	}
	model, paid := p.t.Models[i], payment{model: name}
	for chunk, err := range model.Ask(ctx, request) {
		if err != nil {
			failure, _ = errors.AsType[*provider.Error](err) // Otherwise ctx has ended.
			break
		}
		if chunk.Kind == provider.Start || chunk.Kind == provider.End {
			paid.usage, paid.replay = chunk.Usage, chunk.Replay
		} else if chunk.Kind == provider.BlockStart && chunk.Block.Kind == message.KindCall {
			chunk.Block.CallID = p.t.callIDs().claim(chunk.Block.CallID)
		}
		if chunk.Kind != provider.Progress && chunk.Kind != provider.Delta {
			chunks = append(chunks, chunk)
		}
	}
	if chunks != nil {
		p.book(model, &chunks[0], paid)
	}
	return chunks, failure
}

func (p *Proxy) checkLimits(ctx context.Context) *ending {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped == nil && ctx.Err() == nil {
		p.stopped = p.t.checkLimits(context.WithoutCancel(ctx))
	}
	return p.stopped
}

// book counts a reply here, whatever the loop goes on to report.
func (p *Proxy) book(model *provider.Model, first *provider.Chunk, paid payment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, taken := p.paid[first.ReplyID]; taken || first.ReplyID == "" {
		first.ReplyID = "msg_" + rand.Text()
	}
	paid.cost = p.t.Ledger.Add(model, paid.usage)
	p.paid[first.ReplyID], p.t.result.Usage = paid, p.t.result.Usage.Plus(paid.usage)
	p.t.replies++
	p.t.Ledger.replies.Add(1)
}

// An Admission is the word of the hooks and the gate on a call.
type Admission struct {
	// Refusal is for the model, and empty if Call may run.
	Refusal string
	Call    tool.Prepared
}

// Admit takes a call along the path of every call, up to where it would run. Diff is for a user who is asked.
func (p *Proxy) Admit(ctx context.Context, block message.Block, diff string) Admission {
	x, c := newExecutor(ctx, p.t.Agent, p.t.emit), &call{block: block}
	p.mu.Lock()
	x.abandoned = p.abandoned
	p.mu.Unlock()
	prepare := func(input json.RawMessage) (tool.Prepared, error) {
		prepared, err := x.agent.Tools.Prepare(block.Tool, input)
		if shown := diff; shown != "" {
			prepared.Diff, diff = func(context.Context) string { return shown }, "" // It is not that of a rewritten input.
		}
		return prepared, err
	}
	var v Admission
	v.Refusal = message.TextOf(guarded(func() tool.Result {
		var err error
		if v.Call, err = prepare(block.Input); err != nil {
			return invalid(err)
		}
		return tool.Failf("%s", x.admit(c, &v.Call, prepare))
	}).Content)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.advice, p.abandoned = append(p.advice, c.advice...), cmp.Or(p.abandoned, x.abandoned); c.isLast {
		p.stopped = &ending{event.AbortedTools, errors.New("interrupted: the user ended the turn")}
	}
	return v
}

// AfterCall returns the result that hooks put in the place of a call's own, or nil.
func (p *Proxy) AfterCall(ctx context.Context, id string, prepared tool.Prepared, result tool.Result, took time.Duration) *tool.Result {
	c := call{block: message.Block{CallID: id}}
	advice := p.t.Hooks.AfterCall(ctx, c.request(prepared), result, took)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.advice = append(p.advice, advice); advice.Halt != "" {
		p.abandoned = "Not run: a hook ended the turn."
	}
	return advice.Result
}

// AfterBatch returns all that hooks have said about the calls of a reply.
func (p *Proxy) AfterBatch(ctx context.Context, calls, results []message.Block) Advice {
	last := p.t.Hooks.AfterBatch(ctx, calls, results)
	p.mu.Lock()
	defer p.mu.Unlock()
	var all Advice
	for _, advice := range append(p.advice, last) {
		if all.Halt = cmp.Or(all.Halt, advice.Halt); advice.Context != "" && all.Context != "" {
			all.Context += "\n"
		}
		all.Context += advice.Context
	}
	p.advice = nil
	return p.noted(all)
}

// BeforeStop is that of the agent's hooks.
func (p *Proxy) BeforeStop(ctx context.Context, answer string, sentBack bool) Advice {
	advice := p.t.Hooks.BeforeStop(ctx, answer, sentBack)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.noted(advice)
}

func (p *Proxy) noted(advice Advice) Advice {
	if advice.Context != "" {
		p.unsaid = append(p.unsaid, event.UserMessage{Blocks: []message.Block{message.Reminder(advice.Context)}, Injected: true})
	}
	return advice
}

// Observe takes one of the loop's events. What it says of cost is not relied on.
func (p *Proxy) Observe(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := e.(type) {
	case event.ReplyStarted:
		p.flush()
		p.current, p.reply = p.paid[e.ID], &message.Message{Role: message.Assistant, Model: p.paid[e.ID].model}
		delete(p.paid, e.ID)
		e.Model = p.current.model
		p.t.emit(e)
	case event.BlockEnded:
		if p.reply == nil {
			return
		}
		if e.UUID = uuid.NewString(); e.Block.Kind == message.KindCall {
			p.open = append(p.open, e.Block.CallID)
		}
		p.reply.Blocks, p.reply.Records = append(p.reply.Blocks, e.Block), append(p.reply.Records, e.UUID)
		p.t.emit(e)
	case event.ReplyEnded:
		p.endReply(e.StopReason)
	case event.ReplyWithdrawn:
		if p.reply != nil {
			p.reply = nil
			p.t.emit(event.ReplyWithdrawn{Reason: e.Reason, Usage: p.current.usage, CostUSD: p.current.cost})
		}
	case event.CallEnded:
		p.endCall(e)
	case event.Compacted:
		p.wasCompacted = true
	case event.Notice, event.Retrying:
		p.t.emit(e)
	}
}

func (p *Proxy) endReply(stopReason string) {
	if p.reply == nil {
		return
	}
	p.reply.Replay, p.t.result.Text, p.t.result.StopReason = p.current.replay, message.TextOf(p.reply.Blocks), stopReason
	p.t.history, p.reply = append(p.t.history, p.reply), nil
	p.t.emit(event.ReplyEnded{StopReason: stopReason, Usage: p.current.usage, CostUSD: p.current.cost, Replay: p.current.replay})
}

func (p *Proxy) endCall(e event.CallEnded) {
	i := slices.Index(p.open, e.Result.CallID)
	if i < 0 {
		return
	}
	p.open, p.results, e.UUID = slices.Delete(p.open, i, i+1), cmp.Or(p.results, &message.Message{Role: message.User}), uuid.NewString()
	p.results.Blocks, p.results.Records = append(p.results.Blocks, e.Result), append(p.results.Records, e.UUID)
	p.t.result.Calls++
	p.t.emit(e)
}

// flush closes what is open, and records what came after it.
func (p *Proxy) flush() {
	for p.endReply(""); len(p.open) > 0; {
		p.endCall(event.CallEnded{Result: message.ErrorResult(p.open[0], "The call was cut short, and what it did may be lost.")})
	}
	if p.results != nil {
		p.t.history, p.results = append(p.t.history, p.results), nil
	}
	for _, m := range p.unsaid {
		p.t.say(m)
	}
	p.unsaid = nil
}

// End closes the turn, given how the loop ended it. Nothing else may be called after it.
func (p *Proxy) End(ended event.TurnEnded) event.TurnEnded {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
	for _, paid := range p.paid { // Such as a summary.
		p.t.emit(event.SideRequest{Model: paid.model, Usage: paid.usage, CostUSD: paid.cost})
	}
	result := p.t.result
	result.Stop, result.Err, result.Text, result.Spend = ended.Stop, ended.Err, cmp.Or(ended.Text, result.Text), p.t.Ledger.Spend()
	if p.stopped != nil {
		result.Stop, result.Err = p.stopped.stop, p.stopped.err
	}
	return result
}
