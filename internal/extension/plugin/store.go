package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/jsonfile"
	"github.com/rein/rein/internal/state/settings"
)

// installedFormat is the version of installed_plugins.json that is written.
const installedFormat = 2

// A Store is the folder of installed plugins, which rein shares with Claude
// Code. Its files keep the fields that rein does not know, and one that is
// damaged is left as it is.
type Store struct{ Home home.Dir }

// Path returns a path in the store.
func (s Store) Path(names ...string) string {
	return filepath.Join(string(s.Home), "plugins", filepath.Join(names...))
}

// LockDir returns the folder of the locks on its files and on the settings.
func (s Store) LockDir() string { return s.Home.Own("locks") }

// Versions returns the folder that holds the copies of a plugin.
func (s Store) Versions(id string) string {
	name, marketplace := SplitID(id)
	return s.Path("cache", element(marketplace), element(name))
}

// Cache returns the folder of one version of a plugin.
func (s Store) Cache(id, version string) string {
	return filepath.Join(s.Versions(id), folderName(version))
}

// Data returns the folder in which a plugin keeps state across versions.
func (s Store) Data(id string) string {
	return s.Path("data", strings.Map(func(r rune) rune {
		if r == '.' || notNameRune(r) {
			return '-'
		}
		return r
	}, id))
}

// Clone returns the place of a marketplace that was fetched.
func (s Store) Clone(marketplace string) string { return s.Path("marketplaces", element(marketplace)) }

// element keeps a good name whole, and a bad one in its place.
func element(name string) string {
	if CheckName(name) == nil {
		return name
	}
	return folderName(name)
}

// A Record says that a plugin is installed in one scope.
type Record struct {
	Scope settings.Scope `json:"scope"`
	// ProjectPath is the folder that a project or local record is for.
	ProjectPath string `json:"projectPath,omitempty"`
	InstallPath string `json:"installPath"`
	Version     string `json:"version"`
	InstalledAt string `json:"installedAt,omitempty"`
	LastUpdated string `json:"lastUpdated,omitempty"`
	Commit      string `json:"gitCommitSha,omitempty"`

	others object
}

// A Known is a marketplace that has been added.
type Known struct {
	Source Source `json:"source"`
	// InstallLocation is its folder, or its JSON file.
	InstallLocation string `json:"installLocation"`
	LastUpdated     string `json:"lastUpdated,omitempty"`

	others object
}

type object map[string]json.RawMessage

// split decodes data into fields, and returns the members that they would not write back.
func split(data []byte, fields any) (others object, err error) {
	if err := errors.Join(json.Unmarshal(data, fields), json.Unmarshal(data, &others)); err != nil {
		return nil, fmt.Errorf("%.80s is not as expected", data)
	}
	written, err := json.Marshal(fields)
	for key := range gjson.ParseBytes(written).ForEach {
		delete(others, key.Str)
	}
	return others, err
}

// join is the reverse of split.
func join(fields any, others object) ([]byte, error) {
	data, err := json.Marshal(fields)
	if err != nil || len(others) == 0 {
		return data, err
	}
	all := maps.Clone(others)
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

type (
	recordFields Record
	knownFields  Known
)

// UnmarshalJSON keeps the fields that rein does not know.
func (r *Record) UnmarshalJSON(data []byte) (err error) {
	r.others, err = split(data, (*recordFields)(r))
	return err
}

// MarshalJSON writes those fields too.
func (r Record) MarshalJSON() ([]byte, error) { return join(recordFields(r), r.others) }

// UnmarshalJSON keeps the fields that rein does not know.
func (k *Known) UnmarshalJSON(data []byte) (err error) {
	k.others, err = split(data, (*knownFields)(k))
	return err
}

// MarshalJSON writes those fields too.
func (k Known) MarshalJSON() ([]byte, error) { return join(knownFields(k), k.others) }

// Installed holds the records of each plugin, by id.
type Installed map[string][]Record

func (s Store) installedFile() string { return s.Path("installed_plugins.json") }
func (s Store) knownFile() string     { return s.Path("known_marketplaces.json") }

// Installed returns the records of every scope and project.
func (s Store) Installed() (Installed, error) {
	installed, _, err := s.readInstalled()
	return installed, err
}

func (s Store) readInstalled() (installed Installed, whole object, err error) {
	installed, whole = Installed{}, object{}
	if err := readStored(s.installedFile(), &whole); err != nil {
		return nil, nil, err
	}
	plugins := gjson.ParseBytes(whole["plugins"])
	switch {
	case gjson.ParseBytes(whole["version"]).Int() > installedFormat:
		return nil, nil, fmt.Errorf("%s is in a newer format than this rein knows: upgrade", s.installedFile())
	case plugins.Type == gjson.Null:
		return installed, whole, nil
	case !plugins.IsObject():
		return nil, nil, damaged(fmt.Errorf(`%s: "plugins" must be an object in { }`, s.installedFile()))
	}
	for id, records := range plugins.ForEach {
		for _, raw := range records.Array() { // Version 1 has one record, the user's, in place of a list.
			record := Record{Scope: settings.User}
			if err := record.UnmarshalJSON([]byte(raw.Raw)); err != nil {
				return nil, nil, damaged(fmt.Errorf("%s: %.80s: %w", s.installedFile(), id.Str, err))
			}
			installed[id.Str] = append(installed[id.Str], record)
		}
	}
	return installed, whole, nil
}

// EditInstalled changes the records, under a lock. If change fails, nothing is written.
func (s Store) EditInstalled(change func(Installed) error) error {
	return atomicfile.Update(s.installedFile(), s.LockDir(), 0o644, func() ([]byte, error) {
		installed, whole, err := s.readInstalled()
		if err == nil {
			err = change(installed)
		}
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(installed, func(_ string, records []Record) bool { return len(records) == 0 })
		data, err := join(map[string]any{"version": installedFormat, "plugins": installed}, whole)
		if err != nil {
			return nil, err
		}
		return jsonfile.Encode(json.RawMessage(data))
	})
}

// known returns the marketplaces that have been added, by name.
func (s Store) known() (map[string]Known, error) {
	known := map[string]Known{}
	return known, readStored(s.knownFile(), &known)
}

// EditKnown changes them, under a lock. If change fails, nothing is written.
func (s Store) EditKnown(change func(map[string]Known) error) error {
	return atomicfile.Update(s.knownFile(), s.LockDir(), 0o644, func() ([]byte, error) {
		known, err := s.known()
		if err == nil {
			err = change(known)
		}
		if err != nil {
			return nil, err
		}
		return jsonfile.Encode(known)
	})
}

// readStored leaves v alone if there is no file.
func readStored(path string, v any) error {
	doc, err := jsonc.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && gjson.ParseBytes(doc.JSON).Type == gjson.Null:
		err = fmt.Errorf("%s: it must be an object in { }", path)
	case err == nil:
		err = doc.Decode(v)
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("%w; mend the file, or move it away to start afresh", err)
}
