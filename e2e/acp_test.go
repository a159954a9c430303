package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"sync"
	"testing"

	acp "github.com/coder/acp-go-sdk"

	"github.com/rein/rein/internal/scripted"
)

var (
	plainClient  acp.ClientCapabilities
	bufferClient = acp.ClientCapabilities{Fs: acp.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: true}}
)

// editOld replaces the word "old" in a.txt.
func editOld(replacement string) scripted.Part {
	return scripted.Call("Edit", "file_path", "a.txt", "old_string", "old", "new_string", replacement)
}

func TestACPShowsATurn(t *testing.T) {
	w := newWorld(t)
	path := w.write("a.txt", "1\n2\n3\n4\n5\nold\n7\n")
	look, change, create := read("a.txt"), editOld("new"), write("b.txt", "fresh")
	command := bash("echo early; until [ -e go ]; do sleep 0.02; done; echo '```'; exit 3")
	todos := scripted.Call("TodoWrite", "todos", []object{{"content": "Mend it", "status": "in_progress", "activeForm": "Mending"}})
	e := w.editor(script{{scripted.Think("Hm."), scripted.Say("Looking."), look}, {todos}, {change}, {create}, {command}, {scripted.Say("Done\x1b[2J."), scripted.Say("Bye.")}},
		plainClient, "--allowed-tools", "Edit", "Bash")
	id := e.open()
	ended := e.begin(id, "Do the task.")
	e.await("```\\nearly\\n```")
	same(t, e.card(command.ID).Get("status").Str, "in_progress")
	w.write("go", "")
	same(t, ended(), acp.StopReasonEndTurn)
	e.leave()

	same(t, e.updates("agent_thought_chunk", "content.text", ""), "Hm.")
	if text := e.text(); strings.Contains(text, "\x1b") || !strings.HasPrefix(text, "Looking.Done") || !strings.HasSuffix(text, ".\n\nBye.") {
		t.Errorf("the text is %q", text)
	}
	same(t, e.card(look.ID).Get("[title,kind,status,locations.0.path]").Raw, fmt.Sprintf(`["Read a.txt","read","completed",%q]`, path))
	same(t, e.card(change.ID).Get("[kind,locations.0.line,content.0.path,content.0.oldText,content.0.newText]").Raw,
		fmt.Sprintf(`["edit",6,%q,"3\n4\n5\nold\n7\n","3\n4\n5\nnew\n7\n"]`, path))
	same(t, e.card(create.ID).Get("content.0.[type,oldText,newText]").Raw, `["diff","fresh"]`)
	same(t, e.card(command.ID).Get("[kind,status]").Raw, `["execute","failed"]`)
	contains(t, e.card(command.ID).Get("content.0.content.text").Str, "````\n", "early\n```")
	same(t, e.updates("plan", "entries.0.[content,status]", ""), `["Mend it","in_progress"]`)
	contains(t, e.updates("usage_update", "[size,cost.currency]", " "), `[200000,"USD"]`)
	result := e.sent("result")[2]
	if result.Get("usage.outputTokens").Int() == 0 || !strings.Contains(result.Get("_meta.rein/receipt.files").Raw, "b.txt") {
		t.Errorf("the response is %s", result)
	}
}

func TestACPPermissions(t *testing.T) {
	w := newWorld(t)
	once, refused, dismissed, unasked, odd := bash("touch once"), bash("touch no"), bash("touch no"), bash("touch no"), bash("touch no")
	session, again, always, denied, change := bash("mkdir s"), bash("mkdir s"), bash("ln -s a b"), bash("rm once"), write("c.txt", "text\n")
	e := w.editor(steps(once, refused, dismissed, unasked, odd, session, again, always, denied, change), plainClient, "--trust", "--disallowedTools", "Bash(rm *)")
	e.will("allow", "reject", "cancel", "error", "yes", "session", "always", "reject").say(e.open(), "Do the task.")
	e.leave()

	e.succeeded(once)
	e.failed(refused, "refused")
	e.failed(dismissed, "refused")
	e.failed(unasked, "could not ask", "there is no terminal")
	e.failed(odd, "not offered")
	e.failed(again, "exists")
	e.failed(denied, "Bash(rm *)")
	same(t, w.exists("no") || w.exists("c.txt") || !w.exists("once"), false)
	contains(t, w.read(".claude/settings.local.json"), "Bash(ln")
	same(t, strings.Contains(w.read(".claude/settings.local.json"), "mkdir"), false)
	questions := e.questions()
	same(t, len(questions), 8)
	same(t, questions[0].Get("[toolCall.toolCallId,toolCall.kind,options.#.kind]").Raw,
		`["`+once.ID+`","execute",["allow_once","allow_always","allow_always","reject_once"]]`)
	same(t, questions[7].Get("toolCall.content.0.newText").Str, "text\n")
	same(t, e.card(refused.ID).Get("status").Str, "failed")
}

