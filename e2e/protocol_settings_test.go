package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

func permissions(pairs ...any) object { return object{"permissions": with(object{}, pairs...)} }

func TestProtocolAppliesRules(t *testing.T) {
	w := newWorld(t)
	allowed, denied, cleared, launched, lifted := bash("touch a"), bash("touch b"), bash("touch b c"), bash("touch never"), bash("touch b d")
	h := w.host(slices.Concat(steps(allowed, denied), steps(cleared), steps(launched, lifted)), "--settings", `{"permissions": {"deny": ["Bash(touch never)"]}}`)
	h.post("apply_flag_settings", "settings", permissions("allow", []string{"Bash"}, "deny", []string{"Bash(touch b*)"}))
	h.post("initialize", "appendSystemPrompt", "It opens another session.")
	h.prompt("One") // It does not wait for the answers.
	h.expect("result")
	h.prompt("/clear")
	h.expect("result")
	h.prompt("Two")
	h.expect("result")
	h.request("apply_flag_settings", "settings", permissions("allow", []string{"Bash"}))
	h.prompt("Three")
	h.expect("result")
	h.request("apply_flag_settings", "settings", object{"permissions": nil})
	h.is(h.request("get_settings"), "effective.permissions", `{"deny":["Bash(touch never)"]}`)
	h.end().ok().succeeded(allowed)
	h.failed(denied, "apply_flag_settings")
	h.failed(cleared, "apply_flag_settings")
	h.failed(launched, "--settings")
	h.succeeded(lifted)
}

func TestProtocolADenyThatIsAppliedBeatsASubagentsOpenQuestion(t *testing.T) {
	call := bash("touch a")
	h := newWorld(t).host(delegating(delegation("Touch it"), call), "--permission-prompt-tool", "stdio")
	h.prompt("Go")
	asked := h.expect("can_use_tool")
	h.post("apply_flag_settings", "settings", permissions("deny", []string{"Bash"}))
	h.answer(asked, object{"behavior": "allow"})
	h.end().ok().failed(call, "deny rule")
}

func TestProtocolAppliesHooks(t *testing.T) {
	h := newWorld(t).host(sayings("Done."))
	h.request("apply_flag_settings", "settings", object{"hooks": object{"UserPromptSubmit": []object{{"hooks": []object{{"type": "command", "command": "echo NOT NOW >&2; exit 2"}}}}}})
	h.prompt("Go")
	contains(t, h.expect("result").Raw, "NOT NOW")
	h.request("apply_flag_settings", "settings", object{"disableAllHooks": true})
	h.prompt("Go")
	h.is(h.expect("result"), "result", "Done.")
}

func TestProtocolAppliesAllOfTheSettingsOrNone(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"availableModels": ["sonnet", "haiku"]}`)
	h := w.host(nil)
	state := func() string {
		return h.request("get_settings").Raw + h.request("get_status").Get("[model,effort]").Raw
	}
	before := state()
	for says, bad := range map[string]object{
		"must end with )":        permissions("deny", []string{"Bash(rm"}),
		"must be a list":         permissions("deny", "Bash"),
		"could drop a restricti": permissions("Deny", []string{"Bash"}),
		"set_permission_mode":    permissions("defaultMode", "plan"),
		"--settings":             {"deniedMcpServers": []object{{"serverName": "a"}}},
		"EffortLevel must":       {"effortLevel": 5},
		"availableModels":        {"model": "opus"},
		"at most 4 MiB":          {"hooks": strings.Repeat("x", 4<<20)},
	} {
		settings := with(permissions("deny", []string{"Read"}), "model", "haiku", "effortLevel", "low")
		maps.Copy(settings, bad)
		contains(t, h.refused("apply_flag_settings", "settings", settings), says)
		h.same(state(), before)
	}
}

func TestProtocolSaysThatSettingsWaitForARefusedFile(t *testing.T) {
	w := newWorld(t)
	h := w.host(nil)
	h.serve = func(gjson.Result) any { return object{"decision": "block", "reason": "no"} }
	h.request("initialize", "hooks", object{"ConfigChange": []object{{"hookCallbackIds": []string{"a"}}}})
	w.settings(`{"language": "Latin"}`)
	contains(t, h.refused("apply_flag_settings", "settings", permissions("deny", []string{"Bash"})), "not in force")
}

func TestProtocolShowsSettingsWithoutOthersSecrets(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"language": "Latin", "env": {"PLAIN": "SECRET"}, "apiKeyHelper": "echo SECRET", "pluginConfigs": {"a@b": {"options": {"x": "SECRET"}}},
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo SECRET"}]}]}, "permissions": {"deny": ["WebFetch"]},
		"sandbox": {"credentials": {"envVars": [{"name": "A"}]}}}`)
	h := w.host(nil, "--settings", `{"language": "Greek", "env": {"OWN": "mine"}, "permissions": {"deny": ["Write"]}, "allowedHttpHookUrls": []}`)
	got := h.request("get_settings")
	h.is(got, "effective.language", "Greek", "effective.env", `{"OWN":"mine"}`, "effective.permissions.deny", `["Write","WebFetch"]`,
		"effective.allowedHttpHookUrls", "[]", "effective.sandbox.credentials.envVars.0.name", "A", "sources.#.source", `["user","flag"]`,
		"sources.0.settings.permissions.deny", `["WebFetch"]`, "withheld", `["apiKeyHelper","env.PLAIN","hooks.Stop","pluginConfigs.a@b"]`)
	h.same(strconv.Itoa(strings.Count(got.Raw, "SECRET")), "0")
}

