package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// acpx runs the real client, which knows rein as docs/editors.md says.
func (w *world) acpx(s script, args ...string) *run {
	w.t.Helper()
	modules := os.Getenv("REIN_TEST_PEERS")
	if modules == "" {
		w.t.Skip("REIN_TEST_PEERS is not set")
	}
	w.write("~/.acpx/config.json", `{"agents": {"rein": {"argv": ["`+binary+`", "acp"]}}}`)
	r := w.prepare(s, args...)
	r.cmd.Path = modules + "/.bin/acpx"
	return r.start().wait()
}

// stopAcpxOwner ends the process in which acpx keeps an agent between commands.
// A short --ttl would do that too, but acpx fails a command that meets its end.
func (w *world) stopAcpxOwner() {
	w.t.Helper()
	leases, _ := filepath.Glob(w.path("~/.acpx/queues/*.lock"))
	var lease struct{ PID int }
	if len(leases) != 1 || json.Unmarshal([]byte(w.read(leases[0])), &lease) != nil || lease.PID <= 0 {
		w.t.Fatalf("no one owner among the leases %q", leases)
	}
	owner, err := os.FindProcess(lease.PID)
	same(w.t, err, nil)
	same(w.t, owner.Signal(syscall.SIGTERM), nil)
	same(w.t, eventually(w.t.Context(), func() bool { return !w.exists(leases[0]) }), true)
}

func TestPeersAcpxRunsATask(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	outside := w.write(w.outside+"/b.txt", "elsewhere")
	far := read(outside)
	r := w.acpx(steps(read("a.txt"), editOld("new"), write("sub/c.txt", "made"), far, bash("cp a.txt copy.txt")),
		"--approve-all", "--model", "haiku", "rein", "exec", "Do the task.").ok()
	same(t, w.read("copy.txt")+w.read("sub/c.txt"), "new\nmade")
	r.succeeded(far, "elsewhere")
	contains(t, r.model.Requests()[0].Model, "haiku")
	contains(t, r.stdout.String(), "Edit a.txt", "cp a.txt copy.txt", "Done.", "end_turn")
}

func TestPeersAcpxRefusesAndTheTurnGoesOn(t *testing.T) {
	for _, policy := range []string{"--deny-all", "--non-interactive-permissions=deny", "--non-interactive-permissions=fail"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			command := bash("touch made")
			question := scripted.Call("AskUserQuestion", "questions", []object{{"question": "Which?", "options": []object{{"label": "Red"}, {"label": "Blue"}}}})
			r := w.acpx(steps(command, question), policy, "rein", "exec", "Do the task.")
			r.failed(command)
			r.failed(question)
			contains(t, r.stdout.String(), "Done.")
			same(t, w.exists("made"), false)
		})
	}
}

func TestPeersAcpxKeepsASession(t *testing.T) {
	w := newWorld(t)
	model := w.prepare(script{{scripted.Say("first-answer")}, {scripted.Say("second-answer")}}).model
	w.env["ANTHROPIC_BASE_URL"] = model.URL // One rein may serve several commands.
	acpx := func(args ...string) string {
		return w.acpx(nil, append([]string{"--format", "quiet", "rein"}, args...)...).ok().stdout.String()
	}
	acpx("sessions", "new")
	defer acpx("sessions", "close")
	same(t, acpx("first-prompt"), "first-answer\n")
	w.stopAcpxOwner()
	w.exec(nil, "-c", "-p", "/cost").ok() // The first rein has let go of the session, so the next has to bring it back.
	acpx("set", "mode", "plan")
	same(t, acpx("second-prompt"), "second-answer\n")
	has(t, model.Requests()[1], []string{"first-prompt", "first-answer", "Plan mode is on"})
	same(t, len(model.Faults()), 0)
}
