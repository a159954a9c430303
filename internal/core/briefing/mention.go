package briefing

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rein/rein/internal/fspath"
)

const (
	// Of a long prompt, only each end is searched: this many bytes, and in
	// them this many words that start with @.
	searchedBytes = 256 << 10
	searchedWords = 200
	maxWordBytes  = 1024

	openers     = "([{<\"'“‘*,;（「，、：。"
	punctuation = ".,;:!?)]}>\"'`”’*…"
	// wordEnds stop a word in scripts that have no spaces.
	wordEnds = "，。、；：！？）」"
	// maxTrimmed is how many marks after a name are forgiven.
	maxTrimmed = 4
)

// A mention is a file or folder that a prompt names.
type mention struct {
	path   string
	folder bool
	// slash is whether the name ended in one, which leaves no doubt that a folder is meant.
	slash bool
	// offset and limit count lines. They are zero for the whole file.
	offset, limit int
}

// mentionWords returns what follows each @ that starts a word, once each.
func mentionWords(prompt string) []string {
	var words []string
	seen := map[string]bool{}
	for _, text := range ends(prompt, searchedBytes) {
		for at := 0; ; {
			skipped := strings.IndexByte(text[at:], '@')
			if skipped < 0 {
				break
			}
			before, _ := utf8.DecodeLastRuneInString(text[:at+skipped])
			if at += skipped + 1; at > 1 && !MayPrecedeMention(before) {
				continue
			}
			word, size := cutWord(text[at:min(len(text), at+maxWordBytes)])
			if at += size; word != "" && !seen[word] {
				seen[word], words = true, append(words, word)
			}
		}
	}
	if len(words) > 2*searchedWords {
		words = slices.Delete(words, searchedWords, len(words)-searchedWords)
	}
	return words
}

// MayPrecedeMention reports whether an @ after this character starts a mention.
func MayPrecedeMention(before rune) bool {
	return unicode.IsSpace(before) || strings.ContainsRune(openers, before) || unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// EndsMention reports whether a character ends a name that is not in quotes.
func EndsMention(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(wordEnds, r) }

// cutWord returns the word that a text starts with, unquoted, and its size as written.
func cutWord(text string) (word string, size int) {
	start := 0
	if rest, ok := strings.CutPrefix(text, `"`); ok {
		if word, _, ok = strings.Cut(rest, `"`); !ok || strings.Contains(word, "\n") {
			return "", 0
		}
		if start = len(word) + 2; !strings.HasPrefix(text[start:], "#") {
			return word, start
		}
	}
	size = len(text)
	for i, r := range text[start:] {
		before, after := text[:start+i], text[start+i:]
		escaped := r == ' ' && strings.HasSuffix(before, `\`)
		if EndsMention(r) && !escaped || strings.HasPrefix(after, ",@") {
			size = start + i
			break
		}
	}
	return word + strings.ReplaceAll(text[start:size], `\ `, " "), size
}

// find returns the file or folder that a word names. The word as it stands is
// tried first, since a name may hold any of the marks that are forgiven.
func find(word, dir, home string) (mention, bool) {
	for range maxTrimmed + 1 {
		if strings.Trim(word, punctuation) == "" || word == "/" {
			break
		}
		if m, ok := lookUp(word, dir, home); ok {
			return m, true
		}
		if at := strings.LastIndexByte(word, '#'); at > 0 {
			if m, ok := lookUp(word[:at], dir, home); ok {
				m.offset, m.limit = lineRange(strings.TrimRight(word[at+1:], punctuation))
				return m, true
			}
		}
		last, size := utf8.DecodeLastRuneInString(word)
		if owner, ok := strings.CutSuffix(strings.ReplaceAll(word, "’", "'"), "'s"); ok {
			word = owner
		} else if strings.ContainsRune(punctuation, last) {
			word = word[:len(word)-size]
		} else {
			break
		}
	}
	return mention{}, false
}

func lookUp(name, dir, home string) (mention, bool) {
	m := mention{path: fspath.Abs(name, dir, home), slash: strings.HasSuffix(name, "/")}
	info, err := os.Stat(m.path)
	m.folder = err == nil && info.IsDir()
	return m, m.folder || err == nil && info.Mode().IsRegular()
}

// lineRange reads L10, L10-20 and L10-L20. Anything else means the whole file.
func lineRange(fragment string) (offset, limit int) {
	from, to, isRange := strings.Cut(strings.ToUpper(fragment), "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(strings.TrimPrefix(from, "L"))
	last, _ := strconv.Atoi(strings.TrimPrefix(to, "L"))
	if first, last = min(first, last), max(first, last); first < 1 {
		return 0, 0
	}
	return first, last - first + 1
}
