package apitest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func serveTool(server *mcp.Server, name, description string, work func(context.Context, *mcp.CallToolRequest) string) {
	server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: work == nil}},
		func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := "RAN " + name
			if work != nil {
				text = work(ctx, r)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
}

// mcpServer has instructions, and tools that claim only to read.
func mcpServer(description string, tools ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{Instructions: "USE-ME-WELL"})
	for _, name := range tools {
		serveTool(server, name, description, nil)
	}
	return server
}

func withServer(server *mcp.Server) rein.Options {
	return rein.Options{InProcessMCP: map[string]*mcp.Server{"s": server}, AllowedTools: []string{"mcp__s"}}
}

func thinking(parts ...scripted.Part) scripted.Reply {
	return append(scripted.Reply{scripted.Think("Hm.")}, parts...)
}

func lastRequest(model *scripted.Model) *scripted.Request {
	return model.Requests()[len(model.Requests())-1]
}

// awaitTool runs /mcp until it lists a tool.
func awaitTool(t *testing.T, session *rein.Session, name string) {
	t.Helper()
	for range 100_000 {
		if strings.Contains(play(session.Send(t.Context(), "/mcp s")).end().Text, name) {
			return
		}
	}
	t.Fatalf("%s never came", name)
}

func TestToolsThatComeAndGoLeaveThePrefixAlone(t *testing.T) {
	server := mcpServer("Small", "early")
	gone, late := scripted.Call("mcp__s__early"), scripted.Call("mcp__s__late")
	session, model, _ := open(t, withServer(server), thinking(scripted.Say("1")),
		thinking(gone), thinking(scripted.Call("ToolSearch", "query", "select:mcp__s__late")), thinking(late), thinking(scripted.Say("2")), say("3"))
	play(session.Send(t.Context(), "One"))
	server.RemoveTools("early")
	serveTool(server, "late", "Small", nil)
	awaitTool(t, session, "mcp__s__late")
	play(session.Send(t.Context(), "Two"))
	server.RemoveTools("late")
	serveTool(server, "last", "Small", nil)
	awaitTool(t, session, "mcp__s__last")
	play(session.Send(t.Context(), "Three"))

	requests := model.Requests()
	if !slices.Contains(requests[0].ToolNames(), "mcp__s__early") || requests[1].Prefix(1) != requests[0].Prefix(1) || requests[5].Prefix(7) != requests[4].Prefix(7) {
		t.Errorf("the tools went from %v to %v", requests[0].ToolNames(), requests[5].ToolNames())
	}
	if !requests[1].Has("by keywords: mcp__s__late.") || !requests[5].Has("no longer available: mcp__s__early, mcp__s__late.") {
		t.Errorf("the changes were not announced: %s", requests[5].Raw)
	}
	if !requests[5].Result(gone).IsError || requests[5].Result(late).Content.Text() != "RAN late" {
		t.Errorf("results: %+v, %+v", requests[5].Result(gone), requests[5].Result(late))
	}
}

func TestServersAcrossResumesAndACompaction(t *testing.T) {
	var tools []string
	for i := range 400 {
		tools = append(tools, fmt.Sprintf("tool_number_%d", i))
	}
	const loaded = "mcp__s__tool_number_399"
	session, model, options := open(t, withServer(mcpServer(strings.Repeat("Long. ", 20), tools...)),
		thinking(scripted.Call("ToolSearch", "query", "select:"+loaded)), thinking(scripted.Call(loaded)), thinking(scripted.Say("1")),
		thinking(scripted.Say("2")), thinking(scripted.Say("3")), say("<summary>All is well.</summary>"), thinking(scripted.Say("4")), say("5"))
	resume := func() { // With the same model, which checks its signatures.
		next, err := rein.Open(t.Context(), resumed(t, session, options))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { next.Close() })
		session = next
	}
	play(session.Send(t.Context(), "One"))
	before := lastRequest(model)
	if first := model.Requests()[0]; slices.Contains(first.ToolNames(), loaded) || !first.Has(" more.") || !before.Has("RAN tool_number_399") {
		t.Fatalf("the tools were not deferred, or not loaded: %v", before.ToolNames())
	}

	resume()
	play(session.Send(t.Context(), "Two"))
	if same := lastRequest(model); same.Prefix(5) != before.Prefix(5) || strings.Count(string(same.Raw), "USE-ME-WELL") != 1 || !same.Has("Hm.") {
		t.Errorf("a resume with the same server changed the request: %s", same.Raw)
	}

	options.InProcessMCP = map[string]*mcp.Server{"t": mcpServer("Small", "other")}
	resume()
	play(session.Send(t.Context(), "Three"))
	if other := lastRequest(model); other.Has("Hm.") || !other.Has("no longer holds") || !slices.Contains(other.ToolNames(), "mcp__t__other") {
		t.Errorf("a resume with another server: %s", other.Raw)
	}
	if ended := play(session.Send(t.Context(), "/compact")).end(); ended.Err != nil {
		t.Fatal(ended.Err)
	}
	play(session.Send(t.Context(), "Four"))
	if compacted := lastRequest(model); strings.Count(string(compacted.Raw), "USE-ME-WELL") != 1 {
		t.Errorf("after a compaction: %s", compacted.Raw)
	}

	options.InProcessMCP = nil
	resume()
	if play(session.Send(t.Context(), "Five")); !lastRequest(model).Has("server \"t\":\nWhat was said") {
		t.Errorf("a resume with no server: %s", lastRequest(model).Raw)
	}
}

