//go:build unix

package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// farEnv is all the environment of a worker: another home, and no key.
func (w *world) farEnv() string {
	return fmt.Sprintf("env -i PATH=%q HOME=%s GIT_CONFIG_NOSYSTEM=1", os.Getenv("PATH"), w.outside)
}

// useWorker writes the user's settings, with more members if they are given.
func (w *world) useWorker(command string, seconds int, more ...string) {
	w.settings(fmt.Sprintf(`{%s"remote": {"command": %q, "program": %q, "timeoutSeconds": %d}}`, strings.Join(append(more, ""), ", "), command, binary, seconds))
}

func (w *world) workerFolders() []string {
	folders, _ := filepath.Glob(filepath.Join(w.outside, ".cache/rein/workers/*"))
	return folders
}

func (w *world) remoteBranch() string {
	w.t.Helper()
	branches := strings.Fields(w.sh("git branch --list 'remote-*' --format='%(refname:short)'"))
	if len(branches) != 1 {
		w.t.Fatalf("want one branch, have %v", branches)
	}
	return branches[0]
}

// A line is the network between rein and an sshd, which a test can cut or stall.
type line struct {
	stalled atomic.Bool
	mu      sync.Mutex
	ends    []net.Conn
}

func (l *line) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, end := range l.ends {
		end.Close()
	}
}

// carry drops what comes while the line is stalled, a hang-up included.
func (l *line) carry(to, from net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if !l.stalled.Load() {
			if _, _ = to.Write(buffer[:n]); err != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

func listen(t *testing.T, serve func(*net.TCPConn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn.(*net.TCPConn))
		}
	}()
	return listener.Addr().String()
}

// sshWorld sets up a worker behind OpenSSH's sshd, with keys and ports of its own on loopback.
func sshWorld(t *testing.T, seconds int) (*world, *line) {
	t.Helper()
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd, err = exec.LookPath("/usr/sbin/sshd")
	}
	me, userErr := user.Current()
	if _, sshErr := exec.LookPath("ssh"); err != nil || sshErr != nil || userErr != nil {
		t.Skip("OpenSSH is not installed")
	}
	w, keys, l := newWorld(t), t.TempDir(), &line{}
	w.sh("cd " + keys + " && ssh-keygen -q -t ed25519 -N '' -f host && ssh-keygen -q -t ed25519 -N '' -f user")
	config := w.write(filepath.Join(keys, "config"), fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nPidFile none\nUsePAM no\n"+
		"PasswordAuthentication no\nPermitUserRC no\nSetEnv HOME=%[2]s\n", keys, w.outside))
	if out, err := exec.Command(sshd, "-t", "-f", config).CombinedOutput(); err != nil {
		t.Skipf("sshd does not work here: %s", out)
	}
	var servers sync.WaitGroup
	t.Cleanup(func() { l.cut(); servers.Wait() })
	server := listen(t, func(conn *net.TCPConn) { // One sshd to a connection, as under inetd.
		socket, _ := conn.File()
		cmd := exec.Command(sshd, "-i", "-e", "-f", config)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = socket, socket, io.Discard, []string{}
		if cmd.Start() == nil {
			servers.Go(func() { _ = cmd.Wait() })
		}
		_, _ = socket.Close(), conn.Close()
	})
	_, port, _ := net.SplitHostPort(listen(t, func(near *net.TCPConn) {
		if far, err := net.Dial("tcp", server); err == nil {
			l.mu.Lock()
			l.ends = append(l.ends, near, far)
			l.mu.Unlock()
			go l.carry(far, near)
			l.carry(near, far)
		}
	}))
	w.write(filepath.Join(keys, "known"), "[127.0.0.1]:"+port+" "+w.read(filepath.Join(keys, "host.pub")))
	w.useWorker(fmt.Sprintf("ssh -F none -i %[1]s/user -o IdentitiesOnly=yes -o UserKnownHostsFile=%[1]s/known -p %[2]s %[3]s@127.0.0.1 %[4]s", keys, port, me.Username, w.farEnv()), seconds)
	return w, l
}

