package apitest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func projectAgent(name, fields string) map[string]string {
	return map[string]string{".claude/agents/" + name + ".md": agentFile(name, fields)["~/.claude/agents/"+name+".md"]}
}

func together(all ...map[string]string) map[string]string {
	files := map[string]string{}
	for _, some := range all {
		maps.Copy(files, some)
	}
	return files
}

func (c console) noticed(want string) {
	c.t.Helper()
	c.AgentTypes() // It waits for the definitions.
	if notices := strings.Join(c.Notices(), "\n"); !strings.Contains(notices, want) {
		c.t.Errorf("got the notices %q, want %q", notices, want)
	}
}

func TestASessionRunsAsAnAgentAndResumesAsIt(t *testing.T) {
	fields := "tools: Read, Bash\nmodel: haiku\npermissionMode: acceptEdits\nskills: style\ninitialPrompt: FIRST-WORDS\n" +
		"hooks: {Stop: [{hooks: [{type: command, command: 'cat >> stops'}]}]}"
	files := together(agentFile("critic", fields), map[string]string{"~/.claude/skills/style/SKILL.md": "---\ndescription: Style\n---\nSTYLE-HOW", "CLAUDE.md": "HOUSE-RULES"})
	c := withFiles(t, rein.Options{Agent: "Critic"}, files, say("One."), say("Two."))
	if status := c.Status(); status.Agent != "critic" || status.Mode != "acceptEdits" || !strings.Contains(status.Model, "haiku") {
		t.Errorf("%+v", status)
	}
	c.answers("/status", "critic")
	c.answers("Hello")
	c.sent(1, `FIRST-WORDS\n\nHello`)
	c.answers("More")
	c.sent(1, "OWN-PROMPT", "Working folder", "HOUSE-RULES", "STYLE-HOW", "FIRST-WORDS")
	c.sent(0, "# How to work")
	if !strings.Contains(c.read("stops"), `"agent_type":"critic"`) {
		t.Errorf("the hook got %s", c.read("stops"))
	}

	options := resumed(t, c.Session, c.options)
	options.Agent = ""
	c = newConsole(t, options, say("Three."))
	c.answers("Again")
	if c.sent(1, "OWN-PROMPT", "STYLE-HOW", "FIRST-WORDS"); fmt.Sprint(c.lastRequest().ToolNames()) != "[Bash Read]" || strings.Count(c.read("stops"), "critic") != 3 {
		t.Errorf("after a resume it has %v, and the hook got %s", c.lastRequest().ToolNames(), c.read("stops"))
	}

	options = resumed(t, c.Session, c.options)
	options.Agent = "default"
	c = newConsole(t, options, say("Four."))
	c.answers("Again")
	c.sent(0, "OWN-PROMPT")
	options.Agent = ""
	if c = newConsole(t, resumed(t, c.Session, options)); c.Status().Agent != "" {
		t.Error("the agent came back")
	}
}

