// Package servers runs a session's MCP servers by its settings and rules.
package servers

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// patience is how long a user's first prompt waits for servers. The tools of slower ones join later.
const patience = 5 * time.Second

// A Host is what a [Set] needs of its session.
type Host struct {
	Setup  func() *setup.Setup
	Policy func() *permission.Policy
	Env    func() environ.Env
	Out    *outbox.Outbox
	// Hub holds the session's callbacks. What follows from the settings is filled in.
	Hub mcp.Host
	// HasPerson is true if someone types the prompts, who can approve a server and should not wait long.
	HasPerson bool
	// PermissionTool, unless empty, answers questions, and is hidden from the model.
	PermissionTool string
}

// A Set is a session's servers. The caller must close it.
type Set struct {
	// Hub is shared with subagents, and safe for concurrent use.
	Hub *mcp.Hub
	// Problems are the entries that cannot be read.
	Problems []extension.Problem
	// Offer is what the model has been offered. The turn guards it.
	Offer *mcp.Offer

	host Host
	// started is the hub that this set has started, if any.
	started *mcp.Hub
	// configured are the entries with which the session opened.
	configured []config.Server
	// hostChanged is true if the caller has added or turned on servers since the offer was last updated.
	hostChanged atomic.Bool
	// asked is true once the user has been asked about those that need approval.
	asked bool
	// private are the tools of the servers that only this subagent has.
	private []tool.Tool
}

// Open starts the servers of the user's own session, and does not wait for them. Those of
// the agent that it runs as replace none of the others, and join any list of that agent's tools.
func Open(host Host, plugins []*extension.Plugin, agent *subagent.Definition, inProcess map[string]*sdk.Server) (*Set, error) {
	s, loaded := &Set{host: host}, host.Setup()
	s.configured, s.Problems = loaded.MCPServers(plugins)
	own, problems := s.ownOf(agent)
	for _, server := range own {
		if agent.Tools != nil {
			agent.Tools = slices.Concat(agent.Tools, []string{mcp.RuleFor(server.Name)})
		}
		if !slices.ContainsFunc(s.configured, func(other config.Server) bool { return other.Name == server.Name }) {
			s.configured = append(s.configured, server)
		}
	}
	s.Problems = append(s.Problems, problems...)
	for _, problem := range s.Problems {
		host.Out.Notice(fmt.Sprintf("An MCP server is left out: %v.", problem))
	}
	hubHost := mcp.Host{Dir: loaded.Root}
	if len(s.configured) > 0 || len(inProcess) > 0 {
		var err error
		if hubHost, err = s.hubHost(); err != nil {
			return nil, err
		}
	}
	s.Hub = mcp.Start(hubHost, s.configured, inProcess)
	s.Offer, s.started = s.Hub.NewOffer(), s.Hub
	return s, nil
}

func (s *Set) ownOf(agent *subagent.Definition) ([]config.Server, []extension.Problem) {
	if agent.OwnServers == nil {
		return nil, nil
	}
	return s.host.Setup().AgentServers(extension.Definition{Origin: extension.Origin{Scope: agent.Scope, Path: agent.Path}, JSON: agent.OwnServers})
}

func (s *Set) hubHost() (host mcp.Host, err error) {
	host, loaded := s.host.Hub, s.host.Setup()
	host.Dir, host.AddedDirs, host.Env = loaded.Root, s.host.Policy().Added, s.host.Env()
	host.HTTPClient = func(server config.Server) *http.Client { return s.host.Setup().MCPClient(server) }
	host.Denies = func(tool string) bool { return tool == s.host.PermissionTool || s.host.Policy().DeniesTool(tool) }
	host.Limits, err = mcp.ReadLimits(loaded.Env)
	return host, err
}

// ForAgent shares the servers with a subagent. A fork starts from its caller's offer.
func (s *Set) ForAgent(host Host, isFork bool) *Set {
	if isFork {
		return &Set{host: host, Hub: s.Hub, Offer: s.Offer.Clone()}
	}
	return &Set{host: host, Hub: s.Hub, Offer: s.Hub.NewOffer()}
}

