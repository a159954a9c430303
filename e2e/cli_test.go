package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestFixesAFailingTestInARepository(t *testing.T) {
	w := newWorld(t)
	w.write("adult.sh", "adult() { [ \"$1\" -gt 18 ]; }\n")
	w.write("test.sh", ". ./adult.sh\nadult 18 || { echo 18 is an adult; exit 1; }\necho green\n")
	w.write("AGENTS.md", "Use POSIX sh.")
	w.commit()
	w.write("notes", "mine")
	red, green := bash("sh test.sh"), bash("sh test.sh")
	r := w.exec(steps(red, read("adult.sh"), scripted.Call("Edit", "file_path", "adult.sh", "old_string", "-gt", "new_string", "-ge"), green),
		"-p", "Fix", "the", "test", "--allowedTools", "Edit", "Bash(sh test.sh)").ok()
	r.failed(red, "18 is an adult")
	r.succeeded(green, "green")
	if r.stdout.String() != "Done.\n" {
		t.Errorf("stdout %q, stderr %q", &r.stdout, &r.stderr)
	}
	contains(t, r.stderr.String(), "changed  adult.sh +1 -1", "exit 0   sh test.sh", "rein rewind ")
	first := r.model.Requests()[0]
	contains(t, first.System.Text(), w.project, "on branch main", "?? notes", " start")
	contains(t, first.Messages[0].Content.Text(), "Use POSIX sh.", "Fix the test")
	if tokens := len(first.Raw) / 4; tokens > 4000 {
		t.Errorf("the first request has %d tokens", tokens)
	}
}

func TestStreamJSONAndTheTranscriptTellTheSameStory(t *testing.T) {
	w := newWorld(t)
	call := read(w.write("a", "x"))
	r := w.run(script{{scripted.Think("Hm."), scripted.Say("Looking."), call}, {scripted.Say("Read.")}}, "--include-partial-messages").ok()
	var shown, stored []any
	for _, m := range r.messages("assistant", "user") {
		shown = append(shown, m["uuid"])
	}
	var parent any
	for _, record := range jsonLines(t, w.read(w.transcript()), "assistant", "user") {
		if record["parentUuid"] != parent || record["sessionId"] != r.final()["session_id"] {
			t.Errorf("the chain is broken at %v", record)
		}
		if parent = record["uuid"]; len(stored) > 0 || record["type"] == "assistant" {
			stored = append(stored, parent)
		}
	}
	if len(shown) != 5 || !slices.Equal(shown, stored) {
		t.Errorf("shown %v, stored %v", shown, stored)
	}
	var text strings.Builder
	for _, m := range r.messages("stream_event") {
		if delta, ok := m["event"].(object)["delta"].(object); ok && delta["type"] == "text_delta" {
			text.WriteString(delta["text"].(string))
		}
	}
	if info, _ := os.Stat(w.transcript()); text.String() != "Looking.Read." || info.Mode().Perm() != 0o600 {
		t.Errorf("deltas %q, mode %v", &text, info.Mode())
	}
}

func TestJSONOutput(t *testing.T) {
	w := newWorld(t)
	var result object
	if err := json.Unmarshal(w.exec(steps(), "-p", "Hi", "--output-format=json").ok().stdout.Bytes(), &result); err != nil || result["result"] != "Done." {
		t.Errorf("got %v, %v", result, err)
	}
	var all []object
	if err := json.Unmarshal(w.exec(steps(), "-p", "Hi", "--output-format=json", "--verbose").ok().stdout.Bytes(), &all); err != nil || len(all) != 3 {
		t.Errorf("got %v, %v", all, err)
	}
}

func TestPrompts(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		args        []string
		stdin, want string
	}{
		{[]string{"-p", "P"}, "IN\n", "P\nIN\n"},
		{[]string{"-p"}, "IN", "IN"},
		{nil, "\xff\xfeh\x00i\x00", "hi"},
		{[]string{"-p"}, "a\xffb", "a\uFFFDb"},
		{[]string{"-p", "demo"}, "", "demo"},
		{[]string{"-p", "--", "--help"}, "", "--help"},
		{[]string{"-p", "- a\n- b"}, "", "- a\n- b"},
		{[]string{"-p", "--allowed-tools=Read", "hi", "--model", "x", "--model", "haiku"}, "", "hi"},
	} {
		r := w.prepare(steps(), c.args...)
		r.cmd.Stdin = strings.NewReader(c.stdin)
		blocks := r.start().wait().ok().model.Requests()[0].Messages[0].Content
		if got := blocks[len(blocks)-1].Text; got != c.want {
			t.Errorf("%q: the prompt is %q, want %q", c.args, got, c.want)
		}
	}
}

