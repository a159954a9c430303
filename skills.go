package rein

import (
	"context"
	"slices"

	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/setup"
)

// ReloadSkills reads the skills and commands again, and returns their names. It may be called from any goroutine.
func (s *Session) ReloadSkills() (names []string) {
	for _, one := range s.skills.Reload().Skills {
		names = append(names, one.Name)
	}
	return names
}

// openSkills starts to read the skills and commands, beside the steps that follow it.
func (s *Session) openSkills(context.Context, *setup.Setup) (err error) {
	host := skills.Host{Setup: s.setup, Plugins: s.plugins, SessionID: s.record.ID, Agent: s.agent, Gate: s.gate, Hooks: s.hooks, Workspace: s.workspace,
		Models: s.models, Role: s.role, Out: &s.out, Off: s.options.NoCommands, Only: s.options.Skills, Start: s.agents().StartSkill,
		IsLean: func() bool { return s.builtIn.Lean },
		Attach: func(ctx context.Context, prose string) []Block { return s.briefing.Attach(ctx, prose) }}
	var callers *skills.Kit
	if !s.isLead() {
		callers, host.IsRemote = s.caller.skills, s.place.Worker() != nil
	}
	s.skills, err = skills.Open(host, callers)
	return err
}

// preloadSkills gives a new conversation the skills of the agent's definition.
func (s *Session) preloadSkills(ctx context.Context) error {
	if len(s.agent.History()) > 0 {
		return nil
	}
	blocks, err := s.skills.Preload(ctx)
	for _, block := range blocks {
		if !slices.ContainsFunc(s.reminders, func(b Block) bool { return b.Text == block.Text }) { // A first prompt may have been refused.
			s.remind(block)
		}
	}
	return err
}
