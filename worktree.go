package rein

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/state/worktree"
)

// isolation is where a session works, if that is not where it started. Its
// settings, instructions and transcript stay those of the original.
type isolation struct {
	tree atomic.Pointer[worktree.Tree]
	// note is the latest word to the model on that. The turn guards it.
	note string
	// worker is set for a remote agent, and uncollected if the last of its work did not get home.
	worker      *remote.Client
	uncollected error
	// handedOver is true once a session that takes this one's place has the tree.
	handedOver atomic.Bool
}

// worktrees returns the source of the session's worktrees. See [setup.Setup.Worktrees].
func (s *Session) worktrees(baseRef string) *worktree.Source {
	source := s.setup.Load().Worktrees(baseRef)
	if s.hooks.Has("WorktreeCreate") {
		source.Create = s.hooks.CreateWorktree
	}
	if s.hooks.Has("WorktreeRemove") {
		source.Removing = s.hooks.RemoveWorktree
	}
	return source
}

// openWorktree enters the tree that the options or the stored session name.
func (s *Session) openWorktree(ctx context.Context, loaded *setup.Setup, options Options) error {
	release := worktree.Occupy(loaded.Repo)
	s.cleanups = append(s.cleanups, func() error { s.leaveWorktree(); release(); return nil })
	earlier, name := s.stored.worktree, options.Worktree
	old := options.Replaces
	if old != nil {
		if name = nil; s.stored.ID == "" { // A cleared conversation goes on in the same place.
			earlier = old.worktreeState()
		}
	}
	if name != nil && (*name != "" || earlier == nil) {
		if err := s.enterWorktree(ctx, *name); err != nil {
			return fmt.Errorf("--worktree: %w", err)
		}
	} else if earlier != nil {
		if err := s.returnToWorktree(ctx, *earlier); err != nil {
			s.isolation.note = fmt.Sprintf("The session cannot go back to the worktree %s (%v), so it now works in %s.", earlier.Path, err, loaded.Root)
			s.notice(s.isolation.note)
		}
	}
	if now := s.worktreeState(); old != nil && now != nil && earlier != nil && old.worktreeState() != nil {
		old.isolation.handedOver.Store(old.worktreeState().Path == now.Path)
	}
	s.sweepWorktrees()
	return nil
}

// sweepWorktrees clears, in the background, what a killed rein has left.
func (s *Session) sweepWorktrees() {
	swept := make(chan struct{})
	s.cleanups = append(s.cleanups, func() error { <-swept; return nil })
	go func() {
		defer close(swept)
		if repo := s.setup.Load().Repo; repo == nil || len(repo.Linked()) == 0 {
			return
		}
		ctx, cancel := outlasting(s.open, 3*time.Second) // A short run should not leave it half done.
		defer cancel()
		for _, fate := range s.worktrees("").Sweep(ctx) {
			s.notice("An earlier run was cut short. " + fate.String())
		}
	}()
}

// outlasting returns a context that ends a while after another.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

// enterWorktree moves the session to the tree of a name, which is made if need be. "" is a new name.
func (s *Session) enterWorktree(ctx context.Context, name string) error {
	if name == "" {
		name = worktree.NewName("tree")
	}
	tree, err := s.worktrees("fresh").Open(ctx, name)
	if err != nil {
		return err
	}
	return s.moveTo(tree)
}

// returnToWorktree makes the tree again if it has gone, so that work which was
// isolated never goes on in the checkout unannounced.
func (s *Session) returnToWorktree(ctx context.Context, earlier transcript.Worktree) (err error) {
	source := s.worktrees("fresh")
	var tree *worktree.Tree
	switch _, missing := os.Stat(earlier.Path); {
	case earlier.Path == source.Top:
		return nil
	case (earlier.ByHook || missing != nil) && !isBelow(source.Top, earlier.From):
		return errors.New("it is of another project")
	case missing != nil:
		if tree, err = source.Open(ctx, earlier.Name); err == nil {
			s.notice(fmt.Sprintf("The worktree %s had been removed, and is made again.", tree.Path))
		}
	case earlier.ByHook:
		tree, err = source.Adopt(earlier.Name, earlier.Path)
	default:
		tree, err = source.Join(ctx, earlier.Path)
	}
	if err != nil {
		return err
	}
	return s.moveTo(tree)
}

func isBelow(folder, path string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

// moveTo makes a tree the session's working folder, or the original for nil.
func (s *Session) moveTo(tree *worktree.Tree) error {
	places := s.gate.Policy().Places
	if tree != nil && tree.Path == places.Checkout { // The session started there.
		tree.Keep()
		tree = nil
	}
	if places.Tree = ""; tree != nil {
		places.Tree = tree.Path
		if err := tree.MakeFolder(places.WorkDir()); err != nil {
			return fmt.Errorf("%w. %s", err, tree.Leave(s.open))
		}
	}
	s.isolation.tree.Store(tree)
	s.gate.SetTree(places.Tree)
	s.workspace.Move(places.WorkDir())
	if s.isolation.note = "You work in " + places.Root + ", and in no separate worktree."; tree != nil {
		s.isolation.note = fmt.Sprintf("You work in %s, a worktree%s. It is a separate copy of %s, without the uncommitted changes there. "+
			"Use the worktree's paths, and leave the original alone.", places.WorkDir(), onBranch(tree.Branch()), places.Root)
	}
	s.recordWorktree()
	return nil
}

func onBranch(branch string) string {
	if branch == "" {
		return ""
	}
	return " on the branch " + branch
}

func (s *Session) worktreeState() *transcript.Worktree {
	tree := s.isolation.tree.Load()
	if tree == nil {
		return nil
	}
	return &transcript.Worktree{From: s.workspace.Root, Path: tree.Path, Name: tree.Name, Branch: tree.Branch(), ByHook: tree.ByHook}
}

// recordWorktree tells the transcript where a resume must go on.
func (s *Session) recordWorktree() {
	if s.transcript != nil && s.isolation.note != "" && s.isLead() {
		s.transcript.SetWorktree(s.worktreeState())
	}
}

// reminders tell a conversation that may lack it where the session works.
func (i *isolation) reminders() []Block {
	if i.note == "" {
		return nil
	}
	return []Block{message.Reminder(i.note)}
}

// leaveWorktree winds the tree up as the session closes, after its commands have ended.
func (s *Session) leaveWorktree() {
	if tree := s.isolation.tree.Swap(nil); tree != nil {
		s.workspace.Move(s.workspace.Root) // A hook must not run in the folder that it removes.
		if fate := s.windUp(tree); fate.Why != "" && !s.isolation.handedOver.Load() {
			s.notice(fate.String())
		}
	}
}

// windUp leaves a tree for good, and frees what the checkpoints keep for scanning it.
func (s *Session) windUp(tree *worktree.Tree) worktree.Fate {
	if s.changes.Store != nil {
		s.changes.Store.Forget(tree.Path)
	}
	return tree.Leave(s.open)
}

// repo returns the repository in which the session works, or nil.
func (s *Session) repo() *git.Repo {
	if worker := s.isolation.worker; worker != nil {
		return &git.Repo{Root: worker.Top}
	} else if tree := s.isolation.tree.Load(); tree != nil {
		return tree.Repo()
	}
	return s.setup.Load().Repo
}
