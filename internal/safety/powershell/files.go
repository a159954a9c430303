package powershell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
)

// maxDirs bounds the folders that are told apart.
const maxDirs = 16

// dir returns the folder in which a command runs now, or "" if there are several.
func (a *analyzer) dir() string {
	if len(a.dirs) > 1 {
		return ""
	}
	return a.dirs[0]
}

// mayEnter adds a folder to the possible ones. The others stay, since a move may fail.
func (a *analyzer) mayEnter(dir string) {
	if len(a.dirs) >= maxDirs {
		dir = ""
	}
	if a.Stateful = true; !slices.Contains(a.dirs, dir) {
		a.dirs = append(slices.Clip(a.dirs), dir)
	}
}

// mayMove reports whether a command may change the folder: a script can.
func (a *analyzer) mayMove(command string) bool {
	name := surely(strings.ToLower(baseName(command)), a.windows)
	return among(name, "set-location push-location invoke-expression") || strings.HasSuffix(name, ".ps1") || isFolderFunction(command)
}

// isFolderFunction knows cd.., cd\, cd~ and D:, which are functions of PowerShell's.
func isFolderFunction(command string) bool {
	return among(strings.ToLower(command), `cd.. cd\ cd~`) || len(command) == 2 && command[1] == ':'
}

func changeFolder(c *call, b *bound) {
	if c.Stateful = true; len(c.part.Files) == 0 {
		c.touch(&c.part, literal("~"), bash.File{}, false)
	}
	// cd - and cd + go through the history.
	if slices.ContainsFunc(b.values["path"], func(w word) bool { return among(w.text, "- +") }) {
		c.touch(&c.part, word{text: c.part.Text}, bash.File{}, false)
	}
	for _, f := range c.part.Files {
		if f.Unknown || f.Glob {
			f.Path = ""
		}
		c.mayEnter(f.Path)
	}
}

func (c *call) touchAll(words []word, how bash.File, wild bool) {
	for _, w := range words {
		c.touch(&c.part, w, how, wild)
	}
}

