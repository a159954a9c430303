//go:build unix

package search

import (
	"errors"
	"io"
	"syscall"
)

// maxInterruptions bounds the retries of a call that signals interrupt, as on network file systems.
const maxInterruptions = 100

// A descriptor is an open file. An [os.File] would offer each one to the poller,
// which costs a tenth of a search through many small files.
type descriptor int

// openNow opens a file so that neither this nor a read waits for events, as it
// would on a FIFO or some files in /proc.
func openNow(path string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

func (d descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return syscall.Read(int(d), p) })
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }

func uninterrupted(call func() (int, error)) (n int, err error) {
	for range maxInterruptions {
		if n, err = call(); !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	return n, err
}
