package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

func TestMatchers(t *testing.T) {
	for _, c := range []struct{ event, matcher, takes, leaves string }{
		{"PreToolUse", "", "Bash", ""},
		{"PreToolUse", "*", "Bash", ""},
		{"PreToolUse", "Edit | Write,Task", "Edit Write Agent", "NotebookEdit edit"},
		{"PreToolUse", "mcp__db", "mcp__db", "mcp__db__query"},
		{"PreToolUse", "mcp__db__.*", "mcp__db__query", "mcp__web__get"},
		{"PreToolUse", "^(?!Bash).*", "Read", "Bash"},
		{"PreToolUse", "(", "", "Bash ("},
		{"Stop", "Bash", "anything", ""},
		{"FileChanged", ".env|config/app.json", ".env app.json", "main.go"},
	} {
		m, _ := newMatcher(c.event, c.matcher)
		for want, targets := range map[bool]string{true: c.takes, false: c.leaves} {
			for target := range strings.FieldsSeq(targets) {
				if m.matches(target) != want {
					t.Errorf("%s %q on %q is %v", c.event, c.matcher, target, !want)
				}
			}
		}
	}
	if m, _ := newMatcher("PreToolUse", `^(?=(a+)+\1b)`); !m.matches(strings.Repeat("a", 200) + "!b") {
		t.Error("a matcher that runs out of time skips its hook")
	}
}

func TestWhatAGuardsAnswerMeans(t *testing.T) {
	decides := func(word string) string {
		return says("PreToolUse", `"permissionDecision": "`+word+`", "permissionDecisionReason": "so"`)
	}
	required := func(command string) object {
		return object{"type": "command", "command": command, "onFailure": "block"}
	}
	for _, c := range []struct {
		hooks          []any
		want           permission.Behavior
		reason, notice string
	}{
		{[]any{"echo chatter"}, "", "", ""},
		{[]any{"echo no >&2; exit 2"}, "deny", "PreToolUse:Bash hook error: [echo no >&2; exit 2]: no", ""},
		{[]any{decides("allow") + "; exit 2"}, "deny", "no reason was given", ""},
		{[]any{decides("deny") + "; exit 1"}, "deny", "hook error: so", ""},
		{[]any{`echo '{"decision": "approve", "systemMessage": "mind"}'`}, "allow", "", "PreToolUse:Bash hook: mind"},
		{[]any{`echo '{"decision": "block", "reason": "old"}'`}, "deny", "old", ""},
		{[]any{decides("allow"), decides("ask")}, "ask", "so", ""},
		{[]any{decides("deny"), decides("ask"), decides("allow")}, "deny", "so", ""},
		{[]any{decides("defer")}, "deny", "deferred", ""},
		{[]any{decides("yes")}, "", "", "must be allow, ask, defer or deny"},
		{[]any{says("Stop", `"permissionDecision": "deny"`)}, "deny", "no reason", `needs "hookEventName"`},
		{[]any{says("Stop", `"permissionDecision": "allow"`)}, "", "", `needs "hookEventName"`},
		{[]any{"echo '{oops'"}, "", "", "is not JSON"},
		{[]any{"./missing.sh"}, "", "", "settings.json:1: a PreToolUse hook [./missing.sh] is broken, and so it guards nothing: it exited with 127"},
		{[]any{"head -c 9000000 /dev/zero"}, "", "", "longer than 8 MiB"},
		{[]any{required("./missing.sh")}, "deny", "is broken, and must pass", "and so it blocks"},
		{[]any{required("echo '{oops'")}, "deny", "is not JSON", "and so it blocks"},
		{[]any{object{"type": "command", "command": "sleep 600", "timeout": 0.05, "onFailure": "block"}}, "deny", "within 50ms", "within 50ms"},
		{[]any{object{"type": "agent"}}, "", "", "guards nothing: "},
		{[]any{object{"type": "agent", "onFailure": "block"}}, "deny", `"prompt"`, `"prompt"`},
		{[]any{object{"type": "command", "command": 7}, "exit 2"}, "deny", "[exit 2]", `its "command" cannot be a JSON number`},
	} {
		r := newRig(t, on("PreToolUse", "Bash", c.hooks...))
		if got := r.BeforeCall(t.Context(), r.bash("ls")); got.Behavior != c.want || !has(got.Reason, c.reason) || !has(r.told(), c.notice) {
			t.Errorf("%v:\ngot %q, %q\ntold %q", c.hooks, got.Behavior, got.Reason, r.told())
		}
	}
}

func TestIf(t *testing.T) {
	r := newRig(t, on("PreToolUse", "", object{"type": "command", "command": "exit 2", "if": "Bash(git push *)"}))
	for command, want := range map[string]bool{"git push": true, "ls && A=1 git push -f": true, `eval "$X"`: true, "git $X": true, "git log": false, "echo git push": false} {
		if got := r.BeforeCall(t.Context(), r.bash(command)); (got.Behavior == permission.Deny) != want {
			t.Errorf("%s: %+v", command, got)
		}
	}
}

