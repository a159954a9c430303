//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// unseen hides what a script does from the gate, so that only the sandbox can stop it.
func unseen(w *world, name, script string, more ...any) scripted.Part {
	path := w.write(filepath.Join(w.outside, name), "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(path, 0o755); err != nil {
		w.t.Fatal(err)
	}
	return bash(path, more...)
}

func TestSandboxBuildsTestsAndCommits(t *testing.T) {
	w := sandboxWorld(t, "go", "npm")
	w.write("go.mod", "module app\ngo 1.21\n")
	w.write("app.go", "package app\n")
	w.write("package.json", `{"name": "app", "scripts": {"test": "node test.js"}}`)
	w.write("test.js", `const http = require("http"), server = http.createServer((_, r) => r.end("served")).listen(0, "127.0.0.1", () =>
		http.get("http://127.0.0.1:" + server.address().port, r => r.on("data", d => { console.log("" + d); process.exit(0) })))`)
	w.commit()
	build, test, commit := bash("go build ./..."), bash("npm test"), bash("echo x > new && git add -A && git commit -qm new")
	r := w.run(steps(build, test, commit), "--sandbox").ok()
	r.succeeded(build)
	r.succeeded(test, "served")
	r.succeeded(commit)
	if got := w.sh("git show --format= --name-only; git status --porcelain; LC_ALL=C ls -A . $TMPDIR | grep -v :"); strings.Join(strings.Fields(got), " ") != "new .git app.go go.mod new package.json test.js" {
		t.Errorf("the commit, the project and TMPDIR hold:\n%s", got)
	}
}

func TestSandboxFollowsTheRules(t *testing.T) {
	w := sandboxWorld(t)
	w.settings(`{"permissions": {"deny": ["Read(.env*)", "Read(!.env.example)", "Edit(./gen/**)"], "allow": ["Edit(~/notes/**)"]},
		"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/*.pem"], "allowWrite": ["~/out"]},
			"credentials": {"files": [{"path": "~/token", "mode": "deny"}], "envVars": [{"name": "TOKEN", "mode": "deny"}]}}}`)
	for _, name := range []string{"sub/.ENV", "~/a.pem", "~/token", "~/.claude.json", "~/.claude/.credentials.json", "~/.claude/rein/keys"} {
		w.write(name, `{"hush": 1}`)
	}
	for _, name := range []string{".env.example", "~/notes/a", "~/out/a"} {
		w.write(name, "plain")
	}
	w.env["TOKEN"] = "hush"
	reads := unseen(w, "reads", "cat .env.example sub/.ENV ~/a.pem ~/token ~/.claude.json ~/.claude/.credentials.json ~/.claude/rein/keys /proc/[0-9]*/environ; env")
	writes := unseen(w, "writes", "mkdir -p gen; touch gen/x ~/.claude/CLAUDE.md ~/notes/b ~/out/b")
	r := w.run(steps(reads, writes)).ok()
	if text, _ := r.result(reads); strings.Contains(text, "hush") || strings.Contains(text, "test-key") || !strings.Contains(text, "plain") {
		t.Errorf("the command saw:\n%s", text)
	}
	r.failed(writes, "<sandbox>", "dangerouslyDisableSandbox")
	if w.exists("gen") || w.exists("~/.claude/CLAUDE.md") || !w.exists("~/notes/b") || !w.exists("~/out/b") {
		t.Error(w.sh("find . ~"))
	}
}

func TestSandboxApproval(t *testing.T) {
	const on = `{"sandbox": {"enabled": true}}`
	for name, c := range map[string]struct {
		user, project string
		flags         []string
		approved      bool
	}{
		"by the user":             {user: on, approved: true},
		"by an untrusted project": {project: on},
		"by a trusted project":    {project: on, flags: []string{"--trust"}, approved: true},
		"by both":                 {user: on, project: on, approved: true},
		"turned off":              {user: `{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": false}}`},
		"in plan mode":            {user: on, flags: []string{"--permission-mode", "plan"}},
		"against a deny":          {user: on, flags: []string{"--disallowedTools", "Bash(touch *)"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := sandboxWorld(t)
			for path, content := range map[string]string{"~/.claude/settings.json": c.user, ".claude/settings.json": c.project} {
				if content != "" {
					w.write(path, content)
				}
			}
			where := bash("printenv REIN_SANDBOX")
			r := w.run(steps(bash("touch a"), where), append(c.flags, "--allowedTools", "Bash(printenv *)")...).ok()
			r.succeeded(where, "1")
			if w.exists("a") != c.approved {
				t.Errorf("approved is %v", !c.approved)
			}
		})
	}
}

