package rein

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// maxDepth bounds the setting of how deep agents may start agents.
const maxDepth = 5

// agentTools returns the tools of delegation, unless the session is as deep as agents may go.
func (s *Session) agentTools() []tool.Tool {
	if !s.mayDelegate() {
		return nil
	}
	offered := slices.DeleteFunc(s.agentKinds(), func(d *subagent.Definition) bool { return s.whyTypeIsDenied(d.Name) != "" })
	return []tool.Tool{subagent.Tool(offered, s.findDefinition, s.delegate), subagent.SendTool(s.sendMessage)}
}

func (s *Session) mayDelegate() bool {
	return s.depth() < min(max(s.setup.Now().Settings.Int(settings.AgentDepth), 1), maxDepth)
}

// definition returns the kind of agent that the session is. That of a plain one is zero.
func (s *Session) definition() *subagent.Definition {
	if s.isLead() {
		return &s.role.Definition
	}
	return s.assignment.definition
}

// agentKinds returns the session's definitions, and the fork, which needs none.
func (s *Session) agentKinds() []*subagent.Definition {
	return append(slices.Clone(s.definitions()), &subagent.Definition{Name: subagent.Fork, Description: "A copy of you that knows this whole conversation."})
}

// findDefinition overlooks capitals, as the rules do. It also finds one that has been written since the start.
func (s *Session) findDefinition(name string) *subagent.Definition {
	if found := s.knownDefinition(name); found != nil {
		return found
	}
	s.catalog.reload()
	return s.knownDefinition(name)
}

func (s *Session) knownDefinition(name string) (found *subagent.Definition) {
	for _, d := range s.agentKinds() {
		if d.Name == name {
			return d
		} else if found == nil && strings.EqualFold(d.Name, name) {
			found = d
		}
	}
	return found
}

// whyTypeIsDenied returns the reason for which no agent of a kind may start, or "".
func (s *Session) whyTypeIsDenied(name string) string {
	if d := s.definition(); d.Agents != nil && !slices.ContainsFunc(d.Agents, func(kind string) bool { return strings.EqualFold(kind, name) }) {
		return fmt.Sprintf("the agent %s may start only these types: %.300s", d.Name, strings.Join(d.Agents, ", "))
	}
	input, _ := json.Marshal(map[string]string{"subagent_type": name}) // Cannot fail.
	if d := s.gate.Policy().Decide(permission.Call{Tool: subagent.ToolName, Input: input, Effect: effect.Effect{Kind: effect.Session}}); d.Behavior == permission.Deny {
		return d.Reason
	}
	return ""
}

// admits reports whether the definitions of the agent, and of those above it, let it have a tool.
func (s *Session) admits(t tool.Tool) bool {
	switch {
	case s.isTeammate() && teamwork.IsMembersTool(t.Name) && (s.isLead() || s.assignment.caller.passesOn(t)):
		return true
	case !s.definition().Admits(t):
		return false
	case s.isLead() || s.isForHook():
		return true
	case s.isFork():
		return s.assignment.caller.admits(t)
	}
	return s.assignment.caller.passesOn(t)
}

// passesOn reports whether the agents that the session starts may have a tool. The
// main agent's list is only its own, since it may be there to make it delegate.
func (s *Session) passesOn(t tool.Tool) bool {
	if s.isLead() {
		return !s.role.Forbids(t)
	}
	return s.admits(t)
}

func (s *Session) selectsTools() bool {
	d := s.definition()
	return d.Tools != nil || d.DisallowedTools != nil || !s.isLead() && s.assignment.caller.selectsTools()
}

func (s *Session) isReadOnly() bool {
	return s.definition().ReadOnly || !s.isLead() && s.assignment.caller.isReadOnly()
}

// agentsShare returns those of an agent's built-in tools that it is to have.
func (s *Session) agentsShare(all []tool.Tool) ([]tool.Tool, error) {
	tools := slices.DeleteFunc(slices.Clone(all), func(t tool.Tool) bool {
		return !s.admits(t) || !s.isLead() && (t.Name == "EnterPlanMode" || t.Name == "ExitPlanMode")
	})
	if s.isFork() {
		return subagent.Mirror(s.assignment.caller.builtIn.tools, tools), nil
	}
	tools = append(tools, s.specialTools(all)...)
	named := s.definition().Tools
	isServers := func(name string) bool { return strings.HasPrefix(name, "mcp__") }
	if len(named) > 0 && len(tools) == 0 && !s.servers.HasPrivate() && !slices.ContainsFunc(named, isServers) {
		return nil, fmt.Errorf("the session has none of the tools that the agent %s names: %.300s", s.definition().Name, strings.Join(named, ", "))
	}
	for i := range tools {
		if slices.ContainsFunc(named, tools[i].IsNamed) {
			tools[i].Deferred, tools[i].Unlisted = false, false
		}
	}
	return tools, nil
}
