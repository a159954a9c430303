package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/jsonfile"
)

// format is the version of mcp.json.
const format = 1

// A Store is rein's own file of servers and approvals.
type Store struct{ Home home.Dir }

// State is what a [Store] holds.
type State struct {
	Version int `json:"version"`
	// Scope holds the servers of the user scope.
	Scope
	Projects map[string]Project `json:"projects,omitempty"`
}

// A Scope is the user's own servers, for all projects or for one.
type Scope struct {
	Servers Entries `json:"mcpServers,omitempty"`
	// Masked holds the fingerprints of the entries of .claude.json that the user removed, by name.
	Masked map[string]string `json:"masked,omitempty"`
}

// A Project is what is kept for one repository or folder.
type Project struct {
	// Scope holds the servers of the local scope.
	Scope
	// Approved holds fingerprints by name, for each .mcp.json.
	Approved map[string]map[string]string `json:"approved,omitempty"`
	// Reset means that the approvals in .claude.json no longer count.
	Reset bool `json:"reset,omitempty"`
}

// Path returns the store's file.
func (s Store) Path() string { return s.Home.Own("mcp.json") }

func (s Store) file() jsonfile.File {
	return jsonfile.File{Path: s.Path(), LockDir: s.Home.Own("locks"), Version: format}
}

// Read returns the state, which is empty if there is no file.
func (s Store) Read() (state State, err error) {
	if err := s.file().Read(&state, &state.Version); err != nil {
		return State{}, err
	}
	return state, nil
}

// MayHoldSecrets reports whether the file has an entry with variables, headers or a client's credentials.
func (s Store) MayHoldSecrets() bool {
	doc, err := jsonc.ReadFile(s.Path())
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return slices.ContainsFunc([]string{`"env"`, `"headers"`, `"clientSecret"`, `"privateKey"`}, func(key string) bool { return bytes.Contains(doc.JSON, []byte(key)) })
}

// Update changes the user scope and a project's part, under a lock. The file is
// the user's alone, since entries may hold keys.
func (s Store) Update(project string, change func(user *Scope, project *Project)) error {
	return s.file().Update(func() (any, error) {
		state, err := s.Read()
		if err != nil {
			return nil, err
		}
		part := state.Projects[project]
		change(&state.Scope, &part)
		set(&state.Projects, project, part)
		if len(part.Servers)+len(part.Masked)+len(part.Approved) == 0 && !part.Reset {
			delete(state.Projects, project)
		}
		return state, nil
	})
}

// Add sets an entry.
func (s *Scope) Add(name string, entry json.RawMessage) { set(&s.Servers, name, entry) }

// Mask hides an entry of .claude.json for as long as it stays the same.
func (s *Scope) Mask(name string, entry json.RawMessage) { set(&s.Masked, name, Fingerprint(entry)) }

// Masks reports whether [Scope.Mask] hides an entry.
func (s Scope) Masks(name string, entry json.RawMessage) bool {
	return s.Masked[name] != "" && s.Masked[name] == Fingerprint(entry)
}

// Approve records the user's word on an entry of a file.
func (p *Project) Approve(file, name string, entry json.RawMessage) {
	names := p.Approved[file]
	set(&names, name, Fingerprint(entry))
	set(&p.Approved, file, names)
}

func set[M ~map[string]V, V any](m *M, key string, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