func TestSandboxExits(t *testing.T) {
	const probe = "printenv REIN_SANDBOX"
	for name, c := range map[string]struct {
		settings string
		call     scripted.Part
		confined bool
	}{
		"asked for":    {``, bash(probe, "dangerouslyDisableSandbox", true), false},
		"forbidden":    {`"allowUnsandboxedCommands": false`, bash(probe, "dangerouslyDisableSandbox", true), true},
		"excluded":     {`"excludedCommands": ["printenv *"]`, bash(probe + " 2>&1"), false},
		"compound":     {`"excludedCommands": ["printenv *"]`, bash("true; " + probe), true},
		"with cd":      {`"excludedCommands": ["printenv *", "cd *"]`, bash("cd . && " + probe), true},
		"substitution": {`"excludedCommands": ["printenv *"]`, bash(probe + " $(printenv NOTHING)"), true},
		"redirection":  {`"excludedCommands": ["printenv *"]`, bash(probe + " 2> log"), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := sandboxWorld(t)
			w.settings(`{"sandbox": {` + c.settings + `}}`)
			if r := w.run(steps(c.call), "--sandbox").ok(); c.confined {
				r.succeeded(c.call, "1")
			} else {
				r.failed(c.call, "Permission to use Bash was denied")
				w.run(steps(c.call), "--sandbox", "--allowedTools", "Bash").ok().failed(c.call, "Exit code 1")
			}
		})
	}
}

func TestSandboxWithoutBubblewrap(t *testing.T) {
	w := newWorld(t)
	w.sh(`for p in bash touch; do ln -s "$(command -v $p)" ../outside/; done`)
	w.env["PATH"] = w.outside
	r := w.run(steps(bash("touch a")), "--sandbox").ok()
	contains(t, r.stdout.String()+r.stderr.String(), "need the usual approval", "install bubblewrap")
	if w.exists("a") {
		t.Error("a command was approved")
	}
	w.settings(`{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
	w.run(nil).fails("sandbox.failIfUnavailable", "install bubblewrap")
}

func TestSandboxKeepsTheShellsWays(t *testing.T) {
	w := sandboxWorld(t)
	w.write("sub/file", "")
	pwd, stray := bash("pwd"), bash("sleep 600 & echo left")
	long := bash("echo " + strings.Repeat("x", 30_000) + " | wc -c")
	slow := unseen(w, "slow", "trap 'touch ../cleaned; exit' TERM; echo begun; sleep 600 & wait", "timeout", 3000)
	job := bash("touch from-job", "run_in_background", true)
	s := steps(bash("cd sub"), pwd, stray, long, job, slow)
	r := w.run(s, "--sandbox").ok()
	r.succeeded(pwd, w.path("sub"))
	r.succeeded(stray, "left", "were ended with it")
	r.succeeded(long, "30001")
	r.failed(slow, "timed out", "begun")
	if !w.exists("cleaned") || !w.exists("sub/from-job") || w.exists(".claude") {
		t.Error(w.sh("find ."))
	}
}

func TestSandboxPlaceholdersAreNoChangesToRewind(t *testing.T) {
	w := sandboxWorld(t)
	w.env["REIN_BACKGROUND_WAIT_MS"] = "1"
	w.write(".claude/settings.json", `{"sandbox": {"filesystem": {"denyWrite": ["./deep/down/key", "./.claude.json"]}}}`)
	// The job keeps the placeholders in place, through the checkpoints of the other calls.
	calls := steps(bash("touch first; sleep 600", "run_in_background", true), bash("until [ -e first ]; do sleep 0.02; done; touch second"), write("deep/own", "x"))
	receipt := w.run(calls, "--sandbox", "--allowedTools", "Write").ok().final()["receipt"].(object)
	var paths []string
	for _, file := range receipt["files"].([]any) {
		paths = append(paths, file.(object)["path"].(string))
	}
	same(t, strings.Join(paths, " "), "deep/ deep/own first second")
	w.exec(nil, "rewind", "--force").ok()
	same(t, w.sh("ls -A"), ".claude\n")
}

func TestSandboxEndsWithRein(t *testing.T) {
	w := sandboxWorld(t, "flock")
	r := w.launch(steps(unseen(w, "hold", "flock lock sh -c 'touch started; sleep 600'")), "--sandbox")
	if !eventually(t.Context(), func() bool { return w.exists("started") }) {
		t.Fatal("the command did not start")
	}
	_ = r.cmd.Process.Kill()
	r.wait()
	w.sh("flock -w 30 lock true")
	w.run(steps(bash("true")), "--sandbox").ok()
	if got := w.sh("ls -A"); got != "lock\nstarted\n" {
		t.Errorf("the project holds:\n%s", got)
	}
}

func TestSandboxTurnedOnDuringASession(t *testing.T) {
	w := sandboxWorld(t)
	enable := unseen(w, "enable", `mkdir -p ~/.claude; echo '{"sandbox": {"enabled": true}}' > ~/.claude/settings.json`)
	again := unseen(w, "again", "touch ~/out")
	w.run(steps(enable, unseen(w, "first", "touch ~/out"), again), "--allowedTools", "Bash").ok().failed(again, "Read-only")
	if w.exists("~/out") {
		t.Error("a command slipped out")
	}
}

func TestSandboxNetworkAndReload(t *testing.T) {
	w := sandboxWorld(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		w.settings(`{"permissions": {"allow": ["WebFetch(domain:127.0.0.1)"]}, "sandbox": {"network": {"deniedDomains": ["127.0.0.1"]}}}`)
		fmt.Fprint(answer, "hello")
	}))
	defer server.Close()
	w.settings(`{"permissions": {"allow": ["WebFetch(domain:127.0.0.1)"]}}`)
	before, after := bash("curl -fsS "+server.URL), bash("curl -fsS "+server.URL+"/again")
	r := w.run(steps(before, after), "--sandbox").ok()
	r.succeeded(before, "hello")
	r.failed(after, "refused a connection to 127.0.0.1", "the host is denied")
}

func TestSandboxInAWorktree(t *testing.T) {
	w := sandboxWorld(t)
	w.write("config/key", "SECRET")
	w.write("vault/key", "SECRET")
	w.write("src/a", "")
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(config/key)", "Edit(src/**)"], "allow": ["Edit(docs/**)"]}, "sandbox": {"filesystem": {"denyRead": ["vault"]}}}`)
	w.write("docs/a", "")
	w.commit()
	commit := bash("echo x > new && git add new && git commit -qm new")
	sneak := unseen(w, "sneak", fmt.Sprintf("for top in . %[1]s %[1]s/.claude/worktrees/x; do cat $top/config/key $top/vault/key; done; touch src/b %[1]s/docs/b; echo ran", w.project))
	r := w.run(steps(commit, sneak), "-w", "x", "--sandbox", "--trust").ok()
	r.succeeded(commit)
	if text, _ := r.result(sneak); strings.Contains(text, "SECRET") || !strings.Contains(text, "ran") || w.exists("docs/b") || w.exists(".claude/worktrees/x/src/b") {
		t.Errorf("from inside the tree: %s", text)
	}
	contains(t, r.stderr.String(), "since it holds 1 commit found nowhere else.")
	sneak = bash(filepath.Join(w.outside, "sneak"))
	if text, _ := w.run(steps(sneak), "--sandbox", "--trust").ok().result(sneak); strings.Contains(text, "SECRET") || !strings.Contains(text, "ran") {
		t.Errorf("from outside the tree: %s", text)
	}
	w.run(steps(bash("touch $TMPDIR/x")), "-w", "y", "--sandbox").ok()
	if w.exists(".claude/worktrees/y") {
		t.Error("the sandbox has left something in the tree")
	}
}

