// Package trust records the folders whose own settings and commands the user
// has agreed to run.
package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/state/claudefile"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/jsonfile"
)

// format is the version of trust.json.
const format = 1

// A Store is the user's recorded trust: rein's own, and Claude Code's, which
// is only ever read.
type Store struct {
	home       home.Dir
	userHome   string
	claudeFile string
}

type file struct {
	Version int `json:"version"`
	// Folders maps a folder to the user's word on it. False overrules Claude Code's.
	Folders map[string]bool `json:"folders"`
}

// NewStore returns the store in a home. It reads nothing yet.
func NewStore(dir home.Dir, env environ.Env) Store {
	s := Store{home: dir, userHome: env.Home(), claudeFile: filepath.Join(env.Home(), ".claude.json")}
	if env.Get("REIN_CONFIG_DIR") != "" || env.Get("CLAUDE_CONFIG_DIR") != "" {
		s.claudeFile = filepath.Join(string(dir), ".claude.json")
	}
	return s
}

// path returns rein's own file.
func (s Store) path() string { return s.home.Own("trust.json") }

// ClaudePath returns Claude Code's file.
func (s Store) ClaudePath() string { return s.claudeFile }

// Lookup returns the file that records trust in a folder, or "" if none does.
// Trust in a folder says nothing about a repository that is cloned below it.
func (s Store) Lookup(folder string) (source string, err error) {
	own, err := s.read()
	if err != nil {
		return "", err
	}
	if trusted, recorded := own.Folders[folder]; trusted {
		return s.path(), nil
	} else if recorded {
		return "", nil
	}
	data, err := claudefile.Read(s.claudeFile, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if gjson.GetBytes(data, "projects."+gjson.Escape(filepath.ToSlash(folder))+".hasTrustDialogAccepted").Type != gjson.True {
		return "", nil
	}
	return s.claudeFile, nil
}

// Trusted lists the folders that rein's own file trusts.
func (s Store) Trusted() ([]string, error) {
	own, err := s.read()
	var folders []string
	for folder, trusted := range own.Folders {
		if trusted {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders, err
}

// Set records the user's word on a folder.
func (s Store) Set(folder string, trusted bool) error {
	if userHome, err := filepath.EvalSymlinks(s.userHome); trusted && (err == nil && folder == userHome || folder == filepath.Dir(folder)) {
		return fmt.Errorf("trust in %s is never saved, since anything may be put there: pass --trust for one run", folder)
	}
	return s.file().Update(func() (any, error) {
		own, err := s.read()
		own.Folders[folder] = trusted
		return own, err
	})
}

func (s Store) file() jsonfile.File {
	return jsonfile.File{Path: s.path(), LockDir: s.home.Own("locks"), Version: format}
}

func (s Store) read() (own file, err error) {
	err = s.file().Read(&own, &own.Version)
	if own.Folders == nil {
		own.Folders = map[string]bool{}
	}
	return own, err
}
