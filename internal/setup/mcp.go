package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

// An mcpSource is the servers that one file or flag defines.
type mcpSource struct {
	extension.Origin
	entries config.Entries
}

// An mcpSurvey is one reading of all that decides which servers there are.
type mcpSurvey struct {
	*Setup
	// sources come highest scope first.
	sources  []mcpSource
	problems []extension.Problem
	own      config.State
	// ownErr is why the approvals cannot be read. Without them, none counts as new.
	ownErr error
	claude config.Claude
	// managedFile is set if the administrator has fixed the list of servers.
	managedFile string
}

// MCPServers returns the servers of every scope and of some plugins, by name.
// Each comes whole from the highest scope that defines it. Those that may not
// start are among them, and say why. See [Setup.ApproveMCP] for a project's.
func (s *Setup) MCPServers(plugins []*extension.Plugin) ([]config.Server, []extension.Problem) {
	return s.mcpServers(plugins, s.Flags.HasUser)
}

func (s *Setup) mcpServers(plugins []*extension.Plugin, hasUser bool) ([]config.Server, []extension.Problem) {
	return s.surveyMCP(plugins).servers(hasUser)
}

// AddedMCPServers returns the servers of more values like those of --mcp-config, judged as those are.
func (s *Setup) AddedMCPServers(values []string) ([]config.Server, []extension.Problem) {
	v := &mcpSurvey{Setup: s}
	if _, err := config.ReadFile(s.managedMCPFile()); !errors.Is(err, fs.ErrNotExist) {
		v.managedFile = s.managedMCPFile()
	}
	for _, value := range slices.Backward(values) {
		v.addFlag(value)
	}
	return v.servers(s.Flags.HasUser)
}

func (s *Setup) managedMCPFile() string {
	return filepath.Join(s.Sources.ManagedDir, "managed-mcp.json")
}

func (v *mcpSurvey) servers(hasUser bool) ([]config.Server, []extension.Problem) {
	if len(v.sources) == 0 {
		return nil, v.problems
	}
	policy := v.policy()
	var servers []config.Server
	for _, server := range v.parse() {
		server.Blocked = cmp.Or(v.exclusion(server), policy.Refusal(server), v.rejection(server), server.Blocked)
		// A project's entry that cannot count leaves the name to the user's own.
		switch i := slices.IndexFunc(servers, func(other config.Server) bool { return other.Name == server.Name }); {
		case i < 0:
			servers = append(servers, server)
		case v.givesWay(servers[i]) && !v.givesWay(server):
			servers[i] = server
		}
	}
	v.checkApprovals(servers, hasUser)
	slices.SortFunc(servers, func(a, b config.Server) int { return strings.Compare(a.Name, b.Name) })
	return servers, v.problems
}

func (s *Setup) surveyMCP(plugins []*extension.Plugin) *mcpSurvey {
	v := &mcpSurvey{Setup: s}
	onlyFlags := s.Flags.Bare || s.Flags.StrictMCPConfig
	managed := s.managedMCPFile()
	if entries, err := config.ReadFile(managed); !errors.Is(err, fs.ErrNotExist) {
		if v.managedFile = managed; !onlyFlags || err != nil {
			v.add(settings.Managed, managed, entries, err)
		}
	}
	for _, value := range slices.Backward(s.Flags.MCPConfig) {
		v.addFlag(value)
	}
	if !onlyFlags {
		v.addFiles()
	}
	if !s.Flags.StrictMCPConfig {
		for _, plugin := range plugins {
			v.addPlugin(plugin)
		}
	}
	return v
}

func (v *mcpSurvey) add(scope settings.Scope, path string, entries config.Entries, err error) {
	if err != nil {
		v.fail(path, err)
	} else if len(entries) > 0 {
		v.sources = append(v.sources, mcpSource{extension.Origin{Scope: string(scope), Path: path}, entries})
	}
}

func (v *mcpSurvey) fail(path string, err error) {
	v.problems = append(v.problems, extension.ProblemIn(path, err))
}

func (v *mcpSurvey) addFlag(value string) {
	path := "--mcp-config"
	var doc *jsonc.Document
	var err error
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		doc, err = jsonc.Parse(path, []byte(value))
	} else {
		path = v.abs(value, v.Root)
		doc, err = jsonc.ReadFile(path)
	}
	var entries config.Entries
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("--mcp-config takes a file or JSON, and there is no such file")
	} else if err == nil {
		entries, err = config.Decode(doc)
	}
	v.add(settings.Flag, path, entries, err)
}