func TestProtocolListsRules(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"permissions": {"ask": ["WebFetch"], "additionalDirectories": ["sub"]}}`)
	h := w.host(steps(bash("touch a")), "--allowedTools", "Edit", "--add-dir", w.outside, "--permission-prompt-tool", "stdio")
	h.serve = func(asked gjson.Result) any {
		return object{"behavior": "allow", "updatedPermissions": asked.Get("permission_suggestions").Value()}
	}
	h.request("apply_flag_settings", "settings", permissions("deny", []string{"Write"}))
	h.prompt("Go")
	h.expect("result")
	state := h.request("list_permission_rules").Get("state")
	h.is(state, "originalCwd", w.path("."), "workspaceDirectories.#.source", `["cliArg","userSettings"]`, "workspaceDirectories.1.path", w.path("sub"),
		`rules.#(source!="hostCredential")#.[behavior,source,editability]`,
		`[["deny","flagSettings","readonly"],["ask","userSettings","persistent"],["allow","cliArg","session"],["allow","session","session"]]`)
}

func TestProtocolSeedsWhatHasBeenRead(t *testing.T) {
	w := newWorld(t)
	then := time.Date(2020, 1, 1, 0, 0, 0, 500_000, time.UTC)
	for _, name := range []string{"same", "changed"} {
		if err := os.Chtimes(w.write(name, "old"), then, then); err != nil {
			t.Fatal(err)
		}
	}
	same, changed := write(w.path("same"), "new"), write(w.path("changed"), "new")
	h := w.host(steps(same, changed), "--allowedTools", "Edit", "--disallowedTools", "Read(./secret)")
	h.request("seed_read_state", "path", "same", "mtime", then.UnixMilli())
	h.request("seed_read_state", "path", "changed", "mtime", then.UnixMilli()-1)
	contains(t, h.refused("seed_read_state", "path", "secret", "mtime", 1), "Read rule")
	contains(t, h.refused("seed_read_state", "path", "same"), "mtime")
	h.prompt("Go")
	h.end().ok().succeeded(same)
	h.failed(changed, "not been read")
}

// appServer serves over HTTP the resource ui://page, and a tool that doubles a number.
func appServer(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "app", Version: "1"}, nil)
	server.AddResource(&mcp.Resource{Name: "page", URI: "ui://page"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "ui://page", Text: "<p>Hi</p>", Meta: mcp.Meta{"ui": "kept"}}}}, nil
	})
	type number struct {
		N int `json:"n"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "double"}, func(_ context.Context, _ *mcp.CallToolRequest, in number) (*mcp.CallToolResult, number, error) {
		return nil, number{2 * in.N}, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
	return listener.URL
}

func TestProtocolReachesServersUnderTheRules(t *testing.T) {
	h := newWorld(t).host(nil, "--permission-mode", "dontAsk", "--mcp-config", `{"mcpServers": {"app": {"type": "http", "url": "`+appServer(t)+`"}}}`)
	call, page := []any{"tool", "mcp__app__double", "arguments", object{"n": 2}}, []any{"serverName", "app", "uri", "ui://page"}
	h.is(h.request("mcp_call", call...), "structuredContent.n", "4", "content.0.text", `{"n":4}`)
	h.is(h.request("mcp_read_resource", page...), "contents.0.text", "<p>Hi</p>", "contents.0._meta.ui", "kept")
	contains(t, h.refused("mcp_call", append(call, "check_permissions", true)...), "check_permissions")
	contains(t, h.refused("mcp_call", "tool", "mcp__app__none"), "mcp__app__none")
	contains(t, h.refused("mcp_read_resource", "serverName", "app", "uri", "file:///a"), "ui://")
	for _, behavior := range []string{"ask", "deny"} {
		h.request("apply_flag_settings", "settings", permissions(behavior, []string{"mcp__app"}))
		contains(t, h.refused("mcp_call", call...), behavior+" rule")
		contains(t, h.refused("mcp_read_resource", page...), behavior+" rule")
	}
	h.request("apply_flag_settings", "settings", object{"permissions": nil})
	h.request("mcp_toggle", "serverName", "app", "enabled", false)
	h.refused("mcp_call", call...)
	h.refused("mcp_read_resource", page...)
}

// Wherever a server is defined, the policies of its tools beat an allow rule.
func TestProtocolHoldsToThePoliciesOfAServersEntry(t *testing.T) {
	for _, c := range []struct {
		by     string
		policy any
		says   string
	}{
		{"flag", object{"name": "double", "permission_policy": "always_deny"}, "deny rule"},
		{"initialize", object{"name": "double", "permission_policy": "always_allow", "org_max_permission": "blocked"}, "deny rule"},
		{"mcp_set_servers", object{"name": "double", "permission_policy": "always_ask"}, "ask rule"},
		{"flag", object{"name": "double", "permission_policy": "unheard of"}, "ask rule"},
		{"flag", object{"name": "other", "permission_policy": "always_deny"}, ""},
		{"flag", "*", ""},
	} {
		t.Run(c.by, func(t *testing.T) {
			servers, flags := object{"app": object{"type": "http", "url": appServer(t), "tools": []any{c.policy}}}, []string{"--allowedTools", "mcp__app"}
			if config, _ := json.Marshal(object{"mcpServers": servers}); c.by == "flag" {
				flags = append(flags, "--mcp-config", string(config))
			}
			call := scripted.Call("mcp__app__double", "n", 2)
			h := newWorld(t).host(steps(call), flags...)
			if c.by != "flag" {
				h.request(c.by, "mcpServers", servers, "servers", servers)
			}
			h.prompt("Go")
			if h.expect("result"); c.says == "" {
				h.end().ok().succeeded(call, "4")
				return
			}
			contains(t, h.refused("mcp_call", "tool", "mcp__app__double"), c.says)
			h.end().ok().failed(call, c.says)
		})
	}
}
