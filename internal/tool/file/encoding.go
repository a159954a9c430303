package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rein/rein/internal/clip"
)

// sniffBytes is how much of a file decides what kind of file it is.
const sniffBytes = 8 << 10

// A charset is the way in which a file stores its text.
type charset struct {
	bom string
	// utf16 is nil for UTF-8, and for whatever else agrees with ASCII.
	utf16 encoding.Encoding
}

func charsetOf(data []byte) charset {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, c := range []charset{{"\xef\xbb\xbf", nil}, {"\xff\xfe", little}, {"\xfe\xff", big}} {
		if bytes.HasPrefix(data, []byte(c.bom)) {
			return c
		}
	}
	// Without a mark, UTF-16 shows in the zero half of every ASCII character.
	head := data[:min(len(data), sniffBytes)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch most := max(2, len(head)/3); {
	case zeros[1] > most && zeros[0] <= zeros[1]/16:
		return charset{utf16: little}
	case zeros[0] > most && zeros[1] <= zeros[0]/16:
		return charset{utf16: big}
	}
	return charset{}
}

// reader turns the bytes after the mark into text.
func (c charset) reader(r io.Reader) io.Reader {
	if c.utf16 == nil {
		return r
	}
	return transform.NewReader(r, c.utf16.NewDecoder())
}

// decode returns the text of a file. Bytes that are not UTF-8 stay as they are.
func (c charset) decode(data []byte) string {
	data = data[len(c.bom):]
	if c.utf16 != nil {
		data, _ = c.utf16.NewDecoder().Bytes(data) // What it cannot decode it replaces.
	}
	return string(data)
}

func (c charset) encode(text string) []byte {
	if c.utf16 != nil {
		text, _ = c.utf16.NewEncoder().String(text) // UTF-16 has every character.
	}
	return append([]byte(c.bom), text...)
}

// decodeExactly is for text that will be encoded again.
func decodeExactly(data []byte) (string, charset, error) {
	c := charsetOf(data)
	text := c.decode(data)
	if c.utf16 != nil && !bytes.Equal(c.encode(text), data) {
		return "", c, errors.New("its UTF-16 is damaged, and would not survive an edit; convert it with iconv first")
	}
	return text, c, nil
}

// isBinary judges by the start of a file. A few odd bytes do not make text
// binary, unless the name suggests it too.
func isBinary(path string, data []byte) bool {
	head := charsetOf(data).decode(data[:min(len(data), sniffBytes)])
	controls := 0
	for _, b := range []byte(head) {
		if b < '\a' || b > '\r' && b < ' ' && b != '\x1b' {
			controls++
		}
	}
	// The cut may have split the last character.
	invalid := !utf8.ValidString(clip.Head(head, sniffBytes-utf8.UTFMax))
	return controls > 2 && controls*10 > len(head) ||
		invalid && strings.Contains(head, "\x00") ||
		(invalid || controls > 0) && hasBinaryName(path)
}

func hasBinaryName(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".7z", ".a", ".bin", ".bmp", ".bz2", ".class", ".db", ".dll", ".docx", ".dylib", ".exe", ".gif", ".gz", ".ico",
		".jar", ".jpeg", ".jpg", ".mp3", ".mp4", ".o", ".pdf", ".png", ".pptx", ".pyc", ".so", ".sqlite", ".tar",
		".ttf", ".wasm", ".webp", ".woff", ".woff2", ".xlsx", ".xz", ".zip", ".zst":
		return true
	}
	return false
}

// isLegacy reports whether text is in an encoding of single bytes, rather than
// UTF-8 with a stray byte or two.
func isLegacy(text string) bool {
	if utf8.ValidString(text) {
		return false
	}
	balance := 0
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if size > 1 {
			balance--
		} else if r == utf8.RuneError {
			balance++
		}
		text = text[size:]
	}
	return balance > 0
}

// legacyRune is the character that stands for a byte that is not UTF-8: that of
// Windows-1252, or of Latin-1 in the five places where that has none.
func legacyRune(b byte) rune {
	if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return rune(b)
}

// toLegacy is the inverse of legacyRune.
func toLegacy(text string) (string, error) {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			if b = byte(r); legacyRune(b) != r {
				return "", fmt.Errorf("the file is not UTF-8, and read as Windows-1252 it has no %q; use an escape, or convert the file with iconv", r)
			}
		}
		out = append(out, b)
	}
	return string(out), nil
}
