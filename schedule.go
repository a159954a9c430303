package rein

import (
	"context"
	"fmt"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/session/unattended"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/schedule"
)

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

// runDue runs the turn for which the scheduler has rung, and reports whether it has.
func (s *Session) runDue(ctx context.Context, emit func(Event)) bool {
	if due, err := s.clock.TakeDue(); err != nil {
		s.announce(emit)
		emit(TurnEnded{Stop: event.Completed, Local: true, Unattended: true, Text: plain.Text(fmt.Sprintf("Nothing is run, since %v.", err)), Spend: s.agent.Ledger.Spend()})
	} else if due == nil {
		return false
	} else {
		s.runTurn(ctx, emit, Input{})
	}
	return true
}

// takeUpDue puts the work that is due before the model, in the harness's voice: whoever
// wrote it, it is not what the user says now. The result, unless nil, ends the turn.
func (s *Session) takeUpDue(ctx context.Context, emit func(Event)) *TurnEnded {
	run := s.clock.Current()
	if run == nil {
		return nil
	}
	if s.gate.EndLoans(); run.IsTick {
		emit(Notice{Text: "Proactive tick."})
		s.remind(s.clock.Tick(run, s.agent.History())...)
		return nil
	}
	e := run.Entry
	emit(Notice{Text: fmt.Sprintf("Scheduled prompt %s (%s): %s", e.ID, e.When(), plain.Line(e.Prompt, 200))})
	source := "schedule_wakeup"
	if e.IsPaced() {
		source = "loop_wakeup"
	}
	if err := s.admitPrompt(ctx, source, e.Prompt, s.hooks.Tell); err != nil {
		return &TurnEnded{Stop: event.StoppedByHook, Err: err, Spend: s.agent.Ledger.Spend()}
	}
	if s.reminders = append(s.reminders, message.Reminder(s.clock.Brief(e))); !e.ByUser {
		return nil
	}
	ended := s.expandCommand(ctx, emit, Input{Text: e.Prompt})
	if ended == nil && s.expansion == nil {
		s.remind(s.mentioned(ctx, e.Prompt)...)
	}
	return ended
}

func (s *Session) openClock(context.Context, *setup.Setup) (err error) {
	s.clock, err = unattended.Open(unattended.Host{Setup: s.setup.Now, Record: s.record, Gate: s.gate, Jobs: &s.jobs, Out: &s.out, Life: s.open,
		CacheLife: func() time.Duration { return s.mainModel().CacheLife }, TeamWorks: s.team.Awaited,
		Proactive: s.options.Proactive, HasGivenID: s.options.SessionID != "", IsTeammate: s.role.IsTeammate})
	if err == nil {
		s.agent.Permit, s.cleanups = s.clock.Permit, append(s.cleanups, s.clock.Close)
	}
	return err
}
