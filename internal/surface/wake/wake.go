// Package wake says when a session that has a person goes on without a prompt.
package wake

import "github.com/rein/rein"

// A Rule lets a job that ends start a turn, unless it is Paused. Scheduled work always may.
type Rule struct{ Paused bool }

// Follow pauses after a turn of the model that was interrupted or has failed, until one goes
// well. It reports whether this was a turn that pauses.
func (r *Rule) Follow(ended rein.TurnEnded) bool {
	if ended.Local {
		return false
	}
	r.Paused = ended.Err != nil
	return r.Paused
}

// When returns a channel that is closed once the session should [rein.Session.Proceed].
func (r *Rule) When(session *rein.Session) <-chan struct{} {
	if r.Paused {
		return session.Due()
	}
	return session.Woken()
}
