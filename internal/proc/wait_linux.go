package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit waits for a child to end without reaping it, so that its pid stays
// taken. It reports whether it could.
func awaitExit(pid int) bool { return pollForExit(pid) || hasExited(pid, 0) }

// pollForExit waits in the runtime's poller, which needs Linux 5.10. A wait in a system
// call holds a thread for each child, and keeps the scheduler's monitor busy.
func pollForExit(pid int) bool {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	conn, err := file.SyscallConn()
	if err != nil {
		return false
	}
	// One wake-up is enough: if it was not the end, the caller waits in the other way.
	var tries int
	var exited bool
	_ = conn.Read(func(uintptr) bool { // If it fails, exited says so.
		exited, tries = hasExited(pid, unix.WNOHANG), tries+1
		return exited || tries > 1
	})
	return exited
}

func hasExited(pid, options int) bool {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT|options, nil); !errors.Is(err, unix.EINTR) {
			return err == nil && info.Signo != 0
		}
	}
}
