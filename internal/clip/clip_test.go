package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryCutFitsAndFallsBetweenCharacters(t *testing.T) {
	const text, note = "aé世🙂b🙂世é", "[…]"
	for limit := range len(text) + 2 {
		head, tail, short, middle := Head(text, limit), Tail(text, limit), Short(text, limit), Middle(text, limit, note)
		for _, got := range []string{head, tail, short, middle} {
			if !utf8.ValidString(got) || len(got) > limit && got != ellipsis && got != note || (got == text) != (limit >= len(text)) {
				t.Errorf("with %d bytes: %q", limit, got)
			}
		}
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || min(len(head), len(tail)) <= limit-utf8.UTFMax {
			t.Errorf("with %d bytes the ends are %q and %q", limit, head, tail)
		}
	}
	if got := Short(text, 9) + " " + Middle(text, 11, note); got != "aé世… aé[…]é" {
		t.Errorf("got %q", got)
	}
}