func TestACPPlanApproval(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"plansDirectory": "` + w.outside + `"}`)
	early, first, second, change := write("a.txt", "early"), scripted.Call("ExitPlanMode"), scripted.Call("ExitPlanMode"), write("a.txt", "planned")
	e := w.editor(steps(early, first, second, change), plainClient)
	id := e.open()
	w.write(w.outside+"/"+string(id)+".md", "# The plan")
	must(e.conn.SetSessionMode(t.Context(), acp.SetSessionModeRequest{SessionId: id, ModeId: "plan"}))(t)
	e.will("reject", "reject", "acceptEdits").say(id, "Do the task.")
	e.leave()

	e.failed(early, "refused")
	e.failed(first, "refused")
	same(t, w.read("a.txt"), "planned")
	same(t, e.questions()[1].Get("[toolCall.kind,toolCall.content.0.content.text,options.0.optionId]").Raw, `["switch_mode","# The plan","default"]`)
	same(t, e.updates("current_mode_update", "currentModeId", " "), "plan acceptEdits")
}

func TestACPQuestionsOfTheModel(t *testing.T) {
	options := []object{{"label": "Red"}, {"label": "Green", "description": "Calm"}, {"label": "Blue"}}
	ask := func() scripted.Part {
		return scripted.Call("AskUserQuestion", "questions", []object{{"question": "Which?", "options": options}, {"question": "And?", "multiSelect": true, "options": options}})
	}
	t.Run("as permissions", func(t *testing.T) {
		answered, declined := ask(), ask()
		e := newWorld(t).editor(steps(answered, declined), plainClient)
		e.will("2", "3", "1", "done", "reject").say(e.open(), "Do the task.")
		e.leave()
		e.succeeded(answered, `"Which?"="Green"`, `"And?"="Blue, Red"`)
		e.failed(declined, "declined")
	})
	t.Run("as a form", func(t *testing.T) {
		answered := ask()
		e := newWorld(t).editor(steps(answered), acp.ClientCapabilities{Elicitation: &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}})
		e.form.Accept = &acp.CreateElicitationAccept{Content: map[string]acp.ElicitationContentValue{
			"q01_other": acp.NewElicitationContentValueString("Teal"), "q02": acp.NewElicitationContentValueStringArray("Red", "Blue")}}
		e.say(e.open(), "Do the task.")
		e.leave()
		e.succeeded(answered, `"Which?"="Teal"`, `"And?"="Red, Blue"`)
		same(t, e.sent("params.requestedSchema.properties")[0].Get("[q01.oneOf.1.description,q02.items.anyOf.#]").Raw, `["Calm",3]`)
	})
}

func TestACPWithdrawsAQuestionThatAHookAnswers(t *testing.T) {
	w := newWorld(t)
	w.write("allow.json", `{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}`)
	w.settings(`{"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "until [ -e go ]; do sleep 0.02; done; cat allow.json"}]}]}}`)
	e := w.editor(steps(bash("touch made")), plainClient).will("wait")
	ended := e.begin(e.open(), "Do the task.")
	e.await("session/request_permission")
	w.write("go", "")
	same(t, ended(), acp.StopReasonEndTurn)
	e.await("$/cancel_request")
	e.leave()
	same(t, w.exists("made"), true)
}

