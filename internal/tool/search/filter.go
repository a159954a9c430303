package search

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxGlobBytes = 4096
	// maxGlobs bounds what the braces in one call expand to.
	maxGlobs = 1024
)

// A filter chooses files by their paths below the root of a search.
type filter struct {
	// The last glob that matches a file decides. If none does, the file passes
	// only if all of them are negated.
	globs []glob
	// names, if there are any, are globs of which a file's name must match one.
	names []string
}

// A glob is a pattern without braces, split at its slashes.
type glob struct {
	negated  bool
	segments []string
}

// newGlob reads a pattern without braces. Unless it is anchored or holds a
// slash, it matches a name at any depth. A final slash means all in the folder.
func newGlob(pattern string, anchored, negated bool) glob {
	g := glob{negated: negated}
	if !anchored && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	if pattern == "" || strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	for segment := range strings.SplitSeq(pattern, "/") {
		if segment != "" && segment != "." {
			g.segments = append(g.segments, segment)
		}
	}
	return g
}

// accepts reports whether a file passes.
func (f filter) accepts(file string) bool {
	name := path.Base(file)
	if f.names != nil && !slices.ContainsFunc(f.names, func(pattern string) bool { return matchName(pattern, name) }) {
		return false
	}
	passes := true
	for _, g := range slices.Backward(f.globs) {
		if g.matches(file, name) {
			return !g.negated
		}
		passes = passes && g.negated
	}
	return passes
}

// enters reports whether a folder may hold files that pass. A negated glob that
// matches the folder excludes all of it.
func (f filter) enters(dir string) bool {
	wanted, allNegated := false, true
	for _, g := range f.globs {
		if g.negated && g.matches(dir, path.Base(dir)) {
			return false
		}
		wanted = wanted || !g.negated && g.leadsThrough(dir)
		allNegated = allNegated && g.negated
	}
	return wanted || allNegated
}

// matches reports whether the glob matches a path whose last element is name.
// A final ** stands for at least that element.
func (g glob) matches(file, name string) bool {
	last := len(g.segments) - 1
	if last < 0 || !matchName(g.segments[last], name) {
		return false
	}
	parents := g.segments
	if parents[last] != "**" {
		parents = parents[:last]
	}
	return matchFolders(parents, file[:len(file)-len(name)])
}

// matchFolders matches segments against folders, each of which ends in a slash.
// Only the latest ** is ever retried, which is enough and keeps the time in bounds.
func matchFolders(segments []string, folders string) bool {
	next, retry, resume := 0, -1, ""
	for folders != "" {
		name, rest, _ := strings.Cut(folders, "/")
		switch {
		case next < len(segments) && segments[next] == "**":
			next++
			retry, resume = next, folders
		case next < len(segments) && matchName(segments[next], name):
			next, folders = next+1, rest
		case retry >= 0:
			_, resume, _ = strings.Cut(resume, "/")
			next, folders = retry, resume
		default:
			return false
		}
	}
	return !slices.ContainsFunc(segments[next:], func(segment string) bool { return segment != "**" })
}

// leadsThrough reports whether the glob may match something below dir.
func (g glob) leadsThrough(dir string) bool {
	segments := g.segments
	for name := range strings.SplitSeq(dir, "/") {
		if len(segments) > 0 && segments[0] == "**" {
			return true
		}
		if len(segments) < 2 || !matchName(segments[0], name) {
			return false
		}
		segments = segments[1:]
	}
	return true
}

// matchName also lets a pattern match its own text, for folders such as [id].
func matchName(pattern, name string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok && !strings.ContainsAny(suffix, `*?[{\`) {
		return strings.HasSuffix(name, suffix) // Most globs are like *.go.
	}
	return pattern == name || doublestar.MatchUnvalidated(pattern, name)
}

// expandBraces checks a pattern and returns the patterns without braces that it
// stands for.
func expandBraces(pattern string) ([]string, error) {
	if len(pattern) > maxGlobBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxGlobBytes)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, errors.New(`a bracket or brace has no partner; put \ before one that stands for itself`)
	}
	var expanded []string
	for pending := []string{pattern}; len(pending) > 0; pending = pending[1:] {
		pattern := pending[0]
		open := indexOutside(pattern, "{")
		if open < 0 {
			expanded = append(expanded, pattern)
			continue
		}
		inner := pattern[open+1:]
		end := indexOutside(inner, "}")
		if end < 0 {
			return nil, errors.New("a brace is not closed")
		}
		for _, choice := range splitOutside(inner[:end], ",") {
			pending = append(pending, pattern[:open]+choice+inner[end+1:])
		}
		if len(expanded)+len(pending)-1 > maxGlobs {
			return nil, fmt.Errorf("its braces stand for more than %d patterns", maxGlobs)
		}
	}
	return expanded, nil
}

// indexOutside returns the index of the first of chars that is neither escaped
// nor inside brackets or braces, or -1.
func indexOutside(pattern, chars string) int {
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case depth == 0 && strings.IndexByte(chars, c) >= 0:
			return i
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	return -1
}

func splitOutside(pattern, separators string) (parts []string) {
	for {
		i := indexOutside(pattern, separators)
		if i < 0 {
			return append(parts, pattern)
		}
		parts, pattern = append(parts, pattern[:i]), pattern[i+1:]
	}
}
