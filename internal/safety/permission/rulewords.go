package permission

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/safety/bash"
)

// An allow rule and a command must agree on where each word ends: bash "a b"
// is not bash a b. So in both, a space within a word is matched as innerSpace,
// which no command that can be read holds.
const innerSpace = "\x00"

func joinWords(words []string) string {
	marked := make([]string, len(words))
	for i, word := range words {
		marked[i] = strings.ReplaceAll(word, " ", innerSpace)
	}
	return strings.Join(marked, " ")
}

// wordsOf returns the text of a part as allow rules match it.
func wordsOf(part *bash.Part) string {
	if len(part.Words)+len(part.Assignments) == 0 {
		return part.Text
	}
	return joinWords(slices.Concat(part.Assignments, part.Words))
}

// ruleWords are the words of a Bash or PowerShell rule. Their stars, and the
// escapes before those, are left for the wildcard.
type ruleWords struct {
	// values are without quotes. So are sources, but for a word that the shell
	// computes, which a part holds as it was written.
	values, sources []string
	// isCompound is true if the rule holds an operator, as in "a && b" or "a > b".
	isCompound bool
}

// splitRule reads a specifier in the way of a tool's shell.
func splitRule(tool, specifier string) (words ruleWords) {
	isPowerShell, rest := tool == powerShellTool, withoutColonStar(specifier)
	if isPowerShell {
		rest = withoutCallOperator(rest)
	}
	for rest != "" {
		w := cutWord(rest, isPowerShell)
		source := w.value
		if w.isComputed {
			source = rest[:w.length]
		}
		words.values, words.sources = append(words.values, w.value), append(words.sources, source)
		words.isCompound = words.isCompound || w.hasOperator
		rest = strings.TrimLeft(rest[w.length:], " \t")
	}
	return words
}

// withoutCallOperator takes off the & or the dot, which is none of a command's words.
func withoutCallOperator(specifier string) string {
	for _, operator := range []string{"&", ". "} {
		if rest, ok := strings.CutPrefix(specifier, operator); ok && !strings.HasPrefix(strings.TrimLeft(rest, ` "'`), "*") {
			return strings.TrimSpace(rest)
		}
	}
	return specifier
}

type ruleWord struct {
	value string
	// length is that of its source.
	length                  int
	isComputed, hasOperator bool
}

// cutWord reads the first word of a rule. It ends at a blank that is not escaped,
// in quotes or brackets, or after the comma in a list of PowerShell's.
func cutWord(text string, isPowerShell bool) (w ruleWord) {
	var value []byte
	var quote byte
	opened, depth, inList := 0, 0, false
	for ; w.length < len(text); w.length++ {
		c, rest := text[w.length], text[w.length+1:]
		switch {
		case escapes(c, rest, quote, isPowerShell), isPowerShell && quote != 0 && c == quote && startsWithAny(rest, string(quote)):
			value, w.length = append(value, rest[0]), w.length+1
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote, opened, inList = c, len(value), false
			continue
		case quote != 0 && c == quote:
			quote = 0
			continue
		case c == '$' && quote != '\'':
			w.isComputed = true
		case quote != 0:
		case c == '(' && w.length == 0 && !isPowerShell, depth == 0 && strings.IndexByte(";&|<>\n", c) >= 0 && !strings.HasPrefix(text[w.length:], "<("):
			w.hasOperator = true
		case c == '(' || c == '{':
			depth, w.isComputed = depth+1, true
		case c == ')' || c == '}':
			depth = max(depth-1, 0)
		case (c == ' ' || c == '\t') && depth == 0 && !inList:
			w.value = string(value)
			return w
		}
		inList = isPowerShell && quote == 0 && (c == ',' || c == ' ' && inList)
		value, w.isComputed = append(value, c), w.isComputed || inList
	}
	if w.value = string(value); quote != 0 { // In "git commit -m ' *", the message may be any.
		w.value = w.value[:opened] + strings.TrimLeft(w.value[opened:], " ")
	}
	return w
}

// escapes reports whether c makes the next character stand for itself. A backslash
// before a letter is left alone, as in a path of Windows.
func escapes(c byte, rest string, quote byte, isPowerShell bool) bool {
	switch {
	case rest == "" || rest[0] == '*' || quote == '\'':
		return false
	case isPowerShell:
		return c == '`' && !startsWithAny(rest, "0abefnrtuv")
	case quote == '"':
		return c == '\\' && startsWithAny(rest, "\"$`\\")
	}
	return c == '\\' && !unicode.IsLetter(rune(rest[0]))
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

// allowSpellings returns the patterns for [wordsOf] that an allow rule stands for.
// One with an operator has none: it is about a whole command line.
func allowSpellings(tool, specifier string) []string {
	words := splitRule(tool, specifier)
	if words.isCompound || len(words.values) == 0 {
		return nil
	}
	// Without a folder in them, the quotes are around a command, as in Bash("npm run *").
	if first := words.values[0]; strings.Contains(first, " ") && !strings.ContainsAny(first, `/\=`) && startsWithAny(specifier, `"'`) {
		return withBare(joinWords(append(strings.Fields(first), words.values[1:]...)))
	}
	return withBare(joinWords(words.values), joinWords(words.sources))
}
