package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/trust"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/settings"
)

// A Workspace is the part of a setup that no reload changes.
type Workspace struct {
	Flags Flags
	// Root is the folder in which the session starts, with its links resolved.
	Root string
	// Repo is nil outside a repository.
	Repo *git.Repo
	// Copies name the checkout that holds Root, and the folder of its worktrees.
	Copies  permission.Copies
	Home    home.Dir
	Sources settings.Sources
	// InstructionScopes, unless nil, are the only ones whose instruction files count.
	InstructionScopes []settings.Scope
	// TrustKey is the folder that trust is recorded for: the repository, else Root.
	TrustKey   string
	TrustStore trust.Store
	// TrustSource returns what makes the folder trusted, or "". It is looked up
	// only once something depends on it.
	TrustSource func() (string, error)

	transports transports
}

// FindWorkspace is the first half of [Load], which works even if the settings are broken.
func FindWorkspace(flags Flags) (*Workspace, error) {
	root, err := folder(flags.Dir, "the working folder")
	if err != nil {
		return nil, err
	}
	flags = flags.narrowed()
	w := &Workspace{Flags: flags, Root: root, TrustKey: root}
	dir, err := home.Find(flags.Env)
	if err != nil {
		return nil, err
	}
	w.Home = home.Dir(resolve(string(dir)))
	if repo, ok := git.Find(root); ok {
		w.Repo = &repo
		if top := repo.MainRoot(); top != w.userHome() {
			w.TrustKey = top
		}
	}
	w.Copies = w.findCopies()
	w.TrustStore = trust.NewStore(w.Home, flags.Env)
	w.TrustSource = sync.OnceValues(w.findTrust)
	w.Sources = settings.Sources{ManagedDir: settings.ManagedDir(), Root: root, LocalRoot: w.TrustKey,
		UserFile: w.Home.Settings(), Trusted: w.Trusted, NoHooks: flags.Bare, ManagedJSON: flags.ManagedSettings}
	if strings.HasPrefix(strings.TrimSpace(flags.Settings), "{") {
		w.Sources.FlagJSON = flags.Settings
	} else if flags.Settings != "" {
		w.Sources.FlagFile = w.abs(flags.Settings, root)
	}
	w.InstructionScopes, err = scopes(flags.SettingSources)
	if w.Sources.Only = w.InstructionScopes; flags.Restricted {
		w.Sources.Only, w.Sources.Limiting = []settings.Scope{}, w.InstructionScopes
		if w.InstructionScopes == nil {
			w.Sources.Limiting = []settings.Scope{settings.User, settings.Project, settings.Local}
		}
	}
	return w, err
}

func scopes(names []string) ([]settings.Scope, error) {
	if names == nil {
		return nil, nil
	}
	chosen := []settings.Scope{}
	for _, name := range permission.SplitList(names...) {
		if !slices.Contains([]settings.Scope{settings.User, settings.Project, settings.Local}, settings.Scope(name)) {
			return nil, fmt.Errorf("--setting-sources: %.80q is not one of user, project, local", name)
		}
		chosen = append(chosen, settings.Scope(name))
	}
	return chosen, nil
}

func (w *Workspace) findTrust() (string, error) {
	switch {
	case w.Flags.Trust:
		return "--trust", nil
	case slices.Contains(w.Sources.Only, settings.Project):
		return "--setting-sources", nil
	}
	return w.TrustStore.Lookup(w.TrustKey)
}

// Trusted reports whether the folder is trusted. A record that cannot be read trusts nothing.
func (w *Workspace) Trusted() bool {
	source, _ := w.TrustSource() // The error is reported where something was withheld.
	return source != ""
}

func (w *Workspace) userHome() string {
	if w.Flags.Env.Home() == "" {
		return ""
	}
	return resolve(w.Flags.Env.Home())
}

// abs resolves a path that the user wrote against a folder, or the home folder.
func (w *Workspace) abs(path, base string) string {
	return fspath.Abs(path, base, w.userHome())
}

func resolve(path string) string { return permission.RealDisk{}.Resolve(path) }

// folder returns the resolved path of a folder that must exist.
func folder(path, what string) (string, error) {
	path, err := filepath.Abs(cmp.Or(path, "."))
	if err != nil {
		return "", fmt.Errorf("%s cannot be found: %w", what, err)
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s, %s, does not exist", what, path)
	case err != nil:
		return "", fmt.Errorf("%s cannot be used: %w", what, err)
	case !info.IsDir():
		return "", fmt.Errorf("%s, %s, is not a folder", what, path)
	}
	return resolve(path), nil
}
