package apitest

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func noErrors(t *testing.T, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if err != nil {
			t.Fatalf("step %d: %v", i+1, err)
		}
	}
}

func TestChangesDuringATurnHoldFromTheNextRequest(t *testing.T) {
	session, model, options := open(t, rein.Options{AskUser: true, Model: "sonnet"}, bash("touch a"), say("1"), say("2"))
	play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		noErrors(t, session.SetModel(t.Context(), "haiku"), session.SetEffort("low"), session.SetThinking(new(0)), session.Rename("mine"))
		if status := session.Status(); status.Model != "claude-haiku-5-5" || status.Effort != "low" || status.Name != "mine" {
			t.Errorf("the status is %+v", status)
		}
		if usage := session.ContextUsage(); usage.Tokens == 0 || !slices.ContainsFunc(usage.Parts, func(p rein.ContextPart) bool { return p.Name == "tools" }) {
			t.Errorf("the context is %+v", usage)
		}
		q.Answer(rein.Answer{Allow: true})
	}))
	if sent := string(lastRequest(model).Raw); !strings.Contains(sent, `"claude-haiku-5-5"`) || !strings.Contains(sent, `"effort":"low"`) || !strings.Contains(sent, `"type":"disabled"`) {
		t.Errorf("sent %.300s", sent)
	}
	noErrors(t, session.SetModel(t.Context(), ""), session.SetThinking(nil))
	if play(session.Send(t.Context(), "Again")); lastRequest(model).Model != "claude-sonnet-5-5" || !strings.Contains(string(lastRequest(model).Raw), `"adaptive"`) {
		t.Errorf("sent %.300s", lastRequest(model).Raw)
	}
	if session.SetModel(t.Context(), "nobody/x") == nil || session.SetEffort("all") == nil || session.SetThinking(new(-1)) == nil || session.Rename(" ") == nil {
		t.Error("a bad value was taken")
	}

	noErrors(t, session.SetModel(t.Context(), "fable"), session.Rename("last"))
	options = resumed(t, session, options)
	options.Resume, options.Model = "last", ""
	if again, _, _ := open(t, options); again.Status().Model != "claude-fable-5-2" {
		t.Errorf("resumed with %s", again.Status().Model)
	}
}

func TestOnlyUsableModelsAreOffered(t *testing.T) {
	session, _, _ := open(t, rein.Options{Model: "claude-haiku-9", Settings: `{"availableModels": ["haiku"]}`})
	var names []string
	for _, choice := range session.Models() {
		names = append(names, choice.Name)
		if noErrors(t, session.SetModel(t.Context(), choice.Name)); session.Status().Model != choice.Model {
			t.Errorf("%+v became %s", choice, session.Status().Model)
		}
	}
	if want := []string{"haiku", "claude-haiku-4-5", "claude-haiku-9"}; !slices.Equal(names, want) {
		t.Errorf("offered %q", names)
	}
}

func TestAnAnswerMayReplaceTheInput(t *testing.T) {
	for _, c := range []struct{ input, made, result string }{
		{`{"command": "touch other"}`, "other", ""},
		{`{"command": "touch asked"}`, "asked", ""},
		{`null`, "asked", ""},
		{`{"command": "sh -c 'rm -f x; touch other'"}`, "", "Bash(rm *)"},
		{`{"commandeer": 1}`, "", "no longer valid"},
		{`[`, "", "no longer valid"},
	} {
		call := bash("touch asked")
		session, model, options := open(t, rein.Options{AskUser: true, DisallowedTools: []string{"Bash(rm *)"}}, call, say("Done."))
		_, asked := send(t.Context(), session, "Go", rein.Answer{Allow: true, Input: json.RawMessage(c.input)})
		made, _ := filepath.Glob(filepath.Join(options.Dir, "*"))
		result := lastRequest(model).Result(call[0])
		if len(asked) != 1 || strings.TrimPrefix(strings.Join(made, " "), options.Dir+"/") != c.made || !strings.Contains(result.Content.Text(), c.result) {
			t.Errorf("%s: %d questions, made %q, and %+v", c.input, len(asked), made, result)
		}
	}
}

