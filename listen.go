package rein

import (
	"context"
	"iter"
)

// Listen yields what happens while no turn runs: the work and the questions of
// agents in the background. It ends with ctx or the session, and holds up no turn.
// Whatever it does not take comes in the next turn, after the [TurnStarted], so a
// caller that ranges over the two by turns gets every event in order.
func (s *Session) Listen(ctx context.Context) iter.Seq[Event] {
	return s.out.Listen(ctx, s.open.Done())
}
