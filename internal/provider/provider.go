// Package provider is what the loop knows of models: one streaming method, a
// catalogue of their limits and prices, and what to do when a request fails.
// The wire protocols live in the folders below.
package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/rein/rein/internal/message"
)

// A Client speaks one wire protocol to one model.
type Client interface {
	// Stream sends one request and yields the reply: Start, then for each block
	// BlockStart, any Deltas and BlockEnd, then End. A sequence that fails stops
	// with an error instead. It never retries a transient failure.
	Stream(ctx context.Context, request *Request) iter.Seq2[Chunk, error]
}

// A Model is a client and what is known about the model behind it.
type Model struct {
	Client
	Info
	// Name is how the user spells the model: provider/id, or Anthropic's bare id.
	Name string
	// PlansWith, unless empty, names the model that takes over in plan mode.
	PlansWith string
	// Alias, unless empty, is a name that brings both back, as Name would not.
	Alias string
	// KeySource names where the key came from, or is "none".
	KeySource string
	// NotFoundAdvice, unless empty, is what most likely helps if the server does not know the model.
	NotFoundAdvice string
	// Accepts says which blocks the model can be sent.
	Accepts message.Target
	// WindowAdvice is set if the server itself reported the window, or is Ollama,
	// whose window is small even if unknown. It tells the user how to enlarge it.
	WindowAdvice string
	// CacheLife is how long an unused prefix stays cached, or zero if that is not known.
	CacheLife time.Duration
	// EditsContext and DefersTools are true if the provider can itself clear old
	// results, and keep a loaded tool out of the cached prefix.
	EditsContext, DefersTools bool
	// SearchesWeb is true if the provider takes a [Request.WebSearch].
	SearchesWeb bool
	Timeouts    Timeouts
	// Prepare, unless nil, makes the server ready before each request. No timeout counts its wait.
	Prepare func(context.Context) error `json:"-"` // A model is described to workers as JSON.
}

// A Request is one question to a model. Its history has been repaired.
type Request struct {
	// System holds the parts of the system prompt, the most widely shared first.
	System   []string
	Tools    []message.ToolSpec
	Messages []*message.Message
	Reasoning
	MaxTokens int
	// NoStream asks for the reply in one piece. It is yielded as chunks all the same.
	NoStream bool
	// Clearing, unless it is zero, has the provider clear old results itself.
	Clearing Clearing
	// WebSearch, unless it is nil, offers the provider's own search tool.
	WebSearch *WebSearch
}

// WebSearch limits a provider's search to some domains, or keeps it from some.
type WebSearch struct {
	Allowed []string `json:"allowed_domains,omitempty"`
	Blocked []string `json:"blocked_domains,omitempty"`
}

// Clearing tells a provider when to clear old results, in tokens of input.
type Clearing struct {
	Trigger, AtLeast int
}

// An Encoder can show the body that it would send.
type Encoder interface {
	Encode(request *Request) ([]byte, error)
}

// EstimateTokens guesses the size of the prompt, at four bytes a token.
func (r *Request) EstimateTokens() int {
	var tokens int
	for _, text := range r.System {
		tokens += len(text) / 4
	}
	for _, spec := range r.Tools {
		tokens += (len(spec.Description) + len(spec.Schema)) / 4
	}
	return tokens + message.EstimateHistory(r.Messages)
}

// Reasoning is how hard the user wants the model to think. A client sends the
// nearest thing that its model accepts. The zero value is the model's default.
type Reasoning struct {
	// Effort is one of [Efforts], or empty.
	Effort      string
	ThinkingOff bool
	// ThinkingBudget is in tokens, for models that take a budget.
	ThinkingBudget int
	// OmitThinking asks for thinking without its text.
	OmitThinking bool
	// TaskBudget, unless zero, is the tokens that the model is told to finish within.
	TaskBudget int
}

// Efforts lists the levels of effort, lowest first.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// ChunkKind says which fields of a [Chunk] are set.
type ChunkKind int

const (
	// Progress shows only that the model is still at work.
	Progress ChunkKind = iota
	// Start has ReplyID, RequestID and the Usage so far.
	Start
	// BlockStart has a Block without content.
	BlockStart
	// Delta has the next Text of the open block.
	Delta
	// BlockEnd has the whole Block, and perhaps Malformed.
	BlockEnd
	// End has StopReason, the final Usage, and perhaps Replay.
	End
)

// A Chunk is one piece of a reply.
type Chunk struct {
	Kind               ChunkKind
	ReplyID, RequestID string
	Block              message.Block
	Text               string
	// Malformed is the input of a call if it was not a JSON object. The block's
	// own input is then empty, since servers refuse a history with such text.
	Malformed string
	Usage     message.Usage
	// Cleared is how many tokens of old results the provider left out, at End.
	Cleared    int
	StopReason string
	Replay     json.RawMessage
}

// The stop reasons that the loop acts on, in the Messages API's words.
const (
	StopEndTurn    = "end_turn"
	StopToolUse    = "tool_use"
	StopMaxTokens  = "max_tokens"
	StopWindowFull = "model_context_window_exceeded"
	StopPause      = "pause_turn"
	StopRefusal    = "refusal"
)

// EndCall returns the chunk that completes a call whose input arrived as text.
func EndCall(id, tool string, input []byte) Chunk {
	chunk := Chunk{Kind: BlockEnd, Block: message.Block{Kind: message.KindCall, CallID: id, Tool: tool, Input: json.RawMessage("{}")}}
	var compact bytes.Buffer
	switch input = bytes.TrimSpace(input); {
	case len(input) == 0 || string(input) == "null":
	case input[0] == '{' && json.Compact(&compact, input) == nil:
		chunk.Block.Input = message.ValidJSON(compact.Bytes())
	default:
		chunk.Malformed = string(input)
	}
	return chunk
}

// WholeBlock returns the chunks of a block that arrived in one piece, given its last.
func WholeBlock(end Chunk) []Chunk {
	b := end.Block
	empty := message.Block{Kind: b.Kind, CallID: b.CallID, Tool: b.Tool, Raw: b.Raw}
	return []Chunk{{Kind: BlockStart, Block: empty}, {Kind: Delta, Text: b.Text + string(b.Input)}, end}
}

// Chunks turns a function that emits chunks and may fail into a stream. Once
// the consumer has left, emit does nothing and returns false.
func Chunks(produce func(emit func(...Chunk) bool) error) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		wanted := true
		err := produce(func(chunks ...Chunk) bool {
			for _, chunk := range chunks {
				wanted = wanted && yield(chunk, nil)
			}
			return wanted
		})
		if wanted && err != nil {
			yield(Chunk{}, err)
		}
	}
}
