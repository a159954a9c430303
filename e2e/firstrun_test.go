package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

// localServer answers some routes itself, and passes the rest to a scripted model.
func localServer(t *testing.T, routes map[string]string, s script) (address string, model *scripted.Model) {
	model, err := scripted.Start(s...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	target, _ := url.Parse(model.URL)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := routes[r.URL.Path]; ok {
			fmt.Fprint(w, body)
			return
		}
		// Or the server may close the body under the proxy, which then drops the reply.
		_ = http.NewResponseController(w).EnableFullDuplex()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, model
}

func newWorldWithoutKey(t *testing.T) *world {
	w := newWorld(t)
	w.env["ANTHROPIC_API_KEY"], w.env["ANTHROPIC_MODEL"] = "", ""
	return w
}

func TestFirstRunSaysHowToGetAModel(t *testing.T) {
	w := newWorldWithoutKey(t)
	r := w.exec(nil, "-p", "Hello").fails("ANTHROPIC_API_KEY", "openai-chat/", "Ollama")
	if ways := strings.Count(r.stderr.String(), "\n  "); ways != 3 || r.stdout.Len() > 0 {
		t.Errorf("printed %q and %q", &r.stdout, &r.stderr)
	}
}

func TestFirstRunFindsALocalServer(t *testing.T) {
	for variable, name := range map[string]string{"OLLAMA_HOST": "ollama", "LLAMACPP_BASE_URL": "llamacpp", "LMSTUDIO_BASE_URL": "lmstudio"} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithoutKey(t)
			address, model := localServer(t, map[string]string{"/v1/models": `{"data":[{"id":"coder-embed"},{"id":"chatty"},{"id":"Big-Coder"}]}`}, steps())
			if w.env[variable] = address + "/v1"; name == "ollama" {
				w.env[variable] = strings.TrimPrefix(address, "http://")
			}
			r := w.exec(nil, "-p", "Hello").ok()
			contains(t, r.stderr.String(), name+"/Big-Coder", "--model")
			if r.stdout.String() != "Done.\n" || model.Requests()[0].Model != "Big-Coder" {
				t.Errorf("printed %q", &r.stdout)
			}
			// A model that was named is never swapped for another.
			w.exec(nil, "-p", "Hello", "--model", "sonnet").fails("ANTHROPIC_API_KEY")
		})
	}
}

// Pitfall: a local server has a small window, and drops the start of the prompt without saying so.
func TestFirstRunBudgetsAgainstTheServersWindow(t *testing.T) {
	for _, name := range []string{"openai-chat/small", "anthropic/small"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			serve := func(window int, s script) *scripted.Model {
				address, model := localServer(t, map[string]string{"/api/ps": fmt.Sprintf(`{"models":[{"name":"small","context_length":%d}]}`, window)}, s)
				w.env["OPENAI_BASE_URL"], w.env["ANTHROPIC_BASE_URL"] = address+"/v1", address
				return model
			}
			model := serve(256, nil)
			if w.run(nil, "--model", name).fails("system prompt and tools alone", "256", "OLLAMA_CONTEXT_LENGTH"); len(model.Requests()) > 0 {
				t.Error("a request that could not fit was sent")
			}

			model = serve(8192, steps(read(w.write("long", strings.Repeat("a line of some forty characters or so\n", 900)))))
			w.run(nil, "--model", name).ok()
			if sent := model.Requests(); len(sent) != 2 || sent[0].MaxTokens != 4096 || len(sent[1].Raw)/4 > 8192 {
				t.Errorf("want two requests that fit, for half the window; have %d", len(sent))
			}

			model = serve(8192, steps(read(w.path("long"))))
			w.run(nil, "--model", name, "--settings", `{"shapers": {"budget": false}, "autoCompactEnabled": false}`).fails("prompt is too long", "8192", "OLLAMA_CONTEXT_LENGTH")
			if len(model.Requests()) != 1 {
				t.Error("a request that could not fit was sent")
			}
		})
	}
}
