// Package serve offers rein's own tools to an MCP client.
package serve

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/version"
)

// ToolNames lists the built-in tools that need neither a model nor a conversation.
func ToolNames() []string {
	return []string{"Bash", "PowerShell", "Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit", "TaskStop"}
}

// A Toolbox is a session's tools without its model.
type Toolbox struct {
	// Notice is set by whoever asks for the toolbox, and the rest by the session.
	Notice func(text string)

	Specs []message.ToolSpec
	// Call takes one call through the gate, and returns its result.
	Call func(ctx context.Context, tool string, input json.RawMessage) message.Block
}

// Serve answers one client, until it leaves or ctx ends.
func (b *Toolbox) Serve(ctx context.Context, transport sdk.Transport) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "rein", Version: version.String()}, nil)
	for _, spec := range b.Specs {
		if !slices.Contains(ToolNames(), spec.Name) {
			continue
		}
		described := &sdk.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: spec.Name == "Read" || spec.Name == "Glob" || spec.Name == "Grep"}}
		server.AddTool(described, func(callCtx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			callCtx, cancel := context.WithCancel(callCtx)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			input := request.Params.Arguments
			if len(input) == 0 || string(input) == "null" {
				input = json.RawMessage("{}")
			}
			return convert(b.Call(callCtx, spec.Name, input))
		})
	}
	return server.Run(ctx, patient{transport})
}

func convert(result message.Block) (*sdk.CallToolResult, error) {
	converted := &sdk.CallToolResult{IsError: result.IsError, Content: []sdk.Content{}}
	for _, block := range result.Content {
		data, err := base64.StdEncoding.DecodeString(block.Base64)
		var content sdk.Content
		switch {
		case err != nil:
			return nil, fmt.Errorf("the tool's %s is damaged: %w", block.MediaType, err)
		case block.MediaType == "":
			content = &sdk.TextContent{Text: block.Text}
		case strings.HasPrefix(block.MediaType, "image/"):
			content = &sdk.ImageContent{MIMEType: block.MediaType, Data: data}
		default:
			content = &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "rein:document", MIMEType: block.MediaType, Blob: data}}
		}
		converted.Content = append(converted.Content, content)
	}
	return converted, nil
}
