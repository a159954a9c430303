//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rein/rein/internal/scripted"
)

func TestTerminalApprovesOnceByDefault(t *testing.T) {
	w := newWorld(t)
	term := w.converse(steps(bash("touch made"), bash("touch made again")))
	term.enter("Go")
	term.question("Run this command?", "touch made", "Asked because", "❯ 1. Allow once")
	if w.exists("made") {
		t.Error("the command ran before it was approved")
	}
	term.press("enter")
	term.question("touch made again")
	term.press("1")
	term.finished("Done.")
	term.once("✓ Bash touch made again", "❯ Go", footer)
	term.none("Run this command?", "Allow once")
	if !w.exists("again") {
		t.Error("the command did not run")
	}
	term.leave()
}

func TestTerminalRefusesWithAReason(t *testing.T) {
	w := newWorld(t)
	call := write("new.txt", "first line\n")
	term := w.converse(steps(call))
	term.enter("Go")
	term.waitFor("new.txt", "first line")
	term.choose("Refuse")
	term.enter("use 1 tab instead")
	term.finished("Done.")
	term.once("⊘ Write")
	if term.failed(call, "use 1 tab instead"); w.exists("new.txt") {
		t.Error("the file was written")
	}
}

func TestTerminalKeepsTheOfferedRule(t *testing.T) {
	for option, stored := range map[string]bool{"Allow for this session": false, "Always allow": true} {
		t.Run(option, func(t *testing.T) {
			w := newWorld(t)
			term := w.converse(steps(bash("touch a"), bash("touch a")))
			term.enter("Go")
			term.waitFor("Bash(touch")
			term.choose(option)
			term.finished("Done.")
			if got := w.read(".claude/settings.local.json"); strings.Contains(got, "Bash(touch") != stored {
				t.Errorf("the settings are %q", got)
			}
		})
	}
}

func TestTerminalLeavingAQuestionInterrupts(t *testing.T) {
	w := newWorld(t)
	term := w.converse(steps(bash("touch made")))
	term.enter("Go")
	term.question("touch made")
	term.press("esc")
	term.finished("Interrupted.")
	if term.ask("Never mind", "Done."); w.exists("made") {
		t.Error("the command ran")
	}
}

func TestTerminalKeysSentBeforeAQuestionWasSeenDoNotAnswerIt(t *testing.T) {
	w := newWorld(t)
	held, release := hold()
	term := w.converse(script{{held, bash("touch made")}, {scripted.Say("Done.")}})
	term.enter("Go")
	term.waitFor(working)
	term.lag(true)
	release()
	term.until("the question to be on its way", func() bool { return strings.Contains(term.raw(), "Refuse") })
	term.press("enter", "1")
	term.lag(false)
	term.waitFor("❯ 1\n")
	term.press("backspace")
	term.choose("Refuse")
	term.press("enter")
	if term.finished("Done."); w.exists("made") {
		t.Error("a key that was typed ahead approved the command")
	}
}

func TestTerminalAQuestionDoesNotTakeOverADraft(t *testing.T) {
	w := newWorld(t)
	held, release := hold()
	term := w.converse(script{{held, bash("touch made")}, {scripted.Say("Done.")}})
	term.enter("Go")
	term.waitFor(working)
	term.write("also do step")
	release()
	term.until("the question to be announced", func() bool {
		return strings.Contains(strings.ToLower(term.screen()), "question") || term.selection() != ""
	})
	term.send("s 1")
	term.waitFor("also do steps 1")
	term.submit()
	term.choose("Refuse")
	term.press("enter")
	term.told(1, "also do steps 1")
	if term.finished("Done."); w.exists("made") {
		t.Error("the draft approved the command")
	}
}

func TestTerminalAQueuedPickerTakesNoKeyTypedAhead(t *testing.T) {
	w := newWorld(t)
	held, release := hold()
	term := w.converse(script{{held, scripted.Say("One.")}, {scripted.Say("Two.")}})
	term.enter("Go")
	term.waitFor(working)
	term.enter("/model")
	term.waitFor("1 message queued")
	term.write("next")
	term.waitFor("next")
	term.lag(true)
	release()
	term.until("the turn to end", func() bool { return strings.Contains(term.raw(), "cached") })
	time.Sleep(200 * time.Millisecond) // The picker may be drawn by now, or may wait for a pause.
	term.submit()
	term.lag(false)
	term.until("the picker, or its answer", func() bool { return term.selection() != "" || strings.Contains(term.all(), "❯ /model ") })
	term.press("esc")
	term.until("the draft to be sent, or the picker's answer", func() bool { return len(term.model.Requests()) > 1 || strings.Contains(term.all(), "❯ /model ") })
	if strings.Contains(term.all(), "❯ /model ") {
		term.fail("the Enter that was meant for the draft chose a model")
	}
}

