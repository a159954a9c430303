package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/sandbox/proxy"
)

// Rules are what the settings ask of the sandbox at one moment. All paths are absolute.
type Rules struct {
	// Enabled turns the sandbox on. With Required, no command runs if it falls short.
	Enabled, Required bool
	// AllowEscape honours a call's wish to run outside.
	AllowEscape bool
	// Excludes, unless nil, reports whether a command is one of the Excluded, which always run outside.
	Excluded []string
	Excludes func(command, dir string) bool `json:"-"`
	// HostProc keeps the machine's /proc, for containers that forbid a fresh one.
	HostProc bool

	// Folders are the working folders, the first of which is the project's.
	Folders []string
	// AllFiles lifts every limit on files but Secrets.
	AllFiles              bool
	AllowWrite, DenyWrite []Pattern
	// Of a path's entries in these two, the narrowest decides.
	AllowRead, DenyRead []Pattern
	// Secrets are unreadable whatever else is allowed.
	Secrets []Pattern
	// SecretVars are taken out of a command's environment.
	SecretVars []string

	Hosts proxy.Rules
	// Sockets and LocalBinding are understood only by Seatbelt.
	Sockets                  []string
	AllSockets, LocalBinding bool
}

// Unreadable returns a test of whether commands are kept from reading a file, as the disk is now.
func (r Rules) Unreadable() func(path string) bool {
	l := newLayout(Rules{AllFiles: r.AllFiles, AllowRead: r.AllowRead, DenyRead: r.DenyRead, Secrets: r.Secrets}, "", scratch{}, nil)
	return func(path string) bool {
		// A search that was cut short may have missed it.
		return l.accessAt(path) == hidden || l.gaps != nil && slices.ContainsFunc(slices.Concat(r.DenyRead, r.Secrets), func(p Pattern) bool { return p.covers(path) })
	}
}

// A Pattern names files, and all that lies below them.
type Pattern struct {
	// Base is the file itself or, if there is a Glob, the folder in which that starts.
	Base, Glob string
	// Matches, unless nil, has the last word on whether a path fits Glob.
	Matches func(path string) bool `json:"-"`
}

// Paths returns patterns that name exactly these paths.
func Paths(paths ...string) []Pattern {
	patterns := make([]Pattern, len(paths))
	for i, path := range paths {
		patterns[i].Base = path
	}
	return patterns
}

// Glob returns the pattern for a slash-separated glob that starts in a folder.
func Glob(folder, glob string) Pattern {
	segments := strings.Split(glob, "/")
	for len(segments) > 0 && isLiteral(segments[0]) {
		folder, segments = filepath.Join(folder, segments[0]), segments[1:]
	}
	return Pattern{Base: folder, Glob: strings.TrimSuffix(strings.Join(segments, "/"), "/")}
}

func isLiteral(glob string) bool { return !strings.ContainsAny(glob, `*?[{\`) }

func (p Pattern) isPath() bool { return p.Glob == "" || p.Glob == "**" }

// fits matches a path that lies at rel below the base.
func (p Pattern) fits(path, rel string) bool {
	if p.Matches != nil {
		return p.Matches(path)
	}
	return doublestar.MatchUnvalidated(p.Glob, filepath.ToSlash(rel))
}

// covers reports whether a glob fits a path, or a folder that holds it.
func (p Pattern) covers(path string) bool {
	for ; !p.isPath() && path != p.Base; path = filepath.Dir(path) {
		if rel, isBelow := fspath.Below(p.Base, path); !isBelow || p.fits(path, rel) {
			return isBelow
		}
	}
	return false
}

// topLevel returns the one path that a pattern such as **/name is surely meant for, or "".
func (p Pattern) topLevel() string {
	name := strings.TrimSuffix(strings.TrimPrefix(p.Glob, "**/"), "/**")
	if path := filepath.Join(p.Base, name); isLiteral(name) && p.fits(path, name) {
		return path
	}
	return ""
}

// innermost returns the deepest of the folders that holds path, or "".
func innermost(path string, folders []string) (found string) {
	for _, folder := range folders {
		if len(folder) > len(found) && fspath.Contains(folder, path) {
			found = folder
		}
	}
	return found
}

// either returns a variable that is spelt in upper or in lower case.
func either(env environ.Env, name string) string {
	if value := env.Get(name); value != "" {
		return value
	}
	return env.Get(strings.ToLower(name))
}
