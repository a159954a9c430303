package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/inprocess"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/tool/custom"
)

// A CustomModel is a model that the program itself supplies, in [Options.CustomModel].
// It needs no key. Only Name and Reply must be set. Any number of sessions may share it.
//
// It also does the session's small jobs, and stands in wherever a setting, a hook or an
// agent names a model without a provider, such as "haiku". So nothing goes to
// another model unless that is named as provider/id.
type CustomModel struct {
	// Name is one word. Events and transcripts call the model "custom/" + Name.
	Name string
	// Reply answers one request. It may be called concurrently, and must return soon
	// after ctx ends. An error or a panic ends the turn, whose Err wraps it, unless it
	// is a [*ModelError] from which rein can recover.
	Reply func(ctx context.Context, request ModelRequest) (ModelReply, error)

	// Window is the number of tokens that the history is kept within, and MaxOutput
	// the most that a reply may have. For a Window of zero, rein guesses 128,000.
	Window, MaxOutput int
	// Price is nil if it is unknown. Requests then count as free, and a budget is refused.
	Price *Price
	// Images and Documents say that it takes blocks of those kinds. Otherwise it gets a note for each.
	Images, Documents bool
}

// A Price is in US dollars for a million tokens. A cache price of zero means that of Input.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// A ModelRequest is one question to a [CustomModel]. Its slices are shared, and must not be changed.
type ModelRequest struct {
	// System holds the parts of the system prompt.
	System []string
	// Messages alternate between the roles. Each call has its result at the start of the next message.
	Messages []Message
	// Tools are those that the reply may call.
	Tools []ToolSpec
	// MaxTokens bounds the reply.
	MaxTokens int
	// Effort is as in [Options], or empty.
	Effort string

	// Stream hands over the next piece of the reply before Reply returns, which a model
	// need never do. The user sees text at once, and a call starts at once. Pieces of text
	// join into one block, as do pieces of thinking up to one that has a Signature. Any
	// other block must be whole. Once Reply has returned, Stream does nothing.
	Stream func(piece Block)
}

// A Message is one turn of speech in a [ModelRequest].
type Message struct {
	// Role is "user" or "assistant". The results of calls are the user's.
	Role   string
	Blocks []Block
}

// A ToolSpec is what a model is told about a tool. Its Schema is the JSON Schema of an object.
type ToolSpec struct {
	Name, Description string
	Schema            json.RawMessage
}

// A ModelReply is the answer of a [CustomModel].
type ModelReply struct {
	// Blocks are text, thinking and calls. They follow whatever was streamed, and must
	// not repeat it. A call needs a Tool and an Input; rein makes up a missing CallID.
	Blocks []Block
	// StopReason is "max_tokens" if the reply was cut off, "refusal" if the model
	// declined, and may otherwise be empty.
	StopReason string
	// Usage is estimated if it is zero.
	Usage Usage
}

// A ModelError is a failure that rein handles as it does a provider's with that HTTP
// status and message. It retries a 429 or a 5xx, and shortens the history after
// a 400 that says "prompt is too long".
type ModelError struct {
	Status  int
	Message string
	// RetryAfter, unless zero, is the wait before the next attempt.
	RetryAfter time.Duration
}

// Error returns the status and the message.
func (e *ModelError) Error() string { return fmt.Sprintf("%d %s", e.Status, e.Message) }

func (m *CustomModel) fullName() string { return "custom/" + m.Name }

// model returns it as the loop takes it, or nil if there is none.
func (m *CustomModel) model() *provider.Model {
	if m == nil {
		return nil
	}
	model := &provider.Model{Client: inprocess.Client(m.ask), Name: m.fullName(), KeySource: models.CustomKeySource}
	model.Window, model.MaxOutput = m.Window, m.MaxOutput
	if m.Window > 0 && m.MaxOutput == 0 {
		usual, _ := model.OutputLimits()
		model.MaxOutput = min(usual, m.Window/2)
	}
	if p := m.Price; p != nil {
		model.Price = &provider.Price{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}
	}
	model.Accepts = message.Target{Model: model.Name, UnsignedThinking: true, NoImages: !m.Images, NoDocuments: !m.Documents}
	return model
}

func (m *CustomModel) validate(fallbacks []string) error {
	if m == nil {
		return nil
	}
	p := cmp.Or(m.Price, &Price{})
	switch lowest := min(p.Input, p.Output, p.CacheRead, p.CacheWrite); {
	case m.Reply == nil || m.Name == "" || len(m.Name) > maxNameBytes || strings.ContainsAny(m.Name, ", \t\r\n"):
		return errors.New("Options.CustomModel needs a Reply, and a Name of one word")
	case m.Window < 0 || m.MaxOutput < 0 || lowest < 0 || math.IsNaN(lowest):
		return errors.New("the limits and prices of Options.CustomModel must not be negative")
	}
	for _, name := range permission.SplitList(fallbacks...) {
		if !strings.Contains(name, "/") {
			return fmt.Errorf("beside Options.CustomModel, a fallback model needs its provider, as in anthropic/claude-sonnet-4-5: %.80q has none", name)
		}
	}
	return nil
}

// ask puts one of the loop's requests to the model.
func (m *CustomModel) ask(ctx context.Context, asked *provider.Request, stream func(Block)) (inprocess.Reply, error) {
	request := ModelRequest{System: asked.System, MaxTokens: asked.MaxTokens, Effort: asked.Effort, Stream: stream}
	for _, said := range asked.Messages {
		request.Messages = append(request.Messages, Message{Role: string(said.Role), Blocks: slices.Clip(said.Blocks)})
	}
	for _, spec := range asked.Tools {
		request.Tools = append(request.Tools, ToolSpec{Name: spec.Name, Description: spec.Description, Schema: spec.Schema})
	}
	reply, err := custom.Recovered(func() (ModelReply, error) { return m.Reply(ctx, request) })
	if err == nil {
		return inprocess.Reply(reply), nil
	}
	failure := &provider.Error{Class: provider.Invalid, Message: strings.ToValidUTF8(fmt.Sprintf("%s: %v", m.fullName(), err), "\uFFFD")}
	if known, ok := errors.AsType[*ModelError](err); ok && known != nil {
		failure = provider.BodyError(known.Status, []byte(known.Message))
		failure.RetryAfter = known.RetryAfter
	}
	failure.Cause = err
	return inprocess.Reply{}, failure
}
