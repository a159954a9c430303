package powershell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds the nesting of brackets, strings and shells.
const maxDepth = 100

// A step is one element of a pipeline, or an assignment to the environment.
type step struct {
	// words are a command and its arguments. An expression has only a value.
	words []word
	value word
	// outputs are the files to which it is redirected.
	outputs []word
	// exports is the text of an assignment to an environment variable.
	exports string
	// from is the element before it in its pipeline.
	from *step
	// dotted is true after the dot operator.
	dotted bool
	// repeats is true if it may run many times, or out of the order of the text.
	repeats bool
}

// An outline is what the parser finds in a script.
type outline struct {
	// steps come after those that their own words hold.
	steps []*step
	// variables are those that are mentioned, in lower case.
	variables []string
	// doubt is the first thing that was not understood, as a phrase. If it is
	// set, steps are a guess: good enough to refuse by, and never to allow.
	doubt string
}

// A parser reads the part of PowerShell's grammar in which commands are usually
// written. It never fails: at anything else it doubts, and reads on.
type parser struct {
	*outline
	text string
	at   int
	// blocks counts the script blocks and loops around this point.
	depth, blocks int
}

func parse(text string, depth int) *outline {
	p := &parser{outline: &outline{}, text: text, depth: depth}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		p.doubts("it is not plain text")
	}
	p.statements(0)
	return p.outline
}

func (p *parser) doubts(why string) {
	if p.doubt == "" {
		p.doubt = why
	}
}

func (p *parser) unexpected() {
	if p.done() {
		p.doubts("it ends too early to be PowerShell")
	} else if p.doubt == "" {
		p.doubts("rein does not follow the PowerShell at " + brief(p.rest()))
	}
}

func (p *parser) rest() string { return p.text[p.at:] }
func (p *parser) done() bool   { return p.at >= len(p.text) }

// peek returns the next character, or 0 at the end.
func (p *parser) peek() rune { return first(p.rest()) }

