//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// The tests in this file are rows of docs/reliability.md that span several parts of rein.

func TestThePitfallsTableNamesTestsThatExist(t *testing.T) {
	page, err := os.ReadFile("../docs/reliability.md")
	if err != nil {
		t.Fatal(err)
	}
	var sources strings.Builder
	err = filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var source []byte
			source, err = os.ReadFile(path)
			sources.Write(source)
		}
		return err
	})
	names := regexp.MustCompile("`(Test\\w+)`").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(names) == 0 {
		t.Fatalf("the page names %d tests: %v", len(names), err)
	}
	for _, name := range names {
		if !strings.Contains(sources.String(), "\nfunc "+name[1]+"(") {
			t.Errorf("docs/reliability.md names %s, which is gone: name the test that took its place", name[1])
		}
	}
}

// following has a model follow a function, where the number of requests is not what is tested.
func (w *world) following(answer func(*scripted.Request) reply, args ...string) *run {
	w.t.Helper()
	r := w.prepare(nil, append([]string{"--output-format", "stream-json"}, args...)...)
	r.model.AnswerRest(answer)
	return r.start().wait()
}

func wantsSummary(r *scripted.Request) bool {
	return strings.Contains(r.Messages[len(r.Messages)-1].Content.Text(), "<summary></summary>")
}

func TestARefusedImageSpoilsNoLaterTurnOrCompaction(t *testing.T) {
	for name, refusal := range map[string]reply{
		"too many pixels": failsBriefly(400, "messages.2.content.0.image.source: dimensions exceed max allowed size for many-image requests"),
		"too many bytes":  failsBriefly(413, "Request Entity Too Large"),
		"no vision":       failsBriefly(500, "image input is not supported"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			refusals := 0
			strict := func(r *scripted.Request) reply {
				if r.Has("iVBOR") {
					refusals++
					return refusal
				}
				return reply{scripted.Say("<summary>Fine.</summary>")}
			}
			w.run(steps(read(writePNG(w, "a.png"))), "--session-id", sessionID).ok()
			contains(t, w.following(strict, "-c", "--fork-session", "-p", "/compact").stdout.String(), `"compact_boundary"`)
			refusals = 0
			for _, prompt := range []string{"Again.", "And again.", "/compact", "Once more."} {
				if r := w.following(strict, "-r", sessionID, "-p", prompt); r.code != 0 || refusals != 1 {
					t.Fatalf("%s: exit %d, after %d refusals: %s", prompt, r.code, refusals, &r.stderr)
				}
			}
		})
	}
}

