package repair

import (
	"regexp"
	"strings"
	"sync"
)

// A server that does not set a model's thinking apart leaves it in the text, between these.
const thoughtStart, thoughtEnd = "<think>", "</think>"

// cutThought splits a text after the thinking that it starts with, if any.
func cutThought(text string) (thought, answer string) {
	before, after, closed := strings.Cut(text, thoughtEnd)
	switch opened := strings.HasPrefix(strings.TrimSpace(text), thoughtStart); {
	case closed && (opened || strings.HasSuffix(before, "\n") && !strings.Contains(before, "`") && firstOpener(before) < 0): // A template may write the start itself.
		return before + thoughtEnd, after
	case opened:
		return text, ""
	}
	return "", text
}

// A lead is what the sentence before a call makes of it.
type lead int

const (
	means lead = iota
	mayQuote
	quotes
)

var leadWords = sync.OnceValue(func() (words struct{ example, report, doubt, intent *regexp.Regexp }) {
	words.example = regexp.MustCompile(`(?i)\b(example( |\W*$|[:,])|e\.g\.|for instance|such as|like (this|so)\b)`)
	words.report = regexp.MustCompile(`(?i)\b(looks? like|would|format|syntax|says|contains|reads)\b`)
	words.doubt = regexp.MustCompile(`(?i)\b(examples|sample|template|illustrat\w+|demonstrat\w+|hypothetical\w*|could|how (to|you|one|a)|you (can|may|might)|(not|never|\w+n['’]t) (run|execute|call))\b`)
	words.intent = regexp.MustCompile(`(?i)\b(let me|let['’]s|I['’]ll|I will|I need to|going to)( \w+)? (check|edit|examine|find|fix|inspect|look|open|read|run|search|see|start|update|verify|view|write)\b`)
	return words
})

// leadOf errs towards mayQuote, which costs a request. The others would run an example, or end the turn too soon.
func leadOf(prose string) lead {
	sentence := strings.TrimSpace(prose[max(len(prose)-300, 0):])
	for _, end := range []string{"\n", ". ", "! ", "? "} {
		if i := strings.LastIndex(strings.ReplaceAll(sentence, "e.g. ", "e.g.,"), end); i >= 0 {
			sentence = sentence[i+len(end):]
		}
	}
	words := leadWords()
	example, report := words.example.MatchString(sentence), words.report.MatchString(sentence)
	switch {
	case (example || report && strings.HasSuffix(sentence, ":")) && !words.intent.MatchString(sentence):
		return quotes
	case example || report || words.doubt.MatchString(sentence):
		return mayQuote
	}
	return means
}
