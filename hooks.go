package rein

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/tasks"
)

// A Hook is a function that runs at an event, beside the hooks of the settings.
// No setting turns it off. docs/hooks.md lists the events and their JSON.
type Hook struct {
	// Event is a name such as "PreToolUse", and Matcher is as in the settings.
	Event, Matcher string
	// Timeout, unless zero, replaces the event's default.
	Timeout time.Duration
	// Required makes a failure block at every event that can be blocked, as "onFailure": "block" does.
	Required bool
	// Run gets what a command hook reads, and returns nothing or the JSON object
	// that one would print. It may be called concurrently, and must not wait for
	// a turn. If it fails or is too late, a PreToolUse or UserPromptSubmit is
	// blocked; at any other event the user only gets a [Notice].
	Run func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)
}

// A lifecycle is a session's beginning and end, as its hooks see them.
type lifecycle struct {
	// started is closed once the Setup and SessionStart hooks have finished, and outcome is set.
	started chan struct{}
	outcome hook.Outcome
	// ended is closed once the SessionEnd hooks have.
	ended chan struct{}

	mu sync.Mutex
	// early holds the events of hooks until a turn has opened to take them.
	early  []Event
	opened bool
	// endReason is set by a session that takes this one's place.
	endReason string
}

func (s *Session) openHooks(_ context.Context, loaded *setup.Setup, options Options) error {
	host := s.hookHost(loaded)
	if s.team.worker != nil {
		host.Refer = s.referEvent
	}
	s.hooks = hook.New(host)
	s.cleanups = append(s.cleanups, func() error { s.hooks.Close(); return nil })
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	s.hooks.Configure(loaded.Hooks(s.plugins))
	s.addRoleHooks()
	for _, h := range options.Hooks {
		if err := s.hooks.AddCallback(h.Event, h.Matcher, h.Timeout, h.Required, h.Run); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) hookHost(loaded *setup.Setup) hook.Host {
	return hook.Host{
		SessionID: s.id, Transcript: s.path, Root: loaded.Root, EnvDir: filepath.Join(string(loaded.Home), "session-env", s.id),
		HasUser: s.options.AskUser, Jobs: &s.jobs, Dir: s.workspace.Dir, Env: s.childEnv, Effort: s.published.effort, Policy: s.gate.Policy,
		Refresh: func(ctx context.Context) { s.gate.Refresh(ctx, s.tell) },
		Amend:   s.amendPermissions,
		Crons:   func() []map[string]any { return s.clock.ForHooks() },
		Model:   s.hookModel, Investigate: s.investigate, MainAgent: s.role.Name,
		Book: s.bookSideRequest,
		Save: func(text string) (string, error) { return s.saveOutput("h", ".txt", []byte(text)) },
		Emit: s.tellOfHook, Notice: s.notice,
	}
}

func (s *Session) tellOfHook(e Event) {
	const maxEarly = 1000
	l := &s.life
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened {
		s.tell(e)
	} else if len(l.early) < maxEarly {
		l.early = append(l.early, e)
	}
}

// startHooks runs the Setup and SessionStart hooks in the background, and
// arranges for SessionEnd. It is the last step of Open.
func (s *Session) startHooks(options Options) {
	l := &s.life
	l.started, l.ended = make(chan struct{}), make(chan struct{})
	s.cleanups = append(s.cleanups, func() error { s.endHooks(); return nil })
	source, status := s.startSource(options), s.Status()
	var oldEnded <-chan struct{}
	if old := options.Replaces; old != nil {
		old.life.mu.Lock()
		if old.life.endReason = "resume"; source == "clear" {
			old.life.endReason = "clear"
		}
		old.life.mu.Unlock()
		oldEnded, options.Setup, s.options.Replaces = old.life.ended, "", nil
	}
	if !s.hooks.Has("SessionStart") && options.Setup == "" {
		close(l.started)
		return
	}
	go func() {
		defer close(l.started)
		if oldEnded != nil {
			const patience = 5 * time.Second
			select {
			case <-oldEnded:
			case <-s.open.Done():
			case <-time.After(patience):
			}
		}
		if trigger := options.Setup; trigger != "" {
			s.hooks.Tell(s.hooks.Fire(s.open, hook.Event{Name: "Setup", Target: trigger, Fields: map[string]any{"trigger": trigger}}).Context)
		}
		l.outcome = s.hooks.Start(s.open, source, status.Model, status.Name)
	}()
}

func (s *Session) startSource(options Options) string {
	switch {
	case s.stored.ID != "" && options.Fork:
		return "fork"
	case s.stored.ID != "":
		return "resume"
	case options.Replaces != nil:
		return "clear"
	}
	return "startup"
}

// awaitStart waits, within a turn, for the hooks that run as the session opens.
// It returns why they want the turn to end, or "".
func (s *Session) awaitStart(ctx context.Context, emit func(Event)) (halt string) {
	l := &s.life
	l.mu.Lock()
	for _, e := range l.early {
		emit(e)
	}
	l.early, l.opened = nil, true
	l.mu.Unlock()
	select {
	case <-l.started:
	case <-ctx.Done():
		return ""
	}
	outcome := l.outcome
	l.outcome = hook.Outcome{}
	s.takeStart(outcome)
	return outcome.Halt
}

// takeStart carries out what SessionStart hooks have asked for.
func (s *Session) takeStart(outcome hook.Outcome) {
	if s.takeTitle(outcome); outcome.IsSet("reloadSkills") {
		s.skills.Reload()
	}
}

func (s *Session) takeTitle(outcome hook.Outcome) {
	if title := outcome.Text("sessionTitle"); title != "" && len(title) <= maxNameBytes && s.transcript != nil {
		s.transcript.Rename(title)
	}
}

func (s *Session) endHooks() {
	l := &s.life
	defer close(l.ended)
	<-l.started // Close has cancelled them.
	l.mu.Lock()
	reason := l.endReason
	l.mu.Unlock()
	if reason == "" && s.options.hasPerson() && entrypoint(s.setup.Load().Env) == "cli" {
		reason = "prompt_input_exit"
	} else if reason == "" {
		reason = "other"
	}
	s.hooks.End(reason)
}

// admitTurn lets the hooks see a turn before the model does. It returns the end of one that they refuse.
func (s *Session) admitTurn(ctx context.Context, emit func(Event), in Input) *TurnEnded {
	var err error
	if halt := s.awaitStart(ctx, emit); halt != "" {
		err = errors.New("a SessionStart hook ended the turn: " + halt)
	} else if s.gate.Refresh(ctx, emit); in.blocks() != nil {
		err = s.admitPrompt(ctx, in.Text, s.hooks.Tell)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return &TurnEnded{Stop: event.AbortedStream, Err: fmt.Errorf("interrupted: %w", context.Cause(ctx)), Spend: s.agent.Ledger.Spend()}
	}
	return &TurnEnded{Stop: event.StoppedByHook, Err: err, Spend: s.agent.Ledger.Spend()}
}

// admitPrompt fires UserPromptSubmit, and gives tell any context for the model.
func (s *Session) admitPrompt(ctx context.Context, prompt string, tell func(string)) error {
	return s.admitPromptFrom(ctx, "", prompt, tell)
}

// admitPromptFrom is admitPrompt for one that may have another source than the user.
func (s *Session) admitPromptFrom(ctx context.Context, source, prompt string, tell func(string)) error {
	if !s.hooks.Has("UserPromptSubmit") {
		return nil
	}
	fields := map[string]any{"prompt": prompt}
	if source != "" {
		fields["source"] = source
	}
	if name := s.Status().Name; name != "" {
		fields["session_title"] = name
	}
	outcome := s.hooks.Fire(ctx, hook.Event{Name: "UserPromptSubmit", Fields: fields})
	if why := outcome.Objection(); why != "" {
		return errors.New("a UserPromptSubmit hook blocked the prompt: " + why)
	}
	if s.takeTitle(outcome); outcome.Context != "" {
		tell(outcome.Context)
	}
	return nil
}

// admitTask fires TaskCreated or TaskCompleted.
func (s *Session) admitTask(ctx context.Context, task *tasks.Task, completed bool) error {
	e := hook.Event{Name: "TaskCreated", Fields: s.withTeam(map[string]any{"task_id": task.ID, "task_subject": task.Subject, "task_description": task.Description})}
	if completed {
		e.Name = "TaskCompleted"
	}
	if why := s.hooks.Fire(ctx, e).Objection(); why != "" {
		return fmt.Errorf("a %s hook objects to %.200q: %s", e.Name, task.Subject, why)
	}
	return nil
}

// afterCompaction fires PostCompact and SessionStart, and returns what they have for the model.
func (s *Session) afterCompaction(ctx context.Context, trigger, summary string) []Block {
	s.hooks.Fire(ctx, hook.Event{Name: "PostCompact", Target: trigger, Fields: map[string]any{"trigger": trigger, "compact_summary": summary}})
	if status := s.Status(); s.isLead() {
		s.takeStart(s.hooks.Start(ctx, "compact", status.Model, status.Name))
	}
	return s.hooks.Drain()
}

// admitSettings fires ConfigChange for each file that differs from the settings
// in force. A change to the administrator's cannot be refused.
func (s *Session) admitSettings(ctx context.Context, old, loaded *setup.Setup) (err error) {
	changed := settings.Changed(old.Stamp, loaded.Stamp)
	for _, file := range changed {
		source := string(file.Scope) + "_settings"
		if file.Scope == settings.Managed {
			source = "policy_settings"
		}
		outcome := s.hooks.Fire(ctx, hook.Event{Name: "ConfigChange", Target: source, Fields: map[string]any{"source": source, "file_path": file.Path}})
		if why := outcome.Objection(); why != "" {
			err = fmt.Errorf("a ConfigChange hook refuses the change to %s: %s", file.Path, why)
		}
	}
	if slices.ContainsFunc(changed, func(file settings.File) bool { return file.Scope == settings.Managed }) {
		return nil
	}
	return err
}
