// Package official checks rein's OpenAI requests, and the scripted model's
// replies, against the types of OpenAI's own SDK. It is a module of its own
// because that SDK is slow to compile, and rein does not link it.
package official

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"
	"github.com/openai/openai-go/v3/responses"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/openai"
	"github.com/rein/rein/internal/scripted"
)

// An exchange is a request's body and its reply's.
type exchange struct{ request, reply []byte }

type recorder struct{ exchanges []exchange }

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := request.GetBody()
	sent, _ := io.ReadAll(body)
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body) // A scripted failure ends the connection.
	r.exchanges = append(r.exchanges, exchange{sent, reply})
	copied := *response
	copied.Body = io.NopCloser(bytes.NewReader(reply))
	return &copied, nil
}

// converse has a client send every kind of block, and get every kind of reply, with a stream and without.
func converse(t *testing.T, newClient func(openai.Config) *openai.Client, thinks bool) []exchange {
	var script []scripted.Reply
	for range 2 {
		working := scripted.Reply{scripted.Say("Reading."), scripted.Call("Read", "file_path", "a"), scripted.Call("Read", "file_path", "b")}
		if thinks {
			working = slices.Insert(working, 0, scripted.Think("Hm."))
		}
		script = append(script, working, scripted.Reply{scripted.Say("Cut"), scripted.Stop("max_tokens")})
	}
	if thinks { // Chat Completions has no type for an error in a stream.
		script = append(script, scripted.Reply{scripted.Say("Oh"), scripted.Fail(500, "Oops")})
	}
	model, err := scripted.Start(script...)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	wire := &recorder{}
	client := newClient(openai.Config{ID: "m", Quirks: openai.MaxCompletionTokens,
		Endpoint: provider.Endpoint{BaseURL: model.URL, Header: http.Header{}, HTTP: &http.Client{Transport: wire}}})

	media := []message.Block{message.Text("Look."), {Kind: message.KindImage, MediaType: "image/png", Base64: "AAAA"},
		{Kind: message.KindDocument, MediaType: "application/pdf", Base64: "AAAA"}}
	history := []*message.Message{{Role: message.User, Blocks: media},
		{Role: message.Assistant, Model: "another", Blocks: []message.Block{message.Text("First."), provider.EndCall("c", "Read", nil).Block}}}
	for i := range script {
		request := &provider.Request{System: []string{"Be brief."}, MaxTokens: 100, NoStream: i/2 == 1, Reasoning: provider.Reasoning{Effort: "xhigh", ThinkingOff: i == 1},
			Tools:    []message.ToolSpec{{Name: "Read", Description: "Reads.", Schema: []byte(`{"type":"object"}`)}},
			Messages: new(message.Repairer).Repair(history, message.Target{Model: "m", UnsignedThinking: true})}
		said, answer := &message.Message{Role: message.Assistant, Model: "m"}, &message.Message{Role: message.User, Blocks: media[:1:1]}
		for chunk := range client.Stream(t.Context(), request) {
			if said.Replay = chunk.Replay; chunk.Kind == provider.BlockEnd {
				said.Blocks = append(said.Blocks, chunk.Block)
				answer.Blocks = append(answer.Blocks, message.Block{Kind: message.KindResult, CallID: chunk.Block.CallID, Content: media})
			}
		}
		history = append(history, said, answer)
	}
	if len(wire.exchanges) != len(script) || model.Faults() != nil {
		t.Fatalf("%d requests, with the faults %q", len(wire.exchanges), model.Faults())
	}
	return wire.exchanges
}

// changeIn returns how JSON differs after a trip through a type of parameters,
// which drops what it does not know and adds what it requires. It returns "" if it does not.
func changeIn[Params any](data []byte) string {
	var params Params
	if err := json.Unmarshal(data, &params); err != nil {
		return err.Error()
	}
	again, err := json.Marshal(params)
	var before, after any
	_, _ = json.Unmarshal(data, &before), json.Unmarshal(again, &after)
	if err != nil || !reflect.DeepEqual(before, after) {
		return fmt.Sprintf("sent %s\nkept %s %v", data, again, err)
	}
	return ""
}

