package roles

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/manual"
)

// maxDepth bounds the setting of how deep agents may start agents.
const maxDepth = 5

// A Role is the agent that a session is, below those that started it. Without a Name
// it is the user's plain session, and restricts nothing. It never changes once the session has opened.
type Role struct {
	subagent.Definition
	Catalog *Catalog
	// Policy returns the session's rules.
	Policy func() *permission.Policy
	// Caller is nil for the user's own session, whose Depth is zero.
	Caller *Role
	Depth  int
	// IsForHook is true of an agent that a hook has started.
	IsTeammate, IsForHook bool
	// MemoryDir is that of the agent which the user's own session runs as, if it has one.
	MemoryDir string
}

// Below returns the role of an agent that this one starts.
func (r *Role) Below(d *subagent.Definition, policy func() *permission.Policy) *Role {
	return &Role{Definition: *d, Catalog: r.Catalog, Policy: policy, Caller: r, Depth: r.Depth + 1}
}

// IsFork reports whether the agent is a copy of its caller.
func (r *Role) IsFork() bool { return r.Caller != nil && r.Name == subagent.Fork }

// OwnHooks returns those of the agent's definition.
func (r *Role) OwnHooks() extension.Definition {
	return extension.Definition{Origin: extension.Origin{Scope: r.Scope, Path: r.Path}, JSON: r.Hooks}
}

// MayDelegate reports whether the session is less deep than agents may go.
func (r *Role) MayDelegate() bool {
	return r.Depth < min(max(r.Catalog.Setup.Now().Settings.Int(settings.AgentDepth), 1), maxDepth)
}

// WhyDenied returns the reason for which no agent of a kind may start, or "".
func (r *Role) WhyDenied(name string) string {
	if r.Agents != nil && !slices.ContainsFunc(r.Agents, func(kind string) bool { return strings.EqualFold(kind, name) }) {
		return fmt.Sprintf("the agent %s may start only these types: %.300s", r.Name, strings.Join(r.Agents, ", "))
	}
	input, _ := json.Marshal(map[string]string{"subagent_type": name}) // Cannot fail.
	if d := r.Policy().Decide(permission.Call{Tool: subagent.ToolName, Input: input, Effect: effect.Effect{Kind: effect.Session}}); d.Behavior == permission.Deny {
		return d.Reason
	}
	return ""
}

// MayUse reports whether the definitions of the agent, and of those above it, let it have a tool.
func (r *Role) MayUse(t tool.Tool) bool {
	switch {
	case r.IsTeammate && teamwork.IsMembersTool(t.Name) && (r.Caller == nil || r.Caller.PassesOn(t)):
		return true
	case !r.Admits(t):
		return false
	case r.Caller == nil || r.IsForHook:
		return true
	case r.IsFork():
		return r.Caller.MayUse(t)
	}
	return r.Caller.PassesOn(t)
}

// PassesOn reports whether the agents that the session starts may have a tool. The
// main agent's list is only its own, since it may be there to make it delegate.
func (r *Role) PassesOn(t tool.Tool) bool {
	if r.Caller == nil {
		return !r.Forbids(t)
	}
	return r.MayUse(t)
}

// SelectsTools reports whether [Role.MayUse] could refuse any.
func (r *Role) SelectsTools() bool {
	return r.Tools != nil || r.DisallowedTools != nil || r.Caller != nil && r.Caller.SelectsTools()
}

// OnlyReads reports whether the agent, or one above it, may change nothing.
func (r *Role) OnlyReads() bool {
	return r.ReadOnly || r.Caller != nil && r.Caller.OnlyReads()
}

// Share returns those of a session's built-in tools that it is to have. A fork's look like its caller's.
func (r *Role) Share(all, callers []tool.Tool, hasOwnServers bool) ([]tool.Tool, error) {
	if r.Caller == nil && r.Name == "" {
		return all, nil
	}
	tools := slices.DeleteFunc(slices.Clone(all), func(t tool.Tool) bool {
		return !r.MayUse(t) || r.Caller != nil && (t.Name == "EnterPlanMode" || t.Name == "ExitPlanMode")
	})
	if r.IsFork() {
		return subagent.Mirror(callers, tools), nil
	}
	tools = append(tools, r.specialTools(all)...)
	named := r.Tools
	isServers := func(name string) bool { return strings.HasPrefix(name, "mcp__") }
	if len(named) > 0 && len(tools) == 0 && !hasOwnServers && !slices.ContainsFunc(named, isServers) {
		return nil, fmt.Errorf("the session has none of the tools that the agent %s names: %.300s", r.Name, strings.Join(named, ", "))
	}
	for i := range tools {
		if slices.ContainsFunc(named, tools[i].IsNamed) {
			tools[i].Deferred, tools[i].Unlisted = false, false
		}
	}
	return tools, nil
}

// specialTools returns what an agent gets besides the tools that it admits: the
// manual if it names that, and for its memory the file tools that its list lacks.
func (r *Role) specialTools(all []tool.Tool) (tools []tool.Tool) {
	dir := r.Policy().MemoryDir
	if slices.Contains(r.Tools, manual.ToolName) {
		tools = append(tools, manual.Tool(r.Catalog.Manual))
	}
	if r.Memory == "" || dir == "" {
		return tools
	}
	for _, t := range all {
		if slices.Contains([]string{"Read", "Write", "Edit"}, t.Name) && !r.Admits(t) && !r.Forbids(t) && (r.Caller == nil || r.Caller.PassesOn(t)) {
			tools = append(tools, subagent.Confined(t, dir))
		}
	}
	return tools
}
