package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// An sdkWorld runs the scenarios of a program in testdata/sdk. docs/testing.md says how to run these tests.
type sdkWorld struct {
	*world
	runner, program string
}

// eachSDK runs a test with the TypeScript Agent SDK and with the Python one.
func eachSDK(t *testing.T, test func(*testing.T, sdkWorld)) {
	t.Parallel()
	for _, sdk := range []struct{ runner, program, variable, seenAs string }{
		{"node", "client.mjs", "REIN_TEST_PEERS", "REIN_TEST_PEERS"},
		{"python3", "client.py", "REIN_TEST_PYTHON_PEERS", "PYTHONPATH"},
	} {
		t.Run(sdk.runner, func(t *testing.T) {
			packages := os.Getenv(sdk.variable)
			if packages == "" {
				t.Skip(sdk.variable + " is not set")
			}
			runner, err := exec.LookPath(sdk.runner)
			if err != nil {
				t.Fatal(err)
			}
			program, err := filepath.Abs("testdata/sdk/" + sdk.program)
			if err != nil {
				t.Fatal(err)
			}
			w := newWorld(t)
			w.env["REIN"], w.env[sdk.seenAs] = binary, packages
			test(t, sdkWorld{w, runner, program})
		})
	}
}

// play runs a scenario to the end of the script, and compares what the program has found.
func (w sdkWorld) play(scenario string, s script, want string) *run {
	w.t.Helper()
	r := w.prepare(s, w.program, scenario)
	r.cmd.Path, r.cmd.Args[0] = w.runner, w.runner
	if got := r.start().wait().ok().messages(); !reflect.DeepEqual(got, jsonLines(w.t, strings.ReplaceAll(want, "\n", ""))) {
		w.t.Errorf("got  %swant %s\nstderr: %s", &r.stdout, want, &r.stderr)
	}
	return r
}

func TestPeersSDKsRunOnePrompt(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		w.write("a", "body-a")
		call := read("a")
		r := w.play("oneShot", script{{scripted.Think("Hm."), call}, {scripted.Say("It says a.")}},
			`{"answer": "It says a.", "turns": 2, "priced": true, "streamed": "It says a.", "thought": "Hm.", "called": "Read"}`)
		if r.succeeded(call, "body-a"); len(r.model.Requests()[0].System) > 0 || r.stderr.Len() > 0 {
			t.Errorf("the system prompt is %q; stderr: %s", r.model.Requests()[0].System.Text(), &r.stderr)
		}
	})
}

func TestPeersSDKsServeToolsQuestionsAndHooks(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		add, again, fail := scripted.Call("mcp__calc__add", "a", 2, "b", 3), scripted.Call("mcp__calc__add", "a", 4, "b", 3), scripted.Call("mcp__calc__fail")
		refused, hooked := bash("touch refused"), write("hooked", "x")
		choice := scripted.Call("AskUserQuestion", "questions", []object{{"question": "Which?", "header": "Pick", "options": []object{{"label": "A"}, {"label": "B"}}}})
		r := w.play("callbacks", steps(add, again, fail, refused, bash("touch asked"), hooked, choice), `{
			"asked": ["mcp__calc__add", "touch refused", "touch asked", "AskUserQuestion"],
			"heard": ["UserPromptSubmit", "PostToolUse", "PreToolUse", "Stop"], "denied": ["Bash", "Write"]}`)
		r.succeeded(add, "sum=5")
		r.succeeded(again, "sum=7")
		r.failed(fail, "it broke")
		r.failed(refused, "NOT THAT")
		r.failed(hooked, "NO WRITING")
		r.succeeded(choice, `"Which?"="B"`)
		if files := w.sh("ls"); files != "replaced\n" || !r.model.Requests()[0].Has("FROM THE HOOK") {
			t.Errorf("made %q, and sent %s", files, r.model.Requests()[0].Raw)
		}
	})
}

func TestPeersSDKsControlAConversation(t *testing.T) {
	eachSDK(t, func(_ *testing.T, w sdkWorld) {
		add := scripted.Call("mcp__calc__add", "a", 1, "b", 1)
		w.play("conversation", append(steps(bash("printf x > made")), reply{bash("sleep 300")}, reply{add}, reply{scripted.Say("Two.")}), `{
			"commands": true, "made": "x", "left": false, "server": ["connected", "1.2.3", "add", "fail", "disabled"], "context": true,
			"interrupted": "error_during_execution", "model": "claude-haiku-5-5", "answer": "Two."}`).succeeded(add, "sum=2")
	})
}