func first(text string) rune {
	if text == "" {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// second returns the character after the next, or 0.
func (p *parser) second() rune {
	_, size := utf8.DecodeRuneInString(p.rest())
	return first(p.rest()[size:])
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest())
	p.at += size
	return r
}

func (p *parser) take(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) takeWhile(fits func(rune) bool) string {
	start := p.at
	for !p.done() && fits(p.peek()) {
		p.next()
	}
	return p.text[start:p.at]
}

func (p *parser) expect(token string) {
	if p.skipLines(); !p.take(token) {
		p.unexpected()
	}
}

// descend reports whether the parser can go a level deeper. If so, the caller must call ascend.
func (p *parser) descend() bool {
	if p.depth >= maxDepth {
		p.doubts("it is nested too deeply to check")
		p.at = len(p.text)
		return false
	}
	p.depth++
	return true
}

func (p *parser) ascend() { p.depth-- }

func isNewline(r rune) bool { return r == '\n' || r == '\r' }
func isBlank(r rune) bool   { return unicode.IsSpace(r) && !isNewline(r) }
func isDigit(r rune) bool   { return '0' <= r && r <= '9' }
func isName(r rune) bool    { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// PowerShell takes the typographer's dashes and quotes for the plain ones.
func isDash(r rune) bool        { return strings.ContainsRune("-–—―", r) }
func isSingleQuote(r rune) bool { return strings.ContainsRune("'‘’‚‛", r) }
func isDoubleQuote(r rune) bool { return strings.ContainsRune(`"“”„`, r) }
func isQuote(r rune) bool       { return isSingleQuote(r) || isDoubleQuote(r) }

// endsWord reports whether a character ends a word that is not in quotes.
func endsWord(r rune) bool {
	return r == 0 || unicode.IsSpace(r) || strings.ContainsRune("&(),;{|}", r)
}

// skip passes blanks, comments and continued lines.
func (p *parser) skip() {
	for {
		p.takeWhile(isBlank)
		switch {
		case p.take("`\r\n"):
		case p.peek() == '`' && unicode.IsSpace(p.second()):
			p.next()
			p.next()
		case p.take("<#"):
			comment, _, closed := strings.Cut(p.rest(), "#>")
			if p.at += len(comment); !closed || !p.take("#>") {
				p.unexpected()
			}
		case p.take("#"):
			if strings.HasPrefix(strings.ToLower(p.takeWhile(func(r rune) bool { return !isNewline(r) })), "requires") {
				p.doubts("#requires can load a module")
			}
		default:
			return
		}
	}
}

func (p *parser) skipLines() {
	for p.skip(); isNewline(p.peek()); p.skip() {
		p.next()
	}
}

// atEnd reports whether a pipeline's element ends here.
func (p *parser) atEnd() bool {
	p.skip()
	return p.done() || strings.ContainsRune("\r\n;|&)}", p.peek())
}

// statements reads up to and past a closing bracket, or to the end if that is 0.
func (p *parser) statements(closer rune) {
	if !p.descend() {
		return
	}
	defer p.ascend()
	for {
		switch p.skipLines(); {
		case p.done():
			if closer != 0 {
				p.unexpected()
			}
			return
		case p.peek() == closer && closer != 0:
			p.next()
			return
		case p.take(";"):
			continue
		}
		start := p.at
		if p.statement(); p.at == start {
			p.unexpected()
			p.next()
		}
	}
}

// keyword returns the next word in lower case, if it is only letters.
func (p *parser) keyword() string {
	start := p.at
	name := p.takeWhile(func(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) })
	if !endsWord(p.peek()) {
		name = ""
	}
	p.at = start
	return strings.ToLower(name)
}

// takeKeyword looks past the ends of lines for a keyword.
func (p *parser) takeKeyword(name string) bool {
	start := p.at
	if p.skipLines(); p.keyword() == name {
		p.at += len(name)
		return true
	}
	p.at = start
	return false
}

func (p *parser) statement() {
	if keyword := p.keyword(); p.compound(keyword) {
		return
	} else if among(keyword, "return throw exit break continue") {
		if p.at += len(keyword); p.atEnd() {
			return
		} else if among(keyword, "break continue") { // A label follows, and no command.
			p.unexpected()
		}
	}
	p.chain()
	if p.skip(); !p.done() && !strings.ContainsRune("\r\n;)}", p.peek()) {
		p.unexpected()
	}
}

// compound reads a statement that has blocks, if the keyword starts one.
func (p *parser) compound(keyword string) bool {
	switch keyword {
	case "if":
		for more := p.takeKeyword("if"); more; more = p.takeKeyword("elseif") {
			p.condition()
			p.body()
		}
		if p.takeKeyword("else") {
			p.body()
		}
	case "try":
		for more := p.takeKeyword("try"); more; more = p.takeKeyword("catch") || p.takeKeyword("finally") {
			p.body()
		}
	case "while", "for", "foreach", "do":
		p.at += len(keyword)
		p.loop(keyword)
	default:
		if !among(keyword, `function filter workflow class enum using param begin process end clean dynamicparam data configuration
			switch trap from define var inlinescript parallel sequence`) {
			return false
		}
		p.doubts("rein does not follow PowerShell's " + keyword + " statement")
		p.at += len(keyword)
	}
	return true
}

func (p *parser) loop(keyword string) {
	p.blocks++
	defer func() { p.blocks-- }()
	switch keyword {
	case "do":
		if p.body(); !p.takeKeyword("while") && !p.takeKeyword("until") {
			p.unexpected()
		}
		p.condition()
		return
	case "while":
		p.condition()
	case "for":
		p.expect("(")
		for range 2 {
			if p.skipLines(); p.peek() != ';' {
				p.chain()
			}
			p.expect(";")
		}
		p.enclosed()
	case "foreach":
		p.expect("(")
		p.skipLines()
		name, _ := p.variable()
		if p.assign(name, "$"+name); !p.takeKeyword("in") {
			p.unexpected()
		}
		p.enclosed()
	}
	p.body()
}

func (p *parser) condition() {
	p.expect("(")
	p.enclosed()
}

// enclosed reads the rest of (…), in which no keyword counts.
func (p *parser) enclosed() {
	if !p.descend() {
		return
	}
	defer p.ascend()
	if p.skipLines(); p.peek() != ')' {
		p.chain()
	}
	p.expect(")")
}

func (p *parser) body() {
	if p.skipLines(); p.take("{") {
		p.statements('}')
	} else {
		p.unexpected()
	}
}

// chain reads pipelines that && or || join.
func (p *parser) chain() {
	for p.pipeline(); p.take("&&") || p.take("||"); p.pipeline() {
		p.skipLines()
	}
}

func (p *parser) pipeline() {
	for from := (*step)(nil); ; {
		s := &step{from: from, repeats: p.blocks > 0}
		if from != nil || !p.startsExpression() {
			p.command(s)
		} else if assigned := p.expressionOrAssignment(s); assigned {
			return
		}
		p.steps, from = append(p.steps, s), s
		// A line may begin with the pipe that joins it to the one before.
		p.skip()
		end := p.at
		if p.skipLines(); p.peek() != '|' || p.second() == '|' {
			p.at = end
			return
		}
		p.next()
		p.skipLines()
	}
}
