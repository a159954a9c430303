// Package proc starts a program as the root of a tree of processes, and ends
// the whole tree on request, the processes that left its group included.
//
// It keeps no process-wide state, and reads the process table only to list or
// stop a tree. On Linux and macOS a process is out of reach only if it has at
// once cleared its environment, left the tree's session and lost its parent, or
// if it belongs to another user. On Windows a tree is a job object. Elsewhere
// it is reached through its root.
package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// markerPrefix starts the name of the variable that every process of a tree
// inherits. The id is in the name so that a tree within a tree bears both.
const markerPrefix = "REIN_TREE_"

// defaultWaitDelay bounds the wait for pipes that descendants hold open.
const defaultWaitDelay = 500 * time.Millisecond

// A Tree is a process, its root, and all that descends from it. It is safe for
// concurrent use. Once the root has ended it holds no goroutine and, but for its
// job on Windows and the tether of what it left running, no descriptor.
type Tree struct {
	pid  int
	id   string
	job  *job
	done chan struct{}
	// code and err are set before done is closed.
	code int
	err  error

	mu sync.Mutex
	// root is nil from the moment at which its pid may be given to another
	// process, and ended is that moment, on the clock of the process table.
	root  *os.Process
	ended int64
	// known holds the members that the last search found.
	known []identity
	// lifeline is nil unless the tree is tethered.
	lifeline *lifeline
}

// A Process is a living member of a tree.
type Process struct {
	PID int
	// Command is its command line, as valid UTF-8.
	Command string
}

// Start starts cmd in a session of its own, with no controlling terminal, and
// adds a marker to its environment.
//
// The tree calls cmd.Wait, so the caller must not, and should read from an
// [os.Pipe] rather than cmd.StdoutPipe, which Wait closes. Output that goes to
// any other writer than a file is copied until cmd.WaitDelay (by default half a
// second) after the root has ended.
func Start(cmd *exec.Cmd) (*Tree, error) {
	if err := Vet(cmd); err != nil {
		return nil, err
	}
	t := &Tree{id: rand.Text(), done: make(chan struct{})}
	cmd.Env = append(cmd.Env, markerPrefix+t.id+"=1")
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = defaultWaitDelay
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	detach(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var err error
	if t.job, err = enclose(cmd.Process); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	t.pid, t.root = cmd.Process.Pid, cmd.Process
	go t.reap(cmd)
	return t, nil
}

func (t *Tree) reap(cmd *exec.Cmd) {
	defer close(t.done)
	if awaitExit(t.pid) {
		t.forgetRoot()
	}
	err := cmd.Wait()
	t.forgetRoot()
	if !errors.Is(err, exec.ErrWaitDelay) {
		t.err = err
	}
	t.code = exitCode(cmd.ProcessState)
}

func (t *Tree) forgetRoot() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.root != nil {
		t.root, t.ended = nil, tableClock()
	}
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Done is closed when the root has ended and been reaped. Its descendants may
// live on until [Tree.Stop].
func (t *Tree) Done() <-chan struct{} { return t.done }

func (t *Tree) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// ExitCode returns the root's status as a shell reports it, which is 128 plus
// the number of a fatal signal. It is -1 until Done.
func (t *Tree) ExitCode() int {
	if !t.isDone() {
		return -1
	}
	return t.code
}

// Err returns what cmd.Wait returned, such as an [exec.ExitError]. It is nil
// until Done.
func (t *Tree) Err() error {
	if !t.isDone() {
		return nil
	}
	return t.err
}

// Lingers reports whether the root's process group seems to have members. It
// costs one system call, and hints at whether [Tree.Alive] is worth its search.
func (t *Tree) Lingers() bool { return groupExists(t.pid) }

// Alive lists the tree's living processes in the order of their pids.
func (t *Tree) Alive() []Process {
	var alive []Process
	for _, e := range search([]*Tree{t}) {
		if !e.exiting {
			alive = append(alive, Process{e.pid, describe(e)})
		}
	}
	return alive
}
