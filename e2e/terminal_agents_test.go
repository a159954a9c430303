//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestTerminalShowsAgentsAsksForThemAndStopsOne(t *testing.T) {
	w := newWorld(t)
	slow, stuck := delegation("SLOW", "name", "scout"), delegation("STUCK", "subagent_type", "Explore")
	term := w.converse(script{{slow, stuck}, {scripted.Say("Both are over.")}})
	held, release := hold()
	never, _ := hold()
	term.model.Branch("SLOW", reply{bash("touch made")}, reply{held, scripted.Say("SCOUT-REPORT \x1b[2J")})
	term.model.Branch("STUCK", reply{never})
	term.enter("Go")
	term.question("Agent scout: Run this command?", "touch made")
	term.choose("Allow once")
	term.waitFor("Agent scout: Look at slow  1 call · $0.", "    Bash touch made", "Agent Explore: Look at stuck", "2 agents", "Ctrl+B")
	term.enter("/agents")
	term.choose("Agent Explore")
	term.waitFor("The user stopped it.")
	release()
	term.finished("Both are over.")
	if contains(t, term.all(), "✓ Agent scout: Look at slow  1 call", "SCOUT-REPORT", "✗ Agent Explore"); strings.Contains(term.raw(), "REPORT \x1b[2J") {
		t.Error("a report could clear the screen")
	}
	term.press("ctrl+o")
	term.waitFor("✓ Bash touch made")
}

func TestTerminalHearsAnAgentBetweenTurns(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/agents/asker.md", "---\nname: asker\ndescription: Asks\npermissionMode: bubble\n---\nAsk.")
	term := w.converse(append(script{{delegation("JOB", "subagent_type", "asker")}}, answers("Meanwhile.", "Noted.")...))
	held, release := hold()
	term.model.Branch("JOB", reply{held, bash("touch refused")}, reply{bash("touch made")}, reply{scripted.Say("JOB-REPORT")})
	term.enter("Go")
	term.waitFor("Agent asker: Look at job", "Ctrl+B")
	term.press("ctrl+b")
	term.finished("Meanwhile.")
	term.waitFor("in the background", "Waiting for the model", "1 agent")
	release()
	term.question("Agent asker: Run this command?", "touch refused", "refuse")
	term.press("esc")
	term.question("touch made")
	term.choose("Allow once")
	term.finished("Noted.")
	if contains(t, term.all(), "2 calls", "1 refused", "JOB-REPORT"); w.exists("refused") || !w.exists("made") {
		t.Error("the answers were not obeyed")
	}
}

func TestTerminalInLinesRunsAsAnAgentThatDelegates(t *testing.T) {
	w := newWorld(t)
	w.env["TERM"] = "dumb"
	agents := `{"boss": {"description": "Leads", "prompt": "Lead.", "initialPrompt": "Begin"}, "asker": {"description": "Asks", "prompt": "Ask.", "permissionMode": "bubble"}}`
	ready, begin := hold()
	s := append(script{{ready, delegation("NEAR"), delegation("FAR", "subagent_type", "asker", "run_in_background", true)}}, answers("Meanwhile.", "Noted.")...)
	term := w.terminal(s, "--trust", "--agents", agents, "--agent", "boss")
	held, release := hold()
	term.model.Branch("NEAR", reply{bash("pwd")}, reply{scripted.Say("NEAR-REPORT")})
	term.model.Branch("FAR", reply{held, bash("touch made")}, reply{scripted.Say("FAR-REPORT")})
	begin()
	term.until("the prompt", func() bool { return strings.Contains(term.all(), "Meanwhile.") && term.cursorRow() == ">" })
	release()
	term.waitFor("Agent asker: Run this command?")
	term.answerLine("Answer:", "1")
	term.waitFor("Noted.")
	term.answerLine(">", "/exit")
	term.exit()
	contains(t, term.all(), "You: Begin", "general-purpose: Bash pwd", "Done: Agent general-purpose", "Started: Agent asker", "FAR-REPORT")
}