// without returns an object that lacks some fields.
func without(data []byte, names ...string) []byte {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields)
	for _, name := range names {
		delete(fields, name)
	}
	data, _ = json.Marshal(fields)
	return data
}

// faultsIn lists the fields of a decoded reply that are unknown, of the wrong type, or required and missing.
func faultsIn(path string, v reflect.Value) (faults []string) {
	if asAny := v.MethodByName("AsAny"); asAny.IsValid() {
		if v = asAny.Call(nil)[0].Elem(); !v.IsValid() {
			return []string{path + " is of no known type"}
		}
	}
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			faults = append(faults, faultsIn(fmt.Sprint(path, ".", i), v.Index(i))...)
		}
	}
	if v.Kind() != reflect.Struct || !v.FieldByName("JSON").IsValid() {
		return faults
	}
	seen := v.FieldByName("JSON")
	if extra := seen.FieldByName("ExtraFields"); extra.IsValid() && extra.Len() > 0 {
		faults = append(faults, fmt.Sprint(path, " has the unknown fields ", extra.MapKeys()))
	}
	for field, value := range v.Fields() {
		if field.Name == "JSON" || !seen.FieldByName(field.Name).IsValid() || strings.Contains(field.Tag.Get("json"), "inline") {
			continue
		}
		switch state := seen.FieldByName(field.Name).Interface().(respjson.Field); {
		case state.Valid():
			faults = append(faults, faultsIn(path+"."+field.Name, value)...)
		case state.Raw() == "" && strings.Contains(field.Tag.Get("api"), "required"):
			faults = append(faults, path+"."+field.Name+" is missing")
		case state.Raw() != "" && state.Raw() != respjson.Null:
			faults = append(faults, path+"."+field.Name+" is of the wrong type")
		}
	}
	return faults
}

func decodes[Reply any](data []byte) []string {
	var reply Reply
	if err := json.Unmarshal(data, &reply); err != nil {
		return []string{err.Error()}
	}
	return faultsIn("", reflect.ValueOf(reply))
}

func checkReply[Whole, Event any](t *testing.T, reply []byte) {
	t.Helper()
	check := func(data []byte, faults []string) {
		if faults != nil {
			t.Errorf("%q in %s", faults, data)
		}
	}
	if bytes.HasPrefix(reply, []byte("{")) {
		check(reply, decodes[Whole](reply))
	}
	for line := range bytes.Lines(reply) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && !bytes.HasPrefix(data, []byte("[DONE]")) {
			check(data, decodes[Event](data))
		}
	}
}

func TestChatCompletions(t *testing.T) {
	for _, e := range converse(t, openai.NewChat, false) {
		if change := changeIn[sdk.ChatCompletionNewParams](without(e.request, "stream")); change != "" { // The SDK adds that field itself.
			t.Error(change)
		}
		checkReply[sdk.ChatCompletion, sdk.ChatCompletionChunk](t, e.reply)
	}
}

func TestResponses(t *testing.T) {
	for _, e := range converse(t, openai.NewResponses, true) {
		if change := changeIn[responses.ResponseNewParams](without(e.request, "stream", "input")); change != "" {
			t.Error(change)
		}
		var sent struct{ Input []json.RawMessage }
		_ = json.Unmarshal(e.request, &sent)
		for _, item := range sent.Input {
			// The union cannot tell apart the three kinds of message, which share a type.
			if change := changeIn[responses.ResponseInputItemUnionParam](item); change != "" && changeIn[responses.ResponseOutputMessageParam](item) != "" {
				t.Error(change)
			}
		}
		checkReply[responses.Response, responses.ResponseStreamEventUnion](t, e.reply)
	}
}

func TestTheChecksNoticeFaults(t *testing.T) {
	for _, item := range []string{`{"type":"function_call","call_id":"a","name":"b"}`, `{"type":"function_call_output","call_id":"a","output":"b","is_error":true}`} {
		if changeIn[responses.ResponseInputItemUnionParam]([]byte(item)) == "" {
			t.Errorf("%s passed", item)
		}
	}
	if faults := decodes[sdk.CompletionUsage]([]byte(`{"prompt_tokens":[],"completion_tokens":1,"novel":1}`)); len(faults) != 3 {
		t.Errorf("found %q", faults)
	}
}
