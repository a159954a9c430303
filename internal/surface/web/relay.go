package web

import (
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
)

// maxRequests may await their responses in one session.
const maxRequests = 256

// fields are those of a JSON object. A client's message is always built anew from
// them, so that the conversation cannot read it otherwise than the server has.
type fields map[string]json.RawMessage

func (f fields) text(name string) string { return gjson.ParseBytes(f[name]).Str }

func (f fields) object() object {
	o := object{}
	for name, value := range f {
		o[name] = value
	}
	return o
}

// A request is a client's, under its own id.
type request struct {
	from *client
	id   json.RawMessage
}

// A question is a control request that awaits any client.
type question struct {
	id      string
	message json.RawMessage
}

// receive takes a client's message, and returns what the ok is to say.
func (s *session) receive(from *client, message json.RawMessage) (object, error) {
	var m fields
	if err := json.Unmarshal(message, &m); err != nil {
		return nil, malformed(`"message"`, err)
	}
	switch kind := m.text("type"); kind {
	case "user":
		id, err := s.takePrompt(from, m)
		return object{"uuid": id}, err
	case "control_request":
		return nil, s.takeRequest(request{from, m["request_id"]}, m["request"])
	case "control_response":
		return nil, s.takeAnswer(from, m["response"])
	default:
		return nil, failf(codeBadRequest, `a message's "type" is user, control_request or control_response, not %.40q`, kind)
	}
}

// checkRequest lets through what cannot give a session more than the server's flags do.
func checkRequest(body fields) error {
	switch subtype := body.text("subtype"); subtype {
	case "initialize":
		if len(body) > 1 {
			return failure{codeForbidden, "the server's flags set up its sessions, so initialize takes no fields"}
		}
	case "interrupt", "cancel_async_message", "proceed", "rename_session", "rewind", "rewind_files",
		"set_permission_mode", "set_model", "set_max_thinking_tokens", "apply_flag_settings",
		"stop_task", "background_tasks", "get_task_output", "mcp_status", "mcp_reconnect", "reload_skills", "reload_output_styles",
		"get_status", "get_context_usage", "get_usage", "get_session_cost", "list_models", "get_binary_version":
	default:
		return failf(codeForbidden, "a client of the server cannot send the request %.80q", subtype)
	}
	return nil
}

func requestLine(id string, body any) []byte {
	return encode(object{"type": "control_request", "request_id": id, "request": body})
}

func (s *session) takeRequest(r request, raw json.RawMessage) error {
	var body fields
	if err := json.Unmarshal(raw, &body); err != nil {
		return malformed(`"request"`, err)
	} else if r.id == nil || len(r.id) > maxIDBytes {
		return failf(codeBadRequest, `a control_request needs a "request_id" of at most %d bytes, to be answered by`, maxIDBytes)
	} else if len(raw) > maxBodyBytes {
		return failf(codeTooLarge, "a request may have at most %d KiB", maxBodyBytes>>10)
	} else if err := checkRequest(body); err != nil {
		return err
	}
	s.use.Lock()
	defer s.use.Unlock()
	if answer, err := s.decideHeld(body); answer != nil || err != nil {
		if err == nil {
			s.reply(r, object{"subtype": "success", "response": answer})
		}
		return err
	}
	if string(body["if_loaded"]) == "true" && !s.isLoaded() {
		return failure{codeNotFound, "the session is not loaded, and the request has if_loaded"}
	}
	l, err := s.load()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(l.requests) >= maxRequests {
		return failf(codeBusy, "%d requests of this session await their answers, which is the limit", maxRequests)
	}
	id := uuid.NewString()
	if err := l.conversation.Receive(requestLine(id, body)); err != nil {
		return failure{codeBusy, err.Error()}
	}
	l.requests[id] = r
	return nil
}

func (s *session) isLoaded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live != nil
}

// answerRequest is called with mu held, and ignores the response to a request of the server's own.
func (s *session) answerRequest(id string, response object) {
	if r, ok := s.live.requests[id]; ok {
		delete(s.live.requests, id)
		s.reply(r, response)
	}
}

func (s *session) reply(r request, response object) {
	response["request_id"] = r.id
	r.from.send(encode(object{"type": "reply", "session": s.id, "message": object{"type": "control_response", "response": response}}))
}

// takeAnswer passes on the first answer to a question, and tells every watcher of it.
func (s *session) takeAnswer(from *client, raw json.RawMessage) error {
	var response fields
	if err := json.Unmarshal(raw, &response); err != nil {
		return malformed(`"response"`, err)
	}
	id, subtype := response.text("request_id"), response.text("subtype")
	if subtype != "success" && subtype != "error" {
		return failure{codeBadRequest, `a response's "subtype" is success or error`}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l, at := s.live, -1
	if l != nil {
		at = slices.IndexFunc(l.questions, func(q question) bool { return q.id == id })
	}
	if at < 0 {
		return failure{codeAnswered, "the question is no longer open"}
	}
	behavior := "deny"
	if subtype == "success" {
		if allows, err := checkAnswer(l.questions[at], response["response"]); err != nil {
			return err
		} else if allows {
			behavior = "allow"
		}
	}
	line := encode(object{"type": "control_response", "response": object{"subtype": subtype, "request_id": id, "response": response["response"], "error": response.text("error")}})
	if err := l.conversation.Receive(line); err != nil {
		return failure{codeBusy, err.Error()}
	}
	l.closeQuestion(id)
	s.say("control_cancel_request", object{"type": "control_cancel_request", "request_id": id, "answered_by": from.device.Name, "behavior": behavior})
	s.changed()
	return nil
}

// checkAnswer lets an answer change the mode, as a request could, and keep the rules that its question has offered.
func checkAnswer(q question, body json.RawMessage) (allows bool, err error) {
	asked := gjson.GetBytes(q.message, "request")
	if asked.Get("subtype").Str != "can_use_tool" {
		return gjson.GetBytes(body, "action").Str == "accept", nil
	}
	answer, err := permission.ReadAnswer(body)
	if err != nil {
		return false, failf(codeBadRequest, "the answer cannot be read: %v", err)
	}
	var offered event.PermissionUpdate
	_ = json.Unmarshal([]byte(asked.Get("permission_suggestions.0").Raw), &offered) // Without any, none is offered.
	for _, u := range answer.Updates {
		isNew := func(rule event.PermissionRule) bool { return !slices.Contains(offered.Rules, rule) }
		isOffered := u.Type == "addRules" && u.Behavior == "allow" && !slices.ContainsFunc(u.Rules, isNew)
		isForSession := u.Destination == "session" && (u.Type == "setMode" || isOffered)
		isForGood := u.Destination == "localSettings" && isOffered // As the terminal offers.
		if !isForSession && !isForGood {
			return false, failure{codeForbidden, "an answer can only set the session's mode, or add the rules that its question suggests, to session or localSettings"}
		}
	}
	return answer.Allow, nil
}

func (l *live) closeQuestion(id string) {
	l.questions = slices.DeleteFunc(l.questions, func(q question) bool { return q.id == id })
}
