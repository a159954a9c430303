package rein

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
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
func (s *Session) openRole(ctx context.Context, loaded *setup.Setup, options Options) error {
	name, source, byUser := s.chooseRole(loaded, options)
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
	case options.Agent != "" || found != nil:
		return fmt.Errorf("%s: %w", source, err)
	default:
		s.notice(plain.Text(fmt.Sprintf("The session does not run as the agent that %s names, since %v.", source, err)))
		return nil
	}
	r := &s.role
	if r.memoryDir, _ = s.agentMemory(found); r.Mode == string(permission.Bubble) || options.PermissionMode != "" {
		r.Mode = ""
	}
	if err := r.checkMode(loaded, byUser); err != nil {
		s.notice(fmt.Sprintf("The session does not start in the mode of the agent %s, since %v.", r.Name, err))
		r.Mode = ""
	}
	if old := s.stored.conversation; old.Prefix != nil && old.Prefix.Agent == r.Name && old.Model != "" {
		r.Model = "" // It goes on with the one that it had.
	}
	if s.published.status.Agent = r.Name; len(s.stored.conversation.Messages) == 0 {
		s.published.status.InitialPrompt = r.InitialPrompt
	}
	return s.openGate(ctx, loaded, options) // Again, with the agent's mode and memory.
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
	if old := s.stored.conversation.Prefix; old != nil && old.Agent != name {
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

// tune fills in what the caller has left open. A model without a provider is for [Session.takeRoleModel].
func (r *mainRole) tune(options Options) Options {
	if options.Effort = cmp.Or(options.Effort, r.Effort); strings.Contains(r.Model, "/") {
		options.Model = cmp.Or(options.Model, r.Model)
	}
	return options
}

// takeRoleModel follows one of Anthropic's names only in a session that would use Anthropic anyway.
func (s *Session) takeRoleModel(ctx context.Context, options Options) error {
	own := s.agent.Models[0].Name
	if s.role.Model == "" || options.Model != "" || !setup.IsClaude(own) {
		return nil
	}
	model, err := s.connect(ctx, setup.Beside(own, s.role.Model))
	if err != nil {
		return fmt.Errorf("the model of the agent %s: %w", s.role.Name, err)
	}
	s.agent.Models[0] = model
	return nil
}

func (s *Session) addRoleHooks() {
	if s.role.Hooks == nil {
		return
	}
	for _, problem := range s.hooks.Add(extension.Definition{Origin: s.role.origin(), JSON: s.role.Hooks}, "") {
		s.notice(problem.Error() + ".")
	}
}

// addRoleServers adds the agent's own, whose tools it then has. None replaces a server of the session.
func (s *Session) addRoleServers(loaded *setup.Setup, entries []config.Server, problems []extension.Problem) ([]config.Server, []extension.Problem) {
	if s.role.OwnServers == nil {
		return entries, problems
	}
	own, failed := loaded.AgentServers(extension.Definition{Origin: s.role.origin(), JSON: s.role.OwnServers})
	for _, server := range own {
		if s.role.Tools != nil {
			s.role.Tools = slices.Concat(s.role.Tools, []string{mcp.RuleFor(server.Name)})
		}
		if !slices.ContainsFunc(entries, func(other config.Server) bool { return other.Name == server.Name }) {
			entries = append(entries, server)
		}
	}
	return entries, append(problems, failed...)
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
		s.notice(fmt.Sprintf("The agent %s goes on, though %v.", s.role.Name, err))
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
