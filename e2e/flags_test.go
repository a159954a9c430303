package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestResumingAtAMessageLeavesTheRestOut(t *testing.T) {
	w := newWorld(t)
	w.write("a", "body-a")
	said := func(text string) script { return script{{scripted.Say(text)}} }
	first := w.run(script{{scripted.Say("Looking."), read("a")}, said("answer-one")[0]}, "--session-id", sessionID).ok().messages("assistant")
	looking, answer := first[0]["uuid"].(string), first[len(first)-1]["uuid"].(string)
	w.exec(said("answer-two"), "-p", "prompt-two", "-c").ok()
	w.exec(said("answer-three"), "-p", "prompt-three", "-c").ok()
	prompt := func(text string) string {
		records := jsonLines(t, w.read(w.transcript()), "user")
		return records[slices.IndexFunc(records, func(o object) bool { return strings.Contains(fmt.Sprint(o["message"]), text) })]["uuid"].(string)
	}
	second, third := prompt("prompt-two"), prompt("prompt-three")
	at := func(uuid string, more ...string) []string {
		return append([]string{"--resume", sessionID, "--resume-session-at=" + uuid}, more...)
	}

	w.run(nil, at(sessionID)...).fails("no message with the uuid")
	for _, drops := range []string{second, third} {
		refusal := w.run(nil, at(answer, "--resume-drops-turn="+drops)...).fails().final()["errors"].([]any)[0].(string)
		if !strings.HasPrefix(refusal, "Resume rejected by --resume-drops-turn: ") {
			t.Errorf("refused with %q", refusal)
		}
	}
	unrecorded := w.run(steps(), at(looking, "--no-session-persistence")...).ok().model.Requests()[0]
	has(t, unrecorded, []string{"Looking.", "body-a"}, "answer-one", "prompt-two")

	w.exec(nil, append(at(answer), "-p", "/cost")...).ok()
	w.exec(nil, "rewind", "--redo").ok()
	has(t, w.run(steps(), "-c", "--no-session-persistence").ok().model.Requests()[0], []string{"answer-three"})

	w.exec(script{{scripted.Say("<summary>the-gist</summary>")}}, "-p", "/compact", "-c").ok()
	has(t, w.run(said("answer-four"), at(answer)...).ok().model.Requests()[0], []string{"body-a", "answer-one"}, "prompt-two", "the-gist")
	last := w.run(said("answer-five"), "-c").ok()
	has(t, last.model.Requests()[0], []string{"body-a", "answer-one", "answer-four"}, "prompt-two", "the-gist")

	kept := last.messages("assistant")[0]["uuid"].(string)
	w.exec(said("answer-six"), "-p", "prompt-six", "-c").ok()
	fork := w.run(steps(), at(kept, "--fork-session", "--resume-drops-turn="+prompt("prompt-six"))...).ok()
	has(t, fork.model.Requests()[0], []string{"answer-five"}, "prompt-six")
	has(t, w.run(steps(), "--resume", fork.final()["session_id"].(string)).ok().model.Requests()[0], []string{"answer-five"}, "prompt-six")
	has(t, w.run(steps(), "--resume", sessionID).ok().model.Requests()[0], []string{"answer-six"})
}

func TestThinkingDisplayAndATaskBudgetReachTheAPI(t *testing.T) {
	request := newWorld(t).run(steps(), "--model", "opus", "--thinking-display", "omitted", "--task-budget", "50000", "--betas", "mine").ok().model.Requests()[0]
	contains(t, string(request.Raw), `"display":"omitted"`, `"output_config":{"task_budget":{"type":"tokens","total":50000}}`)
	contains(t, request.Header.Get("anthropic-beta"), "mine,task-budgets-2026-03-13")
}

func TestASharedPromptIsTheSameEverywhere(t *testing.T) {
	const flag = "--exclude-dynamic-system-prompt-sections"
	w := newWorld(t)
	w.commit()
	here := w.run(steps(), flag).ok().model.Requests()[0]
	elsewhere := w.prepare(steps(), "-p", "Hi", flag)
	elsewhere.cmd.Dir = w.outside
	if there := elsewhere.start().wait().ok().model.Requests()[0]; there.Prefix(0) != here.Prefix(0) {
		t.Errorf("the prefixes differ:\n%s\n%s", here.Prefix(0), there.Prefix(0))
	}
	resumed := w.run(steps(), "-c").ok().model.Requests()[0]
	w.exec(script{{scripted.Say("<summary>the-gist</summary>")}}, "-p", "/compact", "-c").ok()
	for _, request := range []*scripted.Request{here, resumed, w.run(steps(), "-c").ok().model.Requests()[0]} {
		if told := strings.Count(string(request.Raw), "Working folder: "+w.project); told != 1 || strings.Contains(request.System.Text(), w.project) {
			t.Errorf("the folder is told %d times: %s", told, request.Raw)
		}
	}
	if request := w.run(steps(), "--system-prompt", "", flag).ok().model.Requests()[0]; len(request.System) > 0 || request.Has("Working folder") {
		t.Errorf("an empty system prompt became %s", request.Raw)
	}
}

