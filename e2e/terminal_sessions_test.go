//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestTerminalAsksForTrust(t *testing.T) {
	for option, trusted := range map[string]bool{"No, go on": false, "Yes, and remember": true} {
		t.Run(option, func(t *testing.T) {
			w := newWorld(t)
			w.settings(`{"sandbox": {"enabled": false}}`)
			w.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(touch made)"]}, "statusLine": {"type": "command", "command": "touch ran; echo 1% context"}}`)
			term := w.terminal(steps(bash("touch made")))
			term.question("│ Trust", "Bash(touch made)", "touch ran; echo", "❯ 1. No")
			if w.exists("ran") {
				t.Error("the folder's command ran before it was trusted")
			}
			term.choose(option)
			term.waitFor(footer)
			term.enter("Go")
			if !trusted {
				term.choose("Allow once")
			}
			term.finished("Done.")
			term.until("the status line to run only if trusted", func() bool { return w.exists("ran") == trusted })
			term.leave()
			w.terminal(nil).waitFor(map[bool]string{false: "│ Trust", true: footer}[trusted])
		})
	}
}

func TestTerminalFirstRunStoresAKeyPrivately(t *testing.T) {
	const key = "sk-made-up-for-this-test"
	w := newWorldWithoutKey(t)
	w.settings(`{"sandbox": {"enabled": false}}`)
	w.side = func(*scripted.Request) reply { return reply{scripted.Say("ok")} }
	term := w.terminal(answers("Hello."))
	term.choose("Anthropic")
	term.waitFor("Your API key")
	term.paste(key + "\n")
	term.waitFor("••••")
	term.press("enter")
	term.waitFor(footer)
	term.ask("Go", "Hello.")
	term.leave()
	if got := term.request(0).Header.Get("X-Api-Key"); got != key || strings.Contains(term.raw(), key) {
		t.Errorf("the key was shown, or sent as %q", got)
	}
	paths := strings.Fields(w.sh("grep -rl " + key + " ~ ."))
	if len(paths) != 1 {
		t.Fatalf("the key is in %v", paths)
	}
	if info, err := os.Stat(paths[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}
	w.terminal(nil).waitFor(footer)
}

func TestTerminalFirstRunKeepsNoWrongKey(t *testing.T) {
	w := newWorldWithoutKey(t)
	w.side = func(*scripted.Request) reply { return reply{scripted.Fail(401, "invalid key")} }
	term := w.terminal(nil)
	term.choose("Anthropic")
	term.waitFor("Your API key")
	term.paste("sk-wrong")
	term.waitFor("••••")
	term.press("enter")
	term.question("The key is not kept", "Which model", "Esc exit")
	if paths := w.sh("grep -rl sk-wrong ~ . || true"); paths != "" {
		t.Errorf("the key is in %s", paths)
	}
}

func TestTerminalSaysWhyTheChosenModelCannotBeUsed(t *testing.T) {
	w := newWorldWithoutKey(t)
	w.settings(`{"sandbox": {"enabled": false}}`)
	w.terminal(nil, "--model", "sonnet").question("no key for anthropic", "Which model")
}

func TestTerminalFirstRunUsesAStoredKey(t *testing.T) {
	w := newWorldWithoutKey(t)
	w.settings(`{"sandbox": {"enabled": false}}`)
	w.sh("umask 077; mkdir -p ~/.claude/rein; echo '" + `{"version": 1, "keys": {"anthropic": {"key": "sk-stored"}}}` + "' > ~/.claude/rein/keys.json")
	term := w.terminal(nil)
	term.waitFor(footer)
	term.none("Which model")
}

func TestTerminalFirstRunOffersALocalModel(t *testing.T) {
	w := newWorldWithoutKey(t)
	w.settings(`{"sandbox": {"enabled": false}}`)
	w.env["OLLAMA_HOST"], _ = localServer(t, map[string]string{"/v1/models": `{"data":[{"id":"coder"}]}`}, answers("Hello."))
	term := w.terminal(nil)
	term.choose("ollama/coder")
	term.waitFor("default mode")
	term.enter("Go")
	term.waitFor("Hello.")
	contains(t, w.read("~/.claude/settings.json"), "ollama/coder")
}

func TestTerminalFirstRunOffersTheSandbox(t *testing.T) {
	w := sandboxWorld(t)
	term := w.terminal(steps(bash("touch made")))
	term.choose("Yes (recommended)")
	term.waitFor("· sandbox", footer)
	if term.ask("Go", "Done."); !w.exists("made") {
		t.Error("the command did not run unasked")
	}
}

func TestTerminalResumesFromAPicker(t *testing.T) {
	for name, args := range map[string][]string{"by flag": {"--trust", "--resume"}, "by command": {"--trust"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.exec(answers("The cat is fed."), "-p", "feed the cat").ok()
			w.exec(answers("The dog is out."), "-p", "walk the dog").ok()
			term := w.terminal(answers("Again."), args...)
			if name == "by command" {
				term.waitFor(footer)
				term.enter("/resume")
			}
			term.waitFor("Resume a session", "feed the cat", "walk the dog")
			term.write("cat")
			term.waitGone("walk the dog")
			term.press("enter")
			term.finished("The cat is fed.")
			term.ask("once more", "Again.")
			has(t, term.request(0), []string{"The cat is fed."}, "dog")
			term.none("Resume a session")
		})
	}
}

