package rein

import (
	"fmt"
	"iter"
	"strings"

	"github.com/rein/rein/internal/state/history"
)

// History yields the prompts that were typed in this folder, in any session of
// rein or Claude Code, newest first. It reads only as far as it is ranged over.
func (s *Session) History() iter.Seq[string] {
	return func(yield func(string) bool) {
		for entry := range history.Backwards(s.setup.Now().Home) {
			if entry.Project == s.workspace.Root && !yield(entry.Text) {
				return
			}
		}
	}
}

func (s *Session) addToHistory(prompt string) {
	if !s.options.KeepHistory || s.options.NoTranscript || strings.TrimSpace(prompt) == "" {
		return
	}
	if err := history.Append(s.setup.Now().Home, history.Entry{Text: prompt, Project: s.workspace.Root, SessionID: s.record.ID}); err != nil {
		s.out.Notice(fmt.Sprintf("The prompt could not be added to the history: %v.", err))
	}
}
