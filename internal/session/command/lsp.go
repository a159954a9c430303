package command

import (
	"errors"
	"strings"

	"github.com/rein/rein/internal/extension/lsp"
)

func (c *Call) listLanguageServers() (string, error) {
	if c.arguments != "" {
		return "", errors.New("it takes no argument")
	}
	servers := c.Languages.Status()
	for _, config := range c.Languages.Defined.Withheld {
		servers = append(servers, lsp.Status{Config: &config, State: "off until the folder is trusted: pass --trust, or run `rein trust`"})
	}
	p, text := c.printer()
	for _, server := range servers {
		files := strings.Join(server.Config.Extensions(), " ")
		if len(server.Taken) > 0 {
			files += ", but an earlier server has " + strings.Join(server.Taken, " ")
		}
		p.Field("Server", server.Config.Name)
		p.Field("  Files", files)
		p.Field("  Command", server.Config.CommandLine())
		p.Field("  From", p.Path(server.Config.Origin.Path))
		p.Field("  State", server.State)
	}
	for _, problem := range c.Languages.Defined.Problems {
		p.Field("Broken", p.Path(problem.Path), problem.Err.Error())
	}
	if text.Len() == 0 {
		return "There are no language servers. Define one in .lsp.json, or install a plugin that has one.", nil
	}
	return text.String(), nil
}
