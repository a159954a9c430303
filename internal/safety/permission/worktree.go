package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
)

// Copies say where the project is checked out. Rules are written for the
// original, and a path in a copy is judged as its counterpart there too.
type Copies struct {
	// Checkout is the top of the original, which holds Root.
	Checkout string
	// Trees is the folder whose subfolders are worktrees. Only deny and ask rules reach into those.
	Trees string
	// Tree, if set, is the top of the copy in which the session works. Every rule reaches into it.
	Tree string
}

// InTree returns the counterpart in the session's copy of a path in the original, or else the path.
func (c Copies) InTree(path string) string {
	if c.Tree == "" || !fspath.Contains(c.Checkout, path) || fspath.Contains(c.Tree, path) {
		return path
	}
	return filepath.Join(c.Tree, path[len(c.Checkout):])
}

// Original is the reverse of [Copies.InTree].
func (c Copies) Original(path string) string {
	if !fspath.Contains(c.Tree, path) {
		return path
	}
	return filepath.Join(c.Checkout, path[len(c.Tree):])
}

// WorkDir returns the first working folder: Root, or its counterpart in the session's copy.
func (p Places) WorkDir() string { return p.InTree(p.Root) }

// A twins is [Copies] in the form in which rules match paths. Each folder ends in a slash, or is "".
type twins struct{ checkout, trees, tree string }

func (c Copies) twins(restricts bool) twins {
	form := func(folder string) string {
		if folder == "" || c.Checkout == "" {
			return ""
		}
		return strings.TrimSuffix(slashed(folder, restricts), "/") + "/"
	}
	if !restricts {
		c.Trees = ""
	}
	return twins{form(c.Checkout), form(c.Trees), form(c.Tree)}
}

// of returns the counterpart of a file that lies in a copy, and whether that copy is the session's own.
func (t twins) of(file string) (original string, isOwn bool) {
	var rest string
	switch {
	case t.tree != "" && (strings.HasPrefix(file, t.tree) || file == t.tree[:len(t.tree)-1]):
		rest, isOwn = file[len(t.tree)-1:], true
	case t.trees != "" && strings.HasPrefix(file, t.trees):
		_, rest, _ = strings.Cut(file[len(t.trees):], "/")
	default:
		return "", false
	}
	return strings.TrimSuffix(t.checkout+strings.TrimPrefix(rest, "/"), "/"), isOwn
}

// matches judges a file as itself and, in a copy, as its counterpart.
func (r *pathRule) matches(file string) bool {
	original, isOwn := r.twins.of(file)
	if original == "" {
		return r.matchesAsWritten(file)
	}
	// A rule for all of .claude is about its settings and skills, not about the tree that is kept there.
	return r.matchesAsWritten(original) || r.matchesAsWritten(file) && (!isOwn || !r.matchesAsWritten(r.twins.checkout+".claude"))
}

// mayMatchBelow reports whether a match could lie inside a folder.
func (r *pathRule) mayMatchBelow(folder string) bool {
	if r.mayMatchBelowAsWritten(folder) {
		return true
	}
	if original, _ := r.twins.of(folder); original != "" {
		return r.mayMatchBelowAsWritten(original)
	}
	folder = strings.TrimSuffix(folder, "/") + "/"
	return (strings.HasPrefix(r.twins.trees, folder) || strings.HasPrefix(r.twins.tree, folder)) && r.mayMatchBelowAsWritten(r.twins.checkout)
}

// isolation keeps a session that works in a copy from changing the original
// unasked, whatever the mode and the allow rules. A model easily slips back into its paths.
func (p *Policy) isolation(f *facts) *Decision {
	if p.Tree == "" || p.isMemoryFile(f) {
		return nil
	}
	ask := func(what, path string) *Decision {
		return &Decision{Behavior: Ask, NeedsUser: true,
			Reason: what + ", outside the worktree in which this work is isolated (the same path there is " + p.InTree(path) + ")"}
	}
	for _, t := range f.touches {
		if t.writes() && !t.Unknown && p.isOriginal(t.real()) {
			return ask(t.String(), t.real())
		}
	}
	if f.script != nil {
		for _, part := range f.script.Parts {
			if part.Class == bash.Other && part.Dir != "" && p.isOriginal(p.disk.Resolve(part.Dir)) {
				return ask("it runs "+quoted(part.Text)+" in "+part.Dir, part.Dir)
			}
		}
	}
	return nil
}

// isOriginal reports whether a path is of the checkout, or of another's tree, and in no folder that the user has added there.
func (p *Policy) isOriginal(path string) bool {
	return (fspath.Contains(p.Checkout, path) || fspath.Contains(p.Trees, path)) && !fspath.Contains(p.Tree, path) &&
		!slices.ContainsFunc(p.Added, func(added string) bool { return fspath.Contains(added, path) && fspath.Contains(p.Checkout, added) })
}

// SetTree moves the working folder to the copy whose top is given, or back to the original for "".
func (g *Gate) SetTree(top string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tree = top
	g.rebuild()
}
