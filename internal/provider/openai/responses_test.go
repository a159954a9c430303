package openai

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

func readResponses(t providertest.Failer, body string) (string, provider.Chunk) {
	return providertest.Read(t, provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		response := providertest.Response(body)
		defer response.Body.Close()
		return NewResponses(Config{}).newReader(blockStream{emit: emit, request: &provider.Request{}}).readEvents(response)
	}))
}

func event(kind, fields string) string {
	return fmt.Sprintf("event: response.%s\ndata: {%s\"type\":\"response.%[1]s\"}\n\n", kind, fields)
}
func textPiece(kind, id, text string) string {
	return event(kind+".delta", fmt.Sprintf(`"item_id":%q,"delta":%q,`, id, text))
}
func itemDone(item string) string        { return event("output_item.done", `"item":`+item+",") }
func closing(kind, fields string) string { return event(kind, `"response":{`+fields+"},") }

const (
	thoughtItem = `{"id":"rs_1","type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}],"encrypted_content":"sealed"}`
	hiItem      = `{"id":"msg_1","type":"message","status":"completed","phase":"commentary","role":"assistant","content":[{"type":"output_text","text":"Hi","annotations":[]}]}`
	callItem    = `{"id":"fc_1","type":"function_call","status":"completed","call_id":"a","name":"Read","arguments":"{\"x\": 1}"}`
)

var (
	completed   = closing("completed", "")
	saysHi      = textPiece("output_text", "msg_1", "Hi") + itemDone(hiItem)
	wholeAnswer = textPiece("reasoning_summary_text", "rs_1", "Hm") + itemDone(thoughtItem) + saysHi + itemDone(callItem) + completed
)

const everything = `thinking Hm | text Hi | a:Read{"x":1} | tool_use`

var responsesCases = []struct{ name, body, want string }{
	{"text", saysHi + completed, "text Hi | end_turn"},
	{"reasoning, text and a call", wholeAnswer, everything},
	{"no pieces", itemDone(thoughtItem) + itemDone(hiItem) + itemDone(callItem) + completed, everything},
	{"items only at the end", textPiece("reasoning_text", "rs_1", "Hm") + closing("completed", `"output":[`+thoughtItem+","+hiItem+","+callItem+"]"), everything},
	{"items done late", textPiece("reasoning_text", "rs_1", "Hm") + textPiece("output_text", "msg_1", "Hi") + itemDone(thoughtItem) + itemDone(hiItem) + itemDone(callItem) + completed, everything},
	{"pieces without an id", event("output_text.delta", `"output_index":0,"delta":"Hi",`) + event("output_item.done", `"output_index":0,"item":`+hiItem+",") + completed, "text Hi | end_turn"},
	{"a summary in two parts", textPiece("reasoning_summary_text", "rs_1", "A") + event("reasoning_summary_part.added", "") + textPiece("reasoning_summary_text", "rs_1", "B") + saysHi + completed,
		"thinking A\n\nB | text Hi | end_turn"},
	{"no summary", itemDone(`{"type":"reasoning","summary":[],"encrypted_content":"x"}`) + saysHi + completed, "text Hi | end_turn"},
	{"a refusal in words", textPiece("refusal", "msg_1", "No") + completed, "text No | end_turn"},
	{"unknown events and items", "data: {\"type\":\"keepalive\"}\n\n" + event("novel", `"delta":{},"item":5,`) + itemDone(`{"type":"novel","content":5}`) + saysHi + completed, "text Hi | end_turn"},
	{"cut off in a call", itemDone(`{"type":"function_call","status":"incomplete","call_id":"a","name":"Read","arguments":"{\"x"}`) +
		closing("incomplete", `"incomplete_details":{"reason":"max_output_tokens"}`), `a:Read malformed {"x | max_tokens`},
	{"cut off before the arguments", itemDone(`{"type":"function_call","status":"incomplete","call_id":"a","name":"Read"}`) + closing("incomplete", ""), "max_tokens"},
	{"filtered", closing("incomplete", `"incomplete_details":{"reason":"content_filter"},"output":[`+callItem+"]"), "refusal"},
	{"a call that is never done", event("output_item.added", `"item":`+callItem+","), ""},
	{"no last event", saysHi + done, "text Hi"},
	{"failed", saysHi + closing("failed", `"error":{"code":"server_error","message":"Oops"}`), "text Hi | error server_error"},
	{"failed in silence", closing("failed", ""), "error server_error"},
	{"too fast", closing("failed", `"error":{"code":"rate_limit_exceeded","message":"Slow"}`), "error rate_limit"},
	{"a refused prompt", closing("failed", `"error":{"code":"invalid_prompt","message":"No"}`), "error invalid_request"},
	{"too long", `data: {"type":"error","message":"Your input exceeds the context window"}` + "\n\n", "error prompt_too_long"},
	{"bad reasoning", "event: error\ndata: {\"code\":\"invalid_encrypted_content\"}\n\n", "error bad_signature"},
	{"a broken item", itemDone(`{"type":"message","content":5}`) + completed, "error"},
}

