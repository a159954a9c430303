package apitest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestAnMCPToolDecidesWhatNeedsApproval(t *testing.T) {
	cases := []struct{ command, answer, made, result string }{
		{"touch a", `{"behavior": "allow", "updatedInput": {}}`, "a", ""},
		{"touch b", `{"behavior": "allow", "updatedInput": {"command": "touch other"}}`, "other", ""},
		{"touch c", `{"behavior": "allow", "updatedInput": {"command": "rm a"}}`, "a", "Bash(rm *)"},
		{"touch d", `{"behavior": "deny", "message": "NOT D"}`, "", "NOT D"},
		{"touch e", `{"behavior": "sure"}`, "", "not allow or deny"},
		{"touch f", `allow`, "", "must be JSON"},
	}
	var calls scripted.Reply
	answers := map[string]string{}
	for _, c := range cases {
		calls = append(calls, scripted.Call("Bash", "command", c.command))
		answers["Bash"+c.command+calls[len(calls)-1].ID] = c.answer
	}
	server := mcpServer("", "other")
	serveTool(server, "ask.me", "", func(_ context.Context, r *mcp.CallToolRequest) string {
		var asked struct {
			Tool  string `json:"tool_name"`
			ID    string `json:"tool_use_id"`
			Input struct{ Command string }
		}
		_ = json.Unmarshal(r.Params.Arguments, &asked)
		return answers[asked.Tool+asked.Input.Command+asked.ID]
	})
	options, own := withServer(server), scripted.Call("mcp__s__ask_me")
	options.PermissionTool, options.DisallowedTools = "mcp__s__ask_me", []string{"Bash(rm *)"}
	session, model, options := open(t, options, append(calls, own), say("Done."))
	play(session.Send(t.Context(), "Go"))
	for i, c := range cases {
		result := lastRequest(model).Result(calls[i])
		if result.IsError != (c.result != "") || !strings.Contains(result.Content.Text(), c.result) || c.made != "" && contentOf(options.Dir, c.made) != "" {
			t.Errorf("%s: %+v", c.answer, result)
		}
	}
	if names := lastRequest(model).ToolNames(); slices.Contains(names, "mcp__s__ask_me") || !slices.Contains(names, "mcp__s__other") || !lastRequest(model).Result(own).IsError {
		t.Errorf("the model has %q", names)
	}
}

func TestAPermissionToolThatIsMissingRefuses(t *testing.T) {
	session, _, options := open(t, rein.Options{PermissionTool: "mcp__none__ask"}, bash("touch a"), say("Done."))
	notices := eventsOf[rein.Notice](play(session.Send(t.Context(), "Go")))
	if len(notices) != 1 || !strings.Contains(notices[0].Text, "no MCP server has the tool") || contentOf(options.Dir, "a") != "(none)" {
		t.Errorf("the notices are %+v", notices)
	}
}
