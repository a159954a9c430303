package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rein/rein/internal/fspath"
)

// The versions of Landlock's ABI that brought each ability.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiNetwork  = 4
	abiScopes   = 6
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	// fileRights are those that apply to a file as well as to a folder.
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// ruleNetPort is the kernel's LANDLOCK_RULE_NET_PORT.
	ruleNetPort = 2
)

// landlockOrders list all that is allowed, for Landlock cannot deny a path
// inside one that it allows.
type landlockOrders struct {
	// List holds folders whose names, though not all of their files, can be read.
	Read, List, Write []string
	ProxyPort         int
}

// landlockABI returns zero if the kernel has no Landlock.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

func landlockGaps(abi int) []string {
	gaps := []string{"the names of denied files can be read, and the modes and times of all the user's files changed"}
	if abi < abiTruncate {
		gaps = append(gaps, "any of the user's files can be truncated (before Linux 6.2)")
	}
	if abi < abiNetwork {
		gaps = append(gaps, "TCP connections need not go through the proxy (before Linux 6.7)")
	} else {
		gaps = append(gaps, "the proxy's port number can be reached on any host")
	}
	if abi < abiScopes {
		gaps = append(gaps, "the user's other processes can be signalled (before Linux 6.12)")
	}
	return gaps
}

func newLandlockOrders(l *layout, proxyPort int) *landlockOrders {
	devices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm"}
	o := &landlockOrders{Read: slices.Clone(devices), Write: devices, List: []string{"/"}, ProxyPort: proxyPort}
	closed := []string{"/dev"} // It holds the user's terminals.
	for _, z := range l.zones {
		if z.access == hidden && fspath.Exists(z.path) {
			closed = append(closed, z.path)
		}
	}
	for _, z := range l.zones {
		if z.access != hidden && (z.path == "/" || l.accessAt(filepath.Dir(z.path)) == hidden) {
			o.allowAround(z.path, closed)
		}
		if z.access == writable && !z.pinned {
			o.Write = append(o.Write, z.path)
		}
	}
	return o
}

// allowAround lets all in path be read but what is closed, by naming its neighbours.
func (o *landlockOrders) allowAround(path string, closed []string) {
	switch {
	case slices.Contains(closed, path):
	case !slices.ContainsFunc(closed, func(c string) bool { return fspath.Contains(path, c) }):
		o.Read = append(o.Read, path)
	default:
		entries, _ := os.ReadDir(path) // What cannot be listed stays closed.
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink == 0 {
				o.allowAround(filepath.Join(path, entry.Name()), closed)
			}
		}
	}
}

// restrict confines the calling thread.
func (o *landlockOrders) restrict() error {
	abi := landlockABI()
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1} // All that the first version has.
	if abi >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiNetwork {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for rights, paths := range map[uint64][]string{
		readRights: o.Read, unix.LANDLOCK_ACCESS_FS_READ_DIR: o.List, attr.Handled_access_fs &^ readRights: o.Write,
	} {
		for _, path := range paths {
			allowPath(ruleset, path, rights)
		}
	}
	if abi >= abiNetwork {
		rule := struct{ rights, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(o.ProxyPort)}
		if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, ruleNetPort, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
			return errno
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allowPath reports no failure, which leaves the path closed: it may well have gone.
func allowPath(ruleset uintptr, path string, rights uint64) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
