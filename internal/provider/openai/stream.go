package openai

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

const maxLineBytes = 32 << 20

// A blockStream is the half of a [reader] that both protocols share: it splits
// a response into events, and joins pieces of text into blocks.
type blockStream struct {
	emit      func(...provider.Chunk) bool
	request   *provider.Request
	requestID string

	started bool
	// openKind is the kind of the block being streamed, and content what has come of it.
	openKind message.Kind
	content  strings.Builder
	usage    *message.Usage
	// replyBytes stands in for a count of tokens that the server never gives.
	replyBytes int
}

// A cutError is a failure of the connection, which matters only if the reply is not yet whole.
type cutError struct{ error }

func (e cutError) Unwrap() error { return e.error }

// eachEvent gives handle the JSON of each event, until it or the server says that the reply is done.
func (s *blockStream) eachEvent(response *http.Response, handle func(data []byte) (done bool, err error)) (done bool, err error) {
	s.emit(provider.Chunk{Kind: provider.Progress})
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxLineBytes)
	var data []byte
	var isError bool
	for lines.Scan() && s.emit() {
		field, value, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")), []byte(":"))
		switch value = bytes.TrimSpace(value); {
		case string(field) == "event":
			isError = string(value) == "error"
		case string(field) == "error", string(field) == "data" && isError:
			return false, provider.BodyError(0, value)
		case string(field) != "data":
		case string(value) == "[DONE]" && len(data) > 0:
			return false, fmt.Errorf("the reply holds an event that is not JSON: %.200q", data)
		case string(value) == "[DONE]":
			return true, nil
		case len(data) == 0 && !bytes.ContainsAny(value, "{["): // A keep-alive.
		default:
			// Not every server ends an event with a blank line, and a few spread one over several.
			if data = append(data, value...); !json.Valid(data) {
				continue
			}
			if done, err := handle(data); done || err != nil {
				return done, err
			}
			data = data[:0]
		}
	}
	if err := lines.Err(); err != nil {
		return false, cutError{err}
	}
	return false, nil
}

// start gives the reply no id. Servers reuse theirs, or send none, so the loop makes one.
func (s *blockStream) start() {
	if !s.started {
		s.started = s.emit(provider.Chunk{Kind: provider.Start, RequestID: s.requestID})
	}
}

func (s *blockStream) addText(kind message.Kind, text string) {
	if text == "" {
		return
	}
	if kind != s.openKind {
		s.closeBlock()
		s.openKind = kind
		s.emit(provider.Chunk{Kind: provider.BlockStart, Block: message.Block{Kind: kind}})
	}
	s.content.WriteString(text)
	s.replyBytes += len(text)
	s.emit(provider.Chunk{Kind: provider.Delta, Text: text})
}

func (s *blockStream) addCall(end provider.Chunk) {
	s.closeBlock()
	s.replyBytes += len(end.Block.Input) + len(end.Malformed)
	s.emit(provider.WholeBlock(end)...)
}

func (s *blockStream) closeBlock() {
	if s.openKind != "" {
		s.emit(provider.Chunk{Kind: provider.BlockEnd, Block: message.Block{Kind: s.openKind, Text: s.content.String()}})
		s.openKind = ""
		s.content.Reset()
	}
}

// cacheUsage is the part of a prompt's tokens that came from the cache, or went to it.
type cacheUsage struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (s *blockStream) count(prompt int, cache cacheUsage, output int) {
	if prompt <= 0 {
		return
	}
	read := min(max(cache.Read, 0), prompt)
	written := min(max(cache.Written, 0), prompt-read)
	s.usage = &message.Usage{Input: prompt - read - written, CacheRead: read, CacheWrite: written, Output: max(output, 0)}
}

// finalUsage returns the server's counts, or else an estimate.
func (s *blockStream) finalUsage() message.Usage {
	if s.usage != nil {
		return *s.usage
	}
	return message.Usage{Input: s.request.EstimateTokens(), Output: s.replyBytes / 4}
}