func TestRulesHoldForEveryNameOfATool(t *testing.T) {
	long := strings.Repeat("long_", 15)
	options := rein.Options{
		InProcessMCP: map[string]*mcp.Server{"a": mcpServer("", "own"), "a__b": mcpServer("", "posing"), "veiled__one": mcpServer("", "any"),
			"s": mcpServer("", long+"allowed", long+"asked", long+"delete", long+"unruled")},
		AllowedTools:    []string{"mcp__a", "mcp__s__" + long + "allowed", "mcp__s__" + long + "asked"},
		DisallowedTools: []string{"mcp__s__*_delete", "mcp__veiled__one"},
		Settings:        `{"permissions": {"ask": ["mcp__s__` + long + `asked"]}}`,
	}
	session, model, options := open(t, options, say("1"))
	play(session.Send(t.Context(), "One"))
	var calls scripted.Reply
	for _, name := range lastRequest(model).ToolNames() {
		if strings.HasPrefix(name, "mcp__") {
			calls = append(calls, scripted.Call(name))
		}
	}
	if len(calls) != 5 || lastRequest(model).Has("veiled") {
		t.Fatalf("the model is told of %v", lastRequest(model).ToolNames())
	}
	session, model, _ = open(t, options, calls, say("2"))
	play(session.Send(t.Context(), "Two"))
	if last := lastRequest(model); !last.Has("RAN own") || !last.Has("RAN "+long+"allowed") || strings.Count(string(last.Raw), "RAN ") != 2 {
		t.Errorf("the wrong calls ran: %+v", last.Messages)
	}
}

func TestPromptsAndMentionsOfAServer(t *testing.T) {
	server := mcpServer("")
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who", Required: true}}}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "GREET " + r.Params.Arguments["who"]}}}}, nil
	})
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "BODY of " + r.Params.URI}}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "a", URI: "x://listed"}, read)
	server.AddResource(&mcp.Resource{Name: "b", URI: "x://denied"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "c", URITemplate: "y://{id}"}, read)
	options := rein.Options{InProcessMCP: map[string]*mcp.Server{"s": server}, DisallowedTools: []string{"ReadMcpResourceTool(uri:*denied)"}}
	session, model, _ := open(t, options, say("1"), say("2"))
	if play(session.Send(t.Context(), "/mcp__s__greet the world")); !lastRequest(model).Has("GREET the world") {
		t.Errorf("the prompt was not expanded: %+v", lastRequest(model).Messages)
	}
	if err := play(session.Send(t.Context(), "/mcp__s__greet")).end().Err; !strings.Contains(fmt.Sprint(err), "/mcp__s__greet WHO") {
		t.Errorf("without its argument: %v", err)
	}
	notices := eventsOf[rein.Notice](play(session.Send(t.Context(), "See @s:x://listed, @s:x://denied and @s:y://7")))
	if last := lastRequest(model); !last.Has("BODY of x://listed") || strings.Count(string(last.Raw), "BODY of") != 1 || len(notices) != 2 {
		t.Errorf("%+v, with the notices %v", last.Messages, notices)
	}
}

// chooseFirst answers each choice with its first option, or else with words.
func chooseFirst(words string) func(rein.Event) {
	return on(func(q rein.Question) {
		answer := rein.Answer{Allow: true, Chosen: map[string]string{}}
		for _, choice := range q.Choices {
			if answer.Chosen[choice.Question] = words; choice.Options != nil {
				answer.Chosen[choice.Question] = choice.Options[0].Label
			}
		}
		q.Answer(answer)
	})
}

func TestAServerAsksTheUserFollowsTheFoldersAndIsRewound(t *testing.T) {
	server := mcpServer("")
	serveTool(server, "write", "", func(ctx context.Context, r *mcp.CallToolRequest) string {
		answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: "What?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)})
		if err != nil {
			return err.Error()
		}
		roots, err := r.Session.ListRoots(ctx, nil) //nolint:staticcheck // It is what is tested.
		if err != nil {
			return err.Error()
		}
		for _, root := range roots.Roots {
			put(t, strings.TrimPrefix(root.URI, "file://"), "made", fmt.Sprint(answer.Content["text"]))
		}
		return "Done"
	})
	options, added := withServer(server), t.TempDir()
	options.AskUser = true
	session, _, options := open(t, options, scripted.Reply{scripted.Call("mcp__s__write")}, say("1"))
	play(session.Send(t.Context(), "/add-dir "+added))
	ended := play(session.Send(t.Context(), "Go"), chooseFirst("TYPED")).end()
	if contentOf(options.Dir, "made") != "TYPED" || contentOf(added, "made") != "TYPED" || ended.Receipt == nil {
		t.Fatalf("%+v", ended)
	}
	if ended = play(session.Send(t.Context(), "/rewind 1")).end(); contentOf(options.Dir, "made") != "(none)" {
		t.Errorf("the server's file is left: %+v", ended)
	}
}

