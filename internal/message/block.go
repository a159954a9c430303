package message

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// Kind says what a [Block] holds. The values are the Messages API's type names.
type Kind string

// The kinds that rein understands. A block of any other kind keeps its JSON in
// [Block.Raw].
const (
	KindText             Kind = "text"
	KindThinking         Kind = "thinking"
	KindRedactedThinking Kind = "redacted_thinking"
	KindCall             Kind = "tool_use"
	KindResult           Kind = "tool_result"
	KindImage            Kind = "image"
	KindDocument         Kind = "document"
	// KindToolReference stands in a result, and loads the deferred tool that Tool names.
	KindToolReference Kind = "tool_reference"
)

// A Block is one piece of a message. Its JSON form is that of Anthropic's
// Messages API, which transcripts and stream-json share.
type Block struct {
	Kind Kind

	// Text is the content of a text or thinking block.
	Text string
	// Signature is the provider's seal on thinking, or the whole of redacted
	// thinking. It is stored and replayed untouched.
	Signature string

	// CallID pairs a tool call with its result.
	CallID string
	// Tool and Input describe a call. Input is a JSON object.
	Tool  string
	Input json.RawMessage
	// Content and IsError describe a result.
	Content []Block
	IsError bool
	// Shaped is true if Content is no longer what the tool returned.
	Shaped bool

	// MediaType and Base64 hold an image or a document.
	MediaType string
	Base64    string

	// Raw is the JSON of a block that has no other representation here.
	Raw json.RawMessage
}

// Text returns a text block.
func Text(text string) Block { return Block{Kind: KindText, Text: text} }

// Reminder returns a text block in which the harness, not the user, speaks.
func Reminder(text string) Block { return Text(Enclose("system-reminder", "\n"+text+"\n")) }

var harnessTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(\s*/?\s*(?:system-reminder|web-content|teammate-(?:message|status|task)|bash-(?:input|stdout|stderr)))`)
})

// Enclose puts any text inside one of the harness's tags: that of a reminder, a web
// page or the user's own command. The text can neither close it nor open another.
func Enclose(tag, text string) string { return "<" + tag + ">" + Defuse(text) + "</" + tag + ">" }

// Defuse returns valid text that neither opens nor closes any of the harness's tags.
func Defuse(text string) string {
	if strings.Contains(text, "<") {
		text = harnessTag().ReplaceAllString(text, "&lt;$1")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// IsReminder reports whether b has the form of a [Reminder].
func IsReminder(b Block) bool { return strings.HasPrefix(b.Text, "<system-reminder>") }

// ErrorResult returns the result of a call that failed for the given reason.
func ErrorResult(callID, reason string) Block {
	return Block{Kind: KindResult, CallID: callID, Content: []Block{Text(reason)}, IsError: true}
}

// TextOf joins the text blocks among blocks, one to a line.
func TextOf(blocks []Block) string {
	var texts []string
	for _, b := range blocks {
		if b.Kind == KindText {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (b Block) isThinking() bool { return b.Kind == KindThinking || b.Kind == KindRedactedThinking }
func (b Block) isMedia() bool    { return b.Kind == KindImage || b.Kind == KindDocument }

// wireBlock is the union of the fields of every kind. Pointers mark the
// strings that must be written even when they are empty. C is [Content] for
// reading, and for writing what [Content.wire] returns.
type wireBlock[C any] struct {
	Type      Kind            `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolName  string          `json:"tool_name,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   C               `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Source    *wireSource     `json:"source,omitempty"`
}

type wireSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// MarshalJSON writes the block as the Messages API spells it.
func (b Block) MarshalJSON() ([]byte, error) {
	if b.Raw != nil {
		return b.Raw, nil
	}
	return Marshal(b.wire())
}

// wire returns the block as values without a MarshalJSON, since the encoder
// scans again all that such a method returns, once for each level.
func (b *Block) wire() any {
	if b.Raw != nil {
		return b.Raw
	}
	w := &wireBlock[any]{Type: b.Kind}
	switch b.Kind {
	case KindText:
		w.Text = &b.Text
	case KindThinking:
		w.Thinking, w.Signature = &b.Text, &b.Signature
	case KindRedactedThinking:
		w.Data = b.Signature
	case KindCall:
		w.ID, w.Name, w.Input = b.CallID, b.Tool, b.Input
		if len(w.Input) == 0 {
			w.Input = json.RawMessage("{}")
		}
	case KindResult:
		if w.ToolUseID, w.IsError = b.CallID, b.IsError; len(b.Content) > 0 {
			w.Content = Content(b.Content).wire()
		}
	case KindImage, KindDocument:
		w.Source = &wireSource{Type: "base64", MediaType: b.MediaType, Data: b.Base64}
	}
	return w
}

// UnmarshalJSON reads a block as the Messages API spells it.
func (b *Block) UnmarshalJSON(data []byte) error {
	var w wireBlock[Content]
	err := json.Unmarshal(data, &w)
	*b = Block{Kind: w.Type}
	switch {
	case w.Type == KindText:
		b.Text = orEmpty(w.Text)
	case w.Type == KindThinking:
		b.Text, b.Signature = orEmpty(w.Thinking), orEmpty(w.Signature)
	case w.Type == KindRedactedThinking:
		b.Signature = w.Data
	case w.Type == KindCall:
		b.CallID, b.Tool, b.Input = w.ID, w.Name, ValidJSON(w.Input)
	case w.Type == KindResult:
		b.CallID, b.Content, b.IsError = w.ToolUseID, w.Content, w.IsError
	case b.isMedia() && w.Source != nil && w.Source.Type == "base64":
		b.MediaType, b.Base64 = w.Source.MediaType, w.Source.Data
	case w.Type == KindToolReference:
		*b = ToolReference(w.ToolName)
	case w.Type != "":
		// An unknown kind may use the field names above for other shapes.
		b.Raw = bytes.Clone(data)
		return nil
	}
	return err
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// Content is a list of blocks whose JSON form is a plain string when it holds
// nothing but one text.
type Content []Block

// MarshalJSON writes a string or an array.
func (c Content) MarshalJSON() ([]byte, error) { return Marshal(c.wire()) }

func (c Content) wire() any {
	if c == nil {
		return nil
	}
	if len(c) == 1 && c[0].Kind == KindText {
		return c[0].Text
	}
	blocks := make([]any, len(c))
	for i := range c {
		blocks[i] = c[i].wire()
	}
	return blocks
}

// UnmarshalJSON reads a string or an array.
func (c *Content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]Block)(c))
	}
	*c = Content{Text("")}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// Marshal is [json.Marshal] without the escaping of <, > and &, which would
// bloat the source code that fills a conversation.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}
