// Package scripted is a model server that follows a script, for the demo and
// for tests. It speaks Messages, Chat Completions and Responses on loopback, and refuses
// what the hosted APIs refuse.
package scripted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"
)

// A Reply is the answer to one request.
type Reply []Part

// A Part is a block of a reply, or something that happens while it is sent.
type Part struct {
	// ID identifies a call.
	ID string

	kind            partKind
	text, signature string
	tool            string
	status          int
	header          http.Header
	do              func(context.Context)
}

type partKind int

const (
	say partKind = iota
	think
	call
	stop
	fail
	drop
	garble
	act
)

// Say is a text block.
func Say(text string) Part { return Part{kind: say, text: text} }

// Think is a thinking block. Its signature is valid only for the model that
// was asked, and only while all that came before it is unchanged.
func Think(text string) Part { return Part{kind: think, text: text, signature: "sig" + rand.Text()} }

// Call is a tool call, whose input is given as alternating names and values.
func Call(tool string, pairs ...any) Part {
	input := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		name, _ := pairs[i].(string)
		input[name] = pairs[i+1]
	}
	text, _ := json.Marshal(input) // A value that cannot be encoded gives an empty input.
	return RawCall(tool, string(text))
}

// RawCall is a tool call whose input need not be JSON.
func RawCall(tool, input string) Part {
	return Part{kind: call, ID: "toolu_" + rand.Text(), tool: tool, text: input}
}

// Stop sets the reply's stop reason.
func Stop(reason string) Part { return Part{kind: stop, text: reason} }

// Fail is an HTTP error, with headers given as alternating names and values.
// After other parts, it is an error inside the stream.
func Fail(status int, message string, headers ...string) Part {
	header := http.Header{}
	for i := 0; i+1 < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	return Part{kind: fail, status: status, text: message, header: header}
}

// Drop closes the connection.
func Drop() Part { return Part{kind: drop} }

// Garble writes text to the response as it is, and ends the response there.
func Garble(text string) Part { return Part{kind: garble, text: text} }

// Do holds the stream, which sends pings meanwhile, until f returns. Its
// context ends when the client goes away.
func Do(f func(context.Context)) Part { return Part{kind: act, do: f} }

// Pause holds the stream for a time.
func Pause(d time.Duration) Part {
	return Do(func(ctx context.Context) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	})
}

func (r Reply) stopReason() string {
	reason := "end_turn"
	for _, part := range r {
		switch part.kind {
		case stop:
			return part.text
		case call:
			reason = "tool_use"
		}
	}
	return reason
}

func (p Part) errorBody() object {
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}[p.status]
	if kind == "" {
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": p.text}}
}
