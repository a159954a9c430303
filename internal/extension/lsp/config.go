package lsp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
)

const (
	defaultStartup, defaultShutdown = 30_000, 2_000 // Milliseconds, as in the file.
	maxTimeout                      = 3_600_000
	defaultRestarts                 = 3
)

// A Config is one server of a .lsp.json, with its variables expanded.
type Config struct {
	// Name starts with that of the plugin, if there is one.
	Name   string           `json:"-"`
	Origin extension.Origin `json:"-"`

	Command               string            `json:"command"`
	Args                  []string          `json:"args"`
	Env                   map[string]string `json:"env"`
	Languages             map[string]string `json:"extensionToLanguage"`
	Transport             string            `json:"transport"`
	WorkspaceFolder       string            `json:"workspaceFolder"`
	InitializationOptions json.RawMessage   `json:"initializationOptions"`
	Settings              json.RawMessage   `json:"settings"`
	StartupTimeout        int               `json:"startupTimeout"`
	ShutdownTimeout       int               `json:"shutdownTimeout"`
	RestartOnCrash        bool              `json:"restartOnCrash"`
	MaxRestarts           int               `json:"maxRestarts"`
	Diagnostics           bool              `json:"diagnostics"`
}

// Parse reads objects of servers by name. A server replaces an earlier one of
// the same name, in its place, and one that is broken fails alone.
func Parse(definitions ...extension.Definition) (configs []Config, problems []extension.Problem) {
	for _, d := range definitions {
		servers := gjson.ParseBytes(d.JSON)
		if wrapped := servers.Get("lspServers"); wrapped.IsObject() {
			servers = wrapped
		}
		if !servers.IsObject() {
			problems = append(problems, extension.Problem{Path: d.Path, Err: errors.New("it must hold an object of language servers by name")})
			continue
		}
		for name, value := range servers.ForEach {
			if name.Str == "$schema" {
				continue
			}
			c, err := parseServer(d.Origin, name.Str, value)
			if err != nil {
				problems = append(problems, extension.Problem{Path: d.Path, Err: fmt.Errorf("language server %.80q: %w", name.Str, err)})
			} else if i := slices.IndexFunc(configs, func(other Config) bool { return other.Name == c.Name }); i >= 0 {
				configs[i] = c
			} else {
				configs = append(configs, c)
			}
		}
	}
	return configs, problems
}

func parseServer(origin extension.Origin, name string, value gjson.Result) (Config, error) {
	c := Config{Name: name, Origin: origin, StartupTimeout: defaultStartup, ShutdownTimeout: defaultShutdown,
		RestartOnCrash: true, MaxRestarts: defaultRestarts, Diagnostics: true}
	if origin.Plugin != nil {
		c.Name = origin.Plugin.Name + ":" + name
	}
	if !value.IsObject() {
		return c, errors.New("it must be an object with command and extensionToLanguage")
	}
	expanded, err := json.Marshal(expand(value.Value(), origin.Plugin))
	if err == nil {
		err = json.Unmarshal(expanded, &c)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return c, fmt.Errorf("%s has the wrong type: want %s, not %s", wrong.Field, wrong.Type, wrong.Value)
	} else if err != nil {
		return c, err
	}
	return c, c.validate()
}

// expand replaces the plugin's variables in every string of a decoded value.
func expand(value any, plugin *extension.Plugin) any {
	switch value := value.(type) {
	case string:
		return plugin.Expand(value)
	case []any:
		for i := range value {
			value[i] = expand(value[i], plugin)
		}
	case map[string]any:
		for key := range value {
			value[key] = expand(value[key], plugin)
		}
	}
	return value
}

