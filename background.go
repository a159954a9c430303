package rein

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/schedule"
	"github.com/rein/rein/internal/tool/job"
)

// Background moves the shell commands that run in the foreground, the model's or
// the user's own, and the agents that the model waits for, to background jobs. Each call then ends at once, with its output
// so far. It reports false if none runs, or if background tasks are turned off.
// It may be called from any goroutine, and never waits.
func (s *Session) Background() bool {
	movedAgents := s.crew.Detach()
	return s.shell.Background() || movedAgents
}

// StopJob ends a background job, or a subagent, with every process that it started, and returns once
// it has ended. The model is told with its next request. It may be called from any goroutine.
func (s *Session) StopJob(id string) error {
	if !s.jobs.Stop(id) {
		if s.crew.Stop(id) { // Its caller hears of that in its report.
			return nil
		}
		return fmt.Errorf("no running job has the id %.80q", id)
	}
	s.soon(func(*Status) {}, func() {
		s.remind(message.Reminder("The user has stopped the background job " + id + "."))
	})
	return nil
}

// Woken returns a channel that is closed once a job or a hook has left a message
// for the model, or scheduled work is due (see [Session.Due]). [Session.Proceed] then lets
// the model respond. Any turn that asks the model takes the messages, so get a new channel
// after each. A job that was stopped leaves none, and Close does not close the channel.
func (s *Session) Woken() <-chan struct{} {
	s.clock.Listen()
	return s.jobs.Woken()
}

// Settle finishes the background work of a session whose user has no more to
// say. Each time that a job ends, the model gets a turn to respond. A job
// without a time limit is taken for a server, and stopped after a short wait.
// These turns count towards the MaxTurns of the last prompt.
// A team's lead waits until no teammate works or has anything to claim, and a teammate
// until that is so and the lead has gone. Before the first turn of any session but
// a teammate's, it only waits for the hooks that run as the session opens.
func (s *Session) Settle(ctx context.Context) iter.Seq[Event] {
	return s.stream(ctx, func(ctx context.Context, emit func(Event)) {
		s.awaitStart(ctx, emit)
		if !s.role.IsTeammate { // These turns still answer the last prompt, and could otherwise renew its limit for ever.
			s.tune(func() { s.agent.Limits.CountsOn = true })
			defer s.tune(func() { s.agent.Limits.CountsOn = false })
		}
		for (s.begun || s.role.IsTeammate && !s.options.Hosted) && s.awaitJob(ctx, emit) {
			if ended := s.runTurn(ctx, emit, Input{}); ended.Err != nil {
				break
			}
		}
		s.out.Divert(emit)
		for _, j := range slices.DeleteFunc(s.jobs.StopAll(), isTeammates) {
			emit(Notice{Text: fmt.Sprintf("Stopped the background job %s, which was still running: %s", j.ID, j.Description)})
		}
		if s.begun {
			s.team.TellOfOpenTasks(emit)
		}
		for _, e := range s.jobs.Drain() {
			if _, forModel := e.(UserMessage); !forModel {
				emit(e)
			}
		}
	})
}

func isTeammates(j job.Job) bool { return j.IsTeammate }

// awaitJob reports whether a job has left a message for the model.
func (s *Session) awaitJob(ctx context.Context, emit func(Event)) bool {
	s.out.Divert(emit)
	defer s.out.Divert(nil)
	grace := time.After(s.serverGrace)
	for told := false; ; told = true {
		teamWorks, teamChanged := s.team.Pending()
		jobs, hasMessage, changed := s.jobs.Status()
		if jobs = slices.DeleteFunc(jobs, isTeammates); hasMessage || len(jobs) == 0 && !teamWorks {
			return hasMessage
		}
		if !told && teamWorks {
			emit(Notice{Text: "Waiting for the team."})
		} else if !told {
			emit(Notice{Text: "Waiting for work in the background: " + jobs[0].Description})
		}
		deadline := grace
		if teamWorks || slices.ContainsFunc(jobs, func(j job.Job) bool { return j.Awaited }) {
			deadline = nil // It has a limit of its own.
		}
		select {
		case <-changed:
		case <-teamChanged:
		case <-deadline:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// A Schedule is a prompt that the session will run by itself. docs/schedules.md has the rules.
type Schedule struct {
	// When is in words, such as "every 5m".
	ID, Prompt, When string
	Next             time.Time
	// Durable is true if it is kept in the project, and run by any one session there.
	// Own is true if this session made it, as it has every other.
	Durable, Own bool
}

// Due is like [Session.Woken], but only for a scheduled prompt or a proactive tick. It suits
// a caller that lets jobs wait after an error. No such work starts unless one of the
// two has been called since the last turn began, so a caller that waits for neither gets none.
func (s *Session) Due() <-chan struct{} { return s.clock.Due() }

// SetPresent says that the user is looking at the session, or has stopped. A prompt says so
// too, and either counts for ten minutes. Unattended work is told, and while the user is
// away its questions are refused after a time. It may be called from any goroutine, and never waits.
func (s *Session) SetPresent(present bool) { s.clock.SetPresent(present) }

func (s *Session) schedules(entries []schedule.Entry) (list []Schedule) {
	for _, e := range entries {
		list = append(list, Schedule{e.ID, e.Prompt, e.When(), e.Due(), e.Durable, !e.Durable || e.Creator == s.record.ID})
	}
	return list
}
