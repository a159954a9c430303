// Package worktree makes, judges and removes git worktrees. It removes only a
// tree that it made, that nobody is using, and that holds nothing.
// docs/worktrees.md describes what it keeps on disk.
package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/git"
)

const (
	// Folder holds the trees, below the top of the main checkout.
	Folder       = ".claude/worktrees"
	branchPrefix = "worktree-"
	maxNameBytes = 64
)

// A Source is a checkout from which trees are made.
type Source struct {
	// Repo is nil outside a repository, where only a hook can make a tree.
	Repo *git.Repo
	// Top is the top of the checkout, and Trees the folder of its trees. Both have their links resolved.
	Top, Trees string
	// StateDir holds what is known of the trees that hooks have made.
	StateDir string
	Env      environ.Env
	// Trusted lets the repository's own hooks and filters run.
	Trusted func() bool
	// Fresh starts a branch from origin's default one, if that is known, instead of from HEAD.
	Fresh bool
	// Beside, unless nil, is the tree whose HEAD counts in the place of the checkout's.
	Beside *Tree
	// Links are folders that a tree shares with the checkout. Sparse, unless
	// empty, are the only folders that it checks out.
	Links, Sparse []string
	// Create, unless nil, takes git's place, and returns the path of what it made.
	Create func(ctx context.Context, name string) (string, error)
	// Removing, unless nil, is told of a tree that is about to go. One that Create made is its to remove.
	Removing func(ctx context.Context, path string)
}

// A Tree is a worktree that is in use until it is left, or the process ends.
type Tree struct {
	// Path is its top, with links resolved.
	Name, Path string
	// ByHook is true if [Source.Create] made it.
	ByHook bool

	source *Source
	// repo is nil if a hook made something that is no git checkout.
	repo *git.Repo
	// record is nil unless this package made the tree.
	record *record
	use    *flock.Flock
}

// NewName returns a name that no tree has.
func NewName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// CheckName refuses what could not name both a folder and a branch.
func CheckName(name string) error {
	isOdd := func(c rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/", c)
	}
	isBadPart := func(part string) bool {
		return part == "" || part[0] == '.' || part[0] == '-' || strings.HasSuffix(part, ".") || strings.HasSuffix(part, ".lock") || strings.Contains(part, "..")
	}
	if len(name) > maxNameBytes || strings.ContainsFunc(name, isOdd) || slices.ContainsFunc(strings.Split(name, "/"), isBadPart) {
		return fmt.Errorf("%.80q cannot name a worktree: use up to %d letters, digits, dots, dashes, underscores and slashes, as in fix/login-2, "+
			"with no dot or dash first, no dot or .lock last, and no two dots in a row", name, maxNameBytes)
	}
	return nil
}

// flat returns a name as that of one folder, so that no tree lies within another.
func flat(name string) string { return strings.ReplaceAll(name, "/", "+") }

var errNoRepository = errors.New("a worktree needs a git repository, and this folder is in none: run git init and commit, or set up a WorktreeCreate hook")

// Open returns the tree of a name, and makes it if there is none.
func (s *Source) Open(ctx context.Context, name string) (*Tree, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	switch {
	case s.Create != nil:
		return s.createByHook(ctx, name)
	case s.Repo == nil:
		return nil, errNoRepository
	case s.Trees != filepath.Join(s.Repo.MainRoot(), Folder) && !s.Trusted():
		return nil, fmt.Errorf("%s is a link that leads to %s, and the folder is not trusted: remove the link, or pass --trust", Folder, s.Trees)
	}
	t := &Tree{Name: name, Path: filepath.Join(s.Trees, flat(name)), source: s}
	var isNew bool
	err := s.locked(ctx, func() error {
		if _, err := os.Lstat(t.Path); err == nil {
			return t.join()
		}
		isNew = true
		return t.register(ctx)
	})
	if err == nil && isNew {
		if err = t.fill(ctx); err != nil {
			err = errors.Join(err, t.unmake(context.WithoutCancel(ctx)))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the worktree %s cannot be opened: %w", name, err)
	}
	return t, nil
}

// Join returns the tree at a path, which must be a linked worktree of the repository.
func (s *Source) Join(ctx context.Context, path string) (*Tree, error) {
	if s.Repo == nil {
		return nil, errNoRepository
	}
	t := &Tree{Name: strings.ReplaceAll(filepath.Base(path), "+", "/"), Path: path, source: s}
	if err := s.locked(ctx, t.join); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Tree) join() error {
	if t.repo = t.source.linked(t.Path); t.repo == nil {
		return fmt.Errorf("%s is not the top of a linked worktree of this repository (git worktree list shows them)", t.Path)
	}
	if t.record = readRecord(t.repo.Dir); t.record == nil {
		return nil // Nobody will remove it.
	}
	if err := t.hold(); err != nil {
		return err
	}
	if !t.record.Ready {
		t.release()
		return t.whyUnready()
	}
	return nil
}

// linked returns the repository's linked worktree whose top is at a path, or nil.
func (s *Source) linked(path string) *git.Repo {
	repo, ok := git.Find(path)
	if !ok || s.Repo == nil || repo.Root != path || !sameFile(filepath.Dir(repo.Dir), filepath.Join(s.Repo.CommonDir, "worktrees")) || repo.LinkedRoot() != path {
		return nil
	}
	return &repo
}

func sameFile(a, b string) bool {
	one, errA := os.Stat(a)
	other, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}

// Branch returns the branch that is checked out in the tree, or "".
func (t *Tree) Branch() string {
	if t.repo == nil || t.repo.Branch() == "HEAD" {
		return ""
	}
	return t.repo.Branch()
}

// MakeFolder makes sure of a folder in the tree, which the branch may lack, or have as a link that leads out.
func (t *Tree) MakeFolder(path string) error {
	tree, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	defer tree.Close()
	if rest, err := filepath.Rel(t.Path, path); err != nil || tree.MkdirAll(rest, 0o755) != nil {
		return fmt.Errorf("%s cannot be made a folder: start rein at the top of the repository", path)
	}
	return nil
}

// Repo returns the tree as a repository, or nil if it is none.
func (t *Tree) Repo() *git.Repo { return t.repo }

// git runs git in the source checkout.
func (s *Source) git(ctx context.Context) (*git.Runner, error) {
	return git.NewRunner(ctx, s.Repo.Root, "", s.Env, s.Trusted())
}

// git runs git in the tree. Its .git file is not relied on: without it, git would find the main checkout.
func (t *Tree) git(ctx context.Context) (*git.Runner, error) {
	return git.NewRunner(ctx, t.Path, t.repo.Dir, t.source.Env, t.source.Trusted())
}
