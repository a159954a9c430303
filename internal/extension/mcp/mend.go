package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// decode reads a message of stdio or a WebSocket, or returns nil. It is more
// lenient than the SDK, for which one bad field spoils the whole.
func decode(data []byte) jsonrpc.Message {
	m, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return malformedError(data)
	}
	if response, ok := m.(*jsonrpc.Response); ok {
		response.Result = mendTools(response.Result)
	}
	return m
}

// malformedError returns the response that has an error of the wrong form, whose
// request would otherwise wait for its whole time. For other data it returns nil.
func malformedError(data []byte) jsonrpc.Message {
	fields := gjson.GetManyBytes(data, "jsonrpc", "id", "error")
	id, err := jsonrpc.MakeID(fields[1].Value())
	if fields[0].Str != "2.0" || err != nil || !id.IsValid() || !fields[2].Exists() {
		return nil
	}
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fields[2].String()}}
}

// mendTools keeps only the name, description and schema of each malformed tool in a list of tools.
func mendTools(result json.RawMessage) json.RawMessage {
	list := gjson.GetBytes(result, "tools")
	var page map[string]json.RawMessage
	if !list.IsArray() || json.Unmarshal([]byte(list.Raw), new([]sdk.Tool)) == nil || json.Unmarshal(result, &page) != nil {
		return result
	}
	var tools []any
	for _, t := range list.Array() {
		if json.Unmarshal([]byte(t.Raw), new(sdk.Tool)) == nil {
			tools = append(tools, json.RawMessage(t.Raw))
		} else {
			tools = append(tools, sdk.Tool{Name: t.Get("name").Str, Description: t.Get("description").Str, InputSchema: t.Get("inputSchema").Value()})
		}
	}
	var err error
	if page["tools"], err = json.Marshal(tools); err != nil {
		return result
	}
	mended, _ := json.Marshal(page) // It is all JSON.
	return mended
}

// mending does [mendTools] for the transports over HTTP, whose messages the SDK decodes itself.
type mending struct{ http.RoundTripper }

func (m mending) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := m.RoundTripper.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	pieces := bufio.NewScanner(response.Body)
	pieces.Buffer(nil, 2*maxMessageBytes) // The limit on a message comes first, with its own error.
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n') + 1; isStream && end > 0 {
			return end, data[:end], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	response.Body = &mendedBody{Closer: response.Body, pieces: pieces}
	return response, nil
}

// A mendedBody passes on a stream line by line, and any other body whole.
type mendedBody struct {
	io.Closer
	pieces *bufio.Scanner
	unread []byte
}

func (b *mendedBody) Read(p []byte) (int, error) {
	if len(b.unread) == 0 {
		if !b.pieces.Scan() {
			return 0, cmp.Or(b.pieces.Err(), io.EOF)
		}
		b.unread = b.pieces.Bytes()
		// gjson passes over the name of an event's field, to where its JSON starts.
		if result := gjson.GetBytes(b.unread, "result"); result.Index > 0 && result.Get("tools").IsArray() {
			b.unread = slices.Concat(b.unread[:result.Index], mendTools([]byte(result.Raw)), b.unread[result.Index+len(result.Raw):])
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}
