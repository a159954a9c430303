package setup

import (
	"fmt"
	"os"
	"slices"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/safety/permission"
)

// PluginConfig returns all that decides which plugins there are.
func (s *Setup) PluginConfig() *plugin.Config {
	return &plugin.Config{Store: plugin.Store{Home: s.Home}, Settings: s.Settings, Sources: s.Sources, UserHome: s.userHome(),
		Dirs: s.Flags.PluginDirs, Bare: s.Flags.Bare, NoSkillsDir: slices.ContainsFunc([]string{"skills", "agents", "hooks", "mcp"}, s.pluginsOnly)}
}

// PluginSet returns every plugin that was found, whether or not it is loaded. They are read once.
func (s *Setup) PluginSet() *plugin.Set { return s.pluginSet() }

// Plugins returns the plugins that a session uses, and what is broken in them.
// Each one's data folder exists.
func (s *Setup) Plugins() ([]*extension.Plugin, []extension.Problem) {
	plugins, problems := s.PluginSet().Loaded()
	for _, p := range plugins {
		if err := os.MkdirAll(p.Data, 0o700); err != nil {
			problems = append(problems, extension.Problem{Path: p.Root, Err: fmt.Errorf("it has no folder for its data: %w", err)})
		}
	}
	return plugins, problems
}

func (s *Setup) withheldPlugins() (lines []string) {
	for _, p := range s.PluginSet().All {
		if p.Withheld != "" {
			lines = append(lines, p.Withheld)
		}
	}
	return lines
}

// pluginRules hides the plugins' secrets from the model, while there are any.
func (w *Workspace) pluginRules() []permission.Rule {
	if store := (plugin.Store{Home: w.Home}); store.HasSecrets() {
		return []permission.Rule{hide(store.SecretsFile())}
	}
	return nil
}

func (s *Setup) checkPlugins(report func(Check)) {
	plugins, problems := s.PluginSet().Loaded()
	if len(plugins) > 0 {
		report(Check{"plugins", Good, fmt.Sprintf("%d loaded", len(plugins))})
	}
	for _, problem := range problems {
		report(Check{"plugins", Note, problem.Error()})
	}
}
