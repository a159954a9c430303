package output

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rein/rein/internal/tool"
)

func answer(t *testing.T, schema, input string) (string, error) {
	t.Helper()
	made, _, err := New(json.RawMessage(schema))
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	call, err := tool.NewPool(made).Prepare(Name, json.RawMessage(input))
	if err != nil {
		return "", err
	}
	return string(call.Run(t.Context(), "").Output), nil
}

func TestAnswersAreJudgedByTheCallersSchema(t *testing.T) {
	const tree = `{"$defs": {"n": {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/n"}}}}}, "$ref": "#/$defs/n"}`
	for _, c := range []struct{ schema, input, want, fault string }{
		{`{}`, `{"z": 1, "a": null, "big": 12345678901234567890}`, `{"z":1,"a":null,"big":12345678901234567890}`, ""},
		{`{"properties": {"n": {"type": "integer"}}}`, `{"n": "3"}`, "", "/properties/n"},
		{`{"type": "object", "required": ["n"]}`, `{}`, "", `"n"`},
		{`{"type": "object", "additionalProperties": false}`, `{"x": 1}`, "", `"x"`},
		{`{"type": "array", "items": {"type": "string"}}`, `{"value": ["<a>"]}`, `["<a>"]`, ""},
		{`{"type": "array"}`, `{"items": []}`, "", `"value"`},
		{`{"type": ["string", "null"]}`, `{"value": null}`, `null`, ""},
		{`{"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}`, `{"value": {"a": 1, "b": 2}}`, "", "oneOf"},
		{tree, `{"value": {"kids": [{"kids": []}]}}`, `{"kids":[{"kids":[]}]}`, ""},
		{tree, `{"value": {"kids": [{"kids": 1}]}}`, "", "kids"},
		{`{"$schema": "http://json-schema.org/draft-04/schema#", "properties": {"t": {"items": [{"type": "string"}]}}}`, `{"t": [1]}`, "", "string"},
		{`{"$defs": {"a": {"$id": "http://x/a", "allOf": [{"$ref": "#"}]}}, "properties": {"a": {"$ref": "#/$defs/a"}}}`, `{"a": {}}`, `{"a":{}}`, ""},
		{`{"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "object"}`, `{}`, `{}`, ""},
		{`{"properties": {"pattern": {"pattern": "^[\\u0041-\\u005a]$"}}}`, `{"pattern": "a"}`, "", "pattern"},
		{`{"properties": {"mail": {"pattern": "^(?!\\.)x"}}}`, `{"mail": "y"}`, `{"mail":"y"}`, ""},
	} {
		got, err := answer(t, c.schema, c.input)
		if got != c.want || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s of %s gave %s, %v", c.input, c.schema, got, err)
		}
	}
}

func TestTheModelIsShownAnObject(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": "object", "properties": {"z": {}, "a": {}}}`: `{"type":"object","properties":{"z":{},"a":{}}}`,
		`{}`:                       `{"type":"object"}`,
		`{"description": "a,}"}`:   `{"type":"object","description":"a,}"}`,
		`{"items": {"$ref": "#"}}`: `{"type":"object","properties":{"value":{"items":{"$ref":"#/properties/value"}}},"required":["value"]}`,
	} {
		if made, _, err := New(json.RawMessage(schema)); err != nil || made.Schema != want {
			t.Errorf("%s is shown as %s: %v", schema, made.Schema, err)
		}
	}
	if _, notices, _ := New(json.RawMessage(`{"properties": {"a": {"pattern": "(?=a)"}}}`)); len(notices) != 1 {
		t.Errorf("the notices are %q", notices)
	}
}

var badSchemas = map[string]string{
	``: "not JSON", `schema.json`: "not a path", `[]`: "JSON object", `true`: "JSON object", `null`: "JSON object",
	`{"type": "objet"}`: "objet", `{"properties": {"a": {"type": {}}}}`: "type", `{"required": true}`: "no JSON Schema",
	`{"$ref": "http://example.com/s.json"}`: "by itself", `{"$ref": "#/$defs/none"}`: "by itself",
	`{"$ref": "#"}`: "for itself", `{"$anchor": "a", "allOf": [{"$ref": "#a"}]}`: "for itself",
	`{"properties": {"a": {"$ref": "#/$defs/b"}}, "$defs": {"b": {"anyOf": [{"$ref": "#/properties/a"}]}}}`: "for itself",
	`{"title": "` + strings.Repeat("x", maxSchemaBytes) + `"}`:                                              "256 KB",
}

func TestBadSchemasAreRefused(t *testing.T) {
	for schema, want := range badSchemas {
		if _, _, err := New(json.RawMessage(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", schema, err, want)
		}
	}
}

func FuzzSchemas(f *testing.F) {
	for schema := range badSchemas {
		f.Add(schema[:min(len(schema), 200)], `{"a": {"a": [1]}}`)
	}
	f.Fuzz(func(t *testing.T, schema, input string) {
		made, _, err := New(json.RawMessage(schema))
		if err != nil {
			return
		}
		var shown struct{ Type any }
		if err := json.Unmarshal([]byte(made.Schema), &shown); err != nil || !strings.Contains(made.Schema, `"object"`) {
			t.Fatalf("shown as %s", made.Schema)
		}
		if got, err := answer(t, schema, input); err == nil && !json.Valid([]byte(got)) {
			t.Fatalf("the answer is %q", got)
		}
	})
}
