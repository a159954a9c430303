// Package anthropic speaks the Messages API through Anthropic's SDK. The SDK
// sends requests and splits the stream into events; bodies are built here, from
// messages that are encoded once.
package anthropic

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/rein/rein/internal/provider"
)

// DefaultBaseURL is Anthropic's own API.
const DefaultBaseURL = "https://api.anthropic.com"

// apiVersion is the version that gateways and local servers know too.
const apiVersion = "2023-06-01"

// Config describes one model on one server.
type Config struct {
	provider.Endpoint
	ID   string
	Info provider.Info
	// NoCache leaves out the prompt-cache marks.
	NoCache bool
	// DefersTools keeps the tools that were loaded later out of the cached prefix.
	DefersTools bool
}

// Client is a [provider.Client] for the Messages API.
type Client struct {
	config Config
	sdk    sdk.Client
}

// New returns a client. It reads neither the environment nor any file.
func New(config Config) *Client {
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		option.WithMaxRetries(0),
		option.WithBaseURL(config.BaseURL),
		option.WithHTTPClient(config.HTTP),
		option.WithHeader("anthropic-version", apiVersion),
	}
	// The SDK's own options take one credential and send even a key as a bearer
	// token. Gateways look for the key in x-api-key, and some want both.
	if config.APIKey != "" {
		options = append(options, option.WithHeader("X-Api-Key", config.APIKey))
	}
	if config.BearerToken != "" {
		options = append(options, option.WithHeader("Authorization", "Bearer "+config.BearerToken))
	}
	for name, values := range config.Header {
		options = append(options, option.WithHeader(name, strings.Join(values, ",")))
	}
	// The services that NewClient would add go unused, and building them is slow.
	return &Client{config, sdk.Client{Options: append([]option.RequestOption{option.WithEnvironmentProduction()}, options...)}}
}

func betasFor(request *provider.Request) (betas []string) {
	if request.Clearing != (provider.Clearing{}) {
		betas = append(betas, "context-management-2025-06-27")
	}
	if request.TaskBudget > 0 {
		betas = append(betas, "task-budgets-2026-03-13")
	}
	return betas
}

// Stream implements [provider.Client].
func (c *Client) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		body, err := c.Encode(request)
		if err != nil {
			return &provider.Error{Class: provider.Invalid, Message: err.Error()}
		}
		var response *http.Response
		var options []option.RequestOption
		if needed := betasFor(request); needed != nil {
			options = append(options, option.WithHeader("anthropic-beta", strings.Join(slices.Concat(c.config.Header.Values("anthropic-beta"), needed), ",")))
		}
		if err := c.sdk.Post(ctx, "v1/messages", body, &response, options...); err != nil {
			if refusal, ok := errors.AsType[*sdk.Error](err); ok && refusal.Response != nil {
				refusal.Response.Body = io.NopCloser(bytes.NewReader([]byte(refusal.RawJSON())))
				return provider.ResponseError(refusal.Response)
			}
			return err
		}
		defer response.Body.Close()
		whole, err := provider.OpenReply(response)
		if err != nil {
			return err
		}
		r := reader{emit: emit, requestID: response.Header.Get("request-id")}
		if whole {
			return r.readWhole(response.Body)
		}
		return r.readEvents(response)
	})
}
