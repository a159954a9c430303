package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

func TestProtocolPermissions(t *testing.T) {
	w := newWorld(t)
	denied, smuggled, broken, vague, last := bash("touch denied"), bash("touch smuggled"), bash("touch broken"), bash("touch vague"), bash("touch last")
	h := w.host(steps(bash("touch asked"), denied, smuggled, broken, vague, bash("mkdir -p d"), bash("mkdir -p d"), last), "--permission-prompt-tool=stdio", "--disallowedTools", "Bash(rm *)")
	h.prompt("Go")
	for _, answer := range []any{
		object{"behavior": "allow", "updatedInput": object{"command": "touch replaced"}},
		object{"behavior": "deny", "message": "Not that."},
		object{"behavior": "allow", "updatedInput": object{"command": "rm replaced"}},
		errors.New("the callback threw"),
		object{"behavior": "maybe"},
	} {
		h.answer(h.expect("can_use_tool"), answer)
	}
	asked := h.expect("can_use_tool")
	h.answer(asked, object{"behavior": "allow", "updatedInput": object{}, "updatedPermissions": asked.Get("request.permission_suggestions").Value()})
	asked = h.expect("can_use_tool")
	h.is(asked, "request.input.command", "touch last")
	h.answer(asked, object{"behavior": "deny", "message": "Stop.", "interrupt": true})
	h.is(h.expect("result"), "is_error", "true", "permission_denials.#", "5")
	h.prompt("Again")
	h.end().ok()
	text, _ := h.result(denied)
	h.same(text, "Not that.")
	h.failed(smuggled, "rm")
	h.failed(broken, "the callback threw")
	h.failed(vague, "maybe")
	h.same(w.sh("ls"), "d\nreplaced\n")
}

func TestProtocolNobodyAnswers(t *testing.T) {
	for name, flags := range map[string][]string{"no tool": nil, "none": {"--permission-prompt-tool", "stdio", "--permission-prompts", "none"}, "closed": {"--permission-prompt-tool", "stdio"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			open, after := bash("touch a"), bash("touch b")
			h := w.host(steps(open, after), flags...)
			if h.prompt("Go"); name == "closed" {
				h.expect("can_use_tool")
			} else {
				h.expect("result")
			}
			h.end().ok().failed(open)
			h.failed(after)
			h.same(w.sh("ls"), "")
		})
	}
}

func TestProtocolQuestionsAndPlans(t *testing.T) {
	w := newWorld(t)
	ask := scripted.Call("AskUserQuestion", "questions", []object{{"question": "Which?", "options": []object{{"label": "A"}, {"label": "B"}}}})
	edited, approved := scripted.Call("ExitPlanMode"), scripted.Call("ExitPlanMode")
	h := w.host(steps(ask, edited, approved, write(w.path("a"), "x")), "--permission-prompt-tool", "stdio", "--permission-mode", "plan")
	h.prompt("Go")
	asked := h.expect("can_use_tool")
	h.is(asked, "request.requires_user_interaction", "true")
	w.write(regexp.MustCompile(`write a plan to (\S+?\.md)`).FindStringSubmatch(string(h.model.Requests()[0].Raw))[1], "The plan.")
	h.answer(asked, object{"behavior": "allow", "updatedInput": object{"questions": asked.Get("request.input.questions").Value(), "answers": object{"Which?": "B"}}})
	h.answer(h.expect("can_use_tool"), object{"behavior": "allow", "updatedInput": object{"plan": "Another plan."}})
	asked = h.expect("can_use_tool")
	h.is(asked, "request.input.plan", "The plan.")
	h.answer(asked, object{"behavior": "allow", "updatedInput": asked.Get("request.input").Value(),
		"updatedPermissions": []object{{"type": "setMode", "mode": "acceptEdits", "destination": "session"}}})
	h.is(h.expect("status"), "permissionMode", "acceptEdits")
	h.expect("result")
	h.end().ok().succeeded(ask, `"Which?"="B"`)
	h.failed(edited, "Another plan.")
	h.same(w.read("a"), "x")
}

