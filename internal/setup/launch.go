package setup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/provider/openai"
	"github.com/rein/rein/internal/state/settings"
)

// The model "local" is short for local/default. Its server is one that rein starts itself.
const (
	launchedName = "local"
	launchedID   = "default"
)

func launchedVendor() vendor {
	return vendor{name: launchedName, title: "llama.cpp, started by rein", protocol: chat, local: true, quirks: openai.TemplateSwitch}
}

// isLaunched is false of a provider of the user's own that has taken the name.
func (v vendor) isLaunched() bool { return v.name == launchedName && v.own == nil }

// launch returns the way to a model's server, once that is ready, and has the model keep it running.
func (m *Models) launch(ctx context.Context, id string, model *provider.Model) (c connection, err error) {
	s := m.setup
	if m.Launched == nil {
		return c, errors.New("only a session starts a local model")
	}
	if id == launchedID {
		id = cmp.Or(s.Settings.Text(settings.LocalModel), llama.Default())
	}
	if rest, ok := strings.CutPrefix(id, "~/"); ok {
		id = filepath.Join(s.Env.Home(), rest)
	}
	progress := m.Progress
	if progress == nil {
		progress = func(string) {}
	}
	server, err := m.Launched.Get(ctx, id, s.ChildEnv(), progress)
	if err != nil {
		return c, err
	}
	model.Prepare = func(ctx context.Context) error { return server.Revive(ctx, progress) }
	c.Endpoint, err = s.newEndpoint(server.BaseURL, "llama-server", s.Env)
	c.BearerToken, c.keySource = server.Key, noKey
	return c, err
}
