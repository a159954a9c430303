package openai

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// responsesHead is a request without its input.
type responsesHead struct {
	Model           string          `json:"model"`
	Stream          bool            `json:"stream"`
	Store           bool            `json:"store"`
	Include         []string        `json:"include,omitempty"`
	MaxOutputTokens int             `json:"max_output_tokens,omitempty"`
	Reasoning       reasoningParam  `json:"reasoning,omitzero"`
	CacheKey        string          `json:"prompt_cache_key,omitempty"`
	Instructions    string          `json:"instructions,omitempty"`
	Tools           []responsesTool `json:"tools,omitempty"`
}

type reasoningParam struct {
	Effort  string `json:"effort,omitempty"`
	Summary string `json:"summary,omitempty"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always false. Left out, it makes the model fill every optional field.
	Strict bool `json:"strict"`
}

// An inputItem is a message, a call or a result. Content and Output are a string or a list of parts.
type inputItem struct {
	Type      string `json:"type"`
	Role      string `json:"role,omitempty"`
	Content   any    `json:"content,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// responsesReplay is [message.Message.Replay] for this protocol. Transcripts store it.
type responsesReplay struct {
	// Items are the reply's output as it came. The server drops later reasoning if any field changes.
	Items []json.RawMessage `json:"responseItems"`
}

func encodeResponsesHead(c *Config, request *provider.Request, quirks Quirks) ([]byte, error) {
	const leastOutput = 16
	h := responsesHead{Model: c.ID, Stream: !request.NoStream, Instructions: strings.Join(request.System, "\n\n")}
	if request.MaxTokens > 0 && !quirks.has(NoMaxTokens) {
		h.MaxOutputTokens = max(request.MaxTokens, leastOutput)
	}
	if !quirks.has(NoReasoning) {
		h.Include = []string{"reasoning.encrypted_content"}
	}
	if h.Reasoning.Effort = quirks.effort(c.Info, request.Reasoning); !quirks.has(NoSummary) && !request.ThinkingOff && !request.OmitThinking {
		h.Reasoning.Summary = "auto"
	}
	if !quirks.has(NoCacheKey) {
		// The instructions are frozen, so the key lasts as long as the prefix, across a resume too.
		h.CacheKey = fmt.Sprintf("%.16x", sha256.Sum256([]byte(h.Instructions)))
	}
	for _, t := range request.Tools {
		h.Tools = append(h.Tools, responsesTool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	return message.Marshal(h)
}

func encodeResponsesInput(request *provider.Request, quirks Quirks) (input [][]byte, err error) {
	input = make([][]byte, len(request.Messages))
	format := fmt.Sprint("responses", quirks&NoReasoning)
	for i, m := range request.Messages {
		if input[i], err = m.Encoded(format, func(m *message.Message) ([]byte, error) { return encodeItems(m, quirks) }); err != nil {
			return nil, err
		}
	}
	return input, nil
}

// encodeItems returns the items that stand for m, separated by commas.
func encodeItems(m *message.Message, quirks Quirks) ([]byte, error) {
	if m.Role == message.User {
		return encodeList(userItems(m.Blocks))
	}
	if items := replayedItems(m); items != nil && !quirks.has(NoReasoning) {
		return encodeList(items)
	}
	// Without its reasoning, an item must not have an id: the server would look for what came before it.
	var items []inputItem
	for _, b := range m.Blocks {
		switch b.Kind {
		case message.KindText:
			items = append(items, inputItem{Type: "message", Role: "assistant", Content: b.Text})
		case message.KindCall:
			items = append(items, inputItem{Type: "function_call", CallID: b.CallID, Name: b.Tool, Arguments: string(b.Input)})
		}
	}
	return encodeList(items)
}

// replayedItems returns the items as which m arrived. It returns nil if they no
// longer say what its blocks do, as when a call was given another id.
func replayedItems(m *message.Message) []json.RawMessage {
	var replay responsesReplay
	_ = json.Unmarshal(m.Replay, &replay) // A message is valid without.
	var said []message.Block
	last := -1
	for i, raw := range replay.Items {
		var item outputItem
		if json.Unmarshal(raw, &item) != nil {
			return nil
		}
		switch item.Type {
		case "message":
			said, last = append(said, message.Text(item.text())), i
		case "function_call":
			call := item.call()
			if call.Malformed != "" {
				return nil
			}
			said, last = append(said, call.Block), i
		case "reasoning":
			if item.Encrypted == "" && len(item.Content) == 0 {
				return nil // It is only a reference to what the server was told not to store.
			}
		}
	}
	if last < 0 || !bytes.Equal(wording(said), wording(m.Blocks)) {
		return nil
	}
	return replay.Items[:last+1] // Reasoning that led to nothing is refused.
}

// wording returns the text and calls of blocks, however the text is divided.
func wording(blocks []message.Block) (words []byte) {
	for _, b := range blocks {
		switch {
		case b.Kind == message.KindCall:
			words = fmt.Appendf(words, "\x00%s\x00%s\x00%s\x00", b.CallID, b.Tool, b.Input)
		case b.Kind == message.KindText && strings.TrimSpace(b.Text) != "":
			words = append(words, b.Text...)
		}
	}
	return words
}

// userItems returns an item for each result, and then one for the rest.
func userItems(blocks []message.Block) (items []inputItem) {
	var rest []message.Block
	for _, b := range blocks {
		if b.Kind != message.KindResult {
			rest = append(rest, b)
			continue
		}
		item := inputItem{Type: "function_call_output", CallID: b.CallID, Output: resultText(b)}
		if slices.ContainsFunc(b.Content, func(b message.Block) bool { return b.Base64 != "" }) {
			item.Output = inputParts(b.Content)
		}
		items = append(items, item)
	}
	if parts := inputParts(rest); parts != nil {
		items = append(items, inputItem{Type: "message", Role: "user", Content: parts})
	}
	return items
}

func inputParts(blocks []message.Block) (parts []inputPart) {
	for _, b := range blocks {
		switch {
		case b.Kind == message.KindText:
			parts = append(parts, inputPart{Type: "input_text", Text: b.Text})
		case b.Base64 == "":
		case b.Kind == message.KindImage:
			parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(b), Detail: "auto"})
		case b.Kind == message.KindDocument:
			parts = append(parts, inputPart{Type: "input_file", Filename: "document.pdf", FileData: dataURL(b)})
		}
	}
	return parts
}
