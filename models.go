package rein

import "github.com/rein/rein/internal/provider"

// mainModel returns the model of the main conversation. Any goroutine may call it.
func (s *Session) mainModel() *provider.Model {
	s.published.mu.Lock()
	defer s.published.mu.Unlock()
	if len(s.published.models) == 0 { // The session is opening.
		return s.agent.Models[0]
	}
	return s.published.models[0]
}
