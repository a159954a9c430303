package mcp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/bounded"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/mcp/oauth"
)

// transport returns the means for one connection.
func (s *server) transport() sdk.Transport {
	switch s.entry.Type {
	case config.SDK:
		if dial := s.hub.host.Dial; s.inProcess == nil && dial != nil {
			return dial(s.entry.Name)
		}
		return inMemory{s.inProcess}
	case "http":
		return &sdk.StreamableClientTransport{Endpoint: s.entry.URL, HTTPClient: s.httpClient(), MaxEventSize: maxMessageBytes}
	case "sse":
		return &sdk.SSEClientTransport{Endpoint: s.entry.URL, HTTPClient: s.httpClient(), MaxEventSize: maxMessageBytes}
	case "ws":
		return &socket{url: s.entry.URL, client: s.httpClient(), intercept: s.intercept}
	}
	return &program{entry: s.entry, dir: s.hub.host.Dir, env: s.hub.host.Env, intercept: s.intercept, said: bounded.NewTail(maxTailBytes)}
}

type inMemory struct{ server *sdk.Server }

func (m inMemory) Connect(ctx context.Context) (sdk.Connection, error) {
	if m.server == nil {
		return nil, errors.New("its type is sdk, which only a program on an Agent SDK can serve")
	}
	ours, theirs := sdk.NewInMemoryTransports()
	if _, err := m.server.Connect(ctx, theirs, nil); err != nil { // Its session ends when our side is closed.
		return nil, err
	}
	return ours.Connect(ctx)
}

func (s *server) httpClient() *http.Client {
	client := *s.hub.host.HTTPClient(s.entry)
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
	}
	client.Transport = mending{boundedBodies{forgetful{scoped{client.Transport}}}}
	return &client
}

// codeRejected is the SDK's code for a write that failed and left the connection whole.
const codeRejected = -32005

// scoped keeps a request that lacks a scope from ending a connection over SSE, as any other failed write does.
type scoped struct{ http.RoundTripper }

func (s scoped) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(r)
	if _, isNarrow := errors.AsType[oauth.ScopeError](err); isNarrow {
		err = reworded{err.Error(), errors.Join(err, &jsonrpc.Error{Code: codeRejected})}
	}
	return response, err
}

// forgetful marks the request that a server refuses for want of its session. The
// SDK gives the same error to all that are under way, of which some may have run.
type forgetful struct{ http.RoundTripper }

func (f forgetful) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := f.RoundTripper.RoundTrip(r)
	asked, isOurs := r.Context().Value(requestKey{}).(*request)
	if isOurs && err == nil && r.Method == http.MethodPost && r.Header.Get("Mcp-Session-Id") != "" && asked.posts.Add(1) == 1 {
		asked.isTurnedAway.Store(response.StatusCode == http.StatusNotFound)
	}
	return response, err
}

// boundedBodies limits the responses that the SDK reads whole. It limits the events of a stream itself.
type boundedBodies struct{ http.RoundTripper }

func (b boundedBodies) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	isStream := response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if !isStream && response.StatusCode != http.StatusSwitchingProtocols {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	return response, nil
}

// A socket carries one message in each frame of a WebSocket.
type socket struct {
	url    string
	client *http.Client
	// intercept reports whether it has dealt with a message.
	intercept func(jsonrpc.Message) bool
	conn      *websocket.Conn
}

func (s *socket) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, _, err := websocket.Dial(ctx, s.url, &websocket.DialOptions{HTTPClient: s.client, Subprotocols: []string{"mcp"}}) //nolint:bodyclose // Dial does.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessageBytes)
	s.conn = conn
	return s, nil
}

func (s *socket) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return nil, err
		}
		if m := decode(data); m != nil && !s.intercept(m) {
			return m, nil
		}
	}
}

func (s *socket) Write(ctx context.Context, m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	return s.conn.Write(ctx, websocket.MessageText, data)
}

func (s *socket) Close() error      { return s.conn.CloseNow() }
func (s *socket) SessionID() string { return "" }
