package role

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
)

const (
	maxNameChars        = 128
	maxDescriptionBytes = 4096
)

var errServers = errors.New("its mcpServers must be a list, each item a server's name or NAME: {its entry}")

// A header is a definition as it was written, in YAML or in JSON.
type header struct {
	Description, Prompt, InitialPrompt                 scalar
	Model, Effort, PermissionMode, MaxTurns            scalar
	Background, Isolation, Color, Memory, OmitClaudeMd scalar
	// Tools is nil if the key is missing.
	Tools, DisallowedTools, Skills words
	Hooks                          map[string]any
	MCPServers                     any
}

// role fails only if the agent cannot be told from others, or would lose a guard.
// Any other value that makes no sense is passed over, with a note.
func (h *header) role(name string, origin extension.Origin) (*Role, error) {
	expand := func(text scalar) string { return origin.Plugin.ExpandForModel(strings.TrimSpace(string(text))) }
	r := &Role{Definition: subagent.Definition{Name: plain.Line(name, maxNameChars), Scope: origin.Scope, Path: origin.Path,
		Description: plain.Text(expand(h.Description)), Prompt: expand(h.Prompt), InitialPrompt: expand(h.InitialPrompt), Skills: h.Skills}}
	switch {
	case r.Name == "":
		return nil, errors.New("it has no name: add one to its header")
	case origin.Plugin == nil && strings.Contains(r.Name, ":"):
		return nil, fmt.Errorf("its name, %q, has a colon, which marks the agents of plugins: rename it", r.Name)
	case r.Name == subagent.Fork:
		return nil, errors.New("its name, fork, means a copy of the caller: rename it")
	case r.Description == "":
		return nil, errors.New("it has no description: add one that says when to use it")
	case len(r.Description) > maxDescriptionBytes:
		r.Description = clip.Head(r.Description, maxDescriptionBytes) + "…"
		r.notef("only the first %d bytes of its description are used", maxDescriptionBytes)
	}
	r.setTools(h.Tools, h.DisallowedTools)
	r.setModel(string(h.Model))
	r.Effort = r.choose("effort", h.Effort, provider.Efforts()...)
	r.Isolation = r.choose("isolation", h.Isolation, "worktree", "remote")
	r.Memory = r.choose("memory", h.Memory, "user", "project", "local")
	if strings.EqualFold(string(h.PermissionMode), "manual") {
		h.PermissionMode = scalar(permission.Default)
	}
	r.Mode = r.choose("permissionMode", h.PermissionMode, append(permission.Modes(), string(permission.Bubble))...)
	r.Background, r.NoInstructions = r.isTrue("background", h.Background), r.isTrue("omitClaudeMd", h.OmitClaudeMd)
	r.Color = strings.ToLower(plain.Line(string(h.Color), maxNameChars))
	if turns, err := strconv.Atoi(string(h.MaxTurns)); err == nil && turns > 0 {
		r.MaxTurns = turns
	} else if h.MaxTurns != "" {
		r.notef("maxTurns is %.40q, which is passed over: write a whole number above zero", h.MaxTurns)
	}
	return r, cmp.Or(r.setHooks(h.Hooks), r.setServers(h.MCPServers))
}

func (r *Role) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Errorf(format, args...))
}

// choose returns the choice that a value names in any case, or "".
func (r *Role) choose(key string, value scalar, choices ...string) string {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, string(value)) }); i >= 0 {
		return choices[i]
	}
	if !slices.Contains([]string{"", "inherit", "none", "false"}, strings.ToLower(string(value))) {
		r.notef("%s is %.40q, which is passed over: choose one of %s", key, value, strings.Join(choices, ", "))
	}
	return ""
}

func (r *Role) isTrue(key string, value scalar) bool {
	is, ok := frontmatter.ParseBool(string(value))
	if !ok && value != "" {
		r.notef("%s is %.40q, which is passed over: write true or false", key, value)
	}
	return is
}

func (r *Role) setModel(name string) {
	switch lower := strings.ToLower(name); {
	case lower == "inherit":
	case strings.ContainsAny(name, " \t\n,") || plain.Line(name, maxNameChars) != name:
		r.notef("%.80q is not a model's id, so the agent runs on its caller's: write an alias such as sonnet, or an id", name)
	case strings.ContainsAny(name, "/-:"):
		r.Model = name
	default:
		r.Model = lower // An alias.
	}
}

// setTools reads lists that may hold rules. Only Agent(KIND, …) keeps what is in its parentheses.
func (r *Role) setTools(allowed, disallowed []string) {
	if allowed != nil {
		r.Tools = []string{}
	}
	isAll := false
	for _, entry := range allowed {
		name, inner := cutTool(entry)
		switch {
		case name == "*" || strings.EqualFold(name, "all") || strings.EqualFold(name, "inherit"):
			isAll = true
		case name == "Agent" && inner != "":
			r.Agents = append(r.Agents, permission.SplitList(inner)...)
		case inner != "":
			r.notef("tools has %.80q, which gives it the whole tool: limit that with permission rules", entry)
		}
		if !slices.Contains(r.Tools, name) {
			r.Tools = append(r.Tools, name)
		}
	}
	if isAll {
		r.Tools = nil
	}
	for _, entry := range disallowed {
		name, inner := cutTool(entry)
		if r.DisallowedTools = append(r.DisallowedTools, name); inner != "" {
			r.notef("disallowedTools has %.80q, which takes away the whole tool: deny a part of it with a permission rule", entry)
		}
	}
}

// cutTool splits Tool(inner). All of a server's tools are mcp__server, and all of a tool has no inner.
func cutTool(entry string) (name, inner string) {
	name, inner, _ = strings.Cut(entry, "(")
	if inner = strings.TrimSpace(strings.TrimSuffix(inner, ")")); inner == "*" {
		inner = ""
	}
	if name == "Task" {
		name = "Agent"
	} else if name != "mcp__*" {
		name = strings.TrimSuffix(name, "__*")
	}
	return name, inner
}

func (r *Role) setHooks(events map[string]any) (err error) {
	if len(events) == 0 {
		return nil
	}
	if r.Hooks, err = json.Marshal(events); err != nil {
		return fmt.Errorf("its hooks must be a map of events: %w", err)
	}
	return nil
}

// setServers also takes one map of servers, or names with commas, for a list.
func (r *Role) setServers(value any) (err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	own := map[string]any{}
	for _, item := range items {
		switch item := item.(type) {
		case nil:
		case string:
			r.Servers = append(r.Servers, permission.SplitList(item)...)
		case map[string]any:
			maps.Copy(own, item)
		default:
			return errServers
		}
	}
	if len(own) == 0 {
		return nil
	}
	if r.OwnServers, err = json.Marshal(own); err != nil {
		return fmt.Errorf("%w: %w", errServers, err)
	}
	return nil
}
