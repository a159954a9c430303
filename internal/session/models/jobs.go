package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// Small returns the model for small jobs. It follows the main one to another provider.
func (s *Source) Small() (*provider.Model, error) {
	if s.Main == nil { // A hook may ask a model, though the session has none.
		return s.Connect(s.Life, cmp.Or(s.Setup().Settings.Text(settings.SmallModel), "haiku"))
	}
	main := s.Main()
	if name := s.Setup().SmallModel(main.Name); name != "" {
		return s.Shared(s.Life, name)
	}
	return main, nil
}

// ForHook returns the model that a hook asks. One that was written for Claude
// gets the small model, if the user has no way to Claude.
func (s *Source) ForHook(ctx context.Context, name string) (*provider.Model, error) {
	if name == "" {
		return s.Small()
	}
	main := Unasked
	if s.Main != nil {
		main = s.Main().Name
	}
	beside := setup.Beside(main, name)
	model, err := s.Shared(ctx, cmp.Or(beside, name))
	if beside == "" && errors.Is(err, setup.ErrNoKey) {
		return s.Small()
	}
	return model, err
}

// Planner returns the agent's StandIn: the model for plan mode, while that lasts.
func (s *Source) Planner(a *agent.Agent, gate *permission.Gate) func(context.Context) *provider.Model {
	var told string
	tellOnce := func(text string) {
		if text != told {
			told = text
			s.Notice(text)
		}
	}
	return func(ctx context.Context) *provider.Model {
		own := a.Models[0]
		name := cmp.Or(s.Setup().Settings.Text(settings.PlanModel), own.PlansWith)
		if name == "" || gate.Policy().Mode != permission.Plan {
			told = ""
			return nil
		}
		model, err := s.Shared(ctx, name)
		switch {
		case err != nil:
			tellOnce(fmt.Sprintf("%s makes the plan, since %.80s cannot be used: %v.", own.Name, name, err))
			return nil
		case model.Name == own.Name:
			return nil
		}
		tellOnce(fmt.Sprintf("%s makes the plan; %s goes on after it.", model.Name, own.Name))
		return model
	}
}

// ForAgent chooses a subagent's model. A model's word cannot send the work to
// another provider, and Anthropic's names mean nothing in a session on one.
func (s *Source) ForAgent(ctx context.Context, own *provider.Model, definition *subagent.Definition, asked string) (*provider.Model, error) {
	loaded := s.Setup()
	if definition.Name == subagent.Fork { // Another could not use the cache.
		return own, nil
	}
	if prefix, _, hasProvider := strings.Cut(asked, "/"); hasProvider && !strings.HasPrefix(own.Name, prefix+"/") {
		return nil, fmt.Errorf("a call cannot choose another provider than the session's, as %.80q does: leave the model out", asked)
	}
	usable := func(name string) string {
		if name == "inherit" {
			return name
		}
		return setup.Beside(own.Name, name)
	}
	name := cmp.Or(loaded.Env.Get("CLAUDE_CODE_SUBAGENT_MODEL"), usable(asked), usable(definition.Model), loaded.Settings.Text(settings.SubagentModel))
	if name == "" || name == "inherit" {
		return own, nil
	}
	return s.Shared(ctx, name)
}

// Reasoning takes each choice from what is asked, else the environment, else the settings.
func (s *Source) Reasoning(askedEffort string, askedTokens *int) (r provider.Reasoning, _ error) {
	loaded := s.Setup()
	for _, effort := range []string{askedEffort, loaded.Env.Get("CLAUDE_CODE_EFFORT_LEVEL"), loaded.Settings.Text(settings.EffortLevel)} {
		if slices.Contains(provider.Efforts(), effort) {
			r.Effort = effort
			break
		} else if effort != "" && effort != "auto" {
			s.Notice(fmt.Sprintf("The effort %.40q is ignored: choose one of %s.", effort, strings.Join(provider.Efforts(), ", ")))
		}
	}
	const unset = -1
	tokens, err := loaded.Env.Int("MAX_THINKING_TOKENS", unset)
	if askedTokens != nil {
		tokens = *askedTokens
	}
	r.ThinkingOff = tokens == 0 || tokens == unset && !loaded.Settings.Bool(settings.AlwaysThinking, true)
	r.ThinkingBudget = max(tokens, 0)
	return r, err
}
