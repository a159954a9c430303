package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
)

// fromWindows reads a path pattern as a user of Windows writes it. C:\a\** becomes
// //c/a/**, and a backslash stays an escape only before a bracket or a brace.
func fromWindows(pattern string) string {
	pattern, isException := strings.CutPrefix(pattern, "!")
	var b strings.Builder
	for i := range len(pattern) {
		if pattern[i] == '\\' && strings.IndexAny(pattern[i+1:], "[]{}") != 0 {
			b.WriteByte('/')
		} else {
			b.WriteByte(pattern[i])
		}
	}
	pattern = b.String()
	if rest := strings.TrimLeft(pattern, "/"); len(rest) > 2 && rest[1:3] == ":/" {
		pattern = "//" + strings.ToLower(rest[:1]) + rest[2:]
	}
	if isException {
		return "!" + pattern
	}
	return pattern
}

// isForeign reports whether a path is a device of Windows's, or on a share that
// holds no working folder. The gate does not look at those.
func (p *Policy) isForeign(path string) bool {
	return fspath.IsRemote(path) && !slices.ContainsFunc(p.folders, func(folder string) bool {
		return strings.EqualFold(filepath.VolumeName(folder), filepath.VolumeName(path))
	})
}

// foreignPaths asks in every mode: \\localhost\c$ is another name for every file, and any other host gets the user's password hash.
func (p *Policy) foreignPaths(f *facts) *Decision {
	for _, t := range f.touches {
		if slices.ContainsFunc(t.paths, p.isForeign) {
			return &Decision{Behavior: Ask, NeedsUser: true, Reason: t.String() + ", a network or device path that no rule can be checked against"}
		}
	}
	return nil
}
