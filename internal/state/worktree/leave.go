package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

// A Fate is what became of a tree that was left.
type Fate struct {
	Path, Branch string
	Removed      bool
	// Why says why it stays, or how it went if that was not as an empty tree.
	Why string
	// Work is what it held, as far as that was asked.
	Work Work
	// Saved is the ref that holds what was discarded.
	Saved string
}

// String tells the user, or the model, in a sentence.
func (f Fate) String() string {
	switch {
	case f.Saved != "":
		return fmt.Sprintf("The worktree %s was removed with %s. Its commits and its files, less the ignored ones, are saved at %s.", f.Path, f.Work, f.Saved)
	case f.Removed && f.Why != "":
		return fmt.Sprintf("The worktree %s is gone: %s.", f.Path, f.Why)
	case f.Removed:
		return fmt.Sprintf("The worktree %s held no work, and was removed.", f.Path)
	case f.Branch == "":
		return fmt.Sprintf("The worktree %s is kept, since %s.", f.Path, f.Why)
	}
	return fmt.Sprintf("The worktree %s is kept, on the branch %s, since %s.", f.Path, f.Branch, f.Why)
}

// Keep leaves the tree where it is, and no sweep will take it.
func (t *Tree) Keep() Fate {
	defer t.release()
	return t.kept(Fate{Path: t.Path, Branch: t.Branch()}, errors.New("that was asked for"))
}

// Leave ends the use of the tree, and removes it if that loses nothing. It is
// wound up even if ctx has ended.
func (t *Tree) Leave(ctx context.Context) Fate {
	defer t.release()
	return t.dispose(context.WithoutCancel(ctx), false)
}

// Remove is [Tree.Leave], but a tree that stays is still in use. With discard,
// work is no reason to stay: it is saved under refs/rein/discarded.
func (t *Tree) Remove(ctx context.Context, discard bool) Fate {
	fate := t.dispose(context.WithoutCancel(ctx), discard)
	if t.release(); !fate.Removed && t.use != nil {
		_ = t.hold() // If another rein is removing it, the session finds its folder gone.
	}
	return fate
}

func (t *Tree) dispose(ctx context.Context, discard bool) Fate {
	fate := Fate{Path: t.Path, Branch: t.Branch()}
	switch {
	case t.record == nil && !t.ByHook:
		fate.Why = "rein did not make it"
		return fate
	case !fspath.Exists(t.Path):
		return t.vanished(ctx, fate)
	case !t.seize():
		fate.Why = "another session is using it"
		return fate
	}
	var err error
	switch fate.Work, err = t.work(ctx); {
	case err != nil:
		return t.kept(fate, fmt.Errorf("git cannot say what it holds (%w)", err))
	case fate.Work.String() == "":
	case !discard:
		return t.kept(fate, errors.New("it holds "+fate.Work.String()))
	case t.repo != nil:
		if fate.Saved, err = t.saveWork(ctx, fate.Work); err != nil {
			return t.kept(fate, err)
		}
	}
	if err := t.takeAway(ctx, fate.Saved != ""); err != nil {
		return t.kept(fate, err)
	}
	if fate.Removed = true; fate.Saved == "" && fate.Work.String() != "" {
		fate.Why = "the WorktreeRemove hook removed it, with " + fate.Work.String()
	}
	return fate
}

// kept notes that the user has heard of the tree.
func (t *Tree) kept(fate Fate, why error) Fate {
	if fate.Why, fate.Saved = why.Error(), ""; t.record != nil && !t.record.Kept {
		t.record.Kept = true
		_ = t.save() // A sweep would find the same, and tell of it again.
	}
	return fate
}

// vanished reports a tree whose folder somebody else has removed. Its branch is left alone.
func (t *Tree) vanished(ctx context.Context, fate Fate) Fate {
	if fate.Removed, fate.Why = true, "something else removed its folder"; t.record == nil {
		return fate
	}
	if run, err := t.source.git(ctx); err == nil {
		_ = t.source.locked(ctx, func() error { return t.forgetDeleted(ctx, run) }) // git prunes it in time.
	}
	if fate.Branch != "" {
		fate.Why += ", and any commits are on the branch " + fate.Branch
	}
	return fate
}

// takeAway removes a tree that was found to hold nothing, or whose work is saved.
func (t *Tree) takeAway(ctx context.Context, saved bool) error {
	s := t.source
	if s.Removing == nil && t.ByHook {
		return errors.New("a WorktreeCreate hook made it, and there is no WorktreeRemove hook")
	}
	if s.Removing != nil {
		s.Removing(ctx, t.Path)
	}
	if t.ByHook && fspath.Exists(t.Path) {
		return errors.New("the WorktreeRemove hook left it in place")
	} else if t.ByHook {
		_, _ = os.Remove(t.fingerprintFile()), os.Remove(t.use.Path()) // What is left only keeps the next tree of that name.
		return nil
	}
	return s.locked(ctx, func() error {
		if !fspath.Exists(t.Path) { // The hook has seen to it.
			return t.remove(ctx)
		}
		if saved {
			return t.remove(ctx, "--force")
		}
		// Two trees that hold the same commits must not each count on the other.
		var w Work
		run, err := t.git(ctx)
		if err == nil {
			err = t.findCommits(ctx, run, &w)
		}
		if err != nil || w.Commits > 0 {
			return errors.Join(err, errors.New("it may hold commits found nowhere else"))
		}
		return t.removeFurnished(ctx)
	})
}

