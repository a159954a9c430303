// Package powershell works out what a PowerShell command would run and which
// files it would touch, in the terms of package bash. It runs nothing and needs
// no PowerShell. What it does not understand makes a script opaque.
package powershell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/safety/bash"
)

const (
	// maxCommand is the length in bytes of the longest command that is read.
	maxCommand = 1 << 20
	// maxWork bounds the text that is handled, with that of nested scripts and of each possible folder.
	maxWork = 4 << 20
	// stepWork is the cost of a command, a word or a file, apart from its text.
	stepWork = 64
)

// Analyze reports what a command would do at place, in a new PowerShell without a profile.
func Analyze(command string, place bash.Place) *bash.Script {
	return analyze(command, place, onWindows)
}

func analyze(command string, place bash.Place, windows bool) *bash.Script {
	a := newAnalyzer(place, windows)
	if len(command) > maxCommand {
		a.hide(fmt.Sprintf("it has %d bytes, and at most %d can be checked: split it", len(command), maxCommand))
	} else {
		a.script(command)
	}
	if a.Opaque != "" {
		text := strings.TrimSpace(command)
		a.Parts = append(a.Parts, bash.Part{Text: text, Forms: []string{text}, ExactOnly: true, PowerShell: true})
	}
	return a.Script
}

// Follow adds to the analysis of a bash command what it hands to PowerShell or
// cmd. The rule that allows the one that is started allows the new parts, and
// deny rules see their own forms and files.
func Follow(script *bash.Script, place bash.Place) {
	var a *analyzer
	for _, owner := range script.Parts {
		if owner.Launch == nil {
			continue
		}
		if a == nil {
			a = newAnalyzer(place, onWindows)
		}
		a.Parts = nil
		a.launch(owner)
		for _, part := range a.Parts {
			part.AnswerTo(&owner)
			script.Parts = append(script.Parts, part)
		}
		script.Opaque, script.Inherited = cmp.Or(script.Opaque, a.Opaque), cmp.Or(script.Inherited, a.Inherited)
	}
}

// An analyzer follows the steps of a script.
type analyzer struct {
	*bash.Script
	home    string
	windows bool
	// dirs are the folders in which a command may run now, with "" for one that is not known.
	dirs []string
	// downloads is true once anything has been fetched from the network.
	downloads bool
	// redefines, once set, says why a later command may not be what its name says.
	redefines   string
	depth, work int
}

func newAnalyzer(place bash.Place, windows bool) *analyzer {
	return &analyzer{Script: &bash.Script{}, home: place.Home, windows: windows, dirs: []string{place.Dir}, work: maxWork}
}

// hide records that something may run that no part names. The first reason stays.
func (a *analyzer) hide(why string) { a.Opaque = cmp.Or(a.Opaque, why) }

// spend reports whether the analysis can afford a step with n bytes of text.
func (a *analyzer) spend(n int) bool {
	if a.work -= stepWork + n; a.work < 0 {
		a.hide("it expands to more than can be checked")
	}
	return a.work >= 0
}

// deeper calls read, unless too many commands are running one another.
func (a *analyzer) deeper(read func()) {
	if a.depth >= maxDepth {
		a.hide("it is nested too deeply to check")
		return
	}
	a.depth++
	read()
	a.depth--
}

// script reads text that the current shell runs.
func (a *analyzer) script(text string) {
	if !a.spend(len(text)) {
		return
	}
	found := parse(text, a.depth)
	a.hide(found.doubt)
	for _, variable := range found.variables {
		if name, ok := strings.CutPrefix(variable, "env:"); ok && !among(name, "home userprofile path pwd user username temp tmp tmpdir os") {
			a.Inherited = cmp.Or(a.Inherited, "env:"+strings.ToUpper(name))
		}
	}
	// A loop may come back to a command from a folder that it enters later.
	if slices.ContainsFunc(found.steps, func(s *step) bool {
		return (s.repeats || s.from != nil) && len(s.words) > 0 && a.mayMove(s.words[0].text)
	}) {
		a.mayEnter("")
	}
	streams := map[*step]stream{}
	for _, s := range found.steps {
		if s.exports != "" && a.spend(len(s.exports)) {
			a.Parts = append(a.Parts, bash.Part{Text: s.exports, Forms: []string{s.exports}, PowerShell: true, Dir: a.dir()})
			continue
		}
		in := streams[s.from]
		in.piped = s.from != nil
		if streams[s] = a.step(s, in); s.repeats {
			a.hide(a.redefines)
		}
	}
}

// A stream is what is known of the objects that pass through a pipe.
type stream struct {
	piped bool
	// plain is true if they are text or numbers, and none stands for a file.
	plain bool
	// value is the expression that gives them, if one does.
	value word
	// files, if set, covers all that they stand for.
	files []bash.File
}

