package setup

import (
	"cmp"
	"encoding/json"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp/config"
)

// AgentServers returns the MCP servers in a subagent's definition, which the
// caller trusts. Those that the settings or the flags forbid say why.
func (s *Setup) AgentServers(definition extension.Definition) ([]config.Server, []extension.Problem) {
	v := s.surveyMCP(nil)
	v.sources, v.problems = []mcpSource{{Origin: definition.Origin}}, nil
	if err := json.Unmarshal(definition.JSON, &v.sources[0].entries); err != nil {
		v.fail(definition.Path, err)
	}
	policy, servers := v.policy(), v.parse()
	for i, server := range servers {
		servers[i].Blocked = cmp.Or(v.exclusion(server), policy.Refusal(server), server.Blocked)
		if s.Flags.StrictMCPConfig && definition.Scope != "flag" {
			servers[i].Blocked = "--strict-mcp-config leaves it out"
		}
	}
	return servers, v.problems
}