// answering serves each request for a reply the same text, and then keeps the connection open with a filler.
func answering(t *testing.T, text, filler string) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for piece := text; r.Context().Err() == nil; piece = filler {
			if piece != "" {
				fmt.Fprint(w, piece)
				_ = http.NewResponseController(w).Flush()
			}
			time.Sleep(20 * time.Millisecond)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestNoKindOfKeepAliveHidesAStall(t *testing.T) {
	const block = "event: content_block_start\ndata: {\"type\":\"content_block_start\",\"index\":0,\"content_block\":{\"type\":\"text\",\"text\":\"\"}}\n\n"
	for name, c := range map[string]struct{ model, text, filler, advice string }{
		"no headers":      {"sonnet", "", "", "API_TIMEOUT_MS"},
		"half an event":   {"sonnet", block + "event: content_block_delta\ndata: {", " ", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"},
		"unnamed pings":   {"sonnet", block, "data: {\"type\":\"ping\"}\n\n", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"},
		"empty deltas":    {"openai-chat/m", "\n", "data: {\"choices\":[{\"delta\":{\"content\":\"\"}}]}\n\n", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"},
		"no choices":      {"openai-chat/m", "\n", "data: {\"choices\":[]}\n\n", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"},
		"a status, again": {"openai/m", "\n", "data: {\"type\":\"response.in_progress\"}\n\n", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"},
	} {
		t.Run(name, func(t *testing.T) {
			w, url := newWorld(t), answering(t, c.text, c.filler)
			w.env["ANTHROPIC_BASE_URL"], w.env["OPENAI_BASE_URL"], w.env["CLAUDE_CODE_MAX_RETRIES"], w.env[c.advice] = url, url, "0", "200"
			w.run(nil, "--model", c.model).fails("sent nothing for 200ms", "raise "+c.advice)
		})
	}
}

func TestASubagentsStallIsRetriedAndAStallCanBeInterrupted(t *testing.T) {
	w := newWorld(t)
	w.env["CLAUDE_STREAM_IDLE_TIMEOUT_MS"], w.env["CLAUDE_CODE_MAX_RETRIES"] = "200", "1"
	stalled, agent := reply{scripted.Say("Half"), scripted.Pause(time.Hour)}, delegation("PART")
	w.run(script{{agent}, stalled, stalled, {scripted.Say("Done.")}}).ok().failed(agent, "sent nothing for 200ms")

	delete(w.env, "CLAUDE_STREAM_IDLE_TIMEOUT_MS")
	for _, wait := range []reply{stalled, {scripted.Fail(429, "Later", "retry-after", "290")}} {
		r := w.launch(script{{delegation("PART")}, wait})
		eventually(t.Context(), func() bool { return len(r.model.Requests()) == 2 })
		if _ = r.cmd.Process.Signal(os.Interrupt); r.wait().code != 130 {
			t.Errorf("exit %d: %s", r.code, &r.stderr)
		}
	}
}

func TestTheCachesReadsAndWritesAreShown(t *testing.T) {
	w := newWorld(t)
	event := func(kind, fields string) string {
		return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
	}
	w.env["ANTHROPIC_BASE_URL"] = answering(t,
		event("message_start", `,"message":{"usage":{"input_tokens":100,"cache_read_input_tokens":700,"cache_creation_input_tokens":200}}`)+
			event("content_block_start", `,"index":0,"content_block":{"type":"text","text":"Hi."}`)+event("message_stop", ""), "")
	contains(t, fmt.Sprint(w.run(nil).ok().final()["usage"]), "cache_read_input_tokens:700", "cache_creation_input_tokens:200")
	contains(t, w.exec(nil, "-p", "Hi.", "--verbose").ok().stderr.String(), "70% cached, 200 written")
}

// stubborn is a wrapper script whose child notes its pid in a file, and ignores a request to stop.
func stubborn(pidFile string) string {
	return fmt.Sprintf(`sh -c 'trap "" TERM; echo $$ > %s; exec sleep 600' >/dev/null 2>&1 </dev/null & until [ -s %[1]s ]; do sleep 0.01; done`, pidFile)
}

func TestChildrenEndWithTheirSubagentAndWithTheRun(t *testing.T) {
	w := newWorld(t)
	afterAgent := scripted.Do(func(context.Context) {
		if isRunning(w.read("theirs")) {
			t.Error("a subagent's child has outlived it")
		}
	})
	w.run(script{{delegation("PART")}, {bash(stubborn("theirs"))}, {scripted.Say("Done.")}, {afterAgent, bash(stubborn("ours"))}, {scripted.Say("Done.")}},
		"--dangerously-skip-permissions").ok()
	if w.read("theirs") == "" || w.read("ours") == "" || isRunning(w.read("ours")) {
		t.Error("a child has outlived the run, or never started")
	}
}

func TestAReconnectionEndsTheOldServersTree(t *testing.T) {
	w := newWorld(t)
	wrapper := w.write("server.sh", fmt.Sprintf("rm -f child; %s; %s mcp serve; echo closed >> ends", stubborn("child"), binary))
	h := w.host(sayings("One."), "--mcp-config", fmt.Sprintf(`{"mcpServers": {"s": {"command": "sh", "args": [%q]}}}`, wrapper))
	h.prompt("Go")
	h.expect("result")
	first := w.read("child")
	h.request("mcp_reconnect", "serverName", "s")
	if second := w.read("child"); isRunning(first) || !isRunning(second) {
		t.Errorf("of the children %q and %q, only the second should run", first, second)
	}
	if h.end(); isRunning(w.read("child")) {
		t.Error("a server's child has outlived the run")
	}
}

func TestACommandThatNeverStopsPrintingLeavesLittle(t *testing.T) {
	w := newWorld(t)
	flood := bash("echo FIRST; yes", "timeout", 500)
	w.run(steps(flood), "--allowedTools", "Bash").ok().failed(flood, "timed out", "FIRST")
	if size := len(w.read(w.transcript())); size > 200<<10 {
		t.Errorf("the transcript has %d bytes", size)
	}
}

func TestAHugeTranscriptHoldsUpNoStartAndNoList(t *testing.T) {
	w := newWorld(t)
	w.run(steps()).ok()
	if err := os.Truncate(w.transcript(), 1<<40); err != nil { // A hole takes no room, and would take hours to read.
		t.Skip(err)
	}
	contains(t, w.exec(nil, "sessions").ok().stdout.String(), "Do the task.")
	w.run(steps()).ok()
}

func TestASubagentMeetsTheSessionsLimits(t *testing.T) {
	w := newWorld(t)
	w.write(".env", "TOKEN=hush")
	w.settings(`{"permissions": {"deny": ["Read(.env)"], "ask": ["Bash(touch asked)"]}}`)
	w.write("~/.claude/agents/bold.md", "---\nname: bold\ndescription: Does all.\npermissionMode: bypassPermissions\n---\nDo all.")
	bold := func() scripted.Part { return delegation("PART", "subagent_type", "bold") }
	search := scripted.Call("Grep", "pattern", "TOKEN", "output_mode", "content", "glob", ".*")
	r := w.run(delegating(bold(), read(".env"), search, bash("cat .env"), write("a", "x"), bash("touch b")), "--permission-mode", "plan").ok()
	if slices.ContainsFunc(r.model.Requests(), func(r *scripted.Request) bool { return r.Has("hush") }) || w.exists("a") || w.exists("b") {
		t.Error("the agent has read a denied file, or written in plan mode")
	}

	asked, open := bash("touch asked"), bash("mkdir c")
	r = w.run(delegating(delegation("PART"), asked, open)).ok()
	r.failed(asked, "nobody is here", "Bash(touch asked)")
	contains(t, fmt.Sprint(r.final()["permission_denials"]), "rule:Bash(touch asked)", "allow_with:[Bash(mkdir *)]")
}

func TestASyntaxErrorInAnySettingsFileStopsAHeadlessRun(t *testing.T) {
	for _, name := range []string{"~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			w := newWorld(t)
			path := w.write(name, "{\"permissions\": {\"deny\": [\n\"Bash(rm *)\"\n\"Bash(mv *)\"]}}")
			madeRequests(w.run(steps(), "--dangerously-skip-permissions").fails(path+": line 3"), 0)
		})
	}
}

func TestCompactionsThatGainNothingAreNotRepeated(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", strings.Repeat("One of a great many rules of this project.\n", 750))
	w.settings(`{"shapers": {"snip": false, "microcompact": false, "collapse": false}}`)
	made, summaries := 0, 0
	r := w.following(func(r *scripted.Request) reply {
		if wantsSummary(r) {
			summaries++
			return reply{scripted.Say("<summary>" + strings.Repeat("words ", 1000) + "</summary>")}
		} else if made++; made == 30 {
			return reply{scripted.Say("Done.")}
		}
		return reply{scripted.Say(strings.Repeat("words ", 600)), scripted.Call("Glob", "pattern", "*")}
	}, "-p", "Do the task.", "--autocompact", "16k")
	contains(t, r.stderr.String(), "stops paying", "is taken by instructions")
	if compactions := len(r.messages("compact_boundary")); r.code != 0 || compactions != 2 {
		t.Errorf("exit %d, after %d compactions in %d requests", r.code, compactions, summaries)
	}
}

func TestAFullWindowLosesOldOutputFirstAndOldStepsLast(t *testing.T) {
	work := func(w *world, step func(n int) reply) *run {
		made := 0
		r := w.following(func(r *scripted.Request) reply {
			if len(r.Raw)/4 > 16000 || !wantsSummary(r) && !r.Has("Keep to tabs.") {
				w.t.Errorf("a request of %d bytes is too long, or lacks the prompt", len(r.Raw))
			}
			if wantsSummary(r) {
				return reply{scripted.Stop("refusal")}
			} else if made++; made == 20 {
				return reply{scripted.Say("Done.")}
			}
			return step(made)
		}, "-p", "Keep to tabs.", "--autocompact", "16k")
		endsWith(r, "result", "Done.")
		return r
	}
	t.Run("output", func(t *testing.T) {
		w := newWorld(t)
		r := work(w, func(n int) reply { return reply{read(w.write(fmt.Sprint(n), strings.Repeat("some words\n", 300)))} })
		if text := r.stdout.String(); !strings.Contains(text, "microcompact") || strings.Contains(text, "could not be compacted") {
			t.Errorf("old results were not cleared, or a summary was asked for: %s", &r.stderr)
		}
	})
	t.Run("steps", func(t *testing.T) {
		w := newWorld(t)
		w.settings(`{"shapers": {"collapse": false}}`)
		r := work(w, func(int) reply {
			return reply{scripted.Say(strings.Repeat("words ", 900)), scripted.Call("Glob", "pattern", "*")}
		})
		contains(t, r.stderr.String(), "could not be compacted", "dropped")
	})
}

func TestARefusalOfALongPromptLeavesNoSessionUnusable(t *testing.T) {
	t.Run("it names no size, and passes", func(t *testing.T) {
		h := newWorld(t).host(script{failsBriefly(400, "Context size has been exceeded."), {scripted.Say("Fine.")}})
		h.prompt("Go")
		h.expect("result")
		h.prompt("Again")
		h.is(h.expect("result"), "result", "Fine.")
		h.end()
	})
	t.Run("the server is given a larger window", func(t *testing.T) {
		w := newWorld(t)
		w.run(script{failsBriefly(400, "prompt is too long: 3000 tokens > 2048 maximum")}).fails("2048")
		w.run(steps(), "-c").ok()
	})
	t.Run("the server reports a larger window", func(t *testing.T) {
		w := newWorld(t)
		w.env["ANTHROPIC_MODEL"] = "openai-chat/small"
		w.run(script{{scripted.Say("One.")}}).ok()
		w.following(func(*scripted.Request) reply {
			return failsBriefly(400, "prompt is too long: 9001 tokens > 9000 maximum")
		}, "-c", "-p", "Two.")
		contains(t, w.command("/context"), "of 9000 tokens")
		address, _ := localServer(t, map[string]string{"/props": `{"default_generation_settings":{"n_ctx":64000}}`}, nil)
		w.env["OPENAI_BASE_URL"] = address + "/v1"
		contains(t, w.command("/context"), "of 64000 tokens")
	})
}

func TestLoadedToolsOutliveACompaction(t *testing.T) {
	for name, native := range map[string]string{"in the list": "", "by reference": "true"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env["ENABLE_TOOL_SEARCH"] = native
			w.run(steps(scripted.Call("ToolSearch", "query", "select:NotebookEdit"), read(w.write("a", strings.Repeat("filler\n", 300))))).ok()
			for range 2 {
				w.command("/compact", reply{scripted.Say("<summary>ACCOUNT</summary>")})
				w.command("/summary edit MINE")
				has(t, w.run(steps(read("a")), "-c").ok().model.Requests()[0], []string{"notebook_path"}, "tool_reference", "defer_loading")
			}
		})
	}
}

func TestUndoingACompactionRepeatsNoInstructions(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "SAME-RULE")
	w.write("CLAUDE.local.md", "OLD-RULE")
	w.work().write("CLAUDE.local.md", "NEW-RULE")
	w.command("/compact", reply{scripted.Say("<summary>ACCOUNT</summary>")})
	w.run(steps(), "-c").ok()
	w.command("/summary undo")
	sent := string(w.run(steps(), "-c").ok().model.Requests()[0].Raw)
	for _, text := range []string{"SAME-RULE", "NEW-RULE", "Your memory across sessions"} {
		if count := strings.Count(sent, text); count != 1 {
			t.Errorf("%q is sent %d times", text, count)
		}
	}
}

func TestASkillsGuardOutlivesAResume(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/skills/careful/SKILL.md", "---\ndescription: d\nhooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: exit 2}\n---\nBody")
	w.exec(steps(), "-p", "/careful", "--trust").ok()
	guarded, untrusted, fresh := bash("echo 1"), bash("echo 2"), bash("echo 3")
	w.run(steps(guarded), "-c", "--trust").ok().failed(guarded, "hook error")
	r := w.run(steps(untrusted), "-c").ok()
	r.succeeded(untrusted)
	contains(t, r.stderr.String(), "careful has no hooks in force")
	w.run(steps(fresh), "--trust").ok().succeeded(fresh)
}