func (v *mcpSurvey) addFiles() {
	store := v.mcpStore()
	v.own, v.ownErr = store.Read()
	v.add(settings.User, store.Path(), nil, v.ownErr)
	var err error
	v.claude, err = config.ReadClaude(v.TrustStore.ClaudePath(), v.TrustKey, v.Root)
	v.add(settings.User, v.TrustStore.ClaudePath(), nil, err)

	v.addScope(settings.Local, v.own.Projects[v.TrustKey].Scope, v.claude.Local)
	v.addProjectFiles()
	v.addScope(settings.User, v.own.Scope, v.claude.User)
}

func (v *mcpSurvey) addScope(scope settings.Scope, own config.Scope, claude config.Entries) {
	if !v.readsScope(scope) {
		return
	}
	v.add(scope, v.mcpStore().Path(), own.Servers, nil)
	unmasked := config.Entries{}
	for name, entry := range claude {
		if !own.Masks(name, entry) {
			unmasked[name] = entry
		}
	}
	v.add(scope, v.TrustStore.ClaudePath(), unmasked, nil)
}

// addProjectFiles adds .mcp.json of the folder and of each above it.
func (v *mcpSurvey) addProjectFiles() {
	if !v.readsScope(settings.Project) {
		return
	}
	for dir := v.Root; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, config.ProjectFile)
		if fspath.Exists(path) && !fspath.IsDir(path) { // A sandbox puts an empty folder in its place.
			entries, err := config.ReadFile(path)
			v.add(settings.Project, path, entries, err)
		}
		if dir == filepath.Dir(dir) {
			return
		}
	}
}

func (v *mcpSurvey) addPlugin(plugin *extension.Plugin) {
	for _, definition := range slices.Backward(plugin.MCPServers) {
		var entries config.Entries
		if err := json.Unmarshal(definition.JSON, &entries); err != nil {
			v.fail(definition.Path, errors.New("its MCP servers must be an object of entries by name"))
			continue
		}
		v.sources = append(v.sources, mcpSource{extension.Origin{Scope: "plugin", Path: definition.Path, Plugin: plugin}, entries})
	}
}

func (v *mcpSurvey) readsScope(scope settings.Scope) bool {
	return v.Sources.Only == nil || slices.Contains(v.Sources.Only, scope)
}

// parse returns every entry that is well formed, the highest scope's first.
func (v *mcpSurvey) parse() (servers []config.Server) {
	for _, source := range v.sources {
		for _, name := range source.entries.Names() {
			if server, err := v.parseMCP(name, source.entries[name], source.Origin); err != nil {
				v.fail(source.Path, err)
			} else {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// parseMCP lets only an entry that the user or the administrator wrote name a model's key.
func (s *Setup) parseMCP(name string, entry json.RawMessage, origin extension.Origin) (config.Server, error) {
	env := s.Env
	if origin.Plugin != nil || origin.Scope == string(settings.Project) {
		env = s.ChildEnv()
	}
	server, err := config.Parse(name, entry, origin, env.With("CLAUDE_PROJECT_DIR="+s.Root))
	if err == nil {
		server.Env["CLAUDE_PROJECT_DIR"] = cmp.Or(server.Env["CLAUDE_PROJECT_DIR"], s.Root)
	}
	return server, err
}

func (v *mcpSurvey) policy() config.Policy {
	lists := func(key settings.Key, managedOnly bool) (lists []extension.Definition) {
		for _, e := range v.Settings.Entries(key) {
			if !managedOnly || e.File.Scope == settings.Managed {
				lists = append(lists, extension.Definition{Origin: extension.Origin{Path: e.Where()}, JSON: json.RawMessage(e.Text())})
			}
		}
		return lists
	}
	policy, problems := config.NewPolicy(lists(settings.AllowedServers, v.Settings.Bool(settings.ManagedServersOnly, false)),
		lists(settings.DeniedServers, false), v.Flags.Env)
	v.problems = append(v.problems, problems...)
	return policy
}

// exclusion returns why the administrator lets nothing of a server's scope start, or "".
func (v *mcpSurvey) exclusion(server config.Server) string {
	switch {
	case server.Origin.Scope == string(settings.Managed):
		return ""
	case v.managedFile != "":
		return "only the servers of " + v.managedFile + " may start"
	case server.Origin.Plugin == nil && v.pluginsOnly("mcp"):
		return "the managed settings have " + string(settings.PluginsOnly)
	}
	return ""
}

func (w *Workspace) mcpStore() config.Store { return config.Store{Home: w.Home} }
