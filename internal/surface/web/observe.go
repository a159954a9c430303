package web

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// observe takes each message of the session's conversation.
func (s *session) observe(line []byte) error {
	m := gjson.ParseBytes(line)
	kind := kindOf(m)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case kind == "control_response":
		var response fields
		_ = json.Unmarshal([]byte(m.Get("response").Raw), &response) // It is an object.
		s.answerRequest(m.Get("response.request_id").Str, response.object())
	case s.live.session == nil && kind == "result": // It could not be opened, and whoever asked for that is told.
	default:
		if s.follow(kind, m, line) { // First, so that what a client has seen end is never held as unfinished.
			s.mu.Unlock()
			s.keepWork()
			s.mu.Lock()
		}
		if s.publish(kind, line); kind == "system/conversation_rewound" {
			s.resetAll()
		}
	}
	if s.active = time.Now(); kind == "stream/message_stop" || !strings.HasPrefix(kind, "stream/") {
		s.changed()
	}
	return nil
}

// follow keeps track of what is open, and reports whether the work that is owed may have changed. It is called with mu held.
func (s *session) follow(kind string, m gjson.Result, line []byte) bool {
	l := s.live
	switch kind {
	case "control_request":
		l.questions = append(l.questions, question{m.Get("request_id").Str, bytes.TrimSpace(line)})
	case "control_cancel_request":
		l.closeQuestion(m.Get("request_id").Str)
	case "system/session_state_changed":
		l.state = m.Get("state").Str
	case "system/init", "result":
		l.inTurn, s.stored.Modified = kind != "result", time.Now()
		return true
	case "system/status":
		return m.Get("permissionMode").Exists()
	case "system/background_tasks_changed":
		if l.jobs = nil; m.Get("tasks.#").Int() > 0 {
			l.jobs = bytes.TrimSpace(line)
		}
		return true
	case "command_lifecycle":
		at := slices.IndexFunc(s.prompts, func(p *prompt) bool { return p.id == m.Get("command_uuid").Str })
		switch state := m.Get("state").Str; {
		case at < 0 || state == "queued":
		case state == "started":
			s.prompts[at].isStarted = true
		default:
			s.prompts = slices.Delete(s.prompts, at, at+1)
			return state != "completed" // Then a result follows.
		}
	}
	return false
}

// say publishes a message of the server's own. It is called with mu held.
func (s *session) say(kind string, message object) {
	message["uuid"], message["session_id"] = uuid.NewString(), s.id
	s.publish(kind, encode(message))
}

// notify tells the watchers, and whoever runs the server.
func (s *session) notify(text string) {
	s.warn(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.say("system/notice", object{"type": "system", "subtype": "notice", "message": text})
}

func (s *session) warn(text string) { s.server.config.Warn("Session " + s.id + ": " + text) }