func TestProtocolHooks(t *testing.T) {
	w := newWorld(t)
	throws, required, silent := bash("touch throws"), write(w.path("required"), ""), read("silent")
	h := w.host(steps(throws, required, silent), "--permission-prompt-tool", "stdio")
	h.serve = func(request gjson.Result) any {
		switch request.Get("callback_id").Str {
		case "":
			return object{"behavior": "allow"}
		case "prompt":
			return object{"hookSpecificOutput": object{"hookEventName": "UserPromptSubmit", "additionalContext": "From the host."}}
		case "async":
			return object{"async": true}
		case "silent":
			return nil
		}
		return errors.New("it threw")
	}
	on := func(matcher, id string, pairs ...any) object {
		return with(object{"matcher": matcher, "hookCallbackIds": []string{id}}, pairs...)
	}
	h.request("initialize", "hooks", object{"UserPromptSubmit": []object{{"matcher": nil, "hookCallbackIds": []string{"prompt", "async"}}},
		"PreToolUse": []object{on("Bash", "throws"), on("Write", "required", "onFailure", "block"), on("Read", "silent", "timeout", 0.2)}})
	h.prompt("Go")
	h.expect("result")
	h.end().ok().succeeded(throws)
	h.failed(required, "it threw")
	h.failed(silent, "hook")
	has(t, h.model.Requests()[0], []string{"From the host."})
	contains(t, h.all("notice", "message"), "is passed over", "it threw")
	h.inOrder("hook_callback hook_callback assistant hook_callback can_use_tool assistant hook_callback assistant hook_callback assistant")
	h.same(h.all("control_cancel_request", "type"), "control_cancel_request")
}

// calculator is an MCP server inside the host. It leaves the call of "hang" unanswered.
func calculator(request gjson.Result) any {
	m := request.Get("message")
	result := map[string]any{
		"initialize": object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "calc", "version": "1"}},
		"tools/list": object{"tools": []object{{"name": "add", "inputSchema": object{"type": "object"}}, {"name": "hang", "inputSchema": object{"type": "object"}}}},
		"tools/call": object{"content": []object{{"type": "text", "text": fmt.Sprint(m.Get("params.arguments.a").Int() + m.Get("params.arguments.b").Int())}}},
	}[m.Get("method").Str]
	if !m.IsObject() || m.Get("params.name").Str == "hang" {
		return nil
	}
	return object{"mcp_response": object{"jsonrpc": "2.0", "id": m.Get("id").Value(), "result": result}}
}

func TestProtocolServersInTheHost(t *testing.T) {
	manifest := object{"calc": object{}}
	for key, method := range map[string]string{"initializeResult": "initialize", "toolsListResult": "tools/list"} {
		manifest["calc"].(object)[key] = calculator(gjson.Parse(`{"message": {"method": "` + method + `"}}`)).(object)["mcp_response"].(object)["result"]
	}
	tooNew := object{"calc": object{"initializeResult": object{"protocolVersion": "2999-01-01"}}}
	const handshake = "initialize notifications/initialized tools/list "
	for name, c := range map[string]struct {
		flags   []string
		setup   []any
		methods string
	}{
		"initialize": {nil, []any{"sdkMcpServers", []string{"calc"}}, handshake},
		"manifest":   {nil, []any{"sdkMcpServers", []string{"calc"}, "sdkMcpServerManifests", manifest}, ""},
		"too new":    {nil, []any{"sdkMcpServers", []string{"calc"}, "sdkMcpServerManifests", tooNew}, handshake},
		"flag":       {[]string{"--mcp-config", `{"mcpServers": {"calc": {"type": "sdk", "name": "calc"}}}`}, nil, handshake},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			add := scripted.Call("mcp__calc__add", "a", 2, "b", 3)
			h := w.host(steps(add), append(c.flags, "--allowedTools", "mcp__calc")...)
			h.serve = calculator
			h.post("initialize", c.setup...)
			h.prompt("Go")
			h.is(h.expect("init"), "mcp_servers.0.status", "connected")
			id := h.expect("assistant").Get("message.content.0.id").Str
			h.is(h.expect("mcp_message"), "request.server_name", "calc", "request.message.params._meta.claudecode/toolUseId", id)
			h.expect("result")
			h.is(h.request("mcp_status").Get("mcpServers.0"), "status", "connected", "serverInfo.name", "calc", "tools.0.name", "add", "config.type", "sdk")
			h.end().ok().succeeded(add, "5")
			h.same(h.all("mcp_message", "request.message.method"), c.methods+"tools/call")
		})
	}
}

