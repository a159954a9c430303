package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rein/rein/internal/fspath"
)

const (
	// lockTimeout is how long a change waits for another agent's change to the
	// same file. A lock held for longer belongs to some other program, and is
	// only advice.
	lockTimeout = 5 * time.Second
	lockPoll    = 2 * time.Millisecond
)

// A target is an existing file that is open and locked, ready to be changed.
type target struct {
	*os.File
	path, real string
	info       fs.FileInfo
	content    []byte
	// unsaved is true if the content is an editor's, and not yet on disk.
	unsaved bool
}

// openTarget loads a file that the caller must close.
func openTarget(ctx context.Context, path string) (*target, error) {
	for deadline := time.Now().Add(lockTimeout); ctx.Err() == nil; time.Sleep(lockPoll) {
		f, info, err := openRegular(path, os.O_RDWR)
		if err != nil {
			return nil, err
		}
		file := &target{File: f, path: path, real: fspath.Real(path), info: info}
		// Whoever held the lock last may have put a new file in this one's place.
		if (!tryLock(f) || !file.isAtPath()) && time.Now().Before(deadline) {
			f.Close()
			continue
		}
		if file.content, err = readAll(patientReader{ctx, f}, info.Size()); err != nil {
			f.Close()
			return nil, err
		}
		return file, nil
	}
	return nil, ctx.Err()
}

// peekTarget loads a file as [openTarget] would, only to look at. It is neither open nor locked.
func peekTarget(ctx context.Context, path string) (*target, error) {
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := checkKind(path, info.Mode(), os.O_RDWR); err != nil {
		return nil, err
	}
	content, err := readAll(patientReader{ctx, f}, info.Size())
	if err != nil {
		return nil, err
	}
	return &target{path: path, real: fspath.Real(path), info: info, content: content}, nil
}

func (t *target) isAtPath() bool {
	now, err := os.Stat(t.real)
	return err == nil && os.SameFile(t.info, now) && now.Size() == t.info.Size() && now.ModTime().Equal(t.info.ModTime())
}

// save gives the file new content, or leaves it as it was. The file keeps its
// mode, owner, attributes and links.
func (t *target) save(ctx context.Context, data []byte) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(data) > maxFileBytes:
		return errTooLarge()
	case !t.isAtPath():
		return refusef("Another program changed %s during this call, so nothing was written. Read it again.", t.path)
	}
	if swapped, err := t.swap(data); swapped || err != nil {
		return err
	}
	return t.overwrite(data)
}

// swap renames a new file over the target. It declines, without an error, if
// the new file could not be the same as the old in all but content.
func (t *target) swap(data []byte) (swapped bool, err error) {
	temp, err := os.CreateTemp(filepath.Dir(t.real), ".rein-*")
	if err != nil {
		return false, nil // The folder may be read-only while the file is not.
	}
	defer func() {
		temp.Close()
		if !swapped {
			os.Remove(temp.Name())
		}
	}()
	if _, err := temp.Write(data); err != nil {
		return false, errors.Unwrap(err)
	}
	if !copyIdentity(temp, t.File, t.info) {
		return false, nil
	}
	if err := temp.Sync(); err != nil {
		return false, errors.Unwrap(err)
	}
	// A file that is mounted in its place cannot be renamed over.
	return os.Rename(temp.Name(), t.real) == nil, nil
}

// overwrite writes in place, and restores the content if that fails. It grows
// the file first, so that a full disk shows before any old byte is touched.
func (t *target) overwrite(data []byte) error {
	shared := min(len(data), len(t.content))
	touched := 0
	_, err := t.WriteAt(data[shared:], int64(shared))
	if err == nil {
		_, err = t.Seek(0, io.SeekStart)
	}
	if err == nil {
		touched, err = t.Write(data[:shared]) // Unlike WriteAt, it counts a write that fails midway.
	}
	if err == nil {
		touched = len(t.content)
		err = errors.Join(t.Truncate(int64(len(data))), t.Sync())
	}
	if t.info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		defer t.Chmod(t.info.Mode()) //nolint:errcheck // Writing clears these bits, and only the owner may set them again.
	}
	if err == nil {
		return nil
	}
	if _, lost := t.WriteAt(t.content[:touched], 0); lost != nil || t.Truncate(int64(len(t.content))) != nil {
		return t.rescue(err)
	}
	return err
}

// rescue keeps a copy of the old content when it could not be put back.
func (t *target) rescue(cause error) error {
	backup, err := os.CreateTemp("", "rein-rescue-*")
	if err == nil {
		_, err = backup.Write(t.content)
		err = errors.Join(err, backup.Close())
	}
	if err != nil {
		return refusef("Writing %s failed (%v), and the file may be damaged. Tell the user.", t.path, cause)
	}
	return refusef("Writing %s failed (%v), and the file may be damaged. Its old content is in %s. Tell the user.", t.path, cause, backup.Name())
}

// createFile makes a file that does not exist, with its folders.
func createFile(ctx context.Context, path string, data []byte) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if to, err := os.Readlink(path); err == nil {
		return refusef("%s is a link to %s, which does not exist. Write to that path instead.", path, to)
	}
	if len(data) > maxFileBytes {
		return errTooLarge()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return refusef("Cannot create the folder of %s: %v.", path, err)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return refusef("Cannot create %s: %v.", path, errors.Unwrap(err))
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
