package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/rein/rein/internal/provider"
)

type modelList struct {
	Data []listedModel `json:"data"`
}

// listedModel is the union of what vLLM, Anthropic and OpenRouter say of a model.
type listedModel struct {
	ID            string `json:"id"`
	MaxModelLen   int    `json:"max_model_len"`
	MaxInput      int    `json:"max_input_tokens"`
	ContextLength int    `json:"context_length"`
	TopProvider   struct {
		MaxOutput int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	// Pricing is in US dollars a token.
	Pricing struct {
		Input      json.Number `json:"prompt"`
		Output     json.Number `json:"completion"`
		CacheRead  json.Number `json:"input_cache_read"`
		CacheWrite json.Number `json:"input_cache_write"`
	} `json:"pricing"`
	Parameters []string `json:"supported_parameters"`
}

// An Offer is a model in a server's list, with whatever the list says of it.
type Offer struct {
	ID   string
	Info provider.Info
}

// ListModels returns the models at a server's route, less those that plainly cannot drive an agent.
func ListModels(ctx context.Context, endpoint provider.Endpoint, route string) ([]Offer, error) {
	var list modelList
	err := get(ctx, endpoint, route, &list)
	if _, oddField := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!oddField || list.Data == nil) {
		return nil, err
	}
	var offers []Offer
	for _, m := range list.Data {
		if m.canConverse() {
			window := max(cmp.Or(m.MaxModelLen, m.MaxInput, m.ContextLength), 0)
			info := provider.Info{Window: window, MaxOutput: min(max(m.TopProvider.MaxOutput, 0), window/2), Price: m.price()}
			offers = append(offers, Offer{strings.TrimPrefix(m.ID, "models/"), info}) // Gemini lists its ids with that prefix.
		}
	}
	return offers, nil
}

func (m *listedModel) canConverse() bool {
	otherJobs := []string{"embed", "tts", "whisper", "transcribe", "dall-e", "gpt-image", "imagen", "moderation", "realtime"}
	return m.ID != "" && !slices.ContainsFunc(otherJobs, mentions(m.ID)) && (m.Parameters == nil || slices.Contains(m.Parameters, "tools"))
}

// price is nil if none is listed. A router that chooses the model lists a negative one.
func (m *listedModel) price() *provider.Price {
	perMillion := func(perToken json.Number) float64 {
		dollars, _ := perToken.Float64() // One that is missing is zero.
		return math.Round(dollars*1e12) / 1e6
	}
	listed := m.Pricing
	p := provider.Price{Input: perMillion(listed.Input), Output: perMillion(listed.Output), CacheRead: perMillion(listed.CacheRead), CacheWrite: perMillion(listed.CacheWrite)}
	if listed.Input == "" || listed.Output == "" || min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0 || math.IsInf(p.Input+p.Output+p.CacheRead+p.CacheWrite, 0) {
		return nil
	}
	return &p
}
