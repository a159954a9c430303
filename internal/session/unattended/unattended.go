// Package unattended gives the scheduler a session's settings, and tells the turns that
// nobody has asked for from the user's own, since only those count against the day's budget.
package unattended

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
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/schedule"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// A Host is what a [Clock] needs of the user's own session.
type Host struct {
	Setup  func() *setup.Setup
	Record *record.Record
	Gate   *permission.Gate
	Jobs   *job.Registry
	Out    *outbox.Outbox
	// Life ends when the session closes.
	Life context.Context
	// CacheLife is that of the session's model. TeamWorks reports whether it leads a team that is at work.
	CacheLife func() time.Duration
	TeamWorks func() bool
	// Proactive is the option. HasGivenID is true if the caller has chosen the session's id.
	Proactive, HasGivenID, IsTeammate bool
}

// A Clock is a session's part in unattended work.
type Clock struct {
	// Scheduler is the lead's, in a subagent too.
	*scheduler.Scheduler
	host       Host
	ofSubagent bool
	// unattended is true during such a turn, and of a subagent that one has started.
	unattended atomic.Bool
	// hasAsked is true once there is a conversation.
	hasAsked atomic.Bool

	// The turn guards the rest. due is what it is about to take up, and leftJobs
	// is true if unattended work has started a job since the last prompt.
	due      *scheduler.Run
	leftJobs bool
}

// Open takes up the schedule of a resumed session. The caller must close the clock.
func Open(session Host) (*Clock, error) {
	c, loaded := &Clock{host: session}, session.Setup()
	locks := loaded.Home.Own("locks")
	host := scheduler.Host{
		SessionID: c.host.Record.ID, Heartbeat: filepath.Join(loaded.Root, "HEARTBEAT.md"),
		Project:  schedule.Project{Root: loaded.Root, LockDir: locks},
		Meter:    schedule.Meter{Path: loaded.Home.Own("unattended.json"), LockDir: locks},
		Settings: c.Settings, Reads: c.takesPromptsFrom, MayWrite: c.mayKeepPromptsIn, Busy: c.awaitsWork, Ring: c.host.Jobs.Ring,
		HasConversation: c.hasAsked.Load,
		IsOpen:          func() bool { return c.host.Life.Err() == nil },
		Refresh:         func() { c.host.Gate.Refresh(c.host.Life, c.host.Out.Post) },
		Trusted:         func() bool { return c.host.Setup().Trusted() },
		CacheLife:       session.CacheLife,
		Notice:          func(text string) { c.host.Out.Post(event.Notice{Text: plain.Text(text)}) },
	}
	if why := c.WhyOff(); why != nil && session.Proactive {
		return nil, fmt.Errorf("--proactive cannot be used: %w", why)
	}
	var own schedule.Own
	if session.Record.Kept {
		host.Path = loaded.Home.Schedule(c.host.Record.ID)
	}
	// A session that has had only commands has no transcript, and comes back by its id.
	if (session.Record.IsResumed() || session.HasGivenID) && host.Path != "" && c.WhyOff() == nil {
		var err error
		if own, err = schedule.LoadOwn(host.Path); err != nil {
			c.host.Out.Notice(fmt.Sprintf("The session's scheduled prompts do not run: %v.", err))
		}
	}
	if session.Proactive {
		own.Proactive = nil
	}
	c.hasAsked.Store(len(session.Record.Conversation.Messages) > 0)
	c.Scheduler = scheduler.New(host, own)
	return c, nil
}

// ForAgent returns the clock of a subagent that starts now. It needs no closing.
func (c *Clock) ForAgent() *Clock {
	own := &Clock{Scheduler: c.Scheduler, host: c.host, ofSubagent: true}
	own.unattended.Store(c.unattended.Load())
	return own
}

// Close stops the clock, and says how to come back to what is scheduled.
func (c *Clock) Close() error {
	isOwn := func(e schedule.Entry) bool { return !e.Durable }
	if entries := c.State().Entries; slices.ContainsFunc(entries, isOwn) && c.host.Record.Kept {
		c.host.Out.Notice("The session has scheduled prompts, which run only while it is open: rein --resume " + c.host.Record.ID)
	}
	return c.Scheduler.Close()
}

// WhyOff returns why the session does no unattended work.
func (c *Clock) WhyOff() error {
	switch {
	case c.ofSubagent || c.host.IsTeammate:
		return errors.New("a teammate takes its work from its team")
	case c.host.Setup().Env.IsSet("CLAUDE_CODE_DISABLE_CRON"):
		return errors.New("CLAUDE_CODE_DISABLE_CRON turns off scheduled work")
	}
	return nil
}

