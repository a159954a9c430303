package rein

import (
	"context"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/session/servers"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

// beginTurn announces a turn that needs the tools. The first also waits for
// the servers, and freezes the prefix unless it is interrupted.
func (s *Session) beginTurn(ctx context.Context, emit func(Event)) {
	// A question must follow the announcement, which should otherwise list the servers' tools.
	mustAsk := s.servers.MustAsk()
	if mustAsk {
		s.announce(emit)
		s.servers.AskAll(ctx)
	}
	if s.settleTools(ctx); !mustAsk {
		s.announce(emit)
	}
	s.servers.TellOfSkipped()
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

// openServers starts the MCP servers, and does not wait for them.
func (s *Session) openServers(context.Context, *setup.Setup) (err error) {
	if s.servers, err = servers.Open(s.serversHost(), s.plugins, &s.role.Definition, s.options.InProcessMCP); err != nil {
		return err
	}
	s.onClose(s.servers.Close)
	s.hooks.CallMCP, s.hooks.OwnerMCP = s.servers.Hub.Call, s.servers.Hub.Owner
	return nil
}

// inheritServers shares the session's MCP servers, and starts those that only this agent has.
func (s *Session) inheritServers(ctx context.Context, _ *setup.Setup) error {
	a := s.assignment
	s.servers = s.caller.servers.ForAgent(s.serversHost(), s.role.IsFork())
	s.onClose(s.servers.Close)
	return s.servers.Equip(ctx, a.Definition, s.caller.role.PassesOn, s.lead.out.Notice)
}

func (s *Session) serversHost() servers.Host {
	o := &s.options
	hub := mcp.Host{Post: s.jobs.Post, Fire: s.hooks.Fire, Dial: o.DialMCP, Elicit: o.Elicit, Show: s.showOutput,
		Save: func(extension string, data []byte) (string, error) { return s.record.Save("m", extension, data) }}
	if o.AskUser {
		hub.Ask = s.out.Ask
	}
	return servers.Host{Setup: s.setup.Now, Policy: s.policy, Env: s.childEnv, Out: &s.out, Hub: hub, HasPerson: o.hasPerson(), PermissionTool: o.PermissionTool}
}

func (s *Session) showOutput(callID, tail string) { s.out.Tell(CallOutput{CallID: callID, Tail: tail}) }
