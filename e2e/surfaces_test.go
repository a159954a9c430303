package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// A surface runs a task under some rules, and refuses every question.
type surface func(w *world, s script, allowed, denied string) *scripted.Model

const taskPrompt = "Mend @notes.txt and check it."

func viaHeadless(w *world, s script, allowed, denied string) *scripted.Model {
	return w.exec(s, "-p", taskPrompt, "--allowedTools", allowed, "--disallowedTools", denied).ok().model
}

func viaGo(hasUser bool) surface {
	return func(w *world, s script, allowed, denied string) *scripted.Model {
		model := w.prepare(s).model
		session := must(rein.Open(w.t.Context(), rein.Options{Dir: w.project, Env: w.environ(model.URL), AskUser: hasUser,
			AllowedTools: []string{allowed}, DisallowedTools: []string{denied}}))(w.t)
		defer session.Close()
		for e := range session.Send(w.t.Context(), taskPrompt) {
			if question, ok := e.(rein.Question); ok {
				question.Answer(rein.Answer{})
			}
		}
		return model
	}
}

func viaStreamJSON(flags ...string) surface {
	return func(w *world, s script, allowed, denied string) *scripted.Model {
		r := w.prepare(s, append([]string{"--input-format", "stream-json", "--output-format", "stream-json", "--allowedTools", allowed, "--disallowedTools", denied}, flags...)...)
		r.cmd.Stdout = nil
		stdin, lines := must(r.cmd.StdinPipe())(w.t), bufio.NewScanner(must(r.cmd.StdoutPipe())(w.t))
		r.start()
		fmt.Fprintf(stdin, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", taskPrompt)
		for lines.Scan() {
			switch m := gjson.Parse(lines.Text()); m.Get("type").Str {
			case "control_request":
				fmt.Fprintf(stdin, `{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{"behavior":"deny"}}}`+"\n", m.Get("request_id").Raw)
			case "result":
				stdin.Close()
			}
		}
		return r.wait().ok().model
	}
}

func viaACP(w *world, s script, allowed, denied string) *scripted.Model {
	e := w.editor(s, bufferClient, "--allowedTools", allowed, "--disallowedTools", denied).will("reject")
	e.say(e.open(), taskPrompt)
	e.leave()
	return e.model
}

// conversation runs the task in a fresh copy of the project, and returns each request as it was sent.
func conversation(w *world, run surface, s script, denied string) (requests []string) {
	w.sh("git checkout -q . && git clean -qfd && rm -rf ~/.claude")
	model := run(w, s, "Edit,Bash(sh check.sh)", denied)
	for _, request := range model.Requests() {
		requests = append(requests, string(request.Raw))
	}
	if len(requests) != len(s) || len(model.Faults()) > 0 || w.read("a.txt") != "new\n" || !w.exists("notes.txt") {
		w.t.Fatalf("after %d requests, with the faults %q, the file holds %q", len(requests), model.Faults(), w.read("a.txt"))
	}
	return requests
}

func TestEverySurfaceSendsTheSameConversation(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "Be brief.")
	w.write("notes.txt", "a.txt is out of date.")
	w.write("a.txt", "old\n")
	w.write("check.sh", "grep new a.txt")
	w.commit()
	task := script{{scripted.Think("Hm."), scripted.Say("Looking."), read("a.txt")}, {editOld("new")}, {bash("sh check.sh")}, {bash("rm notes.txt")}, {scripted.Say("Done.")}}
	compare := func(name string, got, want []string) {
		for i := range want {
			at := 0
			for at < min(len(got[i]), len(want[i])) && got[i][at] == want[i][at] {
				at++
			}
			if got[i] != want[i] {
				t.Fatalf("%s: request %d has\n%.400s\nin place of\n%.400s", name, i+1, got[i][max(at-100, 0):], want[i][max(at-100, 0):])
			}
		}
	}
	const rule, noRule = "Bash(rm *)", "Bash(unused)"
	hosted := viaStreamJSON("--permission-prompt-tool", "stdio")

	alone := conversation(w, viaHeadless, task, rule)
	compare("the Go SDK", conversation(w, viaGo(false), task, rule), alone)
	compare("stream-json", conversation(w, viaStreamJSON(), task, rule), alone)
	compare("ACP", withoutUserTools(conversation(w, viaACP, task, rule)), withoutUserTools(alone))

	asked := conversation(w, viaGo(true), task, noRule)
	contains(t, asked[len(asked)-1], "the user refused it")
	compare("stream-json with a user", conversation(w, hosted, task, noRule), asked)
	compare("ACP with a user", conversation(w, viaACP, task, noRule), asked)
}

// withoutUserTools removes the one inherent difference: the tools that need someone to answer.
func withoutUserTools(requests []string) (bare []string) {
	for _, request := range requests {
		var body object
		_ = json.Unmarshal([]byte(request), &body) // The model has taken it.
		body["tools"] = slices.DeleteFunc(body["tools"].([]any), func(tool any) bool {
			return slices.Contains([]string{"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"}, tool.(object)["name"].(string))
		})
		data, _ := json.Marshal(body)
		bare = append(bare, string(data))
	}
	return bare
}
