package rein

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// maxDepth bounds the setting of how deep agents may start agents.
const maxDepth = 5

// agentTools returns the tools of delegation, unless the session is as deep as agents may go.
func (s *Session) agentTools() []tool.Tool {
	if s.depth() >= min(max(s.setup.Load().Settings.Int(settings.AgentDepth), 1), maxDepth) {
		return nil
	}
	offered := slices.DeleteFunc(s.agentKinds(), func(d *subagent.Definition) bool { return s.whyTypeIsDenied(d.Name) != "" })
	return []tool.Tool{subagent.Tool(offered, s.findDefinition, s.delegate), subagent.SendTool(s.sendToAgent)}
}

// agentKinds returns the session's definitions, and the fork, which needs none.
func (s *Session) agentKinds() []*subagent.Definition {
	kinds := slices.DeleteFunc(slices.Clone(s.definitions()), func(d *subagent.Definition) bool { return d.Name == subagent.Fork })
	return append(kinds, &subagent.Definition{Name: subagent.Fork, Description: "A copy of you that knows this whole conversation."})
}

// findDefinition overlooks capitals, as the rules do.
func (s *Session) findDefinition(name string) (found *subagent.Definition) {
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
	input, _ := json.Marshal(map[string]string{"subagent_type": name}) // Cannot fail.
	if d := s.gate.Policy().Decide(permission.Call{Tool: subagent.ToolName, Input: input, Effect: effect.Effect{Kind: effect.Session}}); d.Behavior == permission.Deny {
		return d.Reason
	}
	return ""
}

// admits reports whether the definitions of the agent, and of those above it, let it have a tool.
func (s *Session) admits(t tool.Tool) bool {
	return s.isLead() || s.assignment.definition.Admits(t) && s.assignment.caller.admits(t)
}

func (s *Session) selectsTools() bool {
	if s.isLead() {
		return false
	}
	d := s.assignment.definition
	return d.Tools != nil || d.DisallowedTools != nil || s.assignment.caller.selectsTools()
}

func (s *Session) isReadOnly() bool {
	return !s.isLead() && (s.assignment.definition.ReadOnly || s.assignment.caller.isReadOnly())
}

// agentsShare returns those of a subagent's built-in tools that it is to have.
func (s *Session) agentsShare(tools []tool.Tool) ([]tool.Tool, error) {
	tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !s.admits(t) || t.Name == "EnterPlanMode" || t.Name == "ExitPlanMode" })
	if s.isFork() {
		return mirror(s.assignment.caller.builtIn.tools, tools), nil
	}
	named := s.assignment.definition.Tools
	isServers := func(name string) bool { return strings.HasPrefix(name, "mcp__") }
	if len(named) > 0 && len(tools) == 0 && s.servers.private == nil && !slices.ContainsFunc(named, isServers) {
		return nil, fmt.Errorf("the session has none of the tools that %s names: %.300s", s.assignment.definition.Path, strings.Join(named, ", "))
	}
	for i := range tools {
		if slices.ContainsFunc(named, tools[i].IsNamed) {
			tools[i].Deferred, tools[i].Unlisted = false, false
		}
	}
	return tools, nil
}

// mirror returns tools that look to the model exactly like the original ones, so
// that its cache holds, and that work like their namesakes among own.
func mirror(original, own []tool.Tool) []tool.Tool {
	tools := slices.Clone(original)
	for i := range tools {
		tools[i].Prepare = func(json.RawMessage) (tool.Call, error) {
			return tool.Call{}, errors.New("a fork cannot use this tool: do without it, and say so in your report")
		}
		if j := slices.IndexFunc(own, func(t tool.Tool) bool { return t.Name == tools[i].Name }); j >= 0 {
			tools[i].Prepare = own[j].Prepare
		}
	}
	return tools
}

// readOnly returns the tool without the calls that may change something outside the session.
func readOnly(t tool.Tool) tool.Tool {
	prepare := t.Prepare
	t.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := prepare(input)
		if err == nil && !call.Concurrent && call.Effect.Kind != effect.Session {
			err = errors.New("you may only read, and this is not known to change nothing. Use Read, Grep, Glob, or plain commands such as ls and git log")
		}
		return call, err
	}
	return t
}
