package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

// interruptWait is how long a worker gets to stop its commands and end the turn.
const interruptWait = 3 * time.Second

// A turn is one of the worker's, seen from home.
type turn struct {
	*agent.Proxy
	emit func(event.Event)
	// life ends with the turn, and using counts those who are at it.
	life  context.Context
	using sync.RWMutex
	ended chan event.TurnEnded

	// first is what goes before the prompt.
	first atomic.Pointer[[]event.UserMessage]
	// admitted holds the calls that may run, and diffs what they did, by id.
	admitted, diffs sync.Map
	// mayHaveChanged is true if such a call has run since the work was last collected.
	mayHaveChanged, hasWarned atomic.Bool
}

// Run is [agent.Agent.Run] on the worker, for what the agent's inbox holds.
func (c *Client) Run(ctx context.Context, emit func(event.Event)) event.TurnEnded {
	life, stop := context.WithCancel(ctx)
	t := &turn{Proxy: c.agent.Proxy(emit), emit: emit, life: life, ended: make(chan event.TurnEnded, 1)}
	said, prompt := t.Opening(), []message.Block{message.Text("Go on.")}
	if last := len(said) - 1; last >= 0 {
		said, prompt = said[:last], said[last].Blocks
	}
	t.first.Store(&said)
	c.turn.Store(t)
	go c.process.Send(object{"type": "user", "client_composed": true, "message": object{"role": message.User, "content": prompt}}) //nolint:errcheck // The wait sees the connection end.
	ended := c.await(ctx, t)

	stop()
	t.using.Lock()
	defer t.using.Unlock()
	c.turn.Store(nil)
	return t.End(ended)
}

func (c *Client) await(ctx context.Context, t *turn) event.TurnEnded {
	select {
	case ended := <-t.ended:
		if ctx.Err() == nil {
			return ended
		}
	case <-c.process.Life.Done():
		return event.TurnEnded{Stop: event.AbortedStream, Err: fmt.Errorf("the connection to its worker was lost: %w", c.process.Lost())}
	case <-ctx.Done():
		patience, cancel := context.WithTimeout(c.process.Life, interruptWait)
		defer cancel()
		_ = c.process.Call(patience, "interrupt", nothing{}, nil) // If it does not stop, its connection is closed.
		select {
		case <-t.ended:
		case <-patience.Done():
		}
	}
	return event.TurnEnded{Stop: event.AbortedStream, Err: fmt.Errorf("interrupted: %w", context.Cause(ctx))}
}

// during runs something within the current turn, if there is one.
func (c *Client) during(use func(*turn)) {
	t := c.turn.Load()
	if t == nil {
		return
	}
	t.using.RLock()
	defer t.using.RUnlock()
	if c.turn.Load() == t {
		use(t)
	}
}

// inTurn returns the handler of a request that only a running turn may make.
func inTurn[In, Out any](c *Client, answer func(context.Context, *turn, In) (Out, error)) link.Handler {
	return link.Handle(func(ctx context.Context, in In) (out Out, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		err = errors.New("the turn is over")
		c.during(func(t *turn) {
			defer context.AfterFunc(t.life, cancel)()
			if t.life.Err() == nil {
				out, err = answer(ctx, t, in)
			}
		})
		return out, err
	})
}

func (c *Client) handlers() map[string]link.Handler {
	return map[string]link.Handler{
		askModel:       inTurn(c, c.relay),
		askInbox:       inTurn(c, c.drain),
		"can_use_tool": inTurn(c, c.judge),
		askAfterCall:   inTurn(c, c.afterCall),
		askAfterBatch:  inTurn(c, c.afterBatch),
		askHost: inTurn(c, func(ctx context.Context, t *turn, in reaching) (bool, error) {
			return c.Guard.AskHost(ctx, plain.Line(in.Host, 300), t.emit).Behavior == permission.Allow, nil
		}),
		askBeforeStop: inTurn(c, func(ctx context.Context, t *turn, in stopping) (word, error) {
			advice := t.BeforeStop(ctx, in.Answer, in.SentBack)
			return word{advice.Context, advice.Halt}, nil
		}),
	}
}

