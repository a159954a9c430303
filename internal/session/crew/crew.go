// Package crew runs a session's subagents: it starts them, relays their events, passes
// them messages, and reports how they ended. The session opens each as a [Child].
package crew

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/state/transcript"
)

// maxAgents is how many subagents of a session may be at work at once.
const maxAgents = 128

// A Crew is the subagents of a session, at every depth. It is safe for concurrent use.
type Crew struct {
	// These are of the user's own session.
	Setup  func() *setup.Setup
	Record *record.Record
	Out    *outbox.Outbox

	mu sync.Mutex
	// working are in the order in which they started.
	working []*Assignment
	// unrecorded are the agents that have ended, and that no transcript could bring back.
	unrecorded []*Member
}

// A Member is a subagent, through every stretch of its work.
type Member struct {
	transcript.Meta
	Definition *subagent.Definition
	// Team is nil unless it is a teammate.
	Team *team.Team
	// Conversation is what it goes on from, if its transcript does not hold that.
	Conversation *transcript.Conversation
	// Resumed is true if it has worked before.
	Resumed bool
	// Skill is set if its task is one, and ForHook, its model, if a hook has started it.
	Skill   *skills.Ready
	ForHook *provider.Model
}

// A Status is how an agent's work stands. The root package's AgentStatus describes its fields.
type Status struct {
	ID, CallID, Type, Name, Description, Model, Color, Transcript string
	Background                                                    bool
	Started                                                       time.Time
	Step                                                          string
	Calls                                                         int
	Usage                                                         message.Usage
	CostUSD                                                       float64
	Teammate                                                      bool
}

// MayBackground reports whether an agent may go on while its caller does.
func (c *Crew) MayBackground() bool {
	return !c.Setup().Env.IsSet("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")
}

func (m *Member) answersTo(parentID, idOrName string) bool {
	return m.ParentID == parentID && (m.ID == idOrName || m.Name == idOrName)
}

func (c *Crew) findUnrecorded(parentID, idOrName string) *Member {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range slices.Backward(c.unrecorded) {
		if m.answersTo(parentID, idOrName) {
			return new(*m)
		}
	}
	return nil
}

// deliver returns the assignment that a message is for, if there is one, and whether that took it.
func (c *Crew) deliver(parentID string, m subagent.Message) (_ *Assignment, took bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.working, func(a *Assignment) bool { return a.answersTo(parentID, m.To) })
	if i < 0 {
		return nil, false
	}
	a := c.working[i]
	if a.inbox != nil {
		a.inbox.Post(message.Text("The agent that you work for adds:\n" + message.Defuse(m.Text)))
	}
	return a, a.inbox != nil
}

func (c *Crew) enlist(a *Assignment) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.working) >= maxAgents {
		return fmt.Errorf("%d agents are at work, which is the limit: wait for some to end", maxAgents)
	}
	if slices.ContainsFunc(c.working, func(other *Assignment) bool { return other.ID == a.ID || a.Name != "" && other.Name == a.Name }) {
		return fmt.Errorf("the agent %s is at work already: choose another name, or use SendMessage", cmp.Or(a.Name, a.ID))
	}
	c.working = append(c.working, a)
	return nil
}

func (c *Crew) dismiss(a *Assignment) {
	const maxUnrecorded = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working = slices.DeleteFunc(c.working, func(other *Assignment) bool { return other == a })
	if a.Finished && a.Conversation != nil {
		c.unrecorded = slices.DeleteFunc(c.unrecorded, func(m *Member) bool { return m.ID == a.ID })
		c.unrecorded = append(c.unrecorded[max(len(c.unrecorded)+1-maxUnrecorded, 0):], a.Member)
	}
}

// Statuses describes the agents at work, in the order in which they started.
func (c *Crew) Statuses() (list []Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.working {
		status := a.status
		if a.isIdle {
			status.Step = team.Idle
		}
		list = append(list, status)
	}
	return list
}

// Stop ends the work of an agent at any depth, and reports whether there was one.
func (c *Crew) Stop(id string) bool {
	c.mu.Lock()
	i := slices.IndexFunc(c.working, func(a *Assignment) bool { return a.ID == id && a.inbox != nil })
	if i < 0 {
		c.mu.Unlock()
		return false
	}
	a := c.working[i]
	c.mu.Unlock()
	a.stop(errors.New("the user stopped it"))
	<-a.halted
	return true
}

// Detach moves the agents that the user's own session waits for to the background, and reports whether there were any.
func (c *Crew) Detach() (moved bool) {
	if !c.MayBackground() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.working {
		if a.ParentID == "" && !a.status.Background && a.status.CallID != "" {
			a.status.Background, moved = true, true
			close(a.detach)
		}
	}
	return moved
}

// ShowIdle notes which of the teammates wait for work.
func (c *Crew) ShowIdle(state *team.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.working {
		m, _ := state.Member(a.Name)
		a.isIdle = a.Team != nil && m.Status == team.Idle
	}
}
