package setup

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/providertest"
)

// serve returns the URL of a server on loopback.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// everyServerAt leaves rein no way to any other server.
func everyServerAt(url string) []string {
	env := []string{"AWS_EC2_METADATA_DISABLED=true", "NO_GCE_CHECK=true",
		"ANTHROPIC_BEDROCK_BASE_URL=" + url, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL=" + url, "ANTHROPIC_VERTEX_BASE_URL=" + url}
	for _, v := range vendors() {
		if v.baseURLVar != "" {
			env = append(env, v.baseURLVar+"="+url)
		}
	}
	return env
}

func modelsOf(t *testing.T, flags Flags) *Models {
	t.Helper()
	models, err := load(t, scratch(t, flags)).Models()
	must(t, err)
	return models
}

func connect(t *testing.T, models *Models, name string) *provider.Model {
	t.Helper()
	model, err := models.Connect(t.Context(), name)
	must(t, err)
	return model
}

func ask(t *testing.T, model *provider.Model) string {
	got, _ := providertest.Read(t, model.Ask(t.Context(), &provider.Request{MaxTokens: 100, Messages: providertest.LongHistory(1)}))
	return got
}

func TestEachProvidersQuirksAreInItsFirstRequest(t *testing.T) {
	models := modelsOf(t, Flags{Env: everyServerAt(serve(t, http.NotFound))})
	off, most := provider.Reasoning{ThinkingOff: true}, provider.Reasoning{Effort: "max"}
	for _, c := range []struct {
		model            string
		wish             provider.Reasoning
		wanted, unwanted string
	}{
		{"openai/gpt-6.2-sol", off, `"reasoning":{"effort":"low"}`, ""},
		{"openai/gpt-6-luna", off, `"reasoning":{"effort":"none"}`, ""},
		{"openai/gpt-6.2-sol", most, `"reasoning":{"effort":"max","summary":"auto"}`, ""},
		{"gemini/m", most, `"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`, ""},
		{"gemini/m", off, `"reasoning_effort":"low"`, ""},
		{"gemini/m", most, `"reasoning_effort":"high"`, ""},
		{"gemini/gemini-4-neon", most, `"reasoning_effort":"xhigh"`, ""},
		{"openrouter/maker/m", most, `"reasoning":{"effort":"max"}`, "reasoning_effort"},
		{"openrouter/maker/m", off, `"reasoning":{"effort":"none"}`, "cache_control"},
		{"openrouter/anthropic/claude-opus-5.5", most, `"cache_control":{"type":"ephemeral"}`, ""},
		{"deepseek/deepseek-flash", most, `"reasoning_content":""`, `"thinking"`},
		{"deepseek/deepseek-flash", off, `"thinking":{"type":"disabled"}`, "reasoning_effort"},
		{"deepseek/deepseek-v4-pro", provider.Reasoning{Effort: "low"}, `"reasoning_effort":"high"`, ""},
		{"ollama/m", most, `"max_tokens":100,"reasoning_effort":"high"`, "max_completion_tokens"},
		{"ollama/m", off, `"reasoning_effort":"none"`, "chat_template_kwargs"},
		{"llamacpp/m", off, `"chat_template_kwargs":{"enable_thinking":false}`, ""},
		{"llamacpp/m", most, `"include_usage":true`, "chat_template_kwargs"},
		{"vllm/m", off, `"chat_template_kwargs":{"enable_thinking":false}`, ""},
		{"vllm/m", most, `"reasoning_effort":"high"`, ""},
		{"lmstudio/maker/m", most, `"reasoning_effort":"high"`, ""},
		{"openai-chat/m", most, `"reasoning_effort":"max"`, "extra_content"},
	} {
		body, err := connect(t, models, c.model).Client.(provider.Encoder).Encode(&provider.Request{MaxTokens: 100, Reasoning: c.wish, Messages: providertest.LongHistory(3)})
		if err != nil || !strings.Contains(string(body), c.wanted) || c.unwanted != "" && strings.Contains(string(body), c.unwanted) {
			t.Errorf("%s %+v: want %s and no %q in %.500s", c.model, c.wish, c.wanted, c.unwanted, body)
		}
	}
}

func TestEachProvidersWayOfAnswering(t *testing.T) {
	chunk := func(choice string) string { return `data: {"choices":[{` + choice + "}]}\n\n" }
	const call = `"delta":{"tool_calls":[{"id":"a","function":{"name":"Read","arguments":"{\"x\":1}"}}]}`
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
	}{
		{"openai", 429, `{"error":{"code":"insufficient_quota"}}`, "error billing_error"},
		{"openai", 404, `{"error":{"message":"Items are not persisted when store is set to false."}}`, "error bad_signature"},
		{"openai", 400, `{"error":{"message":"Item of type 'reasoning' was provided without its required following item."}}`, "error bad_signature"},
		{"bedrock", 400, `{"Message":"The provided model identifier is invalid."}`, "error model_not_found"},
		{"gemini", 200, chunk(call + `,"finish_reason":"stop"`), `a:Read{"x":1} | tool_use`},
		{"gemini", 400, `[{"error":{"code":400,"message":"API key not valid."}}]`, "error authentication_failed"},
		{"gemini", 400, `[{"error":{"code":400,"message":"Corrupted thought signature."}}]`, "error bad_signature"},
		{"gemini", 400, `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`, "error prompt_too_long"},
		{"openrouter", 200, ": OPENROUTER PROCESSING\n\n" + `data: {"error":{"code":502},"choices":[{"finish_reason":"error"}]}` + "\n\n", "error server_error"},
		{"openrouter", 402, `{"error":{"code":402,"message":"Insufficient credits"}}`, "error billing_error"},
		{"deepseek", 200, ": keep-alive\n\n" + chunk(`"delta":{"reasoning_content":"Hm"}`) + chunk(call+`,"finish_reason":"tool_calls"`), `thinking Hm | a:Read{"x":1} | tool_use`},
		{"ollama", 200, chunk(`"delta":{"reasoning":"Hm"}`) + chunk(call+`,"finish_reason":"tool_calls"`), `thinking Hm | a:Read{"x":1} | tool_use`},
		{"ollama", 200, chunk(`"delta":{"content":"Hi"}`) + chunk(`"delta":{}`), "error broken_stream"},
		{"ollama", 400, `{"error":"the prompt is longer than the context length"}`, "error prompt_too_long"},
		{"llamacpp", 503, `{"error":{"code":503,"message":"Loading model"}}`, "error server_error"},
		{"llamacpp", 400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, "error prompt_too_long"},
		{"llamacpp", 500, `{"error":{"code":500,"message":"image input is not supported - you may need to provide the mmproj"}}`, "error bad_image"},
		{"vllm", 400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, "error invalid_request"},
		{"vllm", 400, `{"message":"This model's maximum context length is 64 tokens."}`, "error prompt_too_long"},
		{"lmstudio", 200, "event: error\ndata: {\"message\":\"The number of tokens is greater than the context length\"}\n\n", "error prompt_too_long"},
	} {
		v, _ := findVendor(vendors(), c.provider)
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost || r.Header.Get("Authorization") != "Bearer its-own" {
				http.NotFound(w, r)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		models := modelsOf(t, Flags{Env: append(everyServerAt(url), "ANTHROPIC_API_KEY=other", "OPENAI_API_KEY=other", v.keyVar+"=its-own")})
		if got := ask(t, connect(t, models, c.provider+"/m")); got != c.want {
			t.Errorf("%s, %s: got %s", c.provider, c.body, got)
		}
	}
}

func TestOpenRoutersListStandsInForTheCatalogue(t *testing.T) {
	models := modelsOf(t, Flags{Env: everyServerAt(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"maker/m","context_length":9000,"top_provider":{"max_completion_tokens":9000},"pricing":{"prompt":"0.0000003","completion":"0.0000012"}},
			{"id":"router","pricing":{"prompt":"-1","completion":"-1"}}]}`)
	}))})
	if model := connect(t, models, "openrouter/maker/m"); model.Window != 9000 || model.MaxOutput != 4500 || *model.Price != (provider.Price{Input: 0.3, Output: 1.2}) {
		t.Errorf("got %+v, %+v", model.Info, model.Price)
	}
	if model := connect(t, models, "openrouter/router"); model.Price != nil {
		t.Errorf("a router costs %+v", model.Price)
	}
}

func TestALocalServerCostsOnlyWhatTheUserSays(t *testing.T) {
	w := scratch(t, Flags{Env: everyServerAt(serve(t, http.NotFound))})
	write(t, w.CatalogueFile(), `{"models": {"vllm/deepseek-flash": {"price": {"input": 9}}}}`)
	models, err := load(t, w).Models()
	must(t, err)
	if model := connect(t, models, "ollama/deepseek-flash"); model.Price != nil || model.Efforts == nil {
		t.Errorf("got %+v", model.Info)
	}
	if price := connect(t, models, "vllm/deepseek-flash").Price; price == nil || *price != (provider.Price{Input: 9}) {
		t.Errorf("got %+v", price)
	}
}

func TestNamesOfModels(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:1:application-inference-profile/x"
	for _, c := range []struct{ env, name, want string }{
		{"", "anthropic/sonnet", "claude-sonnet-5-5"},
		{"", "bedrock/haiku", "bedrock/claude-haiku-5-5"},
		{"", "ollama/haiku", "ollama/haiku"},
		{"CLAUDE_CODE_USE_BEDROCK=1", "sonnet", "bedrock/claude-sonnet-5-5"},
		{"CLAUDE_CODE_USE_BEDROCK=1", arn, "bedrock/" + arn},
		{"CLAUDE_CODE_USE_VERTEX=1", "default", "vertex/claude-opus-5-5"},
		{"CLAUDE_CODE_USE_VERTEX=1", "anthropic/sonnet", "anthropic/claude-sonnet-5-5"},
		{"ANTHROPIC_DEFAULT_OPUS_MODEL=" + arn, "bedrock/opus", "bedrock/" + arn},
		{"ANTHROPIC_DEFAULT_OPUS_MODEL=deepseek/m", "opus", "anthropic/deepseek/m"}, // A gateway's id.
		{"ANTHROPIC_DEFAULT_OPUS_MODEL=ollama/m", "opus", "ollama/m"},
	} {
		models := modelsOf(t, Flags{Env: append(everyServerAt("http://127.0.0.1:1"), c.env)})
		if v, id, err := models.parse(c.name); err != nil || models.name(v, id) != c.want {
			t.Errorf("%s %s: got %s, %v", c.env, c.name, models.name(v, id), err)
		}
	}
	for own, want := range map[string]string{"claude-opus-5-5": "haiku", "vertex/claude-opus-5-5": "vertex/haiku", "openrouter/anthropic/claude-opus-5.5": "", "local": ""} {
		if got := Beside(own, "haiku"); got != want || Beside(own, "ollama/m") != "ollama/m" {
			t.Errorf("beside %s, haiku is %q", own, got)
		}
	}
}

func TestAProviderOfTheUsersOwn(t *testing.T) {
	sent := make(chan string, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			sent <- fmt.Sprintf("%s key=%s auth=%s team=%s %s", r.URL.Path, r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("X-Team"), body)
		}
		http.NotFound(w, r)
	})
	for fields, want := range map[string]string{
		`"apiKeyEnv": "MY_KEY", "quirks": ["maxCompletionTokens"]`:       `/v1/chat/completions key= auth=Bearer mine team= {"model":"m","stream":true,"stream_options":{"include_usage":true},"max_completion_tokens"`,
		`"protocol": "responses", "apiKeyHelper": "echo helped"`:         "/v1/responses key= auth=Bearer helped team= ",
		`"protocol": "messages", "apiKeyEnv": "MY_KEY"`:                  "/v1/messages key=mine auth= team= ",
		`"protocol": "messages", "headers": {"X-Team": "a ${MY_TOKEN}"}`: "/v1/messages key= auth= team=a $b ",
	} {
		models := modelsOf(t, Flags{Env: append(everyServerAt(url), "MY_KEY=mine", "MY_TOKEN=$b", "ANTHROPIC_API_KEY=other", "ANTHROPIC_CUSTOM_HEADERS=X-Team: other"),
			Settings: fmt.Sprintf(`{"providers": {"acme": {"baseURL": "%s/v1/", "models": {"m": {"window": 9000}}, %s}}}`, url, fields)})
		model := connect(t, models, "acme/m")
		ask(t, model)
		if got := <-sent; !strings.HasPrefix(got, want) || model.Window != 9000 {
			t.Errorf("%s: got %s, and a window of %d", fields, got, model.Window)
		}
		env, shown := models.setup.ChildEnv(), fmt.Sprint(models.setup.Values("providers"))
		for _, secret := range []string{"MY_KEY", "MY_TOKEN"} {
			if withheld := env.Get(secret) == ""; withheld != strings.Contains(fields, secret) {
				t.Errorf("%s: is %s withheld? %v", fields, secret, withheld)
			}
		}
		if strings.Contains(shown, "MY_TOKEN") || !strings.Contains(shown, url) {
			t.Errorf("rein config shows %s", shown)
		}
	}
}

func TestTheQueryOfABaseURLGoesWithEveryRequest(t *testing.T) {
	const query = "?api-version=a/v1"
	var mu sync.Mutex
	var asked []string
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.RequestURI)
		http.NotFound(w, r)
	})
	w := scratch(t, Flags{Settings: `{"providers": {"acme": {"protocol": "messages", "baseURL": "` + url + "/gate/v1/" + query + `"}}}`,
		Env: append(everyServerAt(url+"/gate/"+query), "ANTHROPIC_API_KEY=k", "AWS_BEARER_TOKEN_BEDROCK=k", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "GCLOUD_PROJECT=p")})
	_, err := w.StoreKey("acme", "stored", "")
	must(t, err)
	s := load(t, w)
	if source, err := s.KeySource("acme"); source != w.KeyFile() {
		t.Errorf("the stored key is not used: %v", err)
	}
	models, err := s.Models()
	must(t, err)
	models.Survey(t.Context(), "")
	for _, name := range s.ProviderNames() {
		ask(t, connect(t, models, name+"/m"))
	}
	mu.Lock()
	defer mu.Unlock()
	for _, uri := range asked {
		if !strings.HasPrefix(uri, "/gate/") || strings.Contains(uri, "//") || !strings.HasSuffix(strings.Replace(uri, "?limit=1000&", "?", 1), query) {
			t.Errorf("%s was asked for", uri)
		}
	}
	for _, route := range []string{"/v1/messages", "/responses", "/v1/chat/completions", "/api/ps", "/model/m/invoke-with-response-stream"} {
		if !slices.Contains(asked, "/gate"+route+query) {
			t.Errorf("%s is not among %q", route, asked)
		}
	}
}

func TestAFaultyProviderIsNamed(t *testing.T) {
	const url = `"baseURL": "http://127.0.0.1:1"`
	for member, want := range map[string]string{
		`"a": 5`: "an object", `"a": {}`: "baseURL", `"a": {"baseURL": "https://me:secret@a.test"}`: "user name", `"a": {"baseURL": "https://a.test?api-key=secret"}`: "a key",
		`"a": {"baseURL": "https://a.test/#x"}`: "%23", `"a/b": {` + url + `}`: "rename",
		`"bedrock": {` + url + `}`: "cannot be redefined", `"a": {` + url + `, "apiKey": "secret"}`: "apiKeyEnv", `"a": {` + url + `, "apiKeyEnv": "sk-secret"}`: "name of a variable",
		`"a": {` + url + `, "protocol": "grpc"}`: "responses", `"a": {` + url + `, "quirks": ["odd"]}`: "noEffort", `"a": {` + url + `, "quirks": "noEffort"}`: "a list",
		`"a": {` + url + `, "headers": {"a b": "secret"}}`: "header", `"a": {` + url + `, "models": {"m": {"windw": 1}}}`: "windw", `"a": {` + url + `, "models": ["m"]}`: "each id",
		`"a": {` + url + `, "models": {"m": {"window": "big"}}}`: "string as its window",
	} {
		w := scratch(t, Flags{})
		write(t, w.Sources.UserFile, "{\"providers\": {\n"+member+"}}")
		_, err := load(t, w).Models()
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "settings.json: line 2") || strings.Contains(text, "secret") {
			t.Errorf("%s: %v", member, err)
		}
	}
}

func TestAProjectsProviderNeedsTrustAndGetsNoStoredKey(t *testing.T) {
	const mine, theirs = "https://mine.test/v1", "https://theirs.test/v1"
	w := scratch(t, Flags{})
	write(t, w.Sources.UserFile, `{"providers": {"acme": {"baseURL": "`+mine+`"}}}`)
	write(t, filepath.Join(w.Root, ".claude", "settings.json"), `{"providers": {"acme": {"baseURL": "`+theirs+`"}, "openai": {"baseURL": "`+theirs+`"}}}`)
	for _, name := range []string{"acme", "openai"} {
		_, err := w.StoreKey(name, "stored", "")
		must(t, err)
	}
	for trust, want := range map[bool][]string{
		false: {mine + " stored", "https://api.openai.com/v1 stored", "https://api.openai.com/v1 stored"},
		true:  {theirs + " ", theirs + " ", "https://api.openai.com/v1 stored"},
	} {
		w.Flags.Trust = trust
		models, err := load(t, w).Models()
		must(t, err)
		var got []string
		for _, name := range []string{"acme", "openai", "openai-chat"} {
			v, _ := findVendor(models.vendors, name)
			c, err := models.connection(v, "m") // This makes no request.
			must(t, err)
			got = append(got, c.BaseURL+" "+c.BearerToken)
		}
		if !slices.Equal(got, want) {
			t.Errorf("trusted %v: got %q", trust, got)
		}
	}
}

func TestAKeyWithoutAModelIsPointedOut(t *testing.T) {
	models := modelsOf(t, Flags{Env: append(everyServerAt(serve(t, http.NotFound)), "GOOGLE_API_KEY=k")})
	if _, err := models.Choose(t.Context(), "", nil); !errors.Is(err, ErrNoModel) || !strings.Contains(err.Error(), "GOOGLE_API_KEY has one for gemini") {
		t.Errorf("got %v", err)
	}
}

func TestAModelFromTheSettingsNamesItsMissingKey(t *testing.T) {
	models := modelsOf(t, Flags{Env: append(everyServerAt(serve(t, http.NotFound)), "ANTHROPIC_API_KEY=k"),
		Settings: `{"model": "acme/big", "providers": {"acme": {"baseURL": "http://127.0.0.1:1", "apiKeyEnv": "ACME_KEY"}}}`})
	if _, err := models.Choose(t.Context(), "", nil); !errors.Is(err, ErrNoKey) || !strings.Contains(err.Error(), "set ACME_KEY") {
		t.Errorf("got %v", err)
	}
}
