package apitest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestASmallWindowGetsALeanPrompt(t *testing.T) {
	files := map[string]string{"~/.claude/rein/models.json": `{"models": {"anthropic/small": {"window": 8192}}}`, "go.mod": "",
		"a.txt": "NAMED", "b.txt": "DENIED", "c.txt": strings.Repeat("LONG", 1000)}
	c := withFiles(t, rein.Options{Model: "anthropic/small", DisallowedTools: []string{"Read(b.txt)"}}, files, scripted.Reply{scripted.Call("Bash", "command", "echo RAN", "description", "Not shown, but taken")}, say("1"))
	c.answers("See b.txt, c.txt and `a.txt`.", "1")
	c.sent(1, "NAMED")
	c.sent(0, "DENIED", "LONG")
	first := c.model.Requests()[0]
	if tokens := len(first.Raw) / 4; tokens > 850 || !slices.Contains(first.ToolNames(), "Edit") || slices.Contains(first.ToolNames(), "Agent") || !first.Has("go test ./...") {
		t.Errorf("%d tokens: %s", tokens, first.Raw)
	}
	c.sent(2, "RAN")
}

func TestAServerThatDropsPartOfThePromptIsFoundOut(t *testing.T) {
	const window = 8192
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/api/ps":
			fmt.Fprintf(w, `{"models": [{"name": "m", "context_length": %d}]}`, window)
		case "/api/show":
			fmt.Fprint(w, `{"parameters": "stop  \"x\"\ntemperature    0\ntop_p  NaN"}`)
		case "/v1/chat/completions":
			if !strings.Contains(string(body), `"temperature":0,`) || strings.Contains(string(body), "top_p") {
				t.Errorf("the model's own sampling is not sent: %.300s", body)
			}
			tokens := len(body) / 4
			if strings.Contains(string(body), "DENSE") { // It had far more tokens than bytes suggest.
				tokens = 900
			}
			chunk, _ := json.Marshal(object{"choices": []object{{"delta": object{"content": "ok"}, "finish_reason": "stop"}}, "usage": object{"prompt_tokens": tokens}})
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
		}
	}))
	defer ollama.Close()
	session, _, _ := open(t, rein.Options{Model: "ollama/m", Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir(), "OLLAMA_HOST=" + ollama.URL}})
	notices := func(prompt string) string {
		return fmt.Sprint(eventsOf[rein.Notice](play(session.Send(t.Context(), prompt))))
	}
	if told := notices(strings.Repeat("word ", 1500)); strings.Contains(told, "dropped") {
		t.Errorf("a whole prompt gave %s", told)
	}
	if told := notices(strings.Repeat("DENSE", 1500)); !strings.Contains(told, "OLLAMA_CONTEXT_LENGTH") || session.Status().ContextTokens < window {
		t.Errorf("told %s, with the context at %d", told, session.Status().ContextTokens)
	}
}
