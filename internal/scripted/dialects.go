package scripted

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
)

func (s *sender) messageHead(output int) object {
	input, _ := s.tokens()
	return object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": s.request.Model, "content": []object{},
		"usage": object{"input_tokens": input, "output_tokens": output}}
}

func (s *sender) messageEvents() {
	s.event("message_start", object{"message": s.messageHead(1)})
	index := 0
	s.blocks(func(part Part) {
		start, kind, field := object{"type": "text", "text": ""}, "text_delta", "text"
		switch part.kind {
		case think:
			start, kind, field = object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking"
		case call:
			start, kind, field = object{"type": "tool_use", "id": part.ID, "name": part.tool, "input": object{}}, "input_json_delta", "partial_json"
		}
		s.event("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range halves(part.text) {
			s.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		if part.kind == think {
			s.event("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": part.signature}})
		}
		s.event("content_block_stop", object{"index": index})
		index++
	})
	_, output := s.tokens()
	s.event("message_delta", object{"delta": object{"stop_reason": s.reply.stopReason()}, "usage": object{"input_tokens": nil, "output_tokens": output}})
	s.event("message_stop", object{})
}

func (s *sender) chatHead(kind string) object {
	return object{"id": "chatcmpl-scripted", "object": kind, "created": 1, "model": s.request.Model}
}

func (s *sender) chatEvents() {
	chunk := func(fields object) {
		maps.Copy(fields, s.chatHead("chat.completion.chunk"))
		data, _ := json.Marshal(fields) // It holds only strings and numbers.
		s.send("data: %s\n\n", data)
	}
	delta := func(fields object) {
		chunk(object{"choices": []object{{"index": 0, "delta": fields, "finish_reason": nil}}})
	}
	delta(object{"role": "assistant"})
	index := 0
	s.blocks(func(part Part) {
		if part.kind == call {
			delta(object{"tool_calls": []object{{"index": index, "id": part.ID, "type": "function", "function": object{"name": part.tool}}}})
			defer func() { index++ }()
		}
		for _, piece := range halves(part.text) {
			switch part.kind {
			case say:
				delta(object{"content": piece})
			case think:
				delta(object{"reasoning_content": piece})
			case call:
				delta(object{"tool_calls": []object{{"index": index, "function": object{"arguments": piece}}}})
			}
		}
	})
	chunk(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": s.finishReason()}}})
	chunk(object{"choices": []object{}, "usage": s.chatUsage()})
	s.send("data: [DONE]\n\n")
}

func (s *sender) finishReason() string {
	reason := s.reply.stopReason()
	if renamed, ok := map[string]string{"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}[reason]; ok {
		return renamed
	}
	return reason
}

func (s *sender) chatUsage() object {
	input, output := s.tokens()
	return object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}
}

// whole answers a request that asked for no stream.
func (s *sender) whole() {
	var text string
	content, calls := []object{}, []object{}
	s.blocks(func(part Part) {
		switch part.kind {
		case say:
			text, content = text+part.text, append(content, object{"type": "text", "text": part.text})
		case think:
			content = append(content, object{"type": "thinking", "thinking": part.text, "signature": part.signature})
		case call:
			content = append(content, object{"type": "tool_use", "id": part.ID, "name": part.tool, "input": json.RawMessage(part.text)})
			calls = append(calls, object{"id": part.ID, "type": "function", "function": object{"name": part.tool, "arguments": part.text}})
		}
	})
	_, output := s.tokens()
	body := s.messageHead(output)
	body["content"], body["stop_reason"] = content, s.reply.stopReason()
	if s.request.Chat {
		said := object{"role": "assistant", "content": text, "refusal": nil, "tool_calls": calls}
		body = s.chatHead("chat.completion")
		body["usage"], body["choices"] = s.chatUsage(), []object{{"index": 0, "finish_reason": s.finishReason(), "logprobs": nil, "message": said}}
	}
	s.json(http.StatusOK, body)
}