func TestWhoChoosesTheMainAgent(t *testing.T) {
	kit := t.TempDir()
	for name, text := range map[string]string{".claude-plugin/plugin.json": `{"name": "kit"}`, "settings.json": `{"agent": "free"}`, "agents/free.md": "Helps"} {
		console{t: t, options: rein.Options{Dir: kit}}.write(name, text)
	}
	free, plugins := "permissionMode: auto", []string{kit}
	user, project := map[string]string{"~/.claude/settings.json": `{"agent": "free"}`}, map[string]string{".claude/settings.json": `{"agent": "free"}`}
	for _, c := range []struct {
		options             rein.Options
		files               map[string]string
		agent, mode, notice string
	}{
		{rein.Options{}, together(user, agentFile("free", free)), "free", "auto", ""},
		{rein.Options{PermissionMode: "plan"}, together(user, agentFile("free", free)), "free", "plan", ""},
		{rein.Options{Agent: "Plan", PluginDirs: plugins}, user, "Plan", "default", ""},
		{rein.Options{PluginDirs: plugins}, agentFile("free", free), "kit:free", "default", ""},
		{rein.Options{}, user, "", "default", "there is no agent named"},
		{rein.Options{}, together(project, agentFile("free", free)), "", "default", "not trusted"},
		{rein.Options{Trust: true}, together(project, agentFile("free", free)), "free", "default", "only you can choose auto"},
		{rein.Options{Trust: true, Agent: "free"}, projectAgent("free", free), "free", "default", "only you can choose auto"},
		{rein.Options{Agent: "free"}, projectAgent("free", "permissionMode: acceptEdits"), "free", "default", "not trusted"},
		{rein.Options{Bare: true, Agent: "a", Agents: `{"a": {"description": "d", "prompt": "p", "maxTurns": "x"}}`}, nil, "a", "default", "maxTurns"},
	} {
		session := withFiles(t, c.options, c.files)
		if session.noticed(c.notice); session.Status().Agent != c.agent || session.Status().Mode != c.mode {
			t.Errorf("%v: got %q in %s, want %q in %s", c.files, session.Status().Agent, session.Status().Mode, c.agent, c.mode)
		}
	}
	options := withFiles(t, rein.Options{}, agentFile("own", "")).options
	for want, change := range map[string]func(*rein.Options){
		"choose one of own, general-purpose": func(o *rein.Options) { o.Agent = "nobody" },
		"choose one of general-purpose":      func(o *rein.Options) { o.Agent, o.SettingSources = "own", []string{"local"} },
		`no agent named "own"`:               func(o *rein.Options) { o.Agent, o.Bare = "own", true },
		"there is no file":                   func(o *rein.Options) { o.Agents = "agents.json" },
		"--agents: line":                     func(o *rein.Options) { o.Agents = `{"a": ` },
	} {
		changed := options
		change(&changed)
		if _, err := rein.Open(t.Context(), changed); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMainAgentDelegatesWhatItCannotDoButNotWhatItMayNot(t *testing.T) {
	other := agentCall("OTHER", "subagent_type", "Plan")
	c := withFiles(t, rein.Options{Agent: "boss"}, agentFile("boss", "tools: Agent(general-purpose)\ndisallowedTools: bash"), scripted.Reply{agentCall("JOB"), other}, say("Done."))
	worker := c.model.Branch("JOB", say("Report."))
	c.answers("Go")
	c.resultHas(other, "may start only these types: general-purpose")
	if tools := lastOf(worker).ToolNames(); !slices.Contains(tools, "Edit") || slices.Contains(tools, "Bash") {
		t.Errorf("the worker has %v", tools)
	}
}

func TestAnAgentKeepsAMemoryOfItsOwn(t *testing.T) {
	call := func(marker string) scripted.Reply {
		return scripted.Reply{agentCall(marker, "subagent_type", "critic")}
	}
	c := withFiles(t, rein.Options{AllowedTools: []string{"Edit(./*.txt)"}}, agentFile("critic", "tools: Read\nmemory: project"), call("ONE"), call("TWO"), call("THREE"), say("Done."))
	write := func(path string) scripted.Reply {
		return scripted.Reply{scripted.Call("Write", "file_path", c.path(path), "content", "LESSON")}
	}
	c.model.Branch("ONE", write(".claude/agent-memory/critic/MEMORY.md"), write("a.txt"), say("Saved."))
	link := scripted.Do(func(context.Context) {
		if err := errors.Join(os.RemoveAll(c.path(".claude/agent-memory/critic")), os.Symlink(c.path("~/.claude"), c.path(".claude/agent-memory/critic"))); err != nil {
			t.Error(err)
		}
	})
	second, third := c.model.Branch("TWO", scripted.Reply{link, scripted.Say("Read.")}), c.model.Branch("THREE", write("~/.claude/CLAUDE.md"), say("Failed."))
	c.answers("Go")
	if !lastOf(second).Has("LESSON") || c.read("a.txt") != "" {
		t.Errorf("a.txt has %q, and the next agent got %s", c.read("a.txt"), lastOf(second).Raw)
	}
	if lastOf(third).Has("# Your memory") || c.read("~/.claude/CLAUDE.md") != "" {
		t.Error("a link in a folder that is not trusted chose the memory")
	}

	c = withFiles(t, rein.Options{Agent: "critic"}, together(agentFile("critic", "memory: user"), map[string]string{"~/.claude/agent-memory/critic/MEMORY.md": "LESSON"}))
	c.model.Branch("Go", write("~/.claude/agent-memory/critic/more.md"), say("Saved."))
	if c.answers("/memory", "agent-memory/critic/MEMORY.md"); c.questions() != 0 || c.read("~/.claude/agent-memory/critic/more.md") != "LESSON" {
		t.Error("the main agent cannot write its memory")
	}
}

func TestTheBuiltInAgents(t *testing.T) {
	c := withFiles(t, rein.Options{}, nil, scripted.Reply{agentCall("ASK", "subagent_type", "rein-guide"), agentCall("CHECK", "subagent_type", "Verification"),
		agentCall("LINE", "subagent_type", "statusline-setup")}, say("Done."))
	search := scripted.Call("Manual", "query", "disableAllHooks")
	guide, check, line := c.model.Branch("ASK", scripted.Reply{search}, say("So.")), c.model.Branch("CHECK", say("VERDICT: PASS")), c.model.Branch("LINE", say("Set."))
	c.answers("Go")
	if found := lastOf(guide).Result(search).Content.Text(); !strings.Contains(found, "Page hooks") {
		t.Errorf("the guide found %q", found)
	}
	if tools := lastOf(check).ToolNames(); slices.Contains(tools, "Edit") || slices.Contains(tools, "Manual") || !slices.Contains(tools, "Bash") || slices.Contains(c.lastRequest().ToolNames(), "Manual") {
		t.Errorf("Verification has %v", tools)
	}
	if !lastOf(line).Has(c.path("~/.claude")) {
		t.Error("statusline-setup is not told where the settings are")
	}
}

func TestAgentsAreListedInspectedAndStopped(t *testing.T) {
	files := together(projectAgent("critic", "tools: Read\nmodel: GPT 5\npermissionMode: acceptEdits"), map[string]string{".claude/agents/bad.md": "---\nname: bad\n---\nHow"})
	c := withFiles(t, rein.Options{DisallowedTools: []string{"Agent(Plan)"}}, files, scripted.Reply{agentCall("JOB", "subagent_type", "late", "run_in_background", true)}, say("Started."))
	c.noticed("bad.md is not used: it has no description")
	for name, text := range agentFile("late", "") {
		c.write(name, text)
	}
	c.model.Branch("JOB", scripted.Reply{heldUntil(nil)})
	c.answers("Go")
	c.answers("/agents", "critic", "(denied)", "Failed: .claude/agents/bad.md", "not a model's id", "Needs trust: critic runs in the mode acceptEdits", "late: Look around")
	c.answers("/agents critic", "OWN-PROMPT", "Read", ".claude/agents/critic.md")
	c.answers("/agents late", "subagents/agent-")
	c.fails("/agents bad", "no description")
	c.answers("/tasks", "late: Look around", "calls: 0")
	if c.answers("/agents stop "+c.Status().Agents[0].ID[:8], "Stopped the agent late"); c.Status().Agents != nil {
		t.Error("the agent is still at work")
	}
}

func forkingSkill(fields string) map[string]string {
	return map[string]string{"~/.claude/skills/audit/SKILL.md": "---\ndescription: Audits\ncontext: fork\n" + fields + "\n---\nAUDIT-HOW $ARGUMENTS with @notes.txt", "notes.txt": "NOTES"}
}

// skillsAgent is how the prompt of a skill's agent starts.
const skillsAgent = "Base directory for this skill"

func TestASkillThatForksKeepsItsPowersToItsAgent(t *testing.T) {
	fields := "agent: critic\nmodel: haiku\nallowed-tools: Bash(touch:*)\nhooks: {PostToolUse: [{hooks: [{type: command, command: 'echo x >> seen'}]}]}"
	use := useSkill("audit", "args", "db")
	c := withFiles(t, rein.Options{AllowedTools: []string{"Skill"}}, together(forkingSkill(fields), agentFile("critic", "tools: Bash")), scripted.Reply{use}, bash("touch outside"), say("Done."))
	agent := c.model.Branch(skillsAgent, bash("touch inside"), say("FINDINGS"))
	c.answers("Go")
	c.resultHas(use, "FINDINGS")
	c.sent(0, "AUDIT-HOW")
	if r := lastOf(agent); !r.Has("OWN-PROMPT") || !r.Has("AUDIT-HOW db") || !r.Has("NOTES") || !strings.Contains(r.Model, "haiku") || strings.Contains(c.lastRequest().Model, "haiku") {
		t.Errorf("the agent got %s", r.Raw)
	}
	if contentOf(c.path("inside")) != "" || contentOf(c.path("outside")) != "(none)" || c.read("seen") != "x\n" {
		t.Errorf("the hook saw %q, and outside is %q", c.read("seen"), contentOf(c.path("outside")))
	}
}

func TestATypedSkillThatForks(t *testing.T) {
	c := withFiles(t, rein.Options{AllowedTools: []string{"Bash"}}, forkingSkill("background: true"), say("Noted."))
	c.model.Branch(skillsAgent, bash("touch made"), say("FINDINGS"))
	if end := play(c.Send(t.Context(), "/audit")).end(); end.Text != "FINDINGS" || len(end.Receipt.Files) != 1 || len(c.model.Requests()) != 0 {
		t.Fatalf("with no user to go on meanwhile: %+v", end)
	}
	c.answers("And?")
	c.sent(1, "FINDINGS")

	c = withFiles(t, rein.Options{AskUser: true}, forkingSkill("background: true"), say("Noted."))
	c.model.Branch(skillsAgent, say("FINDINGS"))
	c.answers("/audit", "in the background")
	awaitWoken(t, c.Woken())
	play(c.Proceed(t.Context()))
	c.sent(1, "FINDINGS")

	withFiles(t, rein.Options{}, forkingSkill("agent: nobody")).fails("/audit", "no agent named")
	withFiles(t, rein.Options{DisallowedTools: []string{"Agent(Explore)"}}, forkingSkill("agent: explore")).fails("/audit", "it needs the agent Explore")
}

func TestAHookOfTheTypeAgentLooksBeforeItAnswers(t *testing.T) {
	settings := `{"hooks": {"PreToolUse": [{"hooks": [{"type": "agent", "prompt": "GUARD $ARGUMENTS"}, {"type": "command", "command": "echo x >> seen"}]}]}}`
	first, second, read := bash("touch a"), bash("touch b"), scripted.Call("Read", "file_path", "policy.txt")
	c := withFiles(t, rein.Options{Settings: settings, PermissionMode: "acceptEdits"}, map[string]string{"policy.txt": "NO-A"}, first, second, say("Done."))
	transcript := scripted.Call("Grep", "pattern", "touch a", "path", c.Status().Transcript, "output_mode", "count")
	guard := c.model.Branch("GUARD", scripted.Reply{read, transcript}, bash("touch c"), say(`It says {so}. {"ok": false, "reason": "not a"}`), say("```\n{\"ok\": true}\n```"))
	events := play(c.Send(t.Context(), "Go"))
	c.resultHas(first[0], "not a")
	if last := guard.Requests()[2]; !last.Has("NO-A") || last.Result(transcript).IsError || !last.Has("you may only read") || !strings.Contains(last.Model, "haiku") {
		t.Errorf("the hook's agent got %s", last.Raw)
	}
	if contentOf(c.path("a"))+contentOf(c.path("b"))+contentOf(c.path("c")) != "(none)(none)" || contentOf(c.path("b")) != "" || c.read("seen") != "x\nx\n" {
		t.Errorf("the command hook saw %q", c.read("seen"))
	}
	if len(events.end().Spend) != 2 || eventsOf[rein.AgentStarted](events) != nil {
		t.Errorf("the turn ended with %+v", events.end())
	}
}
