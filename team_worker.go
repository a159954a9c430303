package rein

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool"
)

// This file is a session in a process that a lead has started. See team_process.go.

// A worker is such a session's tie to its lead.
type worker struct {
	*link.Line
	orders
	exports atomic.Pointer[environ.Env]
	// stop ends the work.
	stop context.CancelCauseFunc

	mu sync.Mutex
	// deny and ask are the lead's rules as of the last ruling.
	deny, ask []string
}

// openWorker opens the session that the lead asks for, and tells it how that went.
func openWorker(ctx context.Context, line *link.Line) (s *Session, err error) {
	given, err := link.Ask[orders](ctx, line, "orders", nil)
	if err != nil {
		return nil, err
	}
	s, err = open(ctx, Options{
		Model: given.Models[0], FallbackModels: given.Models[1:], Betas: given.Betas, MaxWindow: given.MaxWindow, Tools: given.Selected, Skills: given.Skills,
		NoCommands: given.NoCommands, Team: given.Team, Teammate: given.Name,
		// The lead's side has the system prompt and the transcript.
		SystemPrompt: new(""), NoTranscript: true,
	}, &worker{Line: line, orders: given})
	if err != nil {
		_, untold := link.Ask[any](ctx, line, "joined", err.Error())
		return nil, errors.Join(err, untold)
	}
	line.Work = s.workForLead
	_, _ = link.Ask[any](ctx, line, "joined", "") // If the line is cut, the work ends at once.
	return s, nil
}

// takeOrders is the step of opening that follows the choice of an id and of files.
func (s *Session) takeOrders(context.Context, *setup.Setup) error {
	if w := s.team.worker; w != nil {
		s.record.Borrow(w.SessionID, w.OutputDir)
		s.role.Definition = subagent.Definition{Tools: w.Admitted, DisallowedTools: w.Forbidden, NoInstructions: w.NoInstructions}
		s.workspace.SetDir(w.Dir)
	}
	return nil
}

// joinAsOrdered is a worker's [Session.openTeam].
func (s *Session) joinAsOrdered(loaded *setup.Setup) error {
	w := s.team.worker
	s.agent.System, s.agent.Reasoning, s.agent.Limits, s.agent.Verify = w.System, w.Reasoning, w.Limits, nil
	s.reminders = nil // The lead's side has what opens the conversation, and has told the user of any fault.
	s.Notices()
	t, err := team.Open(loaded.Home.Teams(), w.Team)
	if err != nil {
		return err
	}
	return s.joinTeam(t, team.Member{Name: w.Name, Status: team.Working, Type: w.Type, Session: w.AgentID})
}

// keeps reports whether a worker has a tool. It has no agents, which the lead's side would not know of.
func (w *worker) keeps(t tool.Tool) bool {
	return w == nil || t.Name != subagent.ToolName && slices.Contains(w.Tools, t.Name)
}

func (s *Session) workForLead(ctx context.Context) {
	w := s.team.worker
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	var last TurnEnded
	for range s.stream(ctx, func(ctx context.Context, own func(Event)) { //nolint:revive // The events go to the lead as they are emitted.
		emit := func(e Event) {
			own(e)
			if err := w.Tell(e); err != nil { // What the lead cannot book must not be spent.
				w.stop(err)
			}
		}
		s.out.SetTurn(emit)
		s.settleTools(ctx)
		s.prompt = []Block{message.Text(message.Defuse(w.Prompt))}
		last = s.serveTeam(ctx, emit)
	}) {
	}
	ended := ending{Stop: last.Stop, Text: last.Text}
	if last.Err != nil {
		ended.Err = last.Err.Error()
	}
	_, _ = link.Ask[any](context.WithoutCancel(ctx), w.Line, "ended", ended) // A lead that has gone needs no word.
}

// followLead takes up the lead's spending, and returns what it has for the model.
func (s *Session) followLead() []Block {
	w := s.team.worker
	if w == nil {
		return nil
	}
	u, err := link.Ask[update](s.open, w.Line, "update", nil)
	if err != nil {
		w.stop(err)
		return nil
	}
	s.agent.Ledger.Adopt(u.Tally)
	s.agent.Limits.BudgetUSD = u.BudgetUSD
	w.exports.Store(&u.Exports)
	return u.Messages
}

// referCall has the lead's side decide a call, and takes up its rules before the call runs.
func (s *Session) referCall(ctx context.Context, call permission.Call) (permission.Judgement, error) {
	w := s.team.worker
	r, err := link.Ask[ruling](ctx, w.Line, "judge", located[permission.Call]{s.workspace.Dir(), call})
	if err != nil {
		return permission.Judgement{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s.setup.SetFolders(ctx, s.out.Tell, r.Added)
	return r.Judgement, errors.Join(s.followRules(permission.Deny, &w.deny, r.Deny), s.followRules(permission.Ask, &w.ask, r.Ask))
}

func (s *Session) referEvent(ctx context.Context, e hook.Referral) (hook.Answer, error) {
	return link.Ask[hook.Answer](ctx, s.team.worker.Line, "fire", located[hook.Referral]{s.workspace.Dir(), e})
}

// followRules adds those of the lead's rules that no file or flag holds.
func (s *Session) followRules(behavior permission.Behavior, known *[]string, all []string) error {
	if slices.Equal(*known, all) {
		return nil
	}
	config, err := s.setup.Now().Permissions()
	if err != nil {
		return err
	}
	written := ruleTexts(map[permission.Behavior][]permission.Rule{permission.Deny: config.Deny, permission.Ask: config.Ask}[behavior])
	added := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(written, text) })
	if err := s.gate.AmendRules(behavior, func([]string) []string { return added }); err != nil {
		return err
	}
	*known = all
	return nil
}

// exported returns an environment with what the lead's hooks have exported.
func (w *worker) exported(env environ.Env) environ.Env {
	if exports := w.exports.Load(); exports != nil {
		return env.With(*exports...)
	}
	return env
}

// watched runs a call between the lead's checkpoints.
func (w *worker) watched(ctx context.Context, callID string, call tool.Call) tool.Result {
	steady := context.WithoutCancel(ctx) // A watch that has begun must be ended.
	if _, err := link.Ask[any](steady, w.Line, "watch", watch{CallID: callID, Effect: call.Effect}); err != nil {
		return tool.Failf("Not run: %v.", err)
	}
	result := call.Run(ctx, callID)
	ended := watch{CallID: callID, IsError: result.IsError}
	if details, ok := result.Details.(interface{ ExitCode() *int }); ok {
		ended.ExitedAs = details.ExitCode()
	}
	_, _ = link.Ask[any](steady, w.Line, "watched", ended) // Without the lead, the work ends anyway.
	return result
}

func (w *worker) askHost(ctx context.Context, host string) bool {
	allowed, err := link.Ask[bool](ctx, w.Line, "host", host)
	return allowed && err == nil
}
