package rein

import (
	"context"

	"github.com/rein/rein/internal/message"
)

// work is a subagent's side of an assignment. It goes on for as long as a job
// of its own, or its caller, has more to tell it.
func (s *Session) work(ctx context.Context, emit func(Event)) TurnEnded {
	if !s.servers.Hub.IsEmpty() {
		s.followServers(ctx)
	}
	s.hooks.StartAgent(ctx)
	if err := s.preloadSkills(ctx); err != nil {
		return TurnEnded{Err: err}
	}
	if a := s.assignment; a.Skill != nil && !a.Resumed {
		s.remind(s.skills.TakeUp(ctx, a.Skill)...)
	}
	s.prompt = []Block{message.Text(message.Defuse(s.assignment.Report.Started.Prompt))}
	if s.process != nil {
		return s.process.Attend(ctx, emit)
	} else if s.role.IsTeammate {
		return s.team.Serve(ctx, emit)
	}
	for {
		ended := s.runOnce(ctx, emit)
		if ended.Err != nil || !s.awaitJob(ctx, emit) && s.assignment.TakeNoMessages() {
			if ended.Err == nil {
				ended.Err = context.Cause(ctx)
			}
			return ended
		}
	}
}
