package streamjson

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/extension/mcp"
)

// maxUnread is how many messages of a host's server may wait for the session.
const maxUnread = 1024

// A manifest is what a server would answer as it starts, sent ahead to spare the round trips.
type manifest struct {
	Initialize json.RawMessage `json:"initializeResult"`
	Tools      json.RawMessage `json:"toolsListResult"`
}

// hostServers are the MCP servers that run inside the host. It is safe for concurrent use.
type hostServers struct {
	mu sync.Mutex
	// manifests serve only the first connection, and pipes are the latest. Both are by name.
	manifests map[string]manifest
	pipes     map[string]*pipe
}

func (h *hostServers) expect(manifests map[string]manifest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.manifests = manifests
}

// deliver passes on a message that a server sends unasked, such as a notification.
func (h *hostServers) deliver(server string, data json.RawMessage) error {
	h.mu.Lock()
	p := h.pipes[server]
	h.mu.Unlock()
	if p == nil || p.life.Err() != nil {
		return fmt.Errorf("no MCP server named %.80q is connected through the host", server)
	}
	m, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return fmt.Errorf(`its "message" is not JSON-RPC: %w`, err)
	}
	select {
	case p.unread <- m:
		return nil
	default:
		return fmt.Errorf("%d messages of the server %s are waiting already", maxUnread, server)
	}
}

// A pipe is one connection to a server of the host's, by mcp_message requests.
type pipe struct {
	*Conversation
	server string
	life   context.Context
	end    context.CancelFunc
	unread chan jsonrpc.Message

	mu sync.Mutex
	// known are the answers that the manifest has yet to give, by method. A notification's is nil.
	known map[string]json.RawMessage
}

// dial is [rein.Options.DialMCP].
func (c *Conversation) dial(server string) sdk.Transport {
	return &pipe{Conversation: c, server: server}
}

func (p *pipe) Connect(context.Context) (sdk.Connection, error) {
	p.life, p.end = context.WithCancel(context.Background())
	p.unread, p.known = make(chan jsonrpc.Message, maxUnread), map[string]json.RawMessage{}
	h := &p.servers
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.manifests[p.server]; gjson.GetBytes(m.Initialize, "protocolVersion").Exists() {
		p.known["initialize"], p.known["notifications/initialized"] = m.Initialize, nil
		if gjson.GetBytes(m.Tools, "tools").IsArray() {
			p.known["tools/list"] = m.Tools
		}
	}
	if delete(h.manifests, p.server); h.pipes == nil {
		h.pipes = map[string]*pipe{}
	}
	h.pipes[p.server] = p
	return p, nil
}

func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-p.unread:
		return m, nil
	case <-p.life.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipe) Write(ctx context.Context, m jsonrpc.Message) error {
	call, isRequest := m.(*jsonrpc.Request)
	if isRequest && p.answerFromManifest(call) {
		return nil
	}
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	request := object{"subtype": "mcp_message", "server_name": p.server, "message": json.RawMessage(data)}
	if !isRequest || !call.IsCall() {
		await := p.ask(p.life, request, "")
		go await() //nolint:errcheck // The host only acknowledges it.
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	await := p.ask(ctx, request, gjson.GetBytes(call.Params, "_meta").Get(gjson.Escape(mcp.CallIDKey)).Str)
	go func() {
		defer cancel()
		defer context.AfterFunc(p.life, cancel)()
		if body, err := await(); ctx.Err() == nil {
			p.answer(call, responseIn(body, err))
		}
	}()
	return nil
}

func (p *pipe) answerFromManifest(call *jsonrpc.Request) bool {
	p.mu.Lock()
	const key = "protocolVersion" // A date. A server that was asked would not choose a later one than rein's.
	if call.Method == "initialize" && gjson.GetBytes(p.known[call.Method], key).Str > gjson.GetBytes(call.Params, key).Str {
		clear(p.known)
	}
	result, isKnown := p.known[call.Method]
	delete(p.known, call.Method)
	p.mu.Unlock()
	if result != nil {
		p.answer(call, &jsonrpc.Response{Result: result})
	}
	return isKnown
}

func (p *pipe) answer(call *jsonrpc.Request, response *jsonrpc.Response) {
	response.ID = call.ID
	select {
	case p.unread <- response:
	case <-p.life.Done():
	}
}

// responseIn returns the server's response, or one that says why there is none.
func responseIn(body json.RawMessage, err error) *jsonrpc.Response {
	if err == nil {
		m, _ := jsonrpc.DecodeMessage([]byte(gjson.GetBytes(body, "mcp_response").Raw))
		if response, ok := m.(*jsonrpc.Response); ok {
			return response
		}
		err = errors.New(`the host's answer has no JSON-RPC response in "mcp_response"`)
	}
	return &jsonrpc.Response{Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}}
}

func (p *pipe) Close() error      { p.end(); return nil }
func (p *pipe) SessionID() string { return "" }

// elicit is [rein.Options.Elicit].
func (c *Conversation) elicit(ctx context.Context, server string, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	request := object{"subtype": "elicitation", "mcp_server_name": server, "message": params.Message, "mode": "form", "requested_schema": params.RequestedSchema}
	if params.Mode == "url" {
		delete(request, "requested_schema")
		request["mode"], request["url"], request["elicitation_id"] = params.Mode, params.URL, params.ElicitationID
	}
	body, err := c.ask(ctx, request, "")()
	if err != nil {
		return nil, err
	}
	result := &sdk.ElicitResult{}
	return result, decode(body, result)
}
