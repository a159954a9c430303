package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
)

var errNotObject = errors.New("the input must be a JSON object")

// checkInput validates a call's input and returns it in the form that the tool
// and the gate both read: no null, no repeated key, and values that the model
// wrapped in quotes unwrapped.
func checkInput(schema *jsonschema.Resolved, input json.RawMessage) (json.RawMessage, error) {
	value, _ := decode(input)
	fields, isObject := value.(map[string]any)
	if !isObject {
		return nil, errNotObject
	}
	root := schema.Schema()
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch property := root.Properties[name]; {
		case property == nil:
			faults = append(faults, fmt.Sprintf("unknown parameter %.80q", name))
		case fields[name] == nil:
			delete(fields, name)
		default:
			fields[name] = unquote(fields[name], property.Type)
		}
	}
	for _, name := range root.Required {
		if _, ok := fields[name]; !ok {
			faults = append(faults, fmt.Sprintf("the required parameter %q is missing", name))
		}
	}
	if faults != nil {
		return nil, fmt.Errorf("%.1000s. %s", strings.Join(faults, "; "), listParameters(root))
	}
	if err := schema.Validate(fields); err != nil {
		return nil, fmt.Errorf("%.1000s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return json.Marshal(fields)
}

// listParameters keeps the optional ones apart, or a small model fills in them all.
func listParameters(schema *jsonschema.Schema) string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	list := "Required parameters: " + cmp.Or(strings.Join(schema.Required, ", "), "none")
	if len(optional) > 0 {
		list += ". Optional: " + strings.Join(optional, ", ")
	}
	return list
}

// passInput returns an input with every value as the model wrote it. Only a
// repeated key is dropped, which the gate and the tool might read differently.
func passInput(input json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(input, &fields); err != nil || fields == nil {
		return nil, errNotObject
	}
	written := 0
	gjson.ParseBytes(input).ForEach(func(_, _ gjson.Result) bool { written++; return true })
	if written == len(fields) {
		return message.Marshal(input)
	}
	return message.Marshal(fields)
}

// unquote reads "5" as 5 and "[…]" as a list where the schema wants no string.
func unquote(value any, wantType string) any {
	text, isText := value.(string)
	if !isText || wantType == "string" || wantType == "" {
		return value
	}
	if inner, ok := decode([]byte(text)); ok {
		return inner
	}
	return value
}

// decode reads JSON without rounding the integers that a float64 cannot hold, such as ids.
func decode(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&value) != nil {
		return nil, false
	}
	return withNumbers(value), true
}

func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n
		} else if n, err := strconv.ParseUint(value.String(), 10, 64); err == nil {
			return n
		} else if n, err := value.Float64(); err == nil {
			return n
		}
	case []any:
		for i := range value {
			value[i] = withNumbers(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = withNumbers(value[name])
		}
	}
	return value
}