func TestASilentPipeIsNotWaitedForForever(t *testing.T) {
	r := newWorld(t).prepare(steps(), "-p", "Hi")
	if _, err := r.cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	contains(t, r.start().wait().ok().stderr.String(), "Nothing came on standard input")
}

func TestBadCommandLinesSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	for args, want := range map[string]string{
		"-p hi --nope":                          "error: unknown option '--nope'",
		"-p --allowedTools Read hi":             "put the prompt first",
		"-p hi --output-format xml":             "choose one of text, json",
		"-p hi --permission-mode yolo":          "choose one of default",
		"-p hi --max-turns 0":                   "at least 1",
		"-p hi --max-budget-usd=-1":             "above zero",
		"-p hi --session-id 7":                  "not a UUID",
		"-p hi --model":                         "needs an argument",
		"-p hi --add-dir nowhere":               "does not exist",
		"-p hi --disallowedTools Bash(rm":       "must end with )",
		"-p hi --settings none.json":            "none.json",
		"-p hi --system-prompt-file none":       "--system-prompt-file",
		"-p hi --project-config-root .":         "does not have --project-config-root",
		"-p hi --json-schema schema.json":       "--json-schema cannot be used: it is not JSON",
		"-p hi --json-schema=":                  "it is not JSON",
		"-p hi --task-budget=-1":                "above zero",
		"-p hi --resume-session-at 7":           "needs --resume",
		"-p hi --resume-drops-turn=":            "takes the UUID",
		"-p hi --permission-prompt-tool ask":    "mcp__SERVER__TOOL",
		"-p hi --debug-file /dev/null/log":      "--debug-file",
		"-p hi --managed-settings {":            "--managed-settings",
		"-p hi --model x --max-budget-usd 1":    "price of x is unknown",
		"-p hi --setting-sources user,globally": "not one of",
	} {
		w.exec(nil, strings.Fields(args)...).fails(want)
	}
	huge := w.prepare(nil, "-p")
	huge.cmd.Stdin = strings.NewReader(strings.Repeat("x", 11<<20))
	huge.start().wait().fails("more than 10 MiB")
	contains(t, w.run(steps(), "--chrome", "--effort", "huge").ok().stderr.String(), "--chrome has no effect", `effort "huge" is ignored`)
}

func TestChoosingToolsAndTheSystemPrompt(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "RULE")
	w.commit()
	for flags, want := range map[string]string{
		"":                                    "Bash Read Edit Write Glob Grep TaskStop Agent TodoWrite Skill Recall ToolSearch",
		"--bare":                              "Bash Read Edit",
		"--tools=":                            "",
		"--tools Grep,KillShell TaskList":     "Grep TaskStop TaskList",
		"--disallowedTools Edit Bash Task*":   "Read Glob Grep Agent TodoWrite Skill Recall ToolSearch",
		"--bare --disallowedTools Bash(rm:*)": "Bash Read Edit",
	} {
		request := w.run(steps(), strings.Fields(flags)...).ok().model.Requests()[0]
		if got := strings.Join(request.ToolNames(), " "); got != want || request.Has("RULE") == strings.Contains(flags, "--bare") {
			t.Errorf("%q: the tools are %q, want %q; instructions: %v", flags, got, want, request.Has("RULE"))
		}
	}
	request := w.run(steps(), "--system-prompt", "ONE", "--append-system-prompt-file", w.write("more", "\ufeffTWO\n")).ok().model.Requests()[0]
	if request.System.Text() != "ONE\nTWO" {
		t.Errorf("the system prompt is %q", request.System.Text())
	}
}

func TestBackgroundWorkIsSettledAfterTheAnswer(t *testing.T) {
	w := newWorld(t)
	job := bash("until [ -e go ]; do sleep 0.05; done", "run_in_background", true, "timeout", 60000)
	server := bash("echo $$ > pid; exec sleep 300", "run_in_background", true)
	w.env["REIN_BACKGROUND_WAIT_MS"] = "1"
	r := w.prepare(script{{job, server}, {scripted.Say("Started.")}, {scripted.Say("It ended.")}}, "-p", "Go", "--allowedTools", "Bash").start()
	eventually(t.Context(), func() bool { return len(r.model.Requests()) == 2 && w.read("pid") != "" })
	w.write("go", "")
	if r.wait().ok(); r.stdout.String() != "Started.\n\nIt ended.\n" || !r.model.Requests()[2].Has("<status>completed</status>") {
		t.Errorf("stdout %q", &r.stdout)
	}
	contains(t, r.stderr.String(), "Stopped the background job")
	w.sh("! kill -0 $(cat pid)")
}

