package rein

import (
	"context"
	"fmt"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/safety/permission"
)

const maxHookTurns = 50

// investigate runs the agent of a hook, and returns its last words. It only reads,
// asks the user nothing and fires no hook, and the session's events do not tell of it.
func (s *Session) investigate(ctx context.Context, inquiry hook.Inquiry) (string, error) {
	definition := &subagent.Definition{Name: "hook", Prompt: inquiry.System, Tools: []string{"Read", "Glob", "Grep", "Bash"},
		ReadOnly: true, NoInstructions: true, MaxTurns: maxHookTurns}
	task := subagent.Task{Description: inquiry.Title, Prompt: inquiry.Prompt, Mode: string(permission.DontAsk)}
	m := s.memberFor(definition, task)
	m.Model, m.forHook = inquiry.Model.Name, inquiry.Model
	report, err := s.assign(ctx, m, task)
	if err != nil {
		return "", fmt.Errorf("its agent was not started: %w", err)
	}
	return report.Ended.Text, report.Ended.Err
}

func (s *Session) isForHook() bool { return !s.isLead() && s.assignment.forHook != nil }

// withoutHooks gives a hook's agent a runner with none, and the transcripts that its event names.
func (s *Session) withoutHooks(host hook.Host) {
	s.hooks = hook.New(host)
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	s.gate.AddReadable(s.crew.lead.record.Path, s.assignment.caller.record.Path)
}
