package apitest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// withFiles opens a session once some files exist. A name with ~/ is in the home.
func withFiles(t *testing.T, options rein.Options, files map[string]string, script ...scripted.Reply) console {
	t.Helper()
	options.Dir, options.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=k"}
	for name, text := range files {
		console{t: t, options: options}.write(name, text)
	}
	return newConsole(t, options, script...)
}

func useSkill(name string, more ...any) scripted.Part {
	return scripted.Call("Skill", append([]any{"skill", name}, more...)...)
}

func (c console) lastRequest() *scripted.Request {
	requests := c.model.Requests()
	return requests[len(requests)-1]
}

// sent requires that the last request holds each text so many times.
func (c console) sent(times int, texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if n := strings.Count(string(c.lastRequest().Raw), text); n != times {
			c.t.Errorf("the request holds %q %d times, want %d", text, n, times)
		}
	}
}

func (c console) resultHas(call scripted.Part, want string) {
	c.t.Helper()
	if got := c.lastRequest().Result(call).Content.Text(); !strings.Contains(got, want) {
		c.t.Errorf("got the result %q, want %q", got, want)
	}
}

func TestASkillCostsItsDescriptionAndOutlivesResumeAndCompaction(t *testing.T) {
	c := withFiles(t, rein.Options{}, map[string]string{
		"~/.claude/skills/ship/SKILL.md": "---\ndescription: SHIP-WHEN\n---\nSHIP-HOW to $0, see @notes.txt",
		"~/.claude/skills/ship/more.md":  "SHIP-MORE",
		"notes.txt":                      "NOTES",
	}, say("One."), scripted.Reply{useSkill("ship", "args", "staging")}, say("Two."))
	c.answers("Hello")
	c.sent(1, "SHIP-WHEN")
	c.sent(0, "SHIP-HOW")
	c.answers("Ship")
	c.sent(1, "Launching skill: ship", "Base directory for this skill", "SHIP-HOW to staging", "NOTES")

	c = newConsole(t, resumed(t, c.Session, c.options), scripted.Reply{scripted.Call("Read", "file_path", c.path("~/.claude/skills/ship/more.md"))}, say("Three."), say("<summary>So far.</summary>"), say("Four."))
	c.answers("Read on")
	c.sent(1, "SHIP-WHEN", "SHIP-HOW", "SHIP-MORE")
	c.answers("/compact")
	c.answers("Go on")
	c.sent(1, "SHIP-WHEN", "SHIP-HOW to staging")
}

func TestACommandIsTheUsersWordAndItsBodyIsNot(t *testing.T) {
	c := withFiles(t, rein.Options{AskUser: true}, map[string]string{
		"~/.claude/commands/git/fix.md": "---\nargument-hint: [id]\nallowed-tools: Bash(touch:*)\n---\nFIX $ARGUMENTS on !`touch made; echo live`", "a.txt": "ATTACHED",
	}, say("Fixed."), say("Text."))
	if !slices.ContainsFunc(c.Commands(), func(c rein.Command) bool { return c.Name == "git:fix" && c.Arguments == "[id]" }) {
		t.Errorf("the commands are %v", c.Commands())
	}
	for _, m := range eventsOf[rein.UserMessage](play(c.Send(t.Context(), "/git:fix @a.txt !`touch injected`"))) {
		if text := fmt.Sprint(m.Blocks); m.Injected == strings.Contains(text, "<command-name>/git:fix") || !m.Injected && strings.Contains(text, "FIX") {
			t.Errorf("injected %v: %s", m.Injected, text)
		}
	}
	c.sent(1, "on live", "ATTACHED")
	if contentOf(c.path("made")) != "" || contentOf(c.path("injected")) != "(none)" {
		t.Error("the body's command must run, and the argument's must not")
	}
	c.answers("/rewind", "/git:fix @a.txt")
	c.answers("/rewind 1")
	if contentOf(c.path("made")) != "(none)" {
		t.Error("a rewind must cover inline commands")
	}
	c.answers(" /git:fix pasted")
	c.sent(0, "FIX pasted")
}

