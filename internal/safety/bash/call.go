package bash

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is one simple command while it is being judged.
type call struct {
	*analyzer
	part *Part
	// name is the [programName].
	name    string
	program arg
	args    []arg
	stdin   input
	// bare holds the arguments of the barest form, if they are not args.
	bare []arg
	out  outcome
}

func (a *analyzer) newPart(class Class) *Part {
	part := &Part{Class: class, Dir: a.dir()}
	a.parts = append(a.parts, part)
	return part
}

func (p *Part) setText(text string) {
	p.Text = text
	p.addForm(text)
}

func (p *Part) addForm(form string) {
	if form != "" && !slices.Contains(p.Forms, form) {
		p.Forms = append(p.Forms, form)
	}
}

// lower makes sure that the part is trusted no more than class.
func (c *call) lower(class Class) { c.part.Class = min(c.part.Class, class) }

// simple reads a command with its assignments and redirections.
func (a *analyzer) simple(words []arg, assigns []*syntax.Assign, redirs []*syntax.Redirect) outcome {
	var shown, all []string
	for _, node := range assigns {
		as := a.assignment(node, false)
		all = append(all, as.text)
		if len(words) == 0 {
			// Shells differ in whether a redirection sees the new value.
			if len(redirs) > 0 {
				as.value = join(as.value, a.variable(as.name))
			}
			if !a.assign(as.name, as.value, false) {
				shown = append(shown, as.text)
			}
			continue
		}
		// With read, IFS only says how that one line is split.
		if as.name == "IFS" && words[0].is("read") && !a.functions["read"] {
			continue
		}
		if !a.assignForOne(as) {
			shown = append(shown, as.text)
		}
	}
	extra, in := &Part{Class: ReadOnly}, a.in
	if len(redirs) > 0 {
		in = a.redirect(extra, redirs)
	}
	if len(shown) > 0 {
		extra.Class = Other
	}
	c := a.newCall(words, in)
	if len(words) == 0 {
		c.part.Class = ReadOnly
	} else if name := words[0].text; words[0].kind == literalWord && a.functions[name] {
		c.callFunction(name)
	} else {
		c.dispatch()
	}
	c.spell(shown, all)
	c.lower(extra.Class)
	c.part.Files = append(c.part.Files, extra.Files...)
	if extra.Danger != "" {
		c.part.Danger = extra.Danger
	}
	return c.out
}

// assignForOne carries out an assignment that lasts for one command, and reports
// whether it is harmless.
func (a *analyzer) assignForOne(as assignment) (harmless bool) {
	a.maybe(func() { harmless = a.assign(as.name, as.value, true) })
	return harmless
}

func (a *analyzer) newCall(words []arg, in input) *call {
	c := &call{analyzer: a, part: a.newPart(Other), stdin: in, out: a.stay()}
	if len(words) == 0 {
		return c
	}
	c.program, c.args = words[0], words[1:]
	c.name = programName(c.program.text)
	c.part.Words = make([]string, len(words))
	for i, w := range words {
		c.part.Words[i] = w.shown()
	}
	c.part.Text = strings.Join(c.part.Words, " ")
	return c
}

// run judges the command that a wrapper runs in this shell, as a part of its own.
func (a *analyzer) run(words []arg, in input) outcome {
	if len(words) == 0 || !a.descend() {
		return a.stay()
	}
	defer a.ascend()
	c := a.newCall(words, in)
	if a.spend(len(c.part.Text)) {
		c.dispatch()
	}
	c.spell(nil, nil)
	return c.out
}

// spawn judges the command that a wrapper runs as another process.
func (c *call) spawn(words []arg) {
	c.subshell(func() { c.run(words, c.stdin) })
}

// AnswerTo has the rule that allows owner, and no other, allow the part.
func (p *Part) AnswerTo(owner *Part) {
	p.Class, p.Assignments, p.Words, p.Text, p.ExactOnly = Other, owner.Assignments, owner.Words, owner.Text, owner.ExactOnly
}

// onBehalf reads code for which owner answers: the rule that allows owner allows
// its parts, and deny rules still see their own forms and files.
func (a *analyzer) onBehalf(owner *Part, read func()) {
	first := len(a.parts)
	read()
	for _, p := range a.parts[first:] {
		p.AnswerTo(owner)
		p.addForm(owner.Text)
	}
}

func (c *call) dispatch() {
	if c.program.kind != literalWord {
		c.hide("the program is the value of " + brief(c.program.text))
		c.runsDownload(c.program.download)
		return
	}
	class, handle := lookup(c.name)
	switch {
	case handle == nil:
		return
	case c.name == c.program.text:
		c.part.Class = class
		handle(c)
	default:
		// A path is never a builtin, so it cannot change the shell.
		c.subshell(func() { handle(c) })
		c.out = c.stay()
	}
	reads := slices.ContainsFunc(c.part.Files, func(f File) bool { return f.Access == Read })
	if c.stdin.script && !reads && among(c.name, "read mapfile readarray head dd od sed grep") {
		c.hide(c.name + " takes text out of the script that the shell is reading")
	}
	if c.part.Class != Other {
		c.listUnlisted(c.args)
	}
}

// spell fills in the part's Text, Forms and Stem. Of the assignments before the
// program, shown has those that are not harmless.
func (c *call) spell(shown, all []string) {
	p := c.part
	command := p.Text
	withCommand := func(assignments []string) string {
		if command == "" {
			return strings.Join(assignments, " ")
		}
		return strings.Join(append(slices.Clip(assignments), command), " ")
	}
	p.Assignments = shown
	p.setText(withCommand(shown))
	p.addForm(withCommand(all))
	if len(p.Words) == 0 {
		return
	}
	p.addForm(command)
	// A blank in an assignment would let a prefix rule take part of it for the program.
	if strings.ContainsAny(strings.Join(shown, ""), " \t\n") {
		p.ExactOnly = true
	}
	base := path.Base(c.program.asWritten())
	if c.program.kind == literalWord {
		base = path.Base(c.program.text)
	}
	c.addForms(c.program.text, c.args)
	if base != c.program.text {
		c.addForms(base, c.args)
	}
	name, args := base, c.args
	if c.program.kind == literalWord {
		name = c.name
	}
	if c.bare != nil {
		args = c.bare
	}
	if name != base || c.bare != nil {
		c.addForms(name, args)
	}
	if i := slices.IndexFunc(args, func(w arg) bool { return w.kind != literalWord }); i >= 0 {
		p.Stem = joinWords(append([]arg{literal(name)}, args[:i]...), valueOf)
	}
}

// addForms adds the spellings of a command: with values, as written, and with
// the home folder as ~.
func (c *call) addForms(program string, args []arg) {
	spelled := func(spell func(arg) string) string {
		if len(args) == 0 {
			return spell(literal(program))
		}
		return spell(literal(program)) + " " + joinWords(args, spell)
	}
	form := spelled(valueOf)
	c.part.addForm(form)
	if slices.ContainsFunc(args, func(w arg) bool { return w.written != "" }) {
		c.part.addForm(spelled(arg.asWritten))
	}
	if home := c.place.Home; len(home) > 1 && strings.Contains(form, home) {
		c.part.addForm(spelled(func(w arg) string {
			if rest, ok := strings.CutPrefix(w.text, home); ok && (rest == "" || rest[0] == '/') {
				return "~" + rest
			}
			return w.text
		}))
	}
}

func (c *call) runsDownload(download bool) {
	if download {
		c.part.Danger = "it runs a download as a script"
	}
}
