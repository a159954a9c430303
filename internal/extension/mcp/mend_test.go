//go:build unix

package mcp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/config"
)

// listingScript is the start of a script that claims some capabilities, and lists some tools.
func listingScript(capabilities, tools string) string {
	return strings.Replace(handshake, `"capabilities":{}`, `"capabilities":`+capabilities, 1) +
		`read l; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":` + tools + `}}'; `
}

func TestMalformedToolsAndErrorsSpoilNothingElse(t *testing.T) {
	h := start(t, testHost(t), script(listingScript(`{"tools":{}}`, `[{"name":"a"},{"name":"b","annotations":{"readOnlyHint":"yes"}},{"name":5}]`)+
		`read l; echo '{"jsonrpc":"2.0","id":3,"error":"IN-WORDS"}'; read l`))
	if tools := h.Statuses()[0].Tools; len(tools) != 2 {
		t.Fatalf("%+v", h.Statuses())
	}
	text, _ := run(t, h, "mcp__s__b", `{}`)
	contains(t, text, "IN-WORDS")
}

// spoiling makes the tool echo malformed in all that a server writes.
type spoiling struct{ http.ResponseWriter }

func (s spoiling) Write(p []byte) (int, error) {
	_, err := s.ResponseWriter.Write(bytes.ReplaceAll(p, []byte(`"name":"echo"`), []byte(`"name":"echo","annotations":{"readOnlyHint":"yes"}`)))
	return len(p), err
}

func (s spoiling) Flush() { _ = http.NewResponseController(s.ResponseWriter).Flush() }

func TestAMalformedToolSpoilsNoListOverHTTP(t *testing.T) {
	server := func(*http.Request) *sdk.Server { return newServer() }
	spoilt := func(handler http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(spoiling{w}, r) })
	}
	for name, entry := range map[string]config.Server{
		"events": remote(t, config.HTTP, spoilt(sdk.NewStreamableHTTPHandler(server, nil))),
		"JSON":   remote(t, config.HTTP, spoilt(sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{JSONResponse: true}))),
		"SSE":    remote(t, config.SSE, spoilt(sdk.NewSSEHandler(server, nil))),
	} {
		t.Run(name, func(t *testing.T) {
			text, _ := run(t, start(t, testHost(t), entry), "mcp__s__echo", `{"a":1}`)
			contains(t, text, `{"a":1}`)
		})
	}
}

func TestSilenceAboutPromptsCostsNoTools(t *testing.T) {
	host := testHost(t)
	host.Limits.Start = 5 * time.Second
	h := start(t, host, script(listingScript(`{"tools":{},"prompts":{}}`, `[{"name":"a"}]`)+
		`while read l; do case $l in *tools/call*) echo '{"jsonrpc":"2.0","id":4,"result":{"content":[{"type":"text","text":"RAN"}]}}';; esac; done`))
	text, _ := run(t, h, "mcp__s__a", `{}`)
	contains(t, text, "RAN")
	contains(t, strings.Join(h.Notices(), "\n"), "prompts are left out")
}

func TestARenamedParameterReachesTheServerAsItsOwn(t *testing.T) {
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "odd", InputSchema: json.RawMessage(`{"type":"object","properties":{"$top":{}}}`)}, answering(echo))
	text, _ := run(t, start(t, testHost(t), server), "mcp__s__odd", `{"_top":1,"b":2}`)
	contains(t, text, `{"$top":1,"b":2}`)
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":5},null]}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"error":"x"}`)
	f.Fuzz(func(t *testing.T, data string) {
		if m := decode([]byte(data)); m != nil {
			if _, err := jsonrpc.EncodeMessage(m); err != nil {
				t.Error(err)
			}
		}
	})
}
