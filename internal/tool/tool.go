// Package tool holds the contract between the loop and its tools, and the pool
// that a session offers to the model. The tools live in the folders below.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
)

// A Tool is something that a model can call.
type Tool struct {
	Name string
	// Aliases are other names under which the tool is selected or called.
	Aliases []string
	// Description and Schema go into every request, so each word is paid for.
	// Schema is a JSON Schema of an object; white space in it is free.
	Description string
	Schema      string
	// Shown, unless empty, is the schema that the model sees: a part of Schema.
	Shown string
	// A Deferred tool costs only its name until ToolSearch loads it, and of an
	// Unlisted one the model is told nothing. Both run if they are called.
	Deferred, Unlisted bool
	// A tool that is Gone is neither listed nor found. It keeps its place in
	// the requests that have held it, since their prefix is frozen.
	Gone bool
	// Verbatim leaves an input for the tool to judge. It need only be an object.
	Verbatim bool
	// MaxResult is the size in bytes past which a result is replaced by a
	// preview. Zero means the default, and [Exempt] that the tool bounds itself.
	MaxResult int

	// Prepare turns input that fits Schema into a call. It runs before the
	// gate, so it must change nothing and reveal nothing about any file. Its
	// error is shown to the model.
	Prepare func(input json.RawMessage) (Call, error)
}

// After returns the tool with observe told of each call that has run.
func (t Tool) After(observe func(Call, Result)) Tool {
	prepare := t.Prepare
	t.Prepare = func(input json.RawMessage) (Call, error) {
		call, err := prepare(input)
		inner := call
		call.Run = func(ctx context.Context, callID string) Result {
			result := inner.Run(ctx, callID)
			observe(inner, result)
			return result
		}
		return call, err
	}
	return t
}

// Abridged returns the tool with another description, and with only the types of
// some parameters shown. It still takes the others.
func (t Tool) Abridged(description string, parameters ...string) Tool {
	var shown []string
	for _, name := range parameters {
		shown = append(shown, fmt.Sprintf(`%q: {"type": %s}`, name, gjson.Get(t.Schema, "properties."+name+".type").Raw))
	}
	t.Description = description
	t.Shown = fmt.Sprintf(`{"type": "object", "required": %s, "properties": {%s}}`, gjson.Get(t.Schema, "required").Raw, strings.Join(shown, ","))
	return t
}

// Exempt is the [Tool.MaxResult] of a tool whose results are never cut for their own size.
const Exempt = -1

// A Call is one use of a tool, ready to be judged and run.
type Call struct {
	// Summary is the subject of the call on one line, for a person: a path, a
	// pattern or a command.
	Summary string
	Effect  effect.Effect
	// Concurrent calls change nothing and may run beside each other. Any other
	// call runs alone.
	Concurrent bool
	// Delegates is true of a call that only waits for an agent, whose own
	// calls are judged. Any number may run, and no failure beside one cancels it.
	Delegates bool
	// Diff, unless nil, returns what the call would do to its file, for a user who
	// is asked about it. It changes nothing, and the model never sees it.
	Diff func(ctx context.Context) string
	// SaveUnsaved, unless nil, saves what the user has typed into the file that Run
	// will change. It comes after the gate and before the checkpoint, so that a
	// rewind keeps the user's work.
	SaveUnsaved func(ctx context.Context)
	// Choices are questions that the gate puts to the user. Hear gets the answers before Run.
	Choices []event.Choice
	Hear    func(chosen map[string]string)
	// Run does the work, once the gate has agreed. It returns soon after ctx
	// ends, and bounds the size of its own result.
	Run func(ctx context.Context, callID string) Result
}

// A Result has two readers: Content is for the model, and Details, which must
// marshal to JSON, is for screens, programs and the transcript.
type Result struct {
	Content []message.Block
	IsError bool
	Details any
	// Interrupts is true if the user, during the call, has asked for the turn to end.
	Interrupts bool
	// Rests is true if the model has nothing more to do. A reply with no other call ends the turn.
	Rests bool
	// Diff is what the call did to a file. See [event.CallEnded].
	Diff string
	// Output, unless nil, is the turn's answer, as JSON.
	Output json.RawMessage
}

// Typed adapts a function on a struct to [Tool.Prepare].
func Typed[In any](prepare func(In) (Call, error)) func(json.RawMessage) (Call, error) {
	return func(input json.RawMessage) (Call, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return Call{}, err
		}
		return prepare(in)
	}
}

// Text returns a successful result.
func Text(text string, details any) Result {
	return Result{Content: []message.Block{message.Text(text)}, Details: details}
}

// Failf returns a failed result. The text should say what to try instead.
func Failf(format string, args ...any) Result {
	return Result{Content: []message.Block{message.Text(fmt.Sprintf(format, args...))}, IsError: true}
}
