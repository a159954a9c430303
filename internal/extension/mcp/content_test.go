package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/message"
)

func TestResults(t *testing.T) {
	var wide bytes.Buffer
	_ = png.Encode(&wide, image.NewGray(image.Rect(0, 0, 4000, 2)))
	host := testHost(t)
	host.Limits.OutputTokens = 100
	h := Start(host, nil, nil)
	text := func(text string) sdk.Content { return &sdk.TextContent{Text: text} }
	long := strings.Repeat("é", 1000)
	for _, c := range []struct {
		content    []sdk.Content
		structured any
		want       string
		images     int
	}{
		{want: "(no content)"},
		{content: []sdk.Content{text(" "), text("a"), text("b")}, want: "a\nb"},
		{structured: map[string]any{"a": "<"}, want: `{"a":"<"}`},
		{content: []sdk.Content{text(`{"a": 1}`)}, structured: map[string]any{"a": 1.0}, want: `{"a": 1}`},
		{content: []sdk.Content{text("hi")}, structured: map[string]any{"result": "hi"}, want: "hi"},
		{content: []sdk.Content{text("Done")}, structured: []any{1.0}, want: "Done\n[1]"},
		{content: []sdk.Content{&sdk.ImageContent{MIMEType: "image/jpeg", Data: wide.Bytes()}}, want: "[The image was scaled from 4000x2 to 2000x1.]", images: 1},
		{content: []sdk.Content{&sdk.ImageContent{MIMEType: "image/png", Data: []byte("no")}}, want: "[An image (image/png, 2 bytes) is saved in DIR/saved.png]"},
		{content: []sdk.Content{&sdk.AudioContent{MIMEType: "audio/../x.sh", Data: []byte("a")}}, want: "[Audio (audio/../x.sh, 1 bytes) is saved in DIR/saved.bin]"},
		{content: []sdk.Content{&sdk.ResourceLink{URI: "a://b", Name: "B"}}, want: "[A link to the resource B: a://b]"},
		{content: []sdk.Content{&sdk.EmbeddedResource{}, &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "a://b", Text: "B"}}}, want: "[The resource a://b]\nB"},
		{content: []sdk.Content{text(long)}, want: long[:400] + "…\n[Truncated: these are the first 400 of 2000 bytes (MAX_MCP_OUTPUT_TOKENS). The whole is saved in DIR/saved.txt.]"},
	} {
		result := h.toolResult(t.Context(), &sdk.CallToolResult{Content: c.content, StructuredContent: c.structured, IsError: true})
		images := len(result.Content) - len(result.Details.([]message.Block))
		if got := strings.ReplaceAll(message.TextOf(result.Content), host.Dir, "DIR"); got != c.want || images != c.images || !result.IsError {
			t.Errorf("got %q with %d images, want %q", got, images, c.want)
		}
	}
	if saved, _ := os.ReadFile(filepath.Join(host.Dir, "saved.txt")); string(saved) != long {
		t.Errorf("%d bytes were saved", len(saved))
	}
}

func TestAToolThatCannotFitIsLeftOutAlone(t *testing.T) {
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "odd", InputSchema: json.RawMessage(`{"type":"object","properties":{"a":{"$ref":"other.json"}}}`)}, nil)
	h := start(t, testHost(t), server)
	if contains(t, strings.Join(h.Notices(), "\n"), `The MCP server s: the tool "odd" is left out`); len(h.Statuses()[0].Tools) != 3 {
		t.Errorf("%+v", h.Statuses())
	}
}

func TestPagesEnd(t *testing.T) {
	one := 1
	circle, err := pages(func(string) ([]*int, string, error) { return []*int{&one, nil}, "again", nil })
	if len(circle) != 2 || err == nil {
		t.Errorf("a circle gives %d items and %v", len(circle), err)
	}
	endless, err := pages(func(string) ([]*int, string, error) { one++; return nil, fmt.Sprint(one), nil })
	if len(endless) != 0 || err == nil {
		t.Errorf("empty pages give %d items and %v", len(endless), err)
	}
}

func TestResources(t *testing.T) {
	server := newServer()
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: "BODY"}, {URI: "a://pdf", MIMEType: "application/pdf", Blob: []byte("%")}}}, nil
	}
	server.AddResource(&sdk.Resource{Name: "one", URI: "a://one"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{Name: "any", URITemplate: "b://{id}"}, read)
	h := start(t, testHost(t), server)
	list, _ := run(t, h, listToolName, `{}`)
	contains(t, list, `[{"name":"one","uri":"a://one","server":"s"},{"name":"any","uriTemplate":"b://{id}","server":"s"}]`)
	body, _ := run(t, h, ReadToolName, `{"server":"s","uri":"b://7"}`)
	contains(t, body, `{"contents":[{"uri":"b://7","text":"BODY"}`, `"blobSavedTo":`, "saved.pdf")
	if got := h.Mentions("See (@s:a://one), me@s:x, @t:y and @s:a://one."); !reflect.DeepEqual(got, []Resource{{"s", "a://one"}}) {
		t.Errorf("mentions: %v", got)
	}
}

func TestArgumentsOfPrompts(t *testing.T) {
	p := Prompt{parameters: []*sdk.PromptArgument{{Name: "a", Required: true}, {Name: "b"}}}
	for arguments, want := range map[string]string{
		`x`: "map[a:x]", `"x y" 'z'`: "map[a:x y b:z]", `x  the rest, "all"`: `map[a:x b:the rest, "all"]`, `"open`: `map[a:"open]`, ` `: "map[]",
	} {
		if got, err := p.bind(arguments); fmt.Sprint(got) != want || (err != nil) != (got == nil) {
			t.Errorf("%s gives %v, %v", arguments, got, err)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`"a b" 'c`)
	f.Fuzz(func(t *testing.T, arguments string) {
		values, _ := Prompt{parameters: []*sdk.PromptArgument{{Name: "a"}, {Name: "b"}}}.bind(arguments)
		if !strings.Contains(arguments, values["a"]) || !strings.Contains(arguments, values["b"]) {
			t.Errorf("%q", values)
		}
	})
}
