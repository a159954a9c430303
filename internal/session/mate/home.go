package mate

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

var errStopped = errors.New("it was stopped")

// Home is the teammate's session on the lead's side.
type Home struct {
	// Life ends when that session closes.
	Life      context.Context
	Agent     *agent.Agent
	Gate      *permission.Gate
	Hooks     *hook.Runner
	Workspace *tool.Workspace
	Changes   *changes.Tracker
	Jobs      *job.Registry
	// Folders returns the working folders, and BudgetUSD the limit on all that the team spends.
	Folders   func() []string
	BudgetUSD func() float64
	// News takes the reminders that wait for the model.
	News func() []message.Block
}

// A homeTurn is the assignment of a process, for as long as that talks.
type homeTurn struct {
	Home
	process *Process
	ctx     context.Context
	emit    func(event.Event)
	// model is that of the reply under way.
	model string

	mu sync.Mutex
	// watched holds, for each call that runs, the function that ends its watch.
	watched map[string]func(watch)
}

// connect returns the connection that answers a process.
func (p *Process) connect(home Home, given Orders) *link.Conn {
	talks, hangUp := context.WithCancel(home.Life)
	current := sync.OnceValue(func() *homeTurn {
		select {
		case t := <-p.turn:
			ctx, cancel := context.WithCancel(t.ctx)
			context.AfterFunc(talks, cancel)
			t.Home, t.process, t.ctx, t.watched = home, p, ctx, map[string]func(watch){}
			return t
		case <-talks.Done():
			return nil
		}
	})
	conn := link.Lead(map[string]link.Handler{
		"orders": link.Answer(func(any) (Orders, error) { return given, nil }),
		"joined": link.Answer(func(why string) (_ any, err error) {
			if why != "" {
				err = errors.New(why)
			}
			p.joined <- err
			return nil, nil
		}),
		"ended":  link.Answer(func(last ending) (any, error) { p.ended = &last; return nil, nil }),
		"update": during(current, (*homeTurn).update),
		"judge":  during(current, (*homeTurn).judge),
		"fire":   during(current, (*homeTurn).fire),
		"host": during(current, func(t *homeTurn, host string) (bool, error) {
			return t.Gate.AskHost(t.ctx, host, t.emit).Behavior == permission.Allow, nil
		}),
		"watch":   during(current, (*homeTurn).beginWatch),
		"watched": during(current, (*homeTurn).endWatch),
	}, func(e event.Event) {
		if t := current(); t != nil {
			t.record(e)
		}
	})
	context.AfterFunc(conn.Life, hangUp)
	return conn
}

func during[In, Out any](current func() *homeTurn, answer func(*homeTurn, In) (Out, error)) link.Handler {
	return link.Answer(func(in In) (out Out, _ error) {
		if t := current(); t != nil {
			return answer(t, in)
		}
		return out, errStopped
	})
}

// record makes one of the process's events the agent's own, and books its cost.
func (t *homeTurn) record(e event.Event) {
	switch e := e.(type) {
	case event.ReplyStarted:
		t.model = e.Model
	case event.ReplyEnded:
		t.Agent.Ledger.Book(event.Spend{Model: t.model, Usage: e.Usage, CostUSD: e.CostUSD}, 1)
	case event.ReplyWithdrawn:
		t.Agent.Ledger.Book(event.Spend{Model: t.model, Usage: e.Usage, CostUSD: e.CostUSD}, 0)
	case event.SideRequest:
		t.Agent.Ledger.Book(event.Spend{Model: e.Model, Usage: e.Usage, CostUSD: e.CostUSD}, 0)
	}
	t.emit(e)
}

func (t *homeTurn) update(any) (update, error) {
	if err := t.Agent.Permit(); err != nil {
		return update{}, err
	}
	u := update{Messages: t.News(), Tally: t.Agent.Ledger.Tally(), BudgetUSD: t.BudgetUSD(), Exports: t.Hooks.Export(nil)}
	for _, e := range t.Jobs.Drain() {
		if said, ok := e.(event.UserMessage); ok {
			u.Messages = append(u.Messages, said.Blocks...)
		}
	}
	return u, nil
}

// judge takes the process's word for what a call does there. That the agent has
// the tool, and may use it so, it finds out from its own pool.
func (t *homeTurn) judge(asked located[permission.Call]) (ruling, error) {
	t.Workspace.SetDir(asked.Dir)
	call := asked.Value
	prepared, err := t.Agent.Tools.Prepare(call.Tool, call.Input)
	if err != nil {
		return ruling{}, err
	}
	call.Diff = prepared.Diff
	call.Rewrite = func(input json.RawMessage) (permission.Call, error) {
		other, err := t.Agent.Tools.Prepare(call.Tool, input)
		return agent.Describe(call.ID, other), err
	}
	judgement := t.Gate.Judge(t.ctx, call, t.emit)
	policy := t.Gate.Policy()
	return ruling{judgement, ruleTexts(policy.Deny), ruleTexts(policy.Ask), policy.Added}, nil
}

func (t *homeTurn) fire(asked located[hook.Referral]) (hook.Answer, error) {
	t.Workspace.SetDir(asked.Dir)
	return t.Hooks.Answer(t.ctx, asked.Value), nil
}

// beginWatch answers once the session's checkpoints are ready for the call to run.
func (t *homeTurn) beginWatch(w watch) (any, error) {
	ready, outcome, done := make(chan struct{}), make(chan watch, 1), make(chan struct{})
	elsewhere := func(context.Context, string) tool.Result {
		close(ready)
		select {
		case ended := <-outcome:
			return tool.Result{IsError: ended.IsError, Details: ended}
		case <-t.process.Exited():
			return tool.Result{IsError: true}
		}
	}
	t.mu.Lock()
	t.watched[w.CallID] = func(ended watch) { outcome <- ended; <-done }
	t.mu.Unlock()
	t.process.watches.Go(func() {
		defer close(done)
		t.Changes.Run(t.ctx, w.CallID, tool.Call{Effect: w.Effect, Run: elsewhere}, t.Jobs, t.Folders())
	})
	select {
	case <-ready:
		return nil, nil
	case <-done:
		return nil, errStopped
	}
}

func (t *homeTurn) endWatch(w watch) (any, error) {
	t.mu.Lock()
	end := t.watched[w.CallID]
	delete(t.watched, w.CallID)
	t.mu.Unlock()
	if end != nil {
		end(w)
	}
	return nil, nil
}