// Equip starts the servers that only a subagent has, and waits for them. It tells
// notice of each that the agent goes without. Of their tools, it keeps those that are passed on.
func (s *Set) Equip(ctx context.Context, agent *subagent.Definition, passedOn func(tool.Tool) bool, notice func(string)) error {
	for _, name := range agent.Servers {
		if !slices.ContainsFunc(s.Hub.Statuses(), func(status mcp.Status) bool { return status.Server.Name == name && status.State == mcp.Connected }) {
			notice(fmt.Sprintf("The agent %s starts without the MCP server %.80q, which is not connected.", agent.Name, name))
		}
	}
	if agent.OwnServers == nil {
		return nil
	}
	entries, problems := s.ownOf(agent)
	host, err := s.hubHost()
	if err != nil {
		return err
	}
	s.started = mcp.Start(host, entries, nil)
	s.started.Wait(ctx)
	offer := s.started.NewOffer()
	offer.Update(ctx, mcp.Terms{})
	// To define a server is to name its tools.
	s.private = slices.DeleteFunc(offer.Tools(), func(t tool.Tool) bool { return agent.Forbids(t) || !passedOn(t) })
	for _, status := range s.started.Statuses() {
		if status.Err != nil {
			problems = append(problems, extension.Problem{Path: status.Server.Name, Err: status.Err})
		}
	}
	for _, problem := range problems {
		notice(fmt.Sprintf("The agent %s starts without an MCP server of its own: %v.", agent.Name, problem))
	}
	return context.Cause(ctx)
}

// Close ends the servers that the set has started.
func (s *Set) Close() {
	if s.started != nil {
		s.started.Close()
	}
}

// Tools returns those for the pool, without any that are denied.
func (s *Set) Tools() []tool.Tool { return append(s.Offer.Tools(), s.private...) }

// HasPrivate reports whether a subagent has tools from servers of its own.
func (s *Set) HasPrivate() bool { return s.private != nil }

// Settle waits for the servers if the offer is yet to be made. CanDefer says whether tools can join a frozen prefix.
func (s *Set) Settle(ctx context.Context, canDefer bool) {
	if s.hostChanged.Swap(false) && !canDefer {
		s.Offer = s.Hub.NewOffer() // Their tools can join only with a new prefix.
	}
	if !s.Offer.IsSettled() {
		s.Await(ctx)
	}
}

// Await waits until each server has connected or failed, though not long if a person waits too.
func (s *Set) Await(ctx context.Context) {
	if s.host.HasPerson {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	s.Hub.Wait(ctx)
}

// States names each server and its state.
func (s *Set) States() (states []event.MCPServer) {
	for _, status := range s.Hub.Statuses() {
		states = append(states, event.MCPServer{Name: status.Server.Name, Status: string(status.State)})
	}
	return states
}

// Connect connects to a server afresh, and does not wait.
func (s *Set) Connect(name string) error {
	defer s.hostChanged.Store(true)
	return s.Hub.Connect(name)
}

// Replace puts servers in the place of those that the program has supplied, and waits for them.
func (s *Set) Replace(ctx context.Context, configs []string, inProcess map[string]*sdk.Server) error {
	added, problems := s.host.Setup().AddedMCPServers(configs)
	if len(problems) > 0 {
		return problems[0]
	}
	host, err := s.hubHost()
	if err != nil {
		return err
	}
	// Of two with one name the later counts, and the administrator's is never replaced.
	kept := slices.DeleteFunc(slices.Clone(s.configured), func(server config.Server) bool { return server.Type == config.SDK })
	managed := slices.DeleteFunc(slices.Clone(kept), func(server config.Server) bool { return server.Origin.Scope != string(settings.Managed) })
	if err := s.Hub.Replace(host, slices.Concat(kept, added, managed), inProcess); err != nil {
		return err
	}
	s.hostChanged.Store(true)
	s.Hub.Wait(ctx)
	return nil
}
