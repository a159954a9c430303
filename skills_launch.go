package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// A readySkill has its text, and nothing of it is in force yet.
type readySkill struct {
	*skill.Opened
	// prose is the part of the text in which mentions count.
	text, prose, effort string
	loan                permission.Loan
	hooks               json.RawMessage
}

func (r *readySkill) noticef(s *Session, format string, args ...any) {
	s.out.Notice(plain.Text(fmt.Sprintf("The skill %s %s.", r.Name, fmt.Sprintf(format, args...))))
}

// launch puts a skill in force, for the user or for the model, and returns its
// text and the prose in which mentions count. After an error, nothing of it is in force.
func (s *Session) launch(ctx context.Context, opened *skill.Opened, arguments string) (_ Block, prose string, _ error) {
	ready, err := s.prepareSkill(ctx, opened, arguments)
	if err != nil {
		return Block{}, "", err
	}
	var model *provider.Model
	if err = s.checkSkillModel(opened); err == nil && opened.Model != "" {
		model, err = s.models.Connect(ctx, setup.Beside(s.agent.Models[0].Name, opened.Model))
	}
	if err != nil {
		model = nil
		ready.noticef(s, "keeps the session's model: %v", err)
	}
	s.agent.SwitchForTurn(model, ready.effort)
	ready.enforce(s)
	return s.skills.Used(opened.Skill, ready.text), ready.prose, nil
}

// prepareSkill renders a skill, which runs its inline commands.
func (s *Session) prepareSkill(ctx context.Context, opened *skill.Opened, arguments string) (_ *readySkill, err error) {
	r := &readySkill{Opened: opened, effort: opened.Effort}
	if r.effort != "" && !slices.Contains(provider.Efforts(), r.effort) {
		r.noticef(s, "keeps the session's effort: %.40q is not one of %s", r.effort, strings.Join(provider.Efforts(), ", "))
		r.effort = ""
	}
	values := skill.Values{Arguments: arguments, ProjectDir: s.workspace.Root, SessionID: s.record.ID, Effort: cmp.Or(r.effort, s.agent.Reasoning.Effort, "default")}
	var loanErr, hooksErr error
	r.loan, _, loanErr = opened.Loan(values) // /skills shows what is ignored.
	r.hooks, hooksErr = opened.Hooks()
	if err := cmp.Or(loanErr, hooksErr); err != nil {
		return nil, err
	}
	if !opened.Trusted() && opened.Powers() != nil {
		r.noticef(s, "is from a folder that is not trusted, so it allows no tool, adds no hook and runs no command. Pass --trust for this run, or run `rein trust` there")
	}
	if opened.Plugin != nil {
		s.gate.AddReadable(opened.Plugin.Root)
	}
	r.text, r.prose, err = opened.Render(values, func(command string) (string, error) { return s.runInline(ctx, opened, r.loan, command) })
	return r, err
}

// enforce puts the skill's hooks and rules in force in a session.
func (r *readySkill) enforce(s *Session) {
	if r.hooks != nil && r.Trusted() {
		for _, problem := range s.hooks.Add(extension.Definition{Origin: r.Origin, JSON: r.hooks}, r.Dir()) {
			r.noticef(s, "has a broken hook: %v", problem)
		}
	}
	s.gate.Lend(r.loan)
}

// checkSkillModel returns why the model that a skill names cannot be used. One that was
// written for Claude must not send the conversation to a provider that the user did not choose.
func (s *Session) checkSkillModel(opened *skill.Opened) error {
	switch name, hasProvider := opened.Model, strings.Contains(opened.Model, "/"); {
	case name == "":
	case strings.ContainsAny(name, " \t\n"):
		return fmt.Errorf("%.80q is not a model's id", name)
	case hasProvider && !opened.Trusted():
		return errors.New("a folder that is not trusted cannot name a provider (see --trust)")
	case setup.Beside(s.agent.Models[0].Name, name) == "":
		return fmt.Errorf("%.80q is one of Anthropic's, and the session's is not", name)
	}
	return nil
}

// runInline runs a skill's inline command with the Bash tool, if that would need no question.
func (s *Session) runInline(ctx context.Context, opened *skill.Opened, loan permission.Loan, command string) (string, error) {
	s.gate.Refresh(ctx, s.out.Tell)
	switch {
	case !opened.Trusted():
		return "[A command was not run here, since the folder is not trusted.]", nil
	case s.setup.Now().Settings.Bool(settings.NoSkillShell, false):
		return "[A command was not run here, since " + string(settings.NoSkillShell) + " is set.]", nil
	case s.place.Worker() != nil:
		return "[A command was not run here, since the agent works on another machine.]", nil
	case !s.agent.Tools.Has("Bash"):
		return "", fmt.Errorf("its command `%.200s` needs the Bash tool, which is off", command)
	}
	input, _ := json.Marshal(map[string]string{"command": command}) // Cannot fail.
	prepared, err := s.agent.Tools.Prepare("Bash", input)
	if err != nil {
		return "", fmt.Errorf("its command `%.200s` cannot run: %w", command, err)
	}
	call := permission.Call{ID: "inline_" + uuid.NewString(), Tool: prepared.Tool, Input: prepared.Input, Summary: prepared.Summary, Effect: prepared.Effect}
	// An argument can make the command the model's own, so a hook that guards Bash must see it.
	advice := s.hooks.BeforeCall(ctx, call)
	call.Hook, call.HookReason = advice.Behavior, advice.Reason
	if s.hooks.Tell(advice.Context); advice.Input != nil {
		if prepared, err = s.agent.Tools.Prepare("Bash", advice.Input); err != nil {
			return "", fmt.Errorf("a PreToolUse hook rewrote its command, which is no longer valid: %w", err)
		}
		call.Input, call.Summary, call.Effect = prepared.Input, prepared.Summary, prepared.Effect
	}
	switch d := s.gate.Policy().With(loan).Decide(call); d.Behavior {
	case permission.Deny:
		return "", fmt.Errorf("its command `%.200s` is refused: %s", command, d.Reason)
	case permission.Ask:
		return "", fmt.Errorf("its command `%.200s` would need a question, since %s: allow it in the skill's allowed-tools or in the settings", command, d.Reason)
	}
	result := prepared.Run(ctx, call.ID)
	output := strings.TrimSpace(message.TextOf(result.Content))
	if result.IsError {
		return "", fmt.Errorf("its command `%.200s` failed: %.2000s", command, output)
	}
	return output, nil
}
