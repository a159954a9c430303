package streamjson

// A place is a conversation's claim on one of the [Config.Places].
type place struct {
	isHeld bool
	// granted is not nil while the conversation stands in line. To receive from it is to hold a place.
	granted chan struct{}
}

// takePlace reports whether a turn may start. If one is due and may not, the conversation gets in line.
func (c *Conversation) takePlace() bool {
	places := c.config.Places
	switch {
	case places == nil:
		return true
	case !c.isTurnDue() && !c.isGone():
		c.leavePlace()
		return false
	case c.place.isHeld || c.place.granted != nil:
		return c.place.isHeld
	}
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