func TestRemoteAgentOverSSH(t *testing.T) {
	w, _ := sshWorld(t, 30)
	w.write("a.txt", "committed\n")
	w.write(".gitignore", "*.log\n")
	w.write("CLAUDE.md", "PROJECT-RULE")
	w.commit()
	noise := make([]byte, 2500<<10) // It takes several pieces, each way.
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	w.write("big", string(noise))
	w.write("a.txt", "uncommitted\n")
	w.write("local.log", "")
	before := w.sh("git status --porcelain; git rev-parse HEAD; cksum .git/index")

	agent := isolated("remote")
	look, commit := bash("cat a.txt; ls; git log --format=%s; env; cksum < big"), bash("gzip < big > big.gz && git add -A && git commit -qm 'From afar'")
	s := script{{agent}, {scripted.Think("First a look."), look}, {commit}, {write("left.txt", "over")}, {scripted.Say("FAR-ANSWER")}, {scripted.Say("Done.")}}
	r := w.run(s, "--allowedTools", "Bash", "Edit").ok()
	r.succeeded(look, "uncommitted", "start", "HOME="+w.outside, w.sh("cksum < big")[:8])
	if text, _ := r.result(look); strings.Contains(text, "test-key") || strings.Contains(text, "local.log") || !r.model.Requests()[1].Has("PROJECT-RULE") {
		t.Errorf("a key or an ignored file went out, or the instructions did not: %s", text)
	}
	branch := w.remoteBranch()
	r.succeeded(agent, "FAR-ANSWER", branch)
	contains(t, w.sh("git log --format=%s "+branch+"; git show "+branch+":left.txt"), "left uncommitted\nFrom afar\nUncommitted work, as it went to a remote agent\nstart\nover")
	if w.sh("git show "+branch+":big.gz | gunzip | cksum") != w.sh("cksum < big") {
		t.Error("a large file has not come home whole")
	}
	if after := w.sh("git for-each-ref refs/rein; git status --porcelain; git rev-parse HEAD; cksum .git/index"); after != before || w.workerFolders() != nil {
		t.Errorf("the checkout has changed, or the worker has left %v:\n%s", w.workerFolders(), after)
	}

	told, _ := r.result(agent)
	_, diff, _ := strings.Cut(told, "`")
	if diff, _, _ = strings.Cut(diff, "`"); w.sh(diff+" | git apply; cat left.txt") != "over" {
		t.Errorf("%s does not give the work", diff)
	}

	sidechains, _ := filepath.Glob(strings.TrimSuffix(w.transcript(), ".jsonl") + "/subagents/*.jsonl")
	sidechain, cost := w.read(sidechains[0]), 0.0
	contains(t, sidechain, "Do the part.", "First a look.", "uncommitted", `"type":"rein-decision"`, "FAR-ANSWER")
	for _, reply := range jsonLines(t, sidechain+w.read(w.transcript()), "rein-reply") {
		cost += reply["costUSD"].(float64)
	}
	if total := r.final()["total_cost_usd"].(float64); len(jsonLines(t, sidechain, "rein-reply")) != 4 || total < cost*0.999 || total > cost*1.001 {
		t.Errorf("the result costs %v, and the replies %v", total, cost)
	}
	contains(t, r.stdout.String(), `"parent_tool_use_id":"`+agent.ID)
}

func TestRemoteAgentWhoseConnectionFails(t *testing.T) {
	for name, fault := range map[string]string{"cut": "exited with 255", "stalled": "has sent nothing for 4s", "interrupted": ""} {
		t.Run(name, func(t *testing.T) {
			w, l := sshWorld(t, 4)
			w.commit()
			w.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1" // It keeps the requests in one order.
			agent, resume, look := isolated("remote", "name", "ann"), scripted.Call("SendMessage", "to", "ann", "message", "Go on."), bash("ls; touch third")
			s := script{{agent}, {write("first", "1")}, {bash(`touch second; sleep 100 & echo "$! $PPID" > ~/new; mv ~/new ~/pids; wait`)}, {scripted.Say("It failed.")}}
			r := w.launch(s, "--dangerously-skip-permissions")
			if !eventually(t.Context(), func() bool { return w.exists(w.outside + "/pids") }) {
				t.Fatalf("the command did not start: %s%s", &r.stdout, &r.stderr)
			}
			switch name {
			case "cut":
				l.cut()
			case "stalled":
				l.stalled.Store(true)
			default:
				_ = r.cmd.Process.Signal(syscall.SIGINT)
			}
			r.wait()
			for pid := range strings.FieldsSeq(w.read(w.outside + "/pids")) {
				if !eventually(t.Context(), func() bool { return !isRunning(pid) }) {
					t.Errorf("the process %s is left on the worker", pid)
				}
			}
			if left := w.sh("ps -eo args | grep -F " + w.outside + " | grep '^ssh' || true"); left != "" {
				t.Errorf("left at home: %s", left)
			}
			files := w.sh("git ls-tree --name-only " + w.remoteBranch())
			if fault == "" {
				if contains(t, r.stderr.String()+r.stdout.String(), w.remoteBranch()); files != "first\nsecond\n" || w.workerFolders() != nil {
					t.Errorf("home has %q, and the worker %v", files, w.workerFolders())
				}
				return
			}
			kept := filepath.Join(w.workerFolders()[0], "work", "project")
			if r.ok().failed(agent, "connection to its worker was lost", fault, w.remoteBranch(), kept); files != "first\n" || !w.exists(kept+"/second") {
				t.Errorf("home has %q, or the worker has lost the last step", files)
			}

			l.stalled.Store(false)
			r = w.run(delegating(resume, look), "--continue", "--dangerously-skip-permissions").ok()
			if r.succeeded(look, "first"); !r.model.Requests()[1].Has("Do the part.") || w.sh("git ls-tree --name-only "+w.remoteBranch()) != "first\nthird\n" {
				t.Error("the agent has not gone on from its conversation and its branch")
			}
			if aside := w.workerFolders(); len(aside) != 1 || !w.exists(aside[0]+"/work/project/second") {
				t.Errorf("the last step of the first worker is lost: %v", aside)
			}
		})
	}
}

