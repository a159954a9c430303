package plain

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzNothingIsObeyed(f *testing.F) {
	f.Add("a\x1b[2J\r\n\u202e\xc2\x9b\xff 世界", uint8(9))
	f.Fuzz(func(t *testing.T, text string, cells uint8) {
		obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' }
		if got := Text(text); strings.ContainsFunc(got, obeyed) || !utf8.ValidString(got) || Text(got) != got {
			t.Errorf("Text gives %q", got)
		}
		if got := Line(text, int(cells)+1); strings.ContainsFunc(got, unicode.IsControl) || utf8.RuneCountInString(got) > int(cells)+1 {
			t.Errorf("Line gives %q", got)
		}
	})
}
