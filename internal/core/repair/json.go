package repair

import (
	"encoding/json"
	"fmt"
	"strings"
)

// maxNesting is how deep a value that is mended may be.
const maxNesting = 64

// mendInput returns the object that a call's whole input stands for.
func mendInput(text string) (json.RawMessage, bool) {
	value, rest, ok := looseValue(unfence(text))
	var inner string
	if ok && json.Unmarshal(value, &inner) == nil { // It was encoded twice.
		value, rest, ok = looseValue(inner)
	}
	return value, ok && value[0] == '{' && strings.Trim(rest, "} \t\r\n") == ""
}

// unfence returns what a code fence holds, if that is all of a text.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	first, rest, _ := strings.Cut(text, "\n")
	if inner, closed := strings.CutSuffix(rest, "```"); closed && strings.HasPrefix(first, "```") {
		return strings.TrimSpace(inner)
	}
	return text
}

// looseValue reads the value at the start of a text, and returns it as valid JSON. It takes
// single quotes, bare keys, Python's constants, a comma too many, raw line breaks and stray
// backslashes in strings, and brackets left open at the end. It never closes a string, or
// takes a number at the end: those may have been cut short.
func looseValue(text string) (value json.RawMessage, rest string, ok bool) {
	p := looseParser{rest: text}
	if !p.value(0) || !json.Valid(p.out) {
		return nil, text, false
	}
	return p.out, p.rest, true
}

type looseParser struct {
	rest string
	out  []byte
}

// eat skips white space, and then a prefix if it is there.
func (p *looseParser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \t\r\n"), prefix)
	return found
}

func (p *looseParser) value(depth int) bool {
	switch {
	case depth > maxNesting:
		return false
	case p.eat("{"):
		return p.items('{', '}', func() bool { return p.key() && p.value(depth+1) })
	case p.eat("["):
		return p.items('[', ']', func() bool { return p.value(depth + 1) })
	case p.eat(`"`):
		return p.text('"')
	case p.eat("'"):
		return p.text('\'')
	}
	word := p.word()
	if constant, ok := map[string]string{"True": "true", "False": "false", "None": "null"}[word]; ok {
		word = constant
	}
	p.out = append(p.out, word...)
	return word != "" && p.rest != ""
}

func (p *looseParser) items(opening, closing byte, item func() bool) bool {
	p.out = append(p.out, opening)
	for count := 0; !p.eat(string(closing)); count++ {
		if count > 0 {
			if p.rest == "" {
				break
			}
			if !p.eat(",") {
				return false
			}
			if p.eat(string(closing)) {
				break
			}
			p.out = append(p.out, ',')
		}
		if !item() {
			return false
		}
	}
	p.out = append(p.out, closing)
	return true
}

func (p *looseParser) key() (ok bool) {
	switch {
	case p.eat(`"`):
		ok = p.text('"')
	case p.eat("'"):
		ok = p.text('\'')
	default:
		word := p.word()
		p.out, ok = fmt.Appendf(p.out, "%q", word), word != ""
	}
	p.out = append(p.out, ':')
	return ok && p.eat(":")
}

func (p *looseParser) word() string {
	rest := strings.TrimLeft(p.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.")
	word := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return word
}

// text reads the rest of a string.
func (p *looseParser) text(quote byte) bool {
	p.out = append(p.out, '"')
	for i := 0; i < len(p.rest); i++ {
		switch c, next := p.rest[i], p.rest[i+1:]; {
		case c == quote:
			p.out, p.rest = append(p.out, '"'), next
			return true
		case c == '\\' && strings.HasPrefix(next, "'"):
			p.out, i = append(p.out, '\''), i+1
		case c == '\\' && startsEscape(next):
			p.out, i = append(p.out, c, next[0]), i+1
		case c == '\\' || c == '"':
			p.out = append(p.out, '\\', c)
		case c < ' ':
			p.out = fmt.Appendf(p.out, `\u%04x`, c)
		default:
			p.out = append(p.out, c)
		}
	}
	return false
}

func startsEscape(text string) bool {
	if digits, ok := strings.CutPrefix(text, "u"); ok {
		return len(digits) >= 4 && strings.Trim(digits[:4], "0123456789abcdefABCDEF") == ""
	}
	return text != "" && strings.ContainsAny(text[:1], `"\/bfnrt`)
}
