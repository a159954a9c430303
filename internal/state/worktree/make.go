package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/git"
)

// register has git add the tree, without its files. The repository is locked.
func (t *Tree) register(ctx context.Context) error {
	s := t.source
	run, err := s.git(ctx)
	if err != nil {
		return err
	}
	made, args, err := t.plan(ctx, run)
	if err != nil {
		return err
	}
	if err := s.Repo.Exclude("/" + Folder + "/"); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // It is brief, and git would leave the branch behind.
	if err := t.forgetDeleted(ctx, run); err != nil {
		return err
	}
	if _, err := run.Run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...); err != nil {
		if made.Branch != "" {
			_, _ = run.Run(ctx, "branch", "--delete", made.Branch) // git may have failed before it made the branch.
		}
		return err
	}
	if t.repo = s.linked(t.Path); t.repo == nil {
		return fmt.Errorf("git made %s, but it does not lead back to the repository", t.Path)
	}
	t.record = made
	return errors.Join(t.hold(), t.save())
}

// plan returns the record of a new tree, and the arguments with which git makes it.
func (t *Tree) plan(ctx context.Context, run *git.Runner) (*record, []string, error) {
	s, branch := t.source, branchPrefix+flat(t.Name)
	made := &record{Format: format, From: s.Top}
	// A branch that has outlived its tree may hold work, so it is taken up as it is.
	if tip, err := run.Commit(ctx, "refs/heads/"+branch); err != nil || tip != "" {
		return made, []string{t.Path, branch}, err
	}
	head, isMain := "HEAD", s.Repo.Dir == s.Repo.CommonDir
	if s.Beside != nil && s.Beside.repo != nil {
		head, isMain = "worktrees/"+filepath.Base(s.Beside.repo.Dir)+"/HEAD", false
	}
	var base string
	var err error
	if s.Fresh {
		base, err = run.Commit(ctx, "refs/remotes/origin/HEAD")
	}
	if base == "" && err == nil {
		base, err = run.Commit(ctx, head)
	}
	if base == "" && err == nil {
		err = errors.New("the repository has no commit to start from: make one first")
	}
	if made.Branch = branch; isMain {
		made.Base = base
	}
	return made, []string{"--no-track", "-b", branch, t.Path, base}, err
}

// forgetDeleted clears git's entry for a tree at this path whose folder was
// deleted by hand, unless the entry itself holds something.
func (t *Tree) forgetDeleted(ctx context.Context, run *git.Runner) error {
	for _, repo := range t.source.Repo.Linked() {
		if repo.Root == t.Path && repo.Branch() != "HEAD" && len(leftInGitDir(repo.Dir)) == 0 {
			_, err := run.Run(ctx, "worktree", "remove", t.Path)
			return err
		}
	}
	return nil
}

// fill checks the files out, which many trees may do at once.
func (t *Tree) fill(ctx context.Context) error {
	s := t.source
	run, err := t.git(ctx)
	if err != nil {
		return err
	}
	if len(s.Sparse) > 0 {
		err := s.locked(ctx, func() error { // It writes the repository's configuration.
			_, err := run.List(ctx, strings.Join(s.Sparse, "\n"), "sparse-checkout", "set", "--cone", "--stdin")
			return err
		})
		if err != nil {
			return fmt.Errorf("worktree.sparsePaths: %w", err)
		}
	}
	if _, err := run.Run(ctx, "reset", "--quiet", "--hard"); err != nil {
		return err
	}
	if err := t.furnish(ctx); err != nil {
		return err
	}
	if s.Trusted() {
		if err := t.runCheckoutHook(ctx, run); err != nil {
			return err
		}
	}
	t.record.Ready = true
	return t.save()
}

// runCheckoutHook does what git worktree add would have done after its own checkout.
func (t *Tree) runCheckoutHook(ctx context.Context, run *git.Runner) error {
	hook, err := run.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/post-checkout")
	if _, missing := os.Stat(hook); err != nil || missing != nil {
		return err
	}
	head, err := run.Commit(ctx, "HEAD")
	if err == nil {
		_, err = run.Run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(head)), head, "1")
	}
	if err != nil {
		return fmt.Errorf("the repository's post-checkout hook failed: %w", err)
	}
	return nil
}

// unmake takes back a tree that could not be filled. Nobody has been given it,
// so all that is in it came from the checkout.
func (t *Tree) unmake(ctx context.Context) error {
	defer t.release()
	return t.source.locked(ctx, func() error {
		if err := os.RemoveAll(t.Path); err != nil {
			return err
		}
		return t.remove(ctx)
	})
}

// whyUnready tells a tree that is still being filled from one whose maker was killed.
func (t *Tree) whyUnready() error {
	defer t.release()
	if !t.seize() {
		return errBusy
	}
	return fmt.Errorf("rein was stopped while it made %s: look it over, then run git worktree remove on it", t.Path)
}
