package bash

import (
	"path"
	"slices"
	"strings"
)

func (c *call) gitHistory(verb string, args []arg) {
	p := c.gitPlain(args, `--output=w --ext-diff! --text --textconv! --show-signature! -O=r -U? -M? -C? -B? -I? -l? -X? --stdin!
		-S= -G= -L= -n? --grep= --author= --since= --until= --after= --before= --oneline --all -p --stat --cached --staged --name-only`)
	for _, w := range p.values("-L") {
		if i := strings.LastIndexByte(w.certain(), ':'); i >= 0 && w.kind == literalWord {
			c.touch(w.after(i+1), File{Access: Read})
		} else {
			c.touch(unknown(w.text), File{Access: Read})
		}
	}
	// An option that is not listed may take a listed one for its value, and leave that one's value an option.
	if slices.ContainsFunc(p.options, func(o option) bool {
		return o.role == "=" && (strings.HasPrefix(o.value.text, "--") || strings.HasPrefix(o.value.text, "-O") || o.value.mayBeOption())
	}) && p.unlisted {
		c.lower(Other)
	}
	access := Read
	if among(verb, "log shortlog rev-list") && !slices.ContainsFunc(p.options, showsContent) {
		access = List
	}
	c.gitPaths(slices.Concat(p.operands, several(p.strays)), access)
	onlyNames := p.has("--stat --shortstat --numstat --name-only --name-status") && !slices.ContainsFunc(p.options, func(o option) bool {
		return showsContent(o) && !among(o.name, "--cached --staged")
	})
	narrowed := p.has("-L") || p.dashes >= 0 && p.dashes < len(p.operands) ||
		len(p.operands) > 0 && !slices.ContainsFunc(p.operands, func(w arg) bool { return !strings.Contains(w.text, ":") })
	if access == Read && !onlyNames && !narrowed {
		c.touch(literal("."), File{Access: Read, Recursive: true, Filtered: true, Tracked: true, WholeRepo: true})
	}
}

// seesOnlyTracked reports whether git keeps to the files that it tracks.
func (c *call) seesOnlyTracked() bool {
	return !slices.ContainsFunc(c.args, func(w arg) bool {
		return w.kind == unknownWord || strings.HasPrefix(w.text, "--no-i") || strings.HasPrefix(w.text, "--unt") ||
			isAbs(w.text) || strings.HasPrefix(posixName(w.text, false), "../") // Given a path outside, git diff compares plain files.
	})
}

// showsContent reports whether an option of git log may show what is in a file.
func showsContent(o option) bool {
	return !isDigits(o.name[1:]) && !among(o.name, `-n -i --oneline --stat --shortstat --numstat --name-only --name-status --graph --all --decorate
		--format --pretty --date --since --until --after --before --author --grep --follow --reverse --no-merges --merges --first-parent
		--max-count --abbrev-commit --count --diff-filter --no-color --color`)
}

// gitPaths lists words that are revisions, paths, patterns or REV:path.
func (c *call) gitPaths(words []arg, access Access) {
	c.touchPathspecs(words, File{Access: access, Recursive: true, Tracked: c.seesOnlyTracked()})
}

func (c *call) touchPathspecs(words []arg, how File) {
	for _, w := range words {
		text := w.text
		switch _, file, inRevision := strings.Cut(text, ":"); {
		case w.kind == patternWord && w.variable == "" && !inRevision:
			// A pattern that the shell cannot match is left to git.
			c.touchAll([]arg{w, pathspec(text)}, how)
		case w.kind != literalWord:
			c.touch(w, how)
			if inRevision && w.kind == patternWord {
				c.touch(unknown(text), how)
			}
		case strings.HasPrefix(text, ":!") || strings.HasPrefix(text, ":^") || strings.HasPrefix(text, ":(exclude)"):
		case strings.HasPrefix(text, ":(") || strings.HasPrefix(text, ":/") || strings.Contains(text, `\`):
			c.touch(unknown(text), how)
		case inRevision:
			c.touch(w, how)
			c.fromRoot(file, how)
			if last := text[strings.LastIndexByte(text, ':')+1:]; last != file {
				c.fromRoot(last, how)
			}
		case strings.ContainsAny(text, "*?["):
			c.touch(pathspec(text), how)
		default:
			c.touch(w, how)
		}
	}
}

// fromRoot lists a path that starts at the top of the repository, which is taken
// to be the current folder or one above it within the starting folder.
func (c *call) fromRoot(file string, how File) {
	if strings.ContainsAny(file, "*?[") {
		c.touch(unknown(file), how)
	}
	c.touch(literal(file), how)
	for dir := path.Clean(c.dir()); file != "" && strings.HasPrefix(dir, c.place.Dir+"/"); {
		dir = path.Dir(dir)
		c.touch(literal(dir+"/"+file), how)
	}
}

// pathspec returns a pattern that covers one of git's, in which * also matches a slash.
func pathspec(text string) arg {
	first, last := strings.IndexAny(text, "*?["), strings.LastIndexAny(text, "*?[]")
	dir, _ := path.Split(text[:first])
	tail := text[last+1:]
	return arg{kind: patternWord, text: text, pattern: escapeGlob(dir) + "**/*" + escapeGlob(tail)}
}

func (c *call) gitGrep(args []arg) {
	p := c.gitPlain(args, `-e= -f=r -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --max-depth= --threads=
		-O|--open-files-in-pager? --text --textconv! --ext-grep!`)
	for _, pager := range p.values("-O") {
		c.lower(Other)
		c.childShell(pager, "sh")
	}
	names := searched(p, p.has("-e -f"))
	// Before --, a name may be a revision, in which all is searched.
	paths := names
	if p.dashes >= 0 {
		paths = names[max(0, len(names)-(len(p.operands)-p.dashes)):]
	}
	if !slices.ContainsFunc(paths, func(w arg) bool {
		return !strings.Contains(w.text, ":") && (p.dashes >= 0 || strings.HasSuffix(w.text, "/"))
	}) {
		c.touch(literal("."), File{Access: Read, Recursive: true, Filtered: true, Tracked: c.seesOnlyTracked()})
	}
	c.gitPaths(slices.Concat(names, several(p.strays)), Read)
	if len(p.operands) > 0 && p.operands[0].mayBeSeveral() {
		c.gitPaths(p.operands[:1], Read)
	}
}
