package rein

import (
	"context"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/setup"
)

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

// openCatalog starts to read the definitions, beside the steps that follow it.
func (s *Session) openCatalog(context.Context, *setup.Setup) (err error) {
	s.role.Catalog, err = roles.OpenCatalog(roles.Host{Setup: s.setup, Plugins: s.plugins, Hides: s.workspace.Hides, Notice: s.out.Notice, Manual: manualPages}, s.options.Agents)
	return err
}

// openRole comes after the gate, which guards the reading of definitions, and before all that uses it.
func (s *Session) openRole(ctx context.Context, loaded *setup.Setup) error {
	earlier := s.record.Conversation
	if err := s.role.Take(roles.Choice{Agent: s.options.Agent, HasMode: s.options.PermissionMode != "", Earlier: earlier}); err != nil || s.role.Name == "" {
		return err
	}
	if s.published.status.Agent = s.role.Name; len(earlier.Messages) == 0 {
		s.published.status.InitialPrompt = s.role.InitialPrompt
	}
	return s.openGate(ctx, loaded) // Again, with the agent's mode and memory.
}
