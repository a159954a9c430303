//go:build linux

package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	mcpServerArg, languageServerArg = "mcp-server", "language-server"
	// mcpDeath is in the result of a call whose server has died.
	mcpDeath = "status 3"
)

// leaveChild starts a process that outlives its server, unless rein ends it.
func leaveChild() { _ = exec.Command("sleep", "600").Start() }

func serveMCP() {
	leaveChild()
	server := mcp.NewServer(&mcp.Implementation{Name: "soak"}, nil)
	for name, act := range map[string]func(){"echo": func() {}, "die": func() { os.Exit(3) }, "hang": func() { time.Sleep(time.Hour) }} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			act()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "echoed"}}}, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// serveLanguage finds one error in each text, and does what a query tells it to.
func serveLanguage() {
	const wedged = "wedged"
	leaveChild()
	if os.Remove(wedged) == nil {
		time.Sleep(time.Hour)
	}
	send := func(m object) {
		body, _ := json.Marshal(m)
		fmt.Printf("Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	for input := bufio.NewReader(os.Stdin); ; {
		header, err := textproto.NewReader(input).ReadMIMEHeader()
		if err != nil {
			return
		}
		size, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
		body, _ := io.ReadAll(io.LimitReader(input, size))
		m := gjson.ParseBytes(body)
		document, query := m.Get("params.textDocument"), m.Get("params.query").Str
		switch method := m.Get("method").Str; {
		case method == "initialize":
			send(object{"id": m.Get("id").Value(), "result": object{"capabilities": object{"textDocumentSync": 1}}})
		case method == "textDocument/didOpen", method == "textDocument/didChange":
			found := object{"severity": 1, "message": "wrong: " + document.Get("text").Str + m.Get("params.contentChanges.0.text").Str}
			send(object{"method": "textDocument/publishDiagnostics",
				"params": object{"uri": document.Get("uri").Str, "version": document.Get("version").Int(), "diagnostics": []object{found}}})
		case method == "exit":
			return
		case query == "wedge":
			_ = os.WriteFile(wedged, nil, 0o600)
			os.Exit(8)
		case query == "die":
			os.Exit(7)
		case query != "hang" && m.Get("id").Exists():
			send(object{"id": m.Get("id").Value(), "result": nil})
		}
	}
}