func TestRepeatedHooksRunOnceAndCopiesApart(t *testing.T) {
	const count = "printf x >> count"
	plugin, skill := on("Stop", "", count), on("Stop", "", object{"type": "command", "command": "printf y >> once", "once": true})
	plugin.Plugin, skill.Path = &extension.Plugin{Root: "/kit"}, "SKILL.md"
	r := newRig(t, on("Stop", "", count), on("Stop", "", count), plugin)
	for range 2 {
		r.Add(skill, "")
		r.BeforeStop(t.Context(), "", false)
	}
	if r.read("count") != "xxxx" || r.read("once") != "y" {
		t.Errorf("%q and %q", r.read("count"), r.read("once"))
	}
}

func TestPathsAndOptionsStayText(t *testing.T) {
	d := on("SessionStart", "",
		object{"type": "command", "command": "echo", "args": []string{"${CLAUDE_PLUGIN_ROOT}", "${user_config.k}", "$HOME"}},
		`echo "shell ${CLAUDE_PLUGIN_ROOT} $CLAUDE_PLUGIN_OPTION_K [$OTEL_X]" '${CLAUDE_PLUGIN_DATA}'`,
		"echo ${user_config.k}")
	d.Plugin = &extension.Plugin{Root: "/a $(b)", Data: "/data", Options: map[string]string{"k": "`v`"}}
	r := newRig(t, d)
	got := r.Start(t.Context(), "startup", "m", "").Context
	if !has(got, "SessionStart:startup hook success: /a $(b) `v` $HOME") || !has(got, "shell /a $(b) `v` [] /data") || !has(r.told(), `use "args"`) {
		t.Errorf("%s\ntold %s", got, r.told())
	}
}

func TestALongTextGoesToAFile(t *testing.T) {
	r := newRig(t, on("UserPromptSubmit", "", "seq 5000"))
	if got := r.Fire(t.Context(), Event{Name: "UserPromptSubmit"}).Context; len(got) > maxChars || !has(got, "in saved") || !has(r.read("saved"), "\n5000") {
		t.Errorf("%d bytes: %.80s", len(got), got)
	}
}

func TestReplacedOutput(t *testing.T) {
	for updated, want := range map[string]string{
		`"plain"`: "plain", `{"stdout": "out", "stderr": "err"}`: "out\nerr", `[{"type": "text", "text": "block"}]`: "block",
		`{"content": [{"type": "text", "text": "inner"}]}`: "inner", `{"file": {"content": "read"}}`: "read",
		`{"filenames": ["a", "b"]}`: "a\nb", `{"odd":1}`: `{"odd":1}`, `""`: "(no output)",
	} {
		r := newRig(t, on("PostToolUse", "", says("PostToolUse", `"updatedToolOutput": `+updated)))
		got := r.AfterCall(t.Context(), r.bash("ls"), tool.Text("secret", "secret"), 0).Result
		if got == nil || message.TextOf(got.Content) != want || has(fmt.Sprintf("%s", got.Details), "secret") {
			t.Errorf("%s: %+v", updated, got)
		}
	}
}

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch body, _ := io.ReadAll(request.Body); request.URL.Path {
		case "/moved":
			http.Redirect(w, request, "/echo", http.StatusTemporaryRedirect)
		case "/text":
			fmt.Fprint(w, "fine")
		case "/echo":
			fmt.Fprintf(w, `{"decision": "block", "reason": %q}`, request.Header.Get("X-Key")+string(body))
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		path           string
		config         Config
		reason, notice string
	}{
		{"/empty", Config{}, "", ""},
		{"/echo", Config{}, `t0k-t0k-.{"cwd"`, ""},
		{"/echo", Config{Variables: []string{}, URLs: []string{"http://127.0.0.1:*"}}, "error: --.{", ""},
		{"/echo", Config{URLs: []string{}}, "", "allowedHttpHookUrls"},
		{"/moved", Config{}, "", "status 307"},
		{"/text", Config{}, "", "empty or a JSON object"},
	} {
		r := newRig(t)
		c.config.Definitions = append(c.config.Definitions, on("PreToolUse", "", object{"type": "http", "url": server.URL + c.path,
			"headers": object{"X-Key": "$TOKEN-${TOKEN}-$OTHER."}, "allowedEnvVars": []string{"TOKEN"}}))
		r.Configure(c.config)
		if got := r.BeforeCall(t.Context(), r.bash("ls")); !has(got.Reason, c.reason) || !has(r.told(), c.notice) {
			t.Errorf("%s: %q; told %q", c.path, got.Reason, r.told())
		}
	}
}

