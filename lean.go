package rein

import "github.com/rein/rein/internal/session/lean"

// isLean reports whether the conversation is to have the short prompt and few tools.
func (s *Session) isLean() bool {
	if s.role.IsFork() {
		return s.caller.builtIn.Lean
	}
	return lean.Suits(s.setup.Now().Settings, s.agent.Models[0])
}