func (c *Client) relay(ctx context.Context, t *turn, in modelRequest) (reply modelReply, err error) {
	c.historyMu.Lock()
	defer c.historyMu.Unlock()
	if in.Keep < 0 || in.Keep > len(c.history) {
		return reply, errors.New("the request builds on one that never came")
	}
	c.history = slices.Clip(c.history[:in.Keep])
	for _, text := range in.More {
		var m said
		if err := json.Unmarshal(text, &m); err != nil {
			return reply, err
		}
		c.history = append(c.history, m.message())
	}
	in.Request.Messages, in.Request.WebSearch = c.history, nil
	chunks, failure := t.Ask(ctx, in.Model, &in.Request)
	for _, each := range chunks {
		sent := chunk{Chunk: each, Replay: each.Replay}
		if each.Block.Kind != "" {
			sent.Block = &each.Block
		}
		reply.Chunks = append(reply.Chunks, sent)
	}
	if failure != nil {
		reply.Failure = new(*failure)
		reply.Failure.Cause = nil
	}
	return reply, ctx.Err()
}

func (c *Client) drain(_ context.Context, t *turn, _ nothing) (all []said, err error) {
	messages := t.first.Swap(nil)
	if messages == nil {
		messages = new(t.Inbox())
	}
	for _, m := range *messages {
		all = append(all, said{Role: message.User, Blocks: m.Blocks, Injected: m.Injected})
	}
	return all, nil
}

// A question is a can_use_tool request, which a worker makes of every call.
type question struct {
	Tool   string          `json:"tool_name"`
	CallID string          `json:"tool_use_id"`
	Input  json.RawMessage `json:"input"`
	Diff   string          `json:"diff"`
}

func (c *Client) judge(ctx context.Context, t *turn, q question) (object, error) {
	v := t.Admit(ctx, message.Block{Kind: message.KindCall, CallID: q.CallID, Tool: q.Tool, Input: q.Input}, q.Diff)
	if v.Refusal != "" {
		return object{"behavior": "deny", "message": v.Refusal}, nil
	} else if err := c.catchUp(ctx, v.Call); err != nil {
		return object{"behavior": "deny", "message": fmt.Sprintf("Not run: %v.", err)}, nil
	}
	if t.admitted.Store(q.CallID, v.Call); !v.Call.Concurrent {
		t.mayHaveChanged.Store(true)
	}
	return object{"behavior": "allow", "updatedInput": v.Call.Input}, nil
}

func (c *Client) afterCall(ctx context.Context, t *turn, in endedCall) (*result, error) {
	found, _ := t.admitted.LoadAndDelete(in.ID)
	call, ok := found.(tool.Prepared)
	if !ok {
		return nil, errors.New("no such call was allowed")
	}
	if t.diffs.Store(in.ID, in.Result.Diff); !in.Result.IsError && (call.Tool == "Read" || call.Effect.Kind == effect.Write) {
		c.Touched(call.Effect.Path)
	}
	if replaced := t.AfterCall(ctx, in.ID, call, in.Result.tool(), in.Took); replaced != nil {
		return new(resultOf(*replaced)), nil
	}
	return nil, nil
}

// afterBatch also brings the work home, so that a cut loses no more than one step.
func (c *Client) afterBatch(ctx context.Context, t *turn, in batch) (word, error) {
	if len(in.Calls) != len(in.Results) {
		return word{}, errors.New("each call needs its result")
	}
	if t.mayHaveChanged.Swap(false) {
		if err := c.Collect(ctx); err != nil && ctx.Err() == nil && !t.hasWarned.Swap(true) {
			t.Observe(event.Notice{Text: fmt.Sprintf("Its work so far could not be brought home: %v.", err)})
		}
	}
	advice := t.AfterBatch(ctx, in.Calls, in.Results)
	return word{advice.Context, advice.Halt}, nil
}

// hear takes the messages of the worker's conversation.
func (c *Client) hear(line []byte) {
	m := gjson.ParseBytes(line)
	if m.Get("type").Str == "control_request" { // Whoever asks must not wait for ever.
		response := object{"subtype": "error", "request_id": m.Get("request_id").Str, "error": "home does not know this request"}
		_ = c.process.Send(object{"type": "control_response", "response": response}) // It fails only if the connection has ended.
		return
	}
	c.during(func(t *turn) {
		switch e := eventOf(m).(type) {
		case nil:
		case event.TurnEnded:
			select {
			case t.ended <- e:
			default:
			}
		case event.CallEnded:
			diff, _ := t.diffs.LoadAndDelete(e.Result.CallID)
			e.Diff, _ = diff.(string)
			t.Observe(e)
		default:
			t.Observe(e)
		}
	})
}
