package rein

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

// patience is how long a user's first prompt waits for servers. The tools of slower ones join later.
const patience = 5 * time.Second

// servers are a session's MCP servers.
type servers struct {
	hub *mcp.Hub
	// problems are the entries that cannot be read.
	problems []extension.Problem
	// configured are the entries with which the session opened.
	configured []config.Server
	// hostChanged is true if the caller has added or turned on servers since the offer was last updated.
	hostChanged atomic.Bool

	// The turn guards the rest. asked is true once the user has been asked about those that need approval.
	offer *mcp.Offer
	asked bool
	// private are the tools of the servers that only this subagent has.
	private []tool.Tool
}

// openServers starts the MCP servers, and does not wait for them.
func (s *Session) openServers(_ context.Context, loaded *setup.Setup, options Options) error {
	entries, problems := loaded.MCPServers(s.plugins)
	entries, problems = s.addRoleServers(loaded, entries, problems)
	for _, problem := range problems {
		s.notice(fmt.Sprintf("An MCP server is left out: %v.", problem))
	}
	host := mcp.Host{Dir: loaded.Root}
	if len(entries) > 0 || len(options.InProcessMCP) > 0 {
		var err error
		if host, err = s.serverHost(loaded); err != nil {
			return err
		}
	}
	hub := mcp.Start(host, entries, options.InProcessMCP)
	s.servers = servers{hub: hub, problems: problems, configured: entries, offer: hub.NewOffer()}
	s.cleanups = append(s.cleanups, func() error { hub.Close(); return nil })
	s.hooks.CallMCP, s.hooks.OwnerMCP = hub.Call, hub.Owner
	s.commandSources = append(s.commandSources, s.serverPrompts)
	return nil
}

func (s *Session) serverHost(loaded *setup.Setup) (mcp.Host, error) {
	limits, err := mcp.ReadLimits(loaded.Env)
	host := mcp.Host{Dir: loaded.Root, AddedDirs: s.gate.Policy().Added, Env: s.childEnv(), Limits: limits,
		HTTPClient: func(server config.Server) *http.Client { return s.setup.Load().MCPClient(server) },
		Denies:     func(tool string) bool { return tool == s.options.PermissionTool || s.gate.Policy().DeniesTool(tool) },
		Save:       func(extension string, data []byte) (string, error) { return s.saveOutput("m", extension, data) },
		Show:       func(callID, text string) { s.tell(CallOutput{CallID: callID, Tail: text}) },
		Post:       s.jobs.Post,
		Fire:       s.hooks.Fire,
		Dial:       s.options.DialMCP,
		Elicit:     s.options.Elicit,
	}
	if s.options.AskUser {
		host.Ask = s.askUser
	}
	return host, err
}

// askUser puts a question that belongs to no decision of the gate. It reports false if no answer came.
func (s *Session) askUser(ctx context.Context, q Question) (Answer, bool) {
	emit := s.emit.Load()
	if emit == nil || ctx.Err() != nil {
		return Answer{}, false
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	q, answers := event.Pose(ctx, q)
	(*emit)(q)
	select {
	case answer := <-answers:
		return answer, true
	case <-ctx.Done():
		return Answer{}, false
	}
}

// beginTurn announces a turn that needs the tools. The first also waits for
// the servers, and freezes the prefix unless it is interrupted.
func (s *Session) beginTurn(ctx context.Context, emit func(Event)) {
	// A question must follow the announcement, which should otherwise list the servers' tools.
	mustAsk := s.options.hasPerson() && !s.servers.asked && s.servers.hub.Unapproved() != nil
	if mustAsk {
		s.announce(emit)
		for _, server := range s.servers.hub.Unapproved() {
			s.approveServer(ctx, server)
		}
		s.servers.asked = ctx.Err() == nil
	}
	if s.settleTools(ctx); !mustAsk {
		s.announce(emit)
	}
	if !s.options.hasPerson() && !s.servers.asked {
		for _, server := range s.servers.hub.Unapproved() {
			s.notice(fmt.Sprintf("The MCP server %s (%s) is skipped: %s.", server.Name, server.Origin.Path, server.Blocked))
		}
		s.servers.asked = true
	}
}

// settleTools brings the pool up to date with the servers.
func (s *Session) settleTools(ctx context.Context) {
	if s.servers.hub.IsEmpty() {
		return
	}
	if s.servers.hostChanged.Swap(false) && !s.builtIn.canSearch {
		s.servers.offer = s.servers.hub.NewOffer() // Their tools can join only with a new prefix.
	}
	if !s.servers.offer.IsSettled() {
		s.awaitServers(ctx)
	}
	if ctx.Err() == nil {
		s.followServers(ctx)
	}
}

func (s *Session) awaitServers(ctx context.Context) {
	if s.options.hasPerson() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	s.servers.hub.Wait(ctx)
}

// followServers is called by whoever holds the turn, while no call runs.
func (s *Session) followServers(ctx context.Context) {
	const upFrontTokens, windowShare = 3000, 20
	wasSettled, before := s.servers.offer.IsSettled(), s.agent.Tools
	loaded, _ := message.LoadedTools(s.agent.History())
	terms := mcp.Terms{CanDefer: s.builtIn.canSearch, Loaded: loaded, UpFrontTokens: min(upFrontTokens, s.agent.Shaper.Window(s.agent.Models[0])/windowShare)}
	if s.isLead() {
		s.servers.hub.SetFolders(s.folders())
	}
	if s.selectsTools() {
		terms.Admits = func(name string) bool { return s.admits(tool.Tool{Name: name}) }
	}
	if !s.servers.offer.Update(ctx, terms) {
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
	if !s.servers.offer.IsSettled() {
		return nil
	}
	s.followServers(s.open)
	for _, text := range s.servers.hub.Notices() {
		events = append(events, Notice{Text: text})
	}
	if s.team.coordinates { // It has none of their tools.
		return events
	}
	for _, reminder := range s.servers.offer.Announce(s.agent.History()) {
		events = append(events, injected(reminder))
	}
	return events
}

func (s *Session) serverStates() (states []event.MCPServer) {
	for _, status := range s.servers.hub.Statuses() {
		states = append(states, event.MCPServer{Name: status.Server.Name, Status: string(status.State)})
	}
	return states
}

// approveServer shows the user a project's server exactly as it is defined, and
// reports whether they let it start.
func (s *Session) approveServer(ctx context.Context, server config.Server) bool {
	const yes = "Start it"
	choice := Choice{Header: "MCP server",
		Question: plain.Text(fmt.Sprintf("Start the MCP server %s, of %s? It runs with your rights, outside the sandbox.\n%s", server.Name, server.Origin.Path, server.Entry)),
		Options:  []event.Option{{Label: yes, Description: "Also in later sessions, until its entry changes"}, {Label: "Not now"}}}
	answer, _ := s.askUser(ctx, Question{Tool: "McpServerApproval", Input: server.Entry, Summary: server.Name, Reason: server.Blocked, Choices: []Choice{choice}})
	if !answer.Allow || answer.Chosen[choice.Question] != yes {
		return false
	}
	if err := s.setup.Load().ApproveMCP(server); err != nil {
		s.notice(fmt.Sprintf("The approval holds only for this session: %v.", err))
	}
	return s.servers.hub.Connect(server.Name) == nil
}