func TestSafeModeLeavesOutWhatTheUserAdded(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "THE RULE")
	w.write("~/.claude/skills/mine/SKILL.md", "---\ndescription: THE SKILL\n---\nDo it.")
	w.settings(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}, "permissions": {"deny": ["Bash(rm *)"], "allow": ["Bash"]}}`)
	w.write(w.outside+"/.claude/skills/added/SKILL.md", "---\ndescription: THE SKILL\n---\nDo it.")
	denied, told := bash("rm CLAUDE.md"), bash("echo mode=$CLAUDE_CODE_SAFE_MODE")
	r := w.run(steps(denied, told), "--safe-mode", "--add-dir", w.outside, "--mcp-config", `{"mcpServers": {"s": {"command": "touch", "args": ["served"]}}}`).ok()
	r.failed(denied)
	r.succeeded(told, "mode=1")
	if has(t, r.model.Requests()[0], []string{"general-purpose"}, "THE RULE", "THE SKILL"); w.exists("hooked") || w.exists("served") || !slices.Contains(r.model.Requests()[0].ToolNames(), "Grep") {
		t.Errorf("stderr: %s; tools: %q", &r.stderr, r.model.Requests()[0].ToolNames())
	}
}

func TestARestrictedRunStaysInItsFoldersAndRunsNothing(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "THE RULE")
	w.settings(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`)
	command, outside, inside := bash("touch ran"), read(w.write(w.outside+"/secret", "SECRET")), write("made", "x")
	delegate := scripted.Call("Agent", "description", "Run", "prompt", "Run it.")
	fetch, escape := scripted.Call("WebFetch", "url", "http://127.0.0.1:1/", "prompt", "x"), write(w.outside+"/made", "x")
	r := w.run(script{{command, outside, inside, fetch, escape}, {delegate}, {bash("touch ran")}, {scripted.Say("No.")}, {scripted.Say("Done.")}},
		"--restricted", "--allowedTools", "Bash", "Read", "Write", "WebFetch").ok()
	for _, call := range []scripted.Part{command, outside, escape} {
		r.failed(call)
	}
	r.failed(fetch, "no tool named")
	if r.succeeded(inside); w.exists("ran") || w.exists("hooked") || !r.model.Requests()[0].Has("THE RULE") {
		t.Errorf("sent %s", r.model.Requests()[0].Raw)
	}
	w.run(steps(command), "--restricted", "--tools", "Bash", "--allowedTools", "Bash").ok().succeeded(command)
	w.env["CLAUDE_CODE_RESTRICTED"] = "1"
	w.run(nil, "--dangerously-skip-permissions").fails("refused with --restricted")
}

func TestManagedSettingsOfTheCallerBindTheOthers(t *testing.T) {
	call := bash("touch ran")
	newWorld(t).run(steps(call), "--allowedTools", "Bash", "--managed-settings", `{"allowManagedPermissionRulesOnly": true}`).ok().failed(call)
}

func TestTheDebugLogTellsWhatHappenedAndNotWhatWasSaid(t *testing.T) {
	w := newWorld(t)
	w.write("a", "THE CONTENT")
	w.run(append(script{{scripted.Fail(529, "busy\x1b[2J", "retry-after", "0")}}, steps(read("a"), bash("touch b"))...), "--debug-file", w.outside+"/logs/log").ok()
	log := w.read(w.outside + "/logs/log")
	contains(t, log, `"session turn started"`, `"api retry" attempt=1`, "tokens.output=", `tool=Bash subject="touch b" allowed=false`, "stop=completed")
	if strings.Contains(log, "THE CONTENT") || strings.Contains(log, "Do the task") || strings.Contains(log, "test-key") || strings.Contains(log, "\x1b") {
		t.Errorf("the log is:\n%s", log)
	}
	for args, wantsAPI := range map[string]bool{"--debug Hi": true, "-d api,hooks Hi": true, "--debug !api Hi": false, "Hi --debug=tools": false} {
		r := w.exec(steps(read("a")), append([]string{"-p"}, strings.Fields(args)...)...).ok()
		if strings.Contains(r.stderr.String(), "api reply") != wantsAPI || !strings.Contains(r.stderr.String(), "level=DEBUG") || r.stdout.String() != "Done.\n" {
			t.Errorf("%s: %s", args, &r.stderr)
		}
	}
}

func TestARestrictedRunKeepsWhatTheSettingsRestrict(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"permissions": {"deny": ["Read(./denied)"], "allow": ["Write"]}}`)
	w.write(".claude/settings.json", `{"permissions": {"ask": ["Read(./asked)"]}}`)
	denied, asked, free, made := read(w.write("denied", "x")), read(w.write("asked", "x")), read(w.write("free", "x")), write("made", "x")
	r := w.run(steps(denied, asked, free, made), "--restricted").ok()
	r.failed(denied, "deny rule")
	r.failed(asked)
	r.failed(made)
	r.succeeded(free)
}
