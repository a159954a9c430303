package rein

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/setup"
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

func (s *Session) openHooks(_ context.Context, loaded *setup.Setup) error {
	host := s.hookHost(loaded)
	if s.worker != nil {
		host.Refer = s.worker.ReferEvent
	}
	s.hooks = hook.New(host)
	s.onClose(s.hooks.Close)
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	s.hooks.Configure(loaded.Hooks(s.plugins))
	if s.role.Hooks != nil {
		for _, problem := range s.hooks.Add(s.role.OwnHooks(), "") {
			s.out.Notice(problem.Error() + ".")
		}
	}
	for _, h := range s.options.Hooks {
		if err := s.hooks.AddCallback(h.Event, h.Matcher, h.Timeout, h.Required, h.Run); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) hookHost(loaded *setup.Setup) hook.Host {
	return hook.Host{
		SessionID: s.record.ID, Transcript: s.record.Path, Root: loaded.Root, EnvDir: filepath.Join(string(loaded.Home), "session-env", s.record.ID),
		HasUser: s.options.AskUser, Jobs: &s.jobs, Dir: s.workspace.Dir, Env: s.childEnv, Effort: s.published.effort, Policy: s.gate.Policy,
		Refresh: func(ctx context.Context) { s.gate.Refresh(ctx, s.out.Tell) },
		Amend:   s.setup.Amend,
		Crons:   func() []map[string]any { return s.clock.ForHooks() },
		Model:   s.models.ForHook, Investigate: func(ctx context.Context, i hook.Inquiry) (string, error) { return s.agents().Investigate(ctx, i) }, MainAgent: s.role.MainAgent(),
		Book: s.bookSideRequest,
		Save: func(text string) (string, error) { return s.record.Save("h", ".txt", []byte(text)) },
		Emit: s.life.Holding(s.out.Tell), Notice: s.out.Notice,
	}
}

// startHooks runs the Setup and SessionStart hooks in the background, and
// arranges for SessionEnd. It is the last step of Open.
func (s *Session) startHooks() {
	status := s.Status()
	beginning := hook.Beginning{Source: s.startSource(), Setup: s.options.Setup, Model: status.Model, Title: status.Name}
	if old := s.options.Replaces; old != nil {
		beginning.Replaces, s.options.Replaces = &old.life, nil
	}
	s.life.Begin(s.open, s.hooks, beginning)
	s.onClose(func() {
		reason := "other"
		if s.options.hasPerson() && entrypoint(s.setup.Now().Env) == "cli" {
			reason = "prompt_input_exit"
		}
		s.life.End(s.hooks, reason)
	})
}

func (s *Session) startSource() string {
	switch options := &s.options; {
	case s.record.From.ID != "" && options.Fork:
		return "fork"
	case s.record.From.ID != "":
		return "resume"
	case options.Replaces != nil:
		return "clear"
	}
	return "startup"
}

// awaitStart waits, within a turn, for the hooks that run as the session opens.
// It returns why they want the turn to end, or "".
func (s *Session) awaitStart(ctx context.Context, emit func(Event)) (halt string) {
	outcome := s.life.Await(ctx, emit)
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
	if title := outcome.Text("sessionTitle"); title != "" && len(title) <= maxNameBytes && s.record.Writer != nil {
		s.record.Writer.Rename(title)
	}
}

// admitTurn lets the hooks see a turn before the model does. It returns the end of one that they refuse.
func (s *Session) admitTurn(ctx context.Context, emit func(Event), in Input) *TurnEnded {
	var err error
	if halt := s.awaitStart(ctx, emit); halt != "" {
		err = errors.New("a SessionStart hook ended the turn: " + halt)
	} else if s.gate.Refresh(ctx, emit); in.blocks() != nil {
		err = s.admitPrompt(ctx, "", in.Text, s.hooks.Tell)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return &TurnEnded{Stop: event.AbortedStream, Err: fmt.Errorf("interrupted: %w", context.Cause(ctx)), Spend: s.agent.Ledger.Spend()}
	}
	return &TurnEnded{Stop: event.StoppedByHook, Err: err, Spend: s.agent.Ledger.Spend()}
}

// admitPrompt fires UserPromptSubmit, and gives tell any context for the model. The source of the user's own is "".
func (s *Session) admitPrompt(ctx context.Context, source, prompt string, tell func(string)) error {
	if !s.hooks.Has("UserPromptSubmit") {
		return nil
	}
	outcome, err := s.hooks.AdmitPrompt(ctx, source, prompt, s.Status().Name)
	if s.takeTitle(outcome); outcome.Context != "" {
		tell(outcome.Context)
	}
	return err
}

// afterCompaction fires PostCompact and SessionStart, and returns what they have for the model.
func (s *Session) afterCompaction(ctx context.Context, trigger, summary string) []Block {
	s.hooks.Fire(ctx, hook.Event{Name: "PostCompact", Target: trigger, Fields: map[string]any{"trigger": trigger, "compact_summary": summary}})
	if status := s.Status(); s.isLead() {
		s.takeStart(s.hooks.Start(ctx, "compact", status.Model, status.Name))
	}
	return s.hooks.Drain()
}
