package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// tetherAfter spares the many short commands the cost of a second process.
const tetherAfter = 250 * time.Millisecond

// watchScript waits for the end of its input, and then stops a process group.
const watchScript = `read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"`

// Tether has the root's process group end if this process is killed, from a moment
// after the call until release, which must follow soon after the root's end. It does
// nothing on Windows, or if the watcher cannot start.
func (t *Tree) Tether() (release func()) {
	started := make(chan func(), 1)
	timer := time.AfterFunc(tetherAfter, func() { started <- t.watch() })
	return func() {
		if !timer.Stop() {
			(<-started)()
		}
	}
}

// watch starts a shell on a pipe that the system closes when this process dies.
func (t *Tree) watch() (stop func()) {
	if runtime.GOOS == "windows" {
		return func() {}
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer watched.Close()
	watcher, err := Start(&exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", watchScript, strconv.Itoa(t.pid)},
		Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, Stdin: watched})
	return func() {
		if err == nil && watcher.signalRootGroup(syscall.SIGKILL) {
			<-watcher.Done()
		}
		lifeline.Close()
	}
}
