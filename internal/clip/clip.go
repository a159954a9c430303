// Package clip shortens text to a number of bytes, and never splits a character.
// To fit text to the cells of a terminal, see package plain.
package clip

import "unicode/utf8"

const ellipsis = "…"

// Head returns as much of the start of a text as fits in limit bytes.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit, 0)
	for back := 1; back < utf8.UTFMax && end > 0 && !utf8.RuneStart(text[end]); back++ {
		end--
	}
	return text[:end]
}

// Tail returns as much of the end of a text as fits in limit bytes.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := len(text) - max(limit, 0)
	for on := 1; on < utf8.UTFMax && start < len(text) && !utf8.RuneStart(text[start]); on++ {
		start++
	}
	return text[start:]
}

// Short fits a text in limit bytes, of which the last are an ellipsis if any is left out.
func Short(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Head(text, limit-len(ellipsis)) + ellipsis
}

// Middle fits a text in limit bytes by putting a note in place of its middle.
// The note stays whole even if it does not fit.
func Middle(text string, limit int, note string) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(note)) / 2
	return Head(text, half) + note + Tail(text, half)
}