func TestAnAnswerMayUpdateThePermissions(t *testing.T) {
	session, _, options := open(t, rein.Options{AskUser: true}, bash("mktemp a.XXX"), bash("mktemp b.XXX"), say("Done."))
	events := play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		q.Answer(rein.Answer{Allow: true, Updates: []rein.PermissionUpdate{
			{Type: "addRules", Destination: "session", Behavior: "allow", Rules: []rein.PermissionRule{{Tool: "Bash", Content: "mktemp *"}}},
			{Type: "setMode", Destination: "session", Mode: "bypassPermissions"},
			{Type: "setMode", Destination: "session", Mode: "acceptEdits"},
		}})
	}))
	made, _ := filepath.Glob(filepath.Join(options.Dir, "?.*"))
	if len(eventsOf[rein.Question](events)) != 1 || len(made) != 2 || session.Status().Mode != "acceptEdits" || len(eventsOf[rein.Notice](events)) != 1 {
		t.Errorf("made %q, with %+v", made, events)
	}
}

func TestAnAnswerIsToldThatAFlagsRuleStays(t *testing.T) {
	session, _, _ := open(t, rein.Options{AskUser: true, DisallowedTools: []string{"Bash(rm *)"}}, bash("touch a"), say("Done."))
	events := play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		q.Answer(rein.Answer{Allow: true, Updates: []rein.PermissionUpdate{
			{Type: "removeRules", Destination: "cliArg", Behavior: "deny", Rules: []rein.PermissionRule{{Tool: "Bash", Content: "rm *"}}},
			{Type: "addRules", Destination: "session", Behavior: "deny", Rules: []rein.PermissionRule{{Tool: "Write"}}},
			{Type: "removeRules", Destination: "session", Behavior: "deny", Rules: []rein.PermissionRule{{Tool: "Write"}}},
		}})
	}))
	if notices := eventsOf[rein.Notice](events); len(notices) != 1 || !strings.Contains(notices[0].Text, `"Bash(rm *)" comes from --disallowed`) {
		t.Errorf("got %+v", notices)
	}
}

func TestAnAnswerMayEndTheTurnInItsOwnWords(t *testing.T) {
	calls := slices.Concat(bash("touch a"), bash("touch b"))
	session, model, _ := open(t, rein.Options{AskUser: true}, calls, say("Later."))
	ended, asked := send(t.Context(), session, "Go", rein.Answer{Reason: "NOT TODAY", Verbatim: true, EndTurn: true})
	if ended.Stop != "aborted_tools" || len(asked) != 1 || len(model.Requests()) != 1 {
		t.Fatalf("%d questions, and %+v", len(asked), ended)
	}
	if play(session.Send(t.Context(), "Next")); lastRequest(model).Result(calls[0]).Content.Text() != "NOT TODAY" || !lastRequest(model).Result(calls[1]).IsError {
		t.Errorf("sent %s", lastRequest(model).Raw)
	}
}

func TestAQuestionIsDoneHoweverItCloses(t *testing.T) {
	asked := make(chan struct{})
	hook := rein.Hook{Event: "PermissionRequest", Matcher: "Write", Run: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		<-asked
		return json.RawMessage(`{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}`), nil
	}}
	session, _, _ := open(t, rein.Options{AskUser: true, Hooks: []rein.Hook{hook}},
		slices.Concat(bash("touch answered"), scripted.Reply{scripted.Call("Write", "file_path", "hooked", "content", "")}, bash("touch interrupted")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	closers := []func(rein.Question){func(q rein.Question) { q.Answer(rein.Answer{}) }, func(rein.Question) { close(asked) }, func(rein.Question) { cancel() }}
	play(session.Send(ctx, "Go"), on(func(q rein.Question) {
		select {
		case <-q.Done:
			t.Errorf("%s was never open", q.Summary)
		default:
		}
		closers[0](q)
		closers = closers[1:]
		<-q.Done
	}))
	if len(closers) > 0 {
		t.Errorf("%d questions are missing", len(closers))
	}
}

func TestAPromptMayHaveTheCallersID(t *testing.T) {
	id, steered := uuid.NewString(), uuid.NewString()
	typed := []rein.Input{{Text: "Also", UUID: steered}, {Text: "Twice", UUID: steered}}
	options := rein.Options{PermissionMode: "acceptEdits", Steer: func() (inputs []rein.Input) { inputs, typed = typed, nil; return inputs }}
	session, _, options := open(t, options, scripted.Reply{scripted.Call("Write", "file_path", "a", "content", "x")}, say("Done."))
	play(session.SendInput(t.Context(), rein.Input{Text: "Go", UUID: id}))
	prompts, err := session.Prompts()
	if err != nil || len(prompts) != 3 || prompts[0].UUID != id || prompts[1].UUID != steered || prompts[2].UUID == steered {
		t.Fatalf("the prompts are %+v: %v", prompts, err)
	}
	if _, err := session.Rewind(t.Context(), rein.RewindRequest{Prompt: id}); err != nil || contentOf(options.Dir, "a") != "(none)" {
		t.Errorf("the file is left: %v", err)
	}
	session, _, _ = open(t, resumed(t, session, options))
	for _, bad := range []string{id, "../x"} {
		if ended := play(session.SendInput(t.Context(), rein.Input{Text: "Go", UUID: bad})).end(); ended.Stop != "invalid_prompt" {
			t.Errorf("%s: %+v", bad, ended)
		}
	}
}

func TestAJobCanBeStoppedDuringATurn(t *testing.T) {
	session, model, _ := open(t, rein.Options{AskUser: true, AllowedTools: []string{"Bash(sleep *)"}},
		scripted.Reply{scripted.Call("Bash", "command", "sleep 600", "run_in_background", true)}, bash("touch a"), say("Done."))
	play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		id := session.Status().Jobs[0].ID
		if noErrors(t, session.StopJob(id)); session.StopJob(id) == nil || session.Status().Jobs != nil {
			t.Error("the job is still there")
		}
		q.Answer(rein.Answer{})
	}))
	if !lastRequest(model).Has("has stopped the background job") {
		t.Errorf("sent %s", lastRequest(model).Raw)
	}
}

