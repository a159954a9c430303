package permission

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
)

// facts are what a call would do, worked out once for all the layers.
type facts struct {
	Call
	// script is set for a shell command. One that does not parse is opaque.
	script  *bash.Script
	touches []touch
	// byPart holds the touches of each part of the script.
	byPart [][]touch
	// searched remembers the folders that were looked through.
	searched map[search]finding
	// distrusted remembers the folders in which git was judged.
	distrusted map[string]bool
}

type search struct {
	folder, name                   string
	belowNames, tracked, wholeRepo bool
	rules                          *pathRules
}

type finding struct {
	path     string
	rule     *Rule
	complete bool
}

// A touch is one use of one file.
type touch struct {
	bash.File
	// paths are the file as it was named and, if that differs, where it leads.
	// There are none if it is unknown.
	paths []string
	// part is the shell command that touches the file, if one does.
	part *bash.Part
}

func (t touch) writes() bool { return t.Access == bash.Write || t.Access == bash.Remove }

// real returns the file that is touched in the end.
func (t touch) real() string { return t.paths[len(t.paths)-1] }

// mayPick reports whether a path below the touched folder has a name that the command looks for.
func (t touch) mayPick(path string) bool {
	if t.Names == "" {
		return true
	}
	hasName := func(name string) bool {
		return doublestar.MatchUnvalidated(strings.ToLower(t.Names), strings.ToLower(name))
	}
	return hasName(filepath.Base(path)) ||
		t.BelowNames && slices.ContainsFunc(strings.Split(strings.TrimPrefix(path, t.real()), string(filepath.Separator)), hasName)
}

func (t touch) onlyMakesFolder() bool {
	return t.part != nil && len(t.part.Words) > 0 && t.part.Words[0] == "mkdir"
}

// String describes the touch as a clause.
func (t touch) String() string {
	verb := [...]string{bash.List: "lists", bash.Read: "reads", bash.Write: "writes", bash.Remove: "removes"}[t.Access]
	switch {
	case t.Unknown:
		return "it " + verb + " a path that cannot be known beforehand (" + t.Path + ")"
	case len(t.paths) > 1:
		return "it " + verb + " " + t.paths[0] + ", which leads to " + t.real()
	}
	return "it " + verb + " " + t.real()
}

func (p *Policy) gather(call Call) *facts {
	f := &facts{Call: call, searched: map[search]finding{}, distrusted: map[string]bool{}}
	switch call.Effect.Kind {
	case effect.Read:
		f.touches = []touch{{paths: p.pathsOf(call.Effect.Path), File: bash.File{Access: bash.Read}}}
	case effect.Write:
		f.touches = []touch{{paths: p.pathsOf(call.Effect.Path), File: bash.File{Access: bash.Write}}}
	case effect.Shell:
		p.gatherShell(f)
	}
	return f
}

func (p *Policy) pathsOf(path string) []string {
	if p.isForeign(path) {
		return []string{filepath.Clean(path)}
	}
	return slices.Compact([]string{filepath.Clean(path), p.disk.Resolve(path)})
}

func (p *Policy) gatherShell(f *facts) {
	f.script = analyze(f.Effect, p.Home)
	// shopt can make a pattern match more names, and PowerShell's always do.
	loose := slices.ContainsFunc(f.script.Parts, func(part bash.Part) bool { return part.PowerShell || slices.Contains(part.Words, "shopt") })
	known := map[bash.File][]touch{}
	f.byPart = make([][]touch, len(f.script.Parts))
	for i := range f.script.Parts {
		part := &f.script.Parts[i]
		for _, file := range part.Files {
			if known[file] == nil {
				known[file] = p.touchesOf(file, loose)
			}
			for _, t := range known[file] {
				t.part = part
				f.byPart[i] = append(f.byPart[i], t)
			}
		}
		f.touches = append(f.touches, f.byPart[i]...)
	}
}

func (p *Policy) touchesOf(file bash.File, loose bool) []touch {
	t := touch{File: file}
	if file.Unknown {
		return []touch{t}
	}
	if p.isForeign(file.Path) {
		t.paths, t.Recursive = p.pathsOf(file.Path), false
		return []touch{t}
	}
	paths, complete := []string{file.Path}, true
	var touches []touch
	if file.Glob {
		var matches []string
		matches, complete = p.disk.Expand(file.Path, loose)
		// A pattern that matches nothing is passed on as it is.
		paths = append([]string{unescape(file.Path)}, matches...)
		if folder, _, deep := strings.Cut(file.Path, "/**/"); deep { // To git, and under globstar, it is any depth.
			folder, _ = doublestar.SplitPattern(folder + "/*")
			below := t
			below.paths, below.Recursive, below.Filtered, below.Names = p.pathsOf(unescape(folder)), true, true, path.Base(file.Path)
			touches = append(touches, below)
		}
	}
	if file.Sought && !file.Glob && !fspath.Exists(file.Path) {
		below := file
		below.Path, below.Names = filepath.Dir(file.Path), EscapeGlob(filepath.Base(file.Path))
		below.Sought, below.Filtered = false, true
		touches = p.touchesOf(below, loose)
	}
	for _, name := range paths {
		t.paths = p.pathsOf(name)
		touches = append(touches, t)
		if file.OpensLinks && complete {
			var links []touch
			links, complete = p.linksOut(t)
			touches = append(touches, links...)
		}
		if file.FollowsLinks && complete {
			folder := t.real()
			link, searchedAll := p.disk.Find(folder, func(_, target string) bool { return !fspath.Contains(folder, target) })
			complete = link == "" && searchedAll
		}
	}
	if !complete {
		t.paths, t.Unknown = nil, true
		touches = append(touches, t)
	}
	return touches
}

// linksOut returns the links that a command may pick in a folder, and that lead to files outside the working folders.
func (p *Policy) linksOut(folder touch) (links []touch, complete bool) {
	_, complete = p.disk.Find(folder.real(), func(path, target string) bool {
		if target != path && folder.mayPick(path) && !withinAny(target, p.folders) && (p.isForeign(target) || !fspath.IsDir(target)) {
			links = append(links, touch{File: bash.File{Path: path, Access: folder.Access}, paths: []string{path, target}})
		}
		return false
	})
	return links, complete
}