func TestACPCancel(t *testing.T) {
	w := newWorld(t)
	running, asked := bash("echo $$ > pid; sleep 100"), write("a.txt", "no")
	e := w.editor(script{{scripted.Say("Half"), scripted.Do(func(ctx context.Context) { <-ctx.Done() })}, {running}, {asked}, {scripted.Say("Still here.")}},
		plainClient, "--allowedTools", "Bash").will("wait")
	id := e.open()
	for _, hasBegun := range []func() bool{
		func() bool { return e.text() == "Half" },
		func() bool { return w.read("pid") != "" },
		func() bool { return len(e.questions()) > 0 },
	} {
		ended := e.begin(id, "Do the task.")
		same(t, eventually(t.Context(), hasBegun), true)
		must(0, e.conn.Cancel(t.Context(), acp.CancelNotification{SessionId: id}))(t)
		same(t, ended(), acp.StopReasonCancelled)
	}
	same(t, w.isRunning("pid"), false)
	must(0, e.conn.Cancel(t.Context(), acp.CancelNotification{SessionId: id}))(t) // It must not reach the next prompt.
	e.say(id, "Go on.")
	e.leave()
	same(t, e.card(running.ID).Get("status").Str+e.card(asked.ID).Get("status").Str, "failedfailed")
	same(t, w.exists("a.txt"), false)
}

// isRunning reports whether the process is alive whose id is in a file.
func (w *world) isRunning(pidFile string) bool {
	state := w.sh("ps -o stat= -p $(cat " + pidFile + ") || true")
	return state != "" && !strings.Contains(state, "Z")
}

func TestACPStopReasons(t *testing.T) {
	w := newWorld(t)
	w.write("a", "a")
	e := w.editor(script{{read("a")}, {scripted.Say("No."), scripted.Stop("refusal")}, {scripted.Fail(400, "the gateway is unwell")}, {scripted.Fail(401, "bad key")}, {scripted.Say("Fine.")}},
		plainClient, "--max-turns", "1")
	id := e.open()
	same(t, e.begin(id, "One.")(), acp.StopReasonMaxTurnRequests)
	same(t, e.begin(id, "Two.")(), acp.StopReasonRefusal)
	_, err := e.try(id, acp.TextBlock("Three."))
	refusedWith(t, err, -32603, "the gateway is unwell")
	_, err = e.try(id, acp.TextBlock("Four."))
	refusedWith(t, err, -32000, "bad key")
	_, err = e.try(id, acp.TextBlock(" "))
	refusedWith(t, err, -32602, "empty")
	_, err = e.try("other", acp.TextBlock("Five."))
	refusedWith(t, err, -32002, "other")
	e.say(id, "Five.")
	e.leave()
}

func TestACPUnsavedBuffers(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	w.write(".env", "secret")
	link := w.outside + "/link"
	must(0, os.Symlink(w.project, link))(t)
	unread, look, refused, change, secret := editOld("new"), read("a.txt"), editOld("bad"), editOld("new"), read(".env")
	e := w.editor(steps(unread, look, refused, change, secret), bufferClient, "--disallowedTools", "Read(.env)").will("allow", "reject", "allow")
	e.buffers[link+"/a.txt"] = "old\ntyped\n"
	id := must(e.conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: link, McpServers: []acp.McpServer{}}))(t).SessionId
	e.say(id, "Do the task.")
	same(t, w.read("a.txt"), "new\ntyped\n")
	same(t, fmt.Sprint(e.sent("params.content")), "[old\ntyped\n new\ntyped\n]")
	for _, path := range e.sent("params.path") {
		same(t, path.Str, link+"/a.txt")
	}
	e.say(id, "/rewind 1")
	e.leave()

	same(t, w.read("a.txt"), "old\ntyped\n")
	e.failed(unread, "not been read")
	e.succeeded(look, "typed")
	e.failed(secret, "Read(.env)")
	same(t, e.questions()[2].Get("toolCall.content.0.newText").Str, "new\ntyped\n")
}

func TestACPPromptContent(t *testing.T) {
	w := newWorld(t)
	linked, secret := w.write("my notes.txt", "first\nsecond\nthird\n"), w.write(".env", "the-secret")
	w.write("other.txt", "not-mentioned")
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))(t)
	embed := func(uri, text string) acp.ContentBlock {
		return acp.ResourceBlock(acp.EmbeddedResourceResource{TextResourceContents: &acp.TextResourceContents{Uri: uri, Text: text}})
	}
	e := w.editor(steps(), plainClient, "--disallowedTools", "Read(.env)")
	id := e.open()
	_, err := e.try(id, acp.TextBlock("See."), acp.ImageBlock("bm8=", "image/png"))
	refusedWith(t, err, -32602, "block 2", "PNG")
	_, err = e.try(id, acp.AudioBlock("bm8=", "audio/wav"))
	refusedWith(t, err, -32602, "block 1")
	e.say(id, "See", acp.ResourceLinkBlock("notes", "file://"+strings.ReplaceAll(linked, " ", "%20")+"#L2:2"), acp.TextBlock("and"),
		acp.ResourceLinkBlock("docs", "https://example.com/docs"), embed("file://"+w.path("draft.go"), "embedded-text @other.txt"),
		embed("file://"+secret, "the-secret"), acp.ResourceLinkBlock(".env", "file://"+secret), acp.ImageBlock(base64.StdEncoding.EncodeToString(picture.Bytes()), "image/jpeg"))
	e.leave()

	request := e.model.Requests()[0]
	has(t, request, []string{"second", "and [docs](https://example.com/docs)", "draft.go", "embedded-text"}, "third", "the-secret", "not-mentioned")
	contains(t, string(request.Raw), `"image/png"`)
	contains(t, e.text(), ".env is not attached")
}

