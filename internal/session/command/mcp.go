package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/plain"
)

// showServers is /mcp.
func (c *Call) showServers() (string, error) {
	only := c.arguments
	switch action, name := cutWord(c.arguments); {
	case action == "reconnect" || action == "enable" && name != "":
		if err := c.reconnect(name); err != nil {
			return "", err
		}
		only = name
	case action == "disable" && name != "":
		if err := c.Servers.Hub.Disconnect(name); err != nil {
			return "", err
		}
		only = name
	}
	c.Servers.Await(c.ctx)
	c.Servers.Hub.Notices() // The answer says the same.
	var b strings.Builder
	for _, status := range c.Servers.Hub.Statuses() {
		if only == "" || only == status.Server.Name {
			b.WriteString(c.describeServer(status, only != ""))
		}
	}
	if only != "" && b.Len() == 0 {
		return "", fmt.Errorf("there is no server named %.80q: /mcp lists them", only)
	}
	for _, problem := range c.Servers.Problems {
		if only == "" {
			fmt.Fprintf(&b, "Left out: %v\n", problem)
		}
	}
	if b.Len() == 0 {
		return "There are no MCP servers. rein mcp add sets one up for later sessions.", nil
	}
	return plain.Text(b.String()), nil
}

func (c *Call) reconnect(name string) error {
	if name == "" {
		return errors.New("name the server, as in /mcp reconnect NAME")
	}
	if server, found := c.Servers.Unapproved(name); found {
		err := c.needsUser(server.Blocked)
		if err == nil && !c.Servers.Approve(c.ctx, server) {
			err = errors.New("the server was not approved")
		}
		return err
	}
	return c.Servers.Connect(name)
}

// describeServer lists the first few tools of a server, or all.
func (c *Call) describeServer(status mcp.Status, all bool) string {
	const few = 8
	server := status.Server
	text := fmt.Sprintf("%s: %s\n  From %s (%s)\n", server.Name, status.State, server.Origin.Path, server.Origin.Scope)
	if server.Entry != nil {
		text += fmt.Sprintf("  %s: %s\n", server.Type, server.Summary())
	}
	if status.Err != nil {
		text += "  Why: " + strings.ReplaceAll(status.Err.Error(), "\n", "\n    ") + "\n"
	}
	if status.State == mcp.NeedsAuth {
		text += fmt.Sprintf("  Run rein mcp login %s, and then /mcp reconnect %[1]s.\n", server.Name)
	}
	places := c.Servers.Offer.Places()
	var rows []string
	var tokens int
	for i, t := range status.Tools {
		place := places[t.Name]
		if t.IsDenied {
			place = "denied"
		}
		if tokens += t.Tokens; all || i < few {
			rows = append(rows, strings.TrimSuffix(fmt.Sprintf("    %s\t%d tokens\t%s", t.Name, t.Tokens, place), "\t"))
		}
	}
	if rows != nil {
		text += fmt.Sprintf("  Tools: %d, of %d tokens\n%s", len(status.Tools), tokens, table(rows...))
	}
	if more := len(status.Tools) - len(rows); more > 0 {
		text += fmt.Sprintf("    and %d more, which /mcp %s lists\n", more, server.Name)
	}
	if status.Prompts != nil {
		text += "  Prompts: /" + strings.Join(status.Prompts, ", /") + "\n"
	}
	if status.HasResources {
		text += fmt.Sprintf("  Resources: mention one as @%s:URI\n", server.Name)
	}
	if len(status.Problems) > 0 {
		text += "  Problem: " + strings.Join(status.Problems, "\n  Problem: ") + "\n"
	}
	return text
}
