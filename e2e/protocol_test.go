package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

func sayings(texts ...string) (s script) {
	for _, text := range texts {
		s = append(s, reply{scripted.Say(text)})
	}
	return s
}

func TestProtocolInitializeShapesTheSession(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/skills/wanted/SKILL.md", "---\ndescription: The wanted skill\n---\nDo it.")
	w.write("~/.claude/skills/other/SKILL.md", "---\ndescription: The other skill\n---\nDo it.")
	w.write("plug/.claude-plugin/plugin.json", `{"name": "plug"}`)
	other := scripted.Call("Skill", "skill", "other")
	h := w.host(steps(other))
	h.request("set_permission_mode", "mode", "acceptEdits") // It needs a session, which initialize then replaces.
	h.request("set_model", "model", "claude-haiku-4-5")
	setup := []any{"systemPrompt", []string{"Part one.", "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__", "Part two."}, "appendSystemPrompt", "Part three.",
		"title", "My title", "skills", []string{"wanted"}, "plugins", []object{{"type": "local", "path": "plug"}}, "hooks", nil, "toolAliases", object{"a": "b"},
		"agents", object{"helper": object{"description": "Helps", "prompt": "Help."}}}
	h.is(h.request("initialize", setup...), `commands.#(name=="wanted").description`, "The wanted skill", `commands.#(name=="clear").name`, "clear",
		`agents.#(name=="helper").description`, "Helps", "current_permission_mode", "acceptEdits", "output_style", "default",
		"available_output_styles.0", "default", "account.apiKeySource", "ANTHROPIC_API_KEY", `models.#(value=="opus").displayName`, "opus")
	h.prompt("Go")
	h.is(h.expect("init"), "model", "claude-haiku-4-5", "plugins.0.name", "plug")
	h.expect("result")

	h.request("initialize", setup...)
	h.request("initialize")
	contains(t, h.refused("initialize", "appendSystemPrompt", "Late."), "set up already")
	h.end().ok().failed(other, "not among this session's skills")
	has(t, h.model.Requests()[0], []string{"Part one.", "Part two.", "Part three.", "The wanted skill"}, "BOUNDARY", "The other skill")
	contains(t, w.read(w.transcript())+h.stderr.String(), "My title", "toolAliases has no effect")
}

func TestProtocolPromptsKeepTheirIDs(t *testing.T) {
	w := newWorld(t)
	h := w.host(append(steps(write(w.path("a"), "one\n")), steps(bash("echo two > b"))...), "--allowedTools", "Write,Bash", "--replay-user-messages")
	first := h.prompt("One")
	h.is(h.expect("user"), "uuid", first, "isReplay", "true", "message.content", "One")
	h.is(h.expect("result"), "user_message_uuids.0", first, "origin", "")
	h.prompt("Two", "uuid", "the host's own")
	h.expect("result")
	h.same(h.all("command_lifecycle", "state"), "queued started completed queued started completed")
	contains(t, w.read(w.transcript()), `"uuid":"`+first)

	h.is(h.request("rewind_files", "user_message_id", first, "dry_run", true), "canRewind", "true", "filesChanged.#", "2", "filesChanged.0", w.path("a"), "deletions", "2")
	h.request("rewind_files", "user_message_id", "the host's own")
	h.same(fmt.Sprint(w.exists("a"), w.exists("b")), "true false")
	h.refused("rewind_files", "user_message_id", "1")
	h.refused("rewind_files")
	h.prompt("One", "uuid", first)
	contains(t, h.expect("result").Raw, "was sent already")
	h.end().fails()
}

func TestProtocolTakesBlocks(t *testing.T) {
	w := newWorld(t)
	w.write("secret.txt", "The secret.")
	picture := base64.StdEncoding.EncodeToString([]byte(w.read(writePNG(w, "a.png"))))
	h := w.host(sayings("Seen.", "Literal."))
	h.prompt([]object{{"type": "image", "source": object{"type": "url", "url": "https://example.test/a.png"}}})
	contains(t, h.expect("result").Get("errors.0").Str, "Block 1", "base64")
	h.prompt("Some context.", "shouldQuery", false)
	h.prompt([]object{{"type": "text", "text": "Look."}, {"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": picture}},
		{"type": "document", "source": object{"type": "text", "media_type": "text/plain", "data": "A document."}}})
	h.is(h.expect("result"), "result", "Seen.", "user_message_uuids.#", "2")
	h.prompt("/cost @secret.txt", "client_composed", true)
	h.end().ok()
	has(t, h.model.Requests()[1], []string{"Some context.", "Look.", "A document.", picture, "/cost @secret.txt"}, "The secret.")
}