// removeFurnished first takes out the shared folders' links, which git may count as untracked.
func (t *Tree) removeFurnished(ctx context.Context) error {
	tree, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	var unlinked []string
	for _, name := range t.record.Placed {
		if target, _ := tree.Readlink(name); target == filepath.Join(t.record.From, name) && tree.Remove(name) == nil {
			unlinked = append(unlinked, name)
		}
	}
	if err = tree.Close(); err == nil {
		err = t.remove(ctx)
	}
	if err != nil {
		for _, name := range unlinked {
			_ = os.Symlink(filepath.Join(t.record.From, name), filepath.Join(t.Path, name)) // The folder itself is safe.
		}
	}
	return err
}

// remove has git remove the tree, and then its branch. The repository is locked.
func (t *Tree) remove(ctx context.Context, flags ...string) error {
	s := t.source
	run, err := s.git(ctx)
	if err == nil && fspath.Exists(t.Path) && !s.Trusted() {
		run, err = t.git(ctx) // git runs status in the tree, whose configuration may name other filters.
		if err == nil {
			run = run.In(s.Repo.Root)
		}
	}
	if err == nil && fspath.Exists(t.repo.Dir) {
		_, err = run.Run(ctx, slices.Concat([]string{"worktree", "remove"}, flags, []string{t.Path})...)
	}
	if err != nil {
		return fmt.Errorf("it could not be removed (%w)", err)
	}
	if branch := t.ownBranch(); branch != "" {
		deleteBranch(ctx, run, branch)
	}
	// Only if it is empty. .claude stays even so, since a sandbox may be guarding its name by it.
	_ = os.Remove(s.Trees)
	return nil
}

// deleteBranch leaves one that is checked out. git branch would put a new file in the place of the repository's
// configuration, and so take it out from under every sandbox that guards it: that is kept for a branch with settings.
func deleteBranch(ctx context.Context, run *git.Runner, branch string) {
	ref := "refs/heads/" + branch
	if settings, _ := run.Run(ctx, "config", "--local", "--get-regexp", `^branch\.`+regexp.QuoteMeta(branch)+`\.`); settings != "" {
		_, _ = run.Run(ctx, "branch", "-D", branch)
	} else if user, err := run.Run(ctx, "for-each-ref", "--format=%(worktreepath)", ref); err == nil && user == "" {
		_, _ = run.Run(ctx, "update-ref", "--no-deref", "-d", ref)
	}
}

// saveWork commits all that git can hold of the tree, and returns the ref.
func (t *Tree) saveWork(ctx context.Context, w Work) (string, error) {
	if len(w.Repositories) > 0 || slices.Contains(w.Other, moduleHistory) {
		return "", errors.New("it holds another repository, of which rein cannot save a copy: remove that first")
	}
	run, err := t.git(ctx)
	if err != nil {
		return "", err
	}
	parents := []string{"HEAD"}
	if tip, _ := run.Commit(ctx, "refs/heads/"+t.ownBranch()); tip != "" {
		parents = append(parents, tip)
	}
	ref := fmt.Sprintf("refs/rein/discarded/%s-%s", flat(t.Name), time.Now().UTC().Format("20060102T150405.000"))
	id, err := run.Snapshot(ctx, nil)
	if err == nil {
		id, err = run.CommitTree(ctx, id, "Discarded with the worktree "+t.Name, parents...)
	}
	if err == nil {
		_, err = run.Run(ctx, "update-ref", ref, id, "")
	}
	if err != nil {
		return "", fmt.Errorf("its work could not be saved first (%w)", err)
	}
	return ref, nil
}

// Sweep looks at the trees that a killed rein left. It removes the empty ones,
// and returns the others, each only once.
func (s *Source) Sweep(ctx context.Context) (kept []Fate) {
	if s.Repo == nil {
		return nil
	}
	for _, repo := range s.Repo.Linked() {
		t := &Tree{Name: filepath.Base(repo.Root), Path: repo.Root, source: s, repo: &repo, record: readRecord(repo.Dir)}
		if ctx.Err() != nil || t.record == nil || t.record.Kept || filepath.Dir(t.Path) != s.Trees || !t.seize() {
			continue
		}
		// It may have been finished, or kept, a moment ago.
		if t.record = readRecord(repo.Dir); t.record != nil && !t.record.Kept {
			if fate := t.sweep(context.WithoutCancel(ctx)); !fate.Removed {
				kept = append(kept, fate)
			}
		}
		t.release()
	}
	return kept
}

func (t *Tree) sweep(ctx context.Context) Fate {
	if entries, err := os.ReadDir(t.Path); err == nil && len(entries) == 1 && entries[0].Name() == ".git" && !t.record.Ready {
		return Fate{Removed: t.unmake(ctx) == nil, Path: t.Path, Branch: t.Branch(), Why: "it could not be removed"}
	}
	return t.dispose(ctx, false)
}
