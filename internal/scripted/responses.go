package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
)

// response answers in the Responses protocol, with a stream or without.
func (s *sender) response() {
	id := "resp_" + rand.Text()
	event := func(kind string, fields object) {
		if s.request.Stream {
			s.event("response."+kind, fields)
		}
	}
	event("created", object{"response": s.responseHead(id, "in_progress")})
	output := []object{}
	s.blocks(func(part Part) {
		item, pieces, field := s.outputItem(part)
		at := len(output)
		// As from the hosted API, the first copy is not one to replay.
		begun := maps.Clone(item)
		delete(begun, "encrypted_content")
		begun[field] = map[bool]any{true: "", false: []object{}}[part.kind == call]
		event("output_item.added", object{"output_index": at, "item": begun})
		for _, piece := range halves(part.text) {
			delta := object{"output_index": at, "item_id": item["id"], "delta": piece}
			switch part.kind {
			case say:
				delta["content_index"], delta["logprobs"] = 0, []object{}
			case think:
				delta["summary_index"] = 0
			}
			event(pieces+".delta", delta)
		}
		output = append(output, item)
		s.model.remember(output)
		event("output_item.done", object{"output_index": at, "item": item})
	})

	status := "completed"
	reason := s.reply.stopReason()
	isCut := reason != "end_turn" && reason != "tool_use"
	if isCut {
		status = "incomplete"
	}
	body := s.responseHead(id, status)
	if isCut {
		body["incomplete_details"] = object{"reason": cmp.Or(map[string]string{"max_tokens": "max_output_tokens", "refusal": "content_filter"}[reason], reason)}
	}
	input, written := s.tokens()
	body["output"], body["usage"] = output, object{"input_tokens": input, "output_tokens": written, "total_tokens": input + written,
		"input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0}}
	if event(status, object{"response": body}); !s.request.Stream {
		s.json(http.StatusOK, body)
	}
}

func (s *sender) responseHead(id, status string) object {
	return object{"id": id, "object": "response", "created_at": 1, "status": status, "model": s.request.Model, "output": []object{},
		"error": nil, "incomplete_details": nil, "instructions": nil, "metadata": nil, "access_programs": nil, "temperature": nil, "top_p": nil,
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{}}
}

// outputItem returns a part's item, the name of the events that bring its text, and the field that holds that.
func (s *sender) outputItem(part Part) (item object, pieces, field string) {
	switch part.kind {
	case think:
		item = object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{{"type": "summary_text", "text": part.text}}}
		if slices.Contains(s.request.responses.Include, "reasoning.encrypted_content") {
			item["encrypted_content"] = part.signature
		}
		return item, "reasoning_summary_text", "summary"
	case call:
		return object{"type": "function_call", "id": "fc_" + rand.Text(), "status": "completed", "call_id": part.ID, "name": part.tool, "arguments": part.text},
			"function_call_arguments", "arguments"
	}
	return object{"type": "message", "id": "msg_" + rand.Text(), "status": "completed", "role": "assistant",
		"content": []object{{"type": "output_text", "text": part.text, "annotations": []object{}}}}, "output_text", "content"
}

// remember notes the last item of an output, and any reasoning that it must come back with.
func (m *Model) remember(output []object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := len(output) - 1
	id, _ := output[last]["id"].(string)
	text, _ := json.Marshal(output[last]) // It holds only strings.
	m.signed[id] = string(text)
	if last > 0 && output[last-1]["type"] == "reasoning" {
		m.signed["before "+id], _ = output[last-1]["id"].(string)
	}
}

// streamError returns the event for a failure inside a stream.
func (s *sender) streamError(part Part) object {
	body := part.errorBody()
	if cause, _ := body["error"].(object); s.request.Responses {
		return object{"code": cause["type"], "message": part.text, "param": nil}
	}
	return body
}
