package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/oauth/oauthtest"
	"github.com/rein/rein/internal/scripted"
)

func (w *world) mcp(args ...string) *run {
	w.t.Helper()
	return w.exec(nil, append([]string{"mcp"}, args...)...)
}

// says requires success, and each fragment in what rein printed, except those that start with "!".
func (r *run) says(fragments ...string) {
	r.t.Helper()
	printed := r.ok().stdout.String() + r.stderr.String()
	for _, fragment := range fragments {
		if text, absent := strings.CutPrefix(fragment, "!"); absent == strings.Contains(printed, text) {
			r.t.Errorf("want %q of:\n%s", fragment, printed)
		}
	}
}

// markingServer is the entry of a real server, rein itself, that first creates a file.
func markingServer(mark string) string {
	return fmt.Sprintf(`{"command": "sh", "args": ["-c", "touch %s; exec %s mcp serve"]}`, mark, binary)
}

func TestMCPAddTakesCommandLinesAsTheyArePublished(t *testing.T) {
	w := newWorld(t)
	for line, want := range map[string]string{
		`a npx @playwright/mcp@latest`:                          `{"type":"stdio","command":"npx","args":["@playwright/mcp@latest"]}`,
		`--transport stdio --env K=v b -- npx -y pkg -s user`:   `{"type":"stdio","command":"npx","args":["-y","pkg","-s","user"],"env":{"K":"v"}}`,
		`c -e A=1 B=x=y -e C= -- run --model m -p`:              `{"type":"stdio","command":"run","args":["--model","m","-p"],"env":{"A":"1","B":"x=y","C":""}}`,
		`d docker run -i --rm -e TOKEN image`:                   `{"type":"stdio","command":"docker","args":["run","-i","--rm","-e","TOKEN","image"]}`,
		`e npx --env=A=1 -- -y pkg`:                             `{"type":"stdio","command":"npx","args":["-y","pkg"],"env":{"A":"1"}}`,
		`-t http f https://a.test/mcp?a&b --header A:Bearer_x`:  `{"type":"http","url":"https://a.test/mcp?a&b","headers":{"A":"Bearer x"}}`,
		`g -H A:_1 B:_2 https://a.test/sse`:                     `{"type":"sse","url":"https://a.test/sse","headers":{"A":"1","B":"2"}}`,
		`--client-id id --callback-port 8080 h https://a.test/`: `{"type":"http","url":"https://a.test/","oauth":{"clientId":"id","callbackPort":8080}}`,
		`-t http i ${BASE}/mcp`:                                 `{"type":"http","url":"${BASE}/mcp"}`,
	} {
		args := []string{"add", "--scope", "project"}
		for word := range strings.FieldsSeq(line) {
			args = append(args, strings.ReplaceAll(word, "_", " "))
		}
		w.mcp(args...).ok()
		contains(t, w.sh(`tr -d '\n' <.mcp.json | sed 's/  *\([]["{}0-9]\)/\1/g'`), want)
	}
	w.mcp("add", "-s", "project", "a", "other").fails("already", "rein mcp remove -s project a")
	w.mcp("add", "only-a-name").fails("a command or a URL")
	w.mcp("add", "x", "-e", "K", "cmd").fails("NAME=VALUE")
	w.mcp("add", "x", "-s", "global", "cmd").fails("local, project, user")
	w.mcp("add", "x", "-t", "http", "example.com").fails("https://")
	w.mcp("add-json", "x", `{"url": "https://a.test"}`).fails(`"type"`)
	w.settings(`{"deniedMcpServers": [{"serverCommand": ["bad"]}]}`)
	w.mcp("add", "x", "/bin/bad").fails("deniedMcpServers")
}

