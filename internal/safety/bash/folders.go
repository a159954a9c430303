package bash

import (
	"path"
	"slices"
	"strings"
)

const (
	// maxPositions bounds the positions that are told apart.
	maxPositions = 16
	// maxPath is the length of the longest folder that is followed.
	maxPath = 4096
)

// A position is one place where the shell may be. An empty folder is unknown.
type position struct {
	dir, previous string
	// stack holds the folders that pushd saved, each ended by a NUL.
	stack string
}

// Positions is a set, which is never changed in place.
type positions []position

func (p positions) union(other positions) positions {
	if len(p) == 0 {
		return other
	}
	for _, at := range other {
		if slices.Contains(p, at) {
			continue
		}
		if len(p) >= maxPositions {
			if p.lost() {
				break
			}
			at = position{}
		}
		p = append(slices.Clip(p), at)
	}
	return p
}

// lost reports whether the shell may be anywhere.
func (p positions) lost() bool { return slices.Contains(p, position{}) }

func (p positions) orAnywhere() positions { return p.union(positions{{}}) }

// dirs returns the folders in which a command may run now, with "" for one that
// is not known.
func (a *analyzer) dirs() []string {
	dirs := make([]string, 0, len(a.here))
	for _, at := range a.here {
		if !slices.Contains(dirs, at.dir) {
			dirs = append(dirs, at.dir)
		}
	}
	if (a.roams || a.unusual && a.moves) && !slices.Contains(dirs, "") {
		dirs = append(dirs, "")
	}
	return dirs
}

// dir returns the folder in which a command runs now, or "" if there are several.
func (a *analyzer) dir() string {
	dirs := a.dirs()
	for _, dir := range dirs[1:] {
		if dir == "" || path.Clean(dir) != path.Clean(dirs[0]) {
			return ""
		}
	}
	return dirs[0]
}

// resolve joins a name to a folder, and keeps its ".." elements. It returns ""
// if the name is relative and the folder unknown.
func resolve(dir, name string) string {
	if !path.IsAbs(name) {
		if dir == "" {
			return ""
		}
		name = dir + "/" + name
	}
	if !strings.Contains(name, "..") {
		return path.Clean(name)
	}
	elements := slices.DeleteFunc(strings.Split(name, "/"), func(e string) bool { return e == "" || e == "." })
	return "/" + strings.Join(elements, "/")
}

// destinations returns where a change from dir to target may end. Unless it is
// physical, cd first tries the path with ".." taken off by name.
func destinations(dir string, target arg, physical bool) []string {
	target.text = posixName(target.text, false)
	to := resolve(dir, target.text)
	if target.kind != literalWord || to == "" || len(to) > maxPath {
		return []string{""}
	}
	clean := path.Clean(to)
	switch {
	case physical || clean == to || !path.IsAbs(target.text) && dir != path.Clean(dir):
		return []string{to}
	case strings.Trim(target.text, "./") == "":
		return []string{clean}
	}
	return []string{clean, to}
}

// enter moves to the folder that an option such as env -C names. The caller is
// in a subshell.
func (c *call) enter(target arg) {
	c.touch(target, File{Access: List})
	var next positions
	for _, dir := range c.dirs() {
		next = next.union(positions{{dir: destinations(dir, target, true)[0]}})
	}
	c.here = next
}

// move applies a change of folder that may fail.
func (c *call) move(step func(from position) positions) {
	var next positions
	for _, from := range c.here {
		next = next.union(step(from))
	}
	for _, to := range next {
		if to.dir == "" {
			c.addFile(File{Path: c.part.Text, Unknown: true})
		} else if file := (File{Path: to.dir}); !slices.Contains(c.part.Files, file) {
			c.addFile(file)
		}
	}
	c.moves, c.moved = true, true
	c.out = outcome{ok: next, failed: c.here}
}

func changeDir(c *call) {
	p := c.parse("-L -P -e", optionsFirst)
	target := unknown("")
	switch {
	case p.unlisted || len(p.operands) > 1:
	case len(p.operands) == 0 && c.name == "cd":
		target = c.variable("HOME")
	case len(p.operands) == 1 && !strings.HasPrefix(p.operands[0].text, "+"):
		target = p.operands[0]
	}
	if c.pinned["CDPATH"] && !path.IsAbs(target.text) || c.pinned["OLDPWD"] && target.is("-") {
		target = unknown("")
	}
	c.move(func(from position) (next positions) {
		to, stack := target, from.stack
		if target.is("-") {
			if to = literal(from.previous); from.previous == "" {
				to = unknown("")
			}
		}
		if c.name == "pushd" {
			stack = from.dir + "\x00" + stack
		}
		if len(stack) > maxPath || to.kind != literalWord {
			stack = ""
		}
		for _, dir := range destinations(from.dir, to, p.has("-P")) {
			next = append(next, position{dir, from.dir, stack})
		}
		return next
	})
}

func popDir(c *call) {
	c.move(func(from position) positions {
		if len(c.args) > 0 || c.pinned["DIRSTACK"] {
			return positions{{}}
		}
		dir, stack, _ := strings.Cut(from.stack, "\x00")
		return positions{{dir, from.dir, stack}}
	})
}

func exit(c *call) {
	if len(c.args) == 0 || len(c.args) == 1 && isDigits(c.args[0].text) {
		c.out = outcome{}
	}
}
