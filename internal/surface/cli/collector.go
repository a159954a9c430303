package cli

import (
	"os"
	"runtime/debug"
	"time"
)

// startTime is how long collection is postponed.
const startTime = 75 * time.Millisecond

// collectSooner is for a process that holds many conversations. Its heap may then
// grow to one and a half times what is in use, and not to twice that.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(10*startTime, func() { debug.SetGCPercent(50) })
	}
}

// postponeCollection spares the start a garbage collection, which would find
// little to free, and with many skills costs a fifth of the time.
func postponeCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(400)
		time.AfterFunc(startTime, func() { debug.SetGCPercent(usual) })
	}
}
