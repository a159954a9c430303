package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/textfile"
)

const (
	// A text of more than maxChars goes to a file, and the model gets previewChars of it.
	maxChars     = 10_000
	previewChars = 2000
	noReason     = "no reason was given"
)

// An output is the JSON with which a hook answers.
type output struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      *struct {
		Event      string `json:"hookEventName"`
		Context    string `json:"additionalContext"`
		Permission string `json:"permissionDecision"`
		Why        string `json:"permissionDecisionReason"`
		Request    ruling `json:"decision"`
	} `json:"hookSpecificOutput"`

	// members is hookSpecificOutput as it came, and text any output that is not JSON.
	members map[string]json.RawMessage
	text    string
}

// A ruling is the decision of a PermissionRequest hook.
type ruling struct {
	Behavior  string                   `json:"behavior"`
	Message   string                   `json:"message"`
	Interrupt bool                     `json:"interrupt"`
	Input     json.RawMessage          `json:"updatedInput"`
	Updates   []event.PermissionUpdate `json:"updatedPermissions"`
}

// parseOutput returns as much as it could read, even with an error.
func parseOutput(event, stdout string) (output, error) {
	var out output
	text, _ := textfile.Decode([]byte(stdout)) // A stray byte in a reason must not cost the decision.
	if stdout = strings.TrimSpace(string(text)); !strings.HasPrefix(stdout, "{") {
		return output{text: stdout}, nil
	}
	err := json.Unmarshal([]byte(stdout), &out)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return out, fmt.Errorf("%q in its output cannot be a JSON %s", mistyped.Field, mistyped.Value)
	} else if err != nil {
		return out, fmt.Errorf("its output starts with { but is not JSON: %w", err)
	}
	switch s := out.Specific; {
	case !slices.Contains([]string{"", "approve", "block"}, out.Decision):
		return out, errors.New(`"decision" in its output must be block or approve`)
	case s == nil:
		return out, nil
	case s.Event != event:
		return out, fmt.Errorf(`its hookSpecificOutput needs "hookEventName": %q`, event)
	case !slices.Contains([]string{"", "allow", "ask", "defer", "deny"}, s.Permission):
		return out, errors.New(`its "permissionDecision" must be allow, ask, defer or deny`)
	case !slices.Contains([]string{"", "allow", "deny"}, s.Request.Behavior):
		return out, errors.New(`the "behavior" of its decision must be allow or deny`)
	}
	var raw struct {
		Members map[string]json.RawMessage `json:"hookSpecificOutput"`
	}
	err = json.Unmarshal([]byte(stdout), &raw)
	maps.DeleteFunc(raw.Members, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	out.members = raw.Members
	return out, err
}

// refusal returns the objection that an output holds, if the event takes one.
func (out output) refusal(event string) (word Outcome) {
	switch s := out.Specific; {
	case s != nil && event == "PreToolUse" && s.Permission == "deny":
		word = Outcome{Blocked: true, Reason: cmp.Or(s.Why, out.Reason)}
	case s != nil && event == "PreToolUse" && s.Permission == "defer":
		word = Outcome{Blocked: true, Reason: "the call is deferred: make it again when you are told to go on", Halt: cmp.Or(s.Why, "it deferred a call")}
	case s != nil && event == "PermissionRequest" && s.Request.Behavior == "deny":
		if word = (Outcome{Blocked: true, Reason: s.Request.Message}); s.Request.Interrupt {
			word.Halt = cmp.Or(s.Request.Message, noReason)
		}
	case (out.Decision == "block" || out.Decision == "deny") && traitsOf(event).has(jsonBlocks):
		word = Outcome{Blocked: true, Reason: out.Reason}
	}
	if out.Continue != nil && !*out.Continue {
		word.Halt = cmp.Or(out.StopReason, noReason)
	}
	return word
}

// interpret returns a hook's word, and why it is broken if it is. Of a broken
// hook's output only a refusal counts.
func (r *Runner) interpret(u *run, got reply) (Outcome, error) {
	if got.err != nil {
		return Outcome{}, got.err
	}
	code := *cmp.Or(got.code, new(0))
	out, err := parseOutput(u.event, got.stdout)
	word, t := out.refusal(u.event), traitsOf(u.event)
	if u.callback != nil && out.Decision == "block" && t.has(exitBlocks) && !word.Blocked { // A function has no exit code.
		word.Blocked, word.Reason = true, out.Reason
	}
	isJSON := err == nil && out.text == "" && strings.TrimSpace(got.stdout) != ""
	switch said := strings.TrimSpace(got.stderr); {
	case code == 2:
		complaint := fmt.Sprintf("[%.200s]: %s", u, cmp.Or(said, noReason))
		if t.has(exitBlocks) {
			word.Blocked, word.Reason = true, cmp.Or(word.Reason, complaint)
		} else if t.has(exitWarns) {
			r.show(u, complaint)
		}
		err = nil
	case code != 0 && (!isJSON || u.failsClosed()):
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("it exited with %d: %s", code, plain.Line(said, 500)), ": "))
	case t.has(mustPass) && out.text != "":
		word.answer = strings.TrimSpace(out.text[strings.LastIndexByte(out.text, '\n')+1:])
	case t.has(takesText) && out.text != "":
		word.Context = u.about.label() + " hook success: " + r.fit(out.text)
	}
	if word.Blocked {
		word.Reason = r.fit(cmp.Or(word.Reason, noReason))
	}
	if err == nil && isJSON {
		r.accept(u, out, &word, code != 2)
	}
	return word, err
}

// accept adds the rest of a valid output to a word.
func (r *Runner) accept(u *run, out output, word *Outcome, mayAllow bool) {
	r.show(u, out.SystemMessage)
	behavior, why := "", out.Reason
	if out.Decision == "approve" && u.event == "PreToolUse" {
		behavior = "allow"
	}
	if s := out.Specific; s != nil {
		word.Specific = out.members
		if s.Context != "" && traitsOf(u.event).has(takesContext) {
			word.Context = u.about.label() + " hook additional context: " + r.fit(s.Context)
		}
		if behavior, why = cmp.Or(s.Permission, behavior), cmp.Or(s.Why, why); u.event == "PermissionRequest" {
			behavior = s.Request.Behavior
		}
	}
	if behavior == "allow" && mayAllow || behavior == "ask" {
		word.behavior, word.why = permission.Behavior(behavior), plain.Line(why, 500)
	}
}

// show passes a hook's message to the user.
func (r *Runner) show(u *run, text string) {
	if text != "" {
		r.host.Notice(plain.Text(fmt.Sprintf("%s hook: %.*s", u.about.label(), maxChars, text)))
	}
}

// fit returns a text for the model or, if it is long, its start and where the whole is.
func (r *Runner) fit(text string) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); utf8.RuneCountInString(text) <= maxChars {
		return text
	}
	path, err := r.host.Save(text)
	if err != nil {
		return fmt.Sprintf("%.*s\n[The rest is lost: %v.]", maxChars, text, err)
	}
	return fmt.Sprintf("%.*s\n[This is only the start. All %d bytes are in %s]", previewChars, text, len(text), path)
}
