package permission

import (
	"errors"

	"golang.org/x/sys/unix"
)

// surelyLacksLinks reports whether no part of a clean absolute path is a link. The
// kernel says so in one call, where asking about each part would double the time
// of a search under a Read rule.
func surelyLacksLinks(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd) // It was never open for reading or writing.
	}
	// A link before the part that is missing would have given ELOOP.
	return err == nil || errors.Is(err, unix.ENOENT)
}