// Tools returns those for scheduling, if the session does such work.
func (c *Clock) Tools() []tool.Tool {
	if c.WhyOff() != nil {
		return nil
	}
	return c.Scheduler.Tools()
}

// Settings returns those in force.
func (c *Clock) Settings() scheduler.Settings {
	given := c.host.Setup().Settings
	seconds := func(key settings.Key, usual int) time.Duration {
		const year = 365 * 24 * 60 * 60
		return time.Duration(min(cmp.Or(given.Int(key), usual), year)) * time.Second
	}
	return scheduler.Settings{
		Proactive: (c.host.Proactive || given.Bool(settings.Proactive, false) && !c.host.Setup().Flags.Bare) && c.WhyOff() == nil,
		Tick:      seconds(settings.ProactiveTick, 60),
		Patience:  seconds(settings.UnattendedPatience, 180),
		Daily:     schedule.Usage{CostUSD: cmp.Or(given.Amount(settings.UnattendedBudget), 5), Turns: cmp.Or(given.Int(settings.UnattendedTurns), 500)},
	}
}

func (c *Clock) takesPromptsFrom(path string) bool {
	only := c.host.Setup().Sources.Only
	return c.WhyOff() == nil && !c.host.Setup().Flags.Bare && !c.host.Setup().Flags.SafeMode && (only == nil || slices.Contains(only, settings.Project)) && !c.host.Gate.Policy().Hides(path)
}

// mayKeepPromptsIn holds the rules for a file against a tool that the gate knows only by name.
func (c *Clock) mayKeepPromptsIn(path string) error {
	policy := c.host.Gate.Policy()
	switch d := policy.Decide(permission.Call{Tool: "Write", Effect: effect.Effect{Kind: effect.Write, Path: path}}); {
	case d.Behavior == permission.Deny:
		return errors.New(d.Reason)
	case policy.Mode == permission.Plan:
		return errors.New("plan mode changes nothing")
	case !c.takesPromptsFrom(path):
		return errors.New("this session does not read it")
	}
	return nil
}

// awaitsWork reports whether something in the background is expected to end, and so to bring a turn.
func (c *Clock) awaitsWork() bool {
	jobs, _, _ := c.host.Jobs.Status()
	return c.host.TeamWorks() || slices.ContainsFunc(jobs, func(j job.Job) bool { return j.Awaited && !j.IsTeammate })
}

// Permit is asked before each request.
func (c *Clock) Permit() error {
	if !c.ofSubagent {
		c.Asking()
		c.hasAsked.Store(true)
	}
	if !c.unattended.Load() {
		return nil
	}
	return c.Scheduler.Permit()
}

// Observe sees each of the session's events.
func (c *Clock) Observe(e event.Event) {
	unattended := c.unattended.Load()
	if unattended {
		c.Charge(e)
	}
	if q, ok := e.(event.Question); ok && (unattended || c.State().Proactive) {
		c.Watch(q)
	}
}

// Heard is called when the user says something to the model, which makes the turn theirs.
func (c *Clock) Heard() {
	c.Scheduler.Heard()
	c.unattended.Store(false)
	c.leftJobs = false
}

// TimeTurn tells the scheduler of a turn's beginning and, through the emit that it returns, of its end.
func (c *Clock) TimeTurn(emit func(event.Event), byUser bool) func(event.Event) {
	if byUser {
		c.Heard()
	}
	_, hasMessage, _ := c.host.Jobs.Status()
	c.unattended.Store(c.due != nil || c.leftJobs && hasMessage)
	startedBefore := c.host.Jobs.Started()
	return func(e event.Event) {
		if ended, ok := e.(event.TurnEnded); ok {
			ended.Unattended, c.due = c.unattended.Swap(false), nil
			c.leftJobs = c.leftJobs || ended.Unattended && c.host.Jobs.Started() > startedBefore
			c.End(ended)
			e = ended
		}
		emit(e)
	}
}

// TakeDue makes any work for which the scheduler has rung that of the coming turn. An error says why it may not run.
func (c *Clock) TakeDue() (_ *scheduler.Run, err error) {
	c.due, err = c.Take()
	return c.due, err
}

// Current returns the work that the turn has taken, or nil.
func (c *Clock) Current() *scheduler.Run { return c.due }
