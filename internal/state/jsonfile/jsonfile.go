// Package jsonfile keeps rein's own small stores: each is one JSON object with a
// version, which any process of the user's may read or change at any time.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/jsonc"
)

// A File is one store.
type File struct {
	Path, LockDir string
	// Version is the one that is written, and the newest that can be read.
	Version int
	// Secrets, unless empty, names what the file holds. No error then quotes the
	// file, and a change takes away others' right to read it. Renew says how to
	// get the secrets again, as in "run `rein auth login`".
	Secrets, Renew string
}

// Read decodes the file into v, of which version is a field. A missing file only sets that field.
func (f File) Read(v any, version *int) error {
	*version = f.Version
	doc, err := jsonc.ReadFile(f.Path)
	if err == nil {
		err = doc.Decode(v)
	}
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case *version > f.Version:
		return TooNew(f.Path)
	case err == nil || f.Secrets == "":
		return err
	case unreadable:
		return fmt.Errorf("%s cannot be read: %w", f.Secrets, err)
	}
	return fmt.Errorf("%s is damaged: mend its JSON, or delete it and %s", f.Path, f.Renew)
}

// Update stores what change returns, unless it fails. No other goroutine or
// process can update the file meanwhile, so change should read it first.
func (f File) Update(change func() (any, error)) error {
	const private = 0o600
	return atomicfile.Update(f.Path, f.LockDir, private, func() ([]byte, error) {
		v, err := change()
		if err != nil {
			return nil, err
		}
		if f.Secrets != "" { // The new file takes the old one's mode.
			if err := os.Chmod(f.Path, private); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		return Encode(v)
	})
}

// Encode returns JSON for people to read and edit: indented, and with <, > and & as they are.
func Encode(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return out.Bytes(), err
}

// TooNew returns the error for any stored file whose version this rein does not know.
func TooNew(path string) error {
	return fmt.Errorf("%s was written by a newer rein: upgrade", path)
}
