package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/scripted"
)

// formServer serves over HTTP and SSE a tool that asks the user for a name. It wants a header.
func formServer(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "forms", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(ctx context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Who are you?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)})
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(answer.Action, " ", answer.Content["name"])}}}, nil, nil
	})
	only := func(*http.Request) *mcp.Server { return server }
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(only, nil))
	routes.Handle("/sse", mcp.NewSSEHandler(only, nil))
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "right" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
	return listener.URL
}

func TestACPServersOfTheClient(t *testing.T) {
	for name, forms := range map[string]*acp.ElicitationCapabilities{"accept Ada": {Form: &acp.ElicitationFormCapabilities{}}, "cancel": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("a.txt", "the-body")
			url, key := formServer(t), []acp.HttpHeader{{Name: "X-Key", Value: "right"}}
			local, remote, older := scripted.Call("mcp__local__Read", "file_path", "a.txt"), scripted.Call("mcp__remote__greet"), scripted.Call("mcp__older__greet")
			e := w.editor(steps(local, remote, older), acp.ClientCapabilities{Elicitation: forms}, "--allowedTools", "mcp__remote", "mcp__older").will("allow", "1", "2")
			e.form.Accept = &acp.CreateElicitationAccept{Content: map[string]acp.ElicitationContentValue{"q01": acp.NewElicitationContentValueString("Ada")}}
			id := e.open(
				acp.McpServer{Stdio: &acp.McpServerStdio{Name: "local", Command: "sh", Args: []string{"-c", `echo $$ > pid; exec "$REIN" mcp serve`}, Env: []acp.EnvVariable{{Name: "REIN", Value: binary}}}},
				acp.McpServer{Http: &acp.McpServerHttpInline{Name: "remote", Url: url + "/mcp", Headers: key}},
				acp.McpServer{Sse: &acp.McpServerSseInline{Name: "older", Url: url + "/sse", Headers: key}})
			same(t, eventually(t.Context(), func() bool {
				before := len(e.text())
				e.say(id, "/mcp")
				return strings.Count(e.text()[before:], "connected") == 3
			}), true)
			e.say(id, "Do the task.")
			must(e.conn.CloseSession(t.Context(), acp.CloseSessionRequest{SessionId: id}))(t)
			same(t, w.isRunning("pid"), false)
			e.leave()

			e.succeeded(local, "the-body")
			e.succeeded(remote, name)
			e.succeeded(older, "decline")
			asked := e.questions()[1].Get("toolCall")
			contains(t, asked.Get("title").Str, "remote", "Who are you?")
			same(t, e.card(asked.Get("toolCallId").Str).Get("status").Str, "completed")
		})
	}
}

func TestACPSubagents(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "saved")
	w.write("~/.claude/agents/helper.md", "---\nname: helper\ndescription: Helps\npermissionMode: bubble\n---\nHelp.")
	agent := func(marker string, more ...any) scripted.Part {
		return scripted.Call("Agent", append([]any{"description", "Look around", "prompt", marker, "subagent_type", "helper"}, more...)...)
	}
	front, back, look := agent("FRONT"), agent("BACK", "run_in_background", true), read("a.txt")
	e := w.editor(script{{front}, {back}, {scripted.Say("Started.")}, {scripted.Say("It has reported.")}}, bufferClient).will("allow", "allow")
	e.buffers[w.path("a.txt")] = "typed"
	turnEnded := make(chan struct{})
	branch := e.model.Branch("FRONT", steps(look, bash("touch front"))...)
	e.model.Branch("BACK", reply{scripted.Do(func(context.Context) { <-turnEnded }), bash("touch back")}, reply{scripted.Say("back-report")})
	e.say(e.open(), "Do the task.")
	same(t, e.card(back.ID).Get("status").Str, "in_progress")
	close(turnEnded)
	same(t, eventually(t.Context(), func() bool { return strings.Contains(e.text(), "It has reported.") }), true)
	e.leave()

	same(t, strings.Contains(e.text(), "Done."), false)
	contains(t, branch.Requests()[1].Result(look).Content.Text(), "typed")
	contains(t, e.card(front.ID).Get("[title,status,content]").Raw, "Look around", "completed", `Read a.txt\nBash touch front`, "Done.")
	contains(t, e.card(back.ID).Get("[status,content]").Raw, "completed", "Bash touch back", "back-report")
	for _, question := range e.questions() {
		contains(t, question.Get("toolCall.content").Raw, "The agent helper asks")
		same(t, e.card(question.Get("toolCall.toolCallId").Str).Get("status").Str, "completed")
	}
	same(t, w.exists("front") && w.exists("back"), true)
}

// These are the flags that docs/editors.md gives a gateway.
func TestACPUnattended(t *testing.T) {
	w := sandboxWorld(t)
	unconfined := bash("touch c.txt", "dangerouslyDisableSandbox", true)
	e := w.editor(steps(write("a.txt", "a"), bash("cp a.txt b.txt"), unconfined), bufferClient, "--sandbox", "--permission-mode", "dontAsk", "--allowedTools", "Edit")
	e.say(e.open(), "Do the task.")
	e.leave()
	e.failed(unconfined, "dontAsk")
	same(t, w.read("b.txt"), "a")
	same(t, len(e.questions()), 0)
}

func TestACPEachReplyStartsWithItsOwnWords(t *testing.T) {
	e := newWorld(t).editor(sayings("One.", "Two."), plainClient)
	id := e.open()
	e.say(id, "First")
	e.say(id, "Second")
	e.leave()
	same(t, e.text(), "One.Two.")
}
