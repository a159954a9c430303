// Package version says which build of rein is running.
package version

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/rein/rein"

// stamp is the version of a release's archives. GoReleaser has the linker set it.
var stamp string

var running = sync.OnceValue(func() build {
	info, _ := debug.ReadBuildInfo()
	return read(stamp, cmp.Or(info, &debug.BuildInfo{}))
})

// String returns the version: 1.2.3 for a release, 1.2.4-dev for a commit after
// it, and 0.0.0-dev if the build knows of no release. It always starts with
// three numbers, which the Agent SDKs and readers of transcripts need.
func String() string { return running().number }

// Source returns words to put after the number, such as " from commit 0123456789ab,
// modified". It is empty if the build does not know its commit.
func Source() string { return running().source() }

// UserAgent returns rein's name in HTTP requests.
func UserAgent() string { return "rein/" + String() }

type build struct {
	number, commit string
	modified       bool
}

func (b build) source() string {
	switch {
	case b.commit == "":
		return ""
	case b.modified:
		return fmt.Sprintf(" from commit %.12s, modified", b.commit)
	}
	return fmt.Sprintf(" from commit %.12s", b.commit)
}

func read(stamp string, info *debug.BuildInfo) build {
	if info.Main.Path != module { // Another program uses the Go API, and the commit is that program's.
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return parse(cmp.Or(dependency.Replace, dependency).Version)
			}
		}
		return parse("")
	}
	b := parse(info.Main.Version)
	b.number = cmp.Or(stamp, b.number)
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.commit = setting.Value
		case "vcs.modified":
			b.modified = setting.Value == "true"
		}
	}
	return b
}

// parse reads a module's version. That of an untagged commit ends in a time and
// the commit, as in v1.2.4-0.20260131120000-0123456789ab.
func parse(version string) build {
	version, _, _ = strings.Cut(version, "+")
	number, known := strings.CutPrefix(version, "v")
	if !known {
		return build{number: "0.0.0-dev"}
	}
	parts := strings.FieldsFunc(number, func(r rune) bool { return r == '.' || r == '-' })
	if n := len(parts); n >= 5 && len(parts[n-2]) == len("20260131120000") {
		return build{number: strings.Join(parts[:3], ".") + "-dev", commit: parts[n-1]}
	}
	return build{number: number}
}