func TestServersAreAddedTurnedOffAndReplaced(t *testing.T) {
	for _, tools := range [][]string{nil, {"Read"}} { // The second has no ToolSearch.
		var calls []scripted.Part
		var script []scripted.Reply
		for range 5 {
			calls = append(calls, scripted.Call("mcp__s__a"))
			script = append(script, thinking(calls[len(calls)-1]), say("Done."))
		}
		session, model, _ := open(t, rein.Options{Tools: tools, AllowedTools: []string{"mcp__s"}}, script...)
		expect := func(states, result string) {
			t.Helper()
			var got []string
			for _, s := range session.MCPStatus() {
				got = append(got, fmt.Sprint(s.Name, " ", s.Status, " ", len(s.Tools)))
			}
			play(session.Send(t.Context(), "Go"))
			if text := lastRequest(model).Result(calls[0]).Content.Text(); strings.Join(got, ", ") != states || !strings.Contains(text, result) {
				t.Errorf("with %q the servers are %q, and the result is %q", tools, got, text)
			}
			calls = calls[1:]
		}
		expect("", "no tool named")
		broken := []string{`{"mcpServers": {"x": {"command": "false"}}}`}
		noErrors(t, session.SetMCP(t.Context(), broken, map[string]*mcp.Server{"s": mcpServer("", "a")}))
		expect("s connected 1, x failed 0", "RAN a")
		noErrors(t, play(session.Send(t.Context(), "/mcp disable s")).end().Err)
		expect("s disabled 0, x failed 0", "mcp__s__a")
		if session.ConnectMCP(t.Context(), "x") == nil || session.DisconnectMCP("y") == nil || session.SetMCP(t.Context(), []string{`{"mcpServers": {"y": {}}}`}, nil) == nil {
			t.Error("a failure was not reported")
		}
		noErrors(t, session.ConnectMCP(t.Context(), "s"))
		expect("s connected 1, x failed 0", "RAN a")
		other := mcpServer("")
		serveTool(other, "a", "", func(context.Context, *mcp.CallToolRequest) string { return "THE OTHER" })
		noErrors(t, session.SetMCP(t.Context(), nil, map[string]*mcp.Server{"s": other}))
		expect("s connected 1", "THE OTHER")
	}
}

func TestAddedServersObeyTheSettings(t *testing.T) {
	session, _, options := open(t, rein.Options{Settings: `{"deniedMcpServers": [{"serverName": "x"}]}`})
	noErrors(t, session.SetMCP(t.Context(), []string{`{"mcpServers": {"x": ` + shellServer("touch ran") + `}}`}, nil))
	if err := session.ConnectMCP(t.Context(), "x"); err == nil || session.MCPStatus()[0].Status != "disabled" || contentOf(options.Dir, "ran") != "(none)" {
		t.Errorf("got %v, and %+v", err, session.MCPStatus())
	}
}

func TestHiddenFollowsTheRulesAsTheyAreNow(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings.json")
	put(t, "", file, `{}`)
	session, _, _ := open(t, rein.Options{Settings: file, DisallowedTools: []string{"Read(first)"}})
	hidden := func(name string) bool { return session.Hidden(t.Context())(filepath.Join(session.Status().Root, name)) }
	if !hidden("first") || hidden("second") {
		t.Errorf("at the start, first is hidden: %v, and second: %v", hidden("first"), hidden("second"))
	}
	put(t, "", file, `{"permissions": {"ask": ["Read(second)"]}}`)
	if !hidden("second") {
		t.Error("a rule that was saved between turns hides nothing")
	}
}
