// Package openai speaks OpenAI's two protocols, Responses and Chat Completions,
// leniently: many servers offer them, and each bends them in its own way.
package openai

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"sync/atomic"

	"github.com/rein/rein/internal/provider"
)

// DefaultBaseURL is OpenAI's own API.
const DefaultBaseURL = "https://api.openai.com/v1"

// Config describes one model on one server.
type Config struct {
	provider.Endpoint
	ID   string
	Info provider.Info
	// Quirks are those that are known beforehand.
	Quirks Quirks
	// Sampling goes into each request of Chat Completions.
	Sampling Sampling
}

// Client is a [provider.Client] for either protocol.
type Client struct {
	config Config
	protocol
	// learned are the quirks that the server's refusals have shown.
	learned atomic.Uint32
	heads   provider.HeadCache
}

// A protocol is all that differs between the two.
type protocol struct {
	path string
	// head encodes all but the conversation, and list that, which goes into field.
	head      func(*Config, *provider.Request, Quirks) ([]byte, error)
	field     string
	list      func(*provider.Request, Quirks) ([][]byte, error)
	quirkIn   func(refusal string, known Quirks) Quirks
	newReader func(blockStream) reader
}

// A reader turns one response into chunks.
type reader interface {
	readEvents(*http.Response) error
	readWhole(body []byte) error
}

// NewChat returns a client for Chat Completions.
func NewChat(config Config) *Client {
	if config.BaseURL == DefaultBaseURL {
		config.Quirks |= MaxCompletionTokens
	}
	return &Client{config: config, protocol: protocol{"/chat/completions", encodeChatHead, "messages", encodeChatMessages, chatQuirkIn,
		func(out blockStream) reader { return &chatReader{blockStream: out} }}}
}

// NewResponses returns a client for Responses. The server stores nothing: each
// request carries the whole conversation, with its reasoning encrypted.
func NewResponses(config Config) *Client {
	if config.Info.Efforts != nil && config.Info.ThinkingOff == "" {
		config.Quirks |= AlwaysThinks
	}
	return &Client{config: config, protocol: protocol{"/responses", encodeResponsesHead, "input", encodeResponsesInput, responsesQuirkIn,
		func(out blockStream) reader { return &responsesReader{blockStream: out, shown: map[string]bool{}} }}}
}

func (c *Client) quirks() Quirks { return c.config.Quirks | Quirks(c.learned.Load()) }

// Encode implements [provider.Encoder].
func (c *Client) Encode(request *provider.Request) ([]byte, error) {
	body, err := c.body(request, c.quirks())
	return body.Bytes(), err
}

func (c *Client) body(request *provider.Request, quirks Quirks) (provider.Body, error) {
	head, err := c.heads.Get(request, quirks, func() ([]byte, error) { return c.head(&c.config, request, quirks) })
	if err != nil {
		return nil, err
	}
	list, err := c.list(request, quirks)
	return provider.NewBody(head, c.field, list), err
}

// Stream implements [provider.Client].
func (c *Client) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		response, err := c.post(ctx, request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		whole, err := provider.OpenReply(response)
		if err != nil {
			return err
		}
		r := c.newReader(blockStream{emit: emit, requestID: response.Header.Get("x-request-id"), request: request})
		if !whole {
			return r.readEvents(response)
		}
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		return r.readWhole(body)
	})
}

// post sends the request, and again each time that a refusal reveals a new quirk.
func (c *Client) post(ctx context.Context, request *provider.Request) (*http.Response, error) {
	for {
		known := c.quirks()
		body, err := c.body(request, known)
		if err != nil {
			return nil, &provider.Error{Class: provider.Invalid, Message: err.Error()}
		}
		response, err := send(ctx, c.config.Endpoint, http.MethodPost, c.path, body)
		refusal, ok := errors.AsType[*provider.Error](err)
		if !ok || refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity {
			return response, err
		}
		learned := c.quirkIn(refusal.Message, known) &^ known
		if learned == 0 {
			return nil, err
		}
		c.learned.Or(uint32(learned))
	}
}

// send makes one request with the endpoint's headers and token.
func send(ctx context.Context, endpoint provider.Endpoint, method, route string, body provider.Body) (*http.Response, error) {
	header := endpoint.Header.Clone()
	if endpoint.BearerToken != "" {
		header.Set("Authorization", "Bearer "+endpoint.BearerToken)
	}
	return endpoint.Send(ctx, method, route, header, body)
}
