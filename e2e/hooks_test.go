package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// commandHooks returns the "hooks" member of a settings file, given alternating events and commands.
func commandHooks(pairs ...string) string {
	events := object{}
	for i := 0; i < len(pairs); i += 2 {
		events[pairs[i]] = []object{{"hooks": []object{{"type": "command", "command": pairs[i+1]}}}}
	}
	text, _ := json.Marshal(events)
	return `"hooks": ` + string(text)
}

const logInput = `cat >> "$CLAUDE_PROJECT_DIR/log"`

func TestHooksThatAreBrokenAreLoudAndDropNoRule(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"permissions": {"allow": ["Bash"], "deny": ["Bash(mkdir *)"]}, "hooks": {
		"PreToolUse": [{"command": "guard"}, {"hooks": [{"type": "command", "command": "./gone.sh"}]}],
		"MessageDisplay": [{"hooks": [{"type": "command", "command": "true"}]}]}}`)
	denied, allowed := bash("mkdir a"), bash("touch b")
	r := w.run(steps(denied, allowed), "--include-hook-events").ok()
	r.failed(denied, "deny rule")
	r.succeeded(allowed)
	contains(t, r.stderr.String(), "settings.json:2: a PreToolUse hook is broken, and so it guards nothing: group 1", "exited with 127")
	if ends := r.messages("hook_response"); len(ends) != 2 || ends[0]["outcome"] != "error" || ends[0]["hook_name"] != "PreToolUse:Bash" {
		t.Errorf("%v", ends)
	}
	words := func(r *run) string { return strings.Join(strings.Fields(r.stdout.String()), " ") }
	contains(t, words(w.exec(nil, "-p", "/hooks").ok()), "BROKEN group 1", "./gone.sh does not exist", "does not fire the event yet", "settings.json:2 (user)")
	contains(t, words(w.exec(steps(), "doctor")), "[./gone.sh] cannot run")
}

func TestHooksOfAProjectNeedTrust(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/settings.json", "{"+commandHooks("SessionStart", `touch ran; echo "${ANTHROPIC_API_KEY-no key}"`)+"}")
	contains(t, w.run(steps()).ok().stderr.String(), "hooks", "--trust")
	w.run(steps(), "--trust", "--bare").ok()
	w.run(steps(), "--trust", "--settings", `{"disableAllHooks": true}`).ok()
	if w.exists("ran") || !w.run(steps(), "--trust").ok().model.Requests()[0].Has("hook success: no key") {
		t.Error("a hook ran when it should not, or did not when it should")
	}
}

func TestHooksFollowAndGuardTheSettings(t *testing.T) {
	w := newWorld(t)
	const veto = `grep -q VETO[E]D "$HOME/.claude/settings.json" && exit 2; ` + logInput
	with := func(pairs ...string) string { return "{" + commandHooks(append(pairs, "ConfigChange", veto)...) + "}" }
	change := func(json string) scripted.Part { return scripted.Do(func(context.Context) { w.settings(json) }) }
	w.settings(with())
	first, second := bash("echo 1"), bash("echo 2")
	r := w.run(script{{change(with("PreToolUse", "exit 2")), first}, {change(`{"note": "VETOED"}`), second}, {scripted.Say("Done.")}}).ok()
	r.failed(first, "hook error")
	r.failed(second, "hook error")
	contains(t, w.read("log"), `"source":"user_settings"`)
	contains(t, r.stderr.String(), "a ConfigChange hook refuses")
}

func TestHooksSetVariablesForLaterCommands(t *testing.T) {
	w := newWorld(t)
	w.write("sub/keep", "")
	w.settings(fmt.Sprintf(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": %q}]}], "CwdChanged": [{"hooks": [{"type": "command", "command": %q}]}],
		"FileChanged": [{"matcher": "vars", "hooks": [{"type": "command", "command": %q}]}]}}`,
		`echo export A=1 >> "$CLAUDE_ENV_FILE"`, `echo export B=2 >> "$CLAUDE_ENV_FILE"`, `cat vars >> "$CLAUDE_ENV_FILE"`))
	echo := bash("echo $A$B$C")
	w.run(steps(bash("cd sub"), bash("echo export C=3 > vars"), echo), "--allowedTools", "Bash", "Edit").ok().succeeded(echo, "123")
}

func TestHooksHearOfInstructionsBatchesAndFailures(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/CLAUDE.md", "@more.md")
	w.write("~/.claude/more.md", "More.")
	w.write(".claude/rules/go.md", "---\npaths: ['**/*.go']\n---\nGo.")
	w.write("sub/CLAUDE.md", "Nested.")
	w.write("sub/a.go", "package a")
	w.settings("{" + commandHooks("InstructionsLoaded", logInput, "PostToolUse", logInput, "PostToolBatch", logInput, "StopFailure", logInput, "Stop", "touch stopped") + "}")
	w.run(script{{read("sub/a.go")}, {scripted.Fail(401, "no")}}).fails()
	var heard strings.Builder
	for _, in := range jsonLines(t, w.read("log")) {
		for _, field := range []string{"hook_event_name", "load_reason", "memory_type", "globs", "tool_input", "error"} {
			if in[field] != nil {
				fmt.Fprint(&heard, in[field], " ")
			}
		}
	}
	contains(t, heard.String(), "session_start User", "include User", "nested_traversal Project", "path_glob_match Project [**/*.go]",
		"PostToolUse map[file_path:"+w.path("sub/a.go"), "PostToolBatch", "StopFailure authentication_failed")
	if w.exists("stopped") {
		t.Error("Stop fired beside StopFailure")
	}
}

