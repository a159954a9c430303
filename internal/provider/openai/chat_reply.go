package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// chatChunk is a piece of a streamed reply, or the whole of one that is not.
type chatChunk struct {
	Error   any `json:"error"`
	Choices []struct {
		Delta        *chatDelta `json:"delta"`
		Message      *chatDelta `json:"message"`
		FinishReason string     `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int        `json:"prompt_tokens"`
		Completion int        `json:"completion_tokens"`
		CacheHit   int        `json:"prompt_cache_hit_tokens"`
		Total      int        `json:"total_tokens"`
		Details    cacheUsage `json:"prompt_tokens_details"`
	} `json:"usage"`
}

type chatDelta struct {
	Content          looseText         `json:"content"`
	Refusal          looseText         `json:"refusal"`
	Reasoning        looseText         `json:"reasoning"`
	ReasoningContent looseText         `json:"reasoning_content"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	ToolCalls        []callDelta       `json:"tool_calls"`
}

// looseText is a string, or the text of a list of parts.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var parts []chatPart
	if json.Unmarshal(data, (*string)(t)) != nil && json.Unmarshal(data, &parts) == nil {
		for _, part := range parts {
			*t += looseText(part.Text)
		}
	}
	return nil
}

// A chatReader is the [reader] of Chat Completions.
type chatReader struct {
	blockStream
	calls   callCollector
	details detailCollector
	replay  chatReplay
	finish  string
}

func (r *chatReader) readEvents(response *http.Response) error {
	done, err := r.eachEvent(response, func(data []byte) (bool, error) { return false, r.handle(data) })
	if _, cut := errors.AsType[cutError](err); !done && r.finish == "" || err != nil && !cut {
		return err
	}
	err = r.end()
	provider.FinishReply(response)
	return err
}

func (r *chatReader) readWhole(data []byte) error {
	if err := r.handle(data); err != nil {
		return err
	}
	if !r.started {
		return provider.BodyError(0, data)
	}
	return r.end()
}

func (r *chatReader) handle(data []byte) error {
	var chunk chatChunk
	err := json.Unmarshal(data, &chunk)
	if chunk.Error != nil || bytes.HasPrefix(data, []byte("[")) {
		return provider.BodyError(0, data)
	}
	if err != nil {
		return fmt.Errorf("the reply is malformed: %w", err)
	}
	if u := chunk.Usage; u != nil {
		u.Details.Read = max(u.Details.Read, u.CacheHit)
		r.count(u.Prompt, u.Details, max(u.Completion, u.Total-u.Prompt)) // Gemini counts thinking only in the total.
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	r.start()
	choice := chunk.Choices[0]
	if r.finish = cmp.Or(choice.FinishReason, r.finish); r.finish == "error" {
		return provider.BodyError(0, data)
	}
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		r.addDelta(delta)
	}
	return nil
}

func (r *chatReader) addDelta(delta *chatDelta) {
	if delta.Reasoning != "" && delta.ReasoningContent == "" {
		r.replay.ReasoningField = "reasoning"
	}
	r.addText(message.KindThinking, string(cmp.Or(delta.ReasoningContent, delta.Reasoning)))
	r.addText(message.KindText, string(delta.Content+delta.Refusal))
	for _, detail := range delta.ReasoningDetails {
		r.details.add(detail)
	}
	for _, piece := range delta.ToolCalls {
		r.calls.add(piece)
	}
	if len(delta.ToolCalls)+len(delta.ReasoningDetails) > 0 {
		r.emit(provider.Chunk{Kind: provider.Progress})
		r.emitCalls(false)
	}
}

func (r *chatReader) emitCalls(all bool) {
	if r.finish == "content_filter" {
		return
	}
	for _, call := range r.calls.take(all) {
		r.addCall(call.end())
	}
}

// end completes the reply. The stop reason follows from the content, since
// servers report "stop" after calls and "tool_calls" after none.
func (r *chatReader) end() error {
	if !r.started {
		return errors.New("the reply is empty")
	}
	r.closeBlock()
	r.emitCalls(true)
	end := provider.Chunk{Kind: provider.End, StopReason: r.finish, Usage: r.finalUsage()}
	switch r.finish {
	case "length":
		end.StopReason = provider.StopMaxTokens
	case "content_filter":
		end.StopReason = provider.StopRefusal
	case "", "stop", "tool_calls", "function_call":
		end.StopReason = provider.StopEndTurn
		if len(r.calls.calls) > 0 {
			end.StopReason = provider.StopToolUse
		}
	}
	r.replay.Details, r.replay.CallExtras = r.details.merged(), r.calls.extras()
	if replay, err := message.Marshal(r.replay); err == nil && string(replay) != "{}" {
		end.Replay = replay
	}
	r.emit(end)
	return nil
}
