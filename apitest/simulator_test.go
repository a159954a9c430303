package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

type object = map[string]any

// A simulator is a Messages server with a window and a prompt cache, whose model
// does random work in a project, the same whatever it is sent. It counts four
// bytes as a token, and keeps no request, so that it can serve thousands.
type simulator struct {
	testing.TB
	options rein.Options
	random  *rand.Rand
	window  int
	// left is how many steps remain until the model answers.
	left   int
	onStep func(body []byte)

	hashSeed                            maphash.Seed
	cached                              map[uint64]bool
	calls, overflows, summaries         int
	fresh, cacheRead, cacheWrite, spoke int
	// gaps are the times from a reply to the next request.
	gaps    []time.Duration
	replied time.Time
}

const simulatedFiles = 60

func newSimulator(tb testing.TB, seed uint64, window int) *simulator {
	tb.Helper()
	s := &simulator{TB: tb, random: rand.New(rand.NewPCG(seed, 0)), window: window, hashSeed: maphash.MakeSeed(), cached: map[uint64]bool{},
		onStep: func([]byte) {}}
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	s.options = rein.Options{Dir: tb.TempDir(), PermissionMode: "acceptEdits", MaxWindow: window,
		Env: []string{"HOME=" + tb.TempDir(), "ANTHROPIC_API_KEY=k", "ANTHROPIC_BASE_URL=" + server.URL}}
	for i := range simulatedFiles {
		if err := os.WriteFile(s.file(i), []byte(s.lines(20+s.random.IntN(400))), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return s
}

func (s *simulator) file(i int) string {
	return filepath.Join(s.options.Dir, fmt.Sprintf("f%d.txt", i))
}

func (s *simulator) lines(n int) string {
	var b strings.Builder
	for range n {
		fmt.Fprintf(&b, "value%d equals compute of %d and rest\n", s.random.IntN(1000), s.random.Uint32())
	}
	return b.String()
}

func (s *simulator) open() *rein.Session {
	s.Helper()
	session, err := rein.Open(s.Context(), s.options)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { session.Close() })
	return session
}

// work returns the blocks of a step: mostly reads, with a favourite few files.
func (s *simulator) work(signature string) (blocks []object) {
	call := func(tool string, input object) {
		s.calls++
		blocks = append(blocks, object{"type": "tool_use", "id": fmt.Sprint("toolu_", s.calls), "name": tool, "input": input})
	}
	if s.random.IntN(4) == 0 {
		blocks = append(blocks, object{"type": "thinking", "thinking": s.lines(5), "signature": signature})
	}
	if s.random.IntN(3) == 0 {
		blocks = append(blocks, object{"type": "text", "text": s.lines(4)})
	}
	for range 1 + s.random.IntN(10)/8 {
		switch n := s.random.IntN(100); {
		case n < 50:
			call("Read", object{"file_path": s.file(s.random.IntN(1 + s.random.IntN(simulatedFiles)))})
		case n < 75:
			call("Grep", object{"pattern": fmt.Sprintf("value%d ", s.random.IntN(1000)), "glob": "f*", "output_mode": "content"})
		case n < 80:
			call("Grep", object{"pattern": fmt.Sprint("value", 1+s.random.IntN(9)), "glob": "f*", "output_mode": "content", "head_limit": 0})
		default:
			call("Write", object{"file_path": filepath.Join(s.options.Dir, fmt.Sprint("out", s.random.IntN(20))), "content": s.lines(40)})
		}
	}
	return blocks
}

// bill looks a prompt up in the cache as the API does: at each mark, and the
// twenty blocks before it. It returns the usage, and the signature that thinking
// in the reply gets.
func (s *simulator) bill(body []byte) (usage object, total int, signature string) {
	request := gjson.ParseBytes(body)
	var whole, bound maphash.Hash
	whole.SetSeed(s.hashSeed)
	bound.SetSeed(s.hashSeed)
	var prefixes, written []uint64
	var sizes []int
	var read, marked, size int
	add := func(block gjson.Result) {
		text := strings.TrimSuffix(block.Raw, "}")
		text, isMarked := strings.CutSuffix(text, `,"cache_control":{"type":"ephemeral"}`)
		size += len(text)
		if whole.WriteString(text); !strings.HasPrefix(text, `{"type":"thinking"`) {
			bound.WriteString(text)
		}
		prefixes, sizes = append(prefixes, whole.Sum64()), append(sizes, size/4)
		if isMarked {
			for i := max(len(prefixes)-21, 0); i < len(prefixes); i++ {
				if s.cached[prefixes[i]] {
					read = max(read, sizes[i])
				}
			}
			written, marked = append(written, whole.Sum64()), size/4
		}
	}
	for _, block := range append(request.Get("tools").Array(), request.Get("system").Array()...) {
		add(block)
	}
	for _, m := range request.Get("messages").Array() {
		want := fmt.Sprint(bound.Sum64())
		for _, block := range m.Get("content").Array() {
			if block.Get("type").Str == "thinking" && block.Get("signature").Str != want {
				s.Error("thinking was sent after its prefix had changed")
			}
			add(block)
		}
	}
	for _, prefix := range written {
		s.cached[prefix] = true
	}
	total = size / 4
	s.fresh, s.cacheRead, s.cacheWrite = s.fresh+total-marked, s.cacheRead+read, s.cacheWrite+marked-read
	return object{"input_tokens": total - marked, "cache_read_input_tokens": read, "cache_creation_input_tokens": marked - read}, total, fmt.Sprint(bound.Sum64())
}

func (s *simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.replied.IsZero() {
		s.gaps = append(s.gaps, time.Since(s.replied))
	}
	body, _ := io.ReadAll(r.Body)
	if _, isTest := s.TB.(*testing.T); isTest && scripted.Check(body) != "" { // It would take most of a benchmark's time.
		s.Error("an invalid request:", scripted.Check(body))
	}
	usage, total, signature := s.bill(body)
	blocks, stop := []object{{"type": "text", "text": "Done."}}, "end_turn"
	switch {
	case total > s.window:
		s.overflows++
		s.Logf("refused %d tokens, ending in %s", total, body[len(body)-300:])
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: %d tokens > %d maximum"}}`, total, s.window)
		return
	case bytes.Contains(body, []byte("replaced by your summary")):
		s.summaries++
		blocks[0]["text"] = "<summary>" + strings.Repeat("A line of the summary, of forty bytes.\n", min(s.window/500, 150)) + "</summary>"
	case s.left > 0:
		s.left--
		s.onStep(body)
		blocks, stop = s.work(signature), "tool_use"
	}
	s.stream(w, usage, blocks, stop)
}

func (s *simulator) stream(w http.ResponseWriter, usage object, blocks []object, stop string) {
	var out bytes.Buffer
	event := func(kind string, fields object) {
		fields["type"] = kind
		data, _ := json.Marshal(fields)
		fmt.Fprintf(&out, "event: %s\ndata: %s\n\n", kind, data)
	}
	event("message_start", object{"message": object{"id": fmt.Sprint("msg_", len(s.gaps)), "role": "assistant", "usage": usage}})
	var output int
	for i, block := range blocks {
		delta := func(kind, field string, text any) {
			output += len(text.(string)) / 4
			event("content_block_delta", object{"index": i, "delta": object{"type": kind, field: text}})
		}
		event("content_block_start", object{"index": i, "content_block": object{"type": block["type"], "id": block["id"], "name": block["name"]}})
		switch block["type"] {
		case "text":
			delta("text_delta", "text", block["text"])
		case "thinking":
			delta("thinking_delta", "thinking", block["thinking"])
			delta("signature_delta", "signature", block["signature"])
		default:
			input, _ := json.Marshal(block["input"])
			delta("input_json_delta", "partial_json", string(input))
		}
		event("content_block_stop", object{"index": i})
	}
	event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": output}})
	event("message_stop", object{})
	w.Header().Set("Content-Type", "text/event-stream")
	s.spoke, s.replied = s.spoke+output, time.Now()
	_, _ = out.WriteTo(w)
}
