package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

// peers returns a world and the node_modules that hold Claude Code, the Agent
// SDK and ccusage. docs/testing.md says how to run these tests.
func peers(t *testing.T) (w *world, modules, claude string) {
	t.Helper()
	if modules = os.Getenv("REIN_TEST_PEERS"); modules == "" {
		t.Skip("REIN_TEST_PEERS is not set")
	}
	found, _ := filepath.Glob(modules + "/@anthropic-ai/claude-agent-sdk-*/claude")
	if len(found) == 0 {
		t.Fatalf("there is no Claude Code in %s", modules)
	}
	w = newWorld(t)
	w.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	w.write("a", "body-a")
	w.write("b", "body-b")
	return w, modules, found[0]
}

// peer runs Claude Code.
func (w *world) peer(claude string, s script, args ...string) *run {
	w.t.Helper()
	r := w.prepare(s, append([]string{"--permission-mode", "default", "--allowedTools=Bash", "-p"}, args...)...)
	r.cmd.Path = claude
	return r.start().wait().ok()
}

func has(t *testing.T, request *scripted.Request, present []string, absent ...string) {
	t.Helper()
	for _, text := range append(present, absent...) {
		if want := !strings.Contains(strings.Join(absent, "\n"), text); request.Has(text) != want {
			t.Errorf("the request has %q: %v, want %v", text, !want, want)
		}
	}
}

func TestPeersReadOurSessions(t *testing.T) {
	w, modules, claude := peers(t)
	slowly := scripted.Pause(200 * time.Millisecond)
	results := []object{
		w.run(script{{scripted.Say("Looking."), read(w.path("a")), slowly, read(w.path("b")), slowly}, {scripted.Say("answer-one")}},
			"--session-id", sessionID, "--name", "ours").ok().final(),
		w.run(script{{scripted.Say("answer-rewound")}}, "-c").ok().final(),
	}
	w.exec(nil, "rewind").ok()

	var usage struct {
		Totals struct{ InputTokens, OutputTokens float64 }
	}
	if err := json.Unmarshal([]byte(w.sh(modules+"/.bin/ccusage claude daily --json --offline 2>/dev/null")), &usage); err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		usage.Totals.InputTokens -= result["usage"].(object)["input_tokens"].(float64)
		usage.Totals.OutputTokens -= result["usage"].(object)["output_tokens"].(float64)
	}
	if usage.Totals.InputTokens != 0 || usage.Totals.OutputTokens != 0 {
		t.Errorf("ccusage is off by %+v", usage.Totals)
	}

	w.write(w.outside+"/read.mjs", `import * as sdk from "`+modules+`/@anthropic-ai/claude-agent-sdk/sdk.mjs";
		const at = {dir: process.cwd()};
		console.log(JSON.stringify([await sdk.listSessions(at), await sdk.getSessionMessages("`+sessionID+`", at)]));`)
	listed := w.sh("node " + w.outside + "/read.mjs")
	if contains(t, listed, `"customTitle":"ours"`, `"firstPrompt":"Do the task."`, "body-a", "body-b", "answer-one"); strings.Contains(listed, "answer-rewound") {
		t.Error("the SDK shows what was rewound")
	}

	request := w.peer(claude, script{{scripted.Say("answer-claude")}}, "Next", "--resume", "ours").model.Requests()[0]
	has(t, request, []string{"body-a", "body-b", "answer-one"}, "answer-rewound")
	has(t, w.run(steps(), "-c").ok().model.Requests()[0], []string{"body-b", "answer-one", "answer-claude"}, "answer-rewound")
}

func TestPeersWriteSessionsThatWeResume(t *testing.T) {
	w, _, claude := peers(t)
	w.peer(claude, script{{scripted.Think("Hm."), read(w.path("a")), bash("sleep 0.3; echo body-$((1+1))"), read(w.path("b"))}, {scripted.Say("answer-one")}},
		"prompt-one", "--session-id", sessionID, "--name", "theirs")
	edit := scripted.Call("Edit", "file_path", "a", "old_string", "body", "new_string", "text")
	r := w.run(steps(edit), "--resume", "theirs", "--fork-session", "--allowedTools", "Edit").ok()
	has(t, r.model.Requests()[0], []string{"prompt-one", "body-a", "body-2", "body-b", "answer-one"}, "interrupted")
	r.succeeded(edit)

	w.sh("rm -r ~/.claude/projects")
	w.peer(claude, script{{read(w.path("a")), read(w.path("b"))}, {scripted.Say("answer-one")}}, "prompt-one", "--session-id", sessionID)
	w.peer(claude, script{{scripted.Say("answer-two")}}, "prompt-two", "--resume", sessionID)
	w.peer(claude, script{{scripted.Say("<summary>the-gist</summary>")}}, "/compact", "--resume", sessionID)
	w.peer(claude, script{{scripted.Say("answer-three")}}, "prompt-three", "--resume", sessionID)
	r = w.run(steps(), "--resume", sessionID).ok()
	if has(t, r.model.Requests()[0], []string{"the-gist", "answer-two", "prompt-three", "answer-three"}, "prompt-one", "answer-one"); r.stderr.Len() > 0 {
		t.Errorf("stderr: %s", &r.stderr)
	}
}
