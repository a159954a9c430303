package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

const (
	maxConcurrentCalls = 10
	// cancelGrace is how long a cancelled call is waited for. Only one that is
	// stuck in the kernel, on a dead mount say, should need it.
	cancelGrace = 10 * time.Second
)

var errSiblingFailed = errors.New("a command that ran beside it failed")

// A call is one tool call and, once it has ended, what came of it.
type call struct {
	block message.Block
	// malformed is the input as the model wrote it, if that was not a JSON object.
	malformed string

	result message.Block
	// record is the uuid of the result.
	record string
	// advice is what hooks have said about the call, in order.
	advice []Advice
	// mayHaveChanged is true if the call ran and was free to change things.
	mayHaveChanged bool
	// output is the turn's answer, if the call has given it.
	output json.RawMessage
	// isLast is true if the user wants the turn to end with it.
	isLast bool
	// rests is true if the model does.
	rests bool
	// ended is closed once the result has been announced.
	ended chan struct{}
}

// An executor runs the calls of one reply. They are admitted one at a time, in
// order. A concurrent call lets the next be admitted at once; any other waits
// for those before it, and holds up those after it.
type executor struct {
	ctx   context.Context
	agent *Agent
	emit  func(event.Event)

	calls []*call
	// admitted is closed when the call after the last dispatched may be admitted.
	admitted chan struct{}
	// slots limits the calls that run at once.
	slots chan struct{}

	mu sync.Mutex
	// abandoned, once set, is the result of every call that has not started.
	abandoned string
	siblings  map[*call]context.CancelCauseFunc
}

func newExecutor(ctx context.Context, agent *Agent, emit func(event.Event)) *executor {
	x := &executor{ctx: ctx, agent: agent, emit: emit, admitted: make(chan struct{}),
		slots: make(chan struct{}, maxConcurrentCalls), siblings: map[*call]context.CancelCauseFunc{}}
	close(x.admitted)
	return x
}

// dispatch queues a call and returns at once.
func (x *executor) dispatch(block message.Block, malformed string) {
	c := &call{block: block, malformed: malformed, record: uuid.NewString(), ended: make(chan struct{})}
	earlier, myTurn, nextTurn := x.calls, x.admitted, make(chan struct{})
	x.calls, x.admitted = append(x.calls, c), nextTurn
	go func() {
		defer close(c.ended)
		select {
		case <-myTurn:
		default:
			guarded(func() tool.Result { x.anticipate(c); return tool.Result{} })
			<-myTurn
		}
		admitNext := sync.OnceFunc(func() { close(nextTurn) })
		defer admitNext()
		result := guarded(func() tool.Result { return x.execute(c, earlier, admitNext) })
		c.result = message.Block{Kind: message.KindResult, CallID: block.CallID, Content: result.Content, IsError: result.IsError}
		x.emit(event.CallEnded{UUID: c.record, Result: c.result, Details: result.Details, Diff: result.Diff})
	}()
}

// anticipate shows the gate a call that has to wait for its turn.
func (x *executor) anticipate(c *call) {
	if prepared, err := x.agent.Tools.Prepare(c.block.Tool, c.block.Input); err == nil {
		x.agent.Gate.Anticipate(x.ctx, c.request(prepared))
	}
}

func (c *call) request(prepared tool.Prepared) permission.Call {
	return Describe(c.block.CallID, prepared)
}

// Describe returns a call as hooks and the gate see it, wherever it is to run.
func Describe(id string, prepared tool.Prepared) permission.Call {
	return permission.Call{ID: id, Tool: prepared.Tool, Input: prepared.Input, Summary: prepared.Summary, Effect: prepared.Effect,
		Diff: prepared.Diff, Choices: prepared.Choices}
}

func (x *executor) any() bool { return len(x.calls) > 0 }

// abandon lets running calls finish, but starts no other.
func (x *executor) abandon(reason string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.abandoned = reason
}

// wait returns the calls once each has its result.
func (x *executor) wait() []*call {
	await(x.calls)
	return x.calls
}

func await(calls []*call) {
	for _, c := range calls {
		<-c.ended
	}
}