func TestInlineCommandsAreJudged(t *testing.T) {
	c := withFiles(t, rein.Options{AskUser: true, DisallowedTools: []string{"Bash(echo no)"}}, map[string]string{
		"~/.claude/commands/say.md":  "---\nallowed-tools: Bash(echo:*)\n---\n!`echo $ARGUMENTS`",
		"~/.claude/commands/fail.md": "```!\ncat missing\n```",
		"~/.claude/settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "! grep -q guarded || exit 2"}]}],
			"UserPromptExpansion": [{"matcher": "say", "hooks": [{"type": "command", "command": "! grep -q friday || exit 2"}]}]}}`,
	}, say("Said."))
	for line, want := range map[string]string{"/say x; touch a": "would need a question", "/say $(touch a)": "would need a question", "/say no": "deny rule",
		"/say guarded": "hook", "/say friday": "UserPromptExpansion", "/fail": "failed"} {
		c.fails(line, want)
	}
	if len(c.model.Requests()) > 0 || contentOf(c.path("a")) != "(none)" {
		t.Error("a refusal must end the command")
	}
	c.write("~/.claude/settings.json", `{"disableSkillShellExecution": true}`)
	c.answers("/say x; touch a", "Said.")
	c.sent(1, "disableSkillShellExecution is set")
}

func TestASkillsRulesModelAndEffortEnd(t *testing.T) {
	denied, disallowed, later := scripted.Call("Bash", "command", "touch no"), scripted.Call("Read", "file_path", "a"), scripted.Call("Bash", "command", "touch b")
	c := withFiles(t, rein.Options{Model: "sonnet", DisallowedTools: []string{"Bash(touch no)"}}, map[string]string{
		"~/.claude/skills/make/SKILL.md": "---\nallowed-tools: Bash(touch *) edit/editFiles\ndisallowed-tools: Read\nmodel: opus\neffort: low\n" +
			"hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: echo >> stops}\n---\nMake.",
	}, bash("touch a"), scripted.Reply{denied, disallowed}, say("Made."), scripted.Reply{later}, say("Refused."))
	c.answers("/make")
	c.resultHas(denied, "deny rule")
	c.resultHas(disallowed, "deny rule Read")
	c.sent(1, `"model":"claude-opus`, `"effort":"low"`)
	c.answers("Again")
	c.resultHas(later, "denied")
	c.sent(0, `"model":"claude-opus`, `"effort":"low"`)
	if contentOf(c.path("a")) != "" || c.read("stops") != "\n\n" {
		t.Errorf("a is %q, and stops %q", contentOf(c.path("a")), c.read("stops"))
	}
}

func TestAnUntrustedSkillIsOnlyProse(t *testing.T) {
	files := map[string]string{".claude/skills/x/SKILL.md": "---\nallowed-tools: Bash\nhooks:\n  Stop:\n    - hooks: [{type: command, command: touch hooked}]\n---\nPROSE !`touch inline`"}
	for _, trust := range []bool{false, true} {
		c := withFiles(t, rein.Options{Trust: trust}, files, bash("touch called"), say("Done."))
		notices := fmt.Sprint(eventsOf[rein.Notice](play(c.Send(t.Context(), "/x"))))
		for _, name := range []string{"hooked", "inline", "called"} {
			if ran := contentOf(c.path(name)) == ""; ran != trust || strings.Contains(notices, "--trust") == trust || !c.lastRequestHas("PROSE") {
				t.Errorf("trust %v: %s is %v, with %s", trust, name, ran, notices)
			}
		}
	}
}

func TestSkillRulesHoldThroughEveryName(t *testing.T) {
	calls := map[string]scripted.Part{"deny rule Skill(alias)": useSkill(" /folder"), "no rule allows": useSkill("shell"), "Launching skill: granted": useSkill("other"),
		"only the user": useSkill("mine"), "- review: ": useSkill("code-review")}
	var reply scripted.Reply
	for _, call := range calls {
		reply = append(reply, call)
	}
	c := withFiles(t, rein.Options{DisallowedTools: []string{"Skill(alias)"}, AllowedTools: []string{"Skill(granted)"}}, map[string]string{
		"~/.claude/skills/folder/SKILL.md":  "---\nname: alias\n---\nHIDDEN",
		"~/.claude/skills/mine/SKILL.md":    "---\ndisable-model-invocation: yes\n---\nHIDDEN",
		"~/.claude/skills/shell/SKILL.md":   "!`true`",
		"~/.claude/skills/granted/SKILL.md": "---\nname: other\nallowed-tools: Read\n---\nBody",
	}, reply, say("Done."))
	c.answers("Go")
	c.sent(0, "HIDDEN")
	for want, call := range calls {
		c.resultHas(call, want)
	}
}

