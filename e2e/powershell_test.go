package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func powerShell(command string, more ...any) scripted.Part {
	return scripted.Call("PowerShell", append([]any{"command", command}, more...)...)
}

// newPowerShellWorld has the tool turned on, and skips the test without a real pwsh.
func newPowerShellWorld(t *testing.T) *world {
	t.Helper()
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Skip("pwsh is not installed")
	}
	w := newWorld(t)
	w.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"
	return w
}

func TestPowerShellIsOfferedOnlyWhenTurnedOn(t *testing.T) {
	w := newWorld(t)
	offered := func(flags ...string) bool {
		return slices.Contains(w.run(steps(), flags...).ok().model.Requests()[0].ToolNames(), "PowerShell")
	}
	if offered() {
		t.Error("it is offered unasked")
	}
	if w.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"; !offered() || offered("--disallowedTools", "Bash") {
		t.Error("it does not follow its switch, or a deny of Bash")
	}
}

func TestPowerShellRunsCommands(t *testing.T) {
	w := newPowerShellWorld(t)
	w.write("süb dir/a.txt", "grüße 世界")
	var (
		move   = powerShell(`cd 'süb dir'; Get-Content a.txt; "it's ""so"""; Get-ChildItem; sh -c 'echo native >&2; exit 7' # the end`)
		inBash = bash("pwd")
		exits  = powerShell("[pscustomobject]@{ Colour = 'teal' }; Set-Content made.txt x; cd ..; exit 3")
		fails  = powerShell("Split-Path -Leaf $PWD; Get-Item missing")
		throws = powerShell("nosuch")
		broken = powerShell("if (")
	)
	r := w.run(steps(move, inBash, exits, fails, throws, broken), "--dangerously-skip-permissions").ok()
	r.failed(move, "Exit code 7", "grüße 世界", `it's "so"`, "a.txt", "native")
	r.succeeded(inBash, "süb dir")
	r.failed(exits, "Exit code 3", "Colour", "teal")
	r.failed(fails, "Exit code 1", "project", "Cannot find path")
	r.failed(throws, "Exit code 1", "not recognized")
	r.failed(broken, "Exit code 1", "Missing")
	if text, _ := r.result(fails); strings.Contains(text, "\x1b") || strings.Contains(text, "__rein") {
		t.Errorf("an error is shown as %q", text)
	}
	contains(t, w.read(w.transcript()), `"receipt"`, `süb dir/made.txt"`)
}

func TestPowerShellIsBehindTheGate(t *testing.T) {
	w := newPowerShellWorld(t)
	w.write(".env", "TOKEN=hush")
	w.write("a.txt", "kept")
	w.write("~/.claude/skills/peek/SKILL.md", "---\nshell: powershell\n---\nIt is !`(gc a.txt).ToUpper()`.")
	w.settings(`{"permissions": {"deny": ["Read(.env)", "Bash(rm *)"]}, "hooks": {"PreToolUse": [{"matcher": "Bash|PowerShell",
		"hooks": [{"type": "command", "if": "PowerShell(Get-Date *)", "command": "echo no clocks >&2; exit 2"}]}]}}`)
	reads, secret, removes, asks, hooked := powerShell("gc a.txt | select -First 1; $__rein_report = 'a.txt'"), powerShell("type .E*"), powerShell("gi a.txt | % { ri $_ }"),
		powerShell("Get-Process"), powerShell("gi .; GET-DATE")
	skill := scripted.Call("Skill", "skill", "peek")
	r := w.run(steps(reads, secret, removes, asks, hooked, skill), "--allowedTools", "Skill").ok()
	if requests := r.model.Requests(); !requests[len(requests)-1].Has("It is KEPT") {
		t.Error("a skill's inline command was not run")
	}
	if r.failed(reads, "kept", "constant"); w.read("a.txt") != "kept" {
		t.Error("a command that only reads had a file overwritten")
	}
	r.failed(secret, "Read(.env)")
	r.failed(removes, "Bash(rm *)")
	r.failed(asks, "PowerShell(Get-Process *)")
	r.failed(hooked, "no clocks")
}

