// Package file holds the tools that read and change files: Read, Write, Edit
// and NotebookEdit.
package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

const (
	// maxFileBytes is the size of the largest file that is held in memory, and
	// so of the largest that can be changed.
	maxFileBytes = 64 << 20
	maxPathBytes = 4096
)

// Tools are the file tools of one context. They remember which files the model
// has seen, so that it replaces none unseen. They are safe for concurrent use.
type Tools struct {
	workspace *tool.Workspace

	mu   sync.Mutex
	seen map[string]digest // by real path
	// seenEarlier holds when files were last seen before the session was resumed, or by its host.
	seenEarlier map[string]time.Time

	// lastSaved maps a real path to the digest of the last text that an editor and the disk both had.
	lastSaved sync.Map
}

type digest [sha256.Size]byte

// New returns tools that have read nothing yet.
func New(w *tool.Workspace) *Tools {
	return &Tools{workspace: w, seen: map[string]digest{}, seenEarlier: map[string]time.Time{}}
}

// Recall takes note of a call from before the session was resumed, which
// succeeded at a time. If it showed the model a file, that counts as read.
func (t *Tools) Recall(call message.Block, dir string, at time.Time) {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	if !slices.Contains([]string{"Read", "Write", "Edit", "NotebookEdit"}, call.Tool) || json.Unmarshal(call.Input, &input) != nil {
		return
	}
	path := cmp.Or(input.File, input.Notebook)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seenEarlier[fspath.Real(path)] = at.Add(time.Millisecond) // Transcripts round down.
}

// Seed lets a file count as read, unless it has changed since a time, which is rounded down to milliseconds.
func (t *Tools) Seed(path string, at time.Time) {
	path = fspath.Real(path)
	info, err := os.Stat(path)
	if err != nil || info.ModTime().UnixMilli() > at.UnixMilli() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.seen, path)
	t.seenEarlier[path] = info.ModTime()
}

func (t *Tools) remember(path string, content digest) {
	path = fspath.Real(path)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen[path] = content
}

// requireSeen fails for a file that the model has neither read nor written,
// and otherwise reports whether the file has changed since.
func (t *Tools) requireSeen(file *target) (stale bool, err error) {
	t.mu.Lock()
	last, ok := t.seen[file.real]
	earlier, seenEarlier := t.seenEarlier[file.real]
	t.mu.Unlock()
	switch {
	case ok:
		return last != sha256.Sum256(file.content), nil
	case seenEarlier:
		info, err := os.Stat(file.real)
		return err != nil || file.unsaved || info.ModTime().After(earlier), nil
	case isBinary(file.path, file.content):
		return false, refusef("%s is a binary file that has not been read. To replace it, remove it first.", file.path)
	}
	return false, refusef("File has not been read yet. Read %s before changing it.", file.path)
}

// requireCurrent fails unless the model has seen the file as it is now.
func (t *Tools) requireCurrent(file *target) error {
	stale, err := t.requireSeen(file)
	if stale {
		return refusef("File has been modified since read, by the user or a program. Read %s again before changing it.", file.path)
	}
	return err
}

// call describes a call on the named file, for run to carry out on its absolute path.
func (t *Tools) call(kind effect.Kind, name string, run func(context.Context, string) (tool.Result, error)) (tool.Call, error) {
	if name == "" || len(name) > maxPathBytes || strings.Contains(name, "\x00") {
		return tool.Call{}, refusef("The path must be 1 to %d bytes long and hold no NUL.", maxPathBytes)
	}
	path := t.workspace.Abs(name)
	return tool.Call{
		Summary:    t.workspace.Rel(path),
		Effect:     effect.Effect{Kind: kind, Path: path},
		Concurrent: kind == effect.Read,
		Run: func(ctx context.Context, _ string) tool.Result {
			result, err := run(ctx, path)
			if err != nil {
				return tool.Failf("%s", strings.ToValidUTF8(t.explain(kind, path, err), "\uFFFD"))
			}
			return result
		},
	}, nil
}

// A refusal is an error that is already worded for the model.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

func (t *Tools) explain(kind effect.Kind, path string, err error) string {
	if worded, ok := errors.AsType[refusal](err); ok {
		return string(worded)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return t.explainMissing(path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == path {
		err = cause.Err
	}
	if kind == effect.Read {
		return fmt.Sprintf("Cannot read %s: %v.", path, err)
	}
	return fmt.Sprintf("Cannot write %s: %v. Nothing was changed.", path, err)
}
