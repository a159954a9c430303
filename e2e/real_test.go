package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestRealServer gives tasks to the model server at REIN_TEST_SERVER through
// both protocols. It checks what rein must get right whatever the model does,
// and only logs how well the model did. docs/testing.md says how to run it.
func TestRealServer(t *testing.T) {
	server := strings.TrimSuffix(strings.TrimRight(os.Getenv("REIN_TEST_SERVER"), "/"), "/v1")
	if server == "" {
		t.Skip("REIN_TEST_SERVER is not set")
	}
	id := cmp.Or(os.Getenv("REIN_TEST_MODEL"), "local")
	tasks := []struct {
		name, prompt, tools string
		solved              func(w *world, answer string) bool
	}{
		{"one_call", "Run the command `cat word.txt` with Bash and tell me the word.", "Bash",
			func(_ *world, answer string) bool { return strings.Contains(answer, "marzipan") }},
		{"failing_test", "The command `sh test.sh` fails. Run it, read sum.sh, and fix sum.sh so that it passes.", "Bash,Read,Edit",
			func(w *world, _ string) bool {
				return w.sh(". ./sum.sh 2>/dev/null; sum 2 3 2>/dev/null || true") == "5\n"
			}},
	}
	for _, task := range tasks {
		for protocol, model := range map[string]string{"chat": "openai-chat/" + id, "messages": "anthropic/" + id} {
			t.Run(task.name+"/"+protocol, func(t *testing.T) {
				w := newWorld(t)
				w.env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = cmp.Or(os.Getenv("REIN_TEST_OUTPUT_TOKENS"), "200")
				w.write("word.txt", "marzipan\n")
				w.write("sum.sh", "sum() { echo $(($1 - $2)); }\n")
				w.write("test.sh", ". ./sum.sh\n[ \"$(sum 2 3)\" = 5 ] || { echo 'sum 2 3 should be 5'; exit 1; }\n")

				// The model is real, so it gets only the commands that the task needs.
				r := &run{t: t, cmd: exec.CommandContext(t.Context(), binary, "-p", task.prompt, "--model", model, "--bare", "--max-turns", "4",
					"--system-prompt", "You are a coding agent. Use the tools.", "--output-format", "stream-json",
					"--tools", task.tools, "--allowedTools", "Bash(sh test.sh),Edit(sum.sh)")}
				r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = w.project, w.environ(server), &r.stdout, &r.stderr
				_ = r.start().cmd.Wait() // The exit code is checked against the result.
				checkRealRun(w, r)

				answer, _ := r.final()["result"].(string)
				t.Logf("solved: %v, ended: %v, usage: %v", task.solved(w, answer), r.final()["terminal_reason"], r.final()["usage"])
			})
		}
	}
}

func checkRealRun(w *world, r *run) {
	t, final := r.t, r.final()
	reason, _ := final["terminal_reason"].(string)
	if !slices.Contains([]string{"completed", "max_turns", "max_output_tokens", "repeated_failure"}, reason) {
		t.Errorf("the run ended with neither an answer nor a limit: %v\n%s", final, &r.stderr)
	}
	if code := r.cmd.ProcessState.ExitCode(); (code == 0) != (reason == "completed") || code > 1 {
		t.Errorf("exit %d after %s\n%s", code, reason, &r.stderr)
	}
	if usage := final["usage"].(object); usage["output_tokens"] == 0.0 || usage["input_tokens"] == 0.0 && usage["cache_read_input_tokens"] == 0.0 {
		t.Errorf("the usage was not counted: %v", usage)
	}
	var calls, results []string
	for _, m := range r.messages("assistant", "user") {
		for _, item := range m["message"].(object)["content"].([]any) {
			switch block := item.(object); block["type"] {
			case "tool_use":
				calls = append(calls, block["id"].(string))
				t.Logf("call: %v %v", block["name"], block["input"])
			case "tool_result":
				results = append(results, block["tool_use_id"].(string))
				t.Logf("result: %.200q", block["content"])
			case "text":
				t.Logf("%v: %.200q", m["type"], block["text"])
			}
		}
	}
	if slices.Sort(calls); !slices.Equal(calls, slices.Sorted(slices.Values(results))) {
		t.Errorf("the calls %v have the results %v", calls, results)
	}
	transcript := w.read(w.transcript())
	if len(jsonLines(t, transcript, "assistant")) == 0 {
		t.Error("the transcript holds no reply")
	}
	contains(t, transcript, calls...)
}
