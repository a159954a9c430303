package frontmatter

import (
	"slices"
	"strings"
	"unicode"
)

// YAML costs more than opening the file does, and a session may start by reading
// a thousand headers. So the values that can mean only one thing are read here,
// and YAML is asked only when another is wanted.

type simpleField struct {
	key string
	field
}

// simpleFields returns nil if YAML might find other keys than the entries have.
func simpleFields(header string, entries []entry) []simpleField {
	const maxKeys = 64 // They are searched one by one.
	if len(entries) == 0 || len(entries) > maxKeys || strings.Contains(header, "<example>") || strings.ContainsFunc(header, isUnusual) {
		return nil
	}
	keyed := false
	for line := range strings.Lines(header) {
		_, _, isKey := cutKey(line)
		_, afterColon, _ := strings.Cut(line, ":")
		isKey = isKey && strings.TrimSpace(afterColon[:min(1, len(afterColon))]) == ""
		if keyed = keyed || isKey; !isKey && line != "\n" && (!keyed || line[0] != ' ') {
			return nil
		}
	}
	fields := make([]simpleField, 0, len(entries))
	for _, e := range entries {
		if slices.ContainsFunc(fields, func(s simpleField) bool { return s.key == e.key }) {
			return nil
		}
		f := field{raw: e.raw()}
		if text, ok := simpleText(f.raw); ok && f.raw == e.lines[0] {
			f.text = text
		}
		fields = append(fields, simpleField{e.key, f})
	}
	return fields
}

func isUnusual(r rune) bool {
	return (r < ' ' || r > '~') && r != '\n' && (!unicode.IsPrint(r) || r == unicode.ReplacementChar)
}

// simpleText reads a line that is quoted and has no escape, or that starts with
// a letter and has nothing that YAML reads as a key, a comment or null.
func simpleText(raw string) (string, bool) {
	if len(raw) > 1 && raw[0] == '"' && strings.IndexAny(raw[1:], `"\`) == len(raw)-2 && raw[len(raw)-1] == '"' {
		return raw[1 : len(raw)-1], true
	}
	startsWithLetter := raw != "" && (raw[0] > unicode.MaxASCII || unicode.IsLetter(rune(raw[0])))
	return raw, startsWithLetter && !strings.Contains(raw, ": ") && !strings.HasSuffix(raw, ":") && !strings.Contains(raw, " #") && !strings.EqualFold(raw, "null")
}
