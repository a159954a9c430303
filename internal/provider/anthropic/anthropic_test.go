package anthropic

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

func TestThinkingAndEffortOfEachFamily(t *testing.T) {
	catalogue, err := provider.LoadCatalogue("")
	if err != nil {
		t.Fatal(err)
	}
	type wish = provider.Reasoning
	const summarized = `{"type":"adaptive","display":"summarized"}`
	for _, c := range []struct {
		model            string
		wish             wish
		maxTokens        int
		thinking, effort string
	}{
		{"claude-opus-5-6", wish{}, 64000, summarized, ""},
		{"claude-sonnet-5-6", wish{ThinkingOff: true}, 64000, summarized, ""},
		{"claude-fable-5-2", wish{ThinkingOff: true, Effort: "max"}, 64000, summarized, "max"},
		{"claude-opus-5-5", wish{ThinkingBudget: 5000, Effort: "xhigh"}, 64000, summarized, "xhigh"},
		{"claude-sonnet-5-5", wish{ThinkingOff: true}, 64000, `{"type":"between_tools"}`, ""},
		{"claude-haiku-5-5", wish{ThinkingOff: true, Effort: "max"}, 64000, `{"type":"disabled"}`, "high"},
		{"claude-opus-5", wish{ThinkingOff: true, Effort: "low"}, 64000, `{"type":"disabled"}`, "low"},
		{"claude-sonnet-5", wish{ThinkingOff: true, Effort: "max"}, 64000, `{"type":"disabled"}`, "max"},
		{"claude-opus-4-7", wish{Effort: "xhigh"}, 64000, summarized, "xhigh"},
		{"claude-sonnet-4-6", wish{Effort: "xhigh"}, 64000, `{"type":"adaptive"}`, "high"},
		{"claude-opus-4-5", wish{Effort: "max"}, 32000, `{"type":"enabled","budget_tokens":24000}`, "high"},
		{"claude-haiku-4-5", wish{Effort: "low"}, 32000, `{"type":"enabled","budget_tokens":2000}`, ""},
		{"claude-haiku-4-5", wish{ThinkingBudget: 5}, 32000, `{"type":"enabled","budget_tokens":1024}`, ""},
		{"claude-haiku-4-5", wish{}, 1024, "null", ""},
		{"claude-sonnet-4-5-20250929", wish{ThinkingOff: true}, 32000, `{"type":"disabled"}`, ""},
		{"unheard-of", wish{Effort: "high", ThinkingOff: true}, 32000, "null", ""},
	} {
		info, _ := catalogue.Lookup("anthropic", c.model)
		thinking, effort := reasoning(info, &provider.Request{Reasoning: c.wish, MaxTokens: c.maxTokens})
		if got, _ := json.Marshal(thinking); string(got) != c.thinking || effort != c.effort {
			t.Errorf("%s %+v: got %s at %q, want %s at %q", c.model, c.wish, got, effort, c.thinking, c.effort)
		}
	}
}

func TestCacheMarks(t *testing.T) {
	for noCache, want := range map[bool]string{false: "[0 1 7 9]", true: "[]"} {
		body, err := New(Config{NoCache: noCache}).Encode(&provider.Request{System: []string{"a", "b", "c"}, Messages: providertest.LongHistory(7)})
		var sent struct{ System, Messages []json.RawMessage }
		if err != nil || json.Unmarshal(body, &sent) != nil {
			t.Fatalf("%v in %s", err, body)
		}
		var marked []int
		for i, part := range append(sent.System, sent.Messages...) {
			if strings.Contains(string(part), "cache_control") {
				marked = append(marked, i)
			}
		}
		if fmt.Sprint(marked) != want {
			t.Errorf("marks are on %v, want %s", marked, want)
		}
	}
}

func sse(kind, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {%s\"type\":%[1]q}\n\n", kind, fields)
}
func start(index int, block string) string {
	return sse("content_block_start", fmt.Sprintf(`"index":%d,"content_block":{%s},`, index, block))
}
func delta(index int, field, text string) string {
	return sse("content_block_delta", fmt.Sprintf(`"index":%d,"delta":{%q:%q},`, index, field, text))
}
func stop(index int) string { return sse("content_block_stop", fmt.Sprintf(`"index":%d,`, index)) }
func end(reason string) string {
	return sse("message_delta", `"delta":{"stop_reason":"`+reason+`"},"usage":{"input_tokens":null,"output_tokens":9},`) + sse("message_stop", "")
}

const textBlock, callBlock = `"type":"text","text":""`, `"type":"tool_use","id":"a","name":"Read","input":{}`

var (
	begin = sse("message_start", `"message":{"usage":{"input_tokens":3,"cache_read_input_tokens":5,"cache_creation_input_tokens":7,"output_tokens":1}},`)
	hi    = start(0, textBlock) + delta(0, "text", "Hi") + stop(0)
)