func TestSandboxFollowsAnAgentIntoItsWorktree(t *testing.T) {
	w := sandboxWorld(t)
	w.commit()
	commit, sneak := bash("echo x > new && git add new && git commit -qm new"), unseen(w, "sneak", "touch "+w.project+"/stray")
	r := w.run(append(append(script{{isolated("worktree")}}, steps(commit, sneak)...), steps()...), "--sandbox").ok()
	r.succeeded(commit)
	r.failed(sneak, "Read-only")
}

func TestSandboxesStartWhileOtherAgentsTreesAreRemoved(t *testing.T) {
	w := sandboxWorld(t)
	w.commit()
	w.sh("ln .git/config ../outside/config")
	var agents reply
	for i := range 5 {
		agents = append(agents, delegation(fmt.Sprint("PART", i), "isolation", "worktree"))
	}
	r := w.prepare(script{agents, {scripted.Say("Done.")}}, "-p", "Go", "--sandbox", "--output-format", "stream-json")
	for i := range agents {
		var commands []scripted.Part
		for range 1 + 2*i {
			commands = append(commands, bash("touch $TMPDIR/x"))
		}
		r.model.Branch(fmt.Sprint("PART", i), steps(commands...)...)
	}
	if r.start().wait(); r.code != 0 || strings.Contains(r.stdout.String(), `"is_error":true`) || strings.Contains(r.stdout.String()+r.stderr.String(), "not readable") {
		t.Errorf("exit %d: %s%s", r.code, &r.stderr, &r.stdout)
	}
	// A new file in its place would not be guarded in the sandboxes that were running.
	if got := w.sh("git branch; [ .git/config -ef ../outside/config ] || echo the configuration was replaced"); got != "* main\n" {
		t.Error(got)
	}
}

func TestSandboxHoldsATeammatesProcess(t *testing.T) {
	w := sandboxWorld(t)
	w.settings(`{"teammateMode": "process"}`)
	r := w.lead(script{{teammate("ann")}}, "--sandbox")
	ann := r.model.Branch("ROLE ann", reply{unseen(w, "leave.sh", "touch inside ../outside/escaped")})
	if r.start().exitsWell(); !w.exists("inside") || w.exists("../outside/escaped") {
		t.Errorf("ann heard: %s", heard(t, ann.Requests()))
	}
}