func TestResponsesStreams(t *testing.T) {
	for _, c := range responsesCases {
		if got, _ := readResponses(t, c.body); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
	_, end := readResponses(t, closing("completed", `"usage":{"input_tokens":100,"output_tokens":7,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`))
	if end.Usage != (message.Usage{Input: 10, CacheRead: 60, CacheWrite: 30, Output: 7}) {
		t.Errorf("the usage is %+v", end.Usage)
	}
}

func FuzzResponsesStream(f *testing.F) {
	for _, c := range responsesCases {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_, last := readResponses(t, body)
		sent, err := encodeItems(&message.Message{Role: message.Assistant, Blocks: []message.Block{message.Text("Hi")}, Replay: last.Replay}, 0)
		if err != nil || !json.Valid(fmt.Appendf(nil, "[%s]", sent)) {
			t.Errorf("%q goes back as %q, %v", last.Replay, sent, err)
		}
	})
}

func TestItemsGoBackAsTheyCameOrWithoutIDs(t *testing.T) {
	fixture, err := os.ReadFile("testdata/responses-replay.json")
	if _, end := readResponses(t, wholeAnswer); err != nil || string(end.Replay) != strings.TrimSpace(string(fixture)) {
		t.Errorf("transcripts would store %s (%v)", end.Replay, err)
	}
	const whole = thoughtItem + "," + hiItem + "," + callItem
	const plain = `{"type":"message","role":"assistant","content":"Hi"},{"type":"function_call","call_id":"a","name":"Read","arguments":"{\"x\":1}"}`
	for _, c := range []struct {
		name, items string
		quirks      Quirks
		want        string
	}{
		{"unchanged", whole, 0, whole},
		{"reasoning that led to nothing", whole + "," + thoughtItem, 0, whole},
		{"a call that got another id", strings.Replace(whole, `"a"`, `"b"`, 1), 0, plain},
		{"a malformed call", strings.Replace(whole, `1}"`, `1"`, 1), 0, plain},
		{"only a part of the message", thoughtItem + "," + hiItem, 0, plain},
		{"reasoning that is not encrypted", strings.Replace(whole, "sealed", "", 1), 0, plain},
		{"a server that takes no reasoning", whole, NoReasoning, plain},
		{"none", "", 0, plain},
	} {
		blocks := []message.Block{{Kind: message.KindThinking, Text: "Hm"}, message.Text("Hi"), provider.EndCall("a", "Read", []byte(argsX)).Block}
		sent, err := encodeItems(&message.Message{Role: message.Assistant, Blocks: blocks, Replay: []byte(`{"responseItems":[` + c.items + "]}")}, c.quirks)
		if string(sent) != c.want {
			t.Errorf("%s: got %s, %v", c.name, sent, err)
		}
	}
}

func TestARefusalTeachesResponsesAQuirkOnce(t *testing.T) {
	off, most := provider.Reasoning{ThinkingOff: true}, provider.Reasoning{Effort: "max"}
	for _, c := range []struct {
		refusal          string
		wish             provider.Reasoning
		unwanted, wanted string
	}{
		{"Your organization must be verified to generate reasoning summaries.", most, "summary", `"effort":"max"`},
		{"Unsupported value: 'none' is not supported with this model.", off, "none", `"effort":"low"`},
		{"Unsupported value: 'max' is not supported with this model.", most, `"max"`, `"effort":"high"`},
		{"Unsupported parameter: 'reasoning.effort' is not supported with this model.", most, "effort", ""},
		{"Encrypted content is not supported with this model.", most, "include", ""},
		{"Unknown field prompt_cache_key", most, "prompt_cache_key", ""},
		{"Unsupported parameter: max_output_tokens", most, `"max_output_tokens":16`, ""},
	} {
		var requests atomic.Int32
		client := NewResponses(Config{ID: "m", Endpoint: providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), c.unwanted) || !strings.Contains(string(body), c.wanted) {
				http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, c.refusal), http.StatusBadRequest)
				return
			}
			fmt.Fprint(w, saysHi+completed)
		})})
		for range 2 {
			if got, _ := providertest.Read(t, client.Stream(t.Context(), &provider.Request{MaxTokens: 1, Reasoning: c.wish})); got != "text Hi | end_turn" {
				t.Errorf("%s: got %s", c.refusal, got)
			}
		}
		if requests.Load() != 3 {
			t.Errorf("%s: %d requests for two replies", c.refusal, requests.Load())
		}
	}
}

func TestEveryQuirkHasAName(t *testing.T) {
	names := quirkNames()
	if last, err := ParseQuirks(names[len(names)-1:]); last != NoCacheKey {
		t.Errorf("the last name is that of %b, %v", last, err)
	}
}

func BenchmarkResponsesRequestOf400Messages(b *testing.B) {
	client, history := NewResponses(Config{ID: "m"}), providertest.LongHistory(400)
	for b.Loop() {
		if _, err := client.Encode(&provider.Request{Messages: new(message.Repairer).Repair(history, message.Target{})}); err != nil {
			b.Fatal(err)
		}
	}
}