func TestACPModesAndModels(t *testing.T) {
	w := newWorld(t)
	e := w.editor(script{{write("a.txt", "a")}, {scripted.Say("Done.")}, {scripted.Say("Done.")}}, plainClient)
	id := e.open()
	same(t, e.sent("result")[1].Get("[modes.currentModeId,models.currentModelId,configOptions.#.category]").Raw, `["default","claude-sonnet-4-5",["mode","model"]]`)
	set := func(option, value string) error {
		_, err := e.conn.SetSessionConfigOption(t.Context(), acp.SetSessionConfigOptionRequest{
			ValueId: &acp.SetSessionConfigOptionValueId{SessionId: id, ConfigId: acp.SessionConfigId(option), Value: acp.SessionConfigValueId(value)}})
		return err
	}
	refusedWith(t, set("mode", "bypassPermissions"), -32602, "launch")
	refusedWith(t, set("colour", "red"), -32602, "colour")
	for _, choice := range [][2]string{{"mode", "acceptEdits"}, {"model", "opus"}, {"effort", "low"}} {
		must(0, set(choice[0], choice[1]))(t)
	}
	same(t, e.sent("result")[4].Get("configOptions.#.currentValue").Raw, `["acceptEdits","opus","low"]`)
	e.say(id, "Do the task.")
	fmt.Fprintf(e.stdin, `{"jsonrpc":"2.0","id":"old","method":"session/set_model","params":{"sessionId":%q,"modelId":"haiku"}}`+"\n", id)
	e.say(id, "Again.")
	e.say(id, "/model claude-sonnet-4-5")
	e.leave()

	requests := e.model.Requests()
	contains(t, requests[0].Model+requests[2].Model, "opus", "haiku")
	contains(t, string(requests[0].Raw), `"effort":"low"`)
	same(t, e.updates("config_option_update", "configOptions.1.currentValue", " "), "claude-sonnet-4-5 opus opus haiku claude-sonnet-4-5")
	same(t, w.read("a.txt"), "a")
}

func TestACPCommands(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/commands/greet.md", "---\ndescription: Greet someone\nargument-hint: NAME\n---\nGreet $ARGUMENTS warmly.")
	e := w.editor(script{{scripted.Say("first-answer")}, {scripted.Say("second-answer")}}, plainClient)
	id := e.open()
	e.await("available_commands_update")
	same(t, e.sent("@this")[1].Get("result.sessionId").Str, string(id)) // Before that, a client would drop the update.
	contains(t, e.updates("available_commands_update", "availableCommands.#.[name,input.hint]", ""), `["greet","NAME"]`, `["clear"]`, `["compact","[FOCUS]"]`)
	e.say(id, "/greet Ada")
	e.say(id, "/status")
	contains(t, e.text(), "```\nVersion")
	e.say(id, "/rename A name")
	same(t, e.updates("session_info_update", "title", ""), "A name")
	must(e.conn.SetSessionMode(t.Context(), acp.SetSessionModeRequest{SessionId: id, ModeId: "acceptEdits"}))(t)
	e.say(id, "/clear")
	e.say(id, "Afresh.")
	e.say(id, "/clear")
	e.leave()
	has(t, e.model.Requests()[0], []string{"Greet Ada warmly."})
	has(t, e.model.Requests()[1], []string{"Afresh."}, "Ada", "first-answer")
	same(t, e.updates("current_mode_update", "currentModeId", " "), "acceptEdits")

	// A client that comes back knows only the first id.
	for _, earlier := range [][]string{nil, {"Later."}} {
		e = w.editor(steps(), plainClient)
		must(0, e.load(id))(t)
		same(t, e.updates("user_message_chunk", "content.text", ""), strings.Join(earlier, ""))
		e.say(id, "Later.")
		e.leave()
		has(t, e.model.Requests()[0], nil, "Ada", "Afresh.")
	}
}

