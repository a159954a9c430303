package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestProviderIsChosenByTheModelsName(t *testing.T) {
	w := newWorld(t)
	w.env["OPENAI_API_KEY"], w.env["ANTHROPIC_DEFAULT_OPUS_MODEL"] = "other-key", "maker/big[1m]"
	for name, want := range map[string]string{
		"sonnet":                  "messages claude-sonnet-5-5 test-key",
		"claude-opus-4-6[1m]":     "messages claude-opus-4-6 test-key",
		"unheard-of":              "messages unheard-of test-key",
		"opus":                    "messages maker/big test-key",
		"default":                 "messages maker/big test-key",
		"openai-chat/maker/model": "chat maker/model Bearer other-key",
		"ollama/small:7b":         "chat small:7b ",
	} {
		sent := w.run(steps(), "--model", name).ok().model.Requests()[0]
		got := fmt.Sprintf("%s %s %s", map[bool]string{false: "messages", true: "chat"}[sent.Chat], sent.Model, sent.Header.Get("X-Api-Key")+sent.Header.Get("Authorization"))
		if got != want || !strings.HasPrefix(sent.Header.Get("User-Agent"), "rein/") {
			t.Errorf("%s: got %q from %s, want %q", name, got, sent.Header.Get("User-Agent"), want)
		}
	}
	w.run(nil, "--model", "acme/model").fails("not a provider", "openai-chat/acme/model")
}

func TestProviderGetsThinkingEffortAndHeaders(t *testing.T) {
	w := newWorld(t)
	w.env["ANTHROPIC_AUTH_TOKEN"], w.env["ANTHROPIC_CUSTOM_HEADERS"], w.env["DISABLE_PROMPT_CACHING"] = "token", "X-Team: blue\n", "1"
	sent := w.run(steps(), "--model", "claude-sonnet-4-6", "--effort", "xhigh").ok().model.Requests()[0]
	contains(t, string(sent.Raw), `"thinking":{"type":"adaptive"}`, `"effort":"high"`)
	contains(t, fmt.Sprint(sent.Header), "X-Team:[blue]", "Bearer token", "test-key", "2023-06-01")
	if sent.Has("cache_control") {
		t.Error("there is a cache mark")
	}
	contains(t, string(w.run(steps(), "--model", "openai-chat/m", "--effort", "low").ok().model.Requests()[0].Raw), `"reasoning_effort":"low"`)
}

func TestProviderGetsTheMediaThatItCanTake(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, w *world) {
		pdf := "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
			"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
		sent := w.run(script{{read(writePNG(w, "a.png")), read(w.write("a.pdf", pdf))}, {scripted.Say("Done.")}}).ok().model.Requests()[1]
		want := []string{`"media_type":"image/png"`, `"media_type":"application/pdf"`}
		if sent.Chat {
			want = []string{"data:image/png;base64,", "cannot read PDFs"}
		} else if sent.Responses {
			want = []string{"data:image/png;base64,", "data:application/pdf;base64,"}
		}
		contains(t, string(sent.Raw), want...)
	})
}

func TestProviderCatalogueCanBeOverridden(t *testing.T) {
	w := newWorld(t)
	w.run(nil, "--model", "openai-chat/mine", "--max-budget-usd", "1").fails("price", "models.json")

	w.write("~/.claude/rein/models.json", `{"aliases": {"fast": "openai-chat/mine"},
		"models": {"mine": {"maxOutput": 500, "textOnly": true, "price": {"output": 1000000}}}}`)
	r := w.run(script{{read(writePNG(w, "a.png"))}, {scripted.Say("Done.")}}, "--model", "fast").ok()
	endsWith(r, "total_cost_usd", r.final()["usage"].(object)["output_tokens"])
	if sent := r.model.Requests()[1]; sent.Model != "mine" || sent.MaxTokens != 500 || !sent.Has("cannot see images") {
		t.Errorf("the request was %s", sent.Raw)
	}

	w.write("~/.claude/rein/models.json", `{"models": {"mine": {"windw": 1}}}`)
	w.run(nil).fails("models.json", "windw")
}

func TestProviderKeyComesFromTheHelper(t *testing.T) {
	w := newWorld(t)
	w.env["ANTHROPIC_API_KEY"] = ""
	w.settings(`{"apiKeyHelper": "printf x >> ~/count; cat ~/count"}`)
	var keys []string
	for _, sent := range w.run(script{{read(w.write("a", "x"))}, failsBriefly(401, "Expired"), {scripted.Say("Done.")}}).ok().model.Requests() {
		keys = append(keys, sent.Header.Get("X-Api-Key"))
	}
	if got := strings.Join(keys, " "); got != "x x xx" {
		t.Errorf("the keys were %q: want one kept, and renewed when it is refused", got)
	}
	madeRequests(w.run(script{failsBriefly(401, "No"), failsBriefly(401, "No"), failsBriefly(401, "No")}).fails("apiKeyHelper"), 2)

	for _, helper := range []string{"exit 3", "true", "echo two; echo lines"} {
		w.settings(fmt.Sprintf(`{"apiKeyHelper": %q}`, helper))
		w.run(nil).fails("apiKeyHelper failed")
	}

	w.settings("{}")
	w.write(".claude/settings.json", `{"apiKeyHelper": "touch ran; echo key"}`)
	if w.run(nil).fails("no API key"); w.exists("ran") {
		t.Error("the helper of an untrusted project ran")
	}
}

func TestProviderSettingsThatAreWrongAreNamed(t *testing.T) {
	w := newWorld(t)
	for name, value := range map[string]string{"ANTHROPIC_BASE_URL": "no-scheme", "API_TIMEOUT_MS": "soon", "ANTHROPIC_CUSTOM_HEADERS": "no colon",
		"ANTHROPIC_AUTH_TOKEN": "two\nlines", "CLAUDE_CODE_USE_FOUNDRY": "1"} {
		w.env[name] = value
		w.run(nil).fails(name)
		delete(w.env, name)
	}
}

func TestProviderThatFindsNoModelNamesTheLikelyMistake(t *testing.T) {
	w := newWorld(t)
	for name, want := range map[string]string{"gpt-6-luna": "try openai/gpt-6-luna", "ollama": "rein models ollama", "openai/m": "openai-chat/m"} {
		w.run(script{failsBriefly(404, "Not found")}, "--model", name).fails(want)
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	w.env["ANTHROPIC_BASE_URL"] = server.URL + "/v1"
	w.run(nil).fails("rein adds /v1")
}

func TestOllamaIsSeenToCutAPromptThoughItHidesItsWindow(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hm."},"finish_reason":"stop"}],"usage":{"prompt_tokens":4096,"completion_tokens":1}}`)
	}))
	defer server.Close()
	w := newWorld(t)
	w.env["OLLAMA_HOST"] = server.URL
	r := w.exec(nil, "-p", strings.Repeat("word ", 12_000), "--model", "ollama/m").ok()
	contains(t, r.stderr.String(), "read 4096 tokens", "OLLAMA_CONTEXT_LENGTH")
}
