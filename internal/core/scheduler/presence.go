package scheduler

import (
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/event"
)

// presenceLife is how long a sign of the user counts. A window keeps its focus when they walk away.
const presenceLife = 10 * time.Minute

type presence struct {
	// until is in seconds since 1970.
	until atomic.Int64
}

func (p *presence) isHere() bool { return now().Unix() < p.until.Load() }

// SetPresent takes a sign that the user is there, or has left. It never waits.
func (s *Scheduler) SetPresent(present bool) {
	var until int64
	if present {
		until = now().Add(presenceLife).Unix()
	}
	s.presence.until.Store(until)
}

// Watch refuses a question once it has waited for a while with the user away all the time.
func (s *Scheduler) Watch(q event.Question) {
	patience := s.host.Settings().Patience
	go func() {
		const looks = 10
		pace := time.NewTicker(patience / looks)
		defer pace.Stop()
		for away := 0; away < looks; {
			select {
			case <-q.Done:
				return
			case <-pace.C:
			}
			if away++; s.presence.isHere() {
				away = 0
			}
		}
		q.Answer(event.Answer{Unanswered: true})
	}()
}
