package extension

import (
	"regexp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is what surrounds a place in a shell command.
type quoting int

const (
	// elsewhere is a here-document, a comment, the default in ${A:-B}, or any place in a command that cannot be parsed.
	elsewhere quoting = iota
	unquoted
	inDoubleQuotes
	inSingleQuotes
)

// FillShell replaces each ${NAME} of a shell command that has a value, and each
// $NAME that a shell would expand. A value is quoted as its place needs, so that
// a folder's name stays one word and runs nothing, whatever it holds. Where no
// quotes can promise that, the variable is left to the shell.
func FillShell(command string, values map[string]string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		file = &syntax.File{}
	}
	var filled strings.Builder
	places, end := quotings(file, command), 0
	for _, at := range regexp.MustCompile(`\$\{\w+\}|\$\w+`).FindAllStringIndex(command, -1) {
		written, place := command[at[0]:at[1]], places[at[0]]
		value, known := values[strings.Trim(written, "${}")]
		isExpanded, isBraced := place == unquoted || place == inDoubleQuotes, written[1] == '{'
		if !known || !isExpanded && (!isBraced || place.mayRun(value)) {
			continue
		}
		filled.WriteString(command[end:at[0]] + place.quote(value))
		end = at[1]
	}
	return filled.String() + command[end:]
}

// IsPlainWord reports whether a text means itself to a shell, in any quotes or in none.
func IsPlainWord(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("/._-+@", c)
	})
}

// mayRun is for places that a shell does not expand, but may hand to another, as sh -c does.
func (q quoting) mayRun(value string) bool {
	return strings.ContainsAny(value, "$`;&|<>\n") || q == elsewhere && strings.ContainsAny(value, `"'`)
}

func (q quoting) quote(value string) string {
	if q == elsewhere || IsPlainWord(value) {
		return value
	}
	around := map[quoting]string{inDoubleQuotes: `"`, inSingleQuotes: "'"}[q]
	return around + "'" + strings.ReplaceAll(value, "'", `'"'"'`) + "'" + around
}

// quotings says how each dollar sign of a command is quoted, by its offset.
func quotings(file *syntax.File, command string) map[int]quoting {
	places := map[int]quoting{}
	mark := func(parts []syntax.WordPart, q quoting) {
		for _, part := range parts {
			if _, isMarked := places[int(part.Pos().Offset())]; !isMarked {
				places[int(part.Pos().Offset())] = q
			}
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc != nil {
				mark(node.Hdoc.Parts, elsewhere)
			}
		case *syntax.ParamExp:
			if node.Exp != nil && node.Exp.Word != nil {
				mark(node.Exp.Word.Parts, elsewhere)
			}
		case *syntax.Word:
			mark(node.Parts, unquoted)
		case *syntax.DblQuoted:
			mark(node.Parts, inDoubleQuotes)
		case *syntax.SglQuoted:
			for i := node.Pos().Offset(); i < node.End().Offset(); i++ {
				if command[i] == '$' {
					places[int(i)] = inSingleQuotes
				}
			}
		}
	}
	return places
}
