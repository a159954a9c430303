package textfile

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzAStreamDecodesAsAWholeTextDoes(f *testing.F) {
	for _, seed := range []string{"", "a", "\uFEFFcafé", "\xff\xfea\x00\n\x00", "\xfe\xff\x00a\xd8", "a\ncaf\xe9", "a\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if isText := utf8.Valid(text) && !bytes.Contains(text, []byte{0}); isText == errors.Is(err, errEncoding) {
			t.Errorf("%q gives %q and %v", data, text, err)
		}
		if streamed, _ := io.ReadAll(NewReader(iotest.OneByteReader(bytes.NewReader(data)))); !bytes.Equal(streamed, text) {
			t.Errorf("%q is %q whole, and %q as a stream", data, text, streamed)
		}
	})
}
