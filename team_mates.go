package rein

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/team"
)

// This file makes a subagent a teammate: one that stays alive between its turns.

// teamFor returns the team that an agent is to join, or nil if it is an ordinary one.
// In a lead's session, that is any agent with a name.
func (s *Session) teamFor(definition *subagent.Definition, task subagent.Task) (*team.Team, error) {
	if m := s.membership(); task.Team == "" && (m == nil || !m.IsLead() || task.Name == "") {
		return nil, nil
	}
	switch {
	case !s.isLead() || s.isTeammate():
		return nil, errors.New("only a team's lead starts teammates: leave out team_name")
	case task.Name == "":
		return nil, errors.New("a teammate needs a name")
	case definition.Name == subagent.Fork:
		return nil, errors.New("a fork cannot be a teammate: choose another type, or leave out the name")
	case !s.mayBackground():
		return nil, errors.New("teammates work in the background, which CLAUDE_CODE_DISABLE_BACKGROUND_TASKS forbids")
	}
	if err := team.CheckTeammateName(task.Name); err != nil {
		return nil, err
	}
	if m := s.membership(); task.Team == "" {
		return m.Seat.Team, nil
	} else if m == nil && !s.mayFoundTeam(task.Team) {
		return nil, errors.New("this session may not use TeamCreate, and so has no team: leave out team_name")
	}
	if err := s.foundTeam(task.Team, ""); err != nil {
		return nil, err
	}
	return s.team.member.Load().Seat.Team, nil
}

// takeSeat is the last step in opening a subagent. A teammate claims nothing before it has answered its prompt.
func (s *Session) takeSeat(ctx context.Context, loaded *setup.Setup) error {
	a := s.assignment
	if a.team == nil {
		return nil
	}
	if a.report.Team = a.team.Name; s.wantsProcess(loaded) {
		return s.startProcess(ctx, loaded)
	}
	return s.joinTeam(a.team, team.Member{Name: a.Name, Status: team.Working, Type: a.Type, Session: a.ID})
}

// serveTeam runs a teammate's turns, the first at once, until it has left or is stopped.
func (s *Session) serveTeam(ctx context.Context, emit func(Event)) TurnEnded {
	if p := s.team.process; p != nil {
		return p.attend(ctx, emit)
	}
	for m := s.team.member.Load(); ; {
		ended := s.runLoop(ctx, emit)
		select {
		case <-s.jobs.Woken():
		case <-m.Left():
		case <-ctx.Done():
		}
		if m.HasLeft() || ctx.Err() != nil {
			return ended
		}
	}
}

// mayFoundTeam keeps the Agent tool from being a way round a rule against TeamCreate.
func (s *Session) mayFoundTeam(name string) bool {
	input, _ := json.Marshal(map[string]string{"team_name": name}) // Cannot fail.
	call := permission.Call{Tool: "TeamCreate", Input: input, Effect: effect.Effect{Kind: effect.Session}}
	return s.agent.Tools.Has(call.Tool) && s.gate.Policy().Decide(call).Behavior == permission.Allow
}
