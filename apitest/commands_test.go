package apitest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/scripted"
	"github.com/rein/rein/internal/version"
)

// TestMain lets the test binary be the sandbox's helper, as rein is its own.
func TestMain(m *testing.M) {
	sandbox.RunHelper(os.Args)
	m.Run()
}

// putHelperOnPath gives the test binary the name by which the sandbox looks for its helper.
func putHelperOnPath(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, "rein"))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// A console types into a session and refuses every question.
type console struct {
	*rein.Session
	t       *testing.T
	model   *scripted.Model
	options rein.Options
}

func newConsole(t *testing.T, options rein.Options, script ...scripted.Reply) console {
	t.Helper()
	session, model, options := open(t, options, script...)
	return console{session, t, model, options}
}

// answers requires that a line succeeds with each of the texts, and returns its answer.
func (c console) answers(line string, want ...string) string {
	c.t.Helper()
	ended, _ := send(c.t.Context(), c.Session, line, rein.Answer{})
	c.t.Logf("> %s\n%s", line, ended.Text)
	for _, text := range want {
		if !strings.Contains(ended.Text, text) {
			c.t.Errorf("%s does not say %q", line, text)
		}
	}
	if ended.Err != nil {
		c.t.Errorf("%s: %v", line, ended.Err)
	}
	return ended.Text
}

func (c console) fails(line, want string) {
	c.t.Helper()
	if ended, _ := send(c.t.Context(), c.Session, line, rein.Answer{}); ended.Err == nil || !strings.Contains(ended.Err.Error(), want) {
		c.t.Errorf("%s: got %q and %v, want an error with %q", line, ended.Text, ended.Err, want)
	}
}

// questions runs a turn and counts its questions.
func (c console) questions() int {
	_, asked := send(c.t.Context(), c.Session, "Go", rein.Answer{})
	return len(asked)
}

func (c console) lastRequestHas(text string) bool {
	requests := c.model.Requests()
	return requests[len(requests)-1].Has(text)
}

func (c console) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(environ.Env(c.options.Env).Home(), rest)
	}
	return filepath.Join(c.options.Dir, name)
}

func (c console) read(name string) string {
	data, _ := os.ReadFile(c.path(name))
	return string(data)
}

