//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

func detach(attr *syscall.SysProcAttr) { attr.Setsid, attr.Setpgid = true, false }

// Jobs and batch files are Windows's.
type job struct{}

func enclose(*os.Process) (*job, error) { return nil, nil }
func (*job) end()                       {}
func wrapBatch(*exec.Cmd) error         { return nil }

func groupExists(group int) bool { return syscall.Kill(-group, 0) == nil }

func signalGroup(root *os.Process, sig syscall.Signal) bool {
	// Where awaitExit cannot hold the pid, this is the sign that it was reaped.
	if root.Signal(syscall.Signal(0)) != nil || syscall.Kill(-root.Pid, sig) != nil {
		return false
	}
	if sig == syscall.SIGTERM { // A stopped process must run to act on it.
		_ = syscall.Kill(-root.Pid, syscall.SIGCONT)
	}
	return true
}

// signalMember takes a handle on the process, which on Linux outlasts the reuse
// of its pid, and only then checks that it is the one that was meant.
func signalMember(id identity, sig syscall.Signal) {
	p, err := os.FindProcess(id.pid)
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // It cannot fail on Unix.
	if now, ok := readEntry(id.pid); !ok || now.identity != id {
		return
	}
	if p.Signal(sig) == nil && sig == syscall.SIGTERM {
		_ = p.Signal(syscall.SIGCONT)
	}
}
