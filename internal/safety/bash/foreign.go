package bash

import (
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rein/rein/internal/fspath"
)

// This file is the border with other shells, and with the paths of Windows.

// A Word is a program's name or argument, as any shell may give it.
type Word struct {
	Text string
	// Unknown is true if Text is only the source of any number of words, and
	// Glob if it is a pattern for the names of files.
	Unknown, Glob bool
}

// AnalyzeWords is [Analyze] for a program that another shell starts. The first
// part is the program's own, and the others are what it runs.
func AnalyzeWords(words []Word, place Place) *Script {
	args := make([]arg, len(words))
	for i, w := range words {
		switch {
		case w.Unknown, w.Glob && strings.Contains(w.Text, "["):
			args[i] = arg{text: w.Text, splits: true}
		case w.Glob:
			pattern := strings.NewReplacer(`\*`, "*", `\?`, "?").Replace(escapeGlob(strings.ReplaceAll(w.Text, `\`, "/")))
			args[i] = arg{kind: patternWord, text: w.Text, pattern: pattern, prefix: w.Text[:strings.IndexAny(w.Text, "*?")]}
		default:
			args[i] = literal(w.Text)
		}
	}
	a := newAnalyzer(place, newFacts(), len(joinWords(args, valueOf)))
	a.src = &source{lang: syntax.LangBash}
	a.run(args, input{})
	return a.result("")
}

// launch notes what a call hands to PowerShell or cmd, for package powershell to read.
func launch(c *call) {
	if len(c.args) == 1 && c.args[0].kind == literalWord && among(c.args[0].text, "--version -v") {
		return
	}
	c.lower(Other)
	c.runsDownload(c.stdin.download || slices.ContainsFunc(c.args, func(w arg) bool { return w.download }))
	c.part.Launch = []Word{{Text: c.name}}
	for _, w := range c.args {
		c.part.Launch = append(c.part.Launch, Word{Text: w.text, Unknown: w.kind == unknownWord, Glob: w.kind == patternWord})
	}
}

// programName returns the name by which a program is known: its base name, in
// lower case as some file systems see it, and without the extension of Windows.
func programName(text string) string {
	name := strings.ToLower(path.Base(filepath.ToSlash(text)))
	if extension := path.Ext(name); among(extension, ".exe .cmd .bat .com") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// isAbs is [path.IsAbs] that also knows C:/a on Windows.
func isAbs(name string) bool { return path.IsAbs(fspath.ToPosix(name)) }

// posixName returns a name, or a pattern, in the form in which paths are followed.
func posixName(name string, isPattern bool) string {
	if runtime.GOOS != "windows" || !isPattern {
		return fspath.ToPosix(name)
	}
	// Of a pattern's backslashes, only a doubled one is a separator.
	name = strings.ReplaceAll(strings.ReplaceAll(name, `\\`, "/"), `\`, "\x00")
	return strings.ReplaceAll(fspath.ToPosix(name), "\x00", `\`)
}

// toNative gives a part the paths of this system.
func (p *Part) toNative() {
	if runtime.GOOS != "windows" {
		return
	}
	p.Dir, p.Files = filepath.FromSlash(fspath.FromPosix(p.Dir)), slices.Clone(p.Files)
	for i, f := range p.Files {
		if !f.Unknown {
			p.Files[i].Path = fspath.FromPosix(f.Path)
		}
	}
}
