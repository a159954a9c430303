package checkpoint

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

// maxLinks is how long a chain of links is followed.
const maxLinks = 40

// A root is a path that is scanned: a working folder, or a path that a call names.
type root struct {
	path         string
	isWorkFolder bool
	// entry is what the last scan found, and generation that of the store then.
	entry      entry
	generation int
	// isCurrent is true if entry has been kept up since the root was last held,
	// so that the next scan can be compared with it. Its scan began at scanned.
	isCurrent bool
	scanned   time.Time
	// isTooSlow is true once a scan has timed out, so that only one call waits for that.
	isTooSlow bool
	// holders counts the windows that watch the root.
	holders int

	// heads holds the commit of each repository in or around a working folder.
	heads map[git.Repo]string
	// repos holds the repository found from each folder that was asked about.
	repos map[string]git.Repo
	// cached is the tree that the stat cache on disk names.
	cached *node
}

// covers reports whether the last scan has all that a call could change at path.
func (r *root) covers(path string) bool {
	if !r.isCurrent || !fspath.Contains(r.path, path) {
		return false
	}
	e := r.entry
	for name := range strings.FieldsFuncSeq(path[len(r.path):], func(c rune) bool { return c == filepath.Separator }) {
		e = e.node.find(name)
	}
	return e.node != nil && e.node.omissions == 0
}

// workFolders returns some working folders, or for nil the store's own, with links resolved.
func (s *Store) workFolders(folders []string) (paths []string) {
	if folders == nil && s.config.Folders != nil {
		folders = s.config.Folders()
	}
	for _, path := range folders {
		if path = resolveLinks(path); !slices.Contains(paths, path) && !isInVersionControl(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// resolveLinks resolves as much of a path as exists.
func resolveLinks(path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(path) // Without a current folder, nothing is found at it.
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	// Splitting does not clean, so a .. after a link keeps its meaning.
	parent, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if parent == "" || name == "" {
		return path
	}
	return filepath.Join(resolveLinks(parent), name)
}

// reach returns the paths that a write to path may change: the path, the files
// that its links lead to, and the highest of the folders that would be made.
func reach(path string) (paths []string) {
	for range maxLinks {
		parent, name := filepath.Split(path)
		path = filepath.Join(resolveLinks(parent), name)
		if isKernelPath(path) {
			break
		}
		paths = append(paths, path)
		if missing := highestMissing(path); missing != path {
			paths = append(paths, missing)
		}
		target, err := os.Readlink(path)
		if info, statErr := os.Stat(path); err != nil || statErr == nil && info.IsDir() {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return paths
}

func highestMissing(path string) string {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if _, err := os.Lstat(parent); !os.IsNotExist(err) {
			break
		}
	}
	return path
}

// isKernelPath reports whether a path, such as /dev/stdout, only looks like a file.
func isKernelPath(path string) bool {
	return fspath.Contains("/proc", path) || fspath.Contains("/sys", path) || fspath.Contains("/dev", path) && !fspath.Contains("/dev/shm", path)
}

// The stat cache of a working folder is a record that names its latest tree,
// and, as its owner, the session that saved it.
func (s *Store) cachePath(folder string) string {
	return s.path("caches", fmt.Sprintf("%.16x", sha256.Sum256([]byte(folder))))
}

func (s *Store) loadCache(path string) *root {
	r := &root{path: path, isWorkFolder: true}
	if records, _ := readJournal(s.cachePath(path)); len(records) == 1 && len(records[0].Open) == 1 {
		r.entry = s.blobs.loadTree(records[0].Open[0].Tree)
		r.cached = r.entry.node
	}
	return r
}

// Forget drops what speeds up the scans in a folder that no call will work in again. Its checkpoints stay.
func (s *Store) Forget(folder string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, r := range s.roots {
		if fspath.Contains(folder, path) && r.holders == 0 {
			delete(s.roots, path)
			_ = os.Remove(s.cachePath(path)) // Collection clears what is left.
		}
	}
}

// saveCache may fail, or be torn, at the cost of a slower scan some other time.
func (s *Store) saveCache(r *root) {
	if !r.isWorkFolder || r.entry.node == r.cached {
		return
	}
	if shot, err := s.snapshot(r); err == nil && s.blobs.flush() == nil {
		line := record{Owner: s.config.SessionID, Open: []snapshot{shot}}.appendLine(nil)
		if os.WriteFile(s.cachePath(r.path), line, 0o600) == nil {
			r.cached = r.entry.node
		}
	}
}

func (s *Store) snapshot(r *root) (snapshot, error) {
	tree, err := s.blobs.saveTree(r.entry, s.config.MaxStoreBytes)
	return snapshot{Path: osPath(r.path), Tree: tree, IsWorkFolder: r.isWorkFolder}, err
}

type warming struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Warm begins the first scan of the working folders in the background, so that
// the first command need not wait as long. Only its first call does anything.
// The end of ctx, or Close, stops the scan. Edits do not wait for it.
func (s *Store) Warm(ctx context.Context) {
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	if s.warming != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	w := &warming{cancel, make(chan struct{})}
	s.warming = w
	go func() {
		defer close(w.done)
		defer cancel()
		for _, path := range s.workFolders(nil) {
			s.warm(ctx, path)
		}
	}()
}

// warm reports no failure, since the first command meets it again.
func (s *Store) warm(ctx context.Context, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.roots[path] != nil {
		return
	}
	s.tidy(ctx)
	leave, err := s.enter(ctx)
	if err != nil {
		return
	}
	defer leave()
	s.mu.Unlock()
	r := s.loadCache(path)
	if now, _, err := s.scan(ctx, r, false); err == nil {
		r.entry = now
		s.saveCache(r)
	}
	s.mu.Lock()
	if ctx.Err() == nil && s.roots[path] == nil {
		s.roots[path] = r
	}
}

func (s *Store) currentWarming() *warming {
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	return s.warming
}

func (s *Store) awaitWarming(ctx context.Context) {
	if w := s.currentWarming(); w != nil {
		select {
		case <-w.done:
		case <-ctx.Done():
		}
	}
}
