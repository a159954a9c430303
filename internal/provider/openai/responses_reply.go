package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// responseObject is the whole of a reply, which also closes a stream.
type responseObject struct {
	Status     string            `json:"status"`
	Error      json.RawMessage   `json:"error"`
	Output     []json.RawMessage `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int        `json:"input_tokens"`
		Output  int        `json:"output_tokens"`
		Details cacheUsage `json:"input_tokens_details"`
	} `json:"usage"`
}

// outputItem is the union of a message, a call and reasoning.
type outputItem struct {
	Type      string       `json:"type"`
	ID        string       `json:"id"`
	Status    string       `json:"status"`
	Content   []outputPart `json:"content"`
	Summary   []outputPart `json:"summary"`
	Encrypted string       `json:"encrypted_content"`
	CallID    string       `json:"call_id"`
	Name      string       `json:"name"`
	Arguments string       `json:"arguments"`
}

type outputPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// summaryGap stands between the parts of a summary.
const summaryGap = "\n\n"

func (item *outputItem) text() string {
	parts, gap := item.Content, ""
	if len(item.Summary) > 0 {
		parts, gap = item.Summary, summaryGap
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text + part.Refusal
	}
	return strings.Join(texts, gap)
}

func (item *outputItem) call() provider.Chunk {
	return provider.EndCall(item.CallID, item.Name, []byte(item.Arguments))
}

// A responsesReader is the [reader] of Responses. Text is passed on as it
// comes, and a call once its item is done.
type responsesReader struct {
	blockStream
	// items are those that are done.
	items []json.RawMessage
	// shown holds the ids and places of the items whose text came in pieces.
	shown    map[string]bool
	hasCalls bool
}

func (r *responsesReader) readEvents(response *http.Response) error {
	done, err := r.eachEvent(response, r.handle)
	if done && err == nil {
		provider.FinishReply(response)
	}
	return err
}

func (r *responsesReader) readWhole(data []byte) error {
	if !gjson.GetBytes(data, "output").IsArray() {
		return provider.BodyError(0, data)
	}
	return r.end(data, "")
}

// handle reads only the fields that an event's type gives a meaning: those of unknown events may have any shape.
func (r *responsesReader) handle(data []byte) (done bool, err error) {
	e := gjson.ParseBytes(data)
	kind, isReply := strings.CutPrefix(e.Get("type").Str, "response.")
	if !isReply {
		if kind == "error" || e.Get("error").IsObject() {
			return false, provider.BodyError(0, data)
		}
		return false, nil
	}
	r.start()
	place := e.Get("output_index").Raw
	piece := func(kind message.Kind) {
		r.shown[cmp.Or(e.Get("item_id").Str, place)] = true
		r.addText(kind, e.Get("delta").Str)
	}
	switch kind {
	case "output_text.delta", "refusal.delta":
		piece(message.KindText)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		piece(message.KindThinking)
	case "reasoning_summary_part.added":
		if r.openKind == message.KindThinking {
			r.addText(message.KindThinking, summaryGap)
		}
	case "output_item.done":
		return false, r.addItem([]byte(e.Get("item").Raw), place)
	case "completed", "incomplete", "failed":
		return true, r.end([]byte(e.Get("response").Raw), kind)
	case "queued", "in_progress": // Repeated, they are keep-alives.
	default:
		r.emit(provider.Chunk{Kind: provider.Progress})
	}
	return false, nil
}

func (r *responsesReader) addItem(raw json.RawMessage, place string) error {
	var item outputItem
	kind := gjson.GetBytes(raw, "type").Str
	if kind == "message" || kind == "reasoning" || kind == "function_call" || kind == "" {
		if err := json.Unmarshal(raw, &item); err != nil {
			return fmt.Errorf("an item of the reply is malformed: %w", err)
		}
	}
	r.items = append(r.items, message.ValidJSON(raw))
	switch {
	case kind == "function_call" && (item.Status != "incomplete" || item.Arguments != ""):
		r.hasCalls = true
		r.addCall(item.call())
	case r.shown[item.ID] || r.shown[place]:
	case kind == "message":
		r.addText(message.KindText, item.text())
	case kind == "reasoning":
		r.addText(message.KindThinking, item.text())
	}
	r.closeBlock()
	r.emit(provider.Chunk{Kind: provider.Progress})
	return nil
}

// end completes the reply. The status is the last event's, if there was a stream.
func (r *responsesReader) end(data []byte, status string) error {
	var reply responseObject
	if err := json.Unmarshal(data, &reply); err != nil {
		return fmt.Errorf("the reply is malformed: %w", err)
	}
	status = cmp.Or(status, reply.Status)
	if hasError := len(reply.Error) > 0 && string(reply.Error) != "null"; hasError {
		return provider.BodyError(0, reply.Error)
	} else if status == "failed" {
		return &provider.Error{Class: provider.ServerFault, Message: "the reply failed, and the server does not say why"}
	}
	r.start()
	filtered := reply.Incomplete.Reason == "content_filter"
	for i := len(r.items); i < len(reply.Output) && !filtered; i++ {
		if err := r.addItem(reply.Output[i], fmt.Sprint(i)); err != nil {
			return err
		}
	}
	r.closeBlock()
	r.count(reply.Usage.Input, reply.Usage.Details, reply.Usage.Output)
	end := provider.Chunk{Kind: provider.End, StopReason: provider.StopEndTurn, Usage: r.finalUsage()}
	switch reason := cmp.Or(reply.Incomplete.Reason, "max_output_tokens"); {
	case filtered:
		end.StopReason = provider.StopRefusal
	case status == "incomplete" && reason == "max_output_tokens":
		end.StopReason = provider.StopMaxTokens
	case status == "incomplete":
		end.StopReason = reason
	case r.hasCalls:
		end.StopReason = provider.StopToolUse
	}
	if replay, err := message.Marshal(responsesReplay{r.items}); err == nil && r.items != nil {
		end.Replay = replay
	}
	r.emit(end)
	return nil
}
