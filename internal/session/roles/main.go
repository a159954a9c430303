package roles

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/role"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/transcript"
)

// This file lets the user's own session run as an agent.

// A Choice is what bears on that as the session opens.
type Choice struct {
	// Agent is the option, and HasMode true if the user has chosen a permission mode.
	Agent   string
	HasMode bool
	// Earlier is the conversation that is resumed, or an empty one.
	Earlier *transcript.Conversation
}

// Take makes the role that of the agent which the choice, the settings or a plugin name,
// less what does not apply to the user's own session. It may be none.
func (r *Role) Take(choice Choice) error {
	loaded := r.Catalog.Setup.Now()
	name, source, byUser := r.choose(loaded, choice)
	if name == "" {
		return nil
	}
	found, err := r.Catalog.Current().Find(name)
	if err == nil {
		r.Definition = *found
		r.Prompt, err = r.Catalog.Prompt(found)
	}
	switch {
	case err == nil:
	case found == nil && name == role.None:
		return nil
	case choice.Agent != "" || found != nil:
		return fmt.Errorf("%s: %w", source, err)
	default:
		r.Catalog.Notice(plain.Text(fmt.Sprintf("The session does not run as the agent that %s names, since %v.", source, err)))
		return nil
	}
	if r.MemoryDir, _ = r.Catalog.Memory(found); r.Mode == string(permission.Bubble) || choice.HasMode {
		r.Mode = ""
	}
	if err := r.checkMode(loaded, byUser); err != nil {
		r.Catalog.Notice(fmt.Sprintf("The session does not start in the mode of the agent %s, since %v.", r.Name, err))
		r.Mode = ""
	}
	if old := choice.Earlier; old.Prefix != nil && old.Prefix.Agent == r.Name && old.Model != "" {
		r.Model = "" // It goes on with the one that it had.
	}
	return nil
}

// choose returns the agent's name, where that stands, and whether the user wrote it there.
func (r *Role) choose(loaded *setup.Setup, choice Choice) (name, source string, byUser bool) {
	if choice.Agent != "" {
		return choice.Agent, "--agent", true
	}
	if entries := loaded.Settings.Entries(settings.Agent); len(entries) > 0 {
		name, source, byUser = entries[0].Text(), entries[0].Where(), !entries[0].File.Scope.OfProject()
	}
	for _, p := range r.Catalog.Plugins {
		if wanted := gjson.GetBytes(p.Settings, string(settings.Agent)).Str; name == "" && wanted != "" {
			name, source = wanted, "the plugin "+p.Name
			if own, err := r.Catalog.Current().Find(p.Name + ":" + wanted); err == nil {
				name = own.Name
			}
		}
	}
	if old := choice.Earlier.Prefix; old != nil && old.Agent != name {
		return old.Agent, "its transcript", false
	}
	return name, source, byUser
}

// checkMode keeps a project from choosing, by way of an agent, a mode that its settings could not.
func (r *Role) checkMode(loaded *setup.Setup, byUser bool) error {
	mode := permission.Mode(r.Mode)
	if (mode == permission.Auto || mode == permission.Bypass) && (!byUser || r.Scope == skill.Project) {
		return fmt.Errorf("only you can choose %s: pass --permission-mode", mode)
	}
	return loaded.CheckMode(mode)
}

// System returns the system prompt, with the main agent's in the place of rein's instructions. A replacement beats both.
func (r *Role) System(env prompt.Environment, replacement *string, addition string) []string {
	parts := prompt.System(env, replacement, addition)
	if replacement == nil && r.Caller == nil && r.Prompt != "" {
		parts[0] = r.Prompt + "\n\n" + subagent.Care
	}
	return parts
}

// MainAgent returns the name of the agent that the user's own session runs as, and "" in a subagent.
func (r *Role) MainAgent() string {
	if r.Caller != nil {
		return ""
	}
	return r.Name
}