func TestTerminalSaysHowMuchOfACommandIsHidden(t *testing.T) {
	w := newWorld(t)
	term := w.converseIn(window{40, 14}, steps(bash(numberedLines("touch f%02d", 30))))
	term.enter("Go")
	term.question("Run this command?", "rows hidden", "Refuse")
	term.press(slices.Repeat([]string{"pgdown"}, 40)...)
	term.waitFor("Run this command?", "touch f29", "rows hidden above")
	term.press("enter")
	term.finished("Done.")
	term.none("rows hidden", "Run this command?")
}

func TestTerminalApprovesAPlan(t *testing.T) {
	w := newWorld(t)
	early := scripted.Call("ExitPlanMode")
	term := w.converse(steps(write("~/.claude/plans/"+sessionID+".md", "# The plan\n\nWrite a **note**."), early, scripted.Call("ExitPlanMode"), write("note", "x")),
		"--permission-mode", "plan", "--session-id", sessionID)
	term.waitFor("plan mode")
	term.enter("Go")
	term.waitFor("Write a note.", "Carry out this plan?")
	term.choose("keep planning")
	term.enter("think again")
	term.request(2)
	term.failed(early, "think again")
	term.choose("accept edits")
	term.finished("Done.")
	if term.waitFor("accept edits"); !w.exists("note") {
		t.Error("the plan was not carried out")
	}
}

func TestTerminalAnswersTheModelsQuestions(t *testing.T) {
	w := newWorld(t)
	call := scripted.Call("AskUserQuestion", "questions", []object{
		{"question": "Which store?", "header": "Store", "multiSelect": false, "options": []object{
			{"label": "Files", "description": "One for each key", "preview": "open(key)"}, {"label": "SQLite", "description": "One in all"}}},
		{"question": "Which systems?", "header": "Systems", "multiSelect": true, "options": []object{
			{"label": "Linux", "description": ""}, {"label": "macOS", "description": ""}}},
	})
	term := w.converse(steps(call))
	term.enter("Go")
	term.waitFor("Which store? (1 of 2)", "One for each key", "open(key)")
	term.choose("SQLite")
	term.question("Which systems? (2 of 2)")
	term.press("space", "3")
	term.enter("Plan 9")
	term.finished("Done.")
	term.succeeded(call, "SQLite", "Linux, Plan 9")
}

func TestTerminalPausesAtTheBudget(t *testing.T) {
	w := newWorld(t)
	w.write("a", "text")
	term := w.converse(steps(read("a")), "--max-budget-usd", "0.0001")
	term.enter("Go")
	term.question("Paused at the budget", "❯ 1. Stop here")
	madeRequests(term.run, 1)
	term.choose("without a budget")
	term.finished("Done.")
}

func TestTerminalCallsAUserWhoIsAway(t *testing.T) {
	w := newWorld(t)
	w.env["TERM_PROGRAM"] = "iTerm.app"
	held, release := hold()
	term := w.converse(script{{held, bash("touch made")}})
	term.enter("Go")
	term.send("\x1b[O") // The window loses the focus.
	term.press("ctrl+t")
	term.waitFor("There are no tasks")
	release()
	term.until("a notification", func() bool { return strings.Contains(term.raw(), "\x1b]9;rein asks: Run this command?\a") })
}

func TestTerminalShiftTabCyclesTheMode(t *testing.T) {
	w := newWorld(t)
	term := w.converse(steps(write("note", "x")))
	term.waitFor("default mode")
	term.press("shift+tab")
	term.waitFor("accept edits")
	term.ask("Go", "Done.")
	term.press("shift+tab")
	if term.waitFor("plan mode"); !w.exists("note") {
		t.Error("the edit was not accepted")
	}
}
