package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/core/scheduler"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/schedule"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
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

// timing is a session's part in work that nobody has asked for just now.
type timing struct {
	// Scheduler is the lead's, in a subagent too.
	*scheduler.Scheduler
	// unattended is true during such a turn, and of a subagent that one has started.
	unattended atomic.Bool
	// hasAsked is true once there is a conversation.
	hasAsked atomic.Bool

	// The turn guards the rest. due is what it is about to take up, and leftJobs
	// is true if unattended work has started a job since the last prompt.
	due      *scheduler.Run
	leftJobs bool
}

// Due is like [Session.Woken], but only for a scheduled prompt or a proactive tick. It suits
// a caller that lets jobs wait after an error. No such work starts unless one of the
// two has been called since the last turn began, so a caller that waits for neither gets none.
func (s *Session) Due() <-chan struct{} { return s.clock.Due() }

// SetPresent says that the user is looking at the session, or has stopped. A prompt says so
// too, and either counts for ten minutes. Unattended work is told, and while the user is
// away its questions are refused after a time. It may be called from any goroutine, and never waits.
func (s *Session) SetPresent(present bool) { s.clock.SetPresent(present) }

func (s *Session) openSchedule(_ context.Context, loaded *setup.Setup, options Options) error {
	locks := loaded.Home.Own("locks")
	host := scheduler.Host{
		SessionID: s.id, Heartbeat: filepath.Join(loaded.Root, "HEARTBEAT.md"),
		Project:  schedule.Project{Root: loaded.Root, LockDir: locks},
		Meter:    schedule.Meter{Path: loaded.Home.Own("unattended.json"), LockDir: locks},
		Settings: s.clockSettings, Reads: s.takesPromptsFrom, MayWrite: s.mayKeepPromptsIn, Busy: s.awaitsWork, Ring: s.jobs.Ring,
		HasConversation: s.clock.hasAsked.Load,
		IsOpen:          func() bool { return s.open.Err() == nil },
		Refresh:         func() { s.gate.Refresh(s.open, s.backlog.add) },
		Trusted:         func() bool { return s.setup.Load().Trusted() },
		CacheLife:       func() time.Duration { return s.mainModel().CacheLife },
		Notice:          func(text string) { s.backlog.add(Notice{Text: plain.Text(text)}) },
	}
	if why := s.whyUnscheduled(); why != nil && options.Proactive {
		return fmt.Errorf("--proactive cannot be used: %w", why)
	}
	var own schedule.Own
	if !options.NoTranscript {
		host.Path = loaded.Home.Schedule(s.id)
	}
	// A session that has had only commands has no transcript, and comes back by its id.
	if (s.stored.ID == s.id || options.SessionID != "") && host.Path != "" && s.whyUnscheduled() == nil {
		var err error
		if own, err = schedule.LoadOwn(host.Path); err != nil {
			s.notice(fmt.Sprintf("The session's scheduled prompts do not run: %v.", err))
		}
	}
	if options.Proactive {
		own.Proactive = nil
	}
	s.clock.hasAsked.Store(len(s.stored.conversation.Messages) > 0)
	s.clock.Scheduler, s.agent.Permit = scheduler.New(host, own), s.permit
	s.cleanups = append(s.cleanups, s.closeSchedule)
	return nil
}

func (s *Session) closeSchedule() error {
	isOwn := func(e schedule.Entry) bool { return !e.Durable }
	if entries := s.clock.State().Entries; slices.ContainsFunc(entries, isOwn) && !s.options.NoTranscript {
		s.notice("The session has scheduled prompts, which run only while it is open: rein --resume " + s.id)
	}
	return s.clock.Close()
}

// whyUnscheduled returns why the session does no unattended work.
func (s *Session) whyUnscheduled() error {
	switch {
	case !s.isLead() || s.isTeammate() || s.team.worker != nil:
		return errors.New("a teammate takes its work from its team")
	case s.setup.Load().Env.IsSet("CLAUDE_CODE_DISABLE_CRON"):
		return errors.New("CLAUDE_CODE_DISABLE_CRON turns off scheduled work")
	}
	return nil
}

func (s *Session) scheduleTools() []tool.Tool {
	if s.whyUnscheduled() != nil {
		return nil
	}
	return s.clock.Tools()
}

func (s *Session) clockSettings() scheduler.Settings {
	given := s.setup.Load().Settings
	seconds := func(key settings.Key, usual int) time.Duration {
		const year = 365 * 24 * 60 * 60
		return time.Duration(min(cmp.Or(given.Int(key), usual), year)) * time.Second
	}
	return scheduler.Settings{
		Proactive: (s.options.Proactive || given.Bool(settings.Proactive, false) && !s.options.Bare) && s.whyUnscheduled() == nil,
		Tick:      seconds(settings.ProactiveTick, 60),
		Patience:  seconds(settings.UnattendedPatience, 180),
		Daily:     schedule.Usage{CostUSD: cmp.Or(given.Amount(settings.UnattendedBudget), 5), Turns: cmp.Or(given.Int(settings.UnattendedTurns), 500)},
	}
}

