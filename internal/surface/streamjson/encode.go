// Package streamjson speaks Claude Code's stream-json, which the Agent SDKs use.
package streamjson

import (
	"fmt"
	"strings"

	"github.com/rein/rein/internal/message"
)

// Encode returns a message as one line, with its line end.
func Encode(m any) ([]byte, error) {
	line, err := message.Marshal(m)
	return append(escapeControls(line), '\n'), err
}

// escapeControls escapes the control characters that JSON allows but some
// terminals and line splitters act on.
func escapeControls(line []byte) []byte {
	isControl := func(r rune) bool { return 0x7f <= r && r <= 0x9f }
	if !strings.ContainsFunc(string(line), isControl) {
		return line
	}
	var out []byte
	for _, r := range string(line) {
		if isControl(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out
}
