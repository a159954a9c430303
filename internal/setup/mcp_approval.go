package setup

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/settings"
)

func ofProject(server config.Server) bool { return server.Origin.Scope == string(settings.Project) }

// rejection returns where the user said no to a server, or "".
func (v *mcpSurvey) rejection(server config.Server) string {
	if scope := settings.Scope(server.Origin.Scope); scope != settings.Managed && scope != settings.Flag && slices.Contains(v.claude.Disabled, server.Name) {
		return "disabledMcpServers in " + v.TrustStore.ClaudePath() + " lists it"
	}
	if !ofProject(server) {
		return ""
	}
	for _, e := range v.Settings.Entries(settings.DisabledServers) {
		if e.Text() == server.Name {
			return fmt.Sprintf("%s at %s lists it", e.Key, e.Where())
		}
	}
	if slices.Contains(v.claude.Rejected, server.Name) && !v.own.Projects[v.TrustKey].Reset {
		return fmt.Sprintf("%s in %s lists it", settings.DisabledServers, v.TrustStore.ClaudePath())
	}
	return ""
}

func (v *mcpSurvey) givesWay(server config.Server) bool {
	return ofProject(server) && (!v.Trusted() || v.rejection(server) != "")
}

// approvalKey names a .mcp.json among the approvals, and reports whether trust
// in the folder covers it. One that it covers has one name in every work tree.
func (w *Workspace) approvalKey(path string) (key string, covered bool) {
	top := w.TrustKey
	if w.Repo != nil && w.TrustKey == w.Repo.MainRoot() {
		top = w.Repo.Root
	}
	for _, folder := range []string{top, w.TrustKey} {
		if rest, ok := fspath.Below(folder, path); ok {
			return filepath.ToSlash(rest), true
		}
	}
	return path, false
}

// checkApprovals blocks the project's servers that lack trust or approval, and
// records those that are approved at first sight.
func (v *mcpSurvey) checkApprovals(servers []config.Server, hasUser bool) {
	var fresh []config.Server
	for i, server := range servers {
		if !ofProject(server) || server.Blocked != "" {
			continue
		}
		if !v.Trusted() {
			servers[i].Blocked = "the folder is not trusted: pass --trust for this run, or run `rein trust`"
			continue
		}
		file, covered := v.approvalKey(server.Origin.Path)
		var why string
		switch approved := v.own.Projects[v.TrustKey].Approved[file][server.Name]; {
		case approved == config.Fingerprint(server.Entry):
			continue
		case approved != "":
			why = "its entry has changed since it was approved"
		case !covered:
			why = "it is defined above the trusted folder"
		case v.ownErr == nil && (!hasUser || v.isEnabled(server.Name)):
			fresh = append(fresh, server)
			continue
		default:
			why = "it is not approved yet"
		}
		if !covered || !v.Flags.Trust {
			servers[i].NeedsApproval, servers[i].Blocked = true, fmt.Sprintf("%s: check %s, then run `%s`", why, server.Origin.Path, server.CommandLine("approve"))
		}
	}
	if err := v.approve(fresh); err != nil {
		v.fail(v.mcpStore().Path(), fmt.Errorf("the project's servers start, but a later change to them will go unnoticed: %w", err))
	}
}

// isEnabled reports whether the settings or Claude Code approve a server at first sight.
func (v *mcpSurvey) isEnabled(name string) bool {
	byClaude := v.claude.ApprovedAll || slices.Contains(v.claude.Approved, name)
	return byClaude && !v.own.Projects[v.TrustKey].Reset ||
		v.Settings.Bool(settings.AllProjectServers, false) || slices.Contains(v.Settings.List(settings.EnabledServers), name)
}

// ApproveMCP records that the user approves a project's server, with the very
// entry that it has. It then starts while the folder is trusted and the entry stays the same.
func (s *Setup) ApproveMCP(server config.Server) error {
	if !ofProject(server) {
		return fmt.Errorf("%q needs no approval: it is of the %s scope", server.Name, server.Origin.Scope)
	}
	return s.approve([]config.Server{server})
}

func (w *Workspace) approve(servers []config.Server) error {
	if len(servers) == 0 {
		return nil
	}
	return w.mcpStore().Update(w.TrustKey, func(_ *config.Scope, project *config.Project) {
		for _, server := range servers {
			file, _ := w.approvalKey(server.Origin.Path)
			project.Approve(file, server.Name, server.Entry)
		}
	})
}

// ResetMCPChoices forgets the project's approvals, and sets aside Claude Code's answers.
func (s *Setup) ResetMCPChoices() error {
	return s.mcpStore().Update(s.TrustKey, func(_ *config.Scope, project *config.Project) {
		project.Approved, project.Reset = nil, true
	})
}

// readWithheldMCP returns the entries that wait for the folder to be trusted,
// broken ones too: a variable may be all that they lack.
func (s *Setup) readWithheldMCP() (servers []config.Server) {
	if s.Flags.Bare || s.Flags.StrictMCPConfig {
		return nil
	}
	v := &mcpSurvey{Setup: s}
	v.addProjectFiles()
	for _, source := range v.sources {
		if _, covered := s.approvalKey(source.Path); !covered || s.Trusted() {
			continue
		}
		for _, name := range source.entries.Names() {
			servers = append(servers, config.Server{Name: name, Origin: source.Origin, Entry: config.Canonical(source.entries[name])})
		}
	}
	return servers
}

// WithheldMCP is the part of [Setup.Withheld] that lists MCP servers.
func (s *Setup) WithheldMCP() (lines []string) {
	for _, server := range s.withheldMCP() {
		lines = append(lines, fmt.Sprintf("MCP server %s = %s (%s)", server.Name, server.Entry, server.Origin.Path))
	}
	return lines
}

// RememberTrust trusts the folder from now on, and approves its MCP servers as
// [Setup.Withheld] shows them, even if their file has changed since.
func (s *Setup) RememberTrust() error {
	shown := s.withheldMCP()
	if err := s.TrustStore.Set(s.TrustKey, true); err != nil {
		return err
	}
	return s.approve(shown)
}
