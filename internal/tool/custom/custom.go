// Package custom makes a tool of a function in a program that embeds rein.
package custom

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

// A Func is a function of the program's, with what the model and the gate must know of it.
type Func struct {
	Name, Description string
	ReadOnly          bool
	// Schema, unless nil, replaces the one that is inferred from the type of its Input.
	Schema json.RawMessage
	Input  reflect.Type
	// Bind decodes an input, and returns the call that it stands for.
	Bind func(json.RawMessage) (func(context.Context) (any, error), error)
}

// Tool returns it as the pool takes it, or why its name or its type cannot be used.
func (t Func) Tool() (tool.Tool, error) {
	if t.Bind == nil {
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
	takesAnyKey := len(schema.Properties) == 0 && t.Input.Kind() != reflect.Struct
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

func (t Func) schema() (schema *jsonschema.Schema, err error) {
	if t.Schema != nil {
		schema = &jsonschema.Schema{}
		err = json.Unmarshal(t.Schema, schema)
	} else if schema, err = jsonschema.ForType(t.Input, nil); err == nil {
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

func (t Func) prepare(input json.RawMessage) (tool.Call, error) {
	run, err := t.Bind(input)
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
		result, err := Recovered(func() (tool.Result, error) {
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
	case []message.Block:
		if len(output) == 0 {
			return toolResult("")
		}
		blocks := slices.Clone(output)
		for i, b := range blocks {
			if b.Kind == message.KindText {
				blocks[i] = message.Text(validText(b.Text))
			} else if message.CannotAttach(b) {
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

// Recovered calls a function of the program's, and turns its panic into an error.
func Recovered[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
