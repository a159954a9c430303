package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/jsonc"
)

const (
	version      = 1
	maxFileBytes = 16 << 20
)

// Own is what a session takes up again when it is resumed.
type Own struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries,omitempty"`
	// Proactive is nil unless a command has switched that mode.
	Proactive *bool `json:"proactive,omitempty"`
}

// LoadOwn reads a session's file, which need not exist.
func LoadOwn(path string) (Own, error) {
	var own Own
	if err := readVersioned(path, &own, &own.Version); err != nil {
		return Own{}, err
	}
	if len(own.Entries) > MaxEntries {
		return Own{}, fmt.Errorf("%s has over %d entries", path, MaxEntries)
	}
	for _, e := range own.Entries {
		if err := e.Validate(); err != nil {
			return Own{}, fmt.Errorf("%s: the entry %.70q: %w", path, e.ID, err)
		}
	}
	return own, nil
}

// Save writes the file, or removes it if there is nothing to keep. Only its session may.
func (o Own) Save(path string) error {
	if len(o.Entries) == 0 && o.Proactive == nil {
		return unlessMissing(os.Remove(path))
	}
	o.Version = version
	data, err := json.MarshalIndent(o, "", "  ")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}

// readVersioned fills v, of which stored is the field for the version, unless there is no file.
func readVersioned(path string, v any, stored *int) error {
	document, err := jsonc.ReadFileUpTo(path, maxFileBytes)
	if err == nil {
		err = document.Decode(v)
	}
	if *stored > version {
		return fmt.Errorf("%s was written by a later rein: upgrade this one", path)
	}
	return unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
