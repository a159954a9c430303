// Package hosted does what the program that drives a session may ask of it beyond the Go API.
package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/tool/file"
)

// A Session is the parts of one that its host reaches. It is safe for concurrent
// use, also during a turn. A method that takes a context may wait for a hook.
type Session struct {
	Setup *live.Setup
	Gate  *permission.Gate
	Hub   *mcp.Hub
	Files *file.Tools
	// Refresh has the gate take up any change to the settings.
	Refresh func(context.Context)
}

// Policy returns the one in force, after any change to the settings.
func (s *Session) Policy(ctx context.Context) *permission.Policy {
	s.Refresh(ctx)
	return s.Gate.Policy()
}

// SeedRead lets the file at an absolute path count as read, if it has not changed since a time.
func (s *Session) SeedRead(ctx context.Context, path string, at time.Time) error {
	if s.Policy(ctx).Hides(path) {
		return fmt.Errorf("%.200q cannot count as read: a Read rule covers it", path)
	}
	s.Files.Seed(path, at)
	return nil
}

// CallTool calls an MCP tool by its name in rules. The model hears nothing of it.
func (s *Session) CallTool(ctx context.Context, name string, input json.RawMessage) (*sdk.CallToolResult, error) {
	return s.Hub.CallWhole(ctx, name, input, s.admit(ctx, name, input))
}

// ReadResource reads a resource of an MCP server. The model hears nothing of it.
func (s *Session) ReadResource(ctx context.Context, server, uri string) (*sdk.ReadResourceResult, error) {
	resource := mcp.Resource{Server: server, URI: uri}
	input, _ := json.Marshal(resource) // Cannot fail.
	return s.Hub.ReadWhole(ctx, resource, s.admit(ctx, mcp.ReadToolName, input))
}

// admit holds a call of the host's to the deny and ask rules. It needs no approval, which the host would give itself.
func (s *Session) admit(ctx context.Context, tool string, input json.RawMessage) func(effect.Effect) error {
	return func(does effect.Effect) error {
		if d := s.Policy(ctx).Decide(permission.Call{Tool: tool, Input: input, Effect: does}); d.Behavior != permission.Allow && d.Rule != nil {
			return errors.New(d.Reason)
		}
		return nil
	}
}
