//go:build unix

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

func TestAOneShotRunLeavesItsScheduleToAResume(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/scheduled_tasks.json", fmt.Sprintf(`{"tasks": [{"id": "a1", "cron": "* * * * *", "prompt": "MISSED", "createdAt": %d}]}`, time.Now().Add(-time.Hour).UnixMilli()))
	r := w.exec(answers("First."), "-p", "/loop 1s REPEATED", "--trust", "--proactive", "--session-id", sessionID).ok()
	contains(t, r.stderr.String(), "rein --resume "+sessionID)
	contains(t, w.read(".claude/scheduled_tasks.json"), "MISSED")

	h := w.host(answers("Second.", "Third."), "--trust", "--resume", sessionID, "--settings", `{"unattended": {"dailyBudgetUSD": 50}}`)
	h.request("initialize")
	h.is(h.expect("result"), "result", "Second.")
	h.is(h.expect("result"), "result", "Third.")
	h.end()
	has(t, h.model.Requests()[0], []string{"MISSED", "not the user's word"})
	has(t, h.model.Requests()[1], []string{"The user set it up earlier"})
	contains(t, w.read(".claude/scheduled_tasks.json"), `"tasks": []`)
}

func TestTerminalLoopsAfterAnErrorAndDropsAQuestionThatNobodyAnswers(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"unattended": {"questionSeconds": 1}}`)
	held, release := hold()
	never, _ := hold()
	term := w.converse(script{{scripted.Fail(404, "no such thing")}, {held, bash("touch made")}, {scripted.Say("Went on alone.")}, {never}})
	term.enter("/loop 1s tidy up")
	term.waitFor("no such thing", "Scheduled prompt", "1 scheduled")
	term.send("\x1b[O")
	release()
	term.waitFor("Went on alone.")
	if has(t, term.model.Requests()[2], []string{"the user is away and has not answered"}); w.exists("made") {
		t.Error("the command ran")
	}
}

func TestTerminalTicksKnowTheFocusAndTheCache(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"proactive": {"tickSeconds": 1}}`)
	held, release := hold()
	term := w.converse(script{{held, scripted.Say("Hello.")}, {scripted.Call("Sleep", "seconds", 310)}, {scripted.Say("Awake.")}, {scripted.Call("Sleep", "seconds", 3600)}}, "--proactive")
	term.enter("Hi")
	term.until("the first request", func() bool { return len(term.model.Requests()) == 1 })
	term.send("\x1b[O")
	release()
	term.finished("Sleep 4m")
	has(t, term.model.Requests()[1], []string{"The user is away", "270 seconds"})
	term.ask("Again", "Awake.")
	term.finished("Sleep 1h")
	has(t, term.model.Requests()[3], []string{"The user is present", "prompt cache expires"})
}
