package rein

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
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
		built, err := t.build()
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

func (t Tool) build() (tool.Tool, error) {
	if t.bind == nil {
		return tool.Tool{}, errors.New("make it with NewTool and a function")
	}
	if err := checkToolName(t.Name); err != nil {
		return tool.Tool{}, err
	}
	schema, err := t.schema()
	if err != nil {
		return tool.Tool{}, err
	}
	text, err := message.Marshal(schema)
	takesAnyKey := len(schema.Properties) == 0 && t.input.Kind() != reflect.Struct
	return tool.Tool{Name: t.Name, Description: t.Description, Schema: string(text), Verbatim: takesAnyKey, Prepare: t.prepare}, err
}

func checkToolName(name string) error {
	const lower, others, maxBytes = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", 64
	if strings.IndexAny(name, lower) != 0 || strings.Trim(name, lower+others) != "" || len(name) > maxBytes {
		return fmt.Errorf("its name must start with a lower-case letter, and have at most %d letters, digits, _ and -", maxBytes)
	}
	if _, err := permission.ParseRule(name, permission.Deny, permission.Source{}); err != nil || strings.HasPrefix(name, "mcp__") || name == "default" {
		return errors.New("rules or options would take its name for another tool's: choose another")
	}
	return nil
}

func (t Tool) schema() (schema *jsonschema.Schema, err error) {
	if t.Schema != nil {
		schema = &jsonschema.Schema{}
		err = json.Unmarshal(t.Schema, schema)
	} else if schema, err = jsonschema.ForType(t.input, nil); err == nil {
		dropNull(schema)
	}
	if err == nil {
		_, err = schema.Resolve(nil)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("its input has no usable schema: %w", err)
	case schema.Type != "object":
		return nil, errors.New(`its input must be a struct or a map, or its Schema of the type "object"`)
	}
	return schema, nil
}

// dropNull leaves pointers and slices one type each, since some providers refuse a list of types.
func dropNull(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	for _, property := range schema.Properties {
		dropNull(property)
	}
	dropNull(schema.Items)
	dropNull(schema.AdditionalProperties)
}

func (t Tool) prepare(input json.RawMessage) (tool.Call, error) {
	run, err := t.bind(input)
	if err != nil {
		return tool.Call{}, fmt.Errorf("InputValidationError: %s: %w", t.Name, err)
	}
	call := tool.Call{Effect: effect.Effect{Kind: effect.Unknown, MayWrite: true}, Concurrent: t.ReadOnly}
	if t.ReadOnly {
		call.Effect = effect.Effect{Kind: effect.Query}
	}
	if string(input) != "{}" {
		call.Summary = plain.Line(fmt.Sprintf("%.1000s", input), 200)
	}
	call.Run = func(ctx context.Context, _ string) tool.Result {
		result, err := recovered(func() (tool.Result, error) {
			output, err := run(ctx)
			if err != nil {
				return tool.Result{}, err
			}
			return toolResult(output)
		})
		if err != nil {
			return tool.Failf("%s", validText(cmp.Or(err.Error(), "The call failed.")))
		}
		return result
	}
	return call, nil
}

func toolResult(output any) (tool.Result, error) {
	switch output := output.(type) {
	case string:
		return tool.Text(cmp.Or(validText(output), "(no output)"), nil), nil
	case []Block:
		if len(output) == 0 {
			return toolResult("")
		}
		blocks := slices.Clone(output)
		for i, b := range blocks {
			if b.Kind == KindText {
				blocks[i] = message.Text(validText(b.Text))
			} else if cannotAttach(b) {
				return tool.Result{}, errors.New("the tool ran, but each block of its result must be text, or an image or a document with its MediaType and Base64")
			}
		}
		return tool.Result{Content: blocks}, nil
	}
	data, err := message.Marshal(output)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the tool ran, but its result is not JSON: %w", err)
	}
	data = message.ValidJSON(data)
	return tool.Text(string(data), json.RawMessage(data)), nil
}

// recovered calls a function of the program's, and turns its panic into an error.
func recovered[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