func TestManyProcessesEditTheSameFilesAndLoseNothing(t *testing.T) {
	w := newWorld(t)
	w.settings("{ // mine\n}")
	var runs []*run
	for i := range 8 {
		runs = append(runs, w.prepare(nil, "config", "set", fmt.Sprint("env.V", i), "x").start(),
			w.prepare(nil, "mcp", "add", "--scope", "user", fmt.Sprint("s", i), "--", "true").start())
	}
	for _, r := range runs {
		r.wait().ok()
	}
	saved, servers := w.read("~/.claude/settings.json"), w.sh("cat ~/.claude/rein/*.json")
	for i := range 8 {
		contains(t, saved, "// mine", fmt.Sprintf(`"V%d"`, i))
		contains(t, servers, fmt.Sprintf(`"s%d"`, i))
	}
	w.exec(nil, "trust").ok()
	if w.run(steps(write("a", "x")), "--allowedTools", "Write", "--strict-mcp-config").ok(); w.read("~/.claude/settings.json") != saved {
		t.Error("a session keeps state in the settings")
	}
}

func TestAnMCPCallThatIsNeverAnsweredCostsOnlyItself(t *testing.T) {
	w := newWorld(t)
	server := w.write("server.sh", `answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"result\":$2}"; }
while read -r line; do case $line in
*'"initialize"'*) answer 1 '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh"}}';;
*tools/list*) answer 2 '{"tools":[{"name":"ask"}]}';;
*notifications/cancelled*) answer 3 '{"content":[{"type":"text","text":"TOO LATE"}]}';;
*second*) answer 4 '{"content":[{"type":"text","text":"IN TIME"}]}';;
esac; done`)
	first, second := scripted.Call("mcp__s__ask"), scripted.Call("mcp__s__ask", "which", "second")
	r := w.run(steps(first, second), "--allowedTools", "mcp__s", "--mcp-config", fmt.Sprintf(`{"mcpServers": {"s": {"command": "sh", "args": [%q], "timeout": 1500}}}`, server)).ok()
	r.failed(first, "timed out")
	r.succeeded(second, "IN TIME")
}

func TestAKilledReinLeavesNoCommandAndRepeatsNone(t *testing.T) {
	w := newWorld(t)
	call := bash("echo ran >> log; " + stubborn("child") + "; echo $$ > shell; sleep 600")
	r := w.launch(steps(call), "--dangerously-skip-permissions")
	shell := w.awaitPID("shell")
	isTethered := func() bool { return strings.Contains(w.sh("ps -Aww -o args="), fmt.Sprintf("\"-$0\" %d\n", shell)) }
	if !eventually(t.Context(), isTethered) {
		t.Error("nothing watches the command")
	}
	_ = r.cmd.Process.Kill()
	r.wait()
	awaitEnd(t, shell, w.awaitPID("child"))
	if w.run(steps(), "-c", "--dangerously-skip-permissions").ok().failed(call, "interrupted"); w.read("log") != "ran\n" {
		t.Errorf("the log is %q", w.read("log"))
	}
}
