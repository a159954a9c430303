package openai

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

func readStream(t providertest.Failer, body string) (string, provider.Chunk) {
	return providertest.Read(t, provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		r := chatReader{blockStream: blockStream{emit: emit, request: &provider.Request{System: []string{strings.Repeat("word", 50)}}}}
		response := providertest.Response(body)
		defer response.Body.Close()
		return r.readEvents(response)
	}))
}

func delta(fields string) string { return `data: {"choices":[{"delta":{` + fields + "}}]}\n\n" }
func finish(reason string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + "\"}]}\n\n"
}

// piece is a piece of a call. Head holds its index and id, if it has any.
func piece(head, name, arguments string) string {
	function, _ := json.Marshal(map[string]string{"name": name, "arguments": arguments})
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":%s}]`, head, function))
}

const (
	done         = "data: [DONE]\n\n"
	zero, one    = `"index":0,`, `"index":1,`
	idA, idB     = `"id":"a",`, `"id":"b",`
	argsX, argsY = `{"x":1}`, `{"y":2}`
	bothCalls    = `a:Read{"x":1} | b:Read{"y":2} | tool_use`
)

var hi, stop = delta(`"content":"Hi"`), finish("stop") + done

var quirkCases = []struct{ name, body, want string }{
	{"plain text", hi + hi + stop, "text HiHi | end_turn"},
	{"CRLF, comments and a BOM", "\uFEFF" + strings.ReplaceAll(hi+": PROCESSING\n\n"+stop, "\n", "\r\n"), "text Hi | end_turn"},
	{"no blank lines or spaces", strings.NewReplacer("\n\n", "\n", "data: ", "data:").Replace(hi + hi + stop), "text HiHi | end_turn"},
	{"an event over two lines", "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"Hi\"}}]}\n\n" + stop, "text Hi | end_turn"},
	{"keep-alives as data", "data: keep-alive\n\ndata:\n\ndata: {}\n\n" + hi + stop, "text Hi | end_turn"},
	{"a long line", delta(`"padding":"`+strings.Repeat("x", 70000)+`"`) + hi + stop, "text Hi | end_turn"},
	{"nulls and parts", delta(`"content":null,"tool_calls":null`) + delta(`"content":[{"type":"text","text":"Hi"}]`) + stop, "text Hi | end_turn"},
	{"both reasoning fields", delta(`"reasoning":"Hm","reasoning_content":"Hm"`) + hi + stop, "thinking Hm | text Hi | end_turn"},
	{"no [DONE]", hi + finish("stop"), "text Hi | end_turn"},
	{"no finish reason", hi + done, "text Hi | end_turn"},
	{"calls claimed, none sent", hi + finish("tool_calls"), "text Hi | end_turn"},
	{"an unknown reason", hi + finish("eos"), "text Hi | eos"},
	{"the end of the connection", hi + delta(""), ""},
	{"nothing but [DONE]", done, "error"},
	{"a broken event", hi + "data: {\"choi\n\n" + stop, "error"},
	{"an error as data", hi + `data: {"error":{"code":429,"message":"Slow"}}` + "\n\n", "error rate_limit"},
	{"an error as an event", "event: error\ndata: {\"message\":\"greater than the context length\"}\n\n", "error prompt_too_long"},
	{"an error as a field", "error: {\"code\":500,\"message\":\"Oops\"}\n\n", "error server_error"},
	{"an error as a reason", hi + finish("error") + done, "error server_error"},

	{"calls in pieces", piece(zero+idA, "Read", "") + piece(zero, "", `{"x"`) + piece(zero, "", ":1}") + piece(one+idB, "Read", argsY) + stop, bothCalls},
	{"interleaved calls", piece(zero+idA, "Read", `{"x"`) + piece(one+idB, "Read", argsY) + piece(zero, "", ":1}") + stop, bothCalls},
	{"no index", piece(idA, "Read", `{"x"`) + piece("", "", ":1}") + piece(idB, "Read", argsY) + stop, bothCalls},
	{"index always 0", piece(zero+idA, "Read", argsX) + piece(zero+idB, "Read", argsY) + stop, bothCalls},
	{"id and name in every piece", piece(zero+idA, "Read", `{"x"`) + piece(zero+idA, "Read", ":1}") + piece(zero+idA, "Read", "") + piece(one+idB, "Read", argsY) + stop, bothCalls},
	{"a placeholder first", piece(zero+idA, "Read", "{}") + piece(zero, "", argsX) + piece(one+idB, "Read", argsY) + stop, bothCalls},
	{"the whole call again", piece(zero+idA, "Read", `{"x"`) + piece(zero, "", ":1}") + piece(one+idB, "Read", argsY) + piece(zero+idA, "Read", argsX) + stop, bothCalls},
	{"no id", piece(zero, "Read", argsX) + piece(zero, "Read", argsY) + stop, `:Read{"x":1} | :Read{"y":2} | tool_use`},
	{"one id for all", piece(idA, "Read", argsX) + piece(idA, "Read", argsY) + stop, `a:Read{"x":1} | a:Read{"y":2} | tool_use`},
	{"no id and no arguments", piece(zero, "List", "") + piece(zero, "Read", argsX) + stop, `:List{} | :Read{"x":1} | tool_use`},
	{"arguments as an object", delta(`"tool_calls":[{"id":"a","function":{"name":"Read","arguments":{"x": 1}}}]`) + stop, `a:Read{"x":1} | tool_use`},
	{"two objects in one call", piece(idA, "Read", argsX+argsY) + stop, `a:Read{"x":1} | a:Read malformed {"y":2} | tool_use`},
	{"cut off in a call", piece(idA, "Read", `{"x`) + finish("length"), `a:Read malformed {"x | max_tokens`},
	{"filtered in a call", piece(idA, "Read", "") + finish("content_filter"), "refusal"},
	{"a break after a call", piece(zero+idA, "Read", argsX) + piece(one+idB, "Read", `{"y"`), `a:Read{"x":1}`},
}

func TestServersQuirks(t *testing.T) {
	for _, c := range quirkCases {
		if got, _ := readStream(t, c.body); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestUsage(t *testing.T) {
	for usage, want := range map[string]message.Usage{
		`{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}`:                         {Input: 40, CacheRead: 60, Output: 7},
		`{"prompt_tokens":100,"completion_tokens":7,"prompt_cache_hit_tokens":60,"prompt_tokens_details":null}`:            {Input: 40, CacheRead: 60, Output: 7},
		`{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`: {Input: 10, CacheRead: 60, CacheWrite: 30, Output: 7},
		`{"prompt_tokens":100,"completion_tokens":7,"total_tokens":150}`:                                                   {Input: 100, Output: 50},
		`null`: {Input: 50, Output: 1}, // An estimate.
	} {
		if _, end := readStream(t, hi+hi+finish("stop")+`data: {"choices":[],"usage":`+usage+"}\n\n"+done); end.Usage != want {
			t.Errorf("%s: got %+v", usage, end.Usage)
		}
	}
}

func FuzzChatStream(f *testing.F) {
	for _, c := range quirkCases {
		f.Add(c.body[:min(len(c.body), 1000)])
	}
	f.Fuzz(func(t *testing.T, body string) {
		if _, last := readStream(t, body); last.Replay != nil && !json.Valid(last.Replay) {
			t.Errorf("the replay is %q", last.Replay)
		}
	})
}