func (c console) write(name, text string) {
	c.t.Helper()
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o755); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(c.path(name), []byte(text), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func TestCommandsAreListedAndAnswerInANewSession(t *testing.T) {
	c := newConsole(t, rein.Options{AskUser: true}, say("Sent."))
	help := c.answers("/help")
	for line := range strings.Lines(help) {
		if utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	manual, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var byCaller []string
	for _, command := range c.Commands() {
		if name := "/" + command.Name; !strings.Contains(help, name+" ") || !strings.Contains(string(manual), "`"+name) {
			t.Errorf("the help or the manual lacks %s", name)
		}
		if command.ByCaller {
			byCaller = append(byCaller, command.Name)
		}
	}
	if !slices.Equal(byCaller, []string{"clear", "resume", "fork", "exit"}) {
		t.Errorf("by the caller: %q", byCaller)
	}
	for _, name := range append(byCaller, "quit", "branch") {
		c.answers("/"+name, "not available here")
	}
	for line, want := range map[string]string{"/diff": "No file differs", "/rewind": "no prompt", "/export": "nothing to export", "/tasks": "no tasks",
		"/config": "Nothing is set", "/permissions": "There are no rules", "/sandbox": "/sandbox on"} {
		c.answers(line, want)
	}
	for line, want := range map[string]string{"/rewind 1": "no prompt", "/rewind 1 2": "force", "/sandbox maybe": "on or off", "/add-dir": "name a folder",
		"/add-dir missing": "does not exist", "/permissions allow": "a rule", "/permissions deny bash": "write Bash", "/permissions remove Read": "no rule",
		"/config nothing 1": "not a setting", "/tasks stop b1": "no running job", "/tasks all": "stop"} {
		c.fails(line, want)
	}
	c.answers("/stauts", "Sent.")
	if list := newConsole(t, rein.Options{NoCommands: true}).Commands(); len(list) > 0 {
		t.Errorf("NoCommands leaves %v", list)
	}
}

func TestCommandsChangeNothingWithoutAUser(t *testing.T) {
	c := newConsole(t, rein.Options{Trust: true, AllowedTools: []string{"Bash"}}, bash("echo 1 > a"), say("Done."))
	c.answers("Go")
	for line, instead := range map[string]string{
		"/permissions allow Edit": "rein permissions allow", "/permissions deny Edit": "rein permissions deny", "/permissions remove Bash": "rein permissions remove",
		"/sandbox off": "rein config set sandbox.enabled false", "/sandbox on": "rein config set", "/add-dir ..": "--add-dir", "/config env.A b": "rein config set",
		"/export": "rein sessions export", "/rewind 1": "rein rewind", "/rewind redo": "rein rewind", "/context dump b": "redirect",
	} {
		c.fails(line, instead)
	}
	if entries, _ := os.ReadDir(c.options.Dir); len(entries) != 1 || c.read("a") != "1\n" || c.read("~/.claude/settings.json") != "" {
		t.Errorf("the folder holds %v", entries)
	}
	c.answers("/permissions explain Bash(rm a)", "allow", "--allowedTools")
	c.answers("/diff", "+1")
}

func TestCommandPlan(t *testing.T) {
	c := newConsole(t, rein.Options{AskUser: true}, say("Thinking."))
	c.answers("/plan /add caching", "Thinking.")
	if !c.lastRequestHas("Plan mode is on") || !c.lastRequestHas("/add caching") {
		t.Error("the model must get the mode and the prompt")
	}
	c.answers("/plan", "no plan yet")
	c.write("~/.claude/plans/"+c.ID()+".md", "Add a map.")
	c.answers("/plan", "Add a map.")

	c = newConsole(t, rein.Options{})
	if c.answers("/plan", "Plan mode is on"); c.Status().Mode != "plan" {
		t.Errorf("the mode is %s", c.Status().Mode)
	}
}

func TestCommandPermissions(t *testing.T) {
	for _, trusted := range []bool{true, false} {
		c := newConsole(t, rein.Options{AskUser: true, Trust: trusted, DisallowedTools: []string{"Bash(rm *)"}},
			bash("mkdir a"), say("1"), bash("mkdir b"), say("2"), bash("touch c"), say("3"), bash("touch d"), say("4"))
		if text := c.answers("/permissions allow 'Bash(mkdir *)'", ".claude/settings.local.json"); strings.Contains(text, "rein trust") == trusted || c.questions() != 0 {
			t.Errorf("trusted %v: the rule must hold at once", trusted)
		}
		if c.answers("/permissions remove Bash(mkdir *)", "Removed from .claude"); c.questions() != 1 || strings.Contains(c.read(".claude/settings.local.json"), "mkdir") {
			t.Errorf("trusted %v: the rule must be gone", trusted)
		}
		send(t.Context(), c.Session, "Go", rein.Answer{Allow: true, Keep: rein.ForSession})
		c.write("~/.claude/settings.json", `{"permissions": {"ask": ["Read(x)"]}}`)
		c.answers("/permissions", "Mode: default", "Bash(touch *)  this session's approvals", "--disallowedTools", "~/.claude/settings.json")
		if c.answers("/permissions remove Bash(touch *)", "approvals"); c.questions() != 1 {
			t.Error("the approval must be gone")
		}
		c.answers("/permissions remove Read(x)", "Removed from ~/.claude/settings.json")
		c.answers("/permissions remove Bash(rm *)", "--disallowedTools stays")
		c.answers("/permissions deny Read(.env)")
		c.answers("/permissions explain Bash(cat .env)", "Decision  deny")
	}
}

func TestCommandAddDirOutlivesAReloadAndARewind(t *testing.T) {
	other, _ := filepath.EvalSymlinks(t.TempDir())
	c := newConsole(t, rein.Options{AskUser: true, PermissionMode: "acceptEdits", AllowedTools: []string{"Bash(sh *)"}},
		bash("touch "+other+"/a"), bash("sh make.sh"), say("1"), say("2"))
	c.write("make.sh", "echo new > "+other+"/b")
	c.answers("/add-dir "+other, "is a working folder")
	c.answers("/add-dir "+other, "already")
	c.write("~/.claude/settings.json", `{"language": "English"}`)
	if c.questions() != 0 || !c.lastRequestHas("added to the working folders") {
		t.Error("the folder must be open, and the model be told")
	}
	c.answers("/diff", "+++ "+other+"/b\n")
	c.answers("/rewind 1")
	if entries, _ := os.ReadDir(other); len(entries) > 0 {
		t.Errorf("the rewind left %v", entries)
	}
	if c.answers("Again"); !c.lastRequestHas("added to the working folders") {
		t.Error("the model must be told again")
	}
	c.write("~/.claude/settings.json", `{`)
	if c.fails("/add-dir "+t.TempDir(), "cannot be loaded"); len(c.folders()) != 2 {
		t.Errorf("the folders are %q", c.folders())
	}
}

func (c console) folders() []string {
	return strings.Split(regexp.MustCompile(`Working folders: (.*)`).FindStringSubmatch(c.answers("/permissions"))[1], ", ")
}

func TestCommandsDiffAndRewind(t *testing.T) {
	c := newConsole(t, rein.Options{AskUser: true, AllowedTools: []string{"Bash"}},
		bash("echo 2 > kept; rm gone"), say("1"), bash(`mkdir d; printf 'x\033[2J' > d/new; printf '\0' > zero`), say("2"))
	c.write("kept", "1\n")
	c.write("gone", "old\n")
	c.answers("One")
	c.write("mine", "not the agent's\n")
	c.answers("Two")
	const want = "--- /dev/null\n+++ b/d/new\n@@ -0,0 +1 @@\n+x\\x1b[2J\n\\ No newline at end of file\n" +
		"--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n--- a/kept\n+++ b/kept\n@@ -1 +1 @@\n-1\n+2\n" +
		"diff a/zero b/zero\nThe file was created, with no lines of text to show."
	if got := c.answers("/diff"); got != want {
		t.Errorf("want\n%s", want)
	}
	c.answers("/rewind", "  1  One\n  2  Two")
	c.answers("/rewind 2", `to before "Two"`, "remove      d/new")
	if strings.Contains(c.answers("/diff", "+2"), "d/new") {
		t.Error("the diff holds what was taken back")
	}
	if c.answers("/rewind redo", "Restored"); c.read("d/new") == "" {
		t.Error("the redo brought nothing back")
	}
	c.write("kept", "the user's\n")
	c.answers("/diff", "kept may hold your own changes")
	c.answers("/rewind 1", "CONFLICT", "/rewind redo, then /rewind 1 force")
	c.answers("/rewind redo")
	if c.answers("/rewind 1 force"); c.read("kept") != "1\n" || c.read("mine") == "" {
		t.Errorf("kept holds %q", c.read("kept"))
	}
	c.answers("/diff", "No file differs")
}

func TestCommandExport(t *testing.T) {
	c := newConsole(t, rein.Options{AskUser: true}, say("The answer."))
	c.answers("The question?")
	name := "rein-" + c.ID()[:8] + ".md"
	c.answers("/export", name)
	c.answers("/export my page.html")
	if markdown, page := c.read(name), c.read("my page.html"); !strings.Contains(markdown, "The answer.") || !strings.Contains(page, "<html") || !strings.Contains(page, "The question?") {
		t.Errorf("got %s\nand %s", markdown, page)
	}
	if c.answers("/context dump next.json"); !strings.Contains(c.read("next.json"), "The answer.") {
		t.Error("the request was not written")
	}
	c.write("mine.md", "mine")
	c.fails("/context dump mine.md", "name a new file")
	if c.fails("/export mine.md", "already exists"); c.read("mine.md") != "mine" {
		t.Error("the file was overwritten")
	}
}

func TestCommandsConfigStatusAndDoctor(t *testing.T) {
	c := newConsole(t, rein.Options{AskUser: true, Name: "mine", Settings: `{"effortLevel": "low"}`}, say("ok"))
	c.answers("/config language Old Norse", "Saved language in ~/.claude/settings.json", "next session")
	c.answers("/config env.MY_TOKEN hunter2")
	c.answers("/config effortLevel high", "--settings:1 overrides it with low")
	if text := c.answers("/config", "Old Norse", "(hidden)"); strings.Contains(text, "hunter2") {
		t.Error("a secret is shown")
	}
	if strings.Contains(c.answers("/config language", "user, ~/.claude/settings.json:2"), "effort") {
		t.Error("other keys are shown")
	}
	c.answers("/status", "rein "+version.String()+"\n", c.ID()+"\n", "mine", "ANTHROPIC_API_KEY", "not trusted", "~/.claude/settings.json (user)", c.ID()+".jsonl")
	c.answers("/doctor", "ok    model", "answered in", "sandbox")
}

func TestCommandSandbox(t *testing.T) {
	putHelperOnPath(t)
	outside := t.TempDir()
	escape := bash("sh escape.sh")
	c := newConsole(t, rein.Options{AskUser: true, AllowedTools: []string{"Bash"}}, escape, say("1"), escape, say("2"), escape, say("3"))
	c.write("escape.sh", "touch "+outside+"/a")
	escaped := func() bool {
		c.answers("Go")
		return os.Remove(filepath.Join(outside, "a")) == nil
	}
	if text := c.answers("/sandbox on", "Saved sandbox.enabled"); strings.Contains(text, "cannot start") {
		t.Skip(text)
	}
	if !c.Status().Sandboxed || escaped() || !c.lastRequestHas("turned the sandbox on") {
		t.Error("the sandbox must hold at once, and the model be told")
	}
	if c.answers("/sandbox off", "Sandbox     off"); !escaped() || !c.lastRequestHas("turned the sandbox off") {
		t.Error("the sandbox must go at once, and the model be told")
	}
	c.write(".claude/settings.json", `{"sandbox": {"enabled": true}}`)
	c.answers("/sandbox off", ".claude/settings.json:1 overrides it with true", "Sandbox     on")
	if c.answers("/add-dir " + outside); !escaped() {
		t.Error("the sandbox must open an added folder")
	}
	newConsole(t, rein.Options{AskUser: true, Sandbox: true}).answers("/sandbox off", "--sandbox overrides it")
}

func TestCommandTasks(t *testing.T) {
	c := newConsole(t, rein.Options{AllowedTools: []string{"Bash"}, Tools: []string{"Bash", "TaskCreate"}},
		scripted.Reply{scripted.Call("TaskCreate", "subject", "Mend it", "description", "d"), scripted.Call("Bash", "command", "sleep 300", "run_in_background", true)},
		say("1"), say("2"))
	c.answers("Go")
	found := regexp.MustCompile(`(?m)^(\w+) +sleep 300`).FindStringSubmatch(c.answers("/tasks", "[ ] Mend it"))
	if found == nil {
		t.Fatal("the job is not listed")
	}
	c.answers("/tasks stop "+found[1], "Stopped")
	if strings.Contains(c.answers("/tasks"), "sleep") {
		t.Error("the job is still listed")
	}
	if c.answers("Again"); !c.lastRequestHas("has stopped the background job") {
		t.Error("the model must be told")
	}
}

func TestASpaceBeforeTheSlashMakesItText(t *testing.T) {
	newConsole(t, rein.Options{AskUser: true}, say("That is a command.")).answers(" /sandbox off", "That is a command.")
}
