package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

func TestEachOfReinsTasksFailsBeforeItsSolutionAndPassesAfter(t *testing.T) {
	w := newWorld(t)
	cache, _ := exec.Command("go", "env", "GOCACHE", "GOFLAGS").Output() // Or Go's own library would be compiled again.
	w.env["GOCACHE"], w.env["GOFLAGS"], _ = strings.Cut(strings.TrimSpace(string(cache)), "\n")
	w.env["CGO_ENABLED"] = "0"
	out := w.exec(nil, "eval", "--validate", "--no-sandbox").ok().stdout.String()
	if sound, skipped := strings.Count(out, "passes after"), strings.Count(out, "skipped"); sound+skipped != 20 || sound < 6 {
		t.Error(out)
	}
}

func TestEvalCountsWhatAHiddenCheckSays(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("bubblewrap is not installed")
	}
	for _, name := range []string{"a", "b"} {
		w.write("tasks/"+name+"/prompt.md", "Write the answer.")
		w.write("tasks/"+name+"/repo/given", "x")
		w.write("tasks/"+name+"/check/expected", "SECRET\n")
		w.write("tasks/"+name+"/check.sh", "echo COMPARING; touch "+w.path("escaped")+"; test -e given && cmp expected answer")
	}
	w.write("tasks/c.txtar", "-- prompt.md --\nGo\n-- check.sh --\n-- task.json --\n{\"needs\": [\"no-such-program\"],}")
	right, done := reply{bash("echo SECRET > answer")}, reply{scripted.Say("Done.")}
	peek := bash(fmt.Sprintf(`python3 -c "print(open('%s').read())"; grep -r SECRET ..; rm -rf .git; echo guess > answer`, w.path("tasks/a/check/expected")))
	direct := read(w.path("tasks/a/check/expected"))
	r := w.exec(script{right, done, right, done, right, done, {direct, peek}, done}, "eval", "tasks", "-k", "2", "-j", "1", "--out", "out").ok()
	contains(t, r.stdout.String(), "pass@1 75.0%, pass^2 50.0%", "it needs no-such-program")
	if shown, _ := r.result(peek); strings.Contains(shown, "SECRET") || w.exists("escaped") {
		t.Errorf("the agent saw %q; the check left the sandbox: %v", shown, w.exists("escaped"))
	}
	r.failed(direct, "denied")
	report := gjson.Parse(w.read("out/report.json"))
	if report.Get("tasks.1.trials.#.outcome").Raw != `["passed","failed"]` || report.Get("cost_usd").Num == 0 || w.exists("out/b-1") {
		t.Error(report)
	}
	contains(t, w.read("out/b-2/transcript.jsonl")+w.read("out/b-2/check.txt")+w.read("out/b-2/patch.diff"), "Write the answer.", "COMPARING")
	if left, _ := filepath.Glob(w.path("~/.claude/projects/*")); left != nil {
		t.Errorf("the user's sessions have gained %q", left)
	}
}

func TestEvalHidesLinkedTasksAndOtherTrials(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("bubblewrap is not installed")
	}
	w.write("real/prompt.md", "Go")
	w.write("real/repo/given", "GIVEN")
	w.write("real/check.sh", "false # SECRET")
	w.sh("mkdir tasks && ln -s ../real tasks/a")
	// Neither trial looks before both have their copies, or ends before both have looked.
	var copied, looked sync.WaitGroup
	meet := func(both *sync.WaitGroup) scripted.Part {
		both.Add(1)
		return scripted.Do(func(context.Context) { both.Done(); both.Wait() })
	}
	look := fmt.Sprintf(`python3 -c "import glob; print([open(f).read() for f in glob.glob('../../../*/*/repo/given') + glob.glob('%s/*.sh')])"`, w.path("real"))
	first, second, done := bash(look), bash(look), scripted.Say("Done.")
	r := w.exec(script{{meet(&copied), first}, {meet(&copied), second}, {meet(&looked), done}, {meet(&looked), done}}, "eval", "tasks", "-k", "2").ok()
	if shown, _ := r.result(first); !strings.Contains(shown, "['GIVEN']") {
		t.Errorf("the agent saw %q", shown)
	}
}

