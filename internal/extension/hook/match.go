package hook

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/rein/rein/internal/safety/permission"
)

const (
	maxMatcherBytes = 4096
	matchTimeout    = 250 * time.Millisecond
)

// A matcher chooses among an event's targets. The zero value takes them all.
type matcher struct {
	// names are the exact targets or, for FileChanged, the files to watch.
	names   []string
	pattern *regexp2.Regexp
	// broken takes nothing.
	broken bool
}

func newMatcher(event, text string) (matcher, error) {
	if text == "" || text == "*" || !traitsOf(event).has(targeted) {
		return matcher{}, nil
	}
	if len(text) > maxMatcherBytes {
		return matcher{broken: true}, fmt.Errorf("its matcher is longer than %d bytes", maxMatcherBytes)
	}
	text = strings.ReplaceAll(text, "\u00a0", " ") // It would make a pattern of a list.
	separators, marks := "|,", "_- "
	if event == "FileChanged" || event == "StopFailure" {
		separators, marks = "|", "_"
	}
	isPattern := strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(separators+marks, c)
	})
	var m matcher
	if !isPattern || event == "FileChanged" {
		m.names = strings.Split(strings.ReplaceAll(text, separators[len(separators)-1:], "|"), "|")
		for i, name := range m.names {
			m.names[i] = strings.TrimSpace(name)
		}
	}
	if !isPattern {
		return m, nil
	}
	var err error
	if m.pattern, err = regexp2.Compile(text, regexp2.ECMAScript); err != nil {
		return matcher{broken: true}, fmt.Errorf("its matcher is neither a list of names nor a regular expression: %w", err)
	}
	m.pattern.MatchTimeout = matchTimeout
	return m, nil
}

// checkTools finds a name that no tool has, such as bash, unless Bash stands beside it.
func (m matcher) checkTools() error {
	for _, name := range m.names {
		hasTwin := slices.ContainsFunc(m.names, func(other string) bool { return other != name && strings.EqualFold(other, name) })
		if _, err := permission.ParseRule(name, permission.Deny, permission.Source{}); err != nil && name != "" && !hasTwin {
			return fmt.Errorf("has %.80q: %w", name, errors.Unwrap(err))
		}
	}
	return nil
}

func (m matcher) matches(target string) bool {
	isNamed := func(name string) bool {
		return name != "" && filepath.Base(name) == target || name == "Task" && target == "Agent"
	}
	switch {
	case m.broken:
		return false
	case slices.ContainsFunc(m.names, isNamed):
		return true
	case m.pattern == nil:
		return m.names == nil
	}
	matched, err := m.pattern.MatchString(target)
	return matched || err != nil // A guard must not be skipped because its matcher is slow.
}
