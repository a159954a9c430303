package rein

import "github.com/rein/rein/internal/core/remote"

// followHome ends the opening of a worker's own session.
func (s *Session) followHome(link *remote.Link) {
	link.Attach(s.agent)
	own := s.workspace.Hides
	s.workspace.Hides = func(path string) bool { return own(path) || link.Hides(path) }
}
