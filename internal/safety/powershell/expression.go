package powershell

import (
	"slices"
	"strings"
	"unicode"
)

// Any other type or method may open a file or start a program, as [IO.StreamWriter]'a' does.
const (
	plainTypes   = "int long double decimal bool byte char string array hashtable ordered pscustomobject datetime timespan version void math regex"
	plainMethods = `tostring trim trimstart trimend split contains startswith endswith tolower toupper substring indexof lastindexof
		padleft padright equals adddays addhours addminutes round floor ceiling min max abs`
	// comparisons may also start with c or i, for case.
	comparisons = "eq ne gt ge lt le like notlike match notmatch contains notcontains in notin replace split"
)

func (p *parser) startsExpression() bool {
	start := p.at
	defer func() { p.at = start }()
	r := p.peek()
	return isQuote(r) || isDash(r) || strings.ContainsRune("$@([{!+,", r) || p.number()
}

// number reads one, if it is next. 7z is a program.
func (p *parser) number() bool {
	start := p.at
	if p.takeWhile(isDigit) != "" && p.peek() == '.' && isDigit(p.second()) {
		p.next()
		p.takeWhile(isDigit)
	}
	if p.at == start {
		return false
	}
	if unit := p.rest()[:min(2, len(p.rest()))]; among(strings.ToLower(unit), "kb mb gb tb") {
		p.at += len(unit)
	}
	if r := p.peek(); endsWord(r) || isDash(r) || strings.ContainsRune("+*/%]=<>!#", r) || r == '.' && p.second() == '.' {
		return true
	}
	p.at = start
	return false
}

// expressionOrAssignment reads the start of a pipeline.
func (p *parser) expressionOrAssignment(s *step) (assigned bool) {
	start := p.at
	s.value = p.expression()
	if p.skip(); p.peek() == '=' && s.value.variable != "" && !s.value.quoted { // It is set, and not read.
		p.variables = p.variables[:len(p.variables)-1]
	}
	if !slices.ContainsFunc([]string{"=", "+=", "-=", "*=", "/=", "%="}, p.take) {
		for p.redirection(s) {
			p.skip()
		}
		return false
	}
	if !p.descend() {
		return true
	}
	defer p.ascend()
	p.skipLines()
	p.statement()
	if s.value.quoted {
		s.value.variable = ""
	}
	p.assign(s.value.variable, strings.TrimSpace(p.text[start:p.at]))
	return true
}

// assign judges a change to a variable, or to anything else if name is "".
func (p *parser) assign(name, source string) {
	switch {
	case name == "":
		p.doubts(brief(source) + " changes an object, which may stand for a file")
	case among(name, "pwd home env:home env:userprofile") || strings.HasPrefix(name, "ps"):
		p.doubts("to set $" + name + " may change what other commands do")
	case strings.HasPrefix(name, "env:"):
		if mayHoldCommand(strings.ToUpper(strings.TrimPrefix(name, "env:"))) {
			p.doubts("a program may run what $" + brief(name) + " holds")
		}
		p.steps = append(p.steps, &step{exports: source})
	}
}

func (p *parser) expression() word {
	start := p.at
	w := p.operand()
	for end := p.at; ; end = p.at {
		if p.skip(); !p.operator() {
			p.at = end
			return w
		}
		p.skipLines()
		items := append(w.each(), p.operand())
		if w = (word{text: p.text[start:p.at]}); isList(p.text[end:], items) {
			w.kind, w.items = listWord, items
		}
	}
}

// isList reports whether a comma, with which text starts, has joined a literal to others.
func isList(text string, items []word) bool {
	return strings.HasPrefix(text, ",") && items[0].kind == literalWord && items[len(items)-1].kind == literalWord
}

// operator reads a binary one, if it is next.
func (p *parser) operator() bool {
	start := p.at
	switch r, after := p.peek(), p.second(); {
	case isDash(r) && unicode.IsLetter(after):
		p.next()
		name := strings.ToLower(p.takeWhile(unicode.IsLetter))
		if among(name, comparisons+" and or xor band bor f join is isnot") || strings.ContainsRune("ci", first(name)) && among(name[1:], comparisons) {
			return true
		}
	case p.take("..") || p.take(","):
		return true
	case (isDash(r) || strings.ContainsRune("+*/%", r)) && !isDash(after) && !strings.ContainsRune("=>+", after):
		p.next()
		return true
	}
	p.at = start
	return false
}

