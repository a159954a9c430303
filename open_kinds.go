package rein

import (
	"context"
	"encoding/json"
	"os"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/session/mate"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/team"
)

// This file has the kinds of session that only rein's own commands open, each as it differs from the usual one.

// toolbox is for `rein mcp serve`. It has no model and no conversation, and its calls run
// one at a time. There is no classifier, so auto mode refuses what it would judge.
func (s *Session) toolbox(box *serve.Toolbox) kind {
	k := s.usual()
	k.role, k.last = nil, nil
	k.models = []step{func(context.Context, *setup.Setup) error {
		s.agent.Models, s.models.Main = []*provider.Model{{Name: models.Unasked}}, nil
		return nil
	}}
	k.begin = func(context.Context, git.Status) error {
		emit := func(e Event) {
			if notice, ok := e.(Notice); ok {
				box.Notice(notice.Text)
			}
		}
		s.out.SetTurn(emit)
		for _, notice := range s.Notices() {
			box.Notice(notice)
		}
		box.Specs = s.agent.Tools.Specs()
		box.Call = func(ctx context.Context, tool string, input json.RawMessage) Block {
			s.turn.Lock()
			defer s.turn.Unlock()
			return s.agent.Call(ctx, Block{Kind: message.KindCall, CallID: uuid.NewString(), Tool: tool, Input: input}, emit)
		}
		return nil
	}
	return k
}

// farEnd is for `rein worker`. Its models, its hooks, its sandbox's settings and its conversation are home's.
func (s *Session) farEnd(home *remote.Link) kind {
	k := s.usual()
	k.models = []step{func(context.Context, *setup.Setup) error { s.agent.Models = home.Models(); return nil }, s.openClassifier}
	k.begin = func(ctx context.Context, status git.Status) error {
		return s.begin(ctx, status, func() error {
			home.Attach(s.agent, s.sandbox.Obey(home.Sandbox))
			own := s.workspace.Hides
			s.workspace.Hides = func(path string) bool { return own(path) || home.Hides(path) }
			return nil
		})
	}
	return k
}

// openTeammate is for `rein team work`. It opens the session that the lead asks for, and tells it how that went.
func openTeammate(ctx context.Context, line *link.Line) (*Session, error) {
	w, err := mate.Enlist(ctx, line)
	if err != nil {
		return nil, err
	}
	s := &Session{worker: w, options: Options{
		Model: w.Models[0], FallbackModels: w.Models[1:], Betas: w.Betas, MaxWindow: w.MaxWindow, Tools: w.Selected, Skills: w.Skills,
		NoCommands: w.NoCommands, Team: w.Team, Teammate: w.Name,
		// The lead's side has the system prompt and the transcript.
		SystemPrompt: new(""), NoTranscript: true,
	}}
	k := s.usual()
	k.flags = w.Flags // They come whole, so that no restriction among them can be left behind.
	k.flags.Env, k.record, k.role, k.last = os.Environ(), append(k.record, s.takeOrders), nil, nil
	k.begin = func(ctx context.Context, status git.Status) error { return s.begin(ctx, status, s.joinAsOrdered) }
	line.Work = func(ctx context.Context) { w.Work(ctx, s.workForLead) }
	s, err = s.openAs(ctx, k)
	return s, w.Report(ctx, err)
}

func (s *Session) takeOrders(context.Context, *setup.Setup) error {
	w := s.worker
	s.record.Borrow(w.SessionID, w.OutputDir)
	s.role.Definition = subagent.Definition{Tools: w.Admitted, DisallowedTools: w.Forbidden, NoInstructions: w.NoInstructions}
	s.workspace.SetDir(w.Dir)
	return nil
}

func (s *Session) joinAsOrdered() error {
	w := s.worker
	w.Attach(mate.Host{Life: s.open, Setup: s.setup, Agent: s.agent, Gate: s.gate, Workspace: s.workspace, Changes: s.changes, Out: &s.out})
	s.unsent.reminders = nil // The lead's side has what opens the conversation, and has told the user of any fault.
	s.Notices()
	t, err := team.Open(s.setup.Now().Home.Teams(), w.Team)
	if err != nil {
		return err
	}
	return s.team.Join(t, team.Member{Name: w.Name, Status: team.Working, Type: w.Type, Session: w.AgentID})
}

func (s *Session) workForLead(ctx context.Context, tell func(Event)) (last TurnEnded) {
	for range s.stream(ctx, func(ctx context.Context, own func(Event)) { //nolint:revive // The events go to the lead as they are emitted.
		emit := func(e Event) { own(e); tell(e) }
		s.out.SetTurn(emit)
		s.settleTools(ctx)
		s.unsent.prompt = []Block{message.Text(message.Defuse(s.worker.Prompt))}
		last = s.team.Serve(ctx, emit)
	}) {
	}
	return last
}
