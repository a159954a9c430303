// Package extension holds what hooks, skills, MCP servers and language servers
// have in common: where each comes from, and how a broken one is reported. The
// kinds themselves live in the folders below.
package extension

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tidwall/gjson"
)

// An Origin is where a part was defined.
type Origin struct {
	// Scope is managed, flag, local, project, user, plugin or bundled.
	Scope string
	// Path names the file, with a line if that is known, or the flag.
	Path string
	// Plugin is nil unless the part is a plugin's.
	Plugin *Plugin
}

// A Definition is JSON that defines parts of one kind.
type Definition struct {
	Origin
	JSON json.RawMessage
}

// A Problem is a part that is broken. It fails alone: the session goes on.
type Problem struct {
	Path string
	Err  error
}

// ProblemIn returns the problem of a file, whose error may name it already.
func ProblemIn(path string, err error) Problem {
	if pathErr, ok := err.(*fs.PathError); ok && pathErr.Path == path { //nolint:errorlint // What wraps one has more to say.
		err = pathErr.Err
	} else if rest, found := strings.CutPrefix(err.Error(), path+": "); found {
		err = errors.New(rest)
	}
	return Problem{path, err}
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %v", p.Path, p.Err) }
func (p Problem) Unwrap() error { return p.Err }

// Repeats reports whether an object has a key more than once, so that one value would be lost.
func Repeats(object gjson.Result, key string) bool {
	count := 0
	for name := range object.ForEach {
		if name.Str == key {
			count++
		}
	}
	return count > 1
}
