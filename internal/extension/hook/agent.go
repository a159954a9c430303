package hook

import (
	"context"
	"slices"

	"github.com/rein/rein/internal/extension"
)

// An Agent is a subagent, as hooks are told of it.
type Agent struct {
	ID, Type, Transcript string
	// Hooks are its own. They run only for it and for the agents that it starts.
	Hooks extension.Definition
}

// Child returns the runner of a subagent, in which every hook of this one runs
// too. It needs no closing: what it starts ends with the session's runner.
func (r *Runner) Child(host Host, agent Agent) (*Runner, []extension.Problem) {
	child := &Runner{family: r.family, parent: r, agent: agent, host: host, dir: host.Dir(), CallMCP: r.CallMCP, OwnerMCP: r.OwnerMCP}
	child.watch.turn = make(chan struct{}, 1)
	r.mu.Lock()
	child.promptID = r.promptID
	r.mu.Unlock()
	if agent.Hooks.JSON == nil {
		return child, nil
	}
	handlers := parse(agent.Hooks)
	for _, h := range handlers {
		h.key += agent.Hooks.Path
	}
	return child, child.install(handlers, func() { child.added = handlers })
}

// activeFor lists the hooks of an event. It is called with mu held.
func (r *Runner) activeFor(name string) []*handler {
	switch {
	case r.parent == nil:
		return r.active[name]
	case name == "FileChanged" || name == "CwdChanged": // They are about the user's own place.
		return nil
	case name == "SubagentStop":
		return slices.Concat(r.parent.activeFor(name), r.active[name], r.active["Stop"])
	}
	return slices.Concat(r.parent.activeFor(name), r.active[name])
}

// StartAgent fires SubagentStart, and leaves its context for the agent's first request.
func (r *Runner) StartAgent(ctx context.Context) {
	r.Tell(r.Fire(ctx, Event{Name: "SubagentStart", Target: r.agent.Type}).Context)
}

// stopEvent is Stop or, in a subagent, SubagentStop.
func (r *Runner) stopEvent() Event {
	if r.parent == nil {
		return Event{Name: "Stop", Fields: map[string]any{}}
	}
	return Event{Name: "SubagentStop", Target: r.agent.Type, Fields: map[string]any{"agent_transcript_path": r.agent.Transcript}}
}
