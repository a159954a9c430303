package rein

// serverPrompts offers the prompts of the MCP servers as commands.
func (s *Session) serverPrompts() (added []addedCommand) {
	for _, prompt := range s.servers.Hub.Prompts() {
		added = append(added, addedCommand{name: prompt.Command, arguments: prompt.Arguments, summary: prompt.Summary, source: "mcp", fromMCP: true,
			expand: func(c *commandCall) ([]Block, error) { return prompt.Get(c.ctx, c.arguments) }})
	}
	return added
}