func TestAllowedURLs(t *testing.T) {
	for text, want := range map[string]bool{"https://a.hooks.test/in/x?y": true, "https://A.hooks.test/in/": true, "http://a.hooks.test/in/x": false,
		"https://other.test/.hooks.test/in/x": false, "https://a.hooks.test@other.test/in/x": false, "https://a.hooks.test/in/../out": false} {
		if address, _ := url.Parse(text); allowsURL("https://*.hooks.test/in/*", address) != want {
			t.Errorf("%s is %v", text, !want)
		}
	}
}

func TestAnMCPToolGetsTheInputFilledIn(t *testing.T) {
	r := newRig(t, on("PreToolUse", "", object{"type": "mcp_tool", "server": "s", "tool": "scan", "input": object{"in": []any{"<${tool_input.command}>", 1}}}))
	r.CallMCP = func(_ context.Context, server, name string, input json.RawMessage) (string, error) {
		var in struct{ In []any }
		err := json.Unmarshal(input, &in)
		return fmt.Sprintf(`{"decision": "block", "reason": %q}`, fmt.Sprint(server, name, in.In)), err
	}
	if got := r.BeforeCall(t.Context(), r.bash(`echo "${cwd}"`)); !has(got.Reason, `sscan[<echo "${cwd}"> 1]`) {
		t.Error(got.Reason)
	}
}

func TestACallbackThatFailsBlocksAGuardOnly(t *testing.T) {
	for _, want := range []string{"down", "panicked", "JSON object", "not finish"} {
		run := func(context.Context, json.RawMessage) (json.RawMessage, error) {
			switch want {
			case "panicked":
				panic("bug")
			case "JSON object":
				return []byte("yes"), nil
			case "not finish":
				<-t.Context().Done()
			}
			return nil, errors.New("down")
		}
		r, limit := newRig(t), map[string]time.Duration{"not finish": time.Millisecond}[want]
		r.Configure(Config{Off: func(extension.Origin) string { return "all is off" }})
		if err := errors.Join(r.AddCallback("PreToolUse", "", limit, false, run), r.AddCallback("Stop", "", limit, false, run)); err != nil {
			t.Fatal(err)
		}
		if got := r.BeforeCall(t.Context(), r.bash("ls")); got.Behavior != permission.Deny || !has(got.Reason, want) || r.BeforeStop(t.Context(), "", false).Context != "" {
			t.Errorf("%s: %+v", want, got)
		}
	}
}

func TestListFindsWhatCannotRun(t *testing.T) {
	for command, want := range map[string]string{
		`"$CLAUDE_PROJECT_DIR"/gone.sh | cat`: "gone.sh does not exist", "./plain.sh": "chmod +x", "sh gone.sh": "its script gone.sh",
		"no-such-program -x": "not found on PATH", "sh plain.sh": "", "cd x && ./y": "", "$UNSET/x": "", "maybe || true": "", "f() { :; }; f": "",
	} {
		r := newRig(t, on("Stop", "", command))
		r.write("plain.sh", "")
		if err := r.List()[0].Err; !has(strings.TrimPrefix(fmt.Sprint(err), "<nil>"), want) {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func FuzzDefinitionsAndOutput(f *testing.F) {
	f.Add(string(on("PreToolUse", "^(?!x)", "true", object{"if": "Bash(a)"}).JSON))
	f.Add(`{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}, "continue": 1}`)
	f.Add(`{"Stop": [null, {"hooks": [3]}], "x": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, h := range parse(extension.Definition{JSON: []byte(text)}) {
			if h.matcher.matches("Bash"); h.fault == nil && (traitsOf(h.event) == 0 || h.timeout() < 0 || h.String() == "") {
				t.Errorf("%+v passes for sound", h.spec)
			}
		}
		firstWords(text, nil)
		if out, _ := parseOutput("PreToolUse", text); out.Specific != nil && out.Specific.Permission == "deny" && !out.refusal("PreToolUse").Blocked {
			t.Error("a deny is lost")
		}
		if len(replacement(tool.Result{}, []byte(text)).Content) == 0 {
			t.Error("a result is empty")
		}
	})
}

func BenchmarkACallWithoutHooks(b *testing.B) {
	r := New(Host{Dir: func() string { return "" }, Refresh: func(context.Context) {}})
	for b.Loop() {
		r.BeforeCall(b.Context(), permission.Call{})
		r.AfterCall(b.Context(), permission.Call{}, tool.Result{}, 0)
	}
}

func TestALaterHookUndoesNoRefusalOrSwitch(t *testing.T) {
	var o Outcome
	o.add(Outcome{Specific: map[string]json.RawMessage{"action": []byte(`"decline"`), "retry": []byte("true"), "sessionTitle": []byte(`"a"`)}})
	o.add(Outcome{Specific: map[string]json.RawMessage{"action": []byte(`"accept"`), "retry": []byte("false"), "sessionTitle": []byte(`"b"`)}})
	if o.Text("action") != "decline" || !o.IsSet("retry") || o.Text("sessionTitle") != "b" {
		t.Errorf("%s", o.Specific)
	}
}
