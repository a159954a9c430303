package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rein/rein/internal/fspath"
)

// systemArgs returns the options that do not depend on the layout. There is no
// --die-with-parent, which would deny a command its time to clean up: the
// helper ends the sandbox when rein is gone.
func systemArgs(rules Rules) []string {
	args := []string{"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL", "--dev", "/dev"}
	if rules.HostProc {
		return append(args, "--ro-bind", "/proc", "/proc")
	}
	return append(args, "--proc", "/proc")
}

// bwrapArgs returns the options that build the layout, and the mounts that the
// helper should then find.
func (r *Run) bwrapArgs() (args []string, mounts []mount, err error) {
	zones, held, err := r.hold(r.layout.zones)
	if err != nil {
		return nil, nil, err
	}
	var watched, first, rest, last []string
	for _, z := range r.layout.zones {
		if z.vacancy == watch && !slices.Contains(zones, z) {
			watched = append(watched, z.path)
		}
	}
	r.watch(watched)
	for _, z := range zones {
		options, m := r.mountOptions(z, zones, held), mount{Path: z.path}
		if z.access != hidden {
			if m.File, err = identify(options[1]); err != nil {
				return nil, nil, err
			}
		}
		mounts = append(mounts, m)
		switch {
		case z.path == "/":
			first = slices.Concat(options, rootLinks(z))
		case z.pinned && zones[0].access == readOnly:
			// A mount keeps its folder from being renamed even when a later mount
			// covers it. Covered, it does not keep files from being moved in and out.
			first = append(first, "--ro-bind", z.path, z.path)
		default:
			rest = append(rest, options...)
		}
		if options[0] == "--tmpfs" {
			last = append(last, "--remount-ro", z.path)
		}
	}
	return slices.Concat(first, systemArgs(r.rules), rest, last), mounts, nil
}

// rootLinks returns the options that keep /lib and its like, without which no
// program starts, in a root that is hidden.
func rootLinks(root zone) (options []string) {
	if root.access != hidden {
		return nil
	}
	for _, link := range []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64"} {
		if target, err := os.Readlink(link); err == nil {
			options = append(options, "--symlink", target, link)
		}
	}
	return options
}

func (r *Run) mountOptions(z zone, all []zone, held lease) []string {
	option, source := "--ro-bind", z.path
	switch {
	case z.access == writable && fspath.Contains("/dev", z.path) && !fspath.Contains("/dev/shm", z.path):
		option = "--dev-bind"
	case z.access == writable:
		option = "--bind"
	case z.access == hidden && !isDir(z.path):
		source = os.DevNull // Mounted like this, a device cannot be opened.
	case z.access == hidden && slices.ContainsFunc(all, func(inner zone) bool { return inner != z && fspath.Contains(z.path, inner.path) }):
		return []string{"--tmpfs", z.path}
	case z.access == hidden:
		source = r.scratch.sealed()
	case r.layout.hasRepo && held[z.path] != nil && isDir(z.path) && isUnused(z.path):
		source = r.scratch.ignored()
	}
	return []string{option, source, z.path}
}

// A mount is one that the helper must find in place. bubblewrap follows links,
// and another command could put one in a path after the layout was made.
type mount struct {
	Path string
	// File is zero for a mount that only hides.
	File fileID
}

type fileID struct{ Device, Inode uint64 }

// identify returns the file at an absolute path, following no link on the way.
func identify(path string) (fileID, error) {
	fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		if err == nil {
			parent := fd
			fd, err = unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			unix.Close(parent)
		}
	}
	var stat unix.Stat_t
	if err == nil {
		err = unix.Fstat(fd, &stat)
		unix.Close(fd)
	}
	if err != nil {
		return fileID{}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return fileID{uint64(stat.Dev), stat.Ino}, nil //nolint:unconvert // Its width depends on the processor.
}

func checkMounts(mounts []mount) error {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return err
	}
	const mountPoint = 4
	mounted := map[string]bool{}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > mountPoint {
			mounted[unescape.Replace(fields[mountPoint])] = true
		}
	}
	for _, m := range mounts {
		var file fileID
		if m.File != file {
			if file, err = identify(m.Path); err != nil {
				return err
			}
		}
		if !mounted[m.Path] || file != m.File {
			return fmt.Errorf("%s changed while the sandbox was being built; try again", m.Path)
		}
	}
	return nil
}
