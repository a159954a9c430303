//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// What a program decides while its session runs binds a teammate, in whichever process.
func TestProgramGovernsItsTeammates(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world, ownProcess bool) {
		w.write("secret.txt", "hunter2")
		w.settings(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo export FLAVOUR=mint >> $CLAUDE_ENV_FILE"}]}]}}`)
		w.env["PATH"] += ":" + filepath.Dir(binary)
		model := w.lead(script{{teammate("ann")}}).model
		var session atomic.Pointer[rein.Session]
		ann := model.Branch("ROLE ann", reply{bash("touch guarded")},
			reply{bash("touch asked"), scripted.Call("Grep", "pattern", "hunter", "output_mode", "content")},
			reply{scripted.Do(func(context.Context) { _ = session.Load().SetMode("plan") }), scripted.Call("TaskList")})
		var asker string
		s, err := rein.Open(t.Context(), rein.Options{Dir: w.project, Env: w.environ(model.URL),
			Hooks: []rein.Hook{{Event: "PreToolUse", Run: func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
				if strings.Contains(string(input), "guarded") {
					return json.RawMessage(`{"decision": "block", "reason": "the program objects"}`), nil
				}
				return nil, nil
			}}},
			Approve: func(_ context.Context, q rein.Question) rein.Answer {
				asker = q.Agent
				var updates []rein.PermissionUpdate
				_ = json.Unmarshal([]byte(`[{"type": "addRules", "behavior": "deny", "destination": "session",
					"rules": [{"toolName": "Read", "ruleContent": "secret.txt"}]}]`), &updates)
				return rein.Answer{Allow: true, Input: json.RawMessage(`{"command": "echo $CLAUDE_PID > pid; echo $FLAVOUR > flavour"}`), Updates: updates}
			}})
		if err != nil {
			t.Fatal(err)
		}
		session.Store(s)
		var ended []rein.AgentEnded
		for _, events := range []func(func(rein.Event) bool){s.Send(t.Context(), "Go"), s.Settle(t.Context())} {
			for e := range events {
				if e, ok := e.(rein.AgentEnded); ok {
					ended = append(ended, e)
				}
			}
		}
		if err := s.Close(); err != nil || len(ended) != 1 || ended[0].Status != "completed" || ended[0].Calls != 4 || ended[0].CostUSD == 0 {
			t.Errorf("%v, and ann ended as %+v", err, ended)
		}
		text := heard(t, ann.Requests())
		contains(t, text, "the program objects", "Plan mode is on")
		if asker != "ann" || w.exists("guarded") || w.exists("asked") || w.read("flavour") != "mint\n" || strings.Contains(text, "hunter2") {
			t.Errorf("%q asked; files: %s\nann heard: %s", asker, w.sh("ls"), text)
		}
		if pid := w.awaitPID("pid"); ownProcess {
			awaitEnd(t, pid)
		}
	})
}

func TestTeammateKeepsItsWorktree(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world, ownProcess bool) {
		w.commit()
		start, stop := teammate("ann", "isolation", "worktree"), scripted.Call("TaskStop", "task_id", "ann")
		r := w.lead(script{{start}, {scripted.Do(func(context.Context) { w.awaitMember("ann", "idle") }), stop}}, "--allowedTools", "Bash")
		r.model.Branch("ROLE ann", reply{bash("touch made")})
		r.start().exitsWell()
		r.succeeded(stop)
		if contains(t, heard(t, r.model.Requests()), "ann was stopped", "ann has ended", ".claude/worktrees/"); ownProcess {
			r.succeeded(start, "runs in the lead's process, since it needs its worktree")
		}
		if made, _ := filepath.Glob(w.path(".claude/worktrees/*/made")); len(made) != 1 || w.exists("made") {
			t.Errorf("made: %v", made)
		}
	})
}
