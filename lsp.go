package rein

import (
	"context"

	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/session/command"
	"github.com/rein/rein/internal/setup"
)

// openLanguages starts no server: each waits for the first use of one of its files.
func (s *Session) openLanguages(_ context.Context, loaded *setup.Setup) error {
	defined := loaded.LanguageServers()
	for _, problem := range defined.Problems {
		s.out.Notice(problem.Error() + ".")
	}
	s.languages = command.Languages{Manager: lsp.New(s.workspace, defined.Usable, s.out.Notice), Defined: defined}
	s.onClose(s.languages.Close)
	return nil
}
