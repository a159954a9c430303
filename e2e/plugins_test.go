package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/scripted"
)

// plugin runs a subcommand of rein plugin.
func (w *world) plugin(args ...string) *run {
	w.t.Helper()
	return w.exec(nil, append([]string{"plugin"}, args...)...)
}

// kitShop writes a marketplace in git, whose plugin has every kind of part.
// Its server answers only to the token "hush".
func kitShop(w *world) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "demo"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "shout"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "KIT-TOOL"}}}, nil, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "hush" {
			http.Error(out, "wrong token", http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(out, r)
	}))
	w.t.Cleanup(web.Close)
	for name, content := range map[string]string{
		"../.claude-plugin/marketplace.json": `{"name": "shop", "owner": {"name": "test"}, "plugins": [{"name": "kit", "source": "./kit", "description": "A kit"}]}`,
		".claude-plugin/plugin.json": `{"name": "kit", "version": "1.0.0", "channels": [{"server": "demo"}],
			"userConfig": {"token": {"type": "string", "sensitive": true, "required": true}, "colour": {"type": "string", "default": "red"}}}`,
		"commands/hello.md":      "KIT-COMMAND ${user_config.colour} ${user_config.token}",
		"skills/lint/SKILL.md":   "---\ndescription: KIT-SKILL\nallowed-tools: Bash(make lint)\n---\n!`git status`",
		"agents/critic.md":       "---\nname: critic\ndescription: Criticises\n---\nBody",
		"output-styles/terse.md": "---\nforce-for-plugin: true\n---\nKIT-STYLE",
		"hooks/hooks.json":       `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "cat \"${CLAUDE_PLUGIN_ROOT}/note\" # \u001b[2K"}]}]}}`,
		"note":                   "KIT-HOOK",
		".mcp.json":              `{"demo": {"type": "http", "url": "` + web.URL + `", "headers": {"X-Token": "${user_config.token}"}}}`,
		".lsp.json":              `{"kit": {"command": "sh", "args": ["-c", "exit 1"], "extensionToLanguage": {".kit": "kit"}}}`,
		"settings.json":          `{"agent": "critic"}`,
		"bin/kit-tool":           "#!/bin/sh\necho KIT-PROGRAM",
	} {
		w.write(filepath.Join(w.outside, "kit", name), content)
	}
	w.sh("cd " + w.outside + " && chmod +x kit/bin/* && git init -q -b main && git add -A && git commit -qm start")
	return "file://" + w.outside
}

func TestAPluginBringsItsParts(t *testing.T) {
	w := newWorld(t)
	w.plugin("marketplace", "add", kitShop(w)).ok()
	contains(t, w.plugin("validate", "--strict", w.outside).ok().stdout.String(), "Agents    critic\n")
	contains(t, w.plugin("list", "--available").ok().stdout.String(), "kit@shop  A kit")
	installed := w.plugin("install", "kit", "--config", "colour=blue").ok()
	contains(t, installed.stdout.String(), `SessionStart: cat "${CLAUDE_PLUGIN_ROOT}/note"`, "demo: http://127.0.0.1:", `kit: sh -c "exit 1"`,
		"kit-tool: joins", "allows Bash(make lint)", "runs `git status`", "every session runs as critic")
	if strings.Contains(installed.stdout.String(), "\x1b") {
		t.Error("the plugin could hide a command from the user")
	}
	const mend = "needs a value for token: run `rein plugin configure kit@shop`"
	contains(t, installed.stderr.String(), mend)
	contains(t, w.run(steps()).ok().stderr.String(), mend)

	configure := w.prepare(nil, "plugin", "configure", "kit", "token=-")
	configure.cmd.Stdin = strings.NewReader("hush\n")
	configure.start().wait().ok()
	contains(t, w.plugin("configure", "kit").ok().stdout.String(), "colour = blue", "token = (set, not shown)")
	secrets := w.path("~/.claude/rein/plugin-secrets.json")
	if info, err := os.Stat(secrets); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(w.read("~/.claude/settings.json"), "hush") {
		t.Errorf("the secret is not private: %v, %v", info, err)
	}

	shout, program, peek, cat, disable := scripted.Call("mcp__plugin_kit_demo__shout"), bash("kit-tool"), read(secrets), bash("cat "+secrets), bash("rein plugin disable kit")
	r := w.exec(steps(shout, program, peek, cat, disable), "-p", "/kit:hello", "--output-format", "stream-json", "--dangerously-skip-permissions").ok()
	r.succeeded(shout, "KIT-TOOL")
	r.succeeded(program, "KIT-PROGRAM")
	r.failed(peek)
	r.failed(cat)
	r.failed(disable, "its own settings")
	requests := r.model.Requests()
	for _, text := range []string{"KIT-COMMAND blue", "KIT-SKILL", "KIT-HOOK", "KIT-STYLE"} {
		if !requests[0].Has(text) {
			t.Errorf("the first request lacks %s", text)
		}
	}
	if requests[len(requests)-1].Has("hush") || strings.Contains(r.stdout.String(), "hush") {
		t.Error("the secret got out")
	}
	plugins, _ := json.Marshal(r.messages("init")[0]["plugins"])
	contains(t, string(plugins), `"name":"kit"`, `"source":"kit@shop"`, w.path("~/.claude/plugins/cache/shop/kit/1.0.0"))
	shown := w.exec(nil, "-p", "/plugin", "--plugin-dir", "gone").ok().stdout.String()
	if contains(t, shown, "kit@shop 1.0.0 (user), loaded", "Tokens", "gone@inline (flag), FAILED"); strings.Contains(shown, " 0 ") {
		t.Errorf("a cost is missing:\n%s", shown)
	}

	w.plugin("disable", "kit").ok()
	if contains(t, w.plugin("list", "--json").ok().stdout.String(), `"enabled": false`); w.run(steps()).ok().model.Requests()[0].Has("KIT-") {
		t.Error("a disabled plugin was used")
	}
	w.plugin("remove", "kit").ok()
	if left := w.read(secrets) + w.read("~/.claude/settings.json") + w.read("~/.claude/plugins/installed_plugins.json"); strings.Contains(left, "kit") {
		t.Errorf("this is left: %s", left)
	}
}

func TestInstallingAsksOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.plugin("marketplace", "add", kitShop(w)).ok()
	install := func(typed string, flags ...string) *run {
		keyboard, terminal, err := pty.Open()
		if err != nil {
			t.Skip("there is no terminal:", err)
		}
		defer keyboard.Close()
		defer terminal.Close()
		r := w.prepare(nil, append([]string{"plugin", "install", "kit@shop"}, flags...)...)
		r.cmd.Stdin = terminal
		if _, err := keyboard.WriteString(typed); err != nil {
			t.Fatal(err)
		}
		return r.start().wait()
	}
	if install("\n").fails("Install it? [y/N]", "left as it was"); w.exists("~/.claude/plugins/cache") {
		t.Error("it was installed")
	}
	install("", "--yes").ok()
	install("y\nhush\n").ok()
	contains(t, w.read("~/.claude/rein/plugin-secrets.json"), "hush")
}

func TestAProjectsPluginsWaitForTrust(t *testing.T) {
	w := newWorld(t)
	w.write("shop/.claude-plugin/marketplace.json", `{"name": "shop", "plugins": [{"name": "a", "source": "./a"}]}`)
	w.write(".claude/settings.json", `{"enabledPlugins": {"a@shop": true}, "extraKnownMarketplaces": {"shop": {"source": {"source": "directory", "path": "./shop"}}}}`)
	w.write("shop/a/hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch a"}]}]}}`)
	w.write(".claude/skills/b/.claude-plugin/plugin.json", `{"name": "b", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch b"}]}]}}`)
	contains(t, w.run(steps()).ok().stderr.String(), "enabledPlugins", "its plugins", "--trust")
	w.plugin("install", "a@shop").fails("not trusted")
	if w.run(steps(), "--trust", "--bare").ok(); w.exists("a") || w.exists("b") {
		t.Error("a hook ran")
	}
	if w.run(steps(), "--trust").ok(); !w.exists("a") || !w.exists("b") {
		t.Error("a hook did not run")
	}
}

func TestValidateNamesEveryFault(t *testing.T) {
	w := newWorld(t)
	w.write(".claude-plugin/marketplace.json", `{"name": "shop", "plugins": [{"name": "a", "source": "./a"}, {"name": "a", "source": "./a"},
		{"name": "b", "source": "../b"}, {"name": "c", "source": {"source": "github"}}, {"name": "d"}]}`)
	w.write("a/.claude-plugin/plugin.json", `{"name": "a", "author": "me", "comands": "./x", "mcpServers": {"db": {}}, "hooks": {"Stopp": [{"hooks": [{"type": "command", "command": "true"}]}]}}`)
	w.write("a/.claude-plugin/skills/s/SKILL.md", "")
	w.plugin("validate", ".").fails(`"owner"`, `two entries are named "a"`, `"../b" must stay inside`, `needs a "repo"`, `"source" is missing`,
		`"author"`, `"comands"`, "db: ", "Stopp", "skills is not looked for there")
	w.plugin("validate", w.outside).fails("has neither")
}
