package streamjson

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
)

func (c *Conversation) serverStatus(arguments) (any, error) {
	servers := []object{}
	for _, server := range c.session.MCPStatus() {
		servers = append(servers, describeServer(server))
	}
	return object{"mcpServers": servers}, nil
}

func describeServer(server rein.MCPStatus) object {
	described := object{"name": server.Name, "status": server.Status, "scope": server.Scope, "config": server.Config}
	if server.Scope == "flag" {
		described["scope"] = "dynamic"
	}
	if server.Type == "sdk" {
		described["config"], described["source"] = object{"type": "sdk", "name": server.Name}, "sdk"
	}
	if server.Err != nil {
		described["error"] = server.Err.Error()
	}
	if server.Status != "connected" {
		return described
	}
	tools := []object{}
	for _, tool := range server.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "annotations": object{"readOnly": tool.ReadOnly}})
	}
	described["serverInfo"], described["tools"] = object{"name": server.Product, "version": server.Version}, tools
	return described
}

func (c *Conversation) serverMessage(args arguments) (any, error) {
	return nil, c.servers.deliver(args.HostServer, args.Message)
}

func (c *Conversation) readResource(args arguments) (any, error) {
	if !strings.HasPrefix(args.URI, "ui://") {
		return nil, errors.New(`mcp_read_resource needs a "serverName", and a "uri" that starts with ui://`)
	}
	parts := c.parts
	return slow(func() (any, func(), error) {
		result, err := parts.ReadResource(c.life, args.Server, args.URI)
		return result, nil, err
	}), nil
}

func (c *Conversation) callTool(args arguments) (any, error) {
	for _, key := range []string{"check_permissions", "expires_at", "timeout_ms", "input_files", "output_files"} {
		if isGiven(args.whole.Get(key)) {
			return nil, fmt.Errorf("rein cannot honour %s, so the tool is not called: leave it out", key)
		}
	}
	input := args.Input
	if given := gjson.ParseBytes(input); given.Type == gjson.Null {
		input = []byte("{}")
	} else if !given.IsObject() {
		return nil, errors.New(`the "arguments" of mcp_call must be an object`)
	}
	parts := c.parts
	return slow(func() (any, func(), error) {
		result, err := parts.CallTool(c.life, args.Tool, input)
		return result, nil, err
	}), nil
}

func (c *Conversation) reconnectServer(args arguments) (any, error) {
	session := c.session
	delete(c.changes.off, args.Server)
	return slow(func() (any, func(), error) { return nil, nil, session.ConnectMCP(c.life, args.Server) }), nil
}

func (c *Conversation) toggleServer(args arguments) (any, error) {
	session := c.session
	isUp := func(server rein.MCPStatus) bool { return server.Name == args.Server && server.Status == "connected" }
	switch {
	case args.Enabled == nil:
		return nil, errors.New(`mcp_toggle needs "enabled": true or false`)
	case !*args.Enabled:
		c.changes.off[args.Server] = true
		return slow(func() (any, func(), error) { return nil, nil, session.DisconnectMCP(args.Server) }), nil
	case !c.changes.off[args.Server] && slices.ContainsFunc(session.MCPStatus(), isUp):
		return nil, nil
	}
	return c.reconnectServer(args)
}

func (c *Conversation) setServers(args arguments) (any, error) {
	if args.Servers == nil {
		return nil, errors.New(`mcp_set_servers needs "servers": an object of them by name, which may be empty`)
	}
	session, configs := c.session, []string{jsonText(object{"mcpServers": args.Servers})}
	earlier := c.changes.servers
	c.changes.servers = configs
	return slow(func() (any, func(), error) {
		before := session.MCPStatus()
		if err := session.SetMCP(c.life, configs, nil); err != nil {
			return nil, func() { c.changes.servers = earlier }, err
		}
		after, failures := session.MCPStatus(), map[string]string{}
		for _, server := range after {
			if args.Servers[server.Name] != nil && server.Status != "connected" {
				failures[server.Name] = cmp.Or(server.Err, errors.New("it is "+server.Status)).Error()
			}
		}
		answer := object{"added": onlyIn(after, before), "removed": onlyIn(before, after), "errors": failures}
		return answer, nil, nil
	}), nil
}

// onlyIn returns the names of the servers that others lacks.
func onlyIn(servers, others []rein.MCPStatus) []string {
	names := map[string]bool{}
	for _, server := range servers {
		names[server.Name] = true
	}
	for _, other := range others {
		delete(names, other.Name)
	}
	return append([]string{}, slices.Sorted(maps.Keys(names))...)
}