// execute is the one path of every call: validation, the hooks, the gate, the tool, the hooks again.
func (x *executor) execute(c *call, earlier []*call, admitNext func()) tool.Result {
	if c.malformed != "" {
		return invalid(fmt.Errorf("the input was not a complete JSON object, so nothing ran. It began: %.200s", c.malformed))
	}
	prepare := func(input json.RawMessage) (tool.Prepared, error) {
		prepared, err := x.agent.Tools.Prepare(c.block.Tool, input)
		if err == nil && !prepared.Concurrent {
			await(earlier)
		}
		return prepared, err
	}
	prepared, err := prepare(c.block.Input)
	if err != nil {
		return invalid(err)
	}
	if !prepared.Delegates {
		x.slots <- struct{}{}
		defer func() { <-x.slots }()
	}

	if refusal := x.admit(c, &prepared, prepare); refusal != "" {
		return tool.Failf("%s", refusal)
	}
	ctx := x.ctx
	if !prepared.Delegates {
		var leave func()
		ctx, leave = x.join(c)
		defer leave()
	}
	if prepared.Concurrent {
		admitNext()
	}
	c.mayHaveChanged = prepared.Delegates || !prepared.Concurrent && prepared.Effect.Kind != effect.Session
	began := time.Now()
	result := run(ctx, prepared.Call, c.block.CallID)
	c.output, c.rests = result.Output, result.Rests
	if c.isLast = c.isLast || result.Interrupts; result.Interrupts {
		x.abandon("Not run: the user ended the turn.")
	}
	if result.IsError && ctx.Err() == nil && prepared.Effect.Kind == effect.Shell {
		x.cancelSiblings()
	}
	if x.agent.Hooks == nil {
		return result
	}
	advice := x.heed(c, x.agent.Hooks.AfterCall(x.ctx, c.request(prepared), result, time.Since(began)))
	return *cmp.Or(advice.Result, &result)
}

// admit returns why a call must not start, or "". If a hook gives another input,
// prepared becomes the call that prepare makes of it.
func (x *executor) admit(c *call, prepared *tool.Prepared, prepare func(json.RawMessage) (tool.Prepared, error)) string {
	var advice Advice
	if x.agent.Hooks != nil && x.whyStopped() == "" {
		advice = x.heed(c, x.agent.Hooks.BeforeCall(x.ctx, c.request(*prepared)))
	}
	if reason := x.whyStopped(); reason != "" && advice.Halt == "" {
		return reason
	}
	var err error
	if advice.Input != nil {
		if *prepared, err = prepare(advice.Input); err != nil {
			return fmt.Sprintf("A PreToolUse hook rewrote the input, which is no longer valid: %v", err)
		}
	}
	var rewritten tool.Prepared
	request := c.request(*prepared)
	request.Hook, request.HookReason = advice.Behavior, advice.Reason
	request.Rewrite = func(input json.RawMessage) (permission.Call, error) {
		rewritten, err = prepare(input)
		return c.request(rewritten), err
	}
	decision := x.agent.Gate.Check(x.ctx, request, x.emit)
	if x.ctx.Err() != nil {
		return x.whyStopped()
	}
	if x.heed(c, Advice{Halt: decision.Halt}); decision.Rewritten {
		*prepared, request = rewritten, c.request(rewritten)
	}
	if c.isLast = decision.EndsTurn; c.isLast {
		x.abandon("Not run: the user ended the turn.")
	}
	x.emit(decision.Event(request))
	if decision.Behavior != permission.Allow {
		return decision.Refusal(request)
	}
	if prepared.Hear != nil {
		prepared.Hear(decision.Chosen)
	}
	return ""
}

// heed keeps a hook's word for the end of the step.
func (x *executor) heed(c *call, advice Advice) Advice {
	if c.advice = append(c.advice, advice); advice.Halt != "" {
		x.abandon("Not run: a hook ended the turn.")
	}
	return advice
}

func (x *executor) whyStopped() string {
	if x.ctx.Err() != nil {
		return "Not run: the user interrupted the turn."
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.abandoned
}

// join counts c among the running calls until leave is called.
func (x *executor) join(c *call) (ctx context.Context, leave func()) {
	ctx, cancel := context.WithCancelCause(x.ctx)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.siblings[c] = cancel
	return ctx, func() {
		cancel(nil)
		x.mu.Lock()
		defer x.mu.Unlock()
		delete(x.siblings, c)
	}
}

func (x *executor) cancelSiblings() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, cancel := range x.siblings {
		cancel(errSiblingFailed)
	}
}

// run runs a call, and says so in the result if it was cut short.
func run(ctx context.Context, c tool.Call, id string) tool.Result {
	done := make(chan tool.Result, 1)
	go func() { done <- guarded(func() tool.Result { return c.Run(ctx, id) }) }()
	var result tool.Result
	select {
	case result = <-done:
	case <-ctx.Done():
		select {
		case result = <-done:
		case <-time.After(cancelGrace):
			result = tool.Failf("The call did not stop when asked, and may still be running.")
		}
	}
	if ctx.Err() == nil || !result.IsError {
		return result
	}
	note := "This call was interrupted by the user."
	if errors.Is(context.Cause(ctx), errSiblingFailed) {
		note = "This call was cancelled because " + errSiblingFailed.Error() + "."
	}
	result.Content = []message.Block{message.Text(note + "\n" + message.TextOf(result.Content))}
	return result
}

// guarded turns a bug in a tool or in the gate into a failed call, so that the
// session outlives it and a broken guard lets nothing through.
func guarded(f func() tool.Result) (result tool.Result) {
	defer func() {
		if p := recover(); p != nil {
			result = tool.Failf("rein failed while handling this call (%v). Try another way, and tell the user that it is a bug in rein.", p)
		}
	}()
	return f()
}

func invalid(err error) tool.Result { return tool.Failf("<tool_use_error>%v</tool_use_error>", err) }
