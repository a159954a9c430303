package rein

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/session/isolation"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

func (s *Session) placeHost() isolation.Host {
	return isolation.Host{Setup: s.setup.Now, Gate: s.gate, Workspace: s.workspace, Hooks: s.hooks, Jobs: &s.jobs, Changes: s.changes, Life: s.open,
		Notice: s.lead.out.Notice, Moved: s.recordWorktree}
}

// openPlace enters the worktree that the options or the stored session name.
func (s *Session) openPlace(ctx context.Context, _ *setup.Setup) error {
	s.place = isolation.New(s.placeHost())
	s.onClose(s.place.Close)
	start := isolation.Start{Name: s.options.Worktree, Earlier: s.record.Worktree, IsStored: s.record.From.ID != ""}
	if old := s.options.Replaces; old != nil {
		start.Replaces = old.place
	}
	return s.place.Begin(ctx, start)
}

// recordWorktree tells the transcript where a resume must go on.
func (s *Session) recordWorktree() {
	if s.record.Writer != nil && s.place.HasMoved() && s.isLead() {
		s.record.Writer.SetWorktree(s.place.State())
	}
}

func (s *Session) whereabouts() (dir, branch string) {
	return s.workspace.Dir(), cmp.Or(s.place.Repo(), &git.Repo{}).Branch()
}

func (s *Session) worktreeTools() []tool.Tool {
	if !s.isLead() {
		return nil
	}
	return s.place.Tools()
}

// isolate moves the agent to the place that its isolation asks for.
func (s *Session) isolate(ctx context.Context, _ *setup.Setup) error {
	a := s.assignment
	s.place = s.caller.place.ForAgent(s.placeHost())
	s.onClose(s.place.Close)
	isolated := isolation.Agent{Report: &a.Report, IsTeammate: a.Team != nil, CallersPolicy: s.caller.policy}
	switch a.Isolation {
	case "":
		return nil
	case "worktree":
		return s.place.IsolateInWorktree(ctx, isolated)
	case "remote":
		dir, err := s.place.IsolateRemotely(ctx, isolated)
		if err == nil {
			s.sandbox.LeaveBehind()
			// Hooks keep the old workspace, and so run here. What is read here is judged as the caller would have it.
			s.workspace = s.caller.newWorkspace(s.workspace.Root)
			s.workspace.Move(dir)
		}
		return err
	}
	return fmt.Errorf("there is no isolation %.40q", a.Isolation)
}

func (s *Session) handOver(ctx context.Context, _ *setup.Setup) error {
	return s.place.HandOver(ctx, s.agent, s.role.OnlyReads(), s.briefing.Touched)
}

// runOnce takes one turn, here or on the agent's worker.
func (s *Session) runOnce(ctx context.Context, emit func(Event)) TurnEnded {
	if s.place.Worker() != nil {
		return s.place.RunOnWorker(ctx, emit)
	}
	return s.agent.Run(ctx, nil, emit)
}
