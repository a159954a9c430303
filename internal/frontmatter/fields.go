package frontmatter

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Fields are the top-level values of a header. Keys match in any case, and of
// two with one name the last counts. The zero value has none.
type Fields struct {
	// simple, unless nil, has every key, and the text of each value that needs no YAML.
	simple []simpleField
	all    func() map[string]field
}

type field struct {
	// node is nil if the value is not YAML.
	node *yaml.Node
	raw  string
	// text, unless empty, is a value that was read without YAML, and has no node.
	text string
}

func (f field) is(kind yaml.Kind) bool { return f.node != nil && f.node.Kind == kind }

func (f Fields) find(key string) (field, bool) {
	key = strings.ToLower(key)
	i := slices.IndexFunc(f.simple, func(s simpleField) bool { return s.key == key })
	switch {
	case f.all == nil || f.simple != nil && i < 0:
		return field{}, false
	case i >= 0 && f.simple[i].text != "":
		return f.simple[i].field, true
	}
	value, ok := f.all()[key]
	return value, ok
}

func (f Fields) get(key string) field {
	value, _ := f.find(key)
	return value
}

// Has reports whether the key is there, even with no value.
func (f Fields) Has(key string) bool {
	_, ok := f.find(key)
	return ok
}

// Text returns a value as text. Anything but a YAML scalar comes as it was written.
func (f Fields) Text(key string) string {
	switch value := f.get(key); {
	case value.text != "":
		return strings.TrimSpace(value.text)
	case !value.is(yaml.ScalarNode):
		return value.raw
	case value.node.Tag == "!!null":
		return ""
	case value.node.Value == "" && value.node.Style&yaml.TaggedStyle != 0: // YAML takes !name for a tag.
		return value.raw
	default:
		return strings.TrimSpace(value.node.Value)
	}
}

// Prose is [Fields.Text] for a sentence, in which "fix #12" holds no comment.
func (f Fields) Prose(key string) string {
	text, value := f.Text(key), f.get(key)
	rest, cut := strings.CutPrefix(value.raw, text)
	if rest, isComment := strings.CutPrefix(strings.TrimLeft(rest, " \t"), "#"); cut && isComment && rest != "" && rest[0] != ' ' {
		return value.raw
	}
	return text
}

// Bool reads true, yes, on, 1 and their opposites. Anything else is the fallback.
func (f Fields) Bool(key string, fallback bool) bool {
	if value, ok := ParseBool(f.Text(key)); ok {
		return value
	}
	return fallback
}

// ParseBool reads a text as [Fields.Bool] does.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// List returns the items of a list, or of a text with commas. It splits nothing
// inside brackets, braces or parentheses.
func (f Fields) List(key string) []string { return f.items(key, ",\n") }

// Words is [Fields.List] for items that spaces may separate too, such as tools.
func (f Fields) Words(key string) []string { return f.items(key, ",\n \t") }

func (f Fields) items(key, separators string) []string {
	var items []string
	if value := f.get(key); value.is(yaml.SequenceNode) && allPlain(value.node.Content) {
		for _, node := range value.node.Content {
			if node = resolved(node); node.Tag != "!!null" {
				items = append(items, split(node.Value, separators)...)
			}
		}
		return items
	}
	text := f.Text(key)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, " #")
		items = append(items, split(strings.TrimPrefix(strings.TrimSpace(line), "- "), separators)...)
	}
	return items
}

// allPlain is false if YAML has made a map or a tag of an item such as {a,b} or !x.
func allPlain(nodes []*yaml.Node) bool {
	for _, node := range nodes {
		if resolved(node).Kind != yaml.ScalarNode || node.Style&yaml.TaggedStyle != 0 {
			return false
		}
	}
	return true
}

func split(text, separators string) []string {
	var items []string
	depth, start := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth == 0 && strings.IndexByte(separators, text[i]) >= 0:
			if item := strings.Trim(text[start:i], " \t\n\"'“”‘’`"); item != "" {
				items = append(items, item)
			}
			start = i + 1
		case strings.IndexByte("([{", text[i]) >= 0:
			depth++
		case strings.IndexByte(")]}", text[i]) >= 0:
			depth = max(depth-1, 0)
		}
	}
	return items
}

// Decode stores a structured value in target, which it leaves alone if the key is missing.
func (f Fields) Decode(key string, target any) error {
	switch value := f.get(key); {
	case !f.Has(key):
		return nil
	case value.text != "":
		return (&yaml.Node{Kind: yaml.ScalarNode, Value: value.text}).Decode(target)
	case value.node == nil:
		return fmt.Errorf("the value of %s is not valid YAML", key)
	default:
		return value.node.Decode(target)
	}
}
