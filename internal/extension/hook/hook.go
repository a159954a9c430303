// Package hook runs the handlers that users hang on a session's events, with
// Claude Code's JSON in and out.
//
// A hook either objects or is broken, and the two are never confused. A broken
// one is reported to the user, and stops nothing unless it has onFailure: block.
package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/permission"
)

// An Event is something that has happened, or is about to.
type Event struct {
	// Name is the event's, such as "Stop", and Target what its matchers are held against.
	Name, Target string
	// Fields join those that every input has.
	Fields map[string]any

	// call is what a handler's "if" is held against.
	call *permission.Call
}

// label names the event for people and for the model, as in PreToolUse:Bash.
func (e Event) label() string { return strings.TrimSuffix(e.Name+":"+e.Target, ":") }

// An Outcome is what all the hooks of an event have said.
type Outcome struct {
	// Blocked is true if a hook objects, or was interrupted before it could. Reason says why.
	Blocked bool
	Reason  string
	// Halt, if set, is why the turn must end. It is for the user.
	Halt string
	// Context is for the model, and says which event it comes from.
	Context string
	// Specific holds the members of hookSpecificOutput. Of two hooks, the later one's
	// count, but a switch stays on and an elicitation stays declined.
	Specific map[string]json.RawMessage

	// behavior is Allow, Ask or empty, and why the reason that came with it.
	behavior permission.Behavior
	why      string
	// answer is the last line that a hook printed, at an event that takes one.
	answer string
}

// Text returns a member of Specific that is a string, or "".
func (o Outcome) Text(member string) (text string) {
	_ = json.Unmarshal(o.Specific[member], &text) // Anything else is no text.
	return text
}

// IsSet reports whether a member of Specific is true.
func (o Outcome) IsSet(member string) bool { return string(o.Specific[member]) == "true" }

// Objection returns why what the event announces must not happen, or "".
func (o Outcome) Objection() string { return cmp.Or(o.Reason, o.Halt) }

// add takes in the word of a hook that finished later. The strictest decision stands.
func (o *Outcome) add(later Outcome) {
	o.Blocked = o.Blocked || later.Blocked
	o.Reason, o.Context = lines(o.Reason, later.Reason), lines(o.Context, later.Context)
	o.Halt, o.answer = cmp.Or(o.Halt, later.Halt), cmp.Or(o.answer, later.answer)
	if o.behavior != permission.Ask && later.behavior != "" {
		o.behavior, o.why = later.behavior, later.why
	}
	if o.Specific == nil {
		o.Specific = map[string]json.RawMessage{}
	}
	for name, value := range later.Specific {
		if old := string(o.Specific[name]); old != "true" && (name != "action" || old != `"decline"`) {
			o.Specific[name] = value
		}
	}
}

// lines joins the texts that are not empty.
func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
