package powershell

import (
	"strings"
	"unicode"
)

type wordKind int

const (
	unknownWord wordKind = iota
	literalWord
	// A parameterWord is -Name, or -Name: with its value in the next word.
	parameterWord
	// A blockWord is {…} and a tableWord @{…}. The commands in them are steps of their own.
	blockWord
	tableWord
	// A listWord is a,b.
	listWord
)

// A word is what is known of a command's name, of an argument or of an expression.
type word struct {
	kind wordKind
	// text is the value of a literal, and otherwise the source.
	text  string
	items []word
	// variable is set if the word is the value of that variable, and then tail.
	variable, tail string
	// quoted is true if it is all in quotes, and attached if it follows -Name: directly.
	quoted, attached bool
	// enclosed is true for a literal in brackets.
	enclosed bool
}

func literal(text string) word { return word{kind: literalWord, text: text, quoted: true} }

func (w word) isKnown() bool { return w.kind == literalWord || w.kind == parameterWord }

// isConstant reports whether the word is $true, $false or $null.
func (w word) isConstant() bool { return w.tail == "" && among(w.variable, "true false null") }

// isSplat reports whether the word is @name, which may hold any parameters.
func (w word) isSplat() bool {
	return w.kind == unknownWord && strings.HasPrefix(w.text, "@") && isName(first(w.text[1:]))
}

// each returns the items of a list, or else the word.
func (w word) each() []word {
	if w.kind == listWord {
		return w.items
	}
	return []word{w}
}

// command reads a command's name, its arguments and its redirections.
func (p *parser) command(s *step) {
	called := true
	switch after := p.second(); {
	case p.peek() == '&' && after != '&':
		p.next()
	case p.peek() == '.' && (endsWord(after) || isQuote(after) || after == '$'):
		p.next()
		s.dotted = true
	default:
		called = false
	}
	if p.atEnd() {
		p.unexpected()
		return
	}
	if r := p.peek(); !called && !isName(r) && !strings.ContainsRune(`./\~%?`+"`", r) || isDash(r) {
		p.unexpected()
	}
	s.words = []word{p.argument()}
	for !p.atEnd() {
		if !p.redirection(s) {
			s.words = append(s.words, p.parameterOrArgument()...)
		}
	}
}

// redirection reads one, if it is next.
func (p *parser) redirection(s *step) bool {
	start := p.at
	if strings.ContainsRune("123456*", p.peek()) {
		p.next()
	}
	switch {
	case p.at > start && p.text[start] != '1' && p.take(">&1"):
	case p.take(">>") || p.take(">"):
		if p.atEnd() || isDash(p.peek()) {
			p.unexpected()
		} else if target := p.argument(); target.variable != "null" || target.tail != "" {
			s.outputs = append(s.outputs, target)
		}
	default:
		p.at = start
		return false
	}
	return true
}

func (p *parser) parameterOrArgument() []word {
	start := p.at
	if after := p.second(); !isDash(p.peek()) || !unicode.IsLetter(after) && after != '_' && after != '?' {
		return []word{p.list()}
	}
	// PowerShell makes two words of -a.b, even for a program.
	name := p.takeWhile(func(r rune) bool { return !endsWord(r) && !isQuote(r) && !strings.ContainsRune(".[:", r) })
	if isQuote(p.peek()) {
		p.at = start
		return []word{p.list()}
	}
	if strings.ContainsAny(name, "`$<>") || p.peek() == ',' {
		p.doubts("PowerShell may read " + brief(p.text[start:]) + " in more than one way: put it in quotes")
		p.take(",")
	}
	if !p.take(":") {
		return []word{{kind: parameterWord, text: name}}
	}
	parameter, end := word{kind: parameterWord, text: name + ":"}, p.at
	if p.atEnd() || isDash(p.peek()) || p.redirection(&step{}) {
		p.unexpected()
		return []word{parameter}
	}
	attached := p.at == end
	value := p.list()
	value.attached = attached
	return []word{parameter, value}
}

// list reads arguments that commas join.
func (p *parser) list() word {
	start := p.at
	items := []word{p.argument()}
	end := p.at
	for p.skip(); p.take(","); p.skip() {
		if p.skipLines(); p.atEnd() || isDash(p.peek()) {
			p.unexpected()
		}
		if !p.atEnd() {
			items = append(items, p.argument())
		}
		end = p.at
	}
	if len(items) == 1 {
		return items[0]
	}
	return word{kind: listWord, text: p.text[start:end], items: items}
}

// argument reads one word, of at least one character.
func (p *parser) argument() word {
	start := p.at
	if p.peek() == '@' && isName(p.second()) { // It spreads a table or a list over the parameters.
		p.next()
		p.takeWhile(isName)
	} else if w, ok := p.primary(); !ok {
		return p.bare()
	} else if w.variable != "" && !w.quoted && !endsWord(p.peek()) && !strings.ContainsRune(".[=", p.peek()) {
		p.at = start
		return p.bare()
	} else if w = p.postfix(w, start); endsWord(p.peek()) {
		return w
	}
	if !endsWord(p.peek()) {
		p.unexpected()
	}
	return word{text: p.text[start:p.at]}
}

// bare reads a word that does not start with a quote or a bracket.
func (p *parser) bare() word {
	start := p.at
	if r := p.peek(); endsWord(r) || r == '@' {
		p.unexpected()
		p.next()
	} else if r == ']' || r == '.' && (p.second() == '$' || isQuote(p.second())) { // PowerShell makes a word of the first character.
		p.unexpected()
	}
	var b builder
	for !endsWord(p.peek()) {
		switch r := p.peek(); {
		case isSingleQuote(r):
			b.WriteString(p.singleQuoted())
		case isDoubleQuote(r):
			p.doubleQuoted(&b)
		case r == '<' || r == '>':
			p.doubts("the " + string(r) + " in " + brief(p.text[start:]) + " may or may not redirect: put spaces or quotes around it")
			fallthrough
		default:
			p.expand(&b)
		}
	}
	w := b.word(p.text[start:p.at])
	switch {
	case w.text == "--%":
		p.doubts("--% changes how the rest of the line is read")
	case w.kind != literalWord && (p.peek() == '(' || strings.Contains(w.text, "::")):
		p.unexpected()
	}
	return w
}
