package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

// These lie in a tree's own git folder, and go with it. No name ends in
// .lock, since people delete those when git complains.
const (
	recordFile = "rein.json"
	useFile    = "rein.flock"
)

const (
	format      = 1
	lockTimeout = 5 * time.Minute
	lockPoll    = 10 * time.Millisecond
)

// A record says that this package made a tree.
type record struct {
	Format int `json:"format"`
	// Branch is the branch that was made with the tree, if one was.
	Branch string `json:"branch,omitempty"`
	// Base is the commit at which that started, if it is the main checkout's to keep.
	Base string `json:"base,omitempty"`
	// Placed are the files and links that were put in the tree from the checkout at From.
	From   string   `json:"from"`
	Placed []string `json:"placed,omitempty"`
	// Ready is true once the tree is whole, and Kept once the user has been told that it stays.
	Ready bool `json:"ready,omitempty"`
	Kept  bool `json:"kept,omitempty"`
}

// readRecord returns nil for a tree that is somebody else's, or a later rein's.
func readRecord(gitDir string) *record {
	const maxBytes = 16 << 20
	var r record
	path := filepath.Join(gitDir, recordFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &r) != nil || r.Format != format {
		return nil
	}
	return &r
}

func (t *Tree) save() error {
	path := filepath.Join(t.repo.Dir, recordFile)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	data, _ := json.Marshal(t.record) // Cannot fail.
	return atomicfile.Write(path, data, 0o644)
}

// errBusy means that another rein is making the tree, or deciding whether to remove it.
var errBusy = errors.New("another rein is making or removing it")

// locked runs a step while no other rein changes the repository's worktrees, at
// which git's own locks would fail instead of waiting. It tries again after errBusy.
func (s *Source) locked(ctx context.Context, step func() error) error {
	lock := flock.New(s.Repo.WorktreesLock())
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, fmt.Errorf("another rein has kept the repository's worktrees busy for %v", lockTimeout))
	defer cancel()
	for {
		if _, err := lock.TryLockContext(ctx, lockPoll); ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), lock.Unlock())
		} else if err != nil {
			return err
		}
		err := step()
		_ = lock.Unlock() // It only closes a file.
		if !errors.Is(err, errBusy) {
			return err
		}
		time.Sleep(2 * lockPoll)
	}
}

func (t *Tree) newLock() *flock.Flock {
	if t.repo == nil {
		return flock.New(t.fingerprintFile() + ".flock")
	}
	return flock.New(filepath.Join(t.repo.Dir, useFile))
}

// hold marks the tree as in use. Any number of sessions may.
func (t *Tree) hold() error {
	t.use = t.newLock()
	held, err := t.use.TryRLock()
	if err == nil && !held {
		return errBusy
	}
	return err
}

// seize reports whether nobody else is using the tree. If so, nobody can until it is released.
func (t *Tree) seize() bool {
	if t.use != nil && t.use.Locked() {
		return true
	}
	t.release()
	t.use = t.newLock()
	seized, _ := t.use.TryLock() // Without locks, nobody can be known to be gone.
	return seized
}

func (t *Tree) release() {
	if t.use != nil {
		_ = t.use.Unlock() // It only closes a file.
	}
}

// Occupy keeps the checkout that a session starts in from being removed, if rein has a say in that.
func Occupy(repo *git.Repo) (release func()) {
	t := &Tree{repo: repo}
	if repo != nil && repo.Dir != repo.CommonDir && fspath.Exists(filepath.Join(repo.Dir, useFile)) {
		_ = t.hold() // If it is being removed, the session finds its folder gone.
	}
	return t.release
}
