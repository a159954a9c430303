package e2e

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// inEachProtocol runs a test through Messages, Chat Completions and Responses,
// with a model that has the same price in each.
func inEachProtocol(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	for protocol, model := range map[string]string{"messages": "claude-sonnet-4-5", "chat": "openai-chat/claude-sonnet-4-5", "responses": "openai/claude-sonnet-4-5"} {
		t.Run(protocol, func(t *testing.T) {
			w := newWorld(t)
			w.env["ANTHROPIC_MODEL"] = model
			test(t, w)
		})
	}
}

// holdUntil holds a stream open until a file exists.
func holdUntil(w *world, name string) scripted.Part {
	return scripted.Do(func(ctx context.Context) {
		if !eventually(ctx, func() bool { return w.exists(name) }) {
			w.t.Errorf("%s did not appear while the model streamed", name)
		}
	})
}

// endsWith checks fields of the result, given as alternating names and values.
func endsWith(r *run, pairs ...any) {
	r.t.Helper()
	final := r.final()
	for i := 0; i < len(pairs); i += 2 {
		if name := pairs[i].(string); fmt.Sprint(final[name]) != fmt.Sprint(pairs[i+1]) {
			r.t.Errorf("%s is %v, want %v", name, final[name], pairs[i+1])
		}
	}
}

func madeRequests(r *run, want int) {
	r.t.Helper()
	if got := len(r.model.Requests()); got != want {
		r.t.Fatalf("%d requests, want %d\n%s%.2000s", got, want, &r.stderr, &r.stdout)
	}
}

func TestLoopFixesAFailingTest(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		source := w.write("age.sh", "adult=19\n")
		w.write("test.sh", ". ./age.sh; [ $adult = 18 ] && echo green || { echo red; exit 1; }\n")
		red, look, green := bash("sh test.sh"), read(source), bash("sh test.sh")
		edit := scripted.Call("Edit", "file_path", source, "old_string", "19", "new_string", "18")
		r := w.run(steps(red, look, edit, green), "--allowedTools", "Bash,Edit").ok()
		r.failed(red, "red")
		r.succeeded(look, "adult=19")
		r.succeeded(green, "green")
		endsWith(r, "result", "Done.", "terminal_reason", "completed", "stop_reason", "end_turn")
		var kinds []string
		for _, m := range r.messages("assistant", "user", "result") {
			kinds = append(kinds, m["type"].(string))
		}
		if got := strings.Join(kinds, " "); got != strings.Repeat("assistant user ", 4)+"assistant result" {
			t.Errorf("the messages are %s", got)
		}
	})
}

func TestLoopStartsCallsWhileTheModelStreams(t *testing.T) {
	inEachProtocol(t, func(_ *testing.T, w *world) {
		w.run(script{{bash("touch started"), holdUntil(w, "started"), scripted.Say("Still talking.")}, {scripted.Say("Done.")}}, "--allowedTools", "Bash").ok()
	})
}

func TestLoopOrdersWritesAndResults(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		calls := reply{bash("sleep 0.2; echo one >> log"), bash("echo two >> log"), read(w.path("log")), bash("cat log"), read(w.write("a", "x"))}
		r := w.run(script{calls, {scripted.Say("Done.")}}, "--allowedTools", "Bash").ok()
		r.succeeded(calls[2], "one", "two")
		r.succeeded(calls[3], "one\ntwo")
		sent, last := string(r.model.Requests()[1].Raw), 0
		for _, call := range calls {
			at := strings.LastIndex(sent, call.ID)
			if at < last {
				t.Errorf("the result of %s is out of order", call.ID)
			}
			last = at
		}
	})
}

// The first command never ends by itself, so the second must run beside it.
func TestLoopCancelsTheSiblingsOfAFailedCommand(t *testing.T) {
	inEachProtocol(t, func(_ *testing.T, w *world) {
		w.write("log", "")
		endless, failing := bash("tail -f log"), bash("cat missing")
		r := w.run(script{{endless, failing}, {scripted.Say("Done.")}}, "--allowedTools", "Bash").ok()
		r.failed(endless, "cancelled because")
		r.failed(failing, "missing")
	})
}

func TestLoopAnswersBadCalls(t *testing.T) {
	inEachProtocol(t, func(_ *testing.T, w *world) {
		unknown, invalid, broken := scripted.Call("functions.Teleport"), scripted.Call("Read", "wrong", 1), scripted.RawCall("Bash", `{"command": "ls`)
		quoted := scripted.Call("Read", "file_path", w.write("a", "first\nsecond\n"), "offset", "2", "limit", nil)
		r := w.run(script{{unknown, invalid, broken, quoted}, {scripted.Say("Done.")}}).ok()
		r.failed(unknown, "no tool named", "Bash")
		r.failed(invalid, "wrong", "file_path")
		r.failed(broken, "not a complete JSON object")
		r.succeeded(quoted, "second")
	})
}

