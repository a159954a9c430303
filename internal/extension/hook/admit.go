package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/state/settings"
)

// This file holds the events at which a hook may refuse what the session is about to take up.

// AdmitPrompt fires UserPromptSubmit. With an error, the outcome is zero.
func (r *Runner) AdmitPrompt(ctx context.Context, source, prompt, title string) (Outcome, error) {
	fields := map[string]any{"prompt": prompt}
	if source != "" {
		fields["source"] = source
	}
	if title != "" {
		fields["session_title"] = title
	}
	outcome := r.Fire(ctx, Event{Name: "UserPromptSubmit", Fields: fields})
	if why := outcome.Objection(); why != "" {
		return Outcome{}, errors.New("a UserPromptSubmit hook blocked the prompt: " + why)
	}
	return outcome, nil
}

// An Expansion is a Prompt that names a skill or, if it is FromMCP, a server's prompt.
type Expansion struct {
	Prompt, Name, Arguments, Source string
	FromMCP                         bool
}

// AdmitExpansion fires UserPromptExpansion. Any context is left for the model's next request.
func (r *Runner) AdmitExpansion(ctx context.Context, e Expansion) error {
	kind := "slash_command"
	if e.FromMCP {
		kind = "mcp_prompt"
	}
	outcome := r.Fire(ctx, Event{Name: "UserPromptExpansion", Target: e.Name, Fields: map[string]any{
		"expansion_type": kind, "command_name": e.Name, "command_args": e.Arguments, "command_source": e.Source, "prompt": e.Prompt}})
	if why := outcome.Objection(); why != "" {
		return errors.New("a UserPromptExpansion hook blocked it: " + why)
	}
	r.Tell(outcome.Context)
	return ctx.Err()
}

// AdmitSettings fires ConfigChange for each file that differs from the settings
// in force. A change to the administrator's cannot be refused.
func (r *Runner) AdmitSettings(ctx context.Context, changed []settings.File) (err error) {
	for _, file := range changed {
		source := string(file.Scope) + "_settings"
		if file.Scope == settings.Managed {
			source = "policy_settings"
		}
		outcome := r.Fire(ctx, Event{Name: "ConfigChange", Target: source, Fields: map[string]any{"source": source, "file_path": file.Path}})
		if why := outcome.Objection(); why != "" {
			err = fmt.Errorf("a ConfigChange hook refuses the change to %s: %s", file.Path, why)
		}
	}
	if slices.ContainsFunc(changed, func(file settings.File) bool { return file.Scope == settings.Managed }) {
		return nil
	}
	return err
}
