package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// TestMain lets the test binary be a server on stdio.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") == "" {
		os.Exit(m.Run())
	}
	server := newServer()
	addTool(server, "crash", func(context.Context, *sdk.CallToolRequest) string {
		file, _ := os.OpenFile("crashes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		_, _ = file.WriteString("x")
		os.Stderr.WriteString("LAST-WORDS")
		os.Exit(3)
		return ""
	})
	os.Stdout.WriteString("Starting up\n{\"level\": \"info\"}\n")
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func addTool(server *sdk.Server, name string, answer func(context.Context, *sdk.CallToolRequest) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, answering(answer))
}

func answering(answer func(context.Context, *sdk.CallToolRequest) string) sdk.ToolHandler {
	return func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(ctx, r)}}}, nil
	}
}

func echo(_ context.Context, r *sdk.CallToolRequest) string { return string(r.Params.Arguments) }

// newServer has the tools echo, roots and grow, which adds another.
func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	addTool(server, "echo", echo)
	addTool(server, "roots", func(ctx context.Context, r *sdk.CallToolRequest) string {
		list, err := r.Session.ListRoots(ctx, nil) //nolint:staticcheck // It is what is tested.
		if err != nil {
			return err.Error()
		}
		data, _ := json.Marshal(list.Roots)
		return string(data)
	})
	addTool(server, "grow", func(context.Context, *sdk.CallToolRequest) string { addTool(server, "grown", echo); return "" })
	return server
}

func self() config.Server {
	program, _ := os.Executable()
	return config.Server{Name: "s", Type: config.Stdio, Command: program, Env: map[string]string{"BE_A_SERVER": "1"}}
}

func script(text string) config.Server {
	return config.Server{Name: "s", Type: config.Stdio, Command: "sh", Args: []string{"-c", text}}
}

// handshake is the start of a script that answers initialize, and offers nothing.
const handshake = `read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"sh"}}}'; read l; `

func testHost(t *testing.T) Host {
	dir := t.TempDir()
	return Host{Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")}, HTTPClient: func(config.Server) *http.Client { return &http.Client{} },
		Save: func(extension string, data []byte) (string, error) {
			path := filepath.Join(dir, "saved"+extension)
			return path, os.WriteFile(path, data, 0o600)
		}}
}

// start returns a hub whose one server, s, is an entry or in-process.
func start(t *testing.T, host Host, server any) *Hub {
	var entries []config.Server
	inProcess := map[string]*sdk.Server{}
	if entry, ok := server.(config.Server); ok {
		entries = append(entries, entry)
	} else {
		inProcess["s"] = server.(*sdk.Server)
	}
	h := Start(host, entries, inProcess)
	t.Cleanup(h.Close)
	h.Wait(t.Context())
	return h
}

// run calls a tool as a model would.
func run(t *testing.T, h *Hub, name, input string) (string, tool.Result) {
	t.Helper()
	offer := h.NewOffer()
	offer.Update(t.Context(), Terms{})
	call, err := tool.NewPool(append(offer.Tools(), h.ResourceTools()...)...).Prepare(name, json.RawMessage(input))
	if err != nil {
		t.Fatalf("%v; the server is %+v", err, h.Statuses())
	}
	result := call.Run(t.Context(), "call")
	return message.TextOf(result.Content), result
}

// eventually waits for a condition on the hub's first server.
func eventually(t *testing.T, h *Hub, holds func(*server) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if h.await(ctx, func() bool { return holds(h.servers()[0]) }); ctx.Err() != nil {
		t.Fatalf("the server stays %+v", h.Statuses())
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.1000s", part, text)
		}
	}
}
