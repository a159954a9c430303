package rein

import (
	"context"
	"errors"
	"strings"

	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/setup"
)

// languages are a session's language servers, and the definitions that gave none.
type languages struct {
	*lsp.Manager
	defined setup.LanguageServers
}

// openLanguages starts no server: each waits for the first use of one of its files.
func (s *Session) openLanguages(_ context.Context, loaded *setup.Setup) error {
	defined := loaded.LanguageServers()
	for _, problem := range defined.Problems {
		s.out.Notice(problem.Error() + ".")
	}
	s.languages = languages{lsp.New(s.workspace, defined.Usable, s.out.Notice), defined}
	s.onClose(s.languages.Close)
	return nil
}

func (c *commandCall) listLanguageServers() (string, error) {
	if c.arguments != "" {
		return "", errors.New("it takes no argument")
	}
	servers := c.languages.Status()
	for _, config := range c.languages.defined.Withheld {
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
	for _, problem := range c.languages.defined.Problems {
		p.Field("Broken", p.Path(problem.Path), problem.Err.Error())
	}
	if text.Len() == 0 {
		return "There are no language servers. Define one in .lsp.json, or install a plugin that has one.", nil
	}
	return text.String(), nil
}
