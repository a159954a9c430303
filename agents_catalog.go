package rein

import (
	"github.com/rein/rein/internal/core/subagent"
)

// definitions returns the kinds of agent, one to a name. It may be called from any goroutine.
func (s *Session) definitions() []*subagent.Definition { return nil }

func (s *Session) agentTypes() (types []AgentType) {
	for _, d := range s.definitions() {
		types = append(types, AgentType{Name: d.Name, Description: d.Description, Model: d.Model})
	}
	return types
}
