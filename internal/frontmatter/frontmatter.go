// Package frontmatter reads the header of a Markdown file. Headers are meant to
// be YAML, but many real ones are not, so a value that YAML refuses is taken as
// it was written, and costs none of the others.
package frontmatter

import (
	"errors"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/rein/rein/internal/textfile"
)

// maxHeaderBytes is how far the closing line is looked for.
const maxHeaderBytes = 64 << 10

// These are the values of [Fields.Fault].
var (
	ErrUnclosed = errors.New("its header is never closed, or is longer than 64 KiB: end it with a line of ---")
	ErrLate     = errors.New("its header is not at the top, so it counts as text: remove what stands before the first ---")
)

// Parse splits a text into its header's fields and its body, with LF line ends.
// A text whose opening rule is never closed, or encloses only prose, is all body.
func Parse(text string) (fields Fields, body string) {
	text = textfile.Unix(text)
	header, body, ok := cut(text)
	if !ok {
		return Fields{Fault: faultOf(text)}, text
	}
	header = dedent(strings.ReplaceAll(header, "\u00a0", " ")) // Text copied from a web page has these for spaces.
	entries := splitEntries(header)
	fields = Fields{entries: entries, simple: simpleFields(header, entries), all: sync.OnceValue(func() map[string]field { return allFields(header, entries) })}
	if len(entries) == 0 && len(fields.all()) == 0 && strings.TrimSpace(header) != "" {
		return Fields{}, text
	}
	return fields, body
}

// allFields asks YAML about the header, and if it refuses that, about each entry.
func allFields(header string, entries []entry) map[string]field {
	byKey := map[string]field{}
	nodes, valid := mapping(header)
	for _, e := range entries {
		f := field{raw: e.raw()}
		if !valid {
			f = e.alone()
		}
		byKey[e.key] = f
	}
	for key, node := range nodes {
		byKey[key] = field{node: node, raw: byKey[key].raw}
	}
	return byKey
}

// cut finds the text between two rules at the top.
func cut(text string) (header, body string, ok bool) {
	first, rest, _ := strings.Cut(strings.TrimLeftFunc(text, unicode.IsSpace), "\n")
	if next, _, _ := strings.Cut(strings.TrimSpace(rest), "\n"); !opens(first, next) {
		return "", "", false
	}
	size := 0
	for line := range strings.Lines(rest) {
		if after := rest[size+len(line):]; closes(line, first, after) {
			return rest[:size], after, true
		}
		if size += len(line); size > maxHeaderBytes {
			break
		}
	}
	return "", "", false
}

// opens reports whether a line can start a header. A longer rule is most often
// that of a banner, so it needs a key in lower case to follow.
func opens(line, next string) bool {
	return strings.TrimSpace(line) == "---" || isRule(line) && startsWithKey(next)
}

// startsWithKey is false for a sentence, which would start with a capital.
func startsWithKey(line string) bool {
	key, _, isKey := cutKey(line)
	return isKey && key[0] == line[0]
}

// closes reports whether a line ends the header. An indented rule may be part of
// a value, so it does that only if prose follows at the margin.
func closes(line, opening, after string) bool {
	rule := strings.TrimSpace(line)
	if rule != "---" && rule != strings.TrimSpace(opening) {
		return false
	}
	if line[0] == '-' {
		return true
	}
	next, _, _ := strings.Cut(strings.TrimLeft(after, "\n"), "\n")
	_, _, isKey := cutKey(next)
	return next != "" && !isKey && !isRule(next) && strings.TrimLeftFunc(next, unicode.IsSpace) == next
}

// faultOf says why a text in which cut has found no header looks as if it had one.
func faultOf(text string) error {
	const nearTop = 8
	lines, previous := 0, ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		switch _, _, isKey := cutKey(line); {
		case lines == 1 && isKey && opens(previous, line):
			return ErrUnclosed
		case isRule(previous) && startsWithKey(line):
			return ErrLate
		case lines == nearTop, lines > 0 && strings.HasPrefix(line, "```"): // A block within the text holds an example.
			return nil
		}
		lines, previous = lines+1, line
	}
	return nil
}

// dedent moves a header to the margin if every line of it is indented like the first.
func dedent(header string) string {
	first := strings.TrimLeft(header, "\n")
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	if indent == "" {
		return header
	}
	var moved strings.Builder
	for line := range strings.Lines(header) {
		rest, indented := strings.CutPrefix(line, indent)
		if !indented && strings.TrimSpace(line) != "" {
			return header
		}
		moved.WriteString(rest)
	}
	return moved.String()
}

func isRule(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "---") && strings.Trim(line, "-") == ""
}

// mapping parses YAML without decoding it, so that a repeated key is no error.
func mapping(text string) (nodes map[string]*yaml.Node, valid bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	nodes = map[string]*yaml.Node{}
	for pairs := document.Content[0].Content; len(pairs) >= 2; pairs = pairs[2:] {
		nodes[strings.ToLower(pairs[0].Value)] = resolved(pairs[1])
	}
	return nodes, true
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// An entry is a top-level key, and the lines from its colon to the next key.
type entry struct {
	key   string
	lines []string
}

func (e entry) raw() string { return strings.TrimSpace(strings.Join(e.lines, "\n")) }

// alone asks YAML about the entry without the others.
func (e entry) alone() field {
	nodes, _ := mapping("key: " + strings.Join(e.lines, "\n"))
	return field{node: nodes["key"], raw: e.raw()}
}

func splitEntries(header string) []entry {
	entries := make([]entry, 0, 8)
	// Descriptions hold <example> blocks, whose "user:" lines are not keys.
	examples := strings.Count(header, "</example>")
	inExample := false
	for line := range strings.SplitSeq(header, "\n") {
		key, value, isKey := cutKey(line)
		switch {
		case isKey && !inExample:
			entries = append(entries, entry{key, []string{value}})
		case len(entries) > 0 && (inExample || !strings.HasPrefix(line, "#")):
			last, bare := &entries[len(entries)-1], strings.TrimLeft(line, "\t")
			last.lines = append(last.lines, strings.Repeat("  ", len(line)-len(bare))+bare)
		}
		if !strings.Contains(line, "example>") {
			continue
		}
		examples -= strings.Count(line, "</example>")
		if opens, closes := strings.LastIndex(line, "<example>"), strings.LastIndex(line, "</example>"); opens != closes {
			inExample = opens > closes && examples > 0
		}
	}
	return entries
}

func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = strings.ToLower(strings.TrimRight(key, " \t"))
	ok = ok && key != "" && key[0] != '-' && !strings.ContainsFunc(key, isNotOfKey) && !strings.HasPrefix(value, "//")
	return key, strings.TrimSpace(value), ok
}

func isNotOfKey(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
