package setup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/provider/bedrock"
	"github.com/rein/rein/internal/provider/vertex"
	"github.com/rein/rein/internal/state/settings"
)

// errNoCloudKey is the [ErrNoKey] of a cloud. Whoever chose one does not want a local model instead.
var errNoCloudKey = fmt.Errorf("%w or credentials", ErrNoKey)

// anyClaude stands for the model where a question is only about a vendor.
const anyClaude = "claude-any"

// DefaultProvider returns the one that serves a model whose name has none.
func (s *Setup) DefaultProvider() string {
	switch {
	case s.Env.IsSet("CLAUDE_CODE_USE_BEDROCK"), s.Env.IsSet("CLAUDE_CODE_USE_MANTLE"):
		return bedrockName
	case s.Env.IsSet("CLAUDE_CODE_USE_VERTEX"):
		return vertexName
	}
	return anthropicName
}

func (m *Models) toBedrock(v vendor, id string) (c connection, err error) {
	s := m.setup
	route, err := bedrock.FindRoute(s.Env, id)
	if err != nil {
		return c, err
	}
	if c.Endpoint, err = s.newEndpoint(route.BaseURL, route.Variable, s.Env); err != nil {
		return c, err
	}
	c.route, c.keySource = route.Apply, noKey
	key, skip := &c.BearerToken, "CLAUDE_CODE_SKIP_BEDROCK_AUTH"
	if route.Mantle {
		key, skip = &c.APIKey, "CLAUDE_CODE_SKIP_MANTLE_AUTH"
	}
	if err := m.readKey(v.keyVar, key, &c); err != nil || c.keySource != noKey {
		return c, err
	}
	if s.Env.IsSet(skip) { // A gateway signs instead.
		return c, m.readKey("ANTHROPIC_AUTH_TOKEN", &c.BearerToken, &c)
	}
	file, err := s.readKeys()
	if err != nil {
		return c, err
	}
	// As for other vendors, no settings file can lead a stored key to another server.
	stored, found := file.Keys[v.name]
	if stored.BaseURL != "" && s.Env.Get(route.Variable) == "" {
		if c.Endpoint, err = s.newEndpoint(stored.BaseURL, "the baseURL in "+s.KeyFile(), s.Env); err != nil {
			return c, err
		}
	}
	if found && (stored.BaseURL == c.BaseURL || stored.BaseURL == "" && s.Env.Get(route.Variable) == s.Flags.Env.Get(route.Variable)) {
		*key, c.keySource = stored.Key, s.KeyFile()
		return c, nil
	}
	source, err := s.awsSource()
	if errors.Is(err, bedrock.ErrNoCredentials) {
		return c, fmt.Errorf("%w for %s: %w", errNoCloudKey, v.name, err)
	} else if err != nil {
		return c, err
	}
	c.HTTP.Transport, c.keySource = route.Sign(c.HTTP.Transport, source), source.Name
	return c, nil
}

func (s *Setup) awsSource() (bedrock.Source, error) {
	if entries := s.Settings.Entries(settings.AWSCredentialExport); entries != nil && strings.TrimSpace(entries[0].Text()) != "" {
		return bedrock.Command(string(settings.AWSCredentialExport), entries[0].Text(), s.shell(entries[0].File.Scope)), nil
	}
	return bedrock.FindSource(s.Env, s.shell(settings.User))
}

func (m *Models) toVertex(id string) (c connection, err error) {
	env := m.setup.Env
	skip := env.IsSet("CLAUDE_CODE_SKIP_VERTEX_AUTH")
	var source vertex.Source
	if !skip {
		if source, err = vertex.FindSource(env); err != nil {
			return c, fmt.Errorf("%w for %s: %w", errNoCloudKey, vertexName, err)
		}
	}
	route, err := vertex.FindRoute(env, id, source.Project)
	if err != nil {
		return c, err
	}
	if c.Endpoint, err = m.setup.newEndpoint(route.BaseURL, vertex.BaseURLVar, env); err != nil {
		return c, err
	}
	if c.route, c.keySource = route.Apply, noKey; skip { // A gateway signs instead.
		return c, m.readKey("ANTHROPIC_AUTH_TOKEN", &c.BearerToken, &c)
	}
	c.HTTP.Transport, c.keySource = source.Sign(c.HTTP.Transport), source.Name
	return c, nil
}
