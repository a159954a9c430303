// Package schema rewrites the JSON Schema of a foreign tool into a form that
// every provider accepts. One form serves them all, since a session may change
// its model but not its tools.
//
// The form may allow more than the original, whose server has the last word on
// an input. It has no references and no union at the top, each type is one
// word, each array has items, and only well-formed, well-known keywords are left.
package schema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/message"
)

const (
	// maxBytes is the size of the largest schema that [Fit] returns.
	maxBytes = 100 << 10
	// maxDepth bounds the nesting, and maxNodes the work on references that multiply.
	maxDepth = 40
	maxNodes = 10_000
	// maxRepeats is how often a schema is written out within itself.
	maxRepeats = 2
)

type object = map[string]any

var errTooLarge = fmt.Errorf("its schema is over %d KB, or nested too deeply", maxBytes>>10)

// Fit takes a schema as encoding/json decodes it, and leaves that unchanged.
// Its error is a clause about the tool.
func Fit(schema any) (string, Renamed, error) {
	switch schema.(type) {
	case nil, bool, object:
	default:
		return "", nil, errors.New("its schema is not a JSON object")
	}
	for _, references := range []int{12, 4, 2, 1} {
		f := &fitter{root: schema, maxReferences: references}
		top := f.top(f.fit(schema, 0))
		renamed := rename(top)
		data, err := message.Marshal(top)
		if errors.Is(f.err, errTooLarge) || len(data) > maxBytes {
			continue
		}
		if err = errors.Join(f.err, err); err != nil {
			return "", nil, err
		}
		return string(data), renamed, nil
	}
	return "", nil, errTooLarge
}

type fitter struct {
	root any
	// open are the references that are being written out. Past maxReferences of them, only a type is kept.
	open          []string
	maxReferences int
	nodes         int
	// err is the first fault, after which the results do not count.
	err error
}

func (f *fitter) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// top makes a fitted schema one object, since that is what an input is.
func (f *fitter) top(out object) object {
	if branches, ok := out["anyOf"].([]any); ok {
		delete(out, "anyOf")
		merge(out, f.flatten(branches))
	}
	if kind, ok := out["type"]; ok && kind != "object" {
		f.fail(fmt.Errorf("its input is of the type %v, and must be an object", kind))
	}
	if out["properties"] == nil {
		out["properties"] = object{}
	}
	out["type"] = "object"
	delete(out, "enum")
	return out
}

// flatten returns one object with the properties of every branch, which requires what all of them do.
func (f *fitter) flatten(branches []any) object {
	variants := map[string][]any{}
	var required [][]string
	for _, b := range branches {
		branch, _ := b.(object)
		if kind, ok := branch["type"]; ok && kind != "object" {
			continue
		}
		properties, _ := f.top(branch)["properties"].(object)
		for name, property := range properties {
			variants[name] = append(variants[name], property)
		}
		required = append(required, texts(branch["required"]))
	}
	if required == nil {
		f.fail(errors.New("no form of its input is an object"))
		return nil
	}
	properties := object{}
	for name, list := range variants {
		properties[name] = union(list)
	}
	out := object{"properties": properties}
	always := slices.Clone(required[0])
	var sets []string
	for _, names := range required {
		always = slices.DeleteFunc(always, func(name string) bool { return !slices.Contains(names, name) })
		sets = append(sets, "("+strings.Join(names, ", ")+")")
	}
	if len(always) > 0 {
		out["required"] = always
	}
	if sets = slices.Compact(sets); len(sets) > 1 {
		out["description"] = "Give one of these sets of parameters: " + strings.Join(sets, " or ") + "."
	}
	return out
}

