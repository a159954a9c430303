package cli

import (
	"os"
	"runtime/debug"
	"time"
)

// How far the heap may grow beyond what is in use, in percent. Go's own figure is 100.
const (
	// startSlack spares the start a collection, which would find little to
	// free, and with many skills costs a fifth of the time.
	startSlack = 400
	// usualSlack trades CPU time, which a session that waits for a model has to spare, for memory.
	usualSlack = 75
	// serverSlack is for a process that holds many conversations.
	serverSlack = 50

	startTime = 75 * time.Millisecond
)

// tuneCollector sets the collector's slack for the start and for afterwards, unless the user has set it.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(startSlack)
		time.AfterFunc(startTime, func() { debug.SetGCPercent(usualSlack) })
	}
}

// collectSooner follows [tuneCollector] in a server.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(10*startTime, func() { debug.SetGCPercent(serverSlack) })
	}
}
