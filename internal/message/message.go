// Package message is the provider-neutral conversation that every layer shares.
package message

import (
	"encoding/json"
	"sync"
	"sync/atomic"
)

// Role says who speaks.
type Role string

// Tool results are spoken by the user.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of speech. It never changes once it is in a history,
// so histories may share it and its encoding may be kept.
type Message struct {
	Role   Role
	Blocks []Block

	// Model is the model that wrote an assistant message, as provider/id. It
	// decides where the message's thinking may be replayed.
	Model string
	// Replay is state that Model's provider wants back with this message.
	Replay json.RawMessage

	// Records are the uuids under which the transcript holds the message.
	Records []string
	// Said is what the user typed that the message holds, or stands for.
	Said   []string
	Origin Origin

	encoded     atomic.Pointer[encoding]
	outlineOnce sync.Once
	outlined    outline
}

type encoding struct {
	format string
	bytes  []byte
}

// Encoded returns the message in a wire format. It calls encode only if the
// last format asked for was another, so that a request costs no more encoding
// than its new messages. The caller must not change the result.
func (m *Message) Encoded(format string, encode func(*Message) ([]byte, error)) ([]byte, error) {
	if e := m.encoded.Load(); e != nil && e.format == format {
		return e.bytes, nil
	}
	bytes, err := encode(m)
	if err == nil {
		m.encoded.Store(&encoding{format, bytes})
	}
	return bytes, err
}

// with returns a message like m that holds other blocks.
func (m *Message) with(blocks []Block) *Message {
	return &Message{Role: m.Role, Blocks: blocks, Model: m.Model, Replay: m.Replay, Records: m.Records, Said: m.Said, Origin: m.Origin}
}

// ID returns the name by which an [Edit] refers to the message.
func (m *Message) ID() string {
	if len(m.Records) == 0 {
		return ""
	}
	return m.Records[0]
}

// IsResults reports whether the message answers calls.
func (m *Message) IsResults() bool { return len(m.Blocks) > 0 && m.Blocks[0].Kind == KindResult }

// A ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Loaded is true of a deferred tool that the history has loaded.
	Loaded bool
}

// Usage counts tokens. The three input counts do not overlap.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
}

// Prompt returns the size of the whole prompt, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheWrite + u.CacheRead }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheWrite + v.CacheWrite, u.CacheRead + v.CacheRead}
}