func TestLoopSurvivesOneIDForEveryCall(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		call := bash("echo ran >> log")
		w.run(steps(call, call, call), "--allowedTools", "Bash").ok()
		if got := w.read("log"); got != "ran\nran\nran\n" {
			t.Errorf("the log is %q", got)
		}
	})
}

// Pitfall: calls that end with "stop" or an unknown reason, and calls that are claimed but not sent.
func TestLoopDecidesFromTheContent(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		first, second := read(w.write("a", "alpha")), read(w.write("b", "beta"))
		r := w.run(script{{first, scripted.Stop("end_turn")}, {second, scripted.Stop("novel")}, {scripted.Say("Done."), scripted.Stop("tool_use")}}).ok()
		r.succeeded(first, "alpha")
		r.succeeded(second, "beta")
		contains(t, fmt.Sprint(r.messages("notice")), "novel")
	})
}

func TestLoopStops(t *testing.T) {
	inEachProtocol(t, func(_ *testing.T, w *world) {
		var reads, failures script
		for range 9 {
			reads, failures = append(reads, reply{read(w.write("a", "x"))}), append(failures, reply{read(w.path("missing"))})
		}
		for _, c := range []struct {
			script   script
			flags    []string
			reason   string
			requests int
		}{
			{reads, []string{"--max-turns", "2"}, "max_turns", 2},
			{reads, []string{"--max-budget-usd", "0.0001"}, "budget_exhausted", 1},
			{failures, nil, "repeated_failure", 5},
			{script{{scripted.Say("I will n"), scripted.Stop("refusal")}}, nil, "refusal", 1},
			{script{{scripted.Fail(400, "prompt is too long: 9 tokens > 8 maximum")}}, nil, "prompt_too_long", 1},
		} {
			r := w.run(c.script, c.flags...).fails()
			endsWith(r, "terminal_reason", c.reason, "is_error", true)
			madeRequests(r, c.requests)
		}
	})
}

// Pitfall: the user interrupts before every result is stored.
func TestLoopAnswersEveryCallWhenInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGINT to send")
	}
	inEachProtocol(t, func(t *testing.T, w *world) {
		running, waiting := bash("touch started; sleep 60"), bash("touch never")
		r := w.launch(script{{running, waiting}}, "--allowedTools", "Bash")
		eventually(t.Context(), func() bool {
			paths, _ := os.ReadDir(w.path("~/.claude/projects"))
			return w.exists("started") && len(paths) > 0 && strings.Contains(w.read(w.transcript()), waiting.ID)
		})
		if err := r.cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if r.wait().code != 130 || w.exists("never") {
			t.Errorf("exit %d; the waiting call ran: %v", r.code, w.exists("never"))
		}
		contains(t, fmt.Sprint(jsonLines(t, w.read(w.transcript()), "user")), running.ID, waiting.ID, "interrupted by the user", "Not run")
	})
}

func TestLoopKeepsThePrefixAndReplaysThinking(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		w.commit()
		var s script
		for i := range 3 {
			s = append(s, reply{scripted.Think(fmt.Sprint("Thought ", i)), bash(fmt.Sprintf("mkdir d%d && cd d%[1]d", i))})
		}
		requests := w.run(append(s, reply{scripted.Say("Done.")}), "--allowedTools", "Bash").ok().model.Requests()
		for i, after := range requests[1:] {
			n := len(requests[i].Messages)
			if after.Prefix(n) != requests[i].Prefix(n) || !after.Has(fmt.Sprint("Thought ", i)) || after.Has("cache_control") == (after.Chat || after.Responses) {
				t.Errorf("request %d changed the prefix, lost a thought, or has the wrong cache marks", i+2)
			}
		}
	})
}

func TestLoopCountsTheCostOfEveryReply(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		r := w.run(script{{scripted.Say("Withdrawn"), scripted.Stop("max_tokens")}, {scripted.Say("Done.")}}).ok()
		var input float64
		for _, request := range r.model.Requests() {
			input += float64(len(request.Raw) / 4)
		}
		const output = 5 + 2 // As the scripted model counts the two replies.
		usage, cost := r.final()["usage"].(object), r.final()["total_cost_usd"].(float64)
		if usage["input_tokens"] != input || usage["output_tokens"] != float64(output) || math.Abs(cost-(input*3+output*15)/1e6) > 1e-9 {
			t.Errorf("%v for $%g, after %g tokens of input", usage, cost, input)
		}
	})
}
