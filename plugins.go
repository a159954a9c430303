package rein

import (
	"context"
	"os"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/setup"
)

// openPlugins comes before the steps that read their parts.
func (s *Session) openPlugins(_ context.Context, loaded *setup.Setup) error {
	plugins, problems := loaded.Plugins()
	s.plugins = plugins
	for _, problem := range problems {
		s.out.Notice(problem.Error() + ".")
	}
	return nil
}

// withPluginPrograms puts the plugins' bin folders last on PATH, so that none
// stands in for a program that the rules know by name.
func (s *Session) withPluginPrograms(env environ.Env) environ.Env {
	for _, p := range s.plugins {
		if path := env.Get("PATH"); p.Bin != "" && path != "" {
			env = env.With("PATH=" + path + string(os.PathListSeparator) + p.Bin)
		}
	}
	return env
}

func (s *Session) pluginNames() (list []event.Plugin) {
	for _, p := range s.plugins {
		list = append(list, event.Plugin{Name: p.Name, ID: p.ID, Version: p.Version, Path: p.Root})
	}
	return list
}
