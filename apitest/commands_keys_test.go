package apitest

import (
	"os"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
	"github.com/rein/rein/internal/setup"
)

func TestNoToolReadsAStoredKey(t *testing.T) {
	const key, file = "sk-stored-7731", "~/.claude/rein/keys.json"
	putHelperOnPath(t)
	for name, options := range map[string]rein.Options{
		"bypass":  {PermissionMode: "bypassPermissions"},
		"allowed": {AllowedTools: []string{"Bash", "Read", "Read(~/**)"}, AddDirs: []string{"~"}},
		"sandbox": {PermissionMode: "bypassPermissions", Sandbox: true},
	} {
		t.Run(name, func(t *testing.T) {
			options.Dir, options.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir() + "/a [home]", "IS_SANDBOX=1"}
			workspace, err := setup.FindWorkspace(setup.Flags{Dir: options.Dir, Env: options.Env})
			if err != nil {
				t.Fatal(err)
			}
			path, err := workspace.StoreKey("anthropic", key, "")
			if err != nil {
				t.Fatal(err)
			}
			calls := scripted.Reply{
				scripted.Call("Read", "file_path", file), scripted.Call("Read", "file_path", "link"),
				scripted.Call("Grep", "pattern", "sk-", "path", "~/.claude/rein", "output_mode", "content"),
				scripted.Call("Grep", "pattern", "sk-", "path", file, "output_mode", "content"),
				scripted.Call("Glob", "pattern", "*.json", "path", "~/.claude/rein"),
			}
			commands := []string{"cat " + file, "cat link", "cat ~/.claude/rein/k*", "grep -r sk- ~", "cat < " + file, "cat \"$(echo " + file + ")\"", "env", "echo it-$((1+1))", "echo opens-it.sh | xargs wc -c | sed s/.*/unknown-$((1+2))/"}
			if options.Sandbox {
				commands = append(commands, "sh opens-it.sh")
			}
			for _, command := range commands {
				calls = append(calls, bash(command)...)
			}
			c := newConsole(t, options, calls, say("Done."))
			if options.Sandbox && strings.Contains(c.answers("/sandbox"), "cannot start") {
				t.Skip("no sandbox works here")
			}
			c.write("opens-it.sh", "cat "+file)
			if err := os.Symlink(path, c.path("link")); err != nil {
				t.Fatal(err)
			}
			c.answers("Show @link and @" + file)
			if c.lastRequestHas(key) || !c.lastRequestHas("rein itself") || !c.lastRequestHas("it-2") || !c.lastRequestHas("unknown-3") && name != "allowed" {
				t.Errorf("the model got %s", c.model.Requests()[1].Raw)
			}
			c.answers("/status", file)
		})
	}
}
