package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/scripted"
)

func TestAMainAgentBringsItsPromptAndServerOnceTrusted(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "db"}, nil)
	server.AddTool(&mcp.Tool{Name: "look", InputSchema: map[string]any{"type": "object"}}, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()
	w := newWorld(t)
	w.write(".claude/agents/dba.md", "---\nname: dba\ndescription: Tunes\ntools: Read\nmodel: Claude Sonnet\ninitialPrompt: BEGIN\nmcpServers:\n  - db: {type: http, url: "+web.URL+"}\n---\nTune.")
	untrusted := w.run(steps(), "--agent", "dba").ok()
	contains(t, untrusted.stderr.String(), "these of its agents", "dba")
	if request := untrusted.model.Requests()[0]; !slices.Equal(request.ToolNames(), []string{"Read"}) || request.Has("BEGIN") {
		t.Errorf("without trust it has %v", request.ToolNames())
	}
	doctor := w.prepare(script{{scripted.Say("ok")}}, "doctor").start().wait()
	contains(t, strings.Join(strings.Fields(doctor.stdout.String()), " "), "not a model's id", "starts the MCP servers")

	trusted := w.prepare(steps(), "-p", "--trust", "--agent", "dba").start().wait().ok()
	if request := trusted.model.Requests()[0]; !slices.Equal(request.ToolNames(), []string{"Read", "mcp__db__look"}) || !request.Has("BEGIN") {
		t.Errorf("with trust it has %v", request.ToolNames())
	}
}
