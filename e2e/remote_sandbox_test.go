//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestSandboxHoldsARemoteAgent(t *testing.T) {
	needSandbox(t)
	w, _ := sshWorld(t, 30)
	w.env["HOME"], w.env["CLAUDE_CONFIG_DIR"] = filepath.Dir(w.project), w.path("~/.claude") // So ~ can lead into the project.
	w.write("src/a", "")
	w.commit()
	for _, name := range []string{"vault/key", w.outside + "/a.pem", w.outside + "/token", w.outside + "/.claude.json"} {
		w.write(name, `{"hush": 1}`)
	}
	w.sh("mkdir ../outside/out ../outside/notes")
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(~/token)", "Edit(src/**)", "Edit(~/project/docs/**)"], "allow": ["Edit(~/notes/**)"]},
		"sandbox": {"excludedCommands": ["printenv *"],
			"filesystem": {"denyRead": ["~/*.pem", "vault"], "denyWrite": ["gen", "~/project/lib", "~/*/src2"], "allowWrite": ["~/out"]}}}`)
	w.write("src2/a", "")
	commit := bash("echo x > new && git add new && git commit -qm new")
	reads := unseen(w, "reads", "cat vault/key ~/a.pem ~/token ~/.claude.json; git log --all -p; echo ran")
	writes := unseen(w, "writes", "mkdir -p gen lib docs; touch src/b src2/b gen/b lib/b docs/b ~/b ~/out/b ~/notes/b "+w.project+"/b")
	escape, excluded := bash("touch c", "dangerouslyDisableSandbox", true), bash("printenv HOME")
	r := w.run(delegating(isolated("remote"), commit, reads, writes, escape, excluded), "--sandbox", "--trust").ok()
	r.succeeded(commit)
	if text, _ := r.result(reads); strings.Contains(text, `"hush"`) || !strings.Contains(text, "ran") {
		t.Errorf("the command saw:\n%s", text)
	}
	r.failed(writes, "Read-only")
	r.failed(escape, "Permission to use Bash was denied")
	r.failed(excluded, "Permission to use Bash was denied")
	if got := w.sh("git diff --name-only " + w.remoteBranch() + "~ " + w.remoteBranch() + "; cd ..; find . -name b -o -path './outside/.cache/rein/*/*' | sort"); got != "new\n./outside/notes/b\n./outside/out/b\n" {
		t.Errorf("the agent has left:\n%s", got)
	}
	if !r.model.Requests()[1].Has("Bash runs in a sandbox") {
		t.Error("the agent is not told of the sandbox")
	}
}

func TestARemoteSandboxAsksAtHomeAndFollowsTheSettings(t *testing.T) {
	w := sandboxWorld(t, "curl")
	w.commit()
	w.write(w.outside+"/key", "hush")
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		w.write(".claude/settings.json", `{"sandbox": {"filesystem": {"denyRead": ["~/key"]}}}`)
		fmt.Fprint(answer, "hello")
	}))
	defer server.Close()
	w.useWorker(w.farEnv(), 30, `"sandbox": {"enabled": true, "allowUnsandboxedCommands": false, "network": {"allowedDomains": ["127.0.0.1"]}}`)
	unlisted, listed := bash("curl -fsS http://unlisted.test", "dangerouslyDisableSandbox", true), bash("curl -fsS "+server.URL)
	late := unseen(w, "late", "cat ~/key")
	h := w.host(delegating(isolated("remote"), unlisted, listed, late), "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	id := h.expect("task_started").Get("task_id").Str
	asked := h.expect("can_use_tool")
	h.is(asked, "request.agent_id", id, "request.tool_name", "SandboxNetworkAccess", "request.input.host", "unlisted.test")
	h.answer(asked, object{"behavior": "deny", "message": "No."})
	h.expect("result")
	r := h.end()
	r.failed(unlisted, "refused a connection to unlisted.test")
	r.succeeded(listed, "hello")
	r.failed(late, "Permission denied")
}

func TestARemoteAgentWhoseWorkerLacksBubblewrap(t *testing.T) {
	w := sandboxWorld(t)
	w.commit()
	w.sh(`for p in bash git touch; do ln -s "$(command -v $p)" ../outside/; done`)
	w.useWorker(fmt.Sprintf("env -i PATH=%[1]s HOME=%[1]s", w.outside), 30)
	change := bash("touch a")
	r := w.run(delegating(isolated("remote"), change), "--sandbox").ok()
	r.failed(change, "Permission to use Bash was denied")
	contains(t, r.stdout.String()+r.stderr.String(), "need the usual approval, since on its worker", "install bubblewrap")
	for key, value := range map[string]bool{"allowUnsandboxedCommands": false, "failIfUnavailable": true} {
		agent := scripted.Call("Agent", "prompt", "Look.", "isolation", "remote")
		w.run(steps(agent), "--sandbox", "--settings", fmt.Sprintf(`{"sandbox": {%q: %v}}`, key, value)).ok().failed(agent, "was not started", key, "install bubblewrap")
	}
	if left := w.workerFolders(); left != nil {
		t.Errorf("the worker has left %v", left)
	}
}