func TestHooksThatAskAModelAreBooked(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it tested?"}]}]}}`)
	w.side = func(q *scripted.Request) scripted.Reply {
		return scripted.Reply{scripted.Say(fmt.Sprintf("```json\n{\"ok\": %v, \"reason\": \"test it\"}\n```", q.Has("Tested.")))}
	}
	r := w.run(script{{scripted.Say("Written.")}, {scripted.Say("Tested.")}}).ok()
	if !r.model.Requests()[1].Has("test it") || len(r.final()["modelUsage"].(object)) != 2 {
		t.Errorf("%v", r.final())
	}
}

func TestHooksRunAloneWithInitOnly(t *testing.T) {
	w := newWorld(t)
	opener := `echo '{"hookSpecificOutput": {"hookEventName": "SessionStart", "initialUserMessage": "Begin."}}'`
	w.settings("{" + commandHooks("Setup", logInput, "SessionStart", opener, "SessionEnd", "echo bye >&2; exit 2") + "}")
	contains(t, w.exec(nil, "--init-only").ok().stderr.String(), "bye")
	if !w.run(steps(), "--maintenance").ok().model.Requests()[0].Has("Begin.") {
		t.Error("initialUserMessage has not reached the model")
	}
	w.run(steps()).ok()
	if log := jsonLines(t, w.read("log")); len(log) != 2 || log[0]["trigger"] != "init" || log[1]["trigger"] != "maintenance" {
		t.Errorf("%v", log)
	}
}

func TestHooksHearOfAnEndBySignal(t *testing.T) {
	w := newWorld(t)
	w.settings("{" + commandHooks("SessionEnd", logInput, "PostToolUseFailure", logInput) + "}")
	r := w.launch(script{{bash("touch started; sleep 600")}}, "--allowedTools", "Bash")
	if !eventually(t.Context(), func() bool { return w.exists("started") }) || r.cmd.Process.Signal(syscall.SIGTERM) != nil {
		t.Fatal("the command has not started")
	}
	r.wait()
	contains(t, w.read("log"), `"is_interrupt":true`, `"reason":"other"`)
}

func TestHooksOfASkillAndOnItsInlineCommands(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/skills/careful/SKILL.md", "---\ndescription: d\nhooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: exit 2, once: true}\n---\nBody")
	first, second := bash("echo 1"), bash("echo 2")
	r := w.exec(steps(first, second), "-p", "/careful").ok()
	r.failed(first, "hook error")
	r.succeeded(second)

	w.write("~/.claude/skills/inline/SKILL.md", "---\ndescription: d\nallowed-tools: Bash\n---\n!`touch a`")
	w.settings("{" + commandHooks("PreToolUse", "echo not here >&2; exit 2") + "}")
	if w.exec(nil, "-p", "/inline").fails("not here"); w.exists("a") {
		t.Error("an inline command has passed a guard")
	}
}

func TestHooksThatEndATurnAreNoError(t *testing.T) {
	w := newWorld(t)
	const halt = `echo '{"continue": false, "stopReason": "enough"}'`
	w.settings("{" + commandHooks("UserPromptSubmit", halt) + "}")
	contains(t, w.run(nil).ok().stdout.String(), `"is_error":false`, `blocked the prompt: enough"`, `"num_turns":0`)

	w.settings("{" + commandHooks("Stop", halt) + "}")
	r := w.run(script{{scripted.Say("Done.")}}).ok()
	contains(t, r.stdout.String(), `"subtype":"success"`, `"is_error":false`, `"terminal_reason":"hook_stopped"`, `"result":"Done."`)
	contains(t, r.stderr.String(), "enough")
}

func TestHooksGuardTheTaskList(t *testing.T) {
	w := newWorld(t)
	w.settings("{" + commandHooks("TaskCreated", `if grep -q vague; then echo be specific >&2; exit 2; fi`,
		"TaskCompleted", `cat > seen; [ -e tested ] || { echo run the tests >&2; exit 2; }`) + "}")
	create := func(subject string) scripted.Part {
		return scripted.Call("TaskCreate", "subject", subject, "description", "d")
	}
	complete := func() scripted.Part { return scripted.Call("TaskUpdate", "taskId", "1", "status", "completed") }
	vague, fine, early, late := create("vague"), create("Fix it"), complete(), complete()
	rewritten := scripted.Call("TodoWrite", "todos", []object{{"content": "Fix it", "status": "completed"}})
	r := w.run(steps(vague, fine, early, rewritten, bash("touch tested"), late), "--allowedTools", "Bash").ok()
	r.failed(vague, "be specific")
	r.succeeded(fine, "#1")
	r.failed(early, "run the tests")
	r.failed(rewritten, "run the tests")
	r.succeeded(late)
	contains(t, w.read("seen"), `"task_id":"1"`, `"task_subject":"Fix it"`)
}