func TestProtocolSteersAndQueues(t *testing.T) {
	w := newWorld(t)
	h := w.host(append(steps(bash("touch a")), sayings("Later.")...), "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	asked := h.expect("can_use_tool")
	h.prompt("Afterwards", "priority", "later")
	steered, dropped := h.prompt("Also this"), h.prompt("Never mind")
	h.prompt("/cost")
	h.is(h.request("cancel_async_message", "message_uuid", dropped), "cancelled", "true")
	h.answer(asked, object{"behavior": "allow"})
	h.is(h.expect("result"), "user_message_uuids.1", steered)
	h.is(h.expect("result"), "num_turns", "0")
	h.is(h.expect("result"), "result", "Later.")
	h.end().ok()
	has(t, h.model.Requests()[1], []string{"Also this"}, "Afterwards", "Never mind", "/cost")
}

func TestProtocolAPromptForNowInterrupts(t *testing.T) {
	w := newWorld(t)
	h := w.host(steps(bash(sleeper)), "--allowedTools", "Bash")
	h.prompt("Go")
	defer w.awaitSleeper()()
	h.prompt("Stop that", "priority", "now")
	h.end().ok()
	h.same(h.all("result", "terminal_reason"), "aborted_tools completed")
}

func TestProtocolInterrupt(t *testing.T) {
	w := newWorld(t)
	w.env["CLAUDE_CODE_SDK_READS_SESSION_STATE"] = "1"
	h := w.host(steps(bash("touch a")), "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	asked := h.expect("can_use_tool")
	h.post("initialize") // As a client that joins does.
	h.is(h.expect("control_response"), "response.pending_permission_requests.0.request_id", asked.Get("request_id").Str)
	queued := h.prompt("Queued")
	h.is(h.request("interrupt", "cancel_queued", true), "cancelled.0", queued, "still_queued", "[]")
	h.is(h.expect("result"), "subtype", "error_during_execution", "terminal_reason", "aborted_tools")
	h.inOrder("assistant can_use_tool control_response control_cancel_request control_response user user result")
	h.answer(asked, object{"behavior": "allow"})
	h.request("interrupt")
	h.prompt("Again")
	h.expect("result")
	h.end().ok()
	h.same(h.all("session_state_changed", "state"), "running requires_action running idle running idle")
	if w.exists("a") {
		t.Error("a late answer has run the call")
	}
}

func TestProtocolClear(t *testing.T) {
	w := newWorld(t)
	h := w.host(sayings("First.", "Second."))
	h.serve = func(gjson.Result) any { return object{} }
	h.request("initialize", "hooks", object{"SessionEnd": []object{{"hookCallbackIds": []string{"end"}}}, "SessionStart": []object{{"hookCallbackIds": []string{"start"}}}})
	h.request("set_model", "model", "claude-haiku-4-5")
	h.request("set_permission_mode", "mode", "plan")
	h.prompt("One")
	old := h.expect("result").Get("session_id").Str
	h.prompt("/clear")
	h.prompt("Two")
	reset := h.expect("conversation_reset")
	h.is(h.expect("init"), "session_id", reset.Get("new_conversation_id").Str, "model", "claude-haiku-4-5", "permissionMode", "plan")
	h.is(h.expect("result"), "is_error", "false", "result", "", "num_turns", "0", "total_cost_usd", "0")
	if h.expect("result").Get("session_id").Str == old {
		t.Error("the session has kept its id")
	}
	h.end().ok()
	has(t, h.model.Requests()[1], []string{"Two"}, "First.")
	h.same(h.all("hook_callback", "request.input.[source,reason]"), `["startup"] ["clear"] ["clear"]`)
	h.same(h.stderr.String(), "")
}

func TestProtocolAJobThatEndsStartsATurn(t *testing.T) {
	w := newWorld(t)
	job := bash("until [ -e go ]; do sleep 0.02; done; echo finished", "run_in_background", true)
	h := w.host(append(steps(job), sayings("Noted.")...), "--allowedTools", "Bash")
	h.prompt("Go")
	id := h.expect("task_started").Get("task_id").Str
	h.expect("result")
	w.write("go", "")
	h.is(h.expect("result"), "result", "Noted.", "origin.kind", "task-notification")
	h.is(h.request("get_task_output", "task_id", id), "output", "finished\n", "truncated", "false")
	h.end().ok()
	h.same(h.all("background_tasks_changed", "tasks.#")+" "+h.all("task_updated", "patch.status"), "1 0 completed")
}

func TestProtocolTheEndOfInputWaitsForJobs(t *testing.T) {
	w := newWorld(t)
	job := bash("until [ -e go ]; do sleep 0.02; done", "run_in_background", true, "timeout", 60000)
	h := w.host(append(steps(job), sayings("Noted.")...), "--allowedTools", "Bash")
	h.prompt("Go")
	h.in.Close()
	h.expect("result")
	w.write("go", "")
	h.drain().ok()
	h.same(h.all("result", "result"), "Done. Noted.")
}

func TestProtocolStopsATask(t *testing.T) {
	w := newWorld(t)
	h := w.host(append(steps(bash(sleeper)), sayings("Fine.")...), "--allowedTools", "Bash")
	h.prompt("Go")
	mustBeGone := w.awaitSleeper()
	var moved gjson.Result // The command may show itself just before rein lists it as running.
	eventually(t.Context(), func() bool { moved = h.request("background_tasks"); return moved.Get("backgrounded").Bool() })
	h.is(moved, "backgrounded", "true")
	id := h.expect("task_started").Get("task_id").Str
	h.expect("result")
	h.request("stop_task", "task_id", id)
	h.same(h.all("task_notification", "status"), "stopped")
	mustBeGone()
	h.refused("stop_task", "task_id", id)
	h.prompt("And now?")
	h.end().ok()
	h.same(h.all("task_notification", "status"), "stopped")
}

func TestProtocolAnAgentInTheBackgroundAsksBetweenTurns(t *testing.T) {
	w := newWorld(t)
	w.env["CLAUDE_CODE_SDK_READS_SESSION_STATE"] = "1"
	w.write("~/.claude/agents/asker.md", "---\nname: asker\ndescription: Works\ntools: Bash\npermissionMode: bubble\n---\nWork.")
	delegate := scripted.Call("Agent", "description", "Touch", "prompt", "Touch it.", "subagent_type", "asker", "run_in_background", true)
	// The agent and its caller ask the model at the same time, so each reply serves either.
	h := w.host(script{{delegate}, {bash("touch a")}, {bash("touch a")}, {scripted.Say("Done.")}, {scripted.Say("Done.")}, {scripted.Say("Noted.")}}, "--permission-prompt-tool", "stdio")
	var agents gjson.Result
	h.serve = func(request gjson.Result) any {
		if request.Get("agent_id").Exists() {
			agents = h.heard[len(h.heard)-1]
		}
		return nil
	}
	h.prompt("Go")
	own, other := h.expect("can_use_tool"), h.expect("can_use_tool")
	if own.Raw == agents.Raw {
		own = other
	}
	h.answer(own, object{"behavior": "deny", "message": "No."})
	h.expect("result")
	h.request("interrupt")
	h.answer(agents, object{"behavior": "allow"})
	h.is(h.expect("result"), "result", "Noted.", "origin.kind", "task-notification")
	if states := h.all("session_state_changed", "state"); strings.Contains(states, "idle") || !w.exists("a") {
		t.Errorf("the states were %s, and the file exists: %v", states, w.exists("a"))
	}
	h.end().ok()
}

func TestProtocolDescribesAndChangesTheSession(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "Be brief.")
	h := w.host(sayings("Done."))
	contains(t, h.refused("no_such_thing"), "unsupported_request", "no_such_thing")
	contains(t, h.refused("set_permission_mode", "mode", "bypassPermissions"), "bypass_not_launched")
	contains(t, h.refused("rewind_files", "user_message_id", "0b0e6c5e-7a4f-4a55-8d0c-6f1d6a1f7b11"), "no prompt is stored")
	contains(t, h.refused("set_model", "model", 5), `\"model\" cannot be a JSON number`)
	contains(t, h.refused("apply_flag_settings", "settings", object{"sandbox": object{"enabled": true}}), "--settings")
	h.request("apply_flag_settings", "settings", object{"model": "claude-haiku-4-5"})
	h.is(h.request("set_model", "model", nil), "model", "claude-sonnet-4-5")
	h.request("set_max_thinking_tokens", "max_thinking_tokens", 2048)
	h.request("set_max_thinking_tokens", "thinking_display", "omitted")
	contains(t, h.all("notice", "message"), "--thinking-display")
	h.request("set_permission_mode", "mode", "dontAsk")
	h.is(h.expect("status"), "permissionMode", "dontAsk")
	h.prompt("/config model opus")
	contains(t, h.expect("result").Raw, "only an interactive session")
	h.prompt("Go")
	h.expect("result")
	h.request("rename_session", "title", "A new name")
	h.is(h.request("get_context_usage"), "maxTokens", "200000", "memoryFiles.0.path", w.path("CLAUDE.md"), "categories.0.name", "System prompt")
	h.is(h.request("get_usage"), "session.model_usage.claude-sonnet-4-5.contextWindow", "200000")
	w.write("~/.claude/skills/fresh/SKILL.md", "---\ndescription: Fresh\n---\nDo it.")
	h.is(h.request("reload_skills"), `skills.#(name=="fresh").description`, "Fresh")
	contains(t, h.request("get_session_cost").Raw+h.request("list_models").Raw+h.request("get_binary_version").Raw+h.request("reload_output_styles").Raw,
		"tokens of input", "resolvedModel", "version", "default")
	h.end().ok()
	contains(t, string(h.model.Requests()[0].Raw)+w.read(w.transcript()), `"budget_tokens":2048`, "A new name")
}

func TestProtocolStructuredOutput(t *testing.T) {
	h := newWorld(t).host(script{{scripted.Call("StructuredOutput", "n", 1)}, {scripted.Call("StructuredOutput", "n", 2)}})
	h.post("initialize", "jsonSchema", object{"type": "object", "properties": object{"n": object{"type": "integer"}}})
	h.prompt("One")
	h.prompt("Two", "priority", "later")
	h.end().ok()
	h.same(h.all("result", "structured_output.n"), "1 2")
}

func TestProtocolStoresAQuietMessageThatComesLast(t *testing.T) {
	w := newWorld(t)
	h := w.host(nil)
	h.prompt("Some context.", "shouldQuery", false)
	h.end().ok()
	h.same(h.all("command_lifecycle", "state")+h.all("init", "type")+h.all("result", "type"), "queued completed")
	contains(t, string(w.run(sayings("Done."), "--continue").ok().model.Requests()[0].Raw), "Some context.")
}

func TestProtocolReadsFilesUnderTheRules(t *testing.T) {
	w := newWorld(t)
	w.write("a", "héllo")
	w.write("secret", "x")
	h := w.host(nil)
	h.is(h.request("read_file", "path", "a"), "contents", "héllo", "absPath", w.path("a"), "truncated", "false", "lossy", "false")
	h.is(h.request("read_file", "path", "a", "max_bytes", 2), "contents", "h\uFFFD", "truncated", "true", "lossy", "true")
	h.is(h.request("read_file", "path", "a", "offset", 3, "encoding", "base64"), "contents", "bGxv")
	w.settings(`{"permissions": {"deny": ["Read(./secret)"]}}`)
	contains(t, h.refused("read_file", "path", "secret"), "Read rule")
	contains(t, h.refused("read_file", "path", w.write(w.outside+"/other", "x")), "outside")
	contains(t, h.refused("read_file", "path", "."), "not a regular file")
	contains(t, w.host(nil, "--disallowedTools", "Read").refused("read_file", "path", "a"), "deny rule")
}
