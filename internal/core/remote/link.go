package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/tool"
)

// A Link is home as a worker's session sees it: its models, its hooks and its inbox.
type Link struct {
	// Dir, Env and Tools are options of the session.
	Dir        string
	Env, Tools []string

	conn    *link.Conn
	opening opening
	tools   atomic.Pointer[tool.Pool]
	// bounds is nil until home has sent its terms, which it does before any call runs.
	bounds atomic.Pointer[bounds]
	// survey is nil if the sandbox here is not home's to set.
	survey func() sandbox.Report
	// inbox is the session's own.
	inbox agent.Inbox

	// asking is held for a request, and sent is the history of the last one that home has.
	asking sync.Mutex
	sent   [][]byte
}

// Models returns home's models, which need no key here.
func (l *Link) Models() (models []*provider.Model) {
	const never = 24 * time.Hour // Home watches the model, and the connection watches home.
	for _, model := range l.opening.Models {
		model.Client, model.Timeouts = relay{l, model.Name}, provider.Timeouts{Response: never, Idle: never}
		models = append(models, &model)
	}
	return models
}

// Attach makes a loop home's. Survey, unless nil, tries the sandbox that follows [Link.Sandbox].
func (l *Link) Attach(a *agent.Agent, survey func() sandbox.Report) {
	o := l.opening
	a.System, a.Reasoning, a.Limits = o.System, o.Reasoning, agent.Limits{Retries: o.Retries, OutputTokens: o.OutputTokens}
	a.Repairs = func(model *provider.Model) bool { return slices.Contains(o.Repaired, model.Name) }
	l.inbox, l.survey, a.Inbox, a.Hooks = a.Inbox, survey, l, l
	l.tools.Store(a.Tools)
	var history []*message.Message
	for _, m := range o.History {
		restored := m.message()
		for range max(len(m.Blocks), 1) { // A shaper names what it edits by these.
			restored.Records = append(restored.Records, uuid.NewString())
		}
		history = append(history, restored)
	}
	a.Restore(history)
}

// Drain implements [agent.Inbox].
func (l *Link) Drain() (events []event.Event) {
	var all []said
	_ = l.conn.Call(l.conn.Life, askInbox, nothing{}, &all) // The request that follows fails too.
	for _, m := range all {
		events = append(events, event.UserMessage{Blocks: m.Blocks, Injected: m.Injected})
	}
	return append(events, l.inbox.Drain()...)
}

// BeforeCall leaves the call to the gate, which asks home.
func (l *Link) BeforeCall(context.Context, permission.Call) agent.Advice { return agent.Advice{} }

// AfterCall implements [agent.Hooks].
func (l *Link) AfterCall(ctx context.Context, call permission.Call, ran tool.Result, took time.Duration) agent.Advice {
	var replaced *result
	if err := l.conn.Call(ctx, askAfterCall, endedCall{call.ID, resultOf(ran), took}, &replaced); err != nil || replaced == nil {
		return agent.Advice{}
	}
	return agent.Advice{Result: new(replaced.tool())}
}

// AfterBatch implements [agent.Hooks].
func (l *Link) AfterBatch(ctx context.Context, calls, results []message.Block) agent.Advice {
	return l.consult(ctx, askAfterBatch, batch{calls, results})
}

// BeforeStop implements [agent.Hooks].
func (l *Link) BeforeStop(ctx context.Context, answer string, sentBack bool) agent.Advice {
	return l.consult(ctx, askBeforeStop, stopping{answer, sentBack})
}

func (l *Link) consult(ctx context.Context, subtype string, request any) agent.Advice {
	var w word
	if err := l.conn.Call(ctx, subtype, request, &w); err != nil {
		w.Halt = err.Error()
	}
	return agent.Advice{Context: w.Context, Halt: w.Halt}
}

// A relay is a model that home asks. A reply comes whole.
type relay struct {
	*Link
	model string
}

func (r relay) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		reply, err := r.ask(ctx, request)
		if err != nil {
			return &provider.Error{Class: provider.Invalid, Message: "home did not answer: " + err.Error()}
		}
		for _, each := range reply.Chunks {
			if each.Chunk.Replay = each.Replay; each.Block != nil {
				each.Chunk.Block = *each.Block
			}
			if each.Kind == provider.BlockEnd {
				emit(provider.Chunk{Kind: provider.Delta, Text: each.Chunk.Block.Text + string(each.Chunk.Block.Input)})
			}
			emit(each.Chunk)
		}
		if reply.Failure != nil {
			return reply.Failure
		}
		return nil
	})
}

// ask sends only the messages that differ from the last request's.
func (r relay) ask(ctx context.Context, request *provider.Request) (reply modelReply, err error) {
	r.asking.Lock()
	defer r.asking.Unlock()
	out := modelRequest{Model: r.model, Request: *request}
	out.Request.Messages = nil
	var history [][]byte
	for i, m := range request.Messages {
		text, err := m.Encoded("remote", func(m *message.Message) ([]byte, error) { return message.Marshal(saidOf(m)) })
		if err != nil {
			return reply, err
		}
		if history = append(history, text); out.Keep == i && i < len(r.sent) && bytes.Equal(text, r.sent[i]) {
			out.Keep++
		} else {
			out.More = append(out.More, json.RawMessage(text))
		}
	}
	r.sent = nil
	if err = r.conn.Call(ctx, askModel, out, &reply); err == nil {
		r.sent = slices.Clip(history)
	}
	return reply, err
}
