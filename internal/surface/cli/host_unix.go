//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

func hasLostReader(out *os.File) bool {
	polled := []unix.PollFd{{Fd: int32(out.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
