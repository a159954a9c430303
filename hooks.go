package rein

import (
	"context"
	"encoding/json"
	"time"
)

// A Hook is a function that runs at an event, beside the hooks of the settings.
// No setting turns it off. docs/hooks.md lists the events and their JSON.
type Hook struct {
	// Event is a name such as "PreToolUse", and Matcher is as in the settings.
	Event, Matcher string
	// Timeout, unless zero, replaces the event's default.
	Timeout time.Duration
	// Required makes a failure block at every event that can be blocked, as "onFailure": "block" does.
	Required bool
	// Run gets what a command hook reads, and returns nothing or the JSON object
	// that one would print. It may be called concurrently, and must not wait for
	// a turn. If it fails or is too late, a PreToolUse or UserPromptSubmit is
	// blocked; at any other event the user only gets a [Notice].
	Run func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)
}

// A HookInput is what a hook from [NewHook] is told. A field that its event lacks is zero.
type HookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// Dir is the shell's current folder.
	Dir string `json:"cwd"`

	// Tool, CallID and Input describe the call, at PreToolUse and the other events of one.
	Tool   string          `json:"tool_name"`
	CallID string          `json:"tool_use_id"`
	Input  json.RawMessage `json:"tool_input"`
	// Result is the call's at PostToolUse, and Error says what failed at PostToolUseFailure and StopFailure.
	Result json.RawMessage `json:"tool_response"`
	Error  string          `json:"error"`

	// Prompt is the user's, at UserPromptSubmit.
	Prompt string `json:"prompt"`
	// Answer is the model's, at Stop. SentBack is true if a hook has already objected to one in this turn.
	Answer   string `json:"last_assistant_message"`
	SentBack bool   `json:"stop_hook_active"`

	// JSON is the whole input, as a command hook reads it.
	JSON json.RawMessage `json:"-"`
}

// A HookOutput is the word of a hook from [NewHook]. The zero value has nothing to say.
type HookOutput struct {
	// Block, unless empty, is the reason to object. It refuses a call at PreToolUse and
	// PermissionRequest, drops the prompt at UserPromptSubmit, and sends the model back to work at Stop.
	Block string
	// Allow spares a call its question, at PreToolUse and PermissionRequest. It lifts no deny or ask rule.
	Allow bool
	// Input, unless nil, replaces a call's, which is then validated and judged. It
	// counts at PreToolUse, and with Allow at PermissionRequest.
	Input json.RawMessage
	// Result, unless empty, is what the model gets in place of the call's own, at PostToolUse.
	Result string
	// Context is told to the model, and Notice to the user.
	Context, Notice string
	// Halt, unless empty, is the reason to end the turn.
	Halt string
}

// NewHook returns a [Hook] that takes and returns structs in place of JSON. They
// have what most hooks need, and a field counts only at the events that take it.
func NewHook(event, matcher string, run func(ctx context.Context, input HookInput) (HookOutput, error)) Hook {
	h := Hook{Event: event, Matcher: matcher}
	if run == nil {
		return h // Open says what is missing.
	}
	h.Run = func(ctx context.Context, data json.RawMessage) (json.RawMessage, error) {
		input := HookInput{JSON: data}
		if err := json.Unmarshal(data, &input); err != nil {
			return nil, err
		}
		output, err := run(ctx, input)
		if err != nil {
			return nil, err
		}
		return output.encode(event)
	}
	return h
}

// encode returns what a command hook would print.
func (o HookOutput) encode(event string) (json.RawMessage, error) {
	type object = map[string]any
	specific := object{"hookEventName": event, "additionalContext": o.Context}
	top := object{"hookSpecificOutput": specific, "systemMessage": o.Notice, "continue": o.Halt == "", "stopReason": o.Halt}
	behavior := ""
	if o.Block != "" {
		behavior, top["decision"], top["reason"] = "deny", "block", o.Block
	} else if o.Allow {
		behavior = "allow"
	}
	switch event {
	case "PreToolUse":
		specific["permissionDecision"], specific["updatedInput"] = behavior, o.Input
	case "PermissionRequest":
		decision := object{"behavior": behavior, "message": o.Block}
		if specific["decision"] = decision; o.Input != nil {
			decision["updatedInput"] = o.Input
		}
	case "PostToolUse":
		if o.Result != "" {
			specific["updatedToolOutput"] = o.Result
		}
	}
	return json.Marshal(top)
}
