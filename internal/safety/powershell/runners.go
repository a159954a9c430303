package powershell

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rein/rein/internal/safety/bash"
)

// runner knows the cmdlets that run other commands.
func runner(name string) cmdlet {
	switch name {
	case "invoke-expression":
		return cmdlet{usage: "command=1", judge: invokeExpression}
	case "start-process":
		return cmdlet{judge: startProcess, usage: `filepath|pspath|path=1 argumentlist|args=2 workingdirectory= wait nonewwindow|nnw passthru verb=
			whatif|wi windowstyle= redirectstandardinput|rsi= redirectstandardoutput|rso= redirectstandarderror|rse=`}
	case "invoke-item":
		return cmdlet{path: bash.Read, usage: paths, judge: invokeItem}
	case "invoke-command", "start-job", "start-threadjob":
		return cmdlet{usage: "scriptblock=1", judge: invokeBlock}
	case "measure-command":
		return cmdlet{usage: "expression=1", judge: invokeBlock}
	}
	return cmdlet{}
}

func invokeExpression(c *call, b *bound) {
	code := slices.Concat(b.values["command"], b.strays)
	if len(code) == 0 {
		code = c.in.value.each()
	}
	for _, w := range code {
		if w.kind == literalWord {
			c.then = append(c.then, func() { c.script(w.text) })
		} else {
			c.runsUnknown("Invoke-Expression runs text that cannot be known beforehand")
		}
	}
}

func invokeBlock(c *call, b *bound) {
	if b.unlisted || slices.ContainsFunc(c.words[1:], func(w word) bool { return w.kind != blockWord && w.kind != parameterWord }) {
		c.runsUnknown(c.name + " is given more than a script block")
	}
}

// invokeItem judges Invoke-Item, which runs a program and opens anything else.
func invokeItem(c *call, b *bound) {
	if c.in.piped {
		c.runsUnknown("Invoke-Item runs whatever comes through the pipe")
	}
	for _, w := range slices.Concat(b.values["path"], b.values["literalpath"], b.strays) {
		c.then = append(c.then, func() { c.run([]word{w}, stream{}) })
	}
}

func startProcess(c *call, b *bound) {
	c.Stateful = true
	c.touchAll(b.values["redirectstandardinput"], bash.File{Access: bash.Read}, true)
	c.touchAll(slices.Concat(b.values["redirectstandardoutput"], b.values["redirectstandarderror"]), bash.File{Access: bash.Write, Redirect: true}, true)
	words := slices.Clone(b.values["filepath"])
	if b.unlisted || len(words) != 1 || len(b.strays) > 0 {
		c.runsUnknown("rein cannot tell what Start-Process is given to start")
	}
	if len(words) == 0 {
		return
	}
	// The arguments are joined by spaces, and split again by the program.
	var line []string
	for _, w := range b.values["argumentlist"] {
		if line = append(line, w.text); w.kind != literalWord || strings.Contains(w.text, `\"`) || strings.Contains(w.text, `""`) {
			c.runsUnknown("rein cannot tell the arguments of Start-Process apart")
		}
	}
	words[0].attached = false
	words = append(words[:1], splitLine(strings.Join(line, " "))...)
	c.then = append(c.then, func() {
		c.child(b.has("workingdirectory"), func() { c.run(words, stream{}) })
	})
}

// splitLine splits a Windows command line at the blanks that are not in quotes.
func splitLine(line string) (words []word) {
	quoted := false
	for field := range strings.FieldsFuncSeq(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && unicode.IsSpace(r)
	}) {
		words = append(words, literal(strings.ReplaceAll(field, `"`, "")))
	}
	return words
}

// child reads what another process runs, which cannot move this one.
func (a *analyzer) child(elsewhere bool, read func()) {
	dirs := a.dirs
	if elsewhere {
		a.mayEnter("")
	}
	read()
	a.dirs = dirs
}

