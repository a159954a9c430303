package rein

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/custom"
)

// A Tool is a function of the program's own that the model can call. Make one with
// [NewTool], and list it in [Options.CustomTools]. Any number of sessions may share it.
//
// Its calls take the path of every other: validation, hooks, rules, the mode and
// approval. A rule or a hook's matcher names it by its Name. What it changes in the
// working folders is in the turn's [Receipt], and [Session.Rewind] takes that back.
type Tool struct {
	// Name has up to 64 letters, digits, "_" and "-". It starts with a lower-case
	// letter, which the names of rein's own tools never do.
	Name string
	// Description tells the model what the tool does, and when to use it.
	Description string
	// ReadOnly promises that a call changes nothing. It then needs no approval
	// unless a rule asks, gets no checkpoint, and may run beside other calls.
	ReadOnly bool
	// Schema, unless nil, is the JSON Schema of the input, in place of the inferred one.
	Schema json.RawMessage

	input reflect.Type
	// bind decodes an input, and returns the call that it stands for.
	bind func(json.RawMessage) (func(context.Context) (any, error), error)
}

// NewTool returns a tool that calls run.
//
// The schema is inferred from In, which is usually a struct. A field has its name in
// JSON, is required unless it is tagged omitempty or omitzero, and is described by its
// "jsonschema" tag. An input that does not fit goes back to the model, and run is not called.
//
// The model gets a string as it is, a [][Block] of text, images and documents as those,
// and any other Out as JSON. An error or a panic is a failed call: the model reads
// its text, and the turn goes on. The function must return soon after ctx ends, and
// must not wait for a turn of its own session.
//
// [Open] reports a name or a type that cannot be used.
func NewTool[In, Out any](name, description string, run func(ctx context.Context, input In) (Out, error)) Tool {
	t := Tool{Name: name, Description: description, input: reflect.TypeFor[In]()}
	if run == nil {
		return t
	}
	t.bind = func(data json.RawMessage) (func(context.Context) (any, error), error) {
		var input In
		err := json.Unmarshal(data, &input)
		return func(ctx context.Context) (any, error) { return run(ctx, input) }, err
	}
	return t
}

// customTools returns the program's tools as the pool takes them, and their names.
func customTools(list []Tool) (tools []tool.Tool, names []string, err error) {
	for _, t := range list {
		built, err := custom.Func{Name: t.Name, Description: t.Description, ReadOnly: t.ReadOnly, Schema: t.Schema, Input: t.input, Bind: t.bind}.Tool()
		if err == nil && slices.Contains(names, t.Name) {
			err = errors.New("another has the same name")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the tool %.80q in Options.CustomTools: %w", t.Name, err)
		}
		tools, names = append(tools, built), append(names, t.Name)
	}
	return tools, names, nil
}
