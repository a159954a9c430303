package streamjson

import (
	"slices"

	"github.com/rein/rein"
)

// A place is a conversation's claim on one of the [Config.Places].
type place struct {
	isHeld bool
	// granted is not nil while the conversation stands in line. To receive from it is to hold a place.
	granted chan struct{}
}

// A pause is the time for which a turn has given up its place.
type pause struct {
	// over is closed when the turn has a place again, and ended when it needs none.
	over  chan struct{}
	ended <-chan struct{}
}

// takePlace reports whether a turn may start. If one is due and may not, the conversation gets in line.
func (c *Conversation) takePlace() bool {
	switch {
	case c.config.Places == nil:
		return true
	case !c.isTurnDue() && !c.isGone():
		c.leavePlace()
		return false
	}
	return c.claimPlace()
}

// lendPlace frees a turn's place while it waits for a person, who may be away for
// hours. Once it has its answers, the turn stands in line again.
func (c *Conversation) lendPlace() {
	if c.config.Places == nil || !c.inTurn() {
		return
	}
	holdsUp := func(a *ask) bool { return a.isForUser() && (a.question == nil || c.endsWithTurn(a.question.AgentID)) }
	switch paused := c.paused.Load(); {
	case slices.ContainsFunc(c.asks.open, holdsUp):
		if c.leavePlace(); paused == nil {
			c.paused.Store(&pause{make(chan struct{}), c.work.done})
		}
	case paused != nil && c.claimPlace():
		c.paused.Store(nil)
		close(paused.over)
	}
}

// steer is [rein.Options.Steer], and so comes before each further request of a turn. It keeps that back during a pause.
func (c *Conversation) steer() []rein.Input {
	if paused := c.paused.Load(); paused != nil {
		select {
		case <-paused.over:
		case <-paused.ended:
			return nil
		}
	}
	return c.queue.steer()
}

// claimPlace reports whether the conversation has one. If not, it is in line.
func (c *Conversation) claimPlace() bool {
	if c.place.isHeld || c.place.granted != nil {
		return c.place.isHeld
	}
	places := c.config.Places
	select {
	case places <- struct{}{}:
		c.place.isHeld = true
	default:
		c.place.granted = make(chan struct{})
		go standInLine(places, c.place.granted, c.life.Done())
	}
	return c.place.isHeld
}

func standInLine(places chan struct{}, granted chan<- struct{}, ended <-chan struct{}) {
	select {
	case places <- struct{}{}:
	case <-ended:
		return
	}
	select {
	case granted <- struct{}{}:
	case <-ended:
		<-places
	}
}

// leavePlace is called after every turn, so that a busy conversation goes to the end of the line.
func (c *Conversation) leavePlace() {
	if c.place.isHeld {
		c.place.isHeld = false
		<-c.config.Places
	}
}
