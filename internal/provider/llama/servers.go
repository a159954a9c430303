package llama

import (
	"context"
	"sync"

	"github.com/rein/rein/internal/environ"
)

// Servers holds one server to a model, for any number of sessions.
// The zero value is ready, and it is safe for concurrent use.
type Servers struct {
	mu      sync.Mutex
	byModel map[string]*Server
	holders int
}

// Get returns the model's server, which it starts if need be. See [Start].
func (s *Servers) Get(ctx context.Context, model string, env environ.Env, progress func(string)) (*Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if server := s.byModel[model]; server != nil {
		return server, server.Revive(ctx, progress)
	}
	server, err := start(ctx, model, env, progress)
	if err != nil {
		return nil, err
	}
	if s.byModel == nil {
		s.byModel = map[string]*Server{}
	}
	s.byModel[model] = server
	return server, nil
}

// Hold keeps the servers running until every holder has released them.
func (s *Servers) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.holders--; s.holders == 0 {
			for _, server := range s.byModel {
				server.Stop()
			}
			s.byModel = nil
		}
	}
}
