package powershell

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Fill replaces each ${NAME} of a command that has a value. A value is escaped as
// its place needs, so that a folder's name stays one word and runs nothing,
// whatever it holds; where that cannot be promised, ${NAME} stays. What is put in
// passes through finish last.
func Fill(command string, values map[string]string, finish func(string) string) string {
	// Each place gets a variable of its own, so that the parser tells which of them PowerShell would expand.
	places, count := regexp.MustCompile(`\$\{\w+\}`), 0
	probe := func() string {
		count++
		return fmt.Sprint("rein place ", count)
	}
	expanded := map[string]bool{}
	for _, name := range parse(places.ReplaceAllStringFunc(command, func(string) string { return "${" + probe() + "}" }), 0).variables {
		expanded[name] = true
	}
	count = 0
	return places.ReplaceAllStringFunc(command, func(written string) string {
		value, known := values[strings.Trim(written, "${}")]
		switch isExpanded := expanded[probe()]; {
		case known && isExpanded:
			return finish(withBackticks(value))
		// The text may be a comment, or be handed to another shell.
		case !known || strings.ContainsAny(value, "$`;&|<>\r\n") || strings.ContainsFunc(value, isDoubleQuote):
			return written
		}
		return finish(withQuotesDoubled(value))
	})
}

// withBackticks escapes a text for a bare word, or for double quotes.
func withBackticks(text string) string {
	var b strings.Builder
	for _, r := range text {
		if !isName(r) && !unicode.IsMark(r) && !strings.ContainsRune(`/\.-:`, r) {
			b.WriteByte('`')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// withQuotesDoubled escapes a text for single quotes.
func withQuotesDoubled(text string) string {
	var b strings.Builder
	for _, r := range text {
		if b.WriteRune(r); isSingleQuote(r) {
			b.WriteRune(r)
		}
	}
	return b.String()
}
