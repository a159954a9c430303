package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/state/settings"
)

const lspFile = ".lsp.json"

// LanguageServers are those that a setup defines.
type LanguageServers struct {
	// Usable are in order of precedence, and Withheld wait for the folder to be trusted.
	Usable, Withheld []lsp.Config
	Problems         []extension.Problem
}

// LanguageServers reads those of --plugin-dir, the project, the user and the other plugins.
//
// A server may run the build scripts of the folder that it looks at. So without
// trust only those start that the user has named: by a flag, or in their own file.
func (s *Setup) LanguageServers() (found LanguageServers) {
	add := func(needsTrust bool, definitions ...extension.Definition) {
		configs, problems := lsp.Parse(definitions...)
		found.Problems = append(found.Problems, problems...)
		if needsTrust && configs != nil && !s.Trusted() {
			found.Withheld = append(found.Withheld, configs...)
		} else {
			found.Usable = append(found.Usable, configs...)
		}
	}
	var installed []extension.Definition
	for _, p := range s.PluginSet().All {
		if p.Loaded() && p.Scope == settings.Flag {
			add(false, p.Folder.LSPServers...)
		} else if p.Loaded() {
			installed = append(installed, p.Folder.LSPServers...)
		}
	}
	for _, origin := range s.lspFiles() {
		switch document, err := jsonc.ReadFile(origin.Path); {
		case err == nil:
			add(origin.Scope == string(settings.Project), extension.Definition{Origin: origin, JSON: document.JSON})
		case !errors.Is(err, fs.ErrNotExist) && !fspath.IsDir(origin.Path): // The sandbox holds the name with a folder.
			found.Problems = append(found.Problems, extension.ProblemIn(origin.Path, err))
		}
	}
	add(true, installed...)
	return found
}

func (s *Setup) lspFiles() (files []extension.Origin) {
	if s.Flags.Bare || s.pluginsOnly("lsp") {
		return nil
	}
	reads := func(scope settings.Scope) bool {
		return s.Sources.Only == nil || slices.Contains(s.Sources.Only, scope)
	}
	if reads(settings.Project) && s.Root != string(s.Home) {
		files = append(files, extension.Origin{Scope: string(settings.Project), Path: filepath.Join(s.Root, lspFile)})
	}
	if reads(settings.User) {
		files = append(files, extension.Origin{Scope: string(settings.User), Path: filepath.Join(string(s.Home), lspFile)})
	}
	return files
}

func (s *Setup) withheldLanguageServers() (lines []string) {
	for _, c := range s.LanguageServers().Withheld {
		line := fmt.Sprintf("the language server %s, which may run the folder's build scripts: %s", c.Name, c.CommandLine())
		if c.Origin.Plugin == nil { // Options can name programs too.
			for _, options := range [][]byte{c.InitializationOptions, c.Settings} {
				if options != nil {
					line = fmt.Sprintf("%s, given %s", line, options)
				}
			}
		}
		lines = append(lines, fmt.Sprintf("%s (%s)", line, c.Origin.Path))
	}
	return lines
}

// checkLanguageServers looks for each program, and starts none.
func (s *Setup) checkLanguageServers(report func(Check)) {
	found := s.LanguageServers()
	for _, c := range found.Usable {
		if program, err := c.Program(s.ChildEnv()); err != nil {
			report(Check{"lsp", Note, fmt.Sprintf("%s (%s): %v", c.Name, c.Origin.Path, err)})
		} else {
			report(Check{"lsp", Good, fmt.Sprintf("%s for %s: %s", c.Name, strings.Join(c.Extensions(), " "), program)})
		}
	}
	for _, c := range found.Withheld {
		report(Check{"lsp", Note, fmt.Sprintf("%s (%s) waits for the folder to be trusted", c.Name, c.Origin.Path)})
	}
	for _, problem := range found.Problems {
		report(Check{"lsp", Note, problem.Error()})
	}
}