var streamCases = []struct{ name, body, want string }{
	{"text", hi + end("end_turn"), "text Hi | end_turn"},
	{"CRLF, pings and unknown events", strings.ReplaceAll(": hello\n\n"+sse("ping", "")+sse("novel", `"delta":5,`)+hi+end("end_turn"), "\n", "\r\n"), "text Hi | end_turn"},
	{"thinking", start(0, `"type":"thinking","thinking":""`) + delta(0, "thinking", "Hm") + delta(0, "signature", "sig") + stop(0) +
		start(1, `"type":"redacted_thinking","data":"x"`) + stop(1) + end("end_turn"), "thinking Hm sig | redacted_thinking  x | end_turn"},
	{"a call", start(0, callBlock) + delta(0, "partial_json", `{"z": 1,`) + delta(0, "partial_json", `"a": 2}`) + stop(0) + end("tool_use"), `a:Read{"z":1,"a":2} | tool_use`},
	{"a call without input", start(0, callBlock) + delta(0, "partial_json", "") + stop(0) + end("tool_use"), "a:Read{} | tool_use"},
	{"cut off in a call", start(0, callBlock) + delta(0, "partial_json", `{"z`) + end("max_tokens"), `a:Read malformed {"z | max_tokens`},
	{"the server's own tool", start(0, `"type":"server_tool_use"`) + delta(0, "partial_json", `{"q":1}`) + stop(0) + end("pause_turn"),
		`server_tool_use {"input":{"q":1},"type":"server_tool_use"} | pause_turn`},
	{"late events of an earlier block", start(0, textBlock) + delta(0, "text", "Hi") + start(1, callBlock) + delta(0, "text", "\n") + stop(0) +
		delta(1, "partial_json", `{"z":1}`) + stop(1) + end("tool_use"), `text Hi | a:Read{"z":1} | tool_use`},
	{"no end", hi + start(1, callBlock) + delta(1, "partial_json", "{}"), "text Hi"},
	{"an error", hi + sse("error", `"error":{"type":"overloaded_error"},`), "text Hi | error overloaded"},
	{"a broken event", "event: content_block_delta\ndata: {\n\n" + end("end_turn"), "error"},
	{"a failed schema", end(stopBadSchema), "error server_error"},
}

func readStream(t *testing.T, body string) (string, provider.Chunk) {
	return providertest.Read(t, provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		response := providertest.Response(body)
		defer response.Body.Close()
		return (&reader{emit: emit}).readEvents(response)
	}))
}

func TestStreams(t *testing.T) {
	for _, c := range streamCases {
		got, last := readStream(t, begin+c.body)
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
		if want := (message.Usage{Input: 3, CacheRead: 5, CacheWrite: 7, Output: 9}); last.Kind == provider.End && last.Usage != want {
			t.Errorf("%s: the usage is %+v", c.name, last.Usage)
		}
	}
}

func FuzzMessagesStream(f *testing.F) {
	for _, c := range streamCases {
		f.Add(begin + c.body)
	}
	f.Fuzz(func(t *testing.T, body string) { readStream(t, body) })
}

func TestResponsesThatAreNotStreams(t *testing.T) {
	for _, c := range []struct {
		status                int
		mediaType, body, want string
	}{
		{200, "application/json", `{"content":[{` + callBlock + `}],"stop_reason":"tool_use"}`, "a:Read{} | tool_use"},
		{200, "application/json", `{"content":[{` + callBlock + `}],"stop_reason":"refusal"}`, "refusal"},
		{200, "application/json", `{"type":"error","error":{"type":"overloaded_error"}}`, "error overloaded"},
		{200, "text/html", "<h1>Sign in</h1>", "error invalid_request"},
		{502, "text/html", "<h1>Bad gateway</h1>", "error server_error"},
		{400, "text/plain", "prompt is too long", "error prompt_too_long"},
		{400, "application/json", `{"error":{"code":400,"type":"exceed_context_size_error"}}`, "error prompt_too_long"},
		{401, "text/plain", "", "error authentication_failed"},
	} {
		endpoint := providertest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		endpoint.APIKey = "key"
		if got, _ := providertest.Read(t, New(Config{Endpoint: endpoint}).Stream(t.Context(), &provider.Request{})); got != c.want {
			t.Errorf("%d %s: got %s", c.status, c.body, got)
		}
	}
}

func BenchmarkRequestOf400Messages(b *testing.B) {
	client, history := New(Config{}), providertest.LongHistory(400)
	for b.Loop() {
		if _, err := client.Encode(&provider.Request{Messages: new(message.Repairer).Repair(history, message.Target{})}); err != nil {
			b.Fatal(err)
		}
	}
}
