package settings

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/rein/rein/internal/jsonc"
)

// A parser reads the values of one file. It walks the syntax tree rather than
// a decoded map, so that it knows each line and misses no repeated key.
type parser struct {
	file  File
	doc   *jsonc.Document
	specs []spec

	entries map[Key][]Entry
	// unbuilt holds the keys that rein does not act on. Their Value is an [unbuilt].
	unbuilt []Entry
	// offset and line are where the last entry was found. Values come in order.
	offset, line int
}

func parse(file File, doc *jsonc.Document, specs []spec) (*parser, error) {
	p := &parser{file: file, doc: doc, specs: specs, entries: map[Key][]Entry{}, line: 1}
	root, err := hujson.Parse(doc.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return p, p.object("", &root)
}

func (p *parser) fault(v *hujson.Value, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %s", p.file.Path, p.doc.Line(v.StartOffset), fmt.Sprintf(format, args...))
}

func (p *parser) entry(key Key, name string, value any, v *hujson.Value) Entry {
	p.line += bytes.Count(p.doc.JSON[p.offset:v.StartOffset], []byte("\n"))
	p.offset = v.StartOffset
	return Entry{Key: key, Name: name, Value: value, File: p.file, Line: p.line}
}

// object reads the members of the object at a dotted prefix.
func (p *parser) object(prefix string, v *hujson.Value) error {
	object, ok := v.Value.(*hujson.Object)
	if !ok && prefix == "" {
		return p.fault(v, "the settings must be an object in { }")
	} else if !ok {
		return p.fault(v, "%q must be an object in { }", strings.TrimSuffix(prefix, "."))
	}
	for i := range object.Members {
		member := &object.Members[i]
		name, _ := literal(&member.Name, '"')
		if member.Value.Value.Kind() == 'n' {
			continue
		}
		if err := p.member(prefix+name, &member.Value); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) member(path string, v *hujson.Value) error {
	if path == "disableAutoMode" { // Claude Code takes it at the top level too.
		path = string(DisableAuto)
	}
	for i := range p.specs {
		var err error
		switch key := string(p.specs[i].key); {
		case key == path:
			err = p.value(&p.specs[i], v)
		case strings.HasPrefix(key, path+"."):
			err = p.object(path+".", v)
		default:
			continue
		}
		if p.specs[i].cosmetic {
			return nil
		}
		return err
	}
	if meant := p.meant(path); meant != "" {
		return p.fault(v, "%q is not a setting, and to ignore it could drop a restriction: write %q", path, meant)
	}
	status := unbuiltKey(path)
	if status == notListed && slices.ContainsFunc([]string{"permissions.", "sandbox."}, func(s string) bool { return strings.HasPrefix(path, s) }) {
		status = tunes
	}
	if array, ok := v.Value.(*hujson.Array); status != notListed && (!ok || len(array.Elements) > 0) {
		p.unbuilt = append(p.unbuilt, p.entry(Key(path), "", status, v))
	}
	return nil
}

// meant returns the restricting key of which path is a near miss, or "".
func (p *parser) meant(path string) string {
	switch strings.ToLower(strings.TrimSpace(path)) {
	case "permission":
		return "permissions"
	case "deny", "permissions.denied", "permissions.denies", "permissions.denylist", "permissions.disallow", "permissions.disallowedtools":
		return string(Deny)
	}
	path = strings.TrimSpace(path)
	for _, spec := range p.specs {
		key := string(spec.key) + "."
		guards := strings.HasPrefix(key, "permissions.") || strings.HasPrefix(key, "sandbox.")
		if guards && len(key) > len(path) && strings.EqualFold(key[:len(path)+1], path+".") {
			return key[:len(path)]
		}
	}
	return ""
}

func (p *parser) value(spec *spec, v *hujson.Value) error {
	add := func(name string, value any, v *hujson.Value) {
		p.entries[spec.key] = append(p.entries[spec.key], p.entry(spec.key, name, value, v))
	}
	word, isText := literal(v, '"')
	switch spec.kind {
	case boolean:
		if kind := v.Value.Kind(); kind != 't' && kind != 'f' {
			return p.fault(v, "%q must be true or false, without quotes", spec.key)
		}
		add("", v.Value.Kind() == 't', v)
	case count:
		digits, _ := literal(v, '0')
		n, err := strconv.Atoi(digits)
		if err != nil || n < spec.least() {
			return p.fault(v, "%q must be a whole number from %d up, without quotes", spec.key, spec.least())
		}
		add("", n, v)
	case amount:
		digits, _ := literal(v, '0')
		n, err := strconv.ParseFloat(digits, 64)
		if err != nil || n <= 0 {
			return p.fault(v, "%q must be a number above zero, without quotes", spec.key)
		}
		add("", n, v)
	case text:
		if spec.choices != nil && !slices.Contains(spec.choices, word) {
			return p.fault(v, "%q must be one of: %s", spec.key, strings.Join(spec.choices, ", "))
		}
		if !isText {
			return p.fault(v, "%q must be a string in quotes", spec.key)
		}
		add("", word, v)
	case table:
		return p.table(spec, v, add)
	case members:
		return p.members(spec, v, add)
	case verbatim:
		add("", compact(v), v)
	case wholeList, list, records:
		if isText && spec.kind == wholeList {
			add("", word, v)
			return nil
		}
		return p.list(spec, v, add)
	}
	return nil
}

func (p *parser) list(spec *spec, v *hujson.Value, add func(string, any, *hujson.Value)) error {
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		return p.fault(v, "%q must be a list in [ ]", spec.key)
	}
	for i := range array.Elements {
		item := &array.Elements[i]
		if spec.kind == records {
			if item = item.Find("/" + spec.field); item == nil {
				return p.fault(&array.Elements[i], "each item of %q must be an object with a %q", spec.key, spec.field)
			}
		}
		word, ok := literal(item, '"')
		if !ok {
			return p.fault(item, "the items of %q must be strings in quotes", spec.key)
		}
		add("", word, item)
	}
	return nil
}

func (p *parser) table(spec *spec, v *hujson.Value, add func(string, any, *hujson.Value)) error {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return p.fault(v, "%q must be an object in { }", spec.key)
	}
	for i := range object.Members {
		name, _ := literal(&object.Members[i].Name, '"')
		value := &object.Members[i].Value
		word, ok := literal(value, value.Value.Kind())
		if !ok || name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(word, "\x00") {
			return p.fault(value, "%q in %q must have a plain name, and a string, number or boolean as its value", name, spec.key)
		}
		if value.Value.Kind() != 'n' {
			add(name, word, value)
		}
	}
	return nil
}

func (p *parser) members(spec *spec, v *hujson.Value, add func(string, any, *hujson.Value)) error {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return p.fault(v, "%q must be an object in { }", spec.key)
	}
	for i := range object.Members {
		name, _ := literal(&object.Members[i].Name, '"')
		if value := &object.Members[i].Value; value.Value.Kind() != 'n' {
			add(name, compact(value), value)
		}
	}
	return nil
}

// compact returns a value as JSON without white space.
func compact(v *hujson.Value) JSON {
	clone := v.Clone()
	clone.Minimize()
	return JSON(clone.Pack())
}

// literal returns the text of a scalar, if it is of the kind.
func literal(v *hujson.Value, kind hujson.Kind) (string, bool) {
	l, ok := v.Value.(hujson.Literal)
	if !ok || l.Kind() != kind {
		return "", false
	}
	return l.String(), true
}