func (p *parser) operand() word {
	start := p.at
	if !p.descend() {
		return word{}
	}
	defer p.ascend()
	if p.unary() {
		p.skipLines()
		p.operand()
	} else if p.take("[") {
		p.typed()
	} else if p.number() {
		return word{text: p.text[start:p.at]}
	} else if w, ok := p.primary(); !ok {
		p.unexpected()
	} else if w = p.postfix(w, start); p.take("++") || p.take("--") {
		p.assign(w.variable, p.text[start:p.at])
	} else {
		return w
	}
	return word{text: p.text[start:p.at]}
}

// unary reads an operator that comes before its operand, if one is next.
func (p *parser) unary() bool {
	start := p.at
	switch r := p.next(); {
	case r == ',', r == '!' && strings.ContainsRune("$( ", p.peek()):
		return true
	case isDash(r) && (isDigit(p.peek()) || strings.ContainsRune("$(", p.peek())):
		return true
	case isDash(r) && among(strings.ToLower(p.takeWhile(unicode.IsLetter)), "not join split") && endsWord(p.peek()):
		return true
	}
	p.at = start
	return false
}

// typed reads the rest of [type], and the value that is cast or the member that follows.
func (p *parser) typed() {
	start := p.at - 1
	name := strings.ToLower(p.takeWhile(func(r rune) bool { return isName(r) || r == '.' }))
	if p.take("[]"); !p.take("]") || !among(name, plainTypes) {
		p.doubts("rein cannot tell what the type in " + brief(p.text[start:]) + " does")
	}
	if p.take("::") {
		p.member()
		p.postfix(word{}, start)
	} else if p.skip(); isQuote(p.peek()) || isDigit(p.peek()) || strings.ContainsRune("$@([", p.peek()) {
		p.operand()
	}
}

// primary reads a string, a variable or something in brackets, if one is next.
func (p *parser) primary() (w word, ok bool) {
	start := p.at
	var b builder
	switch r := p.peek(); {
	case isSingleQuote(r):
		return literal(p.singleQuoted()), true
	case isDoubleQuote(r), r == '@' && isQuote(p.second()):
		if r == '@' {
			p.hereString(&b)
		} else {
			p.doubleQuoted(&b)
		}
		w = b.word(p.text[start:p.at])
		w.quoted = true
		return w, true
	case p.take("("):
		p.enclosed()
		w = p.soleValue(start)
	case p.take("@("):
		p.statements(')')
		w = p.soleValue(start)
	case p.take("$("):
		p.statements(')')
	case p.take("@{"):
		w.kind = tableWord
		p.table()
	case p.take("{"):
		w.kind = blockWord
		p.blocks++
		p.statements('}')
		p.blocks--
	default:
		if w.variable, ok = p.variable(); !ok {
			return w, false
		}
	}
	if w.kind != literalWord {
		w.text = p.text[start:p.at]
	}
	return w, true
}

// soleValue returns the literals in the brackets that began at start, if they hold nothing else.
func (p *parser) soleValue(start int) word {
	if len(p.steps) == 0 {
		return word{}
	}
	last, inside := p.steps[len(p.steps)-1], strings.TrimPrefix(p.text[start:p.at], "@")
	if v := last.value; len(inside) > 2 && len(last.outputs) == 0 && isQuote(first(inside[1:])) && !strings.ContainsAny(inside[1:], "(;&|\r\n") &&
		(v.kind == literalWord || v.kind == listWord) {
		v.enclosed = true
		return v
	}
	return word{}
}

// table reads the rest of @{…}.
func (p *parser) table() {
	if !p.descend() {
		return
	}
	defer p.ascend()
	for p.skipLines(); !p.take("}"); p.skipLines() {
		if p.take(";") {
			continue
		}
		if p.takeWhile(isName) == "" {
			p.operand()
		}
		if p.skip(); !p.take("=") {
			p.unexpected()
			return
		}
		p.skipLines()
		p.statement()
	}
}

// postfix reads the members and indexes that follow a value, which began at start.
func (p *parser) postfix(w word, start int) word {
	for {
		switch {
		case p.peek() == '.' && p.second() != '.':
			p.next()
			p.member()
		case p.take("["):
			p.skipLines()
			p.expression()
			p.expect("]")
		default:
			return w
		}
		w = word{text: p.text[start:p.at]}
	}
}

func (p *parser) member() {
	name := p.takeWhile(isName)
	if name == "" || isDigit(first(name)) || p.peek() == '{' || p.peek() == '[' && !isDigit(p.second()) && p.second() != '-' && p.second() != '$' {
		p.unexpected()
	}
	if !p.take("(") {
		return
	}
	if !among(strings.ToLower(name), plainMethods) {
		p.doubts("rein cannot tell what the method " + brief(name) + " does")
	}
	if p.skipLines(); p.peek() != ')' {
		p.expression()
	}
	p.expect(")")
}
