// Package subagent is delegation as the model sees it: the kinds of agent, the
// tools that start and address them, and what they report. Each agent is the same
// loop with other arguments, which package crew and the root package supply.
package subagent

import "encoding/json"

// The kinds of agent that a call gets by not choosing, and by asking for a copy of its caller.
const (
	General = "general-purpose"
	Fork    = "fork"
)

// A Definition is a kind of agent. It never changes, and holds nothing that its
// origin is not trusted with.
type Definition struct {
	// Description tells the model when to use it, and Prompt is its system prompt.
	Name, Description, Prompt string
	// Scope is managed, flag, project, user, plugin or bundled. Path names the file or the flag.
	Scope, Path string
	// ReadPrompt, unless nil, gives the prompt of one that is not kept in memory.
	ReadPrompt func() (string, error)

	// Tools, unless nil, are all that it gets, and DisallowedTools those that it
	// does not. Each is a tool's name, or mcp__server for all of a server's.
	Tools, DisallowedTools []string
	// Agents, unless nil, are the only kinds that it may start.
	Agents []string
	// ReadOnly refuses whatever may change something, as plan mode does.
	ReadOnly bool
	// NoInstructions leaves out CLAUDE.md and its like.
	NoInstructions bool

	// Model and Effort are empty for the caller's own.
	Model, Effort string
	// Mode is a permission mode, "bubble", or empty for the caller's.
	Mode     string
	MaxTurns int
	// Background is true if it never holds up its caller.
	Background bool
	// Isolation is "worktree", "remote" or empty.
	Isolation string
	Color     string

	// Skills are put in force before it starts.
	Skills []string
	// Hooks is an object of events, or nil. They run while it does.
	Hooks json.RawMessage
	// Servers name MCP servers of the session that it needs. OwnServers is an
	// object of servers by name, which only it gets, or nil.
	Servers    []string
	OwnServers json.RawMessage
	// Memory is "user", "project", "local" or empty.
	Memory string
	// InitialPrompt opens a session whose main agent it is.
	InitialPrompt string
}

// SystemPrompt returns the prompt, wherever it is kept.
func (d *Definition) SystemPrompt() (string, error) {
	if d.ReadPrompt == nil {
		return d.Prompt, nil
	}
	return d.ReadPrompt()
}