func TestTerminalRewindsAfterAPreview(t *testing.T) {
	w := newWorld(t)
	term := w.converse(script{{write("a", "first\n")}, {scripted.Say("One.")}, {write("a", "second\n")}, {scripted.Say("Two.")}, {scripted.Say("Three.")}},
		"--permission-mode", "acceptEdits")
	term.ask("make it", "One.")
	term.ask("spoil it", "Two.")
	term.press("esc", "esc")
	term.waitFor("which prompt?", "│ ❯ spoil it")
	term.press("enter")
	term.question("Rewind to before “spoil it”?")
	if _, preview, _ := strings.Cut(term.screen(), "”?"); !strings.Contains(preview, "first") || !strings.Contains(preview, "second") || w.read("a") != "second\n" {
		term.fail("the preview should show the diff and change nothing")
	}
	term.choose("files and the conversation")
	term.finished("Rewound")
	term.until("the prompt to be back", func() bool { return term.cursorRow() == "❯ spoil it" })
	if got := w.read("a"); got != "first\n" {
		t.Errorf("the file holds %q", got)
	}
	term.press("ctrl+u")
	term.ask("mend it", "Three.")
	has(t, term.request(4), []string{"make it", "mend it"}, "spoil it")
}

func TestTerminalClearsAndForks(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("One.", "Two.", "Three."))
	term.ask("feed the cat", "One.")
	original := w.transcript()
	term.ask("/fork", "Forked")
	term.ask("walk the dog", "Two.")
	term.ask("/clear", "New conversation")
	term.ask("start afresh", "Three.")
	term.enter("/exit")
	term.exit()
	term.checkRestored()
	term.once("One.", "Two.", "rein --resume")
	has(t, term.request(1), []string{"feed the cat", "walk the dog"})
	has(t, term.request(2), []string{"start afresh"}, "feed the cat", "walk the dog")
	if paths, _ := filepath.Glob(filepath.Join(filepath.Dir(original), "*.jsonl")); len(paths) != 3 || strings.Contains(w.read(original), "walk the dog") {
		t.Errorf("want three sessions with the first unchanged, have %v", paths)
	}
}

func TestTerminalPicksAModel(t *testing.T) {
	w := newWorld(t)
	term := w.converse(answers("Hello."))
	term.enter("/model")
	term.waitFor("Choose a model", "in use")
	term.enter("haiku")
	term.finished("❯ /model")
	term.ask("Go", "Hello.")
	contains(t, term.request(0).Model, "haiku")
}
