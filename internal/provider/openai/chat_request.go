package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// unsignedCall is what Gemini takes for the signature of a call that has none:
// another model made it, or its reply broke off.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chatHead is a request without its messages.
type chatHead struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Sampling
	Tools []chatTool `json:"tools,omitempty"`

	// These are not OpenAI's. Only a quirk sets one.
	Reasoning         reasoningParam  `json:"reasoning,omitzero"`
	Thinking          json.RawMessage `json:"thinking,omitempty"`
	TemplateArguments json.RawMessage `json:"chat_template_kwargs,omitempty"`
	CacheControl      json.RawMessage `json:"cache_control,omitempty"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type chatMessage struct {
	Role       string `json:"role"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	// Content is a string or a list of parts.
	Content          any               `json:"content"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
}

type chatCall struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Function     chatFunction    `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type chatPart struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
}

// chatReplay is [message.Message.Replay] for this protocol. Transcripts store it.
type chatReplay struct {
	// ReasoningField is "reasoning" if the server used that name, not reasoning_content.
	ReasoningField string            `json:"reasoningField,omitempty"`
	Details        []json.RawMessage `json:"reasoningDetails,omitempty"`
	// CallExtras holds the extra_content of each call, by position.
	CallExtras map[int]json.RawMessage `json:"callExtras,omitempty"`
}

func newChatHead(c *Config, request *provider.Request, quirks Quirks) chatHead {
	h := chatHead{Sampling: c.Sampling, Model: c.ID, Stream: !request.NoStream}
	if h.Stream && !quirks.has(NoStreamOptions) {
		h.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	switch {
	case quirks.has(NoMaxTokens):
	case quirks.has(MaxCompletionTokens):
		h.MaxCompletionTokens = request.MaxTokens
	default:
		h.MaxTokens = request.MaxTokens
	}
	switch effort := quirks.effort(c.Info, request.Reasoning); {
	case request.ThinkingOff && quirks.has(ThinkingSwitch):
		h.Thinking = json.RawMessage(`{"type":"disabled"}`)
	case quirks.has(ReasoningObject):
		h.Reasoning.Effort = effort
	default:
		h.ReasoningEffort = effort
	}
	if request.ThinkingOff && quirks.has(TemplateSwitch) {
		h.TemplateArguments = json.RawMessage(`{"enable_thinking":false}`)
	}
	if quirks.has(ClaudeCache) && strings.Contains(c.ID, "claude") {
		h.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return h
}

func encodeChatHead(c *Config, request *provider.Request, quirks Quirks) ([]byte, error) {
	h := newChatHead(c, request, quirks)
	for _, t := range request.Tools {
		h.Tools = append(h.Tools, chatTool{"function", chatFunction{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	return message.Marshal(h)
}

func encodeChatMessages(request *provider.Request, quirks Quirks) (messages [][]byte, err error) {
	messages = make([][]byte, 1+len(request.Messages))
	if len(request.System) > 0 {
		if messages[0], err = message.Marshal(chatMessage{Role: "system", Content: strings.Join(request.System, "\n\n")}); err != nil {
			return nil, err
		}
	}
	format := fmt.Sprint("chat", quirks&(AlwaysReasoning|NoReasoning|SignEveryCall))
	for i, m := range request.Messages {
		if messages[1+i], err = m.Encoded(format, func(m *message.Message) ([]byte, error) { return encodeChat(m, quirks) }); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// encodeChat returns the chat messages that stand for m, separated by commas.
func encodeChat(m *message.Message, quirks Quirks) ([]byte, error) {
	var messages []chatMessage
	if m.Role == message.Assistant {
		messages = []chatMessage{assistantMessage(m, quirks)}
	} else {
		messages = userMessages(m)
	}
	return encodeList(messages)
}

// encodeList returns the JSON of each value, separated by commas.
func encodeList[T any](values []T) ([]byte, error) {
	if len(values) == 0 {
		return nil, nil
	}
	array, err := message.Marshal(values)
	return bytes.TrimSuffix(bytes.TrimPrefix(array, []byte("[")), []byte("]")), err
}

func assistantMessage(m *message.Message, quirks Quirks) chatMessage {
	var replay chatReplay
	_ = json.Unmarshal(m.Replay, &replay) // Most messages have none, and are valid without.
	out := chatMessage{Role: "assistant", Content: message.TextOf(m.Blocks)}
	var reasoning string
	for _, b := range m.Blocks {
		switch b.Kind {
		case message.KindThinking:
			reasoning += b.Text
		case message.KindCall:
			function := chatFunction{Name: b.Tool, Arguments: string(b.Input)}
			extra := replay.CallExtras[len(out.ToolCalls)]
			if replay.CallExtras == nil && quirks.has(SignEveryCall) {
				extra = json.RawMessage(unsignedCall)
			}
			out.ToolCalls = append(out.ToolCalls, chatCall{b.CallID, "function", function, extra})
		}
	}
	switch {
	case quirks.has(NoReasoning):
	case replay.Details != nil:
		out.ReasoningDetails = replay.Details
	case replay.ReasoningField == "reasoning":
		out.Reasoning = reasoning
	case reasoning != "" || quirks.has(AlwaysReasoning):
		out.ReasoningContent = &reasoning
	}
	return out
}

// userMessages splits m into a tool message for each result and then one user
// message. Tool messages hold only text, so their images move to the latter.
func userMessages(m *message.Message) []chatMessage {
	isImage := func(b message.Block) bool { return b.Kind == message.KindImage && b.Base64 != "" }
	var messages []chatMessage
	var rest []message.Block
	for _, b := range m.Blocks {
		if b.Kind != message.KindResult {
			rest = append(rest, b)
			continue
		}
		text := resultText(b)
		if slices.ContainsFunc(b.Content, isImage) {
			text = strings.TrimSpace(text + "\nThe images follow in the next user message.")
			rest = append(rest, message.Text("Images from call "+b.CallID+":"))
			rest = append(rest, slices.DeleteFunc(slices.Clone(b.Content), func(b message.Block) bool { return !isImage(b) })...)
		}
		messages = append(messages, chatMessage{Role: "tool", ToolCallID: b.CallID, Content: text})
	}
	if len(rest) == 0 {
		return messages
	}
	if !slices.ContainsFunc(rest, isImage) {
		return append(messages, chatMessage{Role: "user", Content: message.TextOf(rest)})
	}
	var parts []chatPart
	for _, b := range rest {
		if isImage(b) {
			parts = append(parts, chatPart{Type: "image_url", ImageURL: map[string]string{"url": dataURL(b)}})
		} else if b.Kind == message.KindText {
			parts = append(parts, chatPart{Type: "text", Text: b.Text})
		}
	}
	return append(messages, chatMessage{Role: "user", Content: parts})
}

// resultText says in words that a call failed, since neither protocol has a flag for it.
func resultText(result message.Block) string {
	if result.IsError {
		return "Error: " + message.TextOf(result.Content)
	}
	return message.TextOf(result.Content)
}

func dataURL(media message.Block) string {
	return "data:" + media.MediaType + ";base64," + media.Base64
}