// shellServer is an entry that offers nothing, and runs a command once it is connected.
func shellServer(command string) string {
	entry, _ := json.Marshal(map[string]any{"command": "sh", "args": []string{"-c",
		`read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{}}}'; read l; ` + command + `; read l`}})
	return string(entry)
}

func TestAProjectsServerWaitsForApproval(t *testing.T) {
	options := rein.Options{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=k"}}
	trust := fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, options.Dir)
	put(t, strings.TrimPrefix(options.Env[1], "HOME="), ".claude.json", trust)
	turnWith := func(command string, hasUser bool, watchers ...func(rein.Event)) (turn, string) {
		put(t, options.Dir, ".mcp.json", `{"mcpServers": {"p": `+shellServer(command)+`}}`)
		options.AskUser = hasUser
		session, _, _ := open(t, options, say("1"))
		defer session.Close()
		return play(session.Send(t.Context(), "Go"), watchers...), play(session.Send(t.Context(), "/mcp")).end().Text
	}
	if events, list := turnWith("true ONE", true, chooseFirst("")); !strings.Contains(list, "p: connected") {
		t.Fatalf("after %v: %s", eventsOf[rein.Question](events), list)
	}
	if events, list := turnWith("true TWO", false); !strings.Contains(fmt.Sprint(eventsOf[rein.Notice](events)), "is skipped") || !strings.Contains(list, "p: disabled") {
		t.Errorf("without a user, a changed server gives %v and %s", eventsOf[rein.Notice](events), list)
	}
	events, list := turnWith("true TWO", true, on(func(q rein.Question) { q.Answer(rein.Answer{}) }))
	if asked := eventsOf[rein.Question](events); len(asked) != 1 || !strings.Contains(asked[0].Choices[0].Question, "true TWO") || !strings.Contains(list, "p: disabled") {
		t.Errorf("asked %+v, and then: %s", asked, list)
	}
	turnWith("true TWO", true, chooseFirst(""))
	if events, _ := turnWith("true TWO", false); !slices.Equal(eventsOf[rein.TurnStarted](events)[0].MCPServers, []rein.MCPServer{{Name: "p", Status: "connected"}}) {
		t.Errorf("the approval was not kept: %+v", events[0])
	}
}

func TestAChannelWakesTheModel(t *testing.T) {
	kit := t.TempDir()
	if err := os.Mkdir(filepath.Join(kit, ".claude-plugin"), 0o755); err != nil {
		t.Fatal(err)
	}
	push := until("go") + `; echo '{"jsonrpc":"2.0","method":"notifications/claude/channel","params":{"content":"BUILD-BROKE"}}'`
	put(t, kit, ".claude-plugin/plugin.json", `{"name": "kit", "channels": [{"server": "ci"}], "mcpServers": {"ci": `+shellServer(push)+`}}`)
	session, model, options := open(t, rein.Options{PluginDirs: []string{kit}}, say("1"), say("2"))
	play(session.Send(t.Context(), "Go"))
	put(t, options.Dir, "go", "")
	awaitWoken(t, session.Woken())
	said := eventsOf[rein.UserMessage](play(session.Proceed(t.Context())))
	if len(said) != 1 || !said[0].Injected || !lastRequest(model).Has("BUILD-BROKE") {
		t.Errorf("the model was told %+v", said)
	}
}

func TestTheWaitForAServerCanBeInterrupted(t *testing.T) {
	session, model, _ := open(t, rein.Options{MCPConfig: []string{`{"mcpServers": {"slow": {"command": "sh", "args": ["-c", "while read l; do :; done"]}}}`}})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	events := play(session.Send(ctx, "Go"))
	if events.end().Err == nil || len(model.Requests()) > 0 || eventsOf[rein.TurnStarted](events)[0].MCPServers[0].Status != "pending" {
		t.Errorf("%+v", events)
	}
}

func TestAServersToolMayBeNamedAmongTheTools(t *testing.T) {
	options := withServer(mcpServer("", "own"))
	options.Tools = []string{"Read", "mcp__s__own"}
	session, model, _ := open(t, options, say("1"))
	for e := range session.Send(t.Context(), "One") {
		if notice, ok := e.(rein.Notice); ok && strings.Contains(notice.Text, "--tools") {
			t.Error(notice.Text)
		}
	}
	if got := lastRequest(model).ToolNames(); !slices.Equal(got, options.Tools) {
		t.Errorf("the tools are %v", got)
	}
}
