//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestTerminalEscInterruptsAReply(t *testing.T) {
	w := newWorld(t)
	held, _ := hold()
	term := w.converse(script{{scripted.Say("So far."), held}, {scripted.Say("Again.")}})
	term.enter("Go")
	term.waitFor("So far.", working)
	term.enter("meant for later")
	term.waitFor("1 message queued")
	term.send("\x1b")
	term.finished("Interrupted.")
	term.waitFor("❯ meant for later")
	madeRequests(term.run, 1)
	term.submit()
	term.finished("Again.")
	term.once("So far.", "meant for later")
}

func TestTerminalEscInterruptsACommand(t *testing.T) {
	w := newWorld(t)
	term := w.converse(steps(bash("echo $$ > pid; echo live | tr a-z A-Z; exec sleep 60")), "--dangerously-skip-permissions")
	term.enter("Go")
	term.waitFor("LIVE", working)
	term.press("esc")
	term.finished("Interrupted.")
	w.sh("! kill -0 $(cat pid)")
	term.ask("Go on", "Done.")
}

func TestTerminalSteersTheNextStep(t *testing.T) {
	w := newWorld(t)
	w.write("a", "text")
	held, release := hold()
	term := w.converse(script{{held, read("a")}, {scripted.Say("Done.")}})
	term.enter("Go")
	term.waitFor(working)
	term.enter("use tabs")
	term.waitFor("↳ use tabs")
	release()
	term.finished("Done.")
	term.told(1, "use tabs")
	term.once("use tabs")
	if all := term.all(); strings.Index(all, "❯ use tabs") < strings.Index(all, "✓ Read") {
		term.fail("the message is not shown where the model got it")
	}
}

func TestTerminalSendsACommandToTheBackground(t *testing.T) {
	w := newWorld(t)
	call := bash("echo live | tr a-z A-Z; until [ -e stop ]; do sleep 0.05; done")
	term := w.converse(append(steps(call), answers("It has ended.")...), "--dangerously-skip-permissions")
	term.enter("Go")
	term.waitFor("LIVE", "Ctrl+B")
	term.press("ctrl+b")
	term.finished("Done.")
	term.waitFor("1 job")
	term.succeeded(call, "background")
	w.write("stop", "")
	term.finished("It has ended.")
	term.waitGone("1 job")
}

func TestTerminalKeepsAPasteAsOneBlock(t *testing.T) {
	for _, c := range []struct {
		name, shown string
		lines       int
		marked      bool
	}{
		{"short and marked", "  line 2", 3, true}, {"long and marked", "[Pasted text #1 +299 lines]", 300, true},
		{"short and unmarked", "  line 2", 3, false}, {"long and unmarked", "[Pasted text #1 +299 lines]", 300, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			term, text := w.converse(answers("Got it.")), numberedLines("line %d", c.lines)
			if sent := strings.ReplaceAll(text, "\n", "\r") + "\r"; c.marked {
				term.paste(sent)
			} else {
				term.send(sent)
			}
			term.waitFor(c.shown)
			madeRequests(term.run, 0)
			term.submit()
			term.finished("Got it.")
			term.told(0, text)
		})
	}
}

func TestTerminalNeverRunsAPasteAsACommand(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("Got it."))
	term.paste("!important\ntouch made")
	term.waitFor("touch made")
	term.submit()
	term.until("the paste to go somewhere", func() bool { return w.exists("made") || len(term.model.Requests()) > 0 })
	if w.exists("made") {
		t.Error("pasted prose ran in the shell")
	}
}

func TestTerminalEditsWideTextOnManyLines(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("Got it."))
	term.write("日本語 gone")
	term.press("ctrl+w", "backspace", "left")
	term.until("the cursor to be after two wide characters", func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		return term.emulator.CursorPosition().X == 6
	})
	term.press("é", "ctrl+e", `\`)
	term.submit()
	term.ask("second", "Got it.")
	term.told(0, "日本é語\nsecond")
}

func TestTerminalRemembersPromptsAcrossRuns(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("One.", "Two."))
	term.ask("feed the cat", "One.")
	term.ask("walk the dog", "Two.")
	term.leave()
	term = w.converse(answers("Three."))
	term.press("up")
	term.waitFor("❯ walk the dog")
	term.press("ctrl+r", "cat")
	term.waitFor("feed the cat")
}

func TestTerminalCompletesFilesAndCommands(t *testing.T) {
	w := newWorld(t)
	w.write("internal/parser.go", "package parser")
	term := w.converse(answers("Got it."))
	term.write("see @prsr")
	term.waitFor("internal/parser.go")
	term.press("ctrl+e", "tab")
	term.waitFor("❯ see @internal/parser.go")
	term.submit()
	term.finished("Got it.")
	term.told(0, "@internal/parser.go")
	term.write("/hel")
	term.waitFor("/help")
	term.submit()
	term.finished("Leave rein") // A long text is printed in pieces.
	for name := range strings.FieldsSeq("clear compact context cost model effort plan permissions sandbox resume fork rename diff export memory init add-dir config status doctor tasks exit") {
		contains(t, term.all(), "/"+name)
	}
}

func TestTerminalAttachesADroppedImage(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("Got it."))
	term.paste(writePNG(w, "shot.png"))
	term.waitFor("[Image #1")
	term.submit()
	has(t, term.request(0), []string{"image/png"})
}

func TestTerminalRunsTheUsersOwnCommand(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("Got it."))
	term.ask("!touch made; echo mine | tr a-z A-Z", "MINE")
	madeRequests(term.run, 0)
	term.ask("Go", "Got it.")
	term.once("MINE", "! touch made")
	if has(t, term.request(0), []string{"MINE"}); !w.exists("made") {
		t.Error("the command did not run")
	}
}

func TestTerminalLendsItselfToTheEditor(t *testing.T) {
	w := newWorld(t)
	w.env["EDITOR"] = "sh " + w.write("~/editor.sh", `test -t 1 && printf 'Add: '; read more; echo "$(cat "$1") $more" > "$1"`)
	term := w.converse(answers("Got it."))
	term.write("a draft")
	term.press("ctrl+g")
	term.waitFor("Add:")
	term.checkRestored()
	term.send("and more\r")
	term.waitFor("❯ a draft and more", footer)
	term.submit()
	term.finished("Got it.")
	term.told(0, "a draft and more")
	term.once("❯ a draft", footer)
	term.leave()
}

func TestTerminalOffersNoFileThatARuleHides(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"permissions": {"deny": ["Read(notes-secret)"]}}`)
	w.write("notes-secret", "")
	w.write("notes-open", "")
	term := w.converse(nil)
	term.write("@notes")
	term.waitFor("notes-open")
	term.none("notes-secret")
}
