package rein

import (
	"context"

	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/confine"
	"github.com/rein/rein/internal/setup"
)

// askHost asks the user about a host that no list names. Between turns nobody can be asked.
func (s *Session) askHost(ctx context.Context, host string) (allowed bool) {
	if s.worker != nil {
		return s.worker.AskHost(ctx, host)
	}
	emit := s.out.Turn()
	return emit != nil && s.gate.AskHost(ctx, host, emit).Behavior == permission.Allow
}

// openSandbox runs before the gate exists, which only commands will need.
func (s *Session) openSandbox(context.Context, *setup.Setup) error {
	s.sandbox = confine.New(confine.Host{Setup: s.setup.Now, Policy: s.policy, AskHost: s.askHost, Out: &s.out})
	s.cleanups = append(s.cleanups, s.sandbox.Box.Close)
	return s.sandbox.Survey()
}
