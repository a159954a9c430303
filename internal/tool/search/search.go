// Package search holds the Glob and Grep tools.
//
// Grep chooses its files itself, and hands them by name to one of two engines:
// ripgrep if it is installed, and otherwise a built-in search. The engine says
// which of them match, and the lines for a page are then read from those. So
// ignore rules, filters and output are the same with both, although ripgrep's
// own differ from git's and from one version to the next.
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rein/rein/internal/state/worktree"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/walk"
)

const (
	// timeLimit is when a search stops and returns what it has found.
	timeLimit = 20 * time.Second
	// stuckAfter is how long a search that should have stopped is waited for.
	stuckAfter = 2 * time.Second
	// maxOutputBytes bounds the results in one answer, leaving room for notices.
	maxOutputBytes = 29_000
)

// A search is what one call of either tool knows about the place it looks in,
// and about what it had to leave out. It is safe for concurrent use.
type search struct {
	w *tool.Workspace
	// root is the folder or file as it was named, and realRoot the same with its
	// links resolved. Files are named relative to it: root itself is ".".
	root, realRoot string
	isDir          bool

	hid, cutShort atomic.Bool

	mu          sync.Mutex
	skipped     int
	firstSkip   string
	firstReason error
}

// errHidden is the error of open for a root that a rule hides.
var errHidden = errors.New("hidden by a rule")

// open looks at the root. Its error is for the model.
func (s *search) open() error {
	info, err := os.Stat(s.root)
	if err == nil {
		s.isDir = info.IsDir()
		s.realRoot, err = filepath.EvalSymlinks(s.root)
	}
	switch {
	case !s.isDir && s.hides("."):
		return errHidden
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%.500s does not exist. The current folder is %s", printable(s.root), printable(s.w.Dir()))
	case err != nil:
		return s.unreadable(err)
	case !s.isDir && !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe, a socket or a device. Give a folder or a regular file", printable(s.root))
	}
	return nil
}

func (s *search) unreadable(err error) error {
	return fmt.Errorf("%.500s cannot be read: %w", printable(s.root), withoutPath(err))
}

// hides reports whether a rule hides a file under either of its names.
func (s *search) hides(file string) bool {
	hidden := s.w.Hides(below(s.root, file)) ||
		s.realRoot != s.root && s.realRoot != "" && s.w.Hides(s.abs(file))
	if hidden {
		s.hid.Store(true)
	}
	return hidden
}

// walk calls visit, from several goroutines, for each file or link that passes
// the filter and is not hidden. If ctx ends, the search is marked as cut short.
func (s *search) walk(ctx context.Context, opt walk.Options, f filter, visit func(file string, entry fs.DirEntry) error) error {
	err := walk.Tree(ctx, s.realRoot, opt, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			if !s.hides(path) {
				s.skip(path, err)
			}
		case entry.IsDir():
			// Each worktree would repeat the project's files. Git's rules leave them out too.
			if !f.enters(path) || !opt.GitIgnore && (path == worktree.Folder || strings.HasSuffix(path, "/"+worktree.Folder)) {
				return fs.SkipDir
			}
		case entry.Type()&^fs.ModeSymlink == 0 && f.accepts(path) && !s.hides(path):
			return visit(path, entry)
		}
		return nil
	})
	if err != nil && ctx.Err() != nil {
		s.cutShort.Store(true)
	} else if err != nil {
		return s.unreadable(err)
	}
	return nil
}

// skip records that a file or folder could not be searched in full.
func (s *search) skip(file string, reason error) {
	if errors.Is(reason, fs.ErrNotExist) {
		return // removed since it was listed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.skipped++; s.skipped == 1 || file < s.firstSkip {
		s.firstSkip, s.firstReason = file, withoutPath(reason)
	}
}

// abs returns the path by which to open a file.
func (s *search) abs(file string) string { return below(s.realRoot, file) }

// below is [filepath.Join] for a root and a file that are clean already.
func below(root, file string) string {
	const separator = string(filepath.Separator)
	if file == "." {
		return root
	}
	return strings.TrimSuffix(root, separator) + separator + filepath.FromSlash(file)
}

// shown returns the path by which the model knows a file.
func (s *search) shown(file string) string { return printable(s.w.Rel(filepath.Join(s.root, file))) }

// notices says what the results lack.
func (s *search) notices() (text string) {
	if s.hid.Load() {
		text += "\n\n[Some files were left out by a permission rule.]"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.skipped > 0 {
		others := ""
		if s.skipped > 1 {
			others = fmt.Sprintf(" and %d more", s.skipped-1)
		}
		text += fmt.Sprintf("\n\n[Could not search %.300s (%v)%s.]", s.shown(s.firstSkip), s.firstReason, others)
	}
	if s.cutShort.Load() {
		text += "\n\n[The search was too large to finish, so these results are partial. Narrow the path or the pattern.]"
	}
	return text
}

// bounded runs a search that stops by itself soon after its context ends. It
// gives up on one that is stuck in the kernel, as on a dead network mount.
func bounded(ctx context.Context, limit time.Duration, run func(context.Context) tool.Result) tool.Result {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan tool.Result, 1)
	go func() { done <- run(limited) }()
	var result tool.Result
	select {
	case result = <-done:
	case <-limited.Done():
		select {
		case result = <-done:
		case <-time.After(stuckAfter):
			result = tool.Failf("The file system did not answer in time. Search a narrower path.")
		}
	}
	if ctx.Err() != nil {
		return tool.Failf("The search was interrupted.")
	}
	return result
}

// printable quotes a path that would break a line or is not UTF-8.
func printable(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
