package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/plain"
)

const (
	maxFields  = 50
	maxOptions = 500
	skipLabel  = "Skip"
)

// A field is one property of a server's form.
type field struct {
	name     string
	schema   *jsonschema.Schema
	required bool
	// options are nil if the answer is typed.
	options []option
	// fault says what was wrong with the last answer.
	fault error
}

type option struct {
	label string
	value any
}

// readForm returns the required fields in the server's order, and then the others.
func readForm(raw json.RawMessage) ([]field, error) {
	var form jsonschema.Schema
	if raw != nil {
		if err := json.Unmarshal(raw, &form); err != nil {
			return nil, err
		}
	}
	if len(form.Properties) > maxFields {
		return nil, fmt.Errorf("a form may have %d fields", maxFields)
	}
	var fields []field
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		if property := form.Properties[name]; property != nil {
			fields = append(fields, field{name: name, schema: property, required: slices.Contains(form.Required, name), options: optionsOf(property)})
			delete(form.Properties, name)
		}
	}
	return fields, nil
}

// optionsOf reads each of the protocol's ways to list values, with and without titles.
func optionsOf(property *jsonschema.Schema) (options []option) {
	if property.Type == "boolean" {
		return []option{{"Yes", true}, {"No", false}}
	}
	if property.Type == "array" && property.Items != nil {
		property = property.Items
	}
	add := func(title string, value any) {
		// An answer joins its labels with commas.
		label := strings.ReplaceAll(plain.Line(cmp.Or(title, fmt.Sprint(value)), 100), ",", ";")
		if label == "" || label == skipLabel || slices.ContainsFunc(options, func(o option) bool { return o.label == label }) {
			label = fmt.Sprintf("%s(%d)", label, len(options)+1)
		}
		if len(options) < maxOptions {
			options = append(options, option{label, value})
		}
	}
	titles, _ := property.Extra["enumNames"].([]any)
	for i, value := range property.Enum {
		var title string
		if i < len(titles) {
			title, _ = titles[i].(string)
		}
		add(title, value)
	}
	for _, entry := range slices.Concat(property.OneOf, property.AnyOf) {
		if entry != nil && entry.Const != nil {
			add(entry.Title, *entry.Const)
		}
	}
	return options
}

func (f field) choice() event.Choice {
	text := f.name // It keeps the questions of a form apart.
	if title := f.schema.Title; title != "" && title != f.name {
		text = fmt.Sprintf("%s (%s)", excerpt(title, 200), f.name)
	}
	if f.schema.Description != "" {
		text += ": " + excerpt(f.schema.Description, 500)
	}
	if f.schema.Default != nil {
		text += fmt.Sprintf(" [default: %.100s]", f.schema.Default)
	} else if !f.required {
		text += " [optional]"
	}
	if f.fault != nil {
		text += fmt.Sprintf("\nThat answer does not fit: %.300v.", f.fault.Error())
	}
	choice := event.Choice{Question: plain.Text(text), Header: plain.Line(cmp.Or(f.schema.Title, f.name), 30), Multiple: f.schema.Type == "array"}
	for _, o := range f.options {
		choice.Options = append(choice.Options, event.Option{Label: o.label})
	}
	if f.options != nil && !f.required {
		choice.Options = append(choice.Options, event.Option{Label: skipLabel})
	}
	return choice
}

// read returns the value of an answer, or nil for a field that is left out.
func (f field) read(answer string) (value any, err error) {
	answer = strings.TrimSpace(answer)
	isEmpty := answer == "" || answer == "None of these" || answer == skipLabel && f.options != nil
	switch {
	case isEmpty && f.schema.Default != nil:
		err = json.Unmarshal(f.schema.Default, &value)
	case isEmpty && f.required:
		err = errors.New("the server needs one")
	case isEmpty:
		return nil, nil //nolint:nilnil // No value is an answer.
	default:
		value, err = f.parse(answer)
	}
	if err != nil {
		return nil, err
	}
	resolved, err := f.schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return value, nil
}

func (f field) parse(answer string) (any, error) {
	switch {
	case f.schema.Type == "array":
		values := []any{}
		for label := range strings.SplitSeq(answer, ",") {
			if label = strings.TrimSpace(label); label != skipLabel {
				values = append(values, f.valueOf(label))
			}
		}
		return values, nil
	case f.options != nil:
		return f.valueOf(answer), nil
	case f.schema.Type == "number" || f.schema.Type == "integer":
		if whole, err := strconv.ParseInt(answer, 10, 64); err == nil {
			return whole, nil
		}
		number, err := strconv.ParseFloat(answer, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errors.New("give a number")
		}
		return number, nil
	}
	return answer, checkFormat(f.schema.Format, answer)
}

// valueOf leaves words that name no option for the schema to judge.
func (f field) valueOf(label string) any {
	if i := slices.IndexFunc(f.options, func(o option) bool { return o.label == label }); i >= 0 {
		return f.options[i].value
	}
	return label
}

func checkFormat(format, text string) error {
	var example string
	switch format {
	case "email":
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			example = "name@example.com"
		}
	case "uri":
		if u, err := url.Parse(text); err != nil || !u.IsAbs() {
			example = "https://example.com/"
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			example = "2030-12-31"
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			example = "2030-12-31T23:59:00Z"
		}
	}
	if example != "" {
		return fmt.Errorf("write it like %s", example)
	}
	return nil
}