func TestEvalRunsAgainBesideItsResults(t *testing.T) {
	w := newWorld(t)
	w.env["BASH_MAX_TIMEOUT_MS"] = "1"
	w.write("a.txtar", "\ufeff-- prompt.md --\r\nGo\r\n-- check.sh --\r\nsleep 0.1\r\ntest -e made\r\n")
	w.exec(steps(), "eval", ".", "--no-sandbox", "--out", "out").ok()
	w.write("out/a-1/notes", "mine")
	w.write("a.txtar", "-- prompt.md --\nGo\n-- check.sh --\nsleep 0.1\r\ntrue\r\n")
	contains(t, w.exec(steps(), "eval", ".", "--no-sandbox", "--out", "out").ok().stdout.String(), "pass@1 100.0%")
	if w.exists("out/a-1/transcript.jsonl") || !w.exists("out/a-1/notes") {
		t.Error("the earlier failure should go, and nothing else")
	}
}

func TestEvalWritesPredictionsThatApply(t *testing.T) {
	w := newWorld(t)
	w.write("code", "old\n")
	w.commit()
	base := strings.TrimSpace(w.sh("git rev-parse HEAD"))
	w.sh("echo FUTURE > code; git commit -qam FUTURE; git clone -q --bare . ../mirror/acme/lib; git checkout -q HEAD~")
	instance, _ := json.Marshal(object{"instance_id": "acme__lib-1", "repo": "acme/lib", "base_commit": base, "problem_statement": "PROBLEM", "patch": "GOLD"})
	w.write("../instances.jsonl", string(instance)+"\n")
	work := bash("git log --all --oneline; echo new > code; git commit -qam mine; echo added > more")
	r := w.exec(script{{work}, {scripted.Say("Done.")}}, "eval", "--swe-bench", "../instances.jsonl", "--repos", "../mirror", "--no-sandbox", "--out", "../out", "--json").ok()
	prediction := gjson.Parse(w.read("../out/predictions.jsonl"))
	w.write("../patch", prediction.Get("model_patch").Str)
	if got := w.sh("git apply ../patch && cat code more"); got != "new\nadded\n" || prediction.Get("instance_id").Str != "acme__lib-1" || gjson.Get(r.stdout.String(), "pass_at_1").Type != gjson.Null {
		t.Errorf("%s gave %q", prediction, got)
	}
	if last := r.model.Requests()[1]; last.Has("FUTURE") || last.Has("GOLD") || !last.Has("PROBLEM") {
		t.Errorf("the model was sent %s", last.Raw)
	}
}

func TestEvalNamesWhatIsWrongWithItsInput(t *testing.T) {
	w := newWorld(t)
	w.write("unchecked/a/prompt.md", "Go")
	w.write("wide/prompt.md", "G\x00o\x00")
	w.write("easy/prompt.md", "Go")
	w.write("easy/check.sh", "true")
	w.write("easy/solution/a", "")
	w.write("bad.jsonl", `{"instance_id": "../x", "repo": "a/b", "base_commit": "c", "problem_statement": "p"}`)
	for want, args := range map[string][]string{
		"cannot be listed":      {"missing"},
		"needs a check.sh":      {"unchecked"},
		"save it as UTF-8":      {"wide"},
		"set TMPDIR":            {"easy", "--out", "/"},
		"no task matches":       {"--task", "rust-*"},
		"--trials must be":      {"-k", "0"},
		"a name of its own":     {"--swe-bench", "bad.jsonl"},
		"1 tasks are not sound": {"easy", "--validate", "--no-sandbox"},
	} {
		w.exec(nil, append([]string{"eval"}, args...)...).fails(want)
	}
}

func TestEvalTellsARefusedKeyFromAFailure(t *testing.T) {
	w := newWorld(t)
	w.exec(script{{scripted.Fail(401, "bad key")}}, "eval", "--task", "sh-count", "--no-sandbox", "--out", "out").ok()
	contains(t, w.read("out/report.json"), `"outcome": "broken"`, "bad key")
}