func TestRulesAndHooksBindARemoteAgent(t *testing.T) {
	w := newWorld(t)
	w.write("config/key", "SECRET-TRACKED")
	w.write("src/a.go", "package a\n")
	w.write("src/CLAUDE.md", "NESTED-RULE")
	w.sh("ln -s " + w.outside + " door")
	w.commit()
	w.write(".env", "SECRET-UNTRACKED")
	w.write(w.outside+"/private/key", "SECRET-FAR")
	hook := func(event, matcher, command string) string {
		return fmt.Sprintf(`%q: [{"matcher": %q, "hooks": [{"type": "command", "command": %q}]}]`, event, matcher, command)
	}
	w.useWorker(w.farEnv(), 30, `"permissions": {"deny": ["Read(config/key)", "Read(.env)", "Read(~/private/**)", "Edit(gen/**)", "Bash(curl *)"], "allow": ["Bash(git *)", "Bash(sh make.sh)", "Read(~/**)"]}`,
		`"hooks": {`+hook("PreToolUse", "Write", `if grep -q forbidden; then echo NOT-THAT >&2; exit 2; fi`)+", "+hook("PostToolUse", "Read", "echo AFTER-READ >&2; exit 2")+", "+
			hook("SubagentStop", "", `grep -q '"stop_hook_active":true' || { echo ONCE-MORE >&2; exit 2; }`)+"}")
	agent := isolated("remote")
	all, search := bash("git log --all --format=%s; git ls-files; git fsck --unreachable"), scripted.Call("Grep", "pattern", "SECRET", "path", "~", "output_mode", "content")
	refused := map[string]scripted.Part{"deny rule Bash(curl *)": bash("true && curl example.test"), "deny rule Edit(gen/**)": write("gen/x", ""), "NOT-THAT": write("forbidden", ""),
		"no rule allows `make`": bash("make"), "outside the working folders": write("door/x", ""), "Read(~/private/**)": read("door/private/key"), "no tool named": scripted.Call("WebFetch")}
	calls := []scripted.Part{all, search, read("src/a.go"), write("make.sh", "mkdir gen; touch gen/y; rm make.sh"), bash("sh make.sh"), write("b", "new"), bash("git add b && git commit -qm mine")}
	for _, call := range refused {
		calls = append(calls, call)
	}
	r := w.run(append(delegating(agent, calls...), steps()...), "--permission-mode", "acceptEdits").ok()
	for why, call := range refused {
		r.failed(call, why)
	}
	r.succeeded(all, "The project, without its history\ndoor\nsrc/CLAUDE.md\nsrc/a.go")
	last := r.model.Requests()[len(r.script)-2]
	if last.Has("SECRET-") || !last.Has("AFTER-READ") || !last.Has("ONCE-MORE") || !last.Has("NESTED-RULE") {
		t.Error("a secret has reached the model, or the word of a hook or of a folder's instructions has not")
	}
	branch := w.remoteBranch()
	r.succeeded(agent, `a rule denies: ["gen/y"]`)
	if got := w.sh("git log --format=%s " + branch + "; git diff --name-status main " + branch); got != "Work that the remote agent left uncommitted\nmine\nstart\nA\tb\nA\tgen/y\n" {
		t.Errorf("the branch is not the agent's work on top of main:\n%s", got)
	}
}

func TestLimitsBindARemoteAgent(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.useWorker(w.farEnv(), 30)
	w.write(".claude/agents/brief.md", "---\nname: brief\ndescription: d\nmaxTurns: 2\nisolation: remote\ntools: Read, Glob\n---\nBRIEF-PROMPT")
	agent := scripted.Call("Agent", "prompt", "Look.", "subagent_type", "brief")
	r := w.run(script{{agent}, {scripted.Fail(529, "busy", "retry-after-ms", "1")}, {read("a")}, {read("b")}, {scripted.Say("Done.")}}).ok()
	r.failed(agent, "maxTurns (2)", "no branch")
	if request := r.model.Requests()[1]; strings.Join(request.ToolNames(), " ") != "Read Glob" || !strings.Contains(request.System.Text(), "BRIEF-PROMPT") {
		t.Errorf("its definition is not followed: %v", request.ToolNames())
	}

	change := bash("touch x")
	w.run(delegating(isolated("remote", "subagent_type", "Explore"), change), "--allowedTools", "Bash").ok().failed(change, "only read")

	costly := reply{scripted.Say(strings.Repeat("word ", 20_000)), read("a")}
	r = w.run(script{{isolated("remote")}, costly}, "--max-budget-usd", "0.2")
	if r.final()["subtype"] != "error_max_budget_usd" || len(r.model.Requests()) != 2 {
		t.Errorf("after %d requests: %v", len(r.model.Requests()), r.final()["subtype"])
	}
}

