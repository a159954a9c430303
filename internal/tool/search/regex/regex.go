// Package regex searches text the way ripgrep does. It takes its parser and
// compiler from [regexp/syntax], but not its matcher from [regexp], which is
// many times slower on whole files, cannot be interrupted, knows word
// boundaries only in ASCII, and lets a dot match bytes that are not UTF-8.
package regex

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
)

const (
	maxPatternBytes = 16 << 10
	maxInstructions = 100_000
)

// ErrNeedsMultiline is the error for a line break in a pattern for single lines.
var ErrNeedsMultiline = errors.New("it holds a line break")

// Options say how a pattern is read.
type Options struct {
	IgnoreCase bool
	// Multiline lets a match span lines, and a dot match a line break.
	Multiline bool
}

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	// Ripgrep is a spelling to which ripgrep gives the same meaning.
	Ripgrep string
	// SpansLines reports whether a match can hold a line break.
	SpansLines bool

	forward, backward *syntax.Prog
	// Every match holds one of the sieve's needles, if it has any. Each matcher takes a copy.
	sieve sieve
}

// Compile reads a pattern in the syntax that RE2 and ripgrep share. Classes and
// word boundaries cover Unicode, $ and \n also match CRLF, and a brace that
// starts no repetition stands for itself.
func Compile(pattern string, opt Options) (*Regexp, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternBytes)
	}
	spelled, err := translate(pattern, opt.Multiline)
	if err != nil {
		return nil, err
	}
	flags := syntax.Perl &^ syntax.OneLine
	if opt.IgnoreCase {
		flags |= syntax.FoldCase
	}
	if opt.Multiline {
		flags |= syntax.DotNL
	}
	tree, err := syntax.Parse(spelled.forGo.String(), flags)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		// The fault quotes the translation, which the caller never wrote.
		return nil, errors.New(fault.Code.String())
	} else if err != nil {
		return nil, err
	}
	if !opt.Multiline && contains(tree, isLineBreak) {
		return nil, ErrNeedsMultiline
	}
	re := &Regexp{
		Ripgrep:    spelled.forRipgrep.String(),
		SpansLines: opt.Multiline && contains(tree, crossesLines),
		sieve:      newSieve(requiredNeedles(tree)),
	}
	if re.forward, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	if len(re.forward.Inst) > maxInstructions {
		return nil, errors.New("its repetitions make it too large")
	}
	re.backward, err = syntax.Compile(reversed(tree).Simplify())
	return re, err
}

func contains(re *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return test(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return contains(sub, test) })
}

func isLineBreak(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n')
}

// crossesLines reports whether a node matches a line break, or depends on more
// than its own line.
func crossesLines(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return true
	case syntax.OpCharClass:
		for pair := range slices.Chunk(re.Rune, 2) {
			if pair[0] <= '\n' && '\n' <= pair[1] {
				return true
			}
		}
	}
	return isLineBreak(re)
}

// reversed returns a pattern that matches the same texts read from the end.
func reversed(re *syntax.Regexp) *syntax.Regexp {
	mirror := *re
	mirror.Sub = nil
	for _, sub := range re.Sub {
		mirror.Sub = append(mirror.Sub, reversed(sub))
	}
	switch re.Op {
	case syntax.OpConcat:
		slices.Reverse(mirror.Sub)
	case syntax.OpLiteral:
		mirror.Rune = slices.Clone(re.Rune)
		slices.Reverse(mirror.Rune)
	case syntax.OpBeginLine:
		mirror.Op = syntax.OpEndLine
	case syntax.OpEndLine:
		mirror.Op = syntax.OpBeginLine
	case syntax.OpBeginText:
		mirror.Op = syntax.OpEndText
	case syntax.OpEndText:
		mirror.Op = syntax.OpBeginText
	}
	return &mirror
}
