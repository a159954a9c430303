package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/frontmatter"
	"github.com/rein/rein/internal/fspath"
)

const (
	// maxRuleEntries bounds the walk of all rules folders, which may link to anywhere.
	maxRuleEntries = 10_000
	// maxExpansions bounds what a glob's braces stand for, since each is tried in turn.
	maxExpansions = 1000
)

// A pathRule waits until a file that its globs match is touched.
type pathRule struct {
	file  File
	info  os.FileInfo
	from  origin
	base  string
	globs []string
}

// loadRules reads the Markdown files below a folder, by name. Their globs start at base.
func (l *Loader) loadRules(folder, base string, from origin) {
	if !fspath.IsDir(folder) {
		return
	}
	target := fspath.Real(folder)
	if l.ruleFolders[target] {
		return
	}
	if l.escapes(folder, from) {
		l.refuse(folder, errLeavesProject)
		return
	}
	l.ruleFolders[target] = true // This ends a loop of links.
	for _, name := range l.ruleNames(folder) {
		path := filepath.Join(folder, name)
		info, err := os.Lstat(path)
		isPlain := err == nil && info.Mode().IsRegular()
		if isMarkdown(name) {
			l.loadRule(path, base, from, isPlain)
		}
		if !isPlain {
			l.loadRules(path, base, from)
		}
	}
}

func (l *Loader) ruleNames(folder string) []string {
	room := maxRuleEntries - l.budget.ruleEntries
	if room < 0 {
		return nil
	}
	names, err := List(folder, room+1)
	if l.budget.ruleEntries += len(names); len(names) > room {
		err = fmt.Errorf("the rules folders hold more than %d entries", maxRuleEntries)
	}
	if err != nil {
		l.refuse(folder, err)
		return nil
	}
	return names
}

func (l *Loader) loadRule(path, base string, from origin, isPlain bool) {
	place := from
	if isPlain { // It is no link, so it lies in its folder, which was found not to escape.
		place.within = ""
	}
	text, info := l.read(path, Rule, place)
	if info == nil {
		return
	}
	fields, body := frontmatter.Parse(text)
	if fields.Fault != nil {
		l.config.Notice(fmt.Sprintf("The rule in %s applies to all files: %v.", path, fields.Fault))
	}
	file, globs := File{Path: path, Text: body, Kind: Rule, Scope: from.scope}, fields.List("paths")
	if len(globs) == 0 || slices.Equal(globs, []string{"**"}) {
		l.add(file, info, from)
		return
	}
	file.Scope = strings.Join(globs, ", ")
	globs = slices.DeleteFunc(globs, func(glob string) bool {
		if !usable(glob) {
			l.config.Notice(fmt.Sprintf("The glob %.80q in %s matches nothing: its brackets must pair up, and its braces give at most %d choices.", glob, path, maxExpansions))
		}
		return !usable(glob)
	})
	l.budget.files-- // It counts once it is due.
	l.waiting = append(l.waiting, pathRule{file, info, from, base, globs})
}

// wake loads the waiting rules that are due.
func (l *Loader) wake(due func(pathRule) bool) {
	l.waiting = slices.DeleteFunc(l.waiting, func(rule pathRule) bool {
		if !due(rule) {
			return false
		}
		if err := l.countFile(); err != nil {
			l.refuse(rule.file.Path, err)
		} else {
			l.add(rule.file, rule.info, rule.from)
		}
		return true
	})
}

func (r pathRule) covers(path string) bool { return Covers(r.base, r.globs, path) }

// Covers reads globs as the lines of a .gitignore in base: the last that matches decides.
func Covers(base string, globs []string, path string) bool {
	rest, ok := fspath.Below(base, path)
	if !ok {
		return false
	}
	rest = filepath.ToSlash(rest)
	for _, glob := range slices.Backward(globs) {
		if glob, negated := strings.CutPrefix(glob, "!"); mayMatch(glob, rest) && usable(glob) && matches(glob, rest) {
			return !negated
		}
	}
	return false
}

// mayMatch is a quick test: the path holds each plain piece of the glob that comes before any bracket or brace.
func mayMatch(glob, path string) bool {
	if i := strings.IndexAny(glob, `[{\`); i >= 0 {
		glob = glob[:i]
	}
	for piece := range strings.FieldsFuncSeq(glob, func(c rune) bool { return c == '*' || c == '?' || c == '/' }) {
		if piece != "." && !strings.Contains(path, piece) {
			return false
		}
	}
	return true
}

func matches(glob, path string) bool {
	if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	// Web frameworks name folders [id], so brackets also stand for themselves.
	literal := strings.ReplaceAll(strings.ReplaceAll(glob, "[", `\[`), "]", `\]`)
	for _, glob := range slices.Compact([]string{glob, literal}) {
		if doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path) {
			return true
		}
	}
	return false
}

// usable reports whether a glob is well formed, and quick to match.
func usable(glob string) bool {
	expansions := 1
	for _, group := range strings.Split(glob, "{")[1:] {
		if expansions *= strings.Count(group, ",") + 1; expansions > maxExpansions {
			return false
		}
	}
	return doublestar.ValidatePattern(glob)
}
