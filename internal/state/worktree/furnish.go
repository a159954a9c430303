package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/textfile"
)

const (
	includeFile      = ".worktreeinclude"
	maxPatternBytes  = 1 << 20
	maxIncluded      = 20_000
	maxIncludedBytes = 1 << 30
)

// furnish gives a new tree what git does not: the shared folders, and the files of .worktreeinclude.
func (t *Tree) furnish(ctx context.Context) error {
	s := t.source
	if _, err := os.Stat(filepath.Join(s.Top, includeFile)); err != nil && len(s.Links) == 0 {
		return nil
	}
	run, err := s.git(ctx)
	if err != nil {
		return err
	}
	// Through a root, no link that the branch holds can lead a write out of the tree.
	tree, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, name := range s.Links {
		if err := t.share(ctx, run, tree, path.Clean(filepath.ToSlash(name))); err != nil {
			return fmt.Errorf("worktree.symlinkDirectories: %w", err)
		}
	}
	if err := t.include(ctx, run, tree); err != nil {
		return fmt.Errorf("%s: %w", includeFile, err)
	}
	return nil
}

func (t *Tree) share(ctx context.Context, run *git.Runner, tree *os.Root, name string) error {
	s := t.source
	if !filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, " \n*?[\\") {
		return fmt.Errorf("%.200q is not a plain path below the top of the repository", name)
	}
	if _, err := os.Stat(filepath.Join(s.Top, name)); err != nil || !isVacant(tree, name) {
		return nil // There is nothing to share yet, or the branch has its own.
	}
	// A rule such as node_modules/ ignores the folder but not a link to it, which git add would then commit.
	if ignored, _ := ignoredAmong(ctx, run, []string{name}); len(ignored) > 0 {
		if err := s.Repo.Exclude("/" + name); err != nil {
			return err
		}
	}
	return t.link(tree, name)
}

func (t *Tree) link(tree *os.Root, name string) error {
	t.record.Placed = append(t.record.Placed, name)
	return errors.Join(tree.MkdirAll(path.Dir(name), 0o755), tree.Symlink(filepath.Join(t.record.From, name), name))
}

func isVacant(tree *os.Root, name string) bool {
	_, err := tree.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// include copies the ignored files that .worktreeinclude matches.
func (t *Tree) include(ctx context.Context, run *git.Runner, tree *os.Root) error {
	patterns, err := readPatterns(filepath.Join(t.source.Top, includeFile))
	if patterns == nil {
		return err
	}
	list := filepath.Join(t.repo.Dir, "rein-include")
	if err := os.WriteFile(list, patterns, 0o600); err != nil {
		return err
	}
	defer os.Remove(list)
	names, err := run.List(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	if err == nil {
		names, err = ignoredAmong(ctx, run, slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") || strings.HasPrefix(name, Folder) }))
	}
	if err != nil {
		return err
	}
	var total int64
	for _, name := range names {
		info, err := os.Lstat(filepath.Join(t.record.From, name))
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil || !isVacant(tree, name):
			continue
		case info.Mode().IsRegular():
			if total += info.Size(); total > maxIncludedBytes || len(t.record.Placed) >= maxIncluded {
				return fmt.Errorf("it matches over %d files or %d MiB: narrow it, or share large folders with worktree.symlinkDirectories", maxIncluded, maxIncludedBytes>>20)
			}
			err = t.copy(tree, name, info.Mode().Perm())
		default:
			err = t.link(tree, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPatterns returns a list as git reads one, whatever its line ends were, or nil if there is none.
func readPatterns(path string) ([]byte, error) {
	patterns, err := textfile.Read(path, maxPatternBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []byte(patterns), nil
}

func ignoredAmong(ctx context.Context, run *git.Runner, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	// Without its "./", a name that starts with a colon would be read as a pathspec.
	ignored, err := run.List(ctx, "./"+strings.Join(names, "\x00./"), "check-ignore", "-z", "--stdin")
	if git.SaysNo(err) {
		return nil, nil
	}
	for i := range ignored {
		ignored[i] = path.Clean(ignored[i])
	}
	return ignored, err
}

func (t *Tree) copy(tree *os.Root, name string, perm fs.FileMode) error {
	from, err := os.Open(filepath.Join(t.record.From, name))
	if err != nil {
		return err
	}
	defer from.Close()
	if err := tree.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	to, err := tree.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	t.record.Placed = append(t.record.Placed, name)
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// isCopy reports whether a file that was placed in the tree is still a link to
// its original, or the same as that. To remove it then loses nothing.
func (t *Tree) isCopy(name string) bool {
	here, original := filepath.Join(t.Path, name), filepath.Join(t.record.From, name)
	if target, err := os.Readlink(here); err == nil {
		return target == original
	}
	sum := checksum(here)
	return sum != nil && !sameFile(here, original) && bytes.Equal(sum, checksum(original))
}

// checksum returns nil for anything but a regular file that can be read.
func checksum(path string) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
