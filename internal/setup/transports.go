package setup

import (
	"net/http"
	"sync"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
)

// transports are the pools of connections that a workspace has made.
type transports struct {
	mu   sync.Mutex
	made []*http.Transport
}

func (t *transports) add(made http.RoundTripper) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pool, ok := made.(*http.Transport); ok && pool != nil {
		t.made = append(t.made, pool)
	}
}

// newEndpoint is [provider.NewEndpoint], for connections that end with the session.
func (w *Workspace) newEndpoint(baseURL, variable string, env environ.Env) (provider.Endpoint, error) {
	endpoint, err := provider.NewEndpoint(baseURL, variable, env)
	if err == nil {
		w.transports.add(endpoint.HTTP.Transport)
	}
	return endpoint, err
}

// CloseIdleConnections closes those to models and MCP servers.
func (w *Workspace) CloseIdleConnections() {
	w.transports.mu.Lock()
	defer w.transports.mu.Unlock()
	for _, pool := range w.transports.made {
		pool.CloseIdleConnections()
	}
}
