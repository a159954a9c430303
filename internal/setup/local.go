package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/openai"
)

// A localServer is one on this machine that has models to offer.
type localServer struct {
	vendor
	address string
	ids     []string
}

// localServers asks the usual local servers for their models, all at once.
func (m *Models) localServers(ctx context.Context) []localServer {
	ctx, cancel := context.WithTimeout(ctx, openai.ProbeTimeout)
	defer cancel()
	candidates := m.vendors
	servers := make([]localServer, len(candidates))
	var probes sync.WaitGroup
	for i, v := range candidates {
		if v.protocol != chat {
			continue
		}
		if c, err := m.connection(v, ""); err == nil && c.IsLoopback() {
			probes.Go(func() {
				offers, _ := openai.ListModels(ctx, c.Endpoint, "/models") // Most are not there.
				servers[i] = localServer{vendor: v, address: c.BaseURL}
				for _, offer := range offers {
					servers[i].ids = append(servers[i].ids, offer.ID)
				}
			})
		}
	}
	probes.Wait()
	return slices.DeleteFunc(servers, func(server localServer) bool { return len(server.ids) == 0 })
}

// LocalModels returns provider/id of every model on the usual local servers.
func (s *Setup) LocalModels(ctx context.Context) (names []string) {
	all, _ := s.vendors() // With an error, there are still those that are built in.
	for _, server := range (&Models{setup: s, vendors: all}).localServers(ctx) {
		for _, id := range server.ids {
			names = append(names, server.name+"/"+id)
		}
	}
	return names
}

// discover chooses a model of the first local server that answers.
func (m *Models) discover(ctx context.Context) (*provider.Model, error) {
	servers := m.localServers(ctx)
	if len(servers) == 0 {
		for _, p := range Providers() {
			isAtOpenAI := p.Name == "openai-chat" && m.setup.Env.Get("OPENAI_BASE_URL") == "" // Its own models want Responses.
			if source, err := m.setup.KeySource(p.Name); err == nil && !isAtOpenAI && p.Name != m.setup.DefaultProvider() {
				return nil, noModelChosen{p.Name, source}
			}
		}
		return nil, ErrNoModel
	}
	server := servers[0]
	id := server.ids[max(0, slices.IndexFunc(server.ids, func(id string) bool { return strings.Contains(strings.ToLower(id), "coder") }))]
	title := "the server"
	if server.local {
		title = server.title
	}
	m.notice("No API key is set, so rein uses %s/%s from %s at %s. Choose another with --model.", server.name, id, title, server.address)
	return m.Connect(ctx, server.name+"/"+id)
}

// noModelChosen is the [ErrNoModel] of a user who has the key of a provider without a default model.
type noModelChosen struct{ provider, keySource string }

func (noModelChosen) Unwrap() error { return ErrNoModel }

func (e noModelChosen) Error() string {
	_, ways, _ := strings.Cut(ErrNoModel.Error(), "\n")
	return fmt.Sprintf("no API key is set for the default model. %s has one for %s: pass --model %[2]s/<id>, with an id from `rein models`. Or else:\n%s",
		e.keySource, e.provider, ways)
}
