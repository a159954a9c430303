package proc

import "golang.org/x/sys/unix"

// A lifeline has the kernel signal a process group when this process dies, in
// whatever way. It is a pipe that carries nothing: as the first end is closed,
// the group that owns the other is signalled. A parent-death signal would reach
// only the root, and would come as soon as the thread that started it ended.
//
// Its ends are bare descriptors, since the finalizer of a file would set it off.
type lifeline [2]int

// newLifeline returns nil if it cannot make one. Its signal is SIGKILL.
func newLifeline(group int) *lifeline {
	l := new(lifeline)
	if unix.Pipe2(l[:], unix.O_CLOEXEC) != nil {
		return nil
	}
	if !l.set(unix.F_SETOWN, -group) || !l.set(unix.F_SETSIG, int(unix.SIGKILL)) || !l.set(unix.F_SETFL, unix.O_ASYNC) {
		l.cut()
		return nil
	}
	return l
}

// set is for both ends, as either may be closed first.
func (l *lifeline) set(command, value int) bool {
	_, first := unix.FcntlInt(uintptr(l[0]), command, value)
	_, second := unix.FcntlInt(uintptr(l[1]), command, value)
	return first == nil && second == nil
}

// slacken has it only wake the group, while something gentler is to end that.
func (l *lifeline) slacken() { l.set(unix.F_SETSIG, int(unix.SIGCONT)) }
func (l *lifeline) tighten() { l.set(unix.F_SETSIG, int(unix.SIGKILL)) }

// cut closes it without a signal.
func (l *lifeline) cut() {
	l.set(unix.F_SETOWN, 0)
	unix.Close(l[0])
	unix.Close(l[1])
}