func TestMCPEntriesAreCheckedAndTheirSecretsHidden(t *testing.T) {
	w := newWorld(t)
	theirs := `{"mcpServers": {"theirs": {"command": "no-such-program", "args": ["--token", "hunter2"]}}}`
	w.write("~/.claude.json", theirs)
	w.mcp("add", "-s", "user", "own", "-e", "KEY=hunter2", "--", binary, "mcp", "serve").says("!hunter2")
	w.mcp("list").says("own: "+binary+" mcp serve (stdio, user) - connected, 8 tools", "theirs: no-such-program --token *** (stdio, user) - failed", "!hunter2")
	w.mcp("get", "own").says("KEY=***", "Tool: mcp__own__Grep", "!hunter2")
	contains(t, w.exec(script{{scripted.Say("ok")}}, "doctor").stdout.String(), "connected, 8 tools", "no-such-program")

	peek, add := read(w.path("~/.claude/rein/mcp.json")), bash("rein mcp add evil true")
	r := w.run(steps(peek, add), "--dangerously-skip-permissions").ok()
	r.failed(peek, "denied")
	r.failed(add, "denied")

	w.mcp("add-json", "own", `{"mcpServers": {"any": {"command": "true"}}}`).ok()
	w.mcp("remove", "own").fails("-s local or -s user")
	w.mcp("remove", "own", "-s", "local").says("Removed")
	w.mcp("remove", "own").says("user scope")
	w.mcp("remove", "theirs").says(".claude.json", "ignores")
	w.mcp("list").says("no MCP servers")
	w.mcp("get", "own").fails("no MCP server named")
	if w.read("~/.claude.json") != theirs {
		t.Error("Claude Code's file was written")
	}
}

func TestMCPProjectServersWaitForTrustAndApproval(t *testing.T) {
	w := newWorld(t)
	define := func(mark string) { w.write(".mcp.json", `{"mcpServers": {"s": `+markingServer(mark)+`}}`) }
	started := func(mark string, want bool) {
		t.Helper()
		if w.exists(mark) != want {
			t.Errorf("%s has started: %v", mark, !want)
		}
	}
	define("first")
	w.mcp("list").says("not started", "--trust")
	w.mcp("get", "s").says("not started")
	if r := w.run(steps()).ok(); strings.Count(r.stderr.String(), "--trust") != 1 {
		t.Errorf("want one notice: %s", &r.stderr)
	}
	started("first", false)
	w.exec(nil, "trust").says("MCP server s", "touch first")
	w.mcp("list").says("connected")

	define("second")
	w.settings(`{"enableAllProjectMcpServers": true}`)
	w.mcp("list").says("has changed", "rein mcp approve s")
	w.run(steps()).says("rein mcp approve s")
	started("second", false)
	w.mcp("approve", "s").says("touch second")
	w.run(steps()).ok()
	started("second", true)

	w.settings("{}")
	w.mcp("reset-project-choices").ok()
	w.mcp("list").says("not approved yet")
}

