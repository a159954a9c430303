package permission

import (
	"path"
	"slices"
	"strings"
)

// A commandShape is a deny or ask rule such as Bash(git push --force *), read
// as a program would read it: options may come in any order and at any place.
// That is a guess about the program, so a match is a question and no refusal.
type commandShape struct {
	*Rule
	program           string
	operands, options []string
}

// commandShapes holds shapes by their program.
type commandShapes map[string][]commandShape

func (c commandShapes) add(rule *Rule) {
	if shape, ok := newShape(rule, rule.specifier); ok {
		c[shape.program] = append(c[shape.program], shape)
	}
}

// newShape takes a specifier that is plain words followed by a star, and no other.
func newShape(rule *Rule, specifier string) (shape commandShape, ok bool) {
	text, open := strings.CutSuffix(specifier, "*")
	words := strings.Fields(strings.TrimSuffix(text, ":"))
	if !open || len(words) < 2 || strings.ContainsAny(text, `*"'\`) {
		return shape, false
	}
	program := path.Base(words[0])
	shape = commandShape{Rule: rule, program: program}
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "-") {
			shape.options = append(shape.options, optionsIn(program, word)...)
		} else {
			shape.operands = append(shape.operands, word)
		}
	}
	return shape, true
}

// first returns a rule that a command's words may be another spelling of, or nil.
func (c commandShapes) first(words []string) *Rule {
	program := path.Base(words[0])
	for _, shape := range c[program] {
		if shape.hasOperands(program, words[1:]) && shape.hasOptions(program, words[1:]) {
			return shape.Rule
		}
	}
	return nil
}

// hasOperands reports whether the shape's operands come first, apart from
// options and what may be their values.
func (s commandShape) hasOperands(program string, args []string) bool {
	want := s.operands
	for i := 0; i < len(args) && len(want) > 0; i++ {
		switch {
		case args[i] == want[0]:
			want = want[1:]
		case !strings.HasPrefix(args[i], "-") && (i == 0 || !mayTakeValue(program, args[i-1])):
			return false
		}
	}
	return len(want) == 0
}

func (s commandShape) hasOptions(program string, args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 && !slices.Contains(s.options, "--") {
		args = args[:end]
	}
	for _, option := range s.options {
		if !slices.ContainsFunc(args, func(word string) bool { return slices.Contains(optionsIn(program, word), option) }) {
			return false
		}
	}
	return true
}

func mayTakeValue(program, word string) bool {
	if program == "git" {
		return slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, word)
	}
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
}

// optionsIn returns the options in a word, each in one spelling. Only for the
// programs that are known to bundle them is -rf two.
func optionsIn(program, word string) []string {
	bundles := slices.Contains([]string{"rm", "git", "cp", "mv", "chmod", "chown"}, program)
	switch {
	case !strings.HasPrefix(word, "-"):
		return nil
	case !bundles || word == "-":
		return []string{word}
	case word == "--force":
		return []string{"-f"}
	case word == "--recursive":
		word = "-R"
	case strings.HasPrefix(word, "--"):
		return []string{word}
	}
	var options []string
	for _, letter := range strings.ReplaceAll(word[1:], "R", "r") {
		options = append(options, "-"+string(letter))
	}
	return options
}
