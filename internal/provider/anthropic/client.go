// Package anthropic speaks the Messages API. Bodies are built here, from messages
// that are encoded once, and Anthropic's SDK splits the stream into events. The
// SDK's client is not used: it would link the types of its whole API, which cost
// every session 4 MB of memory.
package anthropic

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"strings"

	"github.com/rein/rein/internal/provider"
)

// DefaultBaseURL is Anthropic's own API.
const DefaultBaseURL = "https://api.anthropic.com"

// apiVersion is older than the SDK's, but is the one that gateways and local servers know too.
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
	// Platform is nil unless a cloud serves the model under a route of its own.
	Platform *Platform
}

// A Platform takes the model in the path, and the version in the body.
type Platform struct {
	Version string
	// StreamPath and WholePath are escaped routes below the base URL.
	StreamPath, WholePath string
	// Invokes is true if the path alone asks for a stream, and betas go in the body.
	Invokes bool
}

// Client is a [provider.Client] for the Messages API.
type Client struct {
	config Config
	heads  provider.HeadCache
}

// New returns a client. It reads neither the environment nor any file.
func New(config Config) *Client { return &Client{config: config} }

// Stream implements [provider.Client].
func (c *Client) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		body, err := c.body(request)
		if err != nil {
			return &provider.Error{Class: provider.Invalid, Message: err.Error()}
		}
		response, err := c.config.Send(ctx, http.MethodPost, c.route(request), c.header(request), body)
		if err != nil {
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

// WithHeaders returns an endpoint whose headers hold the API's version and the
// credentials, as all routes of this protocol want them. The user's own have the last word.
func WithHeaders(e provider.Endpoint) provider.Endpoint {
	header := http.Header{"Accept": {"application/json"}}
	header.Set("anthropic-version", apiVersion)
	// Gateways look for the key in x-api-key, and some want a token too.
	if e.APIKey != "" {
		header.Set("X-Api-Key", e.APIKey)
	}
	if e.BearerToken != "" {
		header.Set("Authorization", "Bearer "+e.BearerToken)
	}
	maps.Copy(header, e.Header)
	e.Header, e.APIKey, e.BearerToken = header, "", ""
	return e
}

func (c *Client) header(request *provider.Request) http.Header {
	header := WithHeaders(c.config.Endpoint).Header
	if c.config.Platform != nil {
		header.Del("anthropic-version")
	}
	if betas := c.betas(request); c.invokes() {
		header.Del("anthropic-beta")
	} else if betas != nil {
		header.Set("anthropic-beta", strings.Join(betas, ","))
	}
	return header
}

func (c *Client) invokes() bool { return c.config.Platform != nil && c.config.Platform.Invokes }

func (c *Client) route(request *provider.Request) string {
	switch platform := c.config.Platform; {
	case platform == nil:
		return "/v1/messages"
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
