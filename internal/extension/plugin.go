package extension

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/fspath"
)

// A Plugin is a folder of parts. It says where they are; each kind reads its own.
type Plugin struct {
	// Name prefixes the names of its parts, and ID is name@marketplace.
	Name, ID             string
	Version, Description string
	// Root is its folder, with links resolved, and Data one in which it may keep state.
	Root, Data string
	// Project is the folder in which the session started.
	Project string
	// Options are the values of its userConfig, and Secrets the keys of those
	// that must never reach a model or a screen.
	Options map[string]string
	Secrets []string

	// Skills are folders that hold a SKILL.md, or folders of such folders. The
	// others are Markdown files, or folders of them.
	Skills, Commands, Agents, OutputStyles []string
	// Each of Hooks is an object of events, and each of the others an object of
	// servers by name, without any wrapper. Their variables are not expanded.
	Hooks, MCPServers, LSPServers []Definition
	// Channels name those of its MCP servers that may push messages into a session.
	Channels []string
	// Settings is its settings.json, or nil.
	Settings json.RawMessage
	// Bin is the folder that joins the PATH of commands, or "".
	Bin string
}

// Contains reports whether a path that exists lies in the plugin's folder, links and all.
func (p *Plugin) Contains(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	_, ok := fspath.Below(p.Root, resolved)
	return ok
}

// Expand replaces the plugin's variables in text that goes to a program. A nil plugin has none.
func (p *Plugin) Expand(text string) string { return p.expand(text, true, false) }

// ExpandForModel is [Plugin.Expand] without the secrets.
func (p *Plugin) ExpandForModel(text string) string { return p.expand(text, true, true) }

// ExpandOptions is [Plugin.ExpandForModel] without the folders, which in a command need quotes.
func (p *Plugin) ExpandOptions(text string) string { return p.expand(text, false, true) }

func (p *Plugin) expand(text string, withFolders, hideSecrets bool) string {
	if p == nil || !strings.Contains(text, "${") {
		return text
	}
	var pairs []string
	if withFolders {
		pairs = []string{"${CLAUDE_PLUGIN_ROOT}", p.Root, "${CLAUDE_PLUGIN_DATA}", p.Data, "${CLAUDE_PROJECT_DIR}", p.Project}
	}
	for key, value := range p.Options {
		if hideSecrets && slices.Contains(p.Secrets, key) {
			value = "[secret]"
		}
		pairs = append(pairs, "${user_config."+key+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Env returns the NAME=value entries that the plugin's programs get. A nil plugin has none.
func (p *Plugin) Env() []string {
	if p == nil {
		return nil
	}
	env := []string{"CLAUDE_PLUGIN_ROOT=" + p.Root, "CLAUDE_PLUGIN_DATA=" + p.Data}
	for _, key := range slices.Sorted(maps.Keys(p.Options)) {
		env = append(env, "CLAUDE_PLUGIN_OPTION_"+strings.Map(variableRune, key)+"="+p.Options[key])
	}
	return env
}

func variableRune(r rune) rune {
	if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
		return '_'
	}
	return unicode.ToUpper(r)
}
