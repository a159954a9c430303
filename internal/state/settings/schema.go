package settings

import (
	"encoding/json"
	"strings"
)

type object = map[string]any

// Schema returns the JSON Schema of a settings file. It allows other keys,
// since the files are shared with Claude Code.
func Schema() ([]byte, error) {
	root := object{"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "rein settings", "type": "object", "properties": object{}}
	for _, spec := range specs() {
		at := root
		names := strings.Split(string(spec.key), ".")
		for _, name := range names[:len(names)-1] {
			properties := at["properties"].(object)
			if properties[name] == nil {
				properties[name] = object{"type": "object", "properties": object{}}
			}
			at = properties[name].(object)
		}
		at["properties"].(object)[names[len(names)-1]] = spec.schema()
	}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func (s spec) schema() object {
	textSchema := object{"type": "string"}
	schema := map[kind]object{
		boolean:   {"type": "boolean"},
		text:      {"type": "string"},
		count:     {"type": "integer", "minimum": s.least()},
		amount:    {"type": "number", "exclusiveMinimum": 0},
		list:      {"type": "array", "items": textSchema},
		wholeList: {"type": []string{"array", "string"}, "items": textSchema},
		table:     {"type": "object", "additionalProperties": object{"type": []string{"string", "number", "boolean"}}},
		records:   {"type": "array", "items": object{"type": "object", "required": []string{s.field}, "properties": object{s.field: textSchema}}},
		members:   {"type": "object"},
		verbatim:  {},
	}[s.kind]
	if schema["description"] = s.doc; s.choices != nil {
		schema["enum"] = s.choices
	}
	return schema
}

// A Description says what a setting does, and lists its values if it has only a few.
type Description struct {
	Key     Key
	Doc     string
	Choices []string
}

// Descriptions lists the settings that rein acts on.
func Descriptions() (all []Description) {
	for _, spec := range specs() {
		if spec.kind == boolean {
			spec.choices = []string{"true", "false"}
		}
		all = append(all, Description{spec.key, spec.doc, spec.choices})
	}
	return all
}
