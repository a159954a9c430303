// Package plain makes text from a model, a tool or a file safe to print: a
// terminal shows what it returns, and obeys none of it.
package plain

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Text spells out every control character but tabs and line ends, and the
// marks that reorder text on screen.
func Text(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		case '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is [Text] on one line of at most so many cells.
func Line(text string, cells int) string {
	if len(text) <= cells && !strings.Contains(text, "  ") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return strings.TrimSpace(text) // As most are.
	}
	return Cut(strings.Join(strings.Fields(Text(fmt.Sprintf("%.*s", 8*cells, text))), " "), cells)
}

// Cut shortens a line that is already safe, so that it takes at most so many
// cells of a terminal.
func Cut(line string, cells int) string {
	used, end := 0, 0
	for i, r := range line {
		if used < cells {
			end = i // There is room for the ellipsis here.
		}
		if used++; width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
			used++
		}
		if used > cells {
			return line[:end] + "…"
		}
	}
	return line
}
