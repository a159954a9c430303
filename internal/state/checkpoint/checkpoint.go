// Package checkpoint records what the agent's tools do to files, and takes it
// back. It looks at the files before and after each call, so what changes
// between calls is known to be the user's. docs/undo.md describes the format.
package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
)

const (
	defaultMaxFileBytes  = 32 << 20
	defaultMaxStoreBytes = 2 << 30
	defaultMaxFiles      = 100_000
	// largestFileBytes bounds MaxFileBytes, since a file is read into memory.
	largestFileBytes = 1 << 30

	lockTimeout = 20 * time.Second
	lockPoll    = 5 * time.Millisecond
)

// Config describes a store. A cap that is zero has its default.
type Config struct {
	// Dir is the store's folder, which all sessions and processes share.
	Dir       string
	SessionID string
	// Folders returns the working folders, as absolute paths.
	Folders func() []string
	// Skip lists folders that scans do not enter.
	Skip []string
	// IsPlaceholder, unless nil, reports whether a tiny file, or a folder with
	// nothing else in it, only holds its name for a sandbox. That counts as absent.
	IsPlaceholder func(path string) bool
	// Env locates the user's git configuration, for its ignore rules.
	Env environ.Env
	// Shared keeps one index in memory for all such Stores in Dir. Any other is as apart as a process.
	Shared bool

	MaxFileBytes  int64
	MaxStoreBytes int64
	// MaxFiles caps the files, links and folders scanned in one working folder.
	MaxFiles int
}

// A Store holds the checkpoints of one session. It is safe for concurrent use.
type Store struct {
	config Config
	blobs  *blobs

	// promptMu is apart from mu so that a prompt never waits for a scan.
	promptMu sync.Mutex
	prompt   string
	// marks are the prompts that the journal has not been told of.
	marks   []string
	warming *warming

	mu sync.Mutex
	// owner signs this Store's records. It holds ownerLock while it is open, so
	// that others can tell a call that is running from one that was killed.
	owner     string
	ownerLock *flock.Flock
	// skip is config.Skip and config.Dir, with links resolved.
	skip    []string
	roots   map[string]*root
	windows []*window
	// backlog holds the records that could not be written yet.
	backlog []record
	// told holds the notices given, and noted the gaps recorded for notedFor.
	told     map[string]bool
	noted    map[gap]bool
	notedFor string
	// tidiedAt is the size of the store after the last attempt to shrink it.
	tidiedAt usage
}

// New returns a store. It touches no file until a call needs it.
func New(config Config) *Store {
	config.MaxFileBytes = min(cmp.Or(config.MaxFileBytes, defaultMaxFileBytes), largestFileBytes)
	config.MaxStoreBytes = cmp.Or(config.MaxStoreBytes, defaultMaxStoreBytes)
	config.MaxFiles = cmp.Or(config.MaxFiles, defaultMaxFiles)
	content := &blobs{dir: config.Dir}
	if config.Shared {
		content = sharedBlobs(config.Dir)
	}
	return &Store{
		config: config, blobs: content, owner: rand.Text(),
		roots: map[string]*root{}, told: map[string]bool{}, noted: map[gap]bool{},
	}
}

// Mark says that what follows belongs to a new prompt. It touches no file.
func (s *Store) Mark(promptID string) {
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	s.prompt, s.marks = promptID, append(s.marks, promptID)
}

// Close ends the calls and jobs that are still being watched, stops a scan that
// Warm began, and releases the store's files.
func (s *Store) Close() error {
	if w := s.currentWarming(); w != nil {
		w.cancel()
		<-w.done
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.windows) > 0 {
		s.end(context.Background(), s.windows[0])
	}
	if s.ownerLock == nil {
		return s.blobs.detach(s)
	}
	lock, err := s.lock(context.Background(), (*flock.Flock).TryRLockContext)
	if err == nil {
		for _, r := range s.roots {
			s.saveCache(r)
		}
		err = errors.Join(s.blobs.flush(), s.flushBacklog(), lock.Unlock())
	}
	err = errors.Join(err, s.blobs.detach(s), s.ownerLock.Unlock())
	_ = os.Remove(s.ownerLock.Path()) // Collection clears what is left.
	s.ownerLock = nil
	return err
}

func (s *Store) path(names ...string) string {
	return filepath.Join(append([]string{s.config.Dir}, names...)...)
}

// enter makes the store ready for use, and keeps collection away until leave.
func (s *Store) enter(ctx context.Context) (leave func(), err error) {
	if err := checkSessionID(s.config.SessionID); err != nil {
		return nil, err
	}
	lock, err := s.lock(ctx, (*flock.Flock).TryRLockContext)
	if err != nil {
		return nil, err
	}
	leave = func() { _ = lock.Unlock() } // It only closes a file.
	if s.ownerLock == nil {
		if err := s.open(ctx); err != nil {
			leave()
			return nil, err
		}
	}
	return leave, nil
}

// open settles what a killed process left, before anything is added to it.
func (s *Store) open(ctx context.Context) error {
	s.skip = []string{resolveLinks(s.config.Dir)}
	for _, path := range s.config.Skip {
		s.skip = append(s.skip, resolveLinks(path))
	}
	if _, err := s.history(ctx); err != nil {
		return err
	}
	s.ownerLock = flock.New(s.path("running", s.owner))
	_, _ = s.ownerLock.TryLock() // A read-only store can still give a preview.
	return nil
}

// lock takes the lock on the whole store, and catches up with other processes.
func (s *Store) lock(ctx context.Context, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(s.path("lock"))
	_, err := try(lock, ctx, lockPoll)
	if s.ownerLock == nil || errors.Is(err, fs.ErrNotExist) {
		made := s.makeFolders()
		if errors.Is(err, fs.ErrNotExist) {
			if err = made; err == nil {
				_, err = try(lock, ctx, lockPoll)
			}
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another rein is holding %s", lock.Path())
	}
	if err != nil {
		return nil, err
	}
	s.blobs.attach(s)
	if err := s.blobs.refresh(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}

func (s *Store) makeFolders() error {
	for _, name := range []string{"sessions", "packs", "caches", "running"} {
		if err := os.MkdirAll(s.path(name), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// isRunning reports whether the Store that signs as owner is still open.
func (s *Store) isRunning(owner string) bool {
	if owner == s.owner {
		return true
	}
	lock := flock.New(s.path("running", filepath.Base(owner)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func checkSessionID(id string) error {
	if !fspath.IsName(id) {
		return fmt.Errorf("%q is not a session id", id)
	}
	return nil
}
