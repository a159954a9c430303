package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestModelsListsWhatCanBeReached(t *testing.T) {
	w := newWorld(t)
	serve := func(routes map[string]string) string {
		address, _ := localServer(t, routes, nil)
		return address
	}
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Bad key", http.StatusUnauthorized) }))
	t.Cleanup(refusing.Close)
	w.env["ANTHROPIC_BASE_URL"] = serve(map[string]string{"/v1/models": `{"data":[{"id":"claude-sonnet-5-5"},{"id":"claude-new","max_input_tokens":7000}]}`})
	w.env["OLLAMA_HOST"] = serve(map[string]string{"/v1/models": `{"data":[{"id":"loaded"},{"id":"cold\u001b[2J"},{"id":"embed"}]}`,
		"/api/ps": `{"models":[{"name":"loaded","context_length":4096}]}`})
	w.env["GEMINI_BASE_URL"] = serve(map[string]string{"/models": `{"data":[{"id":"models/gemini-4-neon"}]}`})
	w.env["OPENROUTER_BASE_URL"] = serve(map[string]string{"/models": `{"data":[{"id":"maker/m","context_length":9000,"pricing":{"prompt":"0.0000003","completion":"0"}},
		{"id":"maker/no-tools","supported_parameters":[]}]}`})
	w.env["DEEPSEEK_BASE_URL"], w.env["DEEPSEEK_API_KEY"] = refusing.URL, "k"
	w.settings(fmt.Sprintf(`{"providers": {"acme": {"baseURL": %q, "models": {"own": {"window": 8000}}}}}`, serve(nil)))

	r := w.exec(nil, "models").ok()
	table := strings.Join(strings.Fields(r.stdout.String()), " ")
	contains(t, table, "claude-new 7000 - - claude-sonnet-5-5 1000000 $2 $10 opusplan, sonnet", "gemini/gemini-4-neon 1048576 $3 $15",
		"openrouter/maker/m 9000 $0.3 $0 ollama/cold", "ollama/loaded 4096 - - acme/own * 8000")
	if contains(t, r.stderr.String(), "deepseek", "DEEPSEEK_API_KEY", "Bad key"); strings.ContainsAny(table, "\x1b") || strings.Contains(table, "embed") {
		t.Errorf("printed %q", table)
	}

	var listed []object
	if err := json.Unmarshal(w.exec(nil, "models", "openrouter", "--json").ok().stdout.Bytes(), &listed); err != nil ||
		fmt.Sprint(listed) != "[map[listed:true name:openrouter/maker/m price:map[input:0.3 output:0] provider:openrouter window:9000]]" {
		t.Errorf("got %v, %v", listed, err)
	}
	w.exec(nil, "models", "deepseek").fails("401")
	w.exec(nil, "models", "nobody").fails("not a provider", "acme")
	w.exec(nil, "models", "bedrock").fails("AWS_PROFILE")
	w.env["AWS_BEARER_TOKEN_BEDROCK"] = "k"
	contains(t, w.exec(nil, "models", "bedrock").ok().stdout.String(), "bedrock/claude-opus-5-5 *")
}

func TestModelsWithNothingSetUpSaysHowToGetOne(t *testing.T) {
	w := newWorldWithoutKey(t)
	w.settings(`{"availableModels": ["sonnet"]}`)
	if r := w.exec(nil, "models", "--json").fails("rein auth login"); strings.TrimSpace(r.stdout.String()) != "[]" {
		t.Errorf("printed %q", &r.stdout)
	}
}

func TestAKeyCanBeStoredForEveryProvider(t *testing.T) {
	w := newWorldWithoutKey(t)
	address, model := localServer(t, nil, script{{scripted.Say("Hi.")}})
	w.settings(fmt.Sprintf(`{"providers": {"acme": {"baseURL": %q, "apiKeyEnv": "ACME_KEY"}}}`, address))
	w.run(nil, "--model", "acme/m").fails("ACME_KEY", "rein auth login acme")
	for _, name := range []string{"openai", "gemini", "openrouter", "deepseek", "vllm", "acme"} {
		login := w.prepare(nil, "auth", "login", name)
		login.cmd.Stdin = strings.NewReader("key-of-" + name)
		login.start().wait().ok()
		r := w.prepare(steps(), "-p", "Hello", "--model", name+"/m").start().wait()
		if name == "acme" {
			r.model = model
		}
		if got := r.model.Requests()[0].Header.Get("Authorization"); got != "Bearer key-of-"+name {
			t.Errorf("%s was sent %q", name, got)
		}
	}
	w.settings("{}")
	contains(t, w.exec(nil, "auth", "logout", "acme").ok().stdout.String(), "acme is removed")
	w.exec(nil, "auth", "login", "vertex").fails("gcloud")
}

func TestResponsesReplaysReasoningAfterAResumeAndDropsWhatIsRefused(t *testing.T) {
	w := newWorld(t)
	address, model := localServer(t, nil, script{{scripted.Think("First."), read(w.write("a", "x"))}, {scripted.Think("Second."), scripted.Say("One.")},
		{scripted.Say("Two.")}, {scripted.Fail(400, "invalid_encrypted_content")}, {scripted.Say("Three.")}})
	w.env["OPENAI_BASE_URL"], w.env["ANTHROPIC_MODEL"] = address, ""
	w.run(nil, "--model", "openai/m").ok()
	w.run(nil, "--continue").ok()
	w.run(nil, "--continue").ok()
	var sealed []int
	for _, request := range model.Requests() {
		sealed = append(sealed, strings.Count(string(request.Raw), `"encrypted_content"`))
	}
	if fmt.Sprint(sealed) != "[0 1 2 2 0]" || model.Faults() != nil {
		t.Errorf("the requests held %v sealed items, with the faults %q", sealed, model.Faults())
	}
}