func (c *Config) validate() error {
	switch {
	case c.Command == "":
		return errors.New("command is missing")
	case len(c.Languages) == 0:
		return errors.New(`extensionToLanguage is missing: write it like {".go": "go"}`)
	case !slices.Contains([]string{"", "stdio", "socket"}, c.Transport): // Claude Code runs "socket" over stdio too.
		return fmt.Errorf("transport is %.40q, but only stdio is spoken", c.Transport)
	case min(c.StartupTimeout, c.ShutdownTimeout) < 1 || max(c.StartupTimeout, c.ShutdownTimeout) > maxTimeout:
		return fmt.Errorf("startupTimeout and shutdownTimeout are milliseconds, from 1 to %d", maxTimeout)
	case c.MaxRestarts < 0:
		return errors.New("maxRestarts must be 0 or more")
	}
	for _, ending := range c.Extensions() {
		if !strings.HasPrefix(ending, ".") || c.Languages[ending] == "" {
			return fmt.Errorf(`extensionToLanguage has %.40q: each key starts with a dot and names a language, like {".go": "go"}`, ending)
		}
	}
	return nil
}

// Extensions lists the endings of the server's files, in order.
func (c *Config) Extensions() []string { return slices.Sorted(maps.Keys(c.Languages)) }

// language returns a file's language and how well the server fits it, which is
// 0 for not at all. A longer ending fits better, and then one in the same case.
func (c *Config) language(path string) (id string, fit int) {
	for _, ending := range c.Extensions() {
		tail, score := path[max(len(path)-len(ending), 0):], 2*len(ending)
		if tail == ending {
			score++
		}
		if strings.EqualFold(tail, ending) && score > fit {
			id, fit = c.Languages[ending], score
		}
	}
	return id, fit
}

// CommandLine shows what would run, without a plugin's secrets. It is not yet safe to print.
func (c *Config) CommandLine() string {
	words := slices.Concat(c.variables(), []string{c.Command}, c.Args)
	for i, word := range words {
		if words[i] = c.redact(word); word == "" || strings.ContainsAny(word, " \t\r\n\"") {
			words[i] = fmt.Sprintf("%q", words[i])
		}
	}
	return strings.Join(words, " ")
}

func (c *Config) variables() (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		entries = append(entries, name+"="+c.Env[name])
	}
	return entries
}

// redact takes the secrets of the server's plugin out of a text.
func (c *Config) redact(text string) string {
	if plugin := c.Origin.Plugin; plugin != nil {
		for _, key := range plugin.Secrets {
			if secret := plugin.Options[key]; secret != "" {
				text = strings.ReplaceAll(text, secret, "[secret]")
			}
		}
	}
	return text
}

func (c *Config) environ(base environ.Env) environ.Env {
	return base.With(c.Origin.Plugin.Env()...).With(c.variables()...)
}

// Program finds the server's program. A relative path starts where the server
// was defined, so that a project cannot supply the program of someone else's server.
func (c *Config) Program(env environ.Env) (string, error) {
	path, plugin := c.Command, c.Origin.Plugin
	switch {
	case filepath.IsAbs(path):
	case filepath.Base(path) == path:
		found, err := c.environ(env).LookPath(path)
		if err != nil && plugin != nil {
			found, err = environ.Env{"PATH=" + plugin.Bin}.LookPath(path)
		}
		if err != nil {
			return "", fmt.Errorf("%.200q is not on PATH: install it, or give its full path as command and its arguments as args", c.redact(path))
		}
		return found, nil
	case strings.HasPrefix(path, "~/"):
		path = filepath.Join(env.Home(), path[1:])
	case plugin == nil:
		path = filepath.Join(filepath.Dir(c.Origin.Path), path)
	default:
		if path = filepath.Join(plugin.Root, path); !plugin.Contains(path) {
			return "", fmt.Errorf("%.200q is not a file in the plugin's folder", c.redact(c.Command))
		}
	}
	found, err := exec.LookPath(path)
	if err != nil {
		return "", errors.New(c.redact(fmt.Sprintf("%s cannot be run: %v", path, cmp.Or(errors.Unwrap(err), err))))
	}
	return found, nil
}

// folder returns the server's workspace in a session that started in root.
func (c *Config) folder(root string) string {
	if filepath.IsAbs(c.WorkspaceFolder) {
		return fspath.Real(c.WorkspaceFolder)
	}
	return fspath.Real(filepath.Join(root, c.WorkspaceFolder))
}

func millis(n int) time.Duration { return time.Duration(n) * time.Millisecond }