func TestTheResultIsLastThoughAServerIsStopped(t *testing.T) {
	w := newWorld(t)
	w.env["REIN_BACKGROUND_WAIT_MS"] = "1"
	r := w.run(script{{bash("exec sleep 300", "run_in_background", true)}, {scripted.Say("Started.")}}, "--allowedTools", "Bash").ok()
	if all := r.messages(); all[len(all)-1]["result"] != "Started." || len(r.messages("result")) != 1 {
		t.Errorf("stdout %s", &r.stdout)
	}
	contains(t, r.stdout.String(), "task_notification")
}

func TestEveryWayOutEndsTheCommands(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			r := w.launch(steps(bash("trap '' TERM; echo $$ > pid; exec sleep 300")), "--allowedTools", "Bash")
			eventually(t.Context(), func() bool { return w.read("pid") != "" })
			_ = r.cmd.Process.Signal(signal)
			if r.wait(); r.code != code {
				t.Errorf("exit %d, want %d", r.code, code)
			}
			w.sh("! kill -0 $(cat pid)")
			contains(t, w.read(w.transcript()), "interrupted by the user", "[Request interrupted by user for tool use]")
		})
	}
	t.Run("closed stdout", func(t *testing.T) {
		w := newWorld(t)
		r := w.prepare(steps(bash("echo $$ > pid; exec sleep 300", "run_in_background", true), bash("until [ -e go ]; do sleep 0.05; done")),
			"-p", "Go", "--output-format", "stream-json", "--allowedTools", "Bash")
		r.cmd.Stdout = nil
		pipe, _ := r.cmd.StdoutPipe()
		r.start()
		eventually(t.Context(), func() bool { return w.read("pid") != "" })
		pipe.Close()
		w.write("go", "")
		if r.wait(); r.code != 141 {
			t.Errorf("exit %d: %s", r.code, &r.stderr)
		}
		w.sh("! kill -0 $(cat pid)")
	})
}

func TestProgressShowsEscapeSequencesWithoutObeyingThem(t *testing.T) {
	w := newWorld(t)
	r := w.exec(script{{scripted.Say("\x1b]0;title\a"), bash(`printf '\033[2Jout\r'`)}, {scripted.Say("Done.")}}, "-p", "Go", "--verbose").ok()
	if contains(t, r.stderr.String(), `\x1b]0;title`, `\x1b[2Jout`, "1 call"); strings.ContainsAny(r.stderr.String(), "\x1b\a\r") {
		t.Errorf("stderr: %q", &r.stderr)
	}
}

func TestAHomeThatCannotBeWrittenDoesNotStopTheRun(t *testing.T) {
	w := newWorld(t)
	w.env["REIN_CONFIG_DIR"] = w.write("a-file", "") + "/home"
	contains(t, w.run(steps(bash("ls"))).ok().stderr.String(), "The transcript cannot be written")
}

func TestDemoNeedsNothing(t *testing.T) {
	w := newWorld(t)
	w.env["ANTHROPIC_API_KEY"] = ""
	w.settings("broken")
	contains(t, w.exec(nil, "demo").ok().stdout.String(), "is a replay", "FAIL  1.10.0", "all 4 tests pass")
	if left := w.sh("ls -A . $TMPDIR ~/.claude | grep -v -e : -e '^$'"); left != "settings.json\n" {
		t.Errorf("the demo left %q", left)
	}
}

func TestHelpAndVersion(t *testing.T) {
	w := newWorld(t)
	if version := w.exec(nil, "-v").ok().stdout.String(); !regexp.MustCompile(`^\d+\.\d+\.\d+(-\S+)? \(rein\)`).MatchString(version) {
		t.Errorf("the version is %q", version)
	}
	for line := range strings.Lines(w.exec(nil, "--help").ok().stdout.String()) {
		if len(line) > 81 {
			t.Errorf("a line of the help is too wide: %s", line)
		}
	}
}
