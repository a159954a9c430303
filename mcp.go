package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// An MCPStatus describes an MCP server. Its texts are the server's, and may hold any character.
type MCPStatus struct {
	// Status is connected, pending, failed, needs-auth or disabled.
	Name, Status string
	// Err says why it is not connected. It may be nil while it is pending.
	Err error
	// Scope is managed, flag, local, project, user or plugin. What the caller added is flag.
	Scope string
	// Type is stdio, http, sse or ws, or sdk if the server is part of this program.
	Type string
	// Config is its entry as it was written, secrets included, or nil if its Type is sdk.
	Config json.RawMessage
	// Product and Version are what it says of itself.
	Product, Version string
	Tools            []MCPTool
}

// An MCPTool is a tool of an MCP server.
type MCPTool struct {
	// Name is the server's own for it. FullName is the one in calls and rules, such as mcp__db__query.
	Name, FullName, Description string
	// Tokens is about what it adds to a request that holds it.
	Tokens int
	// ReadOnly is the server's word. Denied is true if a rule hides it from the model.
	ReadOnly, Denied bool
}

// MCPStatus describes the MCP servers, in the order of their names. It may be called from any goroutine, and never waits.
func (s *Session) MCPStatus() (list []MCPStatus) {
	for _, status := range s.servers.Hub.Statuses() {
		server := status.Server
		described := MCPStatus{Name: server.Name, Status: string(status.State), Err: status.Err, Scope: server.Origin.Scope, Type: server.Type,
			Config: slices.Clone(server.Entry), Product: status.Product, Version: status.Version}
		for _, t := range status.Tools {
			described.Tools = append(described.Tools, MCPTool{t.Original, t.Name, t.Description, t.Tokens, t.ReadOnly, t.IsDenied})
		}
		list = append(list, described)
	}
	return list
}

// ConnectMCP connects to a server afresh, also one that was turned off, and returns
// how that went. It starts none that the user has yet to approve or that the settings
// block. It may be called from any goroutine, and ctx bounds only the wait.
func (s *Session) ConnectMCP(ctx context.Context, name string) error {
	if server, found := s.servers.Unapproved(name); found {
		return fmt.Errorf("%s may not start: %s", name, server.Blocked)
	}
	if err := s.servers.Connect(name); err != nil {
		return err
	}
	s.servers.Hub.Wait(ctx)
	for _, status := range s.servers.Hub.Statuses() {
		if status.Server.Name == name && status.State != mcp.Connected {
			return fmt.Errorf("%s is not connected: %w", name, cmp.Or(status.Err, context.Cause(ctx), errClosed))
		}
	}
	return nil
}

// DisconnectMCP turns a server off for this session, until [Session.ConnectMCP]. Its running
// calls fail, and the model is told that its tools are gone. It may be called from any goroutine.
func (s *Session) DisconnectMCP(name string) error { return s.servers.Hub.Disconnect(name) }

// SetMCP replaces every server of the type sdk, such as [Options.InProcessMCP], and those that
// an earlier call added. Its configs are like [Options.MCPConfig]. Other servers stay, unless one of
// these has their name. A server whose entry or pointer is as before keeps its connection.
//
// It returns once each new server has connected or failed, which [Session.MCPStatus] then
// tells, or ctx has ended. With an error, nothing has changed. It may be called from any
// goroutine, and the model has the tools from the next turn on at the latest.
func (s *Session) SetMCP(ctx context.Context, configs []string, inProcess map[string]*sdk.Server) error {
	if s.open.Err() != nil {
		return errClosed
	}
	return s.servers.Replace(ctx, configs, inProcess)
}

// settleTools brings the pool up to date with the servers.
func (s *Session) settleTools(ctx context.Context) {
	if s.servers.Hub.IsEmpty() {
		return
	}
	if s.servers.Settle(ctx, s.builtIn.CanSearch); ctx.Err() == nil {
		s.followServers(ctx)
	}
}

// followServers is called by whoever holds the turn, while no call runs.
func (s *Session) followServers(ctx context.Context) {
	const upFrontTokens, windowShare = 3000, 20
	wasSettled, before := s.servers.Offer.IsSettled(), s.agent.Tools
	loaded, _ := message.LoadedTools(s.agent.History())
	terms := mcp.Terms{CanDefer: s.builtIn.CanSearch, Loaded: loaded, UpFrontTokens: min(upFrontTokens, s.agent.Shaper.Window(s.agent.Models[0])/windowShare)}
	if s.isLead() {
		s.servers.Hub.SetFolders(s.folders())
	}
	if s.role.SelectsTools() {
		terms.Admits = func(name string) bool { return s.role.MayUse(tool.Tool{Name: name}) }
	}
	if !s.servers.Offer.Update(ctx, terms) {
		return
	}
	if s.assemblePool(); !wasSettled {
		s.freezeTools(loaded)
	} else if len(before.Specs(loaded...)) != len(s.agent.Tools.Specs(loaded...)) {
		s.changePrefix(s.prefix, "a tool that was loaded earlier is back") // Its server was slow to start after a resume.
	}
}

// serverNews returns what the user and the model have yet to hear of the servers.
func (s *Session) serverNews() (events []Event) {
	if !s.servers.Offer.IsSettled() {
		return nil
	}
	s.followServers(s.open)
	for _, text := range s.servers.Hub.Notices() {
		events = append(events, Notice{Text: text})
	}
	if s.team.Coordinates { // It has none of their tools.
		return events
	}
	for _, reminder := range s.servers.Offer.Announce(s.agent.History()) {
		events = append(events, injected(reminder))
	}
	return events
}
