//go:build unix

package e2e

import "testing"

func TestTerminalShowsHooksAndTellsThemOfAClear(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"hooks": {
		"SessionStart": [{"matcher": "clear", "hooks": [{"type": "command", "command": "echo cleared >> log"}]}],
		"SessionEnd": [{"hooks": [{"type": "command", "command": "grep -o '\"reason\":\"[a-z_]*' >> log"}]}],
		"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "until [ -e go ]; do sleep 0.02; done", "statusMessage": "Looking for secrets"}]}]}}`)
	term := w.terminal(answers("One.", "Two."), "--trust")
	term.waitFor(footer)
	term.enter("First")
	term.waitFor("Looking for secrets")
	w.write("go", "")
	term.finished("One.")
	term.enter("/clear")
	term.waitFor("New conversation")
	term.enter("Second")
	term.finished("Two.")
	term.leave()
	if got, want := w.read("log"), "\"reason\":\"clear\ncleared\n\"reason\":\"prompt_input_exit\n"; got != want {
		t.Errorf("the hooks logged %q, want %q", got, want)
	}
}

func TestTerminalAsksAgainAboutAServerThatHasChanged(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"sandbox": {"enabled": false}}`)
	define := func(mark string) {
		w.write(".mcp.json", `{"mcpServers": {"s": {"command": "touch", "args": ["`+mark+`"]}}}`)
	}
	define("first-mark")
	term := w.terminal(answers("Hello."))
	term.question("Trust", "first-mark")
	term.choose("Yes, and remember")
	term.until("the server to start", func() bool { return w.exists("first-mark") })
	define("second-mark")
	term.enter("/clear")
	term.waitFor("New conversation")
	term.enter("Hi")
	term.question("Start the MCP server s", "second-mark")
	term.choose("Not now")
	if term.finished("Hello."); w.exists("second-mark") {
		t.Error("the changed server started without approval")
	}
}

func TestTerminalOffersASkillInItsMenu(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/skills/ship/SKILL.md", "---\ndescription: Send it out\n---\nSHIP-HOW to $ARGUMENTS")
	term := w.terminal(answers("Shipped."), "--trust")
	term.waitFor(footer)
	term.send("/shi")
	term.waitFor("/ship", "Send it out")
	term.press("tab")
	term.waitFor("❯ /ship")
	term.enter("staging")
	term.finished("Shipped.")
	contains(t, string(term.model.Requests()[0].Raw), "SHIP-HOW to staging")
}