func (s *Session) takesPromptsFrom(path string) bool {
	only := s.setup.Load().Sources.Only
	return s.whyUnscheduled() == nil && !s.options.Bare && !s.options.SafeMode && (only == nil || slices.Contains(only, settings.Project)) && !s.gate.Policy().Hides(path)
}

// mayKeepPromptsIn holds the rules for a file against a tool that the gate knows only by name.
func (s *Session) mayKeepPromptsIn(path string) error {
	policy := s.gate.Policy()
	switch d := policy.Decide(permission.Call{Tool: "Write", Effect: effect.Effect{Kind: effect.Write, Path: path}}); {
	case d.Behavior == permission.Deny:
		return errors.New(d.Reason)
	case policy.Mode == permission.Plan:
		return errors.New("plan mode changes nothing")
	case !s.takesPromptsFrom(path):
		return errors.New("this session does not read it")
	}
	return nil
}

// awaitsWork reports whether something in the background is expected to end, and so to bring a turn.
func (s *Session) awaitsWork() bool {
	jobs, _, _ := s.jobs.Status()
	return s.awaitsTeammates() || slices.ContainsFunc(jobs, func(j job.Job) bool { return j.Awaited && !isTeammates(j) })
}

func (s *Session) schedules(entries []schedule.Entry) (list []Schedule) {
	for _, e := range entries {
		list = append(list, Schedule{e.ID, e.Prompt, e.When(), e.Due(), e.Durable, !e.Durable || e.Creator == s.id})
	}
	return list
}

// permit is asked before each request.
func (s *Session) permit() error {
	if s.isLead() {
		s.clock.Asking()
		s.clock.hasAsked.Store(true)
	}
	if !s.clock.unattended.Load() {
		return nil
	}
	return s.clock.Permit()
}

// meter sees each of the session's events.
func (s *Session) meter(e Event) {
	unattended := s.clock.unattended.Load()
	if unattended {
		s.clock.Charge(e)
	}
	if q, ok := e.(Question); ok && (unattended || s.clock.State().Proactive) {
		s.clock.Watch(q)
	}
}

// heard is called when the user says something to the model, which makes the turn theirs.
func (s *Session) heard() {
	s.clock.Heard()
	s.clock.unattended.Store(false)
	s.clock.leftJobs = false
}

// timeTurn tells the scheduler of a turn's beginning and, through the emit that it returns, of its end.
func (s *Session) timeTurn(emit func(Event), in Input) func(Event) {
	c := &s.clock
	if in.blocks() != nil {
		s.heard()
	}
	_, hasMessage, _ := s.jobs.Status()
	c.unattended.Store(c.due != nil || c.leftJobs && hasMessage)
	startedBefore := s.jobs.Started()
	return func(e Event) {
		if ended, ok := e.(TurnEnded); ok {
			ended.Unattended, c.due = c.unattended.Swap(false), nil
			c.leftJobs = c.leftJobs || ended.Unattended && s.jobs.Started() > startedBefore
			c.End(ended)
			e = ended
		}
		emit(e)
	}
}

// runDue runs the turn for which the scheduler has rung, and reports whether it has.
func (s *Session) runDue(ctx context.Context, emit func(Event)) bool {
	var err error
	if s.clock.due, err = s.clock.Take(); err != nil {
		s.announce(emit)
		emit(TurnEnded{Stop: event.Completed, Local: true, Unattended: true, Text: plain.Text(fmt.Sprintf("Nothing is run, since %v.", err)), Spend: s.agent.Ledger.Spend()})
	} else if s.clock.due == nil {
		return false
	} else {
		s.runTurn(ctx, emit, Input{})
	}
	return true
}

// takeUpDue puts the work that is due before the model, in the harness's voice: whoever
// wrote it, it is not what the user says now. The result, unless nil, ends the turn.
func (s *Session) takeUpDue(ctx context.Context, emit func(Event)) *TurnEnded {
	run := s.clock.due
	if run == nil {
		return nil
	}
	if s.gate.EndLoans(); run.IsTick {
		emit(Notice{Text: "Proactive tick."})
		s.reminders = append(s.reminders, s.clock.Tick(run, s.agent.History())...)
		return nil
	}
	e := run.Entry
	emit(Notice{Text: fmt.Sprintf("Scheduled prompt %s (%s): %s", e.ID, e.When(), plain.Line(e.Prompt, 200))})
	source := "schedule_wakeup"
	if e.IsPaced() {
		source = "loop_wakeup"
	}
	if err := s.admitPromptFrom(ctx, source, e.Prompt, s.hooks.Tell); err != nil {
		return &TurnEnded{Stop: event.StoppedByHook, Err: err, Spend: s.agent.Ledger.Spend()}
	}
	if s.reminders = append(s.reminders, message.Reminder(s.clock.Brief(e))); !e.ByUser {
		return nil
	}
	ended := s.expandCommand(ctx, emit, Input{Text: e.Prompt})
	if ended == nil && s.expansion == nil {
		s.reminders = append(s.reminders, s.mentioned(ctx, e.Prompt)...)
	}
	return ended
}
