// Package agent is the loop: it asks the model, runs the calls that the gate
// allows, and goes round again until there is a reason to stop.
package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

// An Agent holds one conversation. It runs one turn at a time.
type Agent struct {
	// Models are the model and then its fallbacks. Each turn starts with the first.
	Models    []*provider.Model
	Reasoning provider.Reasoning
	// StandIn, unless nil, is asked before each request for a model to put ahead of those. It may return nil.
	StandIn func(context.Context) *provider.Model
	// System and Tools are the prefix of every request, and never change.
	System []string
	Tools  *tool.Pool
	Gate   Gate
	// OutputTool, unless empty, names the tool with which the model must end each turn.
	OutputTool string
	// Hooks and Inbox may be nil.
	Hooks Hooks
	Inbox Inbox
	// Steer, unless nil, returns what the user has said since the turn began. It
	// is called only when a request other than the first is about to be made.
	Steer func(context.Context) []event.UserMessage
	// Verify, unless nil, checks the work when the model says that it is done.
	Verify func(ctx context.Context, answer string) Verdict
	// Permit, unless nil, is asked before each request, and returns why the day's budget forbids it.
	Permit func() error
	// Repairs, unless nil, says whose calls are to be mended.
	Repairs func(*provider.Model) bool
	// Ledger and CallIDs, which may be nil, are shared with subagents.
	Ledger  *Ledger
	CallIDs *CallIDs
	Limits  Limits
	// Shaper keeps the history within the window. Its zero value only notices when that is impossible.
	Shaper compact.Shaper

	history  []*message.Message
	repairer message.Repairer
	// asked is the history of the latest request. Calls read it while the turn adds to the history.
	asked    []*message.Message
	switches switches
}

// Limits bound a turn. Zero means no limit, except for Retries.
type Limits struct {
	// MaxTurns is the number of replies to a prompt, those of subagents included.
	MaxTurns int
	// CountsOn is true if a turn does not start that count anew, as a subagent's
	// does not. OwnTurns is the number of its own replies.
	CountsOn bool
	OwnTurns int
	// BudgetUSD applies to the whole ledger. It is checked before each request.
	BudgetUSD float64
	// Retries is how often one failed request is sent again.
	Retries int
	// OutputTokens replaces the model's own limits on one reply.
	OutputTokens int
}

// A Gate decides whether a call may run. It may emit questions for the user.
type Gate interface {
	// Anticipate lets slow checks begin while earlier calls still run. It
	// returns at once, and promises nothing about the later Check.
	Anticipate(ctx context.Context, call permission.Call)
	Check(ctx context.Context, call permission.Call, emit func(event.Event)) permission.Decision
}

// Hooks have a say in the course of a turn. Those that answer a question belong to the gate.
type Hooks interface {
	// BeforeCall sees each valid call before the gate does, and AfterCall each
	// that ran. Both may be called concurrently.
	BeforeCall(ctx context.Context, call permission.Call) Advice
	AfterCall(ctx context.Context, call permission.Call, result tool.Result, took time.Duration) Advice
	// AfterBatch sees all the calls of a reply, each with its result.
	AfterBatch(ctx context.Context, calls, results []message.Block) Advice
	// BeforeStop sees the model's answer. Any Context sends the model back to work.
	BeforeStop(ctx context.Context, answer string, sentBack bool) Advice
}

// Advice is a hook's word.
type Advice struct {
	// Context is told to the model.
	Context string
	// Halt, if set, ends the turn for that reason.
	Halt string

	// Behavior and Reason go to the gate, from BeforeCall. Its Input, unless nil,
	// replaces the model's, and is validated and judged in the same way.
	Behavior permission.Behavior
	Reason   string
	Input    json.RawMessage
	// Result, from AfterCall, replaces the tool's unless it is nil.
	Result *tool.Result
}

// An Inbox holds what happens outside the loop until the next request. The
// model is shown each [event.UserMessage]; the rest is only passed on.
type Inbox interface {
	Drain() []event.Event
}