// fit returns a new object, which the caller may change.
func (f *fitter) fit(schema any, depth int) object {
	if f.nodes++; f.nodes > maxNodes || depth > maxDepth {
		f.fail(errTooLarge)
	}
	in, _ := schema.(object)
	if f.err != nil || in == nil {
		return object{}
	}
	out := constraints(in)
	f.fitProperties(in, out, depth)
	f.fitItems(in, out, depth)
	kinds, isNullable := typesOf(in)
	if len(kinds) == 1 {
		out["type"] = kinds[0]
	}
	if reference, ok := in["$ref"].(string); ok {
		merge(out, f.follow(reference, depth))
	}
	for _, part := range list(in["allOf"]) {
		merge(out, f.fit(part, depth+1))
	}
	var branches []any
	for _, branch := range slices.Concat(list(in["anyOf"]), list(in["oneOf"])) {
		if b, _ := branch.(object); b["type"] == "null" {
			isNullable = true
		} else {
			branches = append(branches, f.fit(branch, depth+1))
		}
	}
	if branches == nil && len(kinds) > 1 {
		branches = split(out, kinds)
	}
	if branches != nil {
		merge(out, union(branches))
	}
	if isNullable {
		describe(out, "May be null.")
	}
	return complete(out)
}

func (f *fitter) fitProperties(in, out object, depth int) {
	required := texts(in["required"])
	if properties, ok := in["properties"].(object); ok {
		fitted := object{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if property, _ := properties[name].(object); property["required"] == true && !slices.Contains(required, name) { // As in draft 3.
				required = append(required, name)
			}
			if properties[name] != false {
				fitted[name] = f.fit(properties[name], depth+1)
			}
		}
		out["properties"] = fitted
	}
	if len(required) > 0 {
		out["required"] = required
	}
	switch more := in["additionalProperties"].(type) {
	case bool:
		if in["patternProperties"] == nil {
			out["additionalProperties"] = more
		}
	case object:
		out["additionalProperties"] = f.fit(more, depth+1)
	}
}

// fitItems turns a tuple into a list of any of its members.
func (f *fitter) fitItems(in, out object, depth int) {
	members := slices.Concat(list(in["prefixItems"]), list(in["items"]))
	if items, ok := in["items"].(object); ok {
		members = append(members, items)
	}
	for i, member := range members {
		members[i] = f.fit(member, depth+1)
	}
	if len(members) > 0 {
		out["items"] = union(members)
	}
}

// follow writes out the target of a reference. Where that would go on for ever, any value of its type will do.
func (f *fitter) follow(reference string, depth int) object {
	target, found := f.resolve(reference)
	if !found {
		f.fail(fmt.Errorf("its schema refers to %.100q, which is not part of it", reference))
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(f.open), func(open string) bool { return open == reference })
	if len(f.open)-len(others) >= maxRepeats || len(f.open) >= f.maxReferences {
		in, _ := target.(object)
		return f.fit(object{"type": in["type"], "description": in["description"]}, depth)
	}
	f.open = append(f.open, reference)
	defer func() { f.open = f.open[:len(f.open)-1] }()
	return f.fit(target, depth)
}

// resolve follows a JSON pointer. Nothing is ever fetched.
func (f *fitter) resolve(reference string) (target any, found bool) {
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return f.named(reference)
	}
	target = f.root
	for _, step := range steps[1:] {
		if members, isObject := target.(object); isObject {
			target, found = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		} else if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list(target)) {
			target, found = list(target)[i], true
		} else {
			found = false
		}
		if !found {
			return nil, false
		}
	}
	return target, true
}

// named finds the definition that a reference names by its anchor or its id.
func (f *fitter) named(reference string) (target any, found bool) {
	root, _ := f.root.(object)
	candidates := []any{root}
	for _, key := range []string{"$defs", "definitions"} {
		definitions, _ := root[key].(object)
		for _, name := range slices.Sorted(maps.Keys(definitions)) {
			candidates = append(candidates, definitions[name])
		}
	}
	for _, candidate := range candidates {
		schema, _ := candidate.(object)
		if anchor, ok := schema["$anchor"].(string); ok && "#"+anchor == reference || schema["$id"] == reference {
			return schema, true
		}
	}
	return nil, false
}
