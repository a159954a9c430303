package tool

import (
	"context"
	"sync/atomic"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
)

// A Workspace is the place in which a session's tools work. It is safe for
// concurrent use.
type Workspace struct {
	// Root is the folder in which the session started, absolute and with its
	// links resolved.
	Root string
	// Env returns the environment of child processes. It holds no model's key.
	Env func() environ.Env
	// Contains reports whether a path lies in one of the working folders.
	Contains func(path string) bool
	// Hides reports whether a rule keeps the file at an absolute path from
	// being read unasked. Searches leave such files out.
	Hides func(path string) bool
	// Buffers is nil unless the user works in an editor that shares them.
	Buffers Buffers

	dir, top atomic.Pointer[string]
}

// Top returns the first working folder: Root, or its counterpart in the session's worktree.
func (w *Workspace) Top() string {
	if top := w.top.Load(); top != nil {
		return *top
	}
	return w.Root
}

// Move makes a folder the first working folder, and the current one.
func (w *Workspace) Move(top string) {
	w.top.Store(&top)
	w.dir.Store(&top)
}

// Buffers are the files as an editor holds them. The root package's type of this name has the contract.
type Buffers interface {
	ReadFile(ctx context.Context, path string) (text string, err error)
	WriteFile(ctx context.Context, path, text string) error
}

// Dir returns the current folder, which follows the shell's cd.
func (w *Workspace) Dir() string {
	if dir := w.dir.Load(); dir != nil {
		return *dir
	}
	return w.Top()
}

// SetDir changes the current folder.
func (w *Workspace) SetDir(dir string) { w.dir.Store(&dir) }

// Abs resolves a path that a model gave against the current folder and, if it
// starts with ~, the home folder. The result is clean.
func (w *Workspace) Abs(path string) string {
	return fspath.Abs(path, w.Dir(), w.Env().Home())
}

// Rel shortens an absolute path that lies below the current folder.
func (w *Workspace) Rel(path string) string {
	if rel, ok := fspath.Below(w.Dir(), path); ok {
		return rel
	}
	return path
}
