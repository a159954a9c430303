package archive

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/transcript"
)

// A Message is a record in the form that stream-json gave it when it was new.
type Message struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	UUID      string `json:"uuid"`
	SessionID string `json:"session_id"`
	Timestamp string `json:"timestamp,omitempty"`
	Message   any    `json:"message,omitempty"`
	// Parent is always null.
	Parent      *string         `json:"parent_tool_use_id"`
	Details     json.RawMessage `json:"tool_use_result,omitempty"`
	Diff        string          `json:"diff,omitempty"`
	IsReplay    bool            `json:"isReplay,omitempty"`
	IsSynthetic bool            `json:"isSynthetic,omitempty"`
	Compaction  map[string]any  `json:"compact_metadata,omitempty"`
}

// Messages yields the same conversation as [Session.Items], without what rein told only the model.
func (s *Session) Messages(ctx context.Context) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for record := range s.log.Branch() {
			m := Message{Type: record.Type, UUID: record.UUID, SessionID: s.ID, Timestamp: record.Get("timestamp").Str}
			if ctx.Err() != nil || m.fill(record) && !yield(m) {
				return
			}
		}
	}
}

// fill reports whether the record is one to show.
func (m *Message) fill(record transcript.Record) bool {
	switch record.Type {
	case typeAssistant:
		m.Message = json.RawMessage(record.Get("message").Raw)
		return record.Get("message").IsObject()
	case typeUser:
		return m.fillUser(record)
	case typeAttachment:
		m.Type, m.IsReplay = typeUser, true
		return m.say(queuedPrompt(record), nil)
	case typeBoundary:
		m.Type, m.Subtype = "system", typeBoundary
		m.Compaction = map[string]any{"trigger": record.Get("compactMetadata.trigger").Str, "pre_tokens": record.Get("compactMetadata.preTokens").Int()}
		return true
	}
	return false
}

func (m *Message) fillUser(record transcript.Record) bool {
	content := record.Get("message.content")
	var media []any
	for _, block := range content.Array() {
		switch kindOf(block) {
		case message.KindResult:
			details := record.Get("toolUseResult")
			m.Message, m.Details, m.Diff = json.RawMessage(record.Get("message").Raw), json.RawMessage(details.Raw), diffOf(details)
			return true
		case message.KindImage, message.KindDocument:
			media = append(media, json.RawMessage(block.Raw))
		}
	}
	said := strings.TrimSpace(textOf(content))
	if typed, isPrompt := transcript.PromptText(record.Result); isPrompt && said != "" {
		said, m.IsReplay = typed, true
	} else if m.IsReplay = isPrompt; !isPrompt {
		said, m.IsSynthetic = withoutTags(said), true
	}
	return !record.Get("isMeta").Bool() && m.say(said, media)
}

func (m *Message) say(said string, blocks []any) bool {
	if said != "" {
		blocks = append([]any{message.Text(said)}, blocks...)
	}
	m.Message = map[string]any{"role": message.User, "content": blocks}
	return len(blocks) > 0
}

// Prompts lists what the user has said, oldest first.
func (s *Session) Prompts() []transcript.Prompt { return s.log.Prompts() }
