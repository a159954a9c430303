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
// What omit names, unless it is nil, is left out and is not read.
func (r *Runner) Snapshot(ctx context.Context, omit func(name string) bool) (tree string, err error) {
	scratch, err := os.MkdirTemp("", "rein-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := r.copyIndex(ctx, index); err != nil {
		return "", err
	}
	r = r.With("GIT_INDEX_FILE=" + index)
	changed, err := r.List(ctx, "", "ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	// A name that ends in a slash is another repository, which a tree cannot hold.
	changed = slices.DeleteFunc(changed, func(name string) bool { return strings.HasSuffix(name, "/") || omit != nil && omit(name) })
	if err := r.updateIndex(ctx, changed, "--add", "--remove", "--replace"); err != nil {
		return "", err
	}
	if omit != nil {
		tracked, err := r.List(ctx, "", "ls-files", "-z")
		if err == nil {
			err = r.updateIndex(ctx, slices.DeleteFunc(tracked, func(name string) bool { return !omit(name) }), "--force-remove")
		}
		if err != nil {
			return "", err
		}
	}
	return r.Run(ctx, "write-tree")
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

func (r *Runner) updateIndex(ctx context.Context, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	_, err := r.List(ctx, strings.Join(slices.Compact(names), "\x00"), slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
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
