package scripted

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

type responsesRequest struct {
	Store           *bool    `json:"store"`
	Include         []string `json:"include"`
	Instructions    string   `json:"instructions"`
	MaxOutputTokens int      `json:"max_output_tokens"`
	CacheKey        string   `json:"prompt_cache_key"`
	Tools           []struct {
		Strict *bool `json:"strict"`
	} `json:"tools"`
	Input []json.RawMessage `json:"input"`

	items []inputItem
}

type inputItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Role      string          `json:"role"`
	Content   Blocks          `json:"content"`
	Summary   json.RawMessage `json:"summary"`
	Encrypted string          `json:"encrypted_content"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"`
	Output    Blocks          `json:"output"`

	// at is the message that it is part of.
	at int
}

// readInput fills in the request's messages, with one for each run of the assistant's items.
func (r *Request) readInput() error {
	q := &r.responses
	if err := json.Unmarshal(r.Raw, q); err != nil {
		return err
	}
	r.System, r.MaxTokens = Blocks{{Type: "text", Text: q.Instructions}}, q.MaxOutputTokens
	for _, raw := range q.Input {
		var item inputItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return err
		}
		m := Message{Role: "assistant", Content: asText(item.Content)}
		switch item.Type {
		case "function_call_output":
			m = Message{Role: "tool", ToolCallID: item.CallID, Content: asText(item.Output)}
		case "function_call":
			m.Content = Blocks{{Type: "tool_use", ID: item.CallID, Name: item.Name, Text: item.Arguments}}
		case "reasoning":
			m.Content = Blocks{{Type: "thinking", Signature: item.Encrypted}}
		default:
			m.Role = item.Role
		}
		if last := len(r.Messages) - 1; last >= 0 && m.Role == "assistant" && r.Messages[last].Role == "assistant" {
			r.Messages[last].Content = append(r.Messages[last].Content, m.Content...)
		} else {
			r.Messages = append(r.Messages, m)
		}
		item.at = len(r.Messages) - 1
		q.items = append(q.items, item)
	}
	return nil
}

func asText(parts Blocks) Blocks {
	parts = slices.Clone(parts)
	for i := range parts {
		if strings.HasSuffix(parts[i].Type, "_text") {
			parts[i].Type = "text"
		}
	}
	return parts
}

// responsesFault also refuses what the hosted API lets pass at a price: a stored
// conversation, a schema made strict, and an item that is not as it was sent.
func (r *Request) responsesFault(signed map[string]string) string {
	q := &r.responses
	switch {
	case q.Store == nil || *q.Store:
		return "store must be false"
	case q.MaxOutputTokens != 0 && q.MaxOutputTokens < 16, len(q.CacheKey) > 64:
		return "the output limit must be at least 16, and the cache key at most 64 characters"
	}
	for _, t := range q.Tools {
		if t.Strict == nil {
			return "a tool without strict is made strict"
		}
	}
	var open []string
	seen := map[string]bool{}
	for i, item := range q.items {
		if fault := r.itemFault(i, signed); fault != "" {
			return fmt.Sprintf("input.%d: %s", i, fault)
		}
		switch at := slices.Index(open, item.CallID); {
		case item.Type == "function_call" && seen[item.CallID]:
			return fmt.Sprintf("input.%d: duplicate call_id", i)
		case item.Type == "function_call":
			open, seen[item.CallID] = append(open, item.CallID), true
		case item.Type == "function_call_output" && at < 0:
			return "No tool call found for function call output with call_id " + item.CallID
		case item.Type == "function_call_output":
			open = slices.Delete(open, at, at+1)
		}
	}
	if len(open) > 0 {
		return "No tool output found for function call " + open[0]
	}
	return ""
}

func (r *Request) itemFault(i int, signed map[string]string) string {
	items := r.responses.items
	item := items[i]
	isInput := func(b Block) bool { return b.Type == "text" || strings.HasPrefix(b.Type, "input_") }
	switch item.Type {
	case "message":
		if len(item.Content) == 0 || slices.ContainsFunc(item.Content, func(b Block) bool { return b.Type != "text" && isInput(b) == (item.Role == "assistant") }) {
			return "the content is missing, or of a type that its role cannot have"
		}
	case "function_call":
		if item.CallID == "" || len(item.CallID) > 64 || item.Name == "" || !json.Valid([]byte(item.Arguments)) {
			return "invalid call_id, name or arguments"
		}
	case "function_call_output":
		if item.Output == nil || slices.ContainsFunc(item.Output, func(b Block) bool { return !isInput(b) }) {
			return "invalid output"
		}
	case "reasoning":
		switch {
		case item.Encrypted == "" || item.Summary == nil:
			return "Items are not persisted when `store` is set to false"
		case i+1 == len(items) || items[i+1].at != item.at:
			return "reasoning was provided without its required following item"
		case signed != nil && signed[item.Encrypted] != r.Model+r.Prefix(item.at):
			return "invalid_encrypted_content"
		}
	default:
		return "unknown type of item"
	}
	if item.ID == "" {
		return ""
	}
	var got, sent any
	_ = json.Unmarshal(r.responses.Input[i], &got) // It has been parsed before.
	_ = json.Unmarshal([]byte(signed[item.ID]), &sent)
	if _, ours := signed[item.ID]; ours && !reflect.DeepEqual(got, sent) {
		return "the item is not as it was sent"
	}
	if reasoning := signed["before "+item.ID]; reasoning != "" && (i == 0 || items[i-1].ID != reasoning) {
		return "the item was provided without its required 'reasoning' item"
	}
	return ""
}