// touch lists the file that a word names, under each folder that is possible.
// If wild is true the word may be a pattern, whether or not it is in quotes.
func (a *analyzer) touch(part *bash.Part, w word, how bash.File, wild bool) {
	if how.Access >= bash.Write {
		part.Class = min(part.Class, bash.FileEdit)
	}
	name := strings.ReplaceAll(w.text, `\`, "/")
	if provider, rest, ok := strings.Cut(name, "::"); ok && strings.EqualFold(baseName(provider), "filesystem") {
		name = rest
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = filepath.ToSlash(a.home) + name[1:]
	}
	known := w.kind == literalWord
	if drive, _, ok := strings.Cut(name, ":"); known && ok && !filepath.IsAbs(name) && (!strings.Contains(drive, "/") || strings.Contains(name, "::")) {
		// Env:, Alias:, HKLM: and the like hold no files.
		if known, part.Class = false, bash.Other; how.Access >= bash.Write {
			a.hide("a change in " + brief(w.text) + " may change what other commands do")
		}
	}
	if known && name == "/dev/null" && how.Access == bash.Write && !a.windows {
		return
	}
	how.Glob = wild && strings.ContainsAny(name, "*?[`")
	if how.Glob && (strings.ContainsAny(name, "`[") || strings.Contains(name, "**")) { // Only * and ? mean the same to the gate.
		a.addFile(part, name, known, bash.File{Access: how.Access, Recursive: how.Recursive, Redirect: how.Redirect})
		known = false
	}
	if !known {
		name = w.text
	}
	a.addFile(part, name, known, how)
}

func (a *analyzer) addFile(part *bash.Part, name string, known bool, how bash.File) {
	for _, dir := range a.dirs {
		if !a.spend(len(name) + len(dir)) {
			return
		}
		f := how
		if f.Path = absolute(dir, name, f.Glob); !known || f.Path == "" {
			f.Path, f.Unknown, f.Glob = strings.ReplaceAll(name, `\`, "/"), true, false
		}
		if !slices.Contains(part.Files[max(0, len(part.Files)-maxDirs):], f) {
			part.Files = append(part.Files, f)
		}
	}
}

// absolute joins a name to a folder, as a pattern if glob is true. PowerShell takes
// ".." off by name. It returns "" if the folder matters and is not known.
func absolute(dir, name string, glob bool) string {
	escape := func(text, special string) string {
		if text = filepath.ToSlash(text); !glob {
			return text
		}
		for _, c := range special { // A backslash would be a separator on Windows.
			text = strings.ReplaceAll(text, string(c), "\x00"+string(c))
		}
		return text
	}
	path := escape(name, "{}")
	switch {
	case filepath.IsAbs(name):
	case dir == "":
		return ""
	case strings.HasPrefix(name, "/"):
		path = filepath.VolumeName(dir) + path
	default:
		path = escape(dir, `\*?[]{}`) + "/" + path
	}
	if path = filepath.Clean(path); glob {
		return strings.ReplaceAll(filepath.ToSlash(path), "\x00", `\`)
	}
	return path
}

// touchPaths lists the files that a cmdlet is given, by name or through the pipe.
func (c *call) touchPaths(name string, b *bound, access bash.Access) {
	recurses := b.has("recurse") || b.has("depth")
	how := bash.File{Access: access, Recursive: recurses || b.unlisted || among(name, "move-item rename-item compress-archive")}
	how.Sought, how.FollowsLinks = recurses && name == "get-childitem", recurses && name == "copy-item" || name == "compress-archive"
	// PowerShell looks for what a filter or a pattern matches all through the folder.
	how.Filtered = how.Recursive && !b.unlisted && slices.ContainsFunc(slices.Concat(b.values["filter"], b.values["include"]), isNarrow)
	if among(name, "new-item mkdir") && b.has("name") {
		return
	}
	c.touchAll(b.values["path"], how, !among(name, "new-item mkdir"))
	c.touchAll(b.values["literalpath"], how, false)
	c.touchAll(b.strays, how, true)
	c.touchAll(b.values["destinationpath"], bash.File{Access: bash.Write, Recursive: name == "expand-archive", Filtered: true}, true)
	for _, w := range b.values["path"] {
		if folder, pattern := filepath.Split(strings.ReplaceAll(w.text, `\`, "/")); recurses && w.kind == literalWord && strings.ContainsAny(pattern, "*?") {
			c.touch(&c.part, literal(folder+"."), bash.File{Access: access, Recursive: true, Filtered: true, Names: pattern}, true)
		}
	}
	switch {
	case b.has("path") || b.has("literalpath"):
	case !c.in.piped:
		if name == "get-childitem" {
			c.touch(&c.part, literal("."), how, false)
		}
	case name == "select-string" && c.in.plain:
		c.out.plain = true
	default:
		c.touchPiped(name, how)
	}
	for _, w := range b.values["filter"] { // .NET joins it to the folder, so it can lead anywhere.
		if name == "get-childitem" && (w.kind != literalWord || strings.ContainsAny(w.text, `/\`)) {
			c.touch(&c.part, word{text: w.text}, how, false)
		}
	}
}

// touchPiped lists the files of a cmdlet that takes its Path from the pipe.
func (c *call) touchPiped(name string, how bash.File) {
	switch c.part.Stem = name; {
	case c.in.value.kind == literalWord || c.in.value.kind == listWord:
		c.touchAll(c.in.value.each(), how, true)
	case c.in.files == nil || how.Access == bash.Write && name != "clear-content":
		c.touch(&c.part, word{text: "what comes through the pipe"}, how, false)
	default:
		for _, f := range c.in.files {
			f.Access, f.FollowsLinks, f.OpensLinks = how.Access, how.FollowsLinks, how.Access == bash.Read || how.Access == bash.Write
			f.BelowNames = f.BelowNames || how.Recursive || name == "get-childitem"
			c.part.Files = append(c.part.Files, f)
		}
	}
}

func isNarrow(pattern word) bool { return strings.Trim(pattern.text, "*.") != "" }

// list passes on what Get-ChildItem and Get-Item find.
func list(c *call, b *bound) {
	if b.has("name") || b.unlisted || len(c.part.Files) == 0 { // Bare names would be looked for in the current folder.
		c.out.plain = !b.unlisted
		return
	}
	patterns := b.values["filter"]
	if len(patterns) == 0 && b.has("recurse") { // Otherwise -Include is about the paths, and not what they hold.
		patterns = b.values["include"]
	}
	picks := len(patterns) > 0 && !slices.ContainsFunc(patterns, func(w word) bool { return w.kind != literalWord || !isNarrow(w) })
	names := anyOf(patterns)
	for _, f := range c.part.Files {
		if f.Recursive = true; picks {
			f.Filtered, f.Names = true, cmp.Or(names, f.Names)
		}
		c.out.files = append(c.out.files, f)
	}
}

// anyOf joins patterns for names into one for the gate, or returns "" if it would read one in another way.
func anyOf(patterns []word) string {
	var texts []string
	for _, w := range patterns {
		if strings.ContainsAny(w.text, "?[{},`\\/") || strings.HasSuffix(w.text, ".*") {
			return ""
		}
		texts = append(texts, w.text)
	}
	return "{" + strings.Join(texts, ",") + "}"
}

// create judges New-Item, which also makes links.
func create(c *call, b *bound) {
	for _, kind := range b.values["itemtype"] {
		if !among(strings.ToLower(kind.text), "file directory") {
			c.lower(bash.Other)
			// What is written to the link afterwards is written to its target.
			c.touchAll(b.values["value"], bash.File{Access: bash.Write, Recursive: true}, true)
		}
	}
	folders := slices.Concat(b.values["path"], b.strays)
	if len(folders) == 0 {
		folders = []word{{kind: literalWord, text: "."}}
		if c.in.piped {
			folders[0].kind = unknownWord
		}
	}
	c.touchJoined(folders, b.values["name"], bash.File{Access: bash.Write})
}

// touchJoined lists each of names within each of folders.
func (c *call) touchJoined(folders, names []word, how bash.File) {
	for _, folder := range folders {
		for _, name := range names {
			if !c.spend(0) {
				return
			}
			joined := word{kind: min(folder.kind, name.kind), text: folder.text + "/" + name.text}
			if folder.kind != name.kind {
				joined.kind = unknownWord
			}
			c.touch(&c.part, joined, how, true)
			if strings.Contains(name.text, ":") || strings.IndexAny(name.text, `/\`) == 0 {
				c.touch(&c.part, name, how, true)
			}
		}
	}
}

// transfer lists where Copy-Item and Move-Item put things: at the destination, or within it.
func transfer(c *call, b *bound) {
	how := bash.File{Access: bash.Write, Recursive: b.has("recurse") || c.name == "move-item"}
	var names []word
	for _, f := range c.part.Files {
		if name := literal(filepath.Base(f.Path)); f.Unknown || f.Glob || f.Filtered || c.in.piped {
			names = append(names, word{text: name.text})
		} else {
			names = append(names, name)
		}
	}
	targets := b.values["destination"]
	c.touchAll(slices.Concat(targets, b.strays), bash.File{Access: bash.Write}, true)
	if len(targets) == 0 {
		targets = []word{literal(".")}
	}
	c.touchJoined(targets, names, how)
}

// unpack lists where Expand-Archive writes if it is given no destination.
func unpack(c *call, b *bound) {
	if !b.has("destinationpath") {
		c.touch(&c.part, literal("."), bash.File{Access: bash.Write, Recursive: true, Filtered: true}, false)
	}
}

// rename lists the new name, which lies beside the old.
func rename(c *call, b *bound) {
	var folders []word
	for _, f := range c.part.Files {
		folder := literal(filepath.Dir(f.Path))
		if f.Unknown || c.in.piped {
			folder.kind = unknownWord
		}
		folders = append(folders, folder)
	}
	names := slices.Concat(b.values["newname"], b.strays)
	if len(names) == 0 && c.in.piped {
		names = []word{{text: "what comes through the pipe"}}
	}
	c.touchJoined(folders, names, bash.File{Access: bash.Write, Recursive: true})
}
