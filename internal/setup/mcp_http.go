package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/mcp/oauth"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/version"
)

const (
	headersHelperTimeout = 10 * time.Second
	maxHelperBytes       = 64 << 10
	maxMCPRedirects      = 5
)

// MCPClient returns the client for a remote server's requests. It adds the
// entry's headers, its helper's and the stored token, but only for the server's
// own origin. A request that needs a sign-in fails with [oauth.ErrNeedsLogin].
func (s *Setup) MCPClient(server config.Server) *http.Client {
	base := s.mcpTransport()
	return s.mcpClient(server, &oauth.Client{Server: server, Store: s.tokenStore(), Base: base}, base)
}

// mcpClient sends the requests for the server's origin by own, and others by base.
func (s *Setup) mcpClient(server config.Server, own, base http.RoundTripper) *http.Client {
	headers := &mcpHeaders{setup: s, server: server, own: own, base: base}
	return &http.Client{Transport: headers, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // The address may hold a key.
		moved := server
		moved.URL = next.URL.String()
		switch refusal := (&mcpSurvey{Setup: s}).policy().Refusal(moved); {
		case len(via) > maxMCPRedirects:
			return fmt.Errorf("the server redirects more than %d times", maxMCPRedirects)
		case via[0].URL.Scheme == "https" && next.URL.Scheme != "https":
			return errors.New("the server redirects to an address without TLS")
		case refusal != "":
			return fmt.Errorf("the server redirects to another address, and %s", refusal)
		}
		return nil
	}}
}

// mcpTransport honours the proxies and certificates that models' requests do.
func (s *Setup) mcpTransport() http.RoundTripper {
	transport, err := provider.NewTransport(s.Env, &url.URL{Scheme: "https"}) // Signing in may need TLS even if the server does not.
	s.transports.add(transport)
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if err != nil {
			return nil, err
		}
		if request.UserAgent() == "" {
			request = request.Clone(request.Context())
			request.Header.Set("User-Agent", version.UserAgent())
		}
		return transport.RoundTrip(request)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type mcpHeaders struct {
	setup     *Setup
	server    config.Server
	own, base http.RoundTripper

	mu sync.Mutex
	// printed is the helper's latest output, and runs counts its runs.
	printed map[string]string
	runs    int
}

// RoundTrip sends a request, and once more if the helper has other headers for one that was refused.
func (h *mcpHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	if !oauth.SameOrigin(h.server.URL, request.URL) {
		request = request.Clone(request.Context())
		request.Header.Del("Mcp-Session-Id")
		return h.base.RoundTrip(request)
	}
	printed, run, err := h.helped(request.Context(), 0)
	if err != nil {
		return nil, err
	}
	response, err := h.send(request, printed)
	refused := errors.Is(err, oauth.ErrNeedsLogin) || err == nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden)
	if !refused || run == 0 {
		return response, err
	}
	fresh, _, helperErr := h.helped(request.Context(), run)
	if helperErr != nil || maps.Equal(fresh, printed) {
		return response, err
	}
	again, ok := oauth.Replay(request)
	if !ok {
		return response, err
	}
	if err == nil {
		response.Body.Close()
	}
	return h.send(again, fresh)
}

func (h *mcpHeaders) send(request *http.Request, printed map[string]string) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, headers := range []map[string]string{h.server.Headers, printed} {
		for name, value := range headers {
			request.Header.Set(name, value)
		}
	}
	return h.own.RoundTrip(request)
}

// helped returns the helper's headers, and runs it if the latest run is the stale one.
func (h *mcpHeaders) helped(ctx context.Context, stale int) (headers map[string]string, run int, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.server.HeadersHelper != "" && h.runs == stale {
		if headers, err = h.setup.runHeadersHelper(ctx, h.server); err != nil {
			return nil, 0, fmt.Errorf("headersHelper failed: %w", err)
		}
		h.printed = headers
		h.runs++
	}
	return h.printed, h.runs, nil
}

func (s *Setup) runHeadersHelper(ctx context.Context, server config.Server) (map[string]string, error) {
	shell, err := s.Env.LookPath("sh")
	if err != nil {
		return nil, err
	}
	env := s.ChildEnv().With("CLAUDE_CODE_MCP_SERVER_NAME="+server.Name, "CLAUDE_CODE_MCP_SERVER_URL="+server.URL)
	for name, value := range server.Env {
		env = append(env, name+"="+value)
	}
	cmd := &exec.Cmd{Path: shell, Args: []string{"sh", "-c", server.HeadersHelper}, Dir: s.Root, Env: env}
	if plugin := server.Origin.Plugin; plugin != nil {
		cmd.Dir = plugin.Root
	} else if !s.Trusted() {
		cmd.Dir = s.userHome() // So that an untrusted project cannot supply a script or module for it.
	}
	ctx, cancel := context.WithTimeoutCause(ctx, headersHelperTimeout, fmt.Errorf("it took more than %s", headersHelperTimeout))
	defer cancel()
	out, err := proc.Output(ctx, cmd, maxHelperBytes)
	if err != nil {
		return nil, err
	}
	var headers map[string]string
	valid := json.Unmarshal(out, &headers) == nil
	for name, value := range headers {
		valid = valid && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
	}
	if !valid { // Its output is not quoted, since it holds a secret.
		return nil, errors.New(`it must print one JSON object of strings, like {"Authorization": "Bearer …"}`)
	}
	return headers, nil
}
