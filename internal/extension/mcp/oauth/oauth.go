// Package oauth signs in to MCP servers, and keeps and refreshes their tokens.
package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/rein/rein/internal/extension/mcp/config"
)

// ErrNeedsLogin means that a server refuses requests until the user signs in.
// The error that wraps it names the command for that.
var ErrNeedsLogin = errors.New("sign-in is needed")

// A ScopeError says that a token is too narrow for one request. The server may still take others.
type ScopeError struct{ error }

func (e ScopeError) Unwrap() error { return e.error }

// A Client holds the credentials of one server.
type Client struct {
	Server config.Server
	Store  Store
	// Base sends every request, to the server and to its authorization server.
	Base http.RoundTripper
}

// needsLogin returns the error for a request that only the user can make possible.
func (c *Client) needsLogin(why string) error {
	return fmt.Errorf("%w%s: run `%s`", ErrNeedsLogin, why, c.Server.CommandLine("login"))
}

// SameOrigin reports whether a request goes to the scheme, host and port of a
// server. A WebSocket has the origin of its handshake.
func SameOrigin(server string, to *url.URL) bool {
	address, err := url.Parse(server)
	return err == nil && origin(address) == origin(to)
}

func origin(address *url.URL) string {
	scheme, port := "http", "80"
	if address.Scheme == "https" || address.Scheme == "wss" {
		scheme, port = "https", "443"
	}
	return scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

// Replay returns a copy of a request that was sent, unless its body cannot be read again.
func Replay(request *http.Request) (again *http.Request, ok bool) {
	again = request.Clone(request.Context())
	if request.Body == nil || request.Body == http.NoBody {
		return again, true
	}
	if request.GetBody == nil {
		return nil, false
	}
	body, err := request.GetBody()
	again.Body = body
	return again, err == nil
}
