package servers

import (
	"context"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/plain"
)

// MustAsk reports whether a person has yet to be asked about a project's servers.
func (s *Set) MustAsk() bool { return s.host.HasPerson && !s.asked && s.Hub.Unapproved() != nil }

// AskAll asks about each of them, and again in the next turn if it is interrupted.
func (s *Set) AskAll(ctx context.Context) {
	for _, server := range s.Hub.Unapproved() {
		s.Approve(ctx, server)
	}
	s.asked = ctx.Err() == nil
}

// TellOfSkipped names them once, where there is no person to ask.
func (s *Set) TellOfSkipped() {
	if s.host.HasPerson || s.asked {
		return
	}
	for _, server := range s.Hub.Unapproved() {
		s.host.Out.Notice(fmt.Sprintf("The MCP server %s (%s) is skipped: %s.", server.Name, server.Origin.Path, server.Blocked))
	}
	s.asked = true
}

// Unapproved finds a server that may not start until the user says so.
func (s *Set) Unapproved(name string) (config.Server, bool) {
	for _, server := range s.Hub.Unapproved() {
		if server.Name == name {
			return server, true
		}
	}
	return config.Server{}, false
}

// Approve shows the user a project's server exactly as it is defined, and
// reports whether they let it start.
func (s *Set) Approve(ctx context.Context, server config.Server) bool {
	const yes = "Start it"
	choice := event.Choice{Header: "MCP server",
		Question: plain.Text(fmt.Sprintf("Start the MCP server %s, of %s? It runs with your rights, outside the sandbox.\n%s", server.Name, server.Origin.Path, server.Entry)),
		Options:  []event.Option{{Label: yes, Description: "Also in later sessions, until its entry changes"}, {Label: "Not now"}}}
	answer, _ := s.host.Out.Ask(ctx, event.Question{Tool: "McpServerApproval", Input: server.Entry, Summary: server.Name, Reason: server.Blocked, Choices: []event.Choice{choice}})
	if !answer.Allow || answer.Chosen[choice.Question] != yes {
		return false
	}
	if err := s.host.Setup().ApproveMCP(server); err != nil {
		s.host.Out.Notice(fmt.Sprintf("The approval holds only for this session: %v.", err))
	}
	return s.Hub.Connect(server.Name) == nil
}
