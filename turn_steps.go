package rein

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
)

// This file has what a turn goes through before the loop: servers, hooks, the main agent's opening and scheduled work.

// beginTurn announces a turn that needs the tools. The first also waits for
// the servers, and freezes the prefix unless it is interrupted.
func (s *Session) beginTurn(ctx context.Context, emit func(Event)) {
	// A question must follow the announcement, which should otherwise list the servers' tools.
	mustAsk := s.servers.MustAsk()
	if mustAsk {
		s.announce(emit)
		s.servers.AskAll(ctx)
	}
	if s.settleTools(ctx); !mustAsk {
		s.announce(emit)
	}
	s.servers.TellOfSkipped()
}

// beginAsRole gives a new conversation the agent's skills, and puts its initial prompt before the user's first.
func (s *Session) beginAsRole(ctx context.Context, in *Input) {
	if s.role.Name == "" || len(s.agent.History()) > 0 {
		return
	}
	if err := s.preloadSkills(ctx); err != nil {
		s.out.Notice(fmt.Sprintf("The agent %s goes on, though %v.", s.role.Name, err))
	}
	s.published.mu.Lock()
	initial := s.published.status.InitialPrompt
	s.published.status.InitialPrompt = ""
	s.published.mu.Unlock()
	switch name, _ := s.commands.Parse(in.Text); {
	case initial == "":
	case name != "": // A command must stay at the start.
		s.remind(message.Text(initial))
	default:
		in.Text = strings.TrimSpace(initial + "\n\n" + in.Text)
	}
}

// preloadSkills gives a new conversation the skills of the agent's definition.
func (s *Session) preloadSkills(ctx context.Context) error {
	if len(s.agent.History()) > 0 {
		return nil
	}
	blocks, err := s.skills.Preload(ctx)
	for _, block := range blocks {
		if !slices.ContainsFunc(s.unsent.reminders, func(b Block) bool { return b.Text == block.Text }) { // A first prompt may have been refused.
			s.remind(block)
		}
	}
	return err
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
	if s.remind(message.Reminder(s.clock.Brief(e))); !e.ByUser {
		return nil
	}
	ended := s.expandCommand(ctx, emit, Input{Text: e.Prompt})
	if ended == nil && s.unsent.expansion == nil {
		s.remind(s.mentioned(ctx, e.Prompt)...)
	}
	return ended
}
