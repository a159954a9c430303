package rein

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

// This file answers a teammate's process. See team_process.go.

// An update is what the process learns before each of its requests.
type update struct {
	Messages  []Block
	Tally     agent.Tally
	BudgetUSD float64
	Exports   environ.Env
}

// A ruling is the answer to a call. The rules and folders that come with it bind
// what the call then finds or touches: a search's results, and the sandbox.
type ruling struct {
	permission.Judgement
	Deny, Ask, Added []string
}

// A located value comes with the folder of the teammate's shell.
type located[T any] struct {
	Dir   string
	Value T
}

// A watch is a call whose changes are to be checkpointed, before it runs and after.
type watch struct {
	CallID   string
	Effect   effect.Effect
	IsError  bool
	ExitedAs *int
}

// ExitCode is for the receipt.
func (w watch) ExitCode() *int { return w.ExitedAs }

// A homeTurn is the assignment of a process, for as long as that talks.
type homeTurn struct {
	*Session
	ctx  context.Context
	emit func(Event)
	// model is that of the reply under way.
	model string

	mu sync.Mutex
	// watched holds, for each call that runs, the function that ends its watch.
	watched map[string]func(watch)
}

// connect returns the connection that answers a process.
func (p *process) connect(s *Session, given orders) *link.Conn {
	talks, hangUp := context.WithCancel(s.open)
	current := sync.OnceValue(func() *homeTurn {
		select {
		case t := <-p.turn:
			ctx, cancel := context.WithCancel(t.ctx)
			context.AfterFunc(talks, cancel)
			t.Session, t.ctx, t.watched = s, ctx, map[string]func(watch){}
			return t
		case <-talks.Done():
			return nil
		}
	})
	conn := link.Lead(map[string]link.Handler{
		"orders": link.Answer(func(any) (orders, error) { return given, nil }),
		"joined": link.Answer(func(why string) (_ any, err error) {
			if why != "" {
				err = errors.New(why)
			}
			p.joined <- err
			return nil, nil
		}),
		"ended":   link.Answer(func(last ending) (any, error) { p.ended = &last; return nil, nil }),
		"update":  during(current, (*homeTurn).update),
		"judge":   during(current, (*homeTurn).judge),
		"fire":    during(current, (*homeTurn).fire),
		"host":    during(current, func(t *homeTurn, host string) (bool, error) { return t.askHost(t.ctx, host), nil }),
		"watch":   during(current, (*homeTurn).beginWatch),
		"watched": during(current, (*homeTurn).endWatch),
	}, func(e Event) {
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
		return out, errAgentStopped
	})
}

// record makes one of the process's events the agent's own, and books its cost.
func (t *homeTurn) record(e Event) {
	switch e := e.(type) {
	case ReplyStarted:
		t.model = e.Model
	case ReplyEnded:
		t.agent.Ledger.Book(event.Spend{Model: t.model, Usage: e.Usage, CostUSD: e.CostUSD}, 1)
	case ReplyWithdrawn:
		t.agent.Ledger.Book(event.Spend{Model: t.model, Usage: e.Usage, CostUSD: e.CostUSD}, 0)
	case SideRequest:
		t.agent.Ledger.Book(event.Spend{Model: e.Model, Usage: e.Usage, CostUSD: e.CostUSD}, 0)
	}
	t.emit(e)
}

func (t *homeTurn) update(any) (update, error) {
	if err := t.clock.Permit(); err != nil {
		return update{}, err
	}
	t.serverNews() // It keeps the pool up to date. The process hears of the servers itself.
	u := update{Messages: slices.Concat(t.reminders, t.hooks.Drain()), Tally: t.agent.Ledger.Tally(), BudgetUSD: t.crew.lead.published.budget(), Exports: t.hooks.Export(nil)}
	t.reminders = nil
	if text := (*inbox)(t.Session).modeChange(); text != "" {
		u.Messages = append(u.Messages, message.Reminder(text))
	}
	for _, e := range t.jobs.Drain() {
		if said, ok := e.(UserMessage); ok {
			u.Messages = append(u.Messages, said.Blocks...)
		}
	}
	return u, nil
}

func ruleTexts(rules []permission.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.Text)
	}
	return texts
}

// judge takes the process's word for what a call does there. That the agent has
// the tool, and may use it so, it finds out from its own pool.
func (t *homeTurn) judge(asked located[permission.Call]) (ruling, error) {
	t.workspace.SetDir(asked.Dir)
	call := asked.Value
	prepared, err := t.agent.Tools.Prepare(call.Tool, call.Input)
	if err != nil {
		return ruling{}, err
	}
	call.Diff = prepared.Diff
	call.Rewrite = func(input json.RawMessage) (permission.Call, error) {
		other, err := t.agent.Tools.Prepare(call.Tool, input)
		return permission.Call{ID: call.ID, Tool: call.Tool, Input: other.Input, Summary: other.Summary, Effect: other.Effect, Diff: other.Diff}, err
	}
	judgement := t.gate.Judge(t.ctx, call, t.emit)
	policy := t.gate.Policy()
	return ruling{judgement, ruleTexts(policy.Deny), ruleTexts(policy.Ask), policy.Added}, nil
}

func (t *homeTurn) fire(asked located[hook.Referral]) (hook.Answer, error) {
	t.workspace.SetDir(asked.Dir)
	return t.hooks.Answer(t.ctx, asked.Value), nil
}

// beginWatch answers once the session's checkpoints are ready for the call to run.
func (t *homeTurn) beginWatch(w watch) (any, error) {
	ready, outcome, done := make(chan struct{}), make(chan watch, 1), make(chan struct{})
	elsewhere := func(context.Context, string) tool.Result {
		close(ready)
		select {
		case ended := <-outcome:
			return tool.Result{IsError: ended.IsError, Details: ended}
		case <-t.team.process.Exited():
			return tool.Result{IsError: true}
		}
	}
	t.mu.Lock()
	t.watched[w.CallID] = func(ended watch) { outcome <- ended; <-done }
	t.mu.Unlock()
	t.team.process.watches.Go(func() {
		defer close(done)
		t.changes.Run(t.ctx, w.CallID, tool.Call{Effect: w.Effect, Run: elsewhere}, &t.jobs, t.folders())
	})
	select {
	case <-ready:
		return nil, nil
	case <-done:
		return nil, errAgentStopped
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