func TestProtocolManagesServers(t *testing.T) {
	w := newWorld(t)
	w.env["ENABLE_TOOL_SEARCH"] = "false"
	add, hang := scripted.Call("mcp__calc__add", "a", 1, "b", 1), scripted.Call("mcp__calc__hang")
	h := w.host(steps(add, hang), "--allowedTools", "mcp__calc")
	h.serve = calculator
	h.is(h.request("mcp_set_servers", "servers", object{"calc": object{"type": "sdk", "name": "calc"}, "broken": object{"command": "/no/such/program"}}),
		"added", `["broken","calc"]`, "errors.@keys", `["broken"]`)
	h.request("mcp_toggle", "serverName", "calc", "enabled", false)
	h.is(h.request("mcp_status"), "mcpServers.#.status", `["failed","disabled"]`)
	h.request("mcp_toggle", "serverName", "calc", "enabled", true)
	h.request("mcp_reconnect", "serverName", "calc")
	h.refused("mcp_reconnect", "serverName", "broken")
	h.refused("mcp_message", "server_name", "other", "message", object{})
	h.is(h.request("mcp_set_servers", "servers", object{"calc": object{"type": "sdk", "name": "calc"}}), "removed", `["broken"]`)
	h.prompt("/clear")
	h.prompt("Go")
	for h.expect("mcp_message").Get("request.message.params.name").Str != "hang" { //nolint:revive // It reads on.
	}
	h.end().ok().succeeded(add, "2")
	h.failed(hang, "the host has closed its input")
}

func TestProtocolAToolsPolicyAndItsForm(t *testing.T) {
	w := newWorld(t)
	add, form := scripted.Call("mcp__calc__add"), scripted.Call("mcp__calc__hang")
	h := w.host(steps(add, form), "--allowedTools", "mcp__calc")
	h.serve = calculator
	h.request("initialize", "sdkMcpServers", []string{"calc"}, "sdkMcpServerConfigs", object{"calc": object{"tools": []object{{"name": "add", "permission_policy": "always_deny"}}}})
	h.prompt("Go")
	h.expect("permission_denied")
	call := h.expect("mcp_message")
	h.post("mcp_message", "server_name", "calc", "message", object{"jsonrpc": "2.0", "id": "e", "method": "elicitation/create",
		"params": object{"message": "Who?", "requestedSchema": object{"type": "object", "properties": object{"name": object{"type": "string"}}}}})
	asked := h.expect("elicitation")
	h.is(asked.Get("request"), "mcp_server_name", "calc", "message", "Who?", "requested_schema.properties.name.type", "string")
	h.answer(asked, object{"action": "accept", "content": object{"name": "Ada"}})
	h.is(h.expect("mcp_message").Get("request.message"), "id", "e", "result.content.name", "Ada")
	h.answer(call, object{"mcp_response": "nonsense"})
	h.expect("result")
	h.end().ok().failed(add, "deny rule", "its server's entry")
	h.failed(form, "no JSON-RPC response")
}

func TestProtocolAGrantSavedInAnUntrustedFolderHoldsForTheSession(t *testing.T) {
	w := newWorld(t)
	h := w.host(steps(bash("touch a"), bash("touch b")), "--permission-prompt-tool", "stdio")
	h.serve = func(gjson.Result) any {
		return object{"behavior": "allow", "updatedPermissions": []object{{"type": "addRules", "behavior": "allow", "destination": "localSettings",
			"rules": []object{{"toolName": "Bash", "ruleContent": "touch:*"}}}}}
	}
	h.prompt("Go")
	h.expect("result")
	if h.inOrder("can_use_tool result"); !w.exists("b") {
		t.Error("the second call did not run")
	}
	contains(t, w.read(".claude/settings.local.json"), "touch:*")
}

func TestProtocolWithdrawsRequestsBeforeItAnswersAnInterrupt(t *testing.T) {
	w := newWorld(t)
	delegate := scripted.Call("Agent", "description", "Touch", "prompt", "Touch it.")
	h := w.host(script{{delegate}, {bash("touch a")}}, "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	h.expect("can_use_tool")
	h.request("interrupt")
	h.expect("result")
	h.inOrder("can_use_tool control_cancel_request control_response result")

	h = w.host(script{{bash("true")}})
	h.request("initialize", "hooks", object{"PostToolUse": []object{{"hookCallbackIds": []string{"h"}}}})
	h.prompt("Go")
	h.expect("hook_callback")
	h.request("interrupt")
	h.expect("result")
	h.inOrder("control_response hook_callback control_cancel_request control_response result")
	h.refused("initialize", "hooks", 3)
	h.request("mcp_status") // The session has outlived that.
}
