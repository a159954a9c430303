package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rein/rein/internal/fspath"
)

// This file holds the trees that a hook makes. They need not be git's, so one
// counts as empty only while its files are as the hook left them.

func (s *Source) createByHook(ctx context.Context, name string) (*Tree, error) {
	const clockSlack = 2 * time.Second
	began := time.Now().Add(-clockSlack)
	path, err := s.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	t, err := s.Adopt(name, path)
	if err != nil {
		return nil, fmt.Errorf("the last line that a WorktreeCreate hook prints must be the path of the tree: %w", err)
	}
	// A hook may answer with a tree that it made long ago, and that holds work by now.
	if info, err := os.Stat(t.Path); err == nil && info.ModTime().After(began) && !fspath.Exists(t.fingerprintFile()) {
		_ = os.WriteFile(t.fingerprintFile(), []byte(fingerprint(ctx, t.Path)), 0o600) // Without it, the tree is kept.
	}
	return t, nil
}

// Adopt returns a tree that a hook has made.
func (s *Source) Adopt(name, path string) (*Tree, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !fspath.IsDir(resolved) || !filepath.IsAbs(path) {
		return nil, fmt.Errorf("%.200q is not the absolute path of a folder", path)
	}
	if _, ok := fspath.Below(resolved, s.Top); ok {
		return nil, fmt.Errorf("%s holds the checkout itself", path)
	}
	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return nil, err
	}
	// Only a tree of this repository is asked about: any other's configuration is unknown.
	t := &Tree{Name: name, Path: resolved, ByHook: true, source: s, repo: s.linked(resolved)}
	if err := t.hold(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *Tree) fingerprintFile() string {
	return filepath.Join(t.source.StateDir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.Path))))
}

// isAsMade reports whether no file has changed since the hook made the tree.
func (t *Tree) isAsMade(ctx context.Context) bool {
	then, _ := os.ReadFile(t.fingerprintFile())
	return len(then) > 0 && string(then) == fingerprint(ctx, t.Path)
}

// fingerprint changes whenever a file below a folder does. It is "" if some could not be looked at.
func fingerprint(ctx context.Context, folder string) string {
	const maxFiles = 1_000_000
	hash, seen := sha256.New(), 0
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if seen++; err != nil || ctx.Err() != nil || seen > maxFiles {
			return fs.ErrInvalid
		}
		if entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintf(hash, "%q %d %d %d\n", path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d %x\n", format, hash.Sum(nil))
}
