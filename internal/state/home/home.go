// Package home knows the layout of the folder in which rein keeps its state.
// It is Claude Code's; what only rein understands is under rein/.
package home

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"github.com/rein/rein/internal/environ"
)

// A Dir is the absolute path of that folder. It need not exist.
type Dir string

// Find returns $REIN_CONFIG_DIR, else $CLAUDE_CONFIG_DIR, else ~/.claude.
func Find(env environ.Env) (Dir, error) {
	dir := cmp.Or(env.Get("REIN_CONFIG_DIR"), env.Get("CLAUDE_CONFIG_DIR"), "~/.claude")
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		if env.Home() == "" {
			return "", errors.New("HOME is not set, so rein has nowhere to keep its state: set HOME or REIN_CONFIG_DIR")
		}
		dir = filepath.Join(env.Home(), rest)
	}
	dir, err := filepath.Abs(dir)
	return Dir(dir), err
}

// Settings returns the path of the user's settings file.
func (d Dir) Settings() string { return filepath.Join(string(d), "settings.json") }

// Own returns a path in the part that only rein understands.
func (d Dir) Own(names ...string) string {
	return filepath.Join(append([]string{string(d), "rein"}, names...)...)
}

// Tasks returns the folder of a session's task list.
func (d Dir) Tasks(sessionID string) string { return filepath.Join(string(d), "tasks", sessionID) }

// Schedule returns the file of a session's scheduled prompts.
func (d Dir) Schedule(sessionID string) string { return d.Own("schedules", sessionID+".json") }

// Teams returns the folder that holds one for each team.
func (d Dir) Teams() string { return d.Own("teams") }

// Serve returns a path in the folder of rein serve.
func (d Dir) Serve(names ...string) string { return d.Own(append([]string{"serve"}, names...)...) }

// Plans returns the default folder of plan files.
func (d Dir) Plans() string { return filepath.Join(string(d), "plans") }

// Transcript returns the path of a session's transcript.
func (d Dir) Transcript(workDir, sessionID string) string {
	return filepath.Join(d.Project(workDir), sessionID+".jsonl")
}

// ToolResults returns the folder of long tool output that goes with a transcript.
func ToolResults(transcript string) string {
	return filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "tool-results")
}

// Projects returns the folder that holds those of [Dir.Project].
func (d Dir) Projects() string { return filepath.Join(string(d), "projects") }

// Project returns the folder of the sessions that started in a working folder,
// whose links must be resolved. The name is formed as Claude Code forms it.
func (d Dir) Project(workDir string) string {
	const longest = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(workDir))) {
		hash = hash*31 + int32(unit)
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) > longest {
		name = strconv.AppendInt(append(name[:longest], '-'), max(int64(hash), -int64(hash)), 36)
	}
	return filepath.Join(d.Projects(), string(name))
}