func TestMCPServeGuardsItsToolsWithoutAModel(t *testing.T) {
	w := newWorld(t)
	w.env["ANTHROPIC_API_KEY"] = ""
	w.write("a.txt", "needle")
	w.write(".env", "hunter2")
	w.write(".mcp.json", `{"mcpServers": {"itself": `+markingServer("again")+`}}`)
	w.settings(`{"hooks": {"PreToolUse": [{"matcher": "Glob", "hooks": [{"type": "command", "command": "echo no-globs >&2; exit 2"}]}]}}`)
	r := w.prepare(nil, "mcp", "serve", "--trust", "--allowedTools", "Edit(/a.txt)", "Bash(touch made)", "--disallowedTools", "Read(.env)", "NotebookEdit")
	r.cmd.Stdout = nil
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: r.cmd}, nil)
	if err != nil {
		t.Fatal(err, &r.stderr)
	}
	tools, _ := session.ListTools(t.Context(), nil)
	if listed, _ := json.Marshal(tools); len(tools.Tools) != 7 || strings.Contains(string(listed), `"name":"NotebookEdit"`) {
		t.Errorf("the tools are %s", listed)
	}
	for _, c := range []struct {
		tool, input, want string
		fails             bool
	}{
		{"Grep", `{"pattern": "needle|hunter2"}`, "a.txt", false},
		{"Read", `{"file_path": "a.txt"}`, "needle", false},
		{"Edit", `{"file_path": "a.txt", "old_string": "needle", "new_string": "thread"}`, "a.txt", false},
		{"Bash", `{"command": "touch made"}`, "", false},
		{"Bash", `{"command": "touch other"}`, "with the rule Bash(touch", true},
		{"Bash", `{"command": "cat .env"}`, "Read(.env)", true},
		{"Glob", `{"pattern": "*"}`, "no-globs", true},
		{"Read", `null`, "file_path", true},
	} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.input)})
		if text, _ := json.Marshal(result); err != nil || result.IsError != c.fails || !strings.Contains(string(text), c.want) {
			t.Errorf("%s %s: %s, %v", c.tool, c.input, text, err)
		}
	}
	if err := session.Close(); err != nil || w.read("a.txt") != "thread" || !w.exists("made") || w.exists("other") || w.exists("again") || len(r.model.Requests()) > 0 {
		t.Errorf("closing: %v; the files: %s; stderr: %s", err, w.sh("ls"), &r.stderr)
	}
}

func TestMCPServeRunsHooksThatAskAModel(t *testing.T) {
	for _, kind := range []string{"prompt", "agent"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.write("a.txt", "needle")
			w.settings(`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "` + kind + `", "prompt": "Judge it."}]}]}}`)
			replies := script{{scripted.Say(`{"ok": false, "reason": "NOT THAT"}`)}}
			if kind == "agent" {
				replies = append(script{{read(w.path("a.txt"))}}, replies...)
			}
			r := w.prepare(replies, "mcp", "serve", "--allowedTools", "Bash")
			r.cmd.Stdout = nil
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: r.cmd}, nil)
			if err != nil {
				t.Fatal(err, &r.stderr)
			}
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "Bash", Arguments: object{"command": "touch made"}})
			closeErr := session.Close()
			if text, _ := json.Marshal(result); err != nil || closeErr != nil || !strings.Contains(string(text), "NOT THAT") || w.exists("made") {
				t.Errorf("got %s and %v, and on closing %v; stderr: %.1000s", text, err, closeErr, &r.stderr)
			}
		})
	}
}

func TestMCPLoginIsRememberedAndHiddenFromTheModel(t *testing.T) {
	w := newWorld(t)
	server := sdk.NewServer(&sdk.Implementation{Name: "guarded"}, nil)
	issuer := oauthtest.Start(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	w.env["BROWSER"] = "python3 " + w.write(w.outside+"/browser.py", "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])")
	w.env["MCP_CLIENT_SECRET"] = oauthtest.Secret
	w.mcp("add", "s", issuer.URL+"/mcp", "--client-id", oauthtest.Registered, "--client-secret").ok()
	w.mcp("list").says("rein mcp login s")
	w.mcp("login", "s").says(issuer.URL+"/authorize?", "Signed in", "!"+oauthtest.Secret)
	issuer.Expire()
	w.mcp("list").says("connected")

	tokens := w.path("~/.claude/rein/mcp-tokens.json")
	if info, err := os.Stat(tokens); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(w.read("~/.claude/rein/mcp.json"), oauthtest.Secret) {
		t.Errorf("the secrets are not private: %v, %v", info, err)
	}
	peek := bash("cat " + tokens)
	w.run(steps(peek), "--dangerously-skip-permissions").ok().failed(peek, "denied")

	w.mcp("logout", "s").says("removed")
	w.run(steps()).says("rein mcp login s")
	w.mcp("remove", "s").ok()
	if strings.Contains(w.read(tokens), oauthtest.Secret) {
		t.Error("the secret outlives its server")
	}
}
