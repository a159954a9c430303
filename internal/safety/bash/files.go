package bash

import (
	"path"
	"slices"
	"strings"
)

func (c *call) touchAll(words []arg, how File) {
	for _, w := range words {
		if !c.spend(1) {
			return
		}
		c.touch(w, how)
	}
}

// touch lists the file that a word names, under each folder that is possible.
func (c *call) touch(w arg, how File) {
	switch {
	case w.stream || w.is(""):
		return
	case w.kind == literalWord && isFree(w.text):
		if how.Access == Remove || how.Access == Write && (w.text == "/dev/stdin" || c.crossed && isStream(w.text)) {
			c.addUnknown(w, how)
		}
		return
	case w.found != nil:
		c.touchFound(w.found, how)
		return
	case w.kind == unknownWord || w.kind == patternWord && !isPortable(w.pattern):
		c.addUnknown(w, how)
		return
	case w.kind == patternWord && (c.unusual || mayClimb(w.pattern, how.Recursive)):
		c.addUnknown(w, how)
	}
	name, dirs := w.text, c.dirs()
	if how.Glob = w.kind == patternWord; how.Glob {
		name = w.pattern
	}
	if name = posixName(name, how.Glob); path.IsAbs(name) {
		dirs = dirs[:1]
	}
	for _, dir := range dirs {
		if how.Glob {
			dir = escapeGlob(dir)
		}
		if how.Path = resolve(dir, name); how.Path == "" {
			c.addUnknown(w, how)
		} else {
			c.addFile(how)
		}
	}
}

func (c *call) addUnknown(w arg, how File) {
	how.Path, how.Unknown, how.Glob = w.text, true, false
	c.addFile(how)
}

func (c *call) addFile(f File) {
	if !c.spend(stepWork + len(f.Path)/stepWork) {
		return
	}
	c.part.Files = append(c.part.Files, f)
	if f.Access >= Write {
		c.lower(FileEdit)
	}
	switch {
	case f.Unknown:
	case f.Access == Write && isDisk(path.Clean(f.Path)):
		c.lower(Other)
		c.part.Danger = "it writes straight to a disk"
	case f.Access == Read && showsEnvironment(f):
		c.lower(Other)
	}
	if !f.Unknown && dependsOnProcess(path.Clean(f.Path)) {
		f.Unknown, f.Glob = true, false
		c.part.Files = append(c.part.Files, f)
	}
}

// isFree reports whether a path is a device that holds no one's data.
func isFree(name string) bool {
	switch name {
	case "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		return true
	}
	return false
}

// dependsOnProcess reports whether a path leads elsewhere for each process that follows it.
func dependsOnProcess(name string) bool {
	return strings.HasPrefix(name, "/proc/self/") || strings.HasPrefix(name, "/proc/thread-self/") || strings.HasPrefix(name, "/dev/fd/")
}

func isDisk(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	disks := []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md", "dm-", "loop", "nbd", "block/", "root", "mem"}
	return ok && slices.ContainsFunc(disks, func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func showsEnvironment(f File) bool {
	return strings.HasPrefix(path.Clean(f.Path)+"/", "/proc/") && (f.Glob || f.Recursive || path.Base(f.Path) == "environ")
}

// isPortable reports whether doublestar reads a pattern's brackets as bash does.
func isPortable(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '[':
			class, _, closed := strings.Cut(pattern[i+1:], "]")
			if i += len(class) + 1; !closed || strings.ContainsAny(class, `[\/`) || strings.TrimLeft(class, "!^") == "" ||
				strings.IndexAny(class, ":=.") == 0 && len(class) > 1 || strings.HasSuffix(class, "-") {
				return false
			}
		}
	}
	return true
}

// mayClimb reports whether a pattern such as .* leads through "..", which it
// matches before bash 5.2.
func mayClimb(pattern string, recursive bool) bool {
	elements := strings.Split(pattern, "/")
	if !recursive {
		elements = elements[:len(elements)-1]
	}
	return slices.ContainsFunc(elements, func(e string) bool {
		return strings.HasPrefix(e, ".") && e != ".." && arg{kind: patternWord, pattern: e}.mayBe("..")
	})
}

// listUnlisted lists the patterns among words if the part names no file: the
// shell looks at the names that match, whatever the program does with them.
func (c *call) listUnlisted(words []arg) {
	if len(c.part.Files) > 0 {
		return
	}
	for _, w := range words {
		if w.kind == patternWord && w.variable == "" && strings.Contains(w.text, "/") {
			c.touch(w, File{Access: List})
		}
	}
}

// listPatterns adds a part for the patterns among words that belong to no command.
func (a *analyzer) listPatterns(words []arg) {
	c := &call{analyzer: a, part: &Part{Class: ReadOnly}}
	if c.listUnlisted(words); len(c.part.Files) > 0 {
		a.newPart(ReadOnly).Files = c.part.Files
	}
}

// within returns the word for a name below the folder dir.
func within(dir, name arg) arg {
	if dir.kind == unknownWord || name.kind == unknownWord {
		return unknown(dir.text + "/" + name.text)
	}
	w := literal(dir.text + "/" + name.text)
	if dir.kind == patternWord || name.kind == patternWord {
		w.kind, w.pattern = patternWord, dir.asPattern()+"/"+name.asPattern()
	}
	return w
}

func (w arg) asPattern() string {
	if w.kind == patternWord {
		return w.pattern
	}
	return escapeGlob(w.text)
}

// baseOf returns the word for the last element of a path.
func baseOf(w arg) arg {
	switch w.kind {
	case literalWord:
		return literal(path.Base(w.text))
	case patternWord:
		return arg{kind: patternWord, text: path.Base(w.text), pattern: path.Base(w.pattern)}
	}
	return unknown(w.text)
}
