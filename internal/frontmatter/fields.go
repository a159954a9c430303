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
	// Fault, unless nil, says why a text that seems to have a header has none.
	Fault error

	entries []entry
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
func (f Fields) Text(key string) string { return f.get(key).String() }

// String leaves out the curly quotes around a value, which YAML takes for part of it.
func (f field) String() string {
	text := f.scalar()
	for _, pair := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		rest, opens := strings.CutPrefix(text, pair[0])
		if inside, after, closed := strings.Cut(rest, pair[1]); opens && closed && after == "" {
			return inside
		}
	}
	return text
}

func (f field) scalar() string {
	switch {
	case f.text != "":
		return strings.TrimSpace(f.text)
	case !f.is(yaml.ScalarNode):
		return f.raw
	case f.node.Tag == "!!null":
		return ""
	case f.node.Value == "" && f.node.Style&yaml.TaggedStyle != 0: // YAML takes !name for a tag.
		return f.raw
	default:
		return strings.TrimSpace(f.node.Value)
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
func (f Fields) List(key string) []string { return f.get(key).items(",\n") }

// Words is [Fields.List] for items that spaces may separate too, such as tools.
func (f Fields) Words(key string) []string { return f.get(key).items(wordSeparators) }

const wordSeparators = ",\n \t"

// Denied returns the words of disallowed-tools. So that no restriction is lost,
// it takes every spelling of that key, and every time that it is written.
func (f Fields) Denied() []string {
	words := slices.Concat(f.Words("disallowedTools"), f.Words("disallowed-tools"))
	for _, e := range f.entries {
		if strings.NewReplacer("-", "", "_", "").Replace(e.key) != "disallowedtools" {
			continue
		}
		for _, word := range e.alone().items(wordSeparators) {
			if isAlias := len(word) > 1 && word[0] == '*'; !isAlias && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

func (f field) items(separators string) []string {
	var items []string
	if f.is(yaml.SequenceNode) && allPlain(f.node.Content) {
		for _, node := range f.node.Content {
			if node = resolved(node); node.Tag != "!!null" {
				items = append(items, split(node.Value, separators)...)
			}
		}
		return items
	}
	text := f.String()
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
