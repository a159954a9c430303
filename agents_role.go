package rein

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// A mainRole is the agent that the user's own session runs as, less what does not
// apply there. The zero value is no agent, and changes nothing.
type mainRole struct {
	subagent.Definition
	memoryDir string
}

// openRole comes after the gate, which guards the reading of definitions, and before all that uses it.
func (s *Session) openRole(ctx context.Context, loaded *setup.Setup) error {
	name, source, byUser := s.chooseRole(loaded, s.options)
	if name == "" || serve.Asked(ctx) != nil || s.team.worker != nil {
		return nil
	}
	found, err := s.catalog.current().Find(name)
	if err == nil {
		s.role.Definition = *found
		s.role.Prompt, err = s.promptOf(found)
	}
	switch {
	case err == nil:
	case found == nil && name == role.None:
		return nil
	case s.options.Agent != "" || found != nil:
		return fmt.Errorf("%s: %w", source, err)
	default:
		s.out.Notice(plain.Text(fmt.Sprintf("The session does not run as the agent that %s names, since %v.", source, err)))
		return nil
	}
	r := &s.role
	if r.memoryDir, _ = s.agentMemory(found); r.Mode == string(permission.Bubble) || s.options.PermissionMode != "" {
		r.Mode = ""
	}
	if err := r.checkMode(loaded, byUser); err != nil {
		s.out.Notice(fmt.Sprintf("The session does not start in the mode of the agent %s, since %v.", r.Name, err))
		r.Mode = ""
	}
	if old := s.record.Conversation; old.Prefix != nil && old.Prefix.Agent == r.Name && old.Model != "" {
		r.Model = "" // It goes on with the one that it had.
	}
	if s.published.status.Agent = r.Name; len(s.record.Conversation.Messages) == 0 {
		s.published.status.InitialPrompt = r.InitialPrompt
	}
	return s.openGate(ctx, loaded) // Again, with the agent's mode and memory.
}

// chooseRole returns the agent's name, where that stands, and whether the user wrote it there.
func (s *Session) chooseRole(loaded *setup.Setup, options Options) (name, source string, byUser bool) {
	if options.Agent != "" {
		return options.Agent, "--agent", true
	}
	if entries := loaded.Settings.Entries(settings.Agent); len(entries) > 0 {
		name, source, byUser = entries[0].Text(), entries[0].Where(), !entries[0].File.Scope.OfProject()
	}
	for _, p := range s.plugins {
		if wanted := gjson.GetBytes(p.Settings, string(settings.Agent)).Str; name == "" && wanted != "" {
			name, source = wanted, "the plugin "+p.Name
			if own, err := s.catalog.current().Find(p.Name + ":" + wanted); err == nil {
				name = own.Name
			}
		}
	}
	if old := s.record.Conversation.Prefix; old != nil && old.Agent != name {
		return old.Agent, "its transcript", false
	}
	return name, source, byUser
}

// checkMode keeps a project from choosing, by way of an agent, a mode that its settings could not.
func (r *mainRole) checkMode(loaded *setup.Setup, byUser bool) error {
	mode := permission.Mode(r.Mode)
	if (mode == permission.Auto || mode == permission.Bypass) && (!byUser || r.Scope == skill.Project) {
		return fmt.Errorf("only you can choose %s: pass --permission-mode", mode)
	}
	return loaded.CheckMode(mode)
}

func (r *mainRole) origin() extension.Origin { return extension.Origin{Scope: r.Scope, Path: r.Path} }

func (s *Session) addRoleHooks() {
	if s.role.Hooks == nil {
		return
	}
	for _, problem := range s.hooks.Add(extension.Definition{Origin: s.role.origin(), JSON: s.role.Hooks}, "") {
		s.out.Notice(problem.Error() + ".")
	}
}

// systemPrompt puts the agent's in the place of rein's instructions. A replacement beats both.
func (r *mainRole) systemPrompt(env prompt.Environment, replacement *string, addition string) []string {
	parts := prompt.System(env, replacement, addition)
	if replacement == nil && r.Prompt != "" {
		parts[0] = r.Prompt + "\n\n" + subagent.Care
	}
	return parts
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
	switch name, _ := s.commandIn(in.Text); {
	case initial == "":
	case name != "": // A command must stay at the start.
		s.reminders = append(s.reminders, message.Text(initial))
	default:
		in.Text = strings.TrimSpace(initial + "\n\n" + in.Text)
	}
}
