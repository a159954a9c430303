// Package textfile reads the files that people write, and is the one place where
// their bytes become text. Text is UTF-8, or what a byte order mark says it is.
// No other encoding is guessed at.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// errEncoding marks the errors of [Decode].
var errEncoding = errors.New("save it as UTF-8")

// NewReader returns a stream without its byte order mark, and UTF-16 as UTF-8.
// Other bytes pass unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for a whole text. If the result is not UTF-8 or holds a
// NUL, it comes with an error that names the line, so that a caller may [Salvage] it.
func Decode(data []byte) ([]byte, error) {
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(text) { // Nearly every text is spared the copy.
		text, _ = io.ReadAll(NewReader(bytes.NewReader(data))) // Neither the source nor the decoder fails.
		if _, valid, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
			return text, fmt.Errorf("line %d is in an encoding other than UTF-8, such as Windows-1252: %w", line(text, valid), errEncoding)
		}
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return text, fmt.Errorf("line %d holds NUL bytes, as UTF-16 without a byte order mark does: %w", line(text, i), errEncoding)
	}
	return text, nil
}

func line(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// Salvage makes prose of what [Decode] found fault with: NULs go, and U+FFFD
// stands for the bytes that are not UTF-8.
func Salvage(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}

// Unix ends every line with LF, whether it ended with CRLF or with CR.
func Unix(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
