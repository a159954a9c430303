package rein

import (
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/web"
)

func (s *Session) webTools() []tool.Tool {
	tools := &web.Tools{
		Policy:     s.gate.Policy,
		Env:        func() environ.Env { return s.setup.Now().Env },
		Model:      func() *provider.Model { return s.agent.Models[0] },
		SmallModel: s.models.Small,
		Book:       s.bookWithFee,
		SearXNG:    func() string { return s.setup.Now().Settings.Text(settings.SearXNG) },
		Save:       func(extension string, data []byte) (string, error) { return s.record.Save("w", extension, data) },
	}
	return []tool.Tool{tools.Fetch(), tools.Search()}
}
