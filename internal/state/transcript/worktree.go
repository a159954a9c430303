package transcript

import (
	"encoding/json"
	"slices"
)

const typeWorktree = "worktree-state"

// A Worktree is the one in which a session works, as Claude Code records it.
type Worktree struct {
	// From is the folder in which the session started.
	From   string `json:"originalCwd"`
	Path   string `json:"worktreePath"`
	Name   string `json:"worktreeName"`
	Branch string `json:"worktreeBranch,omitempty"`
	ByHook bool   `json:"hookBased,omitempty"`
}

type worktreeRecord struct {
	header
	Worktree *Worktree `json:"worktreeSession"`
}

// SetWorktree records where the session now works: nil is its own folder. It is
// written with the next record, so that a session in which nothing is said leaves no file.
func (w *Writer) SetWorktree(tree *Worktree) {
	w.moved = &worktreeRecord{w.header(typeWorktree), tree}
}

// Worktree returns the one in which the session last worked, or nil.
func (l *Log) Worktree() *Worktree {
	for i, e := range slices.Backward(l.entries) {
		if e.kind != typeWorktree {
			continue
		}
		var state worktreeRecord
		if record, ok := l.read(i); ok && json.Unmarshal([]byte(record.Raw), &state) == nil {
			return state.Worktree
		}
	}
	return nil
}
