package powershell

import "strings"

// A builder gathers the pieces of a word.
type builder struct {
	strings.Builder
	// variable is the one with which the word starts. unknown is true if any other piece is not literal.
	variable string
	unknown  bool
}

func (b *builder) word(source string) word {
	switch {
	case b.unknown:
		return word{text: source}
	case b.variable != "":
		return word{text: source, variable: b.variable, tail: b.String()}
	}
	return word{kind: literalWord, text: b.String()}
}

func (p *parser) singleQuoted() string {
	var b strings.Builder
	for p.next(); !p.done(); b.WriteRune(p.next()) {
		if isSingleQuote(p.peek()) {
			if p.next(); !isSingleQuote(p.peek()) {
				return b.String()
			}
		}
	}
	p.unexpected()
	return b.String()
}

func (p *parser) doubleQuoted(b *builder) {
	for p.next(); !p.done(); {
		if !isDoubleQuote(p.peek()) {
			p.expand(b)
			continue
		}
		if p.next(); !isDoubleQuote(p.peek()) {
			return
		}
		b.WriteRune(p.next())
	}
	p.unexpected()
}

// hereString reads @'…'@ or @"…"@.
func (p *parser) hereString(b *builder) {
	p.next()
	isCloser, expands := isSingleQuote, isDoubleQuote(p.next())
	if expands {
		isCloser = isDoubleQuote
	}
	takeNewline := func() bool { return p.take("\r\n") || p.take("\n") || p.take("\r") }
	if p.takeWhile(isBlank); !takeNewline() {
		p.unexpected()
	}
	for newline, atLineStart := "", true; !p.done(); {
		if atLineStart && isCloser(p.peek()) && p.second() == '@' {
			p.next()
			p.next()
			return
		}
		b.WriteString(newline)
		start := p.at
		atLineStart = takeNewline()
		switch newline = p.text[start:p.at]; {
		case atLineStart:
		case expands:
			if p.peek() == '`' && isNewline(p.second()) {
				p.unexpected()
			}
			p.expand(b)
		default:
			b.WriteRune(p.next())
		}
	}
	p.unexpected()
}

// expand reads a character, an escape, a variable or a $(…) within a word.
func (p *parser) expand(b *builder) {
	if p.take("`") {
		b.WriteRune(p.escaped())
	} else if p.take("$(") {
		b.unknown = true
		p.embedded()
	} else if name, ok := p.variable(); !ok {
		b.WriteRune(p.next())
	} else if b.Len() == 0 && b.variable == "" {
		b.variable = name
	} else {
		b.unknown = true
	}
}

func (p *parser) escaped() rune {
	if p.done() {
		p.unexpected()
		return '`'
	}
	r := p.next()
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	if strings.ContainsRune("eu0", r) {
		p.doubts("what `" + string(r) + " means depends on the version of PowerShell, or on the program")
	}
	return r
}

// embedded reads the rest of a $(…) within a word. PowerShell finds its end by
// counting brackets, with no regard to quotes, and only then parses it.
func (p *parser) embedded() {
	start := p.at
	for open := 1; open > 0; {
		if p.done() {
			p.unexpected()
			return
		}
		switch r := p.next(); {
		case r == '(':
			open++
		case r == ')':
			open--
		case (r == '`' || isDoubleQuote(r)) && isDoubleQuote(p.peek()):
			p.doubts("PowerShell rewrites the doubled quotes in " + brief(p.text[start:]))
		}
	}
	inner := parser{outline: p.outline, text: p.text[start : p.at-1], depth: p.depth, blocks: p.blocks}
	inner.statements(0)
}

// variable reads one if it is next, and returns its name in lower case, without its scope.
func (p *parser) variable() (name string, ok bool) {
	switch after := p.second(); {
	case p.peek() != '$':
		return "", false
	case p.take("${"):
		if name = p.takeWhile(func(r rune) bool { return !strings.ContainsRune("{}`", r) }); name == "" || !p.take("}") {
			p.unexpected()
		}
	case strings.ContainsRune("$?^", after):
		p.next()
		name = string(p.next())
	case isName(after) || after == ':':
		p.next()
		name = p.takeWhile(func(r rune) bool { return isName(r) || r == '?' || r == ':' && p.second() != ':' })
	default:
		return "", false
	}
	name = strings.ToLower(name)
	scope, rest, scoped := strings.Cut(name, ":")
	switch {
	case scoped && among(scope, "global script local private using") && rest != "" && !strings.Contains(rest, ":"):
		name = rest
	case scoped && (scope != "env" || rest == ""), name == "": // ${C:\a} is the content of a file, and $alias:a what a runs.
		p.doubts("$" + brief(name) + " is no plain variable")
	}
	if among(name, "executioncontext myinvocation pscmdlet host") {
		p.doubts("$" + name + " reaches into PowerShell itself")
	}
	p.variables = append(p.variables, name)
	return name, true
}
