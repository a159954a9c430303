package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// How many prompts may be queued or under way in one session.
const (
	maxPrompts     = 100
	maxPromptBytes = 64 << 20
)

// A prompt is a user message that the server has taken, until its turn has ended.
type prompt struct {
	Device  string          `json:"device"`
	Message json.RawMessage `json:"message"`

	id        string
	isStarted bool
}

// content returns its text, and how many other blocks it has.
func (p *prompt) content() (text string, attachments int) {
	content := gjson.GetBytes(p.Message, "message.content")
	if !content.IsArray() {
		return content.Str, 0
	}
	var texts []string
	for _, block := range content.Array() {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		} else {
			attachments++
		}
	}
	return strings.Join(texts, "\n"), attachments
}

func (p *prompt) title() string {
	text, _ := p.content()
	return fmt.Sprintf("%.200s", strings.TrimSpace(text))
}

func (p *prompt) announcement() []byte {
	text, attachments := p.content()
	return encode(object{"type": "prompt_queued", "uuid": p.id, "text": text, "attachments": attachments, "device": p.Device})
}

func newPrompt(from *client, m fields) (*prompt, error) {
	id := strings.ToLower(cmp.Or(m.text("uuid"), uuid.NewString()))
	if !isUUID(id) {
		return nil, failure{codeBadRequest, `a prompt's "uuid" must be a UUID, or be left out`}
	} else if string(m["shouldQuery"]) == "false" {
		return nil, failure{codeBadRequest, `the server takes no prompt with "shouldQuery": false`}
	}
	message := object{"type": "user", "uuid": id}
	for _, name := range []string{"message", "priority", "client_composed", "pasted_content"} {
		if value, ok := m[name]; ok {
			message[name] = value
		}
	}
	return &prompt{Device: from.device.Name, Message: encode(message), id: id}, nil
}

// takePrompt returns the prompt's uuid once no crash can lose it.
func (s *session) takePrompt(from *client, m fields) (id string, err error) {
	p, err := newPrompt(from, m)
	if err != nil {
		return "", err
	}
	s.use.Lock()
	defer s.use.Unlock()
	l, err := s.load()
	if err != nil {
		return "", err
	} else if l.taken[p.id] || s.isQueued(p.id) {
		return p.id, nil
	}
	deliver, err := l.conversation.Prepare(p.Message)
	if err != nil {
		return "", failure{codeBadRequest, err.Error()}
	}
	if err := s.queue(p); err != nil {
		return "", err
	}
	l.taken[p.id] = true
	if err := s.release(l, p); err != nil {
		return "", err
	}
	return p.id, deliver()
}

func (s *session) isQueued(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.prompts, func(p *prompt) bool { return p.id == id })
}

// queue stores a prompt, and tells the watchers of it.
func (s *session) queue(p *prompt) error {
	announcement, title := p.announcement(), p.title()
	s.mu.Lock()
	bytes := len(p.Message)
	for _, other := range s.prompts {
		bytes += len(other.Message)
	}
	if len(s.prompts) >= maxPrompts || bytes > maxPromptBytes {
		s.mu.Unlock()
		return failf(codeBusy, "a session's queue holds at most %d prompts and %d MiB: wait for a turn to end", maxPrompts, maxPromptBytes>>20)
	}
	s.prompts, s.stored.FirstPrompt = append(s.prompts, p), cmp.Or(s.stored.FirstPrompt, title)
	s.publish("prompt_queued", announcement)
	s.mu.Unlock()
	defer s.changed()
	err := s.saveWork()
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dropPrompts("discarded", func(other *prompt) bool { return other == p })
		return fmt.Errorf("the prompt is not taken, since it cannot be stored: %w", err)
	}
	return nil
}

// dropPrompts ends prompts that the conversation does not have. It is called with mu held, and returns their uuids.
func (s *session) dropPrompts(state string, match func(*prompt) bool) []string {
	ids := []string{}
	s.prompts = slices.DeleteFunc(s.prompts, func(p *prompt) bool {
		if !match(p) {
			return false
		}
		ids = append(ids, p.id)
		s.say("command_lifecycle", object{"type": "command_lifecycle", "command_uuid": p.id, "state": state})
		return true
	})
	return ids
}