func TestACPStoredSessions(t *testing.T) {
	w := newWorld(t)
	change := write("a.txt", "text\n")
	e := w.editor(script{{scripted.Think("Hm."), scripted.Say("Writing."), change}, {scripted.Say("first-answer")}, {scripted.Say("second-answer")}}, plainClient).will("session")
	id := e.open()
	e.say(id, "first-prompt")
	other := w.editor(nil, plainClient)
	refusedWith(t, other.load(id), -32603, "open in another rein")
	refusedWith(t, other.load(sessionID), -32002, sessionID)
	must(e.conn.CloseSession(t.Context(), acp.CloseSessionRequest{SessionId: id}))(t)
	_, err := e.try(id, acp.TextBlock("Too late."))
	refusedWith(t, err, -32002)
	must(e.conn.ResumeSession(t.Context(), acp.ResumeSessionRequest{SessionId: id, Cwd: w.project}))(t)
	same(t, e.updates("user_message_chunk", "content.text", ""), "")
	e.say(id, "second-prompt")
	e.leave()

	e = w.editor(steps(write("b.txt", "b")), plainClient, "--model", "haiku").will("reject")
	listed := must(e.conn.ListSessions(t.Context(), acp.ListSessionsRequest{Cwd: &w.project}))(t).Sessions
	if len(listed) != 1 || listed[0].SessionId != id || *listed[0].Title != "first-prompt" || listed[0].Cwd != w.project {
		t.Errorf("the list is %+v", listed)
	}
	same(t, len(must(e.conn.ListSessions(t.Context(), acp.ListSessionsRequest{Cwd: &w.outside}))(t).Sessions), 0)
	must(0, e.load(id))(t)
	same(t, fmt.Sprint(e.sent("params.update.content.text")), "[first-prompt Hm. Writing. first-answer second-prompt second-answer]")
	same(t, e.card(change.ID).Get("[title,status,content.0.newText]").Raw, `["Write a.txt","completed","text\n"]`)
	e.say(id, "third-prompt")
	e.leave()
	has(t, e.model.Requests()[0], []string{"first-prompt", "second-answer"})
	same(t, w.exists("b.txt"), false) // The approval died with its session.
}

func TestACPSessionsRunSideBySide(t *testing.T) {
	const count = 8
	w := newWorld(t)
	var arrived sync.WaitGroup
	arrived.Add(count)
	w.side = func(r *scripted.Request) reply {
		last := r.Messages[len(r.Messages)-1].Content
		return reply{scripted.Do(func(context.Context) { arrived.Done(); arrived.Wait() }), scripted.Say(last[len(last)-1].Text)}
	}
	e := w.editor(nil, plainClient, "--tools", "")
	var turns []func() acp.StopReason
	for range count {
		id := e.open()
		turns = append(turns, e.begin(id, string(id)))
	}
	for _, ended := range turns {
		same(t, ended(), acp.StopReasonEndTurn)
	}
	e.leave()
	answers := map[string]string{}
	for _, params := range e.sent("params") {
		answers[params.Get("sessionId").Str] += params.Get("update.content.text").Str
	}
	same(t, len(answers), count)
	for id, answer := range answers {
		same(t, answer, id)
	}
}

func TestACPJobWakesTheModel(t *testing.T) {
	w := newWorld(t)
	e := w.editor(script{{bash("until [ -e go ]; do sleep 0.02; done", "run_in_background", true)}, {scripted.Say("Started.")},
		{scripted.Say("It has ended."), scripted.Do(func(ctx context.Context) { <-ctx.Done() })}, {scripted.Say("Yes?")}}, plainClient, "--allowedTools", "Bash")
	id := e.open()
	e.say(id, "Do the task.")
	w.write("go", "")
	same(t, eventually(t.Context(), func() bool { return strings.Contains(e.text(), "It has ended.") }), true)
	e.say(id, "Listen.") // The turn that nobody asked for gives way.
	e.leave()
	has(t, e.model.Requests()[2], []string{"completed"})
}

