package mate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/tool"
)

// A Host is the teammate's session in its own process.
type Host struct {
	// Life ends when that session closes.
	Life      context.Context
	Setup     *live.Setup
	Agent     *agent.Agent
	Gate      *permission.Gate
	Workspace *tool.Workspace
	Changes   *changes.Tracker
	Out       *outbox.Outbox
}

// A Worker is such a session's tie to its lead.
type Worker struct {
	Orders
	line    *link.Line
	host    Host
	exports atomic.Pointer[environ.Env]
	// stop ends the work.
	stop context.CancelCauseFunc

	mu sync.Mutex
	// deny and ask are the lead's rules as of the last ruling.
	deny, ask []string
}

// Enlist asks the lead for its orders.
func Enlist(ctx context.Context, line *link.Line) (*Worker, error) {
	given, err := link.Ask[Orders](ctx, line, "orders", nil)
	return &Worker{Orders: given, line: line}, err
}

// Attach has the lead's side judge the session's calls, keep its checkpoints and set its limits.
func (w *Worker) Attach(host Host) {
	w.host, host.Gate.Refer, host.Changes.Elsewhere = host, w.referCall, w.watched
	host.Agent.System, host.Agent.Reasoning, host.Agent.Limits = w.System, w.Reasoning, w.Limits
}

// Report tells the lead whether the session has opened, and returns that failure with any of its own.
func (w *Worker) Report(ctx context.Context, failure error) error {
	if failure == nil {
		_, _ = link.Ask[any](ctx, w.line, "joined", "") // If the line is cut, the work ends at once.
		return nil
	}
	_, untold := link.Ask[any](ctx, w.line, "joined", failure.Error())
	return errors.Join(failure, untold)
}

// Work runs the teammate's turns, which must give each event to tell as it is emitted, and reports how they ended.
func (w *Worker) Work(ctx context.Context, turns func(ctx context.Context, tell func(event.Event)) event.TurnEnded) {
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	last := turns(ctx, func(e event.Event) {
		if err := w.line.Tell(e); err != nil { // What the lead cannot book must not be spent.
			w.stop(err)
		}
	})
	ended := ending{Stop: last.Stop, Text: last.Text}
	if last.Err != nil {
		ended.Err = last.Err.Error()
	}
	_, _ = link.Ask[any](context.WithoutCancel(ctx), w.line, "ended", ended) // A lead that has gone needs no word.
}

// Keeps reports whether a worker has a tool. It has no agents, which the lead's side would not know of.
func (w *Worker) Keeps(t tool.Tool) bool {
	return t.Name != subagent.ToolName && slices.Contains(w.Tools, t.Name)
}

// Follow takes up the lead's spending, and returns what it has for the model.
func (w *Worker) Follow() []message.Block {
	u, err := link.Ask[update](w.host.Life, w.line, "update", nil)
	if err != nil {
		w.stop(err)
		return nil
	}
	w.host.Agent.Ledger.Adopt(u.Tally)
	w.host.Agent.Limits.BudgetUSD = u.BudgetUSD
	w.exports.Store(&u.Exports)
	return u.Messages
}

// referCall has the lead's side decide a call, and takes up its rules before the call runs.
func (w *Worker) referCall(ctx context.Context, call permission.Call) (permission.Judgement, error) {
	r, err := link.Ask[ruling](ctx, w.line, "judge", located[permission.Call]{w.host.Workspace.Dir(), call})
	if err != nil {
		return permission.Judgement{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.host.Setup.SetFolders(ctx, w.host.Out.Tell, r.Added)
	return r.Judgement, errors.Join(w.followRules(permission.Deny, &w.deny, r.Deny), w.followRules(permission.Ask, &w.ask, r.Ask))
}

// ReferEvent has the lead's side run the hooks of an event.
func (w *Worker) ReferEvent(ctx context.Context, e hook.Referral) (hook.Answer, error) {
	return link.Ask[hook.Answer](ctx, w.line, "fire", located[hook.Referral]{w.host.Workspace.Dir(), e})
}

// followRules adds those of the lead's rules that no file or flag holds.
func (w *Worker) followRules(behavior permission.Behavior, known *[]string, all []string) error {
	if slices.Equal(*known, all) {
		return nil
	}
	config, err := w.host.Setup.Now().Permissions()
	if err != nil {
		return err
	}
	written := ruleTexts(map[permission.Behavior][]permission.Rule{permission.Deny: config.Deny, permission.Ask: config.Ask}[behavior])
	added := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(written, text) })
	if err := w.host.Gate.AmendRules(behavior, func([]string) []string { return added }); err != nil {
		return err
	}
	*known = all
	return nil
}

// Exported returns an environment with what the lead's hooks have exported.
func (w *Worker) Exported(env environ.Env) environ.Env {
	if exports := w.exports.Load(); exports != nil {
		return env.With(*exports...)
	}
	return env
}

// watched runs a call between the lead's checkpoints.
func (w *Worker) watched(ctx context.Context, callID string, call tool.Call) tool.Result {
	steady := context.WithoutCancel(ctx) // A watch that has begun must be ended.
	if _, err := link.Ask[any](steady, w.line, "watch", watch{CallID: callID, Effect: call.Effect}); err != nil {
		return tool.Failf("Not run: %v.", err)
	}
	result := call.Run(ctx, callID)
	ended := watch{CallID: callID, IsError: result.IsError}
	if details, ok := result.Details.(interface{ ExitCode() *int }); ok {
		ended.ExitedAs = details.ExitCode()
	}
	_, _ = link.Ask[any](steady, w.line, "watched", ended) // Without the lead, the work ends anyway.
	return result
}

// AskHost has the lead's side ask the user about a host.
func (w *Worker) AskHost(ctx context.Context, host string) bool {
	allowed, err := link.Ask[bool](ctx, w.line, "host", host)
	return allowed && err == nil
}
