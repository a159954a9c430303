// Package anthropic speaks the Messages API through Anthropic's SDK. The SDK
// sends requests and splits the stream into events; bodies are built here, from
// messages that are encoded once.
package anthropic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/rein/rein/internal/provider"
)

// DefaultBaseURL is Anthropic's own API.
const DefaultBaseURL = "https://api.anthropic.com"

// APIVersion is the version that gateways and local servers know too.
const APIVersion = "2023-06-01"

// Config describes one model on one server.
type Config struct {
	provider.Endpoint
	ID   string
	Info provider.Info
	// NoCache leaves out the prompt-cache marks.
	NoCache bool
	// DefersTools keeps the tools that were loaded later out of the cached prefix.
	DefersTools bool
	// Platform is nil unless a cloud serves the model under a route of its own.
	Platform *Platform
}

// A Platform takes the model in the path, and the version in the body.
type Platform struct {
	Version string
	// StreamPath and WholePath are escaped, and relative to the base URL.
	StreamPath, WholePath string
	// Invokes is true if the path alone asks for a stream, and betas go in the body.
	Invokes bool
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
	}
	if config.Platform == nil {
		options = append(options, option.WithHeader("anthropic-version", APIVersion))
	} else {
		options = append(options, option.WithHeaderDel("anthropic-version"))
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

// Stream implements [provider.Client].
func (c *Client) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		body, err := c.Encode(request)
		if err != nil {
			return &provider.Error{Class: provider.Invalid, Message: err.Error()}
		}
		var response *http.Response
		var options []option.RequestOption
		if betas := c.betas(request); c.invokes() {
			options = append(options, option.WithHeaderDel("anthropic-beta"))
		} else if betas != nil {
			options = append(options, option.WithHeader("anthropic-beta", strings.Join(betas, ",")))
		}
		if err := c.sdk.Post(ctx, c.path(request), body, &response, options...); err != nil {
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
		r := reader{emit: emit, requestID: cmp.Or(response.Header.Get("request-id"), response.Header.Get("x-amzn-requestid"))}
		if whole {
			return r.readWhole(response.Body)
		}
		return r.readEvents(response)
	})
}

func (c *Client) invokes() bool { return c.config.Platform != nil && c.config.Platform.Invokes }

func (c *Client) path(request *provider.Request) string {
	switch platform := c.config.Platform; {
	case platform == nil:
		return "v1/messages"
	case request.NoStream:
		return platform.WholePath
	default:
		return platform.StreamPath
	}
}

func (c *Client) betas(request *provider.Request) (betas []string) {
	for _, list := range c.config.Header.Values("anthropic-beta") {
		betas = append(betas, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	if request.Clearing != (provider.Clearing{}) {
		betas = append(betas, "context-management-2025-06-27")
	}
	if request.TaskBudget > 0 {
		betas = append(betas, "task-budgets-2026-03-13")
	}
	return betas
}