// launch reads what a part hands to a new PowerShell or cmd, if it starts one.
func (a *analyzer) launch(part bash.Part) {
	if part.Launch == nil {
		return
	}
	dirs := a.dirs
	a.dirs = []string{part.Dir}
	if name := part.Launch[0].Text; name == "cmd" {
		a.cmd(part.Launch[1:])
	} else {
		a.shell(name, part.Launch[1:])
	}
	a.dirs = dirs
}

// shell reads the arguments of pwsh, or of Windows PowerShell.
func (a *analyzer) shell(name string, args []bash.Word) {
	// Even if it runs no command that can be named, PowerShell runs.
	a.Parts = append(a.Parts, bash.Part{Class: bash.ReadOnly, PowerShell: true, Forms: []string{name}})
	if slices.ContainsFunc(args, func(w bash.Word) bool { return w.Unknown || w.Glob }) {
		a.hide("the arguments of " + name + " cannot be known beforehand")
	}
	for i := 0; i < len(args); i++ {
		rest := args[i+1:]
		switch option := shellOption(args[i].Text); option {
		case "":
			rest = args[i:]
			fallthrough
		case "command", "commandwithargs", "file", "encodedcommand":
			if len(rest) > 0 && rest[0].Text != "-" {
				a.shellCode(option, name, rest)
				return
			}
			i = len(args)
		case "workingdirectory":
			a.mayEnter("")
			i++
		case "executionpolicy", "windowstyle", "inputformat", "outputformat", "version":
			i++
		case "noprofile", "nologo", "noninteractive", "sta", "mta", "login":
		default:
			a.hide("rein does not know the option " + brief(args[i].Text) + " of " + name)
		}
	}
	a.hide(name + " runs whatever comes from its input")
}

// shellOption returns the whole name of one of pwsh's options, "?" for an unknown one, and "" for any other word.
func shellOption(text string) string {
	written := strings.ToLower(strings.TrimLeftFunc(text, func(r rune) bool { return isDash(r) || r == '/' }))
	if len(written) == len(text) || written == "" || text[0] == '/' && strings.ContainsAny(written, "/.") {
		return ""
	}
	// Each is followed by the shortest start that stands for it, and by another name if it has one.
	for _, entry := range []string{"command c", "commandwithargs commandwithargs cwa", "file f", "executionpolicy ex ep", "encodedcommand e ec",
		"workingdirectory wo wd", "windowstyle w", "inputformat inp if", "outputformat o of", "version v", "noprofile nop", "nologo nol",
		"noninteractive noni", "sta sta", "mta mta", "login l"} {
		names := strings.Fields(entry)
		if strings.HasPrefix(names[0], written) && strings.HasPrefix(written, names[1]) || slices.Contains(names, written) {
			return names[0]
		}
	}
	return "?"
}

func (a *analyzer) shellCode(option, name string, args []bash.Word) {
	var texts []string
	var words []word
	for _, arg := range args {
		texts, words = append(texts, arg.Text), append(words, literal(arg.Text))
	}
	a.deeper(func() {
		switch {
		case option == "file", option == "" && name != "powershell":
			if strings.HasPrefix(texts[0], "/dev/") || strings.HasPrefix(texts[0], "/proc/") {
				a.hide(name + " runs a script from " + brief(texts[0]))
			}
			a.run(words, stream{})
		case option == "encodedcommand":
			if len(args) > 1 {
				a.hide("the options after -EncodedCommand may change what it does")
			}
			a.script(a.decode(texts[0]))
		case option == "commandwithargs":
			a.script(texts[0])
		default:
			a.script(strings.Join(texts, " "))
		}
	})
}

// decode reads UTF-16 in base64.
func (a *analyzer) decode(encoded string) string {
	raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err != nil || len(raw)%2 != 0 {
		a.hide("its encoded command cannot be decoded")
	}
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = uint16(raw[2*i]) | uint16(raw[2*i+1])<<8
	}
	return string(utf16.Decode(units))
}
