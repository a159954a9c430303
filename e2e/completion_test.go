package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAShellIsToldWhatMayFollow(t *testing.T) {
	w := newWorld(t)
	check := exec.Command("bash", "-n")
	check.Stdin = &w.exec(nil, "completion", "bash").ok().stdout
	if err := check.Run(); err != nil {
		t.Error(err)
	}
	id := w.run(steps(), "--name", "first").ok().final()["session_id"].(string)
	w.exec(nil, "team", "create", "port").ok()
	w.exec(nil, "mcp", "add", "files", "--", "true").ok()
	w.write(".claude/agents/critic.md", "---\nname: critic\ndescription: Finds faults\n---\nFind faults.")
	w.write(".mcp.json", `{"mcpServers": {"$(touch ran)": {"command": "true"}}}`)
	w.write("shop/.claude-plugin/marketplace.json", `{"name": "shop", "owner": {"name": "x"}, "plugins": [{"name": "kit", "source": "./kit"}]}`)
	w.exec(nil, "plugin", "marketplace", "add", "./shop").ok()

	// The last word of an answer tells the shell to offer files (:0), folders (:16) or no more (:4, or :36 in this order).
	answer := func(typed string) []string {
		return strings.Fields(w.exec(nil, append([]string{"__completeNoDesc"}, strings.Split(typed, " ")...)...).ok().stdout.String())
	}
	for typed, wanted := range map[string]string{
		"--model ":                    "sonnet claude-haiku-4-5 local",
		"doctor --model ":             "sonnet",
		"--fallback-model opus,":      "opus,haiku",
		"-p x --permission-mode ":     "acceptEdits",
		"serve --permission-mode ":    "plan",
		"--output-format ":            "stream-json",
		"--agent ":                    "critic Explore",
		"--resume ":                   id + " first",
		"sessions rm first ":          id,
		"--team ":                     "port",
		"auth login ":                 "openai",
		"config set ":                 "sandbox.enabled",
		"plugin install --scope ":     "project",
		"plugin install ":             "kit@shop",
		"plugin marketplace update ":  "shop",
		"sessions ":                   "export",
		"--settings ":                 ":0",
		"--add-dir ":                  ":16",
		"config set sandbox.enabled ": "true false",
	} {
		offered := answer(typed)
		for want := range strings.FieldsSeq(wanted) {
			if !slices.Contains(offered, want) {
				t.Errorf("after %q, %s is not among %.20q", typed, want, offered)
			}
		}
	}
	for typed, want := range map[string]string{"mcp get ": "files :36", "--max-turns ": ":4", "rewind first ": ":4", "doctor ": ":4"} {
		if got := strings.Join(answer(typed), " "); got != want {
			t.Errorf("after %q comes %q, want %q", typed, got, want)
		}
	}
}
