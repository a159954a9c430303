package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// CallIDKey is where, in the _meta of a call, the Agent SDKs look for the model's id of it.
const CallIDKey = "claudecode/toolUseId"

// tool returns a listed tool for the pool. Whatever the server says of it, its
// effect is unknown, so every call needs permission.
func (s *server) tool(t listedTool) tool.Tool {
	does := s.effect(t)
	return tool.Tool{Name: t.name, Description: t.description, Schema: t.schema, Verbatim: true, MaxResult: s.hub.maxResult(),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			now, isListed := s.lookUp(t.original)
			if !isListed {
				return tool.Call{}, fmt.Errorf("%s is no longer available: its server has withdrawn it, or has failed", t.name)
			}
			run := func(ctx context.Context, callID string) tool.Result {
				result, err := s.call(ctx, callID, t.original, t.renamed.Restore(input))
				if err != nil {
					return tool.Failf("%v", err)
				}
				return s.hub.toolResult(ctx, result)
			}
			return tool.Call{Summary: summary(input), Effect: does, Concurrent: now.readOnly, Run: run}, nil
		}}
}

// effect gives the rules the name that a tool would have if names had neither to fit nor to differ.
func (s *server) effect(t listedTool) effect.Effect {
	own := plainName(t.original)
	wasTaken := t.name != s.names.prefix+own && len(s.names.prefix+own) <= maxNameBytes
	return effect.Effect{Kind: effect.Unknown, FullName: s.names.fullPrefix + own, SharesName: !s.names.isOwn || wasTaken,
		Restriction: s.entry.Restriction(func(name string) bool { return plainName(name) == own })}
}

func (s *server) lookUp(original string) (listedTool, bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if i := slices.IndexFunc(s.listing.tools, func(t listedTool) bool { return t.original == original }); i >= 0 {
		return s.listing.tools[i], true
	}
	return listedTool{}, false
}

func summary(input json.RawMessage) string {
	if string(input) == "{}" {
		return ""
	}
	return plain.Line(excerpt(string(input), 1000), 200)
}

func (s *server) call(ctx context.Context, callID, name string, input json.RawMessage) (result *sdk.CallToolResult, err error) {
	err = s.ask(ctx, callID, func(r *request) (err error) {
		params := &sdk.CallToolParams{Name: name, Arguments: input}
		if s.entry.Type == config.SDK && callID != "" {
			params.Meta = sdk.Meta{CallIDKey: callID}
		}
		params.SetProgressToken(r.token)
		result, err = r.session.CallTool(r.ctx, params)
		return err
	})
	return result, err
}

// Owner returns the name and the scope of the server whose tool has a name.
func (h *Hub) Owner(tool string) (name, scope string) {
	for _, s := range h.servers() {
		if strings.HasPrefix(tool, s.names.prefix) {
			return s.entry.Name, s.entry.Origin.Scope
		}
	}
	return "", ""
}

// CallNamed is [Hub.Call] for a tool under the name that a model would call it by. It waits for a server that is connecting.
func (h *Hub) CallNamed(ctx context.Context, name string, input json.RawMessage) (string, error) {
	s, t, err := h.toolNamed(ctx, name)
	if err != nil {
		return "", err
	}
	return h.Call(ctx, s.entry.Name, t.original, input)
}

// CallWhole is [Hub.CallNamed] for a program, which gets the result as the server has sent it. Admit may refuse the call.
func (h *Hub) CallWhole(ctx context.Context, name string, input json.RawMessage, admit func(effect.Effect) error) (*sdk.CallToolResult, error) {
	s, t, err := h.toolNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := admit(s.effect(t)); err != nil {
		return nil, err
	}
	return s.call(ctx, "", t.original, input)
}

func (h *Hub) toolNamed(ctx context.Context, name string) (*server, listedTool, error) {
	for _, s := range h.servers() {
		if !strings.HasPrefix(name, s.names.prefix) {
			continue
		}
		if _, err := s.connection(ctx); err != nil {
			return nil, listedTool{}, err
		}
		h.mu.Lock()
		tools := s.listing.tools
		h.mu.Unlock()
		if i := slices.IndexFunc(tools, func(t listedTool) bool { return t.name == name }); i >= 0 {
			return s, tools[i], nil
		}
	}
	return nil, listedTool{}, fmt.Errorf("no MCP server has the tool %.80q: /mcp lists theirs", name)
}

// Call calls a tool by its server's own names for a hook, which the user wrote
// and no rule judges. It returns the text of the result.
func (h *Hub) Call(ctx context.Context, server, name string, input json.RawMessage) (string, error) {
	s, err := find(h.servers(), server)
	if err != nil {
		return "", err
	}
	if len(input) == 0 || string(input) == "null" {
		input = json.RawMessage("{}")
	}
	result, err := s.call(ctx, "", name, input)
	if err != nil {
		return "", err
	}
	var texts []message.Block
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			texts = append(texts, message.Text(text.Text))
		}
	}
	if texts == nil {
		texts = structured(result)
	}
	if result.IsError {
		return "", errors.New(excerpt(message.TextOf(texts), maxProseBytes))
	}
	return message.TextOf(texts), nil
}
