// Package isolation moves a session out of the user's checkout, to a git worktree or
// to a worker on another machine, and winds that up without losing work.
package isolation

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/state/worktree"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// A Host is what a [Place] needs of its session.
type Host struct {
	Setup     func() *setup.Setup
	Gate      *permission.Gate
	Workspace *tool.Workspace
	Hooks     *hook.Runner
	Jobs      *job.Registry
	Changes   *changes.Tracker
	// Life ends when the session begins to close.
	Life context.Context
	// Notice tells the user, even from a subagent. Moved is called after each move to or from a worktree.
	Notice func(text string)
	Moved  func()
}

// A Place is where a session works. Its settings, instructions and transcript stay those of the original.
type Place struct {
	host Host
	tree atomic.Pointer[worktree.Tree]
	// note is the latest word to the model on that. The turn guards it.
	note string
	// worker is set for a remote agent, and uncollected if the last of its work did not get home.
	worker      *remote.Client
	uncollected error
	// handedOver is true once a session that takes this one's place has the tree.
	handedOver atomic.Bool
	cleanups   []func()
}

// New returns the place in which a session has started. The caller must close it.
func New(host Host) *Place { return &Place{host: host} }

// ForAgent has an agent work where its caller does, and stay there if the caller moves.
func (p *Place) ForAgent(host Host) *Place {
	own := New(host)
	own.tree.Store(p.tree.Load())
	return own
}

// Close winds up the tree or the worker, once the session's commands have ended.
func (p *Place) Close() {
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
}

// InWorktree reports whether the session works in one that it has entered.
func (p *Place) InWorktree() bool { return p.tree.Load() != nil }

// HasMoved reports whether the session has ever left the place in which it started.
func (p *Place) HasMoved() bool { return p.note != "" }

// Repo returns the repository in which the session works, or nil.
func (p *Place) Repo() *git.Repo {
	if worker := p.worker; worker != nil {
		return &git.Repo{Root: worker.Top}
	} else if tree := p.tree.Load(); tree != nil {
		return tree.Repo()
	}
	return p.host.Setup().Repo
}

// State returns what a transcript keeps of the session's worktree, or nil.
func (p *Place) State() *transcript.Worktree {
	tree := p.tree.Load()
	if tree == nil {
		return nil
	}
	return &transcript.Worktree{From: p.host.Workspace.Root, Path: tree.Path, Name: tree.Name, Branch: tree.Branch(), ByHook: tree.ByHook}
}

// Reminders tell a conversation that may lack it where the session works.
func (p *Place) Reminders() []message.Block {
	if p.note == "" {
		return nil
	}
	return []message.Block{message.Reminder(p.note)}
}

// outlasting returns a context that ends a while after another.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}
