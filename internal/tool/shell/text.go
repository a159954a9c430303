package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rein/rein/internal/phrase"
)

// maxExcerptChars is how much of each end of a long output the model sees.
const maxExcerptChars = 5000

const excerptStart, excerptEnd = "<persisted-output>\n", "\n</persisted-output>"

// excerpt shows both ends of a long output, and says where the rest is.
func excerpt(out captured, chars int) string {
	head, tail := firstChars(out.head, chars), lastChars(out.tail, chars)
	omitted := out.total - int64(len(head)+len(tail))
	return fmt.Sprintf(excerptStart+"The output is too long to show (%s). %s\n\n%s\n\n... [%d bytes truncated] ...\n\n%s"+excerptEnd,
		phrase.Size(out.total), whereSaved(out), trim(toText(head)), omitted, trim(toText(tail)))
}

func whereSaved(out captured) string {
	switch {
	case out.path == "":
		return fmt.Sprintf("It could not be saved (%v).", out.err)
	case out.err != nil:
		return fmt.Sprintf("Only its first %s could be saved (%v), in: %s", phrase.Size(out.saved), out.err, out.path)
	case out.saved < out.total:
		return fmt.Sprintf("Its first %s and its end are saved in: %s", phrase.Size(out.saved), out.path)
	}
	return "Read or search all of it in: " + out.path
}

// firstChars returns the first n characters. An invalid byte counts as one.
func firstChars(p []byte, n int) []byte {
	end := 0
	for ; n > 0 && end < len(p); n-- {
		_, size := utf8.DecodeRune(p[end:])
		end += size
	}
	return p[:end]
}

func lastChars(p []byte, n int) []byte {
	start := len(p)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRune(p[:start])
		start -= size
	}
	return p[start:]
}

// toText makes any bytes valid UTF-8, and shows NUL, which some stores refuse,
// as its symbol.
func toText(p []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(p), "\uFFFD"), "\x00", "␀")
}

// trim drops blank lines at the start, but not the first line's indentation,
// and all space at the end.
func trim(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	blank := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:blank], '\n')+1:]
}

// oneLine shortens text to one line of at most about limit characters.
func oneLine(text string, limit int) string {
	text = strings.TrimSpace(text)
	short := fmt.Sprintf("%.*s", limit, text)
	if len(short) < len(text) {
		short += "…"
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return '↵'
		case unicode.IsControl(r):
			return ' '
		}
		return r
	}, short)
}
