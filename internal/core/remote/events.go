package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
)

// eventOf returns the event that a message of stream-json stands for, as far as
// the message tells, or nil. A reply's start and end need partial messages.
func eventOf(m gjson.Result) event.Event {
	switch m.Get("type").Str {
	case "stream_event":
		switch e := m.Get("event"); e.Get("type").Str {
		case "message_start":
			return event.ReplyStarted{ID: e.Get("message.id").Str, Model: e.Get("message.model").Str}
		case "message_delta":
			return event.ReplyEnded{StopReason: e.Get("delta.stop_reason").Str}
		}
	case "assistant":
		if block, ok := blockOf(m); ok && !m.Get("error").Exists() {
			return event.BlockEnded{Block: block}
		}
	case "user":
		if block, ok := blockOf(m); ok && block.Kind == message.KindResult {
			ended := event.CallEnded{Result: block}
			if details := m.Get("tool_use_result"); details.Exists() {
				ended.Details = message.ValidJSON(json.RawMessage(details.Raw))
			}
			return ended
		}
	case "system":
		return newsOf(m)
	case "result":
		return endOf(m)
	}
	return nil
}

func blockOf(m gjson.Result) (block message.Block, ok bool) {
	first := m.Get("message.content.0")
	return block, first.IsObject() && block.UnmarshalJSON([]byte(first.Raw)) == nil
}

func newsOf(m gjson.Result) event.Event {
	text := plain.Line(m.Get("message").Str, 2000)
	switch m.Get("subtype").Str {
	case "reply_withdrawn":
		return event.ReplyWithdrawn{Reason: m.Get("reason").Str}
	case "notice":
		return event.Notice{Text: text}
	case "compact_boundary":
		return event.Compacted{}
	case "api_retry":
		return event.Retrying{Attempt: int(m.Get("attempt").Int()), MaxAttempts: int(m.Get("max_retries").Int()), Status: int(m.Get("error_status").Int()),
			Delay: time.Duration(m.Get("retry_delay_ms").Int()) * time.Millisecond, Class: m.Get("error").Str, Err: errors.New(text)}
	}
	return nil
}

func endOf(m gjson.Result) event.TurnEnded {
	ended, text := event.TurnEnded{Stop: event.Stop(m.Get("terminal_reason").Str)}, m.Get("result").Str
	switch ended.Stop {
	case event.Completed:
		ended.Text = text
	case event.StoppedByHook:
		ended.Err = errors.New("a hook ended the turn")
	default:
		ended.Err = errors.New(plain.Line(cmp.Or(m.Get("errors.0").Str, text, "the worker gave no reason"), 2000))
	}
	return ended
}