func TestACPTrust(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/settings.json", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`)
	e := w.editor(script{{scripted.Say("first-answer")}, {scripted.Say("Done.")}}, plainClient).will("reject", "session")
	id := e.open()
	e.say(id, "Do the task.")
	contains(t, e.text(), "is not trusted", "/trust")
	e.say(id, "/trust")
	contains(t, e.questions()[0].Get("toolCall.content.0.content.text").Str, "touch hooked")
	e.say(id, "/trust")
	same(t, w.exists("hooked"), false)
	e.say(id, "Again.")
	e.leave()
	same(t, w.exists("hooked"), true)
	has(t, e.model.Requests()[1], []string{"first-answer"})
	same(t, w.exec(nil, "trust", "--list").stdout.String(), "")
}

func TestACPWithoutAKey(t *testing.T) {
	w := newWorld(t)
	w.env["ANTHROPIC_API_KEY"] = ""
	e := w.editor(steps(), acp.ClientCapabilities{Auth: acp.AuthCapabilities{Terminal: true}}, "--model", "sonnet")
	_, err := e.conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: w.project, McpServers: []acp.McpServer{}})
	refusedWith(t, err, -32000, "ANTHROPIC_API_KEY", "rein auth login")
	method := acp.AuthenticateRequest{MethodId: e.greeting.AuthMethods[0].Agent.Id}
	_, err = e.conn.Authenticate(t.Context(), method)
	refusedWith(t, err, -32000, "ANTHROPIC_API_KEY")

	login := w.prepare(nil, append(e.cmd.Args[1:], e.greeting.AuthMethods[1].Terminal.Args...)...)
	login.cmd.Stdin, login.cmd.Env = strings.NewReader("stored-key"), e.cmd.Env
	login.start().wait().ok()
	must(e.conn.Authenticate(t.Context(), method))(t)
	e.say(e.open(), "Do the task.")
	e.leave()
	same(t, e.model.Requests()[0].Header.Get("X-Api-Key"), "stored-key")
}

func TestACPBadLines(t *testing.T) {
	w := newWorld(t)
	e := w.editor(steps(), plainClient)
	for _, line := range []string{
		"hello", "[1]", `{"id":"typed","method":5}`, `{"id":null,"error":{"code":1,"message":"no answer to this"}}`,
		`{"id":"long","method":"session/prompt","params":"` + strings.Repeat("x", 11<<20) + `"}`,
		`{"id":"unknown","method":"session/dance"}`, `{"id":"relative","method":"session/new","params":{"cwd":"here","mcpServers":[]}}`,
	} {
		fmt.Fprintln(e.stdin, line)
	}
	e.await(`"id":"relative"`)
	e.say(e.open(), "Do the task.")
	e.leave()
	var errors []string
	for _, m := range e.sent("@this") {
		if m.Get("error").Exists() {
			errors = append(errors, fmt.Sprintf("%s %s %s", m.Get("id").Raw, m.Get("error.code"), m.Get("error.message")))
		}
	}
	same(t, len(errors), 6)
	contains(t, strings.Join(errors, "\n"), "null -32700 line 2 is not valid JSON", "null -32600 line 3 is not", `"typed" -32600 line 4`,
		`"long" -32600 line 6 is too long: a message may have 10 MB`, `"unknown" -32601`, `"relative" -32602 the folder "here"`)
}

func TestACPClientThatGoes(t *testing.T) {
	for name, goAway := range map[string]func(*editor){
		"closes its output": func(e *editor) { e.stdin.Close() },
		"stops reading":     func(e *editor) { e.pipe.Close() },
		"signals":           func(e *editor) { _ = e.cmd.Process.Signal(os.Interrupt) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e := w.editor(script{{bash("echo $$ > job; sleep 100", "run_in_background", true)}, {bash("echo $$ > pid; while :; do echo more; sleep 0.1; done")}},
				plainClient, "--allowedTools", "Bash")
			id := e.open()
			e.begin(id, "first-prompt")
			same(t, eventually(t.Context(), func() bool { return w.read("pid") != "" && w.read("job") != "" }), true)
			goAway(e)
			e.wait()
			same(t, e.code >= 0, true) // It was not killed for taking too long.
			same(t, w.isRunning("pid") || w.isRunning("job"), false)
			has(t, w.run(steps(), "--resume", string(id)).ok().model.Requests()[0], []string{"first-prompt", "echo more"})
		})
	}
}
