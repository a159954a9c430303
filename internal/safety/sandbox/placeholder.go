package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/fspath"
)

// A vacancy says how a path is kept from being created. Nothing can be mounted
// where nothing is, so most get a placeholder for as long as a command runs.
type vacancy int

const (
	// skip lets the path be created.
	skip vacancy = iota
	// watch takes away whatever appears, where a placeholder would do harm.
	watch
	// holdFolder is an empty folder, which git does not see.
	holdFolder
	// holdFile is an empty file.
	holdFile
	// holdDot is a file that names its own folder, as git's commondir must.
	holdDot
	// holdJSON is an empty object, for settings that another program may read meanwhile.
	holdJSON
)

// ledgerWait bounds the wait for another session to finish with the ledger.
const ledgerWait = 10 * time.Second

// placeholderFor returns the vacancy of a path that a rule names.
func placeholderFor(path string) vacancy {
	if filepath.Base(path) == ".claude.json" || filepath.Base(filepath.Dir(path)) == ".claude" && filepath.Ext(path) == ".json" {
		return holdJSON
	}
	return holdFolder
}

func (v vacancy) isHeld() bool { return v >= holdFolder }

func (v vacancy) create(path string) error {
	if v == holdFolder {
		return os.Mkdir(path, 0o755)
	}
	if v == holdDot && linkWhole(path, ".\n") == nil { // Any git that found it still empty would fail.
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	switch v {
	case holdDot:
		_, err = file.WriteString(".\n")
	case holdJSON:
		_, err = file.WriteString("{}\n")
	}
	return errors.Join(err, file.Close())
}

// linkWhole makes a new file that nobody sees without its content, where the file system has hard links.
func linkWhole(path, content string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "tmp_rein_")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Chmod(0o644), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}

// A ledger is a folder with one entry for each placeholder on the disk. To
// remove a placeholder would undo the mount on it in every sandbox, so each
// command of every session holds a shared lock on the entries that it relies
// on. The last to let go cleans up, after a crashed session too.
type ledger string

// A lease is a command's hold on placeholders, by their paths.
type lease map[string]*flock.Flock

func (c Config) ledger() ledger { return ledger(filepath.Join(c.StateDir, "placeholders")) }

// IsPlaceholder reports whether a command of any session has put a placeholder at a path, and nobody
// has written to it. It does not look into a folder. A path that has just gone may have been one.
func (c Config) IsPlaceholder(path string) bool {
	isListed := fspath.Exists(c.ledger().entry(path)) // An entry outlasts its placeholder, so this comes first.
	if isListed && (isDir(path) || isUnused(path)) {
		return true
	}
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (d ledger) entry(path string) string { return filepath.Join(string(d), digest(path)) }

func (d ledger) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), ledgerWait)
	defer cancel()
	lock := flock.New(string(d) + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, fmt.Errorf("%s cannot be locked: %w", lock.Path(), err)
	}
	return lock, nil
}

// hold puts placeholders in the vacant zones, and returns the zones that now
// exist. The lease must be released even if there is an error.
func (d ledger) hold(zones []zone) (present []zone, held lease, err error) {
	lock, err := d.lock()
	if err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	held = lease{}
	for _, z := range zones {
		entry := d.entry(z.path)
		if !fspath.Exists(z.path) {
			if !z.vacancy.isHeld() {
				continue
			}
			if err := os.WriteFile(entry, []byte(z.path), 0o600); err != nil {
				return nil, held, err
			}
			if err := z.vacancy.create(z.path); err != nil {
				os.Remove(entry)
				if z, err = z.withoutPlaceholder(err); err != nil {
					return nil, held, err
				}
			}
		}
		if fspath.Exists(entry) {
			held[z.path] = flock.New(entry)
			if err := held[z.path].RLock(); err != nil { // Only the ledger's holder ever excludes.
				return nil, held, err
			}
		}
		// Of two zones at one path, the one that allows less stays.
		if i := slices.IndexFunc(present, func(other zone) bool { return other.path == z.path }); i < 0 {
			present = append(present, z)
		} else if present[i].access == writable {
			present[i] = z
		}
	}
	slices.SortFunc(present, byPath)
	return present, held, nil
}

// withoutPlaceholder returns what guards a zone whose placeholder was refused:
// its nearest folder, made read-only, since a command could lift the refusal.
func (z zone) withoutPlaceholder(refusal error) (zone, error) {
	switch {
	case errors.Is(refusal, fs.ErrExist):
		return z, nil
	case errors.Is(refusal, fs.ErrPermission), errors.Is(refusal, fs.ErrNotExist), errors.Is(refusal, syscall.ENOTDIR), errors.Is(refusal, syscall.EROFS):
		for !fspath.Exists(z.path) {
			z.path = filepath.Dir(z.path)
		}
		return zone{path: z.path, access: readOnly}, nil
	}
	return z, refusal
}

// release ends a lease, and removes the placeholders that nobody holds. What it
// cannot do is left to the next release.
func (d ledger) release(held lease) {
	for _, share := range held {
		share.Close()
	}
	lock, err := d.lock()
	if err != nil {
		return
	}
	defer lock.Close()
	entries, _ := os.ReadDir(string(d))
	var idle []string
	for _, e := range entries {
		entry := flock.New(filepath.Join(string(d), e.Name()))
		if free, _ := entry.TryLock(); free {
			path, _ := os.ReadFile(entry.Path())
			idle = append(idle, string(path))
		}
		entry.Close()
	}
	slices.Sort(idle)
	for _, path := range slices.Backward(idle) {
		if isUnused(path) {
			os.Remove(path)
		}
		os.Remove(d.entry(path))
	}
}

// isUnused reports whether a placeholder is still as it was made.
func isUnused(path string) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		entries, err := os.ReadDir(path)
		return err == nil && len(entries) == 0
	}
	return info.Mode().IsRegular() && (info.Size() == 0 || slices.Contains([]string{".", "{}"}, readSmall(path)))
}
