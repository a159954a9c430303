package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rein/rein/internal/textfile"
)

const (
	maxSchemaBytes = 256 << 10
	// wrapper is the parameter that holds an answer which cannot be a tool's input itself.
	wrapper = "value"
)

type object = map[string]any

// A schema is the caller's, ready to show and to check against.
type schema struct {
	resolved *jsonschema.Resolved
	// shown is the tool's schema: the caller's own, unless it isWrapped.
	shown     string
	isWrapped bool
	// unchecked are the patterns that Go's regular expressions cannot express.
	unchecked []string
}

func compile(raw json.RawMessage) (*schema, error) {
	if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("it has over %d KB: shorten it", maxSchemaBytes>>10)
	}
	raw, err := textfile.Decode(raw)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := json.Compact(&text, raw); err != nil {
		return nil, fmt.Errorf("it is not JSON (%w): give the schema itself, and not a path", err)
	}
	var root object
	if err := json.Unmarshal(text.Bytes(), &root); err != nil || root == nil {
		return nil, errors.New(`it must be a JSON object, such as {"type": "object", "properties": {"done": {"type": "boolean"}}}`)
	}
	s := &schema{}
	s.show(root, text.String())
	if err := s.adapt(root); err != nil {
		return nil, err
	}
	adapted, _ := json.Marshal(root) // It was JSON.
	var parsed jsonschema.Schema
	err = json.Unmarshal(adapted, &parsed)
	if err == nil {
		s.resolved, err = parsed.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("it is no JSON Schema that stands by itself: %.500s", err.Error())
	}
	return s, nil
}

// show settles the tool's schema. Providers take only an object, with no union at its top.
func (s *schema) show(root object, text string) {
	has := func(keyword string) bool { return root[keyword] != nil }
	switch s.isWrapped = slices.ContainsFunc([]string{"anyOf", "oneOf", "allOf", "not", "$ref", "enum", "const", "items"}, has) || has("type") && root["type"] != "object"; {
	case s.isWrapped:
		const place = `"$ref":"#/properties/` + wrapper
		if !has("$id") { // Otherwise its references are relative to itself.
			text = strings.NewReplacer(`"$ref":"#/`, place+"/", `"$ref":"#"`, place+`"`).Replace(text)
		}
		s.shown = fmt.Sprintf(`{"type":"object","properties":{%q:%s},"required":[%[1]q]}`, wrapper, text)
	case has("type"):
		s.shown = text
	case len(root) == 0:
		s.shown = `{"type":"object"}`
	default:
		s.shown = `{"type":"object",` + text[1:]
	}
}

// adapt changes a schema into one that the validator reads in the same sense, or says why nothing could fit it.
func (s *schema) adapt(root object) (err error) {
	version, _ := root["$schema"].(string)
	if delete(root, "$schema"); strings.Contains(version, "/draft-0") {
		root["$schema"] = "http://json-schema.org/draft-07/schema#"
	}
	c := circles{root: root, anchors: object{}, isOpen: map[string]bool{}}
	var all []object
	walk(root, func(node object) {
		all = append(all, node)
		if id, _ := node["$id"].(string); strings.HasPrefix(id, "#") {
			c.anchors[id[1:]] = node
		} else {
			delete(node, "$id") // Every reference is then to a place in the whole, which is all that circles follows.
		}
		for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
			if name, ok := node[keyword].(string); ok {
				c.anchors[name] = node
			}
		}
	})
	for _, node := range all {
		if pattern, ok := node["pattern"].(string); ok {
			if node["pattern"] = goPattern(pattern); node["pattern"] == "" && pattern != "" && !slices.Contains(s.unchecked, pattern) {
				s.unchecked = append(s.unchecked, pattern)
			}
		}
		if err = errors.Join(checkType(node["type"]), c.check(node)); err != nil {
			return err
		}
	}
	slices.Sort(s.unchecked)
	return nil
}

// goPattern returns a pattern in Go's syntax, or "" if it needs what that lacks, such as a lookahead.
func goPattern(pattern string) string {
	if strings.Contains(pattern, `\u`) {
		pattern = regexp.MustCompile(`\\u\{?([0-9a-fA-F]{4})\}?`).ReplaceAllString(pattern, `\x{$1}`)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return ""
	}
	return pattern
}

func checkType(kind any) error {
	known := []any{"object", "array", "string", "number", "integer", "boolean", "null"}
	kinds, isList := kind.([]any)
	if !isList && kind != nil {
		kinds = []any{kind}
	}
	for _, kind := range kinds {
		if name, _ := kind.(string); !slices.Contains(known, any(name)) {
			return fmt.Errorf("it has the type %.40q: choose among %v", fmt.Sprint(kind), known)
		}
	}
	return nil
}

// inPlace lists the schemas that apply to the very value that a node applies to.
func inPlace(node object) []object {
	return children(node, "allOf anyOf oneOf not if then else", "dependentSchemas dependencies")
}

func walk(node object, visit func(object)) {
	visit(node)
	for _, child := range append(inPlace(node), children(node,
		"items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames contentSchema",
		"properties patternProperties $defs definitions")...) {
		walk(child, visit)
	}
}

// children returns the schemas under some keywords: those that hold one or a list, and those that hold them by name.
func children(node object, direct, byName string) (found []object) {
	var values []any
	for keyword := range strings.FieldsSeq(direct) {
		list, _ := node[keyword].([]any)
		values = append(append(values, node[keyword]), list...)
	}
	for keyword := range strings.FieldsSeq(byName) {
		named, _ := node[keyword].(object)
		for _, value := range named {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if child, ok := value.(object); ok {
			found = append(found, child)
		}
	}
	return found
}

// circles finds a reference that leads back to itself without going into the
// value, which the validator would follow until the stack is full.
type circles struct {
	root, anchors object
	// isOpen holds each reference that was seen, and is true while it is being followed.
	isOpen map[string]bool
}

func (c circles) check(node object) error {
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		reference, ok := node[keyword].(string)
		if isOpen, seen := c.isOpen[reference]; !ok || seen && !isOpen {
			continue
		} else if isOpen {
			return fmt.Errorf("its reference %.100q stands for itself: put it under a property or an item", reference)
		}
		c.isOpen[reference] = true
		if err := c.check(c.follow(reference)); err != nil {
			return err
		}
		c.isOpen[reference] = false
	}
	for _, child := range inPlace(node) {
		if err := c.check(child); err != nil {
			return err
		}
	}
	return nil
}

// follow returns what a reference names, or nil.
func (c circles) follow(reference string) object {
	base, fragment, _ := strings.Cut(reference, "#")
	if base != "" {
		return nil // The validator refuses it.
	}
	fragment, _ = url.PathUnescape(fragment) // The validator refuses a malformed one.
	var at any = c.root
	if pointer, isPointer := strings.CutPrefix(fragment, "/"); isPointer {
		for step := range strings.SplitSeq(pointer, "/") {
			list, _ := at.([]any)
			named, _ := at.(object)
			at = named[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
			if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
				at = list[i]
			}
		}
	} else if fragment != "" {
		at = c.anchors[fragment]
	}
	node, _ := at.(object)
	return node
}
