package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	// tetherAfter spares the many short commands the cost of a second process.
	tetherAfter = 250 * time.Millisecond
	// lingerCheck is how often a lifeline is checked for a group that has gone.
	lingerCheck = 5 * time.Second
)

// watchScript waits for the end of its input, and then stops a process group.
const watchScript = `read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"`

// Tether has the root's process group end if this process is killed. Release must
// follow soon after the root's end.
//
// From a moment after the call until release, a watcher asks the group to end
// before it kills it. At other times, until the group is empty or stopped, Linux
// kills it outright, and other systems leave it. On Windows Tether does nothing.
func (t *Tree) Tether() (release func()) {
	t.mu.Lock()
	if t.lifeline == nil {
		t.lifeline = newLifeline(t.pid)
	}
	t.mu.Unlock()
	started := make(chan func(), 1)
	timer := time.AfterFunc(tetherAfter, func() { started <- t.watch() })
	return func() {
		if !timer.Stop() {
			(<-started)()
		}
		t.untetherOnceEmpty()
	}
}

func (t *Tree) untetherOnceEmpty() {
	t.withLifeline(func(l *lifeline) {
		if t.Lingers() {
			time.AfterFunc(lingerCheck, t.untetherOnceEmpty)
			return
		}
		l.cut()
		t.lifeline = nil
	})
}

func (t *Tree) untether() {
	t.withLifeline(func(l *lifeline) {
		l.cut()
		t.lifeline = nil
	})
}

// withLifeline calls use under the lock, if there is a lifeline.
func (t *Tree) withLifeline(use func(*lifeline)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lifeline != nil {
		use(t.lifeline)
	}
}

// watch starts a shell on a pipe that the system closes when this process dies.
func (t *Tree) watch() (stop func()) {
	if runtime.GOOS == "windows" {
		return func() {}
	}
	watched, held, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer watched.Close()
	watcher, err := Start(&exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", watchScript, strconv.Itoa(t.pid)},
		Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, Stdin: watched})
	if err != nil {
		held.Close()
		return func() {}
	}
	t.withLifeline((*lifeline).slacken)
	return func() {
		if t.withLifeline((*lifeline).tighten); watcher.signalRootGroup(syscall.SIGKILL) {
			<-watcher.Done()
		}
		held.Close()
	}
}
