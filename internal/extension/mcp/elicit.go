package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/plain"
)

// An elicitation is a server's request for something from the user.
type elicitation struct {
	server, message string
	// mode is "form", with a schema, or "url", with a url and perhaps an id.
	mode, url, id string
	schema        json.RawMessage
}

// A reply answers an elicitation. Its action is accept, decline or dismiss.
type reply struct {
	action  string
	content map[string]any
}

const (
	accept  = "accept"
	decline = "decline"
	dismiss = "cancel"

	// maxFormTries is how often the user is asked for a field.
	maxFormTries = 3
)

// elicit gets an answer from the hooks, or else from the user.
func (s *server) elicit(ctx context.Context, params *sdk.ElicitParams) *sdk.ElicitResult {
	e := elicitation{server: s.entry.Name, message: excerpt(params.Message, maxProseBytes), mode: cmp.Or(params.Mode, "form"), url: params.URL, id: params.ElicitationID}
	fields := map[string]any{"message": e.message, "url": e.url}
	if params.RequestedSchema != nil {
		e.schema, _ = json.Marshal(params.RequestedSchema) // It was JSON.
		fields["requested_schema"] = e.schema
	}
	r := s.hooked(ctx, "Elicitation", e, fields, reply{})
	if r.action == "" {
		r = s.askUser(ctx, e, params)
	}
	if fields = map[string]any{"action": r.action}; r.content != nil {
		fields["content"] = r.content
	}
	switch r = s.hooked(ctx, "ElicitationResult", e, fields, r); {
	case r.action != accept && r.action != dismiss:
		return &sdk.ElicitResult{Action: decline}
	case r.action == dismiss || e.mode == "url":
		return &sdk.ElicitResult{Action: r.action}
	case r.content == nil: // The SDK checks content, and fills in its defaults, only if there is some.
		r.content = map[string]any{}
	}
	return &sdk.ElicitResult{Action: accept, Content: r.content}
}

// hooked returns a reply with whatever the hooks of an event put in its place.
func (s *server) hooked(ctx context.Context, name string, e elicitation, fields map[string]any, r reply) reply {
	if s.hub.host.Fire == nil {
		return r
	}
	fields["mcp_server_name"], fields["mode"], fields["elicitation_id"] = e.server, e.mode, e.id
	maps.DeleteFunc(fields, func(key string, value any) bool { return value == "" && key != "message" })
	outcome := s.hub.host.Fire(ctx, hook.Event{Name: name, Target: e.server, Fields: fields})
	var err error
	if action := outcome.Specific["action"]; action != nil {
		err = json.Unmarshal(action, &r.action)
	}
	if content := outcome.Specific["content"]; content != nil {
		r.content = nil
		err = cmp.Or(err, json.Unmarshal(content, &r.content))
	}
	if outcome.Blocked || err != nil {
		return reply{action: decline}
	}
	return r
}

// askUser asks only while the server works on a request of ours, and the
// question ends with that request. A server cannot open a dialog out of the blue.
func (s *server) askUser(ctx context.Context, e elicitation, params *sdk.ElicitParams) reply {
	s.asking.Lock()
	defer s.asking.Unlock()
	var during *request
	s.hub.mu.Lock()
	if n := len(s.requests); n > 0 {
		during = s.requests[n-1]
	}
	s.hub.mu.Unlock()
	if elicit := s.hub.host.Elicit; elicit != nil && during != nil {
		ctx, cancel := endWith(ctx, during.ctx)
		defer cancel()
		if result, err := elicit(ctx, e.server, params); err == nil && result != nil {
			return reply{cmp.Or(result.Action, decline), result.Content}
		}
		return reply{action: decline}
	}
	fields, err := readForm(e.schema)
	if s.hub.host.Ask == nil || during == nil || err != nil {
		s.hub.update(func() {
			s.hub.notice("The MCP server %s asked for input that nobody could give, so rein declined: %s", e.server, plain.Line(e.message, 200))
		})
		return reply{action: decline}
	}
	ctx, cancel := endWith(ctx, during.ctx)
	defer cancel()
	ask := func(choices ...event.Choice) (event.Answer, bool) {
		return s.hub.host.Ask(ctx, event.Question{CallID: during.callID, Tool: "Elicitation", Input: json.RawMessage("{}"), Summary: e.server,
			Reason: "the MCP server " + e.server + " asks", Choices: choices})
	}
	opening := e.opening()
	switch answer, answered := ask(opening); {
	case !answered:
		return reply{action: dismiss}
	case !answer.Allow || answer.Chosen[opening.Question] != opening.Options[0].Label:
		return reply{action: decline}
	}
	return fill(fields, ask)
}

// opening asks whether to answer at all. An address is shown whole, and never opened.
func (e elicitation) opening() event.Choice {
	text := fmt.Sprintf("The MCP server %s asks: %s", e.server, e.message)
	yes := event.Option{Label: "Accept", Description: "Your answers go to the server"}
	if e.mode == "url" {
		text += "\nIt wants you to open this address, which rein does not do for you:\n" + excerpt(e.url, 8000)
		yes.Description = "Tell the server that you will open it"
	}
	return event.Choice{Question: plain.Text(text), Header: plain.Line(e.server, 30), Options: []event.Option{yes, {Label: "Decline"}}}
}

// fill asks for every field, and again for those whose answers do not fit.
func fill(fields []field, ask func(...event.Choice) (event.Answer, bool)) reply {
	content := map[string]any{}
	for try := 0; len(fields) > 0; try++ {
		if try == maxFormTries {
			return reply{action: dismiss}
		}
		var choices []event.Choice
		for _, f := range fields {
			choices = append(choices, f.choice())
		}
		answer, answered := ask(choices...)
		if !answered || !answer.Allow {
			return reply{action: dismiss}
		}
		var wrong []field
		for i, f := range fields {
			value, err := f.read(answer.Chosen[choices[i].Question])
			if f.fault = err; err != nil {
				wrong = append(wrong, f)
			} else if value != nil {
				content[f.name] = value
			}
		}
		fields = wrong
	}
	return reply{accept, content}
}
