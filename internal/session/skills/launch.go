package skills

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// A Ready skill has its text, and nothing of it is in force yet.
type Ready struct {
	*skill.Opened
	// prose is the part of the text in which mentions count.
	text, prose, effort string
	loan                permission.Loan
	hooks               json.RawMessage
}

func (k *Kit) noticef(opened *skill.Opened, format string, args ...any) {
	k.host.Out.Notice(plain.Text(fmt.Sprintf("The skill %s %s.", opened.Name, fmt.Sprintf(format, args...))))
}

// Launch puts a skill in force, for the user or for the model, and returns its
// text and the prose in which mentions count. After an error, nothing of it is in force.
func (k *Kit) Launch(ctx context.Context, opened *skill.Opened, arguments string) (_ message.Block, prose string, _ error) {
	ready, err := k.prepare(ctx, opened, arguments)
	if err != nil {
		return message.Block{}, "", err
	}
	var model *provider.Model
	if err = k.checkModel(opened); err == nil && opened.Model != "" {
		model, err = k.host.Models.Connect(ctx, setup.Beside(k.host.Agent.Models[0].Name, opened.Model))
	}
	if err != nil {
		model = nil
		k.noticef(opened, "keeps the session's model: %v", err)
	}
	k.host.Agent.SwitchForTurn(model, ready.effort)
	k.enforce(ready)
	return k.Used(opened.Skill, ready.text), ready.prose, nil
}

// prepare renders a skill, which runs its inline commands.
func (k *Kit) prepare(ctx context.Context, opened *skill.Opened, arguments string) (_ *Ready, err error) {
	r := &Ready{Opened: opened, effort: opened.Effort}
	if r.effort != "" && !slices.Contains(provider.Efforts(), r.effort) {
		k.noticef(r.Opened, "keeps the session's effort: %.40q is not one of %s", r.effort, strings.Join(provider.Efforts(), ", "))
		r.effort = ""
	}
	values := skill.Values{Arguments: arguments, ProjectDir: k.host.Workspace.Root, SessionID: k.host.SessionID, Effort: cmp.Or(r.effort, k.host.Agent.Reasoning.Effort, "default")}
	var loanErr, hooksErr error
	r.loan, _, loanErr = opened.Loan(values) // /skills shows what is ignored.
	r.hooks, hooksErr = opened.Hooks()
	if err := cmp.Or(loanErr, hooksErr); err != nil {
		return nil, err
	}
	if !opened.Trusted() && opened.Powers() != nil {
		k.noticef(r.Opened, "is from a folder that is not trusted, so it allows no tool, adds no hook and runs no command. Pass --trust for this run, or run `rein trust` there")
	}
	if opened.Plugin != nil {
		k.host.Gate.AddReadable(opened.Plugin.Root)
	}
	r.text, r.prose, err = opened.Render(values, func(command string) (string, error) { return k.runInline(ctx, opened, r.loan, command) })
	return r, err
}

// enforce puts the skill's hooks and rules in force.
func (k *Kit) enforce(r *Ready) {
	if r.hooks != nil && r.Trusted() {
		for _, problem := range k.host.Hooks.Add(extension.Definition{Origin: r.Origin, JSON: r.hooks}, r.Dir()) {
			k.noticef(r.Opened, "has a broken hook: %v", problem)
		}
	}
	k.host.Gate.Lend(r.loan)
}

// checkModel returns why the model that a skill names cannot be used. One that was
// written for Claude must not send the conversation to a provider that the user did not choose.
func (k *Kit) checkModel(opened *skill.Opened) error {
	switch name, hasProvider := opened.Model, strings.Contains(opened.Model, "/"); {
	case name == "":
	case strings.ContainsAny(name, " \t\n"):
		return fmt.Errorf("%.80q is not a model's id", name)
	case hasProvider && !opened.Trusted():
		return errors.New("a folder that is not trusted cannot name a provider (see --trust)")
	case setup.Beside(k.host.Agent.Models[0].Name, name) == "":
		return fmt.Errorf("%.80q is one of Anthropic's, and the session's is not", name)
	}
	return nil
}

// runInline runs a skill's inline command with the Bash tool, if that would need no question.
func (k *Kit) runInline(ctx context.Context, opened *skill.Opened, loan permission.Loan, command string) (string, error) {
	k.host.Gate.Refresh(ctx, k.host.Out.Tell)
	shell := effect.ShellTool(opened.UsesPowerShell())
	switch {
	case !opened.Trusted():
		return "[A command was not run here, since the folder is not trusted.]", nil
	case k.host.Setup.Now().Settings.Bool(settings.NoSkillShell, false):
		return "[A command was not run here, since " + string(settings.NoSkillShell) + " is set.]", nil
	case k.host.IsRemote:
		return "[A command was not run here, since the agent works on another machine.]", nil
	case !k.host.Agent.Tools.Has(shell):
		return "", fmt.Errorf("its command `%.200s` needs the %s tool, which is off", command, shell)
	}
	input, _ := json.Marshal(map[string]string{"command": command}) // Cannot fail.
	prepared, err := k.host.Agent.Tools.Prepare(shell, input)
	if err != nil {
		return "", fmt.Errorf("its command `%.200s` cannot run: %w", command, err)
	}
	call := agent.Describe("inline_"+uuid.NewString(), prepared)
	// An argument can make the command the model's own, so a hook that guards the shell must see it.
	advice := k.host.Hooks.BeforeCall(ctx, call)
	call.Hook, call.HookReason = advice.Behavior, advice.Reason
	if k.host.Hooks.Tell(advice.Context); advice.Input != nil {
		if prepared, err = k.host.Agent.Tools.Prepare(shell, advice.Input); err != nil {
			return "", fmt.Errorf("a PreToolUse hook rewrote its command, which is no longer valid: %w", err)
		}
		call.Input, call.Summary, call.Effect = prepared.Input, prepared.Summary, prepared.Effect
	}
	switch d := k.host.Gate.Policy().With(loan).Decide(call); d.Behavior {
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
