package role

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/frontmatter"
)

var errNoHeader = errors.New("it has no header, so it is not an agent: one starts with a name and a description between two lines of ---")

func readFile(f skill.AgentFile) (*Role, error) {
	h, err := fileHeader(f.Fields)
	if err != nil {
		return nil, err
	}
	name := f.Fields.Text("name")
	if h.Description == "" {
		if h.Description, err = describeByBody(f); err != nil {
			return nil, err
		}
	}
	if f.Plugin != nil {
		name = pluginName(f, name)
	}
	r, err := h.role(name, f.Origin)
	if err != nil {
		return nil, err
	}
	plugin, body := f.Plugin, f.Body // The fields need not be kept.
	r.ReadPrompt = func() (string, error) {
		text, err := body()
		return plugin.ExpandForModel(strings.TrimSpace(text)), err
	}
	if f.Fields.Has("allowed-tools") || f.Fields.Has("allowedTools") {
		r.notef("allowed-tools does not limit an agent: write tools")
	}
	r.restrict(f)
	return r, nil
}

// describeByBody returns the first line of a plugin's agent. Any other must have a description.
func describeByBody(f skill.AgentFile) (scalar, error) {
	body, err := f.Body()
	switch hasName := f.Fields.Has("name"); {
	case err != nil:
		return "", err
	case !hasName && strings.HasPrefix(strings.TrimSpace(body), "---"): // Its limits would be lost.
		return "", errors.New("its header is never closed: end it with a line of ---")
	case !hasName && (f.Plugin == nil || strings.EqualFold(stem(f.Path), "README")):
		return "", errNoHeader
	case f.Plugin == nil:
		return "", nil
	}
	firstLine, _, _ := strings.Cut(strings.TrimLeft(body, "# \t\n"), "\n")
	return scalar(firstLine), nil
}

// pluginName returns plugin:sub:name, where sub is the file's folder below agents.
func pluginName(f skill.AgentFile, declared string) string {
	prefix, last := f.Plugin.Name+":", strings.LastIndex(f.Name, ":")+1
	return prefix + f.Name[:last] + cmp.Or(strings.TrimPrefix(declared, prefix), f.Name[last:])
}

func fileHeader(fields frontmatter.Fields) (*header, error) {
	text := func(key string) scalar { return scalar(fields.Text(key)) }
	h := &header{
		Description:     scalar(strings.ReplaceAll(fields.Prose("description"), `\n`, "\n")),
		InitialPrompt:   scalar(fields.Prose("initialPrompt")),
		DisallowedTools: fields.Denied(),
		Skills:          fields.List("skills"),
		Model:           text("model"), Effort: text("effort"), PermissionMode: text("permissionMode"), MaxTurns: text("maxTurns"),
		Background: text("background"), Isolation: text("isolation"), Color: text("color"), Memory: text("memory"), OmitClaudeMd: text("omitClaudeMd"),
	}
	if fields.Has("tools") {
		h.Tools = append(words{}, fields.Words("tools")...)
	}
	if err := fields.Decode("hooks", &h.Hooks); err != nil {
		return nil, fmt.Errorf("its hooks must be a YAML map of events: %w", err)
	}
	if err := fields.Decode("mcpServers", &h.MCPServers); err != nil {
		return nil, fmt.Errorf("%w: %w", errServers, err)
	}
	return h, nil
}

// restrict takes out what the file's origin may not ask for.
func (r *Role) restrict(f skill.AgentFile) {
	if f.Plugin != nil {
		if r.Mode != "" || r.Hooks != nil || r.Servers != nil || r.OwnServers != nil {
			r.notef("permissionMode, hooks and mcpServers are ignored in a plugin's agent: copy it to .claude/agents to use them")
		}
		r.Mode, r.Hooks, r.Servers, r.OwnServers = "", nil, nil, nil
		return
	}
	tame, powers := r.Definition, []string(nil)
	if r.Mode != "" && r.Mode != "plan" { // Plan mode only restricts.
		tame.Mode, powers = "", append(powers, "runs in the mode "+r.Mode)
	}
	if r.Hooks != nil {
		tame.Hooks, powers = nil, append(powers, "adds the hooks "+string(r.Hooks))
	}
	if r.OwnServers != nil {
		tame.OwnServers, powers = nil, append(powers, "starts the MCP servers "+string(r.OwnServers))
	}
	if strings.Contains(r.Model, "/") {
		tame.Model, powers = "", append(powers, "asks the model "+r.Model)
	}
	if r.Memory != "" {
		tame.Memory, powers = "", append(powers, "writes its "+r.Memory+" memory unasked")
	}
	if r.InitialPrompt != "" { // It counts as the user's word.
		tame.InitialPrompt, powers = "", append(powers, "opens a session with the prompt "+r.InitialPrompt)
	}
	if powers != nil && !f.Trusted() { // Trust is looked up only if something depends on it.
		r.Definition, r.withheld = tame, powers
	}
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
