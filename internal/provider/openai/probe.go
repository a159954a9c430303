package openai

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/rein/rein/internal/provider"
)

const (
	// ProbeTimeout is the wait for a server to say something about itself.
	ProbeTimeout = 2 * time.Second
	// loadTimeout is the wait for Ollama to load a model, before which it
	// cannot say what window the model has.
	loadTimeout  = 3 * time.Minute
	maxProbeBody = 8 << 20
)

// OllamaAdvice is what [DetectWindow] returns if the server is Ollama.
const OllamaAdvice = "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768."

// DetectWindow asks a local server for the window that it really gives a
// model, which is often far below the model's own. It returns zero if the
// server does not say; otherwise the advice says how to enlarge the window.
func DetectWindow(ctx context.Context, endpoint provider.Endpoint, id string) (tokens int, advice string) {
	return detectWindow(ctx, endpoint, id, true)
}

// PeekWindow is [DetectWindow] without loading the model.
func PeekWindow(ctx context.Context, endpoint provider.Endpoint, id string) int {
	tokens, _ := detectWindow(ctx, endpoint, id, false)
	return tokens
}

func detectWindow(ctx context.Context, endpoint provider.Endpoint, id string, mayLoad bool) (tokens int, advice string) {
	root := rootOf(endpoint)

	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if probe(ctx, root, "/props", &props); props.Settings.Window > 0 {
		return props.Settings.Window, "Start llama-server with a larger --ctx-size."
	}
	if tokens := ollamaWindow(ctx, root, id, mayLoad); tokens > 0 {
		return tokens, OllamaAdvice
	}
	if tokens := lmStudioWindow(ctx, root, id); tokens > 0 {
		return tokens, "Load the model in LM Studio with a larger context length."
	}
	var list modelList
	probe(ctx, endpoint, "/models", &list)
	if i := slices.IndexFunc(list.Data, func(m listedModel) bool { return m.ID == id && m.MaxModelLen > 0 }); i >= 0 {
		return list.Data[i].MaxModelLen, "Start vLLM with a larger --max-model-len."
	}
	return 0, ""
}

// rootOf returns the place of a server's own routes, which lie beside those that it has from OpenAI.
func rootOf(endpoint provider.Endpoint) provider.Endpoint {
	endpoint.BaseURL = provider.TrimURL(endpoint.BaseURL, "/v1")
	return endpoint
}

func ollamaWindow(ctx context.Context, root provider.Endpoint, id string, mayLoad bool) int {
	ask := func() (tokens int, isOllama bool) {
		var loaded struct {
			Models []struct {
				Name   string `json:"name"`
				Window int    `json:"context_length"`
			} `json:"models"`
		}
		probe(ctx, root, "/api/ps", &loaded)
		for _, m := range loaded.Models {
			if m.Name == id || m.Name == id+":latest" {
				return m.Window, true
			}
		}
		return 0, loaded.Models != nil
	}
	if tokens, isOllama := ask(); tokens > 0 || !isOllama || !mayLoad {
		return tokens
	}
	// A request without a prompt loads the model and generates nothing.
	loading, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	body, _ := json.Marshal(map[string]any{"model": id, "stream": false}) // Cannot fail.
	if response, err := send(loading, root, http.MethodPost, "/api/generate", provider.Body{body}); err == nil {
		response.Body.Close()
	}
	tokens, _ := ask()
	return tokens
}

func lmStudioWindow(ctx context.Context, root provider.Endpoint, id string) int {
	var list struct {
		Models []struct {
			Key       string `json:"key"`
			Instances []struct {
				ID     string `json:"id"`
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
		} `json:"models"`
	}
	probe(ctx, root, "/api/v1/models", &list)
	for _, m := range list.Models {
		for _, instance := range m.Instances {
			if m.Key == id || instance.ID == id {
				return instance.Config.Window
			}
		}
	}
	return 0
}

// probe decodes the answer to a GET into v, and leaves v alone on any failure:
// most servers lack most of these routes.
func probe(ctx context.Context, endpoint provider.Endpoint, route string, v any) {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	_ = get(ctx, endpoint, route, v)
}

func get(ctx context.Context, endpoint provider.Endpoint, route string, v any) error {
	response, err := send(ctx, endpoint, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(io.LimitReader(response.Body, maxProbeBody)).Decode(v)
}
