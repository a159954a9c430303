package transcript

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// lockWait lets a process that is just ending, or a short turn, finish first.
const lockWait = 5 * time.Second

// ErrInUse means that another process is writing the session.
var ErrInUse = errors.New("the session is open in another rein")

// Lock makes the caller the only rein that may write an existing transcript,
// until it unlocks or dies. On a file system without locks it locks nothing.
func Lock(ctx context.Context, path string) (unlock func() error, err error) {
	lock := flock.New(lockPath(path))
	waiting, cancel := context.WithTimeoutCause(ctx, lockWait, ErrInUse)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 20*time.Millisecond); err != nil && waiting.Err() != nil {
		return nil, context.Cause(waiting)
	}
	return lock.Unlock, nil
}

// InUse reports whether someone holds a transcript's [Lock]. It never waits.
func InUse(path string) bool {
	lock := flock.New(lockPath(path), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isFree, err := lock.TryRLock()
	return !isFree && err == nil
}

func lockPath(path string) string {
	if runtime.GOOS == "windows" { // There, a lock on the file itself would keep its own writer out.
		return path + ".lock"
	}
	return path
}
