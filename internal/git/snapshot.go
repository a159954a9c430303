package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot stores the files of the work tree as they are now, the untracked but
// not the ignored ones, and returns the id of that tree. The index is left alone.
// A file that skip names, unless that is nil, stays as the index has it.
func (r *Runner) Snapshot(ctx context.Context, skip func(name string) bool) (tree string, err error) {
	return r.writeTree(ctx, func(scratch *Runner, index string) error {
		if err := r.copyIndex(ctx, index); err != nil {
			return err
		}
		changed, err := scratch.List(ctx, "", "ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		// A name that ends in a slash is another repository, which a tree cannot hold.
		changed = slices.DeleteFunc(changed, func(name string) bool { return strings.HasSuffix(name, "/") || skip != nil && skip(name) })
		slices.Sort(changed)
		return scratch.updateIndex(ctx, slices.Compact(changed), "--add", "--remove", "--replace", "-z", "--stdin")
	})
}

// EditTree returns a commit's tree with some entries replaced. Each is in the
// form that git update-index --index-info reads, in which the mode 0 removes.
func (r *Runner) EditTree(ctx context.Context, commit string, entries []string) (tree string, err error) {
	if len(entries) == 0 {
		return r.Run(ctx, "rev-parse", commit+"^{tree}")
	}
	return r.writeTree(ctx, func(scratch *Runner, _ string) error {
		if _, err := scratch.Run(ctx, "read-tree", commit); err != nil {
			return err
		}
		return scratch.updateIndex(ctx, entries, "--replace", "-z", "--index-info")
	})
}

// writeTree has a temporary index filled, and returns its tree.
func (r *Runner) writeTree(ctx context.Context, fill func(scratch *Runner, index string) error) (string, error) {
	folder, err := os.MkdirTemp("", "rein-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	index := filepath.Join(folder, "index")
	scratch := r.With("GIT_INDEX_FILE=" + index)
	if err := fill(scratch, index); err != nil {
		return "", err
	}
	return scratch.Run(ctx, "write-tree")
}

// copyIndex keeps the index's time too, by which git tells which of its entries to distrust.
func (r *Runner) copyIndex(ctx context.Context, to string) error {
	from, err := r.Run(ctx, "rev-parse", "--git-path", "index")
	if err != nil {
		return err
	}
	from = resolve(r.dir, from)
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (r *Runner) updateIndex(ctx context.Context, items []string, flags ...string) error {
	if len(items) == 0 {
		return nil
	}
	_, err := r.List(ctx, strings.Join(items, "\x00")+"\x00", append([]string{"update-index"}, flags...)...)
	return err
}

// CommitTree makes a commit by rein, which moves no branch and runs no hook.
func (r *Runner) CommitTree(ctx context.Context, tree, subject string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", subject}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.With("GIT_AUTHOR_NAME=rein", "GIT_AUTHOR_EMAIL=rein@localhost", "GIT_COMMITTER_NAME=rein", "GIT_COMMITTER_EMAIL=rein@localhost").
		Run(ctx, append(args, tree)...)
}
