package openai

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/rein/rein/internal/provider"
)

// Sampling says how a model picks its tokens. The zero value leaves that to the server.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

// OllamaSampling returns what a model's own file asks for. Ollama's Chat Completions
// put 1 in the place of each value that a request leaves out, which makes a small model ramble.
func OllamaSampling(ctx context.Context, endpoint provider.Endpoint, id string) (sampling Sampling) {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	body, _ := json.Marshal(map[string]string{"model": id}) // Cannot fail.
	response, err := send(ctx, rootOf(endpoint), http.MethodPost, "/api/show", provider.Body{body})
	if err != nil {
		return sampling
	}
	defer response.Body.Close()
	var shown struct {
		Parameters string `json:"parameters"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProbeBody)).Decode(&shown) // What cannot be read asks for nothing.
	places := map[string]**float64{"temperature": &sampling.Temperature, "top_p": &sampling.TopP}
	for line := range strings.Lines(shown.Parameters) {
		var value float64
		if words := strings.Fields(line); len(words) == 2 && places[words[0]] != nil && json.Unmarshal([]byte(words[1]), &value) == nil {
			*places[words[0]] = &value
		}
	}
	return sampling
}
