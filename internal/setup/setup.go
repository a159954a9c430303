// Package setup works out what a session starts from: its folders, settings,
// trust, rules and models. The root package builds sessions on it, and the
// commands that explain a setup read the very same answers.
package setup

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/plugin"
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
	// Applied is the JSON of the settings that a host has applied in an earlier session.
	Applied string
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
	// Applied is the JSON of the settings that the host has applied, or "".
	Applied string

	pluginSet func() *plugin.Set
	// withheldMCP reads once, so that what is approved is what was shown.
	withheldMCP func() []config.Server
}

// Load finds the workspace and reads its settings. Nothing of the project's runs.
func Load(flags Flags) (*Setup, error) {
	w, err := FindWorkspace(flags)
	if err != nil {
		return nil, err
	}
	return w.Load()
}

// Load reads the settings as they are now.
func (w *Workspace) Load() (*Setup, error) { return w.LoadWith(w.Flags.Applied) }

// LoadWith is [Workspace.Load] with other settings of the host's.
func (w *Workspace) LoadWith(applied string) (*Setup, error) {
	s, sources := &Setup{Workspace: w, Stamp: w.CurrentStamp(), Applied: applied}, w.Sources
	sources.AppliedJSON = applied
	s.withheldMCP = sync.OnceValue(s.readWithheldMCP)
	var err error
	if s.Settings, err = settings.Load(sources); err != nil {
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