func TestRemoteAgentOnChatCompletions(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q; echo early > a.txt") // It has no commit yet.
	w.useWorker(w.farEnv(), 30)
	w.env["OPENAI_API_KEY"] = "test-key"
	look := read("a.txt")
	w.run(delegating(isolated("remote"), look, write("b.txt", "")), "--model", "openai-chat/gpt-4o", "--allowedTools", "Edit").ok().succeeded(look, "early")
	contains(t, w.sh("git ls-tree --name-only "+w.remoteBranch()), "a.txt\nb.txt")
}

func TestRemoteRefusals(t *testing.T) {
	w := newWorld(t)
	refuses := func(why string, flags ...string) {
		t.Helper()
		agent := isolated("remote")
		w.run(steps(agent), flags...).ok().failed(agent, "was not started", why)
	}
	w.write(".claude/settings.json", `{"remote": {"command": "touch ran;"}}`)
	if refuses("remote.command"); w.exists("ran") {
		t.Error("an untrusted project's command ran")
	}
	w.useWorker(w.farEnv(), 30)
	refuses("git init")
	w.commit()
	fork, mate := isolated("remote", "subagent_type", "fork"), isolated("remote", "name", "ann", "team_name", "t")
	r := w.run(steps(fork, mate)).ok()
	r.failed(fork, "a fork cannot")
	r.failed(mate, "a teammate cannot")
	denied := isolated("remote")
	w.run(steps(denied), "--disallowedTools", "Agent(isolation:remote)").ok().failed(denied, "deny rule")
	refuses("denies Read", "--disallowedTools", "Read")
	w.useWorker("echo Welcome; echo no route to host >&2; exit 7;", 30)
	refuses("exited with 7, after it said: no route to host")
	w.useWorker("env -i", 30)
	refuses("set HOME")
}

func TestARemoteAgentsQuestionsComeHome(t *testing.T) {
	w, _ := sshWorld(t, 30)
	w.write("a.txt", "one\ntwo\n")
	w.commit()
	edit, first, second, last := write("a.txt", "one\nthree\n"), bash("make one"), bash("touch asked"), bash("make last")
	h := w.host(script{{isolated("remote", "name", "ann")}, {read("a.txt")}, {edit}, {first}, {second}, {last, write("never", "")}}, "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	id := h.expect("task_started").Get("task_id").Str
	asked := h.expect("can_use_tool")
	h.is(asked, "request.agent_id", id, "request.tool_use_id", edit.ID)
	contains(t, asked.Get("request.diff").Str, "-two\n+three")
	h.answer(asked, object{"behavior": "allow"})
	h.answer(h.expect("can_use_tool"), object{"behavior": "deny", "message": "NOT-NOW"})
	h.answer(h.expect("can_use_tool"), object{"behavior": "allow", "updatedInput": object{"command": "touch rewritten"}})
	h.answer(h.expect("can_use_tool"), object{"behavior": "deny", "message": "Stop.", "interrupt": true})
	h.is(h.expect("task_notification"), "status", "stopped")
	h.expect("result")
	h.end().failed(first, "NOT-NOW")
	h.same(w.sh("git diff --name-only main "+w.remoteBranch()), "a.txt\nrewritten\n")
}

func TestARemoteAgentCompactsItsConversation(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", "PROJECT-RULE")
	w.commit()
	w.useWorker(w.farEnv(), 30)
	tooLong := reply{scripted.Fail(400, "prompt is too long: 250000 tokens > 200000 maximum")}
	s := script{{isolated("remote")}, {scripted.Say(strings.Repeat("word ", 4000)), bash("ls")}, {bash("pwd")}, tooLong, {scripted.Say("THE-SUMMARY")}, {bash("ls")}, {scripted.Say("Fine.")}, {scripted.Say("Done.")}}
	r := w.run(s).ok()
	if last := r.model.Requests()[len(s)-2]; !last.Has("THE-SUMMARY") || !last.Has("PROJECT-RULE") || !last.Has("Do the part.") {
		t.Error("the summary, the instructions or the task are missing after a compaction")
	}
}