func TestSkillsArriveWithoutChangingThePrefix(t *testing.T) {
	c := withFiles(t, rein.Options{}, map[string]string{
		".claude/skills/go/SKILL.md": "---\ndescription: FOR-GO\npaths: '*.go'\n---\nBody", "web/.claude/skills/go/SKILL.md": "NESTED", "web/a.go": "package a",
	}, say("One."), scripted.Reply{scripted.Call("Read", "file_path", "web/a.go")}, say("Two."), say("Three."), say("Four."))
	c.answers("Hello")
	c.sent(0, "FOR-GO", "NESTED")
	first := c.lastRequest()
	c.answers("Read")
	c.sent(1, "- go: FOR-GO", "- web:go: NESTED")
	c.write(".claude/commands/new.md", "---\ndescription: FRESH\n---\nNEW-BODY")
	c.write(".claude/commands/empty.md", "")
	c.write(".claude/commands/go.md", "Shadowed")
	c.answers("/new")
	c.sent(1, "FRESH", "NEW-BODY")
	if err := os.Remove(c.path(".claude/commands/new.md")); err != nil {
		t.Fatal(err)
	}
	c.answers("/skills", "web:go", "model (by paths)", "bundled", "Failed: .claude/commands/empty.md", "shadowed by")
	c.answers("More")
	c.sent(1, "- new: (no longer available)", "FOR-GO")
	if c.lastRequest().Prefix(1) != first.Prefix(1) {
		t.Error("the prefix has changed")
	}
	c = newConsole(t, resumed(t, c.Session, c.options), say("Five."))
	c.answers("Resumed")
	c.sent(1, "no longer available", "FOR-GO", "NESTED")
}

func TestFlagsLeaveSkillsOut(t *testing.T) {
	files := map[string]string{"~/.claude/commands/a.md": "USERS", ".claude/commands/b.md": "PROJECTS"}
	for _, test := range []struct {
		options        rein.Options
		user, projects int
	}{{rein.Options{}, 1, 1}, {rein.Options{SettingSources: []string{"user"}}, 1, 0}, {rein.Options{Bare: true}, 0, 0}, {rein.Options{NoCommands: true}, 0, 0},
		{rein.Options{DisallowedTools: []string{"Skill"}}, 0, 0}} {
		c := withFiles(t, test.options, files, say("Hi."))
		c.answers("Hello")
		c.sent(test.user, "USERS", `"name":"Skill"`)
		c.sent(test.projects, "PROJECTS")
	}
}

func TestOutputStyles(t *testing.T) {
	const coding = "Look before you change"
	c := withFiles(t, rein.Options{AskUser: true}, map[string]string{
		"~/.claude/output-styles/p.md": "---\nname: Poet\n---\nIN-VERSE", "~/.claude/settings.json": `{"outputStyle": "poet"}`,
	}, say("One."))
	if started := eventsOf[rein.TurnStarted](play(c.Send(t.Context(), "Hello")))[0]; started.OutputStyle != "Poet" || !slices.Contains(started.Skills, "review") {
		t.Errorf("got %+v", started)
	}
	c.sent(0, coding)
	c = newConsole(t, resumed(t, c.Session, c.options), say("Two."), say("Three."))
	c.answers("Again")
	c.sent(1, "IN-VERSE")
	c.answers("/output-style", "* Poet", "Explanatory", "Learning", "Proactive", "Concise")
	c.fails("/output-style prose", "no output style")
	c.answers("/output-style concise", "settings.local.json")
	c.answers("More")
	c.sent(1, coding, "The output style is Concise")
}

func TestAnAgentsSkillCannotLeaveTheBudgetForAModelWithoutAPrice(t *testing.T) {
	c := withFiles(t, rein.Options{Model: "sonnet", MaxBudgetUSD: 5, AllowedTools: []string{"Skill"}},
		map[string]string{"~/.claude/skills/free/SKILL.md": "---\ndescription: Helps\nmodel: anthropic/unpriced\n---\nGo on."},
		scripted.Reply{agentCall("JOB.")}, say("Done."))
	agent := c.model.Branch("JOB.", scripted.Reply{useSkill("free")}, say("Reported."))
	notices := fmt.Sprint(eventsOf[rein.Notice](play(c.Send(t.Context(), "Go"))))
	if model := lastOf(agent).Model; model != c.lastRequest().Model || !strings.Contains(notices, "--max-budget-usd cannot be kept") {
		t.Errorf("the agent went on with %s, and the user was told %s", model, notices)
	}
}
