package openai

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

func TestARefusalTeachesAQuirkOnce(t *testing.T) {
	for _, c := range []struct{ refusal, unwanted, wanted string }{
		{"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_tokens"`, `"max_completion_tokens":100`},
		{"'max_tokens' is too large: 100. This model's maximum context length is 64", `"max_tokens"`, ""},
		{"Unknown field stream_options", "stream_options", ""},
		{"Function tools with reasoning_effort are not supported", `"high"`, `"reasoning_effort":"none"`},
		{"m does not support thinking", "reasoning_effort", ""},
		{"The reasoning_content must be passed back", "\x00", `"reasoning_content":""`},
		{"property 'reasoning_content' is unsupported", "reasoning_content", ""},
		{"Function call is missing a thought_signature", "\x00", "skip_thought_signature_validator"},
	} {
		var requests atomic.Int32
		client := NewChat(Config{ID: "m", Endpoint: providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), c.unwanted) || !strings.Contains(string(body), c.wanted) {
				http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, c.refusal), http.StatusBadRequest)
				return
			}
			fmt.Fprint(w, hi+stop)
		})})
		history := providertest.LongHistory(5)
		history[1].Blocks[0].Kind = message.KindThinking
		for range 2 {
			request := &provider.Request{Messages: history, MaxTokens: 100, Reasoning: provider.Reasoning{Effort: "high"}}
			if got, _ := providertest.Read(t, client.Stream(t.Context(), request)); got != "text Hi | end_turn" {
				t.Errorf("%s: got %s", c.refusal, got)
			}
		}
		if requests.Load() != 3 {
			t.Errorf("%s: %d requests for two replies", c.refusal, requests.Load())
		}
	}
}

func TestResponsesThatAreNotStreams(t *testing.T) {
	const call = `"message":{"tool_calls":[{"id":"a","function":{"name":"Read","arguments":"{\"x\":1}"}}]}`
	for _, c := range []struct {
		status                int
		mediaType, body, want string
	}{
		{200, "application/json", `{"choices":[{` + call + `}]}`, `a:Read{"x":1} | tool_use`},
		{200, "application/json", `{"choices":[{` + call + `,"finish_reason":"content_filter"}]}`, "refusal"},
		{200, "application/json", `{"error":"Unexpected endpoint"}`, "error server_error"},
		{200, "text/html", "<h1>Sign in</h1>", "error invalid_request"},
		{400, "text/plain", "max_tokens and reasoning are never right", "error invalid_request"},
	} {
		client := NewChat(Config{ID: "m", Endpoint: providertest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})})
		if got, _ := providertest.Read(t, client.Stream(t.Context(), &provider.Request{})); got != c.want {
			t.Errorf("%s: got %s", c.body, got)
		}
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	detail := func(fields string) string { return delta(`"reasoning_details":[{` + fields + `}]`) }
	for body, want := range map[string]string{
		delta(`"reasoning_content":"Hm"`): `"reasoning_content":"Hm"`,
		delta(`"reasoning":"Hm"`):         `"reasoning":"Hm"`,
		detail(`"type":"reasoning.text","index":0,"text":"H"`) + detail(`"type":"reasoning.text","index":0,"text":"m","signature":"s"`) +
			detail(`"type":"reasoning.encrypted","data":"x"`): `"reasoning_details":[{"index":0,"signature":"s","text":"Hm","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`,
		piece(idA, "Read", argsX) + delta(`"tool_calls":[{"extra_content":{"google":{"thought_signature":"s"}}}]`): `"extra_content":{"google":{"thought_signature":"s"}}`,
	} {
		_, end := readStream(t, body+stop)
		blocks := []message.Block{{Kind: message.KindThinking, Text: "Hm"}, provider.EndCall("a", "Read", nil).Block}
		if sent, _ := encodeChat(&message.Message{Role: message.Assistant, Blocks: blocks, Replay: end.Replay}, 0); !strings.Contains(string(sent), want) {
			t.Errorf("%s is missing from %s", want, sent)
		}
	}
}

func TestWindowDetection(t *testing.T) {
	for _, c := range []struct {
		routes map[string]string
		want   int
		advice string
	}{
		{map[string]string{"/props": `{"default_generation_settings":{"n_ctx":1000}}`}, 1000, "--ctx-size"},
		{map[string]string{"/props": `{"default_generation_settings":{"n_ctx":0}}`}, 0, ""},
		{map[string]string{"/api/ps": `{"models":[{"name":"x","context_length":1},{"name":"m:latest","context_length":2000}]}`}, 2000, "OLLAMA_CONTEXT_LENGTH"},
		{map[string]string{"/api/ps": `{"models":[]}`, "/api/generate": `{"models":[{"name":"m","context_length":3000}]}`}, 3000, "OLLAMA_CONTEXT_LENGTH"},
		{map[string]string{"/props": `{"error":"Unexpected endpoint"}`,
			"/api/v1/models": `{"models":[{"key":"m","loaded_instances":[{"id":"m:2","config":{"context_length":4000}}]}]}`}, 4000, "LM Studio"},
		{map[string]string{"/v1/models": `{"data":[{"id":"x","max_model_len":1},{"id":"m","max_model_len":5000}]}`}, 5000, "--max-model-len"},
		{map[string]string{"/props": "<html>", "/api/ps": "[]", "/v1/models": `{"data":[{"id":"m"}]}`}, 0, ""},
	} {
		var loaded atomic.Bool
		endpoint := providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, ok := c.routes[r.URL.Path]
			switch {
			case !ok:
				w.WriteHeader(http.StatusNotFound)
			case r.URL.Path == "/api/generate":
				loaded.Store(true)
			case loaded.Load():
				body = c.routes["/api/generate"]
			}
			fmt.Fprint(w, body)
		})
		endpoint.BaseURL += "/v1"
		if got, advice := DetectWindow(t.Context(), endpoint, "m"); got != c.want || !strings.Contains(advice, c.advice) {
			t.Errorf("%v: got %d, %q", c.routes, got, advice)
		}
	}
}

func BenchmarkRequestOf400Messages(b *testing.B) {
	client, history := NewChat(Config{ID: "m"}), providertest.LongHistory(400)
	for b.Loop() {
		if _, err := client.Encode(&provider.Request{Messages: new(message.Repairer).Repair(history, message.Target{})}); err != nil {
			b.Fatal(err)
		}
	}
}
