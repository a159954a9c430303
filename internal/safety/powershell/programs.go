package powershell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
)

// program judges a call of a program or a script by what package bash knows of
// programs. If isPlain is false, it was named with a folder.
func (c *call) program(isPlain bool) {
	c.out.plain = true
	written := c.words[0].text
	if c.mayMove(written) {
		c.out.plain = false
		c.then = append(c.then, func() { c.mayEnter("") })
	}
	if among(c.name, "curl wget") {
		c.downloads = true
	}
	if among(c.name, "wsl forfiles runas schtasks wmic mshta rundll32 conhost wt") {
		c.runsUnknown(c.name + " runs commands of its own")
		c.guess(c.words[1:])
	}
	words := c.arguments()
	for _, dir := range c.dirs {
		if !c.spend(len(c.part.Text)) {
			return
		}
		script := bash.AnalyzeWords(words, bash.Place{Dir: dir, Home: c.home})
		c.hide(script.Opaque)
		c.Inherited = cmp.Or(c.Inherited, script.Inherited)
		c.adopt(script.Parts[0], isPlain && strings.EqualFold(written, c.name), dir == c.dirs[0])
		for _, part := range script.Parts[1:] {
			part.PowerShell = true
			c.then = append(c.then, func() {
				c.Parts = append(c.Parts, part)
				c.launch(part)
			})
		}
	}
}

// adopt takes over what is known of the program in one of the possible folders.
func (c *call) adopt(own bash.Part, isPlain, isFirst bool) {
	// Of the others, some are builtins of bash, and some mean something else on Windows.
	trusted := among(c.name, "git rg go node python") || !c.windows && among(c.name, "ls cat head tail wc grep sort diff mkdir touch rm cp mv")
	if isFirst && isPlain && trusted {
		c.part.Class = own.Class
	}
	c.lower(own.Class)
	c.part.Files = append(c.part.Files, own.Files...)
	for _, form := range own.Forms {
		c.addForm(form, nil)
	}
	c.part.Stem, c.part.Danger = cmp.Or(own.Stem, c.part.Stem), cmp.Or(c.part.Danger, own.Danger)
	c.part.ExactOnly, c.part.UsesGit = c.part.ExactOnly || own.ExactOnly, own.UsesGit
	if c.part.Dir != "" {
		c.part.Dir = own.Dir
	}
	c.then = append(c.then, func() { c.launch(own) })
}

// arguments returns the words as a program gets them.
func (c *call) arguments() []bash.Word {
	words := []bash.Word{{Text: c.name}}
	for _, w := range c.words[1:] {
		arg := bash.Word{Text: w.text, Unknown: !w.isKnown()}
		if w.kind == blockWord && among(c.name, "pwsh powershell") {
			arg = bash.Word{Text: "exit"} // The block's commands are parts already.
		}
		if (!w.quoted || w.enclosed) && !arg.Unknown { // Quotes within brackets stop no expansion.
			arg = c.expanded(w.text)
		}
		if c.windows {
			c.checkOnWindows(&arg)
		}
		if last := &words[len(words)-1]; w.attached {
			last.Text, last.Unknown = last.Text+arg.Text, arg.Unknown
		} else {
			words = append(words, arg)
		}
	}
	return words
}

// expanded returns an argument in which PowerShell fills in ~ and patterns.
func (c *call) expanded(text string) bash.Word {
	arg := bash.Word{Text: text, Glob: strings.ContainsAny(text, "*?[")}
	if text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`) {
		arg.Text = c.home + text[1:]
	}
	// A pattern is one of PowerShell's own paths, which may start with a drive or a provider.
	if lower := strings.ToLower(text); arg.Glob && (strings.HasPrefix(lower, "temp:") || strings.Contains(lower, "filesystem::")) {
		arg.Unknown, arg.Glob = true, false
	}
	return arg
}

// checkOnWindows allows for a system on which arguments travel as one line.
func (c *call) checkOnWindows(arg *bash.Word) {
	// Windows PowerShell does not escape quotes and drops what is empty, so the program may see other words.
	arg.Unknown = arg.Unknown || arg.Text == "" || strings.Contains(arg.Text, `"`) || strings.Contains(arg.Text, " ") && strings.HasSuffix(arg.Text, `\`)
	if among(c.name, "git rg go node python pwsh powershell cmd") || strings.HasSuffix(strings.ToLower(c.words[0].text), ".exe") {
		return
	}
	// npm and many others are batch files, whose arguments cmd reads again.
	if arg.Unknown || strings.Count(arg.Text, "%") > 1 || strings.ContainsAny(arg.Text, "&|<>") && !strings.Contains(arg.Text, " ") {
		c.runsUnknown("if " + brief(c.name) + " is a batch file, cmd may find a command in " + brief(arg.Text))
	}
}

// mayHoldCommand reports whether programs take an environment variable, such as GIT_PAGER, for code.
func mayHoldCommand(name string) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return !isName(r) }) {
		return false
	}
	script, err := bash.Analyze("export "+name+`="$(:)"`, bash.Place{})
	return err == nil && script.Opaque != ""
}

// guess reads words as a command from each of its first places on, for deny rules to see.
func (c *call) guess(words []word) {
	const places = 4
	for i, w := range words[:min(len(words), places)] {
		if w.kind == literalWord && !strings.HasPrefix(w.text, "-") {
			rest := slices.Clone(words[i:])
			rest[0].attached = false
			c.then = append(c.then, func() { c.run(rest, stream{}) })
		}
	}
}
