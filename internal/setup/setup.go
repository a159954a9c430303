// Package setup works out what a session starts from: its folders, settings,
// trust, rules and models. The root package builds sessions on it, and the
// commands that explain a setup read the very same answers.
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

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/trust"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/settings"
)

// Flags are what the caller of a session chose. See rein.Options for each.
type Flags struct {
	Dir                  string
	Env                  environ.Env
	Settings             string
	SettingSources       []string
	Trust                bool
	Bare                 bool
	Sandbox              bool
	PermissionMode       string
	AllowedTools         []string
	DisallowedTools      []string
	AddDirs              []string
	PluginDirs           []string
	MCPConfig            []string
	StrictMCPConfig      bool
	SafeMode, Restricted bool
	Tools                []string
	ManagedSettings      string
	// HasUser means that someone is there to approve what needs it.
	HasUser bool
}

// narrowed returns the flags with what the environment and safe mode imply.
func (f Flags) narrowed() Flags {
	f.Restricted = f.Restricted || f.Env.IsSet("CLAUDE_CODE_RESTRICTED")
	if f.SafeMode = f.SafeMode || f.Env.IsSet("CLAUDE_CODE_SAFE_MODE"); f.SafeMode {
		f.Env = f.Env.With("CLAUDE_CODE_SAFE_MODE=1")
		f.Bare, f.PluginDirs, f.MCPConfig = true, nil, nil // Only the root package takes tools away for Bare, by its own option.
	}
	return f
}

// A Setup is a session's surroundings at one moment. It never changes;
// [Workspace.Load] returns another.
type Setup struct {
	*Workspace
	Settings *settings.Settings
	// Env is the caller's environment with that of the settings laid over it.
	Env environ.Env
	// Stamp identifies the state of the settings files that were read.
	Stamp string

	pluginSet func() *plugin.Set
	// withheldMCP reads once, so that what is approved is what was shown.
	withheldMCP func() []config.Server
}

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

// Load finds the workspace and reads its settings. Nothing of the project's runs.
func Load(flags Flags) (*Setup, error) {
	w, err := FindWorkspace(flags)
	if err != nil {
		return nil, err
	}
	return w.Load()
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

// Load reads the settings as they are now.
func (w *Workspace) Load() (*Setup, error) {
	s := &Setup{Workspace: w, Stamp: w.CurrentStamp()}
	s.withheldMCP = sync.OnceValue(s.readWithheldMCP)
	var err error
	if s.Settings, err = settings.Load(w.Sources); err != nil {
		return nil, fmt.Errorf("the settings cannot be used: %w", err)
	}
	s.Env = w.Flags.Env.With(s.settingsEnv()...)
	s.pluginSet = sync.OnceValue(func() *plugin.Set { return s.PluginConfig().Load() })
	return s, nil
}

// CurrentStamp returns a text that changes whenever [Workspace.Load] would give other rules.
func (w *Workspace) CurrentStamp() string {
	stamp := w.Sources.Stamp() + strings.Join(w.mcpSecretFiles(), " ")
	if info, err := os.Stat(w.KeyFile()); err == nil {
		stamp += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
	}
	if info, err := os.Stat(plugin.Store{Home: w.Home}.SecretsFile()); err == nil {
		stamp += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
	}
	return stamp
}

func (s *Setup) settingsEnv() []string {
	var entries []string
	for _, e := range s.Settings.Entries(settings.Env) {
		entries = append(entries, e.Name+"="+e.Text())
	}
	return entries
}

// ChildEnv returns the environment of commands. It holds no model's key that
// the settings do not pass on.
func (s *Setup) ChildEnv() environ.Env {
	passed := s.Settings.List(settings.PassKeys)
	withheld := slices.DeleteFunc(s.keyVariables(), func(name string) bool { return slices.Contains(passed, name) })
	return s.Flags.Env.Without(withheld...).With(s.settingsEnv()...)
}

// Notices returns what the user should know about the settings.
func (s *Setup) Notices() []string {
	notices := slices.Concat(s.Settings.Notices, s.ruleNotices(), s.misnamedNotices())
	if s.Flags.SafeMode {
		notices = append(notices, "Safe mode: instruction files, memory, skills, agents, plugins, hooks, and MCP and language servers are left out.")
	}
	var keys []string
	for _, e := range s.Settings.Withheld {
		if !slices.Contains(keys, string(e.Key)) {
			keys = append(keys, string(e.Key))
		}
	}
	if s.withheldPlugins() != nil {
		keys = append(keys, "its plugins")
	}
	if len(s.withheldMCP()) > 0 {
		keys = append(keys, "the MCP servers of "+config.ProjectFile)
	}
	if s.withheldLanguageServers() != nil {
		keys = append(keys, "language servers")
	}
	if keys == nil {
		return notices
	}
	if _, err := s.TrustSource(); err != nil {
		notices = append(notices, fmt.Sprintf("The record of trusted folders cannot be read: %v.", err))
	}
	return append(notices, fmt.Sprintf("%s is not trusted, so these of its settings are not used: %s. Pass --trust for this run, or run `rein trust`.",
		s.TrustKey, strings.Join(keys, ", ")))
}

func (w *Workspace) userHome() string {
	if w.Flags.Env.Home() == "" {
		return ""
	}
	return resolve(w.Flags.Env.Home())
}

// abs resolves a path that the user wrote against a folder, or the home folder.
func (w *Workspace) abs(path, base string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(w.userHome(), path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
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
