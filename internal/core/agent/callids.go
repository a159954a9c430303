package agent

import (
	"crypto/rand"
	"sync"
)

// CallIDs are those that a session's agents have used. Some servers give every
// call the same one. The zero value is ready, and it is safe for concurrent use.
type CallIDs struct{ used sync.Map }

// claim returns the id, or a fresh one if it is empty or taken.
func (c *CallIDs) claim(id string) string {
	if _, taken := c.used.LoadOrStore(id, true); taken || id == "" {
		return c.claim("call_" + rand.Text())
	}
	return id
}

func (a *Agent) callIDs() *CallIDs {
	if a.CallIDs == nil {
		a.CallIDs = &CallIDs{}
	}
	return a.CallIDs
}
