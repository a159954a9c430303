package proc

import (
	"slices"
	"syscall"
	"time"
)

const (
	// killWait bounds the wait for killed processes: one that is stuck in the
	// kernel, or belongs to another user, may never go.
	killWait = 2 * time.Second
	// maxPause is the longest pause between two searches for survivors.
	maxPause = 50 * time.Millisecond
)

// Stop asks every process of the tree to end, kills those that are left after
// grace, and returns as soon as all are gone, or two seconds after the kill. It
// may be called at any time and more than once.
func (t *Tree) Stop(grace time.Duration) { StopAll(grace, t) }

// StopAll is [Tree.Stop] for many trees, at the cost of one.
func StopAll(grace time.Duration, trees ...*Tree) {
	for _, t := range trees {
		t.job.end()
	}
	defer func() {
		for _, t := range trees {
			t.untether()
		}
	}()
	// The search comes first, while parents are alive to vouch for their children.
	members := search(trees)
	if gone(trees, members) {
		return
	}
	signalAll(trees, members, syscall.SIGTERM)
	killAt := time.Now().Add(grace)
	for pause := time.Millisecond; time.Since(killAt) < killWait; pause = min(2*pause, maxPause) {
		time.Sleep(pause)
		if members = search(trees); gone(trees, members) {
			return
		}
		if time.Now().After(killAt) {
			signalAll(trees, members, syscall.SIGKILL)
		}
	}
}

func gone(trees []*Tree, members []entry) bool {
	return len(members) == 0 && !slices.ContainsFunc(trees, func(t *Tree) bool { return !t.isDone() })
}

// signalAll signals each process once: with its group where that is safe, since
// no fork can outrun a signal to a group, and otherwise by itself.
func signalAll(trees []*Tree, members []entry, sig syscall.Signal) {
	reached := map[int]bool{}
	for _, t := range trees {
		if t.signalRootGroup(sig) {
			reached[t.pid] = true
		}
	}
	for _, e := range members {
		if !reached[e.group] {
			signalMember(e.identity, sig)
		}
	}
}

// signalRootGroup does nothing once the root may have been reaped, for its
// number may then be another group's.
func (t *Tree) signalRootGroup(sig syscall.Signal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.root != nil && signalGroup(t.root, sig)
}