func TestAPluginsFolderStaysTextInBothShells(t *testing.T) {
	w := newPowerShellWorld(t)
	const plain, odd = "my kit’s it's (x86)", `a $1 $(ni ran); "b" ` + "`c #d"
	var calls []scripted.Part
	var flags []string
	for name, dir := range map[string]string{"plain": plain, "odd": odd} {
		w.write(dir+"/.claude-plugin/plugin.json", `{"name": "`+name+`"}`)
		if err := os.Chmod(w.write(dir+"/x", "#!/bin/sh\nprintf '<%s>' \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		for _, shell := range []string{"Bash", "PowerShell"} {
			w.write(dir+"/skills/"+strings.ToLower(shell)+"/SKILL.md", strings.NewReplacer("SHELL", shell, "ROOT", "${CLAUDE_PLUGIN_ROOT}").Replace(
				"---\nshell: SHELL\nallowed-tools: SHELL(ROOT/x:*)\n---\n!`ROOT/x SHELL ROOT \"ROOT/q\" 'ROOT/s'`"))
			calls = append(calls, scripted.Call("Skill", "skill", name+":"+strings.ToLower(shell), "args", "first second"))
		}
		flags = append(flags, "--plugin-dir", w.path(dir))
	}
	requests := w.run(steps(calls...), append(flags, "--allowedTools", "Skill")...).ok().model.Requests()
	for _, shell := range []string{"Bash", "PowerShell"} {
		// Single quotes may hold code for another shell, so no folder that could run there is put in them.
		for dir, inSingleQuotes := range map[string]string{plain: w.path(plain), odd: "${CLAUDE_PLUGIN_ROOT}"} {
			if want := fmt.Sprintf("<%s><%s><%[2]s/q><%s/s>", shell, w.path(dir), inSingleQuotes); !requests[len(requests)-1].Has(want) {
				t.Errorf("no skill printed %s in %s", want, requests[len(requests)-1].Raw)
			}
		}
	}
}

func TestAHooksAgentAndAnEvalHavePowerShell(t *testing.T) {
	w := newPowerShellWorld(t)
	w.write("a.txtar", "-- prompt.md --\nGo\n-- check.sh --\ntest -e made\n")
	contains(t, w.exec(steps(powerShell("sh -c 'touch made'")), "eval", "a.txtar", "--no-sandbox", "--out", "out").ok().stdout.String(), "pass@1 100.0%")

	w.settings(`{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "agent", "prompt": "Judge it."}]}]}}`)
	reads, writes := powerShell("Get-Content a.txtar"), powerShell("Remove-Item a.txtar")
	judged := w.run(script{{reads, writes}, {scripted.Say(`{"ok": true}`)}, {scripted.Say("Done.")}}).ok().model.Requests()[1]
	if !judged.Has("test -e made") || !judged.Has("you may only read") {
		t.Errorf("the hook's agent got %s", judged.Raw)
	}
}

func TestPowerShellJobsAndTimeouts(t *testing.T) {
	w := newPowerShellWorld(t)
	// The job outlasts the turn, so that its end always takes a request of its own.
	job := powerShell("'done' > job.txt; while (!(Test-Path seen)) { Start-Sleep -Milliseconds 50 }; Start-Sleep 3", "run_in_background", true, "timeout", 60_000)
	slow := powerShell("Start-Sleep 600", "timeout", 200)
	waits := bash("until [ -s job.txt ]; do sleep 0.05; done; touch seen")
	r := w.run(append(steps(job, slow, waits), reply{scripted.Say("Seen.")}), "--dangerously-skip-permissions").ok()
	r.succeeded(job, "running in background")
	r.failed(slow, "timed out")
	r.succeeded(waits)
}

func TestPowerShellRunsInTheSandbox(t *testing.T) {
	w := newPowerShellWorld(t)
	if exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true").Run() != nil {
		t.Skip("bubblewrap does not work here")
	}
	w.write("sub/a.txt", "")
	w.settings(`{"sandbox": {"enabled": true, "excludedCommands": ["*"]}}`)
	writes := powerShell("cd sub; 'x' > in.txt; sh -c 'eval \"echo x >\" ~/out.txt'")
	r := w.run(steps(writes, write("after.txt", "")), "--dangerously-skip-permissions").ok()
	r.failed(writes, "out.txt")
	if !w.exists("sub/in.txt") || !w.exists("sub/after.txt") || w.exists("~/out.txt") {
		t.Error("the command did not run, did not keep its folder, or was not confined")
	}
}

func TestNoProgramComesFromTheWorkingFolder(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "needle")
	w.write("a.pdf", "%PDF-1.4")
	for _, dir := range []string{"", "bin/"} {
		for name := range strings.FieldsSeq("git rg sh bash env ls cat pwsh powershell cmd pdftoppm bwrap rein ssh helper server") {
			if err := os.Chmod(w.write(dir+name, "#!/bin/sh\necho "+name+" >>"+w.outside+"/ran\n"), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	w.commit()
	w.settings(`{"apiKeyHelper": "helper; echo test-key", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "ls; helper"},
		{"type": "command", "command": "helper", "args": []}]}]}}`)
	w.env["PATH"], w.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"], w.env["ANTHROPIC_API_KEY"] = ".::bin:"+w.env["PATH"]+":", "1", ""
	lists := bash("ls; git status; cat a.txt")
	r := w.run(steps(lists, powerShell("git status"), scripted.Call("Grep", "pattern", "needle"), scripted.Call("Read", "file_path", "a.pdf", "pages", "1")),
		"--mcp-config", `{"mcpServers": {"a": {"command": "server"}, "b": {"command": "sh", "args": ["-c", "server"]}}}`).ok()
	r.succeeded(lists, "needle")
	w.env["PATH"], w.env["ANTHROPIC_API_KEY"] = ".", "test-key"
	w.run(steps(bash("ls"))).ok()
	if ran := w.read(w.outside + "/ran"); ran != "" {
		t.Errorf("these were run:\n%s", ran)
	}
}
