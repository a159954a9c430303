package scripted

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Request is what a client sent. It is decoded apart from rein's own types,
// so that a fault in those cannot hide itself.
type Request struct {
	Header http.Header `json:"-"`
	Raw    []byte      `json:"-"`
	// Chat is true for Chat Completions, and Responses for that protocol, whose
	// instructions, limit and input are put in System, MaxTokens and Messages.
	Chat, Responses bool `json:"-"`

	Model     string          `json:"model"`
	MaxTokens int             `json:"max_tokens"`
	Stream    bool            `json:"stream"`
	System    Blocks          `json:"system"`
	Tools     []requestTool   `json:"tools"`
	Messages  []Message       `json:"messages"`
	Thinking  json.RawMessage `json:"thinking"`

	responses responsesRequest
	err       error
}

type requestTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	Function    *struct {
		Name       string          `json:"name"`
		Parameters json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// A Message is one message of any protocol.
type Message struct {
	Role       string `json:"role"`
	Content    Blocks `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// A Block is one block of a message, without its cache mark.
type Block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  *string         `json:"thinking"`
	Signature string          `json:"signature"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   Blocks          `json:"content"`
	IsError   bool            `json:"is_error"`
	Source    json.RawMessage `json:"source"`
}

// Blocks is a list of blocks, or a string that stands for one.
type Blocks []Block

// UnmarshalJSON reads either form.
func (b *Blocks) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]Block)(b))
	}
	*b = Blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

// Text joins the text blocks.
func (b Blocks) Text() string {
	var texts []string
	for _, block := range b {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func parseRequest(header http.Header, body []byte, path string) *Request {
	r := &Request{Header: header, Raw: body, Chat: strings.HasSuffix(path, "/chat/completions"), Responses: strings.HasSuffix(path, "/responses")}
	if r.err = json.Unmarshal(body, r); r.err == nil && r.Responses {
		r.err = r.readInput()
	}
	return r
}

// Check returns why the Messages API would refuse a body, or "".
func Check(body []byte) string { return parseRequest(nil, body, "").fault(nil) }

// ToolNames lists the tools that are offered.
func (r *Request) ToolNames() []string {
	var names []string
	for _, t := range r.Tools {
		if names = append(names, t.Name); t.Function != nil {
			names[len(names)-1] = t.Function.Name
		}
	}
	return names
}

// Has reports whether a text occurs anywhere in the request.
func (r *Request) Has(text string) bool {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(text) == nil && bytes.Contains(r.Raw, quoted.Bytes()[1:quoted.Len()-len("\"\n")])
}

// Result returns the answer to a call, or nil.
func (r *Request) Result(call Part) *Block {
	for _, m := range r.Messages {
		if m.ToolCallID == call.ID {
			return &Block{Content: m.Content, IsError: strings.HasPrefix(m.Content.Text(), "Error: ")}
		}
		if i := slices.IndexFunc(m.Content, func(b Block) bool { return b.ToolUseID == call.ID }); i >= 0 {
			return &m.Content[i]
		}
	}
	return nil
}

// Prefix returns a fingerprint of the tools, the system prompt and the first n
// messages, without their thinking and cache marks.
func (r *Request) Prefix(n int) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	_ = encoder.Encode([]any{r.Tools, r.System}) // All of it came from JSON.
	for _, m := range r.Messages[:n] {
		m.Content = slices.DeleteFunc(slices.Clone(m.Content), func(b Block) bool { return b.Type == "thinking" })
		_ = encoder.Encode(m)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// fault returns why a hosted API would refuse the request, or "". Unless signed
// is nil, it holds the only valid signatures.
func (r *Request) fault(signed map[string]string) string {
	names := r.ToolNames()
	validName := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	switch {
	case r.err != nil || !utf8.Valid(r.Raw):
		return fmt.Sprint("the body is not valid JSON: ", r.err)
	case r.Model == "" || len(r.Messages) == 0:
		return "model and messages are required"
	case slices.ContainsFunc(names, func(name string) bool { return !validName.MatchString(name) }):
		return "a tool's name should match the pattern"
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names):
		return "tool names must be unique"
	case r.Chat:
		return r.chatFault()
	case r.Responses:
		return r.responsesFault(signed)
	case r.MaxTokens < 1:
		return "max_tokens is required"
	case bytes.Count(r.Raw, []byte(`"cache_control":`)) > 4:
		return "a maximum of 4 blocks with cache_control may be provided"
	case r.Messages[0].Role != "user" || r.Messages[len(r.Messages)-1].Role != "user":
		return "the conversation must start and end with a user message"
	}
	var open []string
	seen := map[string]bool{}
	for i, m := range r.Messages {
		if fault := m.fault(&open, seen, validName); fault != "" {
			return fmt.Sprintf("messages.%d: %s", i, fault)
		}
		for _, b := range m.Content {
			if b.Type == "thinking" && (b.Thinking == nil || b.Signature == "" || signed != nil && signed[b.Signature] != r.Model+r.Prefix(i)) {
				return fmt.Sprintf("messages.%d: invalid `signature` in `thinking` block", i)
			}
		}
	}
	return ""
}

// fault checks one message. Open holds the calls that it must answer, and is
// left holding those that it makes.
func (m Message) fault(open *[]string, seen map[string]bool, validID *regexp.Regexp) string {
	if len(m.Content) == 0 {
		return "all messages must have non-empty content"
	}
	var answered, made []string
	for i, b := range m.Content {
		isBlank := func(b Block) bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" }
		switch {
		case isBlank(b) || slices.ContainsFunc(b.Content, isBlank):
			return "text content blocks must be non-empty"
		case b.Type == "tool_result" && (m.Role != "user" || i != len(answered)):
			return "tool_result blocks must come first in a user message"
		case b.IsError && (len(b.Content) == 0 || slices.ContainsFunc(b.Content, func(b Block) bool { return b.Type != "text" })):
			return "content cannot be empty if `is_error` is true, and must be text"
		case b.Type == "tool_result":
			answered = append(answered, b.ToolUseID)
		case b.Type == "tool_use" && (m.Role != "assistant" || seen[b.ID] || !validID.MatchString(b.ID) || !validID.MatchString(b.Name) ||
			!bytes.HasPrefix(b.Input, []byte("{"))):
			return "tool_use ids must be unique, ids and names must match the pattern, and input must be an object"
		case b.Type == "tool_use":
			seen[b.ID], made = true, append(made, b.ID)
		case b.Type == "thinking" && i == len(m.Content)-1:
			return "the final block in an assistant message cannot be thinking"
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(answered)), slices.Sorted(slices.Values(*open))) {
		return fmt.Sprintf("tool_use ids %v were answered by tool_result ids %v", *open, answered)
	}
	*open = made
	return ""
}

func (r *Request) chatFault() string {
	var open []string
	for i, m := range r.Messages {
		if m.Role == "tool" {
			at := slices.Index(open, m.ToolCallID)
			if at < 0 || slices.ContainsFunc(m.Content, func(b Block) bool { return b.Type != "text" }) {
				return fmt.Sprintf("messages.%d: a tool message must be text, and a response to a preceding message", i)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.ToolCalls {
			if open = append(open, call.ID); !json.Valid([]byte(call.Function.Arguments)) || len(call.ID) > 40 {
				return fmt.Sprintf("messages.%d: invalid tool call arguments or id", i)
			}
		}
	}
	if len(open) > 0 {
		return "an assistant message with tool_calls must be followed by tool messages"
	}
	return ""
}