func (a *analyzer) step(s *step, in stream) stream {
	first := len(a.Parts)
	out := stream{value: s.value, plain: s.value.kind == literalWord}
	if len(s.words) > 0 {
		out = a.run(s.words, in)
	} else if len(s.outputs) > 0 {
		a.Parts = append(a.Parts, bash.Part{Class: bash.ReadOnly, PowerShell: true, Dir: a.dir()})
	}
	if s.dotted {
		a.mayEnter("")
	}
	if first < len(a.Parts) {
		for _, target := range s.outputs {
			a.touch(&a.Parts[first], a.known(target), bash.File{Access: bash.Write, Redirect: true}, true)
		}
	}
	return out
}

// known makes a literal of a word that starts with the home or the current folder.
func (a *analyzer) known(w word) word {
	home := "env:home"
	if a.windows {
		home = "env:userprofile"
	}
	switch {
	case w.kind == listWord:
		w.items = slices.Clone(w.items)
		for i, item := range w.items {
			w.items[i] = a.known(item)
		}
	case (w.variable == "home" || w.variable == home) && a.home != "":
		w.kind, w.text = literalWord, a.home+w.tail
	case w.variable == "pwd" && a.dir() != "":
		w.kind, w.text = literalWord, a.dir()+w.tail
	}
	return w
}

// A call is one command while it is being judged.
type call struct {
	*analyzer
	part bash.Part
	// name is the command in lower case, without its alias, module, folder or extension.
	name    string
	words   []word
	in, out stream
	// then holds what the command runs, which is read after its own part.
	then []func()
}

// run judges a command, of which the first part is its own.
func (a *analyzer) run(words []word, in stream) stream {
	a.hide(a.redefines)
	c := &call{analyzer: a, in: in, part: bash.Part{PowerShell: true, Dir: a.dir()}}
	for _, w := range words {
		c.words = append(c.words, a.known(w))
	}
	if c.spell(); !a.spend(len(c.part.Text) + stepWork*len(words)) {
		return stream{}
	}
	c.dispatch()
	a.Parts = append(a.Parts, c.part)
	for _, read := range c.then {
		a.deeper(read)
	}
	return c.out
}

// spell fills in the part's words and its first forms.
func (c *call) spell() {
	for _, w := range c.words {
		if last := len(c.part.Words) - 1; w.attached {
			c.part.Words[last] += w.text
		} else {
			c.part.Words = append(c.part.Words, w.text)
		}
	}
	c.part.Text = strings.Join(c.part.Words, " ")
	c.addForm(c.part.Words[0], c.part.Words[1:])
	c.addForm(baseName(c.part.Words[0]), c.part.Words[1:])
	if i := slices.IndexFunc(c.words, func(w word) bool { return !w.isKnown() }); i > 0 {
		c.part.Stem = baseName(c.words[0].text)
		for _, w := range c.words[1:i] {
			c.part.Stem += " " + w.text
		}
	}
}

func (c *call) addForm(name string, args []string) {
	if form := strings.Join(append([]string{name}, args...), " "); !slices.Contains(c.part.Forms, form) {
		c.part.Forms = append(c.part.Forms, form)
	}
}

// lower makes sure that the part is trusted no more than class.
func (c *call) lower(class bash.Class) { c.part.Class = min(c.part.Class, class) }

func (c *call) dispatch() {
	program := c.words[0]
	switch {
	case program.kind == blockWord:
		c.part.Class = bash.ReadOnly // Its commands are parts of their own.
		return
	case program.kind != literalWord || strings.ContainsAny(program.text, "*[") || program.text != "?" && strings.Contains(program.text, "?"):
		c.runsUnknown("the program is the value of " + brief(program.text))
		return
	}
	written := strings.ToLower(program.text)
	// PowerShell drops the white space at the end of a program's name, and Windows the dots.
	base := strings.TrimRight(baseName(strings.TrimRightFunc(written, unicode.IsSpace)), ". ")
	c.name = surely(base, c.windows)
	c.addForm(base, c.part.Words[1:])
	if c.name == "mkdir" && written == base { // Except on Windows, md leads to the program.
		written, base = c.name, c.name
	}
	if c.name == base && !IsCmdlet(base) { // PowerShell tries Get- before it gives up on a name.
		c.addForm("get-"+base, c.part.Words[1:])
		if _, known := cmdletNamed("get-" + base); known {
			c.name, written = "get-"+base, ""
		}
	}
	if old := unalias(base, oldAliases); old != base && c.windows {
		c.cmdlet(old)
		c.lower(bash.Other)
	}
	if IsCmdlet(c.name) || c.name == "mkdir" && c.windows {
		c.cmdlet(c.name)
		if written != base { // It may be a file of that name.
			c.lower(bash.Other)
		}
	}
	// With a folder before it, an alias is a program's name.
	if !IsCmdlet(base) && (written != base || c.name == base && (base != "mkdir" || !c.windows)) {
		c.name = withoutExtension(base)
		c.program(written == base)
	}
}

// runsUnknown is for a command whose code cannot be read.
func (c *call) runsUnknown(why string) {
	c.hide(why)
	if c.lower(bash.Other); c.downloads {
		c.part.Danger = "it runs a download as a script"
	}
}
