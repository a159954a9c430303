package skill

import (
	"strconv"
	"strings"
	"unicode"
)

// arguments fills the placeholders of one use of a skill.
type arguments struct {
	raw   string
	words []string
	// names are those that the header gives to the words, in order.
	names []string
	// used is true once a placeholder has been filled.
	used bool
}

func newArguments(raw string, names []string) *arguments {
	return &arguments{raw: raw, words: splitWords(raw), names: names}
}

// substitute goes over the text once, so that a value is never read as a
// placeholder. It is false if the result would pass limit bytes.
func (a *arguments) substitute(text string, limit int) (string, bool) {
	var out strings.Builder
	for out.Len() <= limit {
		before, after, found := strings.Cut(text, "$")
		if !found {
			out.WriteString(text)
			return out.String(), out.Len() <= limit
		}
		size, value, known := a.placeholder(after)
		switch unescaped, escaped := strings.CutSuffix(before, `\`); {
		case size > 0 && escaped:
			before, value = unescaped, "$"+after[:size]
		case known:
			a.used = true
		default:
			value = "$" + after[:size]
		}
		out.WriteString(before)
		out.WriteString(value)
		text = after[size:]
	}
	return "", false
}

// escape keeps [arguments.substitute] from changing a text, such as a path with $1 in it.
func (a *arguments) escape(text string) string {
	pieces := strings.Split(text, "$")
	for i, after := range pieces[1:] {
		if size, _, _ := a.placeholder(after); size > 0 {
			pieces[i] += `\`
		}
	}
	return strings.Join(pieces, "$")
}

// placeholder reads what follows a dollar sign. Its size is zero if that is no
// placeholder, and known is false also for a position that has no word.
func (a *arguments) placeholder(text string) (size int, value string, known bool) {
	if rest, ok := strings.CutPrefix(text, "ARGUMENTS"); ok {
		if index, opens := strings.CutPrefix(rest, "["); opens {
			if n := digits(index); n > 0 && strings.HasPrefix(index[n:], "]") {
				value, known = a.at(index[:n])
				return len("ARGUMENTS[]") + n, value, known
			}
		}
		return len("ARGUMENTS"), a.raw, true
	}
	if n := digits(text); n > 0 && endsWord(text[n:]) {
		value, known = a.at(text[:n])
		return n, value, known
	}
	for i, name := range a.names {
		if rest, ok := strings.CutPrefix(text, name); ok && endsWord(rest) && len(name) > size {
			size, known = len(name), true
			value, _ = a.at(strconv.Itoa(i))
		}
	}
	return size, value, known
}

func (a *arguments) at(index string) (string, bool) {
	if i, err := strconv.Atoi(index); err == nil && i < len(a.words) {
		return a.words[i], true
	}
	return "", false
}

func digits(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

func endsWord(rest string) bool {
	return rest == "" || rest[0] > unicode.MaxASCII || rest[0] != '_' && !unicode.IsLetter(rune(rest[0])) && !unicode.IsDigit(rune(rest[0]))
}

// splitWords follows a shell's quoting, and expands nothing. A backslash escapes
// only a quote or a space, which spares Windows paths. If a quote is never
// closed, as in "don't", white space alone divides.
func splitWords(text string) (words []string) {
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && strings.IndexByte(`"' `, text[i+1]) >= 0:
			i++
			word.WriteByte(text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if quote != 0 {
		return strings.Fields(text)
	}
	if inWord {
		words = append(words, word.String())
	}
	return words
}
