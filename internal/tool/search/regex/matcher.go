package regex

import (
	"bytes"
	"context"
	"iter"
)

// A Matcher searches texts for one pattern, and gets faster as it goes. It is
// not safe for concurrent use. Its searches end early when their context does.
type Matcher struct {
	forward, backward dfa
	sieve             sieve
}

// NewMatcher returns a matcher for re.
func (re *Regexp) NewMatcher() *Matcher {
	return &Matcher{
		forward:  dfa{prog: re.forward, spansLines: re.SpansLines},
		backward: dfa{prog: re.backward, spansLines: re.SpansLines, longest: true},
		sieve:    re.sieve,
	}
}

// Lines yields the start and end of each line that holds a match, with its
// line break. It is for patterns that do not span lines.
func (m *Matcher) Lines(ctx context.Context, text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		m.sieve.reset()
		for from := 0; from < len(text) && ctx.Err() == nil; {
			start, end := m.nextLine(ctx, text, from)
			if start == end || !yield(start, end) {
				return
			}
			from = end
		}
	}
}

// nextLine returns the first matching line in text[from:], or an empty range.
func (m *Matcher) nextLine(ctx context.Context, text []byte, from int) (start, end int) {
	if m.sieve.needles == nil {
		if at := m.forward.matchEnd(ctx, text, from, true); at >= 0 {
			return LineAround(text, at)
		}
		return 0, 0
	}
	for ; ; from = end {
		at := m.sieve.next(text, from)
		if at == len(text) {
			return 0, 0
		}
		start, end = LineAround(text, at)
		if m.forward.matchEnd(ctx, text[:end], start, true) >= 0 {
			return start, end
		}
	}
}

// Matches yields the start and end of each match, from left to right and
// without overlaps. An empty match counts only within a line, and not directly
// after another match.
func (m *Matcher) Matches(ctx context.Context, text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if m.forward.spansLines && m.lacksNeedles(text) {
			return
		}
		last := len(text)
		if last == 0 || text[last-1] == '\n' {
			last--
		}
		for from, previousEnd := 0, -1; from <= last; {
			end := m.forward.matchEnd(ctx, text, from, false)
			if end < 0 {
				return
			}
			start := m.backward.matchStart(ctx, text, from, end)
			if start > last || ctx.Err() != nil || end != previousEnd && !yield(start, end) {
				return
			}
			if from, previousEnd = end, end; start == end {
				_, size := runeAt(text, end)
				from += max(size, 1)
			}
		}
	}
}

func (m *Matcher) lacksNeedles(text []byte) bool {
	m.sieve.reset()
	return m.sieve.needles != nil && m.sieve.next(text, 0) == len(text)
}

// LineAround returns the start and end of the line that holds the position at,
// with its line break.
func LineAround(text []byte, at int) (start, end int) {
	start = bytes.LastIndexByte(text[:at], '\n') + 1
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return start, at + i + 1
	}
	return start, len(text)
}