func TestPeersSDKsChangeSettingsAndReadResources(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		if w.runner != "node" {
			t.Skip("only the TypeScript SDK has these methods")
		}
		w.write("a", "old")
		w.env["APP"] = appServer(t)
		w.play("liveSettings", steps(bash("touch b"), write(w.path("a"), "new")),
			`{"refused": true, "denied": ["Bash"], "a": "new", "page": "<p>Hi</p>", "receipt": {"still_queued": []}}`)
	})
}

func TestPeersSDKsResumeForkAndStoreSessions(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		done := reply{scripted.Say("Done.")}
		sent := w.play("sessions", script{done, done, done, done, done},
			`{"sameID": [true, false, true], "stored": [["prompt-one", "prompt-two"], ["prompt-one", "prompt-three"]]}`).model.Requests()
		has(t, sent[1], []string{"prompt-one", "prompt-two"})
		has(t, sent[2], []string{"prompt-one", "prompt-three"}, "prompt-two")
		has(t, sent[4], []string{"prompt-four", "prompt-five"}, "prompt-one")
	})
}

func TestPeersSDKsGetStructuredOutput(t *testing.T) {
	eachSDK(t, func(_ *testing.T, w sdkWorld) {
		wrong := output(`{"n": "many", "mail": "a@example.com"}`)
		w.play("structured", script{{wrong}, {output(`{"n": 3, "mail": "a@example.com"}`)}}, `{"output": {"n": 3, "mail": "a@example.com"}}`).failed(wrong, "many")
	})
}

func TestPeersSDKsDefineAgents(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		delegate := scripted.Call("Agent", "subagent_type", "counter", "description", "Count", "prompt", "Count them.")
		r := w.play("agents", script{{delegate}, {bash("touch counted")}, {scripted.Say("Three.")}, {scripted.Say("Done.")}}, `{"fromAgent": true, "nested": ["Bash"], "answer": "Done."}`)
		r.succeeded(delegate, "Three.")
		contains(t, r.model.Requests()[1].System.Text(), "YOU COUNT")
	})
}

func TestPeersSDKsStopJobsAndRunCommands(t *testing.T) {
	eachSDK(t, func(_ *testing.T, w sdkWorld) {
		w.play("jobs", append(steps(bash("sleep 300", "run_in_background", true)), reply{scripted.Say("<summary>the-gist</summary>")}), `{"status": "stopped", "compacted": true}`)
	})
}

func TestPeersSDKsServeThePermissionTool(t *testing.T) {
	eachSDK(t, func(_ *testing.T, w sdkWorld) {
		allowed, refused := bash("touch a"), bash("touch b")
		r := w.play("permissionTool", steps(allowed, refused), `{"denied": ["touch b"]}`)
		r.succeeded(allowed)
		r.failed(refused, "ONLY A")
	})
}

func TestPeersSDKsReadAndCopyTranscripts(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		delegate := scripted.Call("Agent", "description", "Count", "prompt", "Count them.")
		r := w.play("storedByOthers", script{{scripted.Think("Hm."), delegate}, {scripted.Say("Three.")}, {scripted.Think("So."), scripted.Say("answer-one")}, {scripted.Say("Done.")}}, `{"agent": true, "title": "Renamed"}`)
		has(t, r.model.Requests()[3], []string{"prompt-one", "Three.", "answer-one", "prompt-two"})
	})
}

func TestPeersSDKsNameTheCauseOfAFailure(t *testing.T) {
	eachSDK(t, func(_ *testing.T, w sdkWorld) {
		w.play("failures", script{{read("a")}, {scripted.Fail(400, "NO CREDIT")}}, `{"named": [true, true, true]}`)
	})
}

func TestPeersSDKsPassTheirOptions(t *testing.T) {
	eachSDK(t, func(t *testing.T, w sdkWorld) {
		w.write("plugin/.claude-plugin/plugin.json", `{"name": "mine"}`)
		w.write("CLAUDE.md", "THE RULE")
		sent := w.play("everyOption", steps(), `{"tools": ["Read"], "mode": "dontAsk", "servers": [{"name": "broken", "status": "failed"}],
			"plugin": "mine", "id": "0b0e6c5e-7a4f-4a55-8d0c-6f1d6a1f7b11"}`).model.Requests()[0]
		contains(t, string(sent.Raw), "claude-opus", `"effort":"low"`, `"omitted"`, `"total":50000`, "THE ADDITION", "Esperanto", "THE RULE")
		if contains(t, w.read("debug.log"), "turn ended"); strings.Contains(sent.System.Text(), w.project) {
			t.Errorf("the system prompt is %s", sent.System.Text())
		}
	})
}
