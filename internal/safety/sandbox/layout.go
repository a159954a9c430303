package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
)

// access is what a command may do with a file.
type access int

const (
	readOnly access = iota
	writable
	hidden
)

// A zone is a path at which access changes, for it and for all below it.
type zone struct {
	path   string
	access access
	// pinned marks a writable folder that may not be renamed, since that would
	// carry a guarded path out from under its rule.
	pinned bool
	// vacancy says what to do if nothing is at the path.
	vacancy vacancy
}

// A layout is the rules as they fall on the disk at one moment. Its paths have
// their links resolved.
type layout struct {
	// zones start with the root, and each comes after those that hold it.
	zones []zone
	// links lead to guarded paths, and lie where a command could replace them.
	links []string
	// newRepos are the working folders that have no .git yet.
	newRepos []string
	hasRepo  bool
	gaps     []string

	own, writable, readOnly, readable, denied, secret []string
	// guarded holds the paths that a rule names outright, with their vacancies.
	guarded map[string]vacancy
	finder  finder
}

func newLayout(rules Rules, home string, own scratch, programs []string) *layout {
	l := &layout{own: []string{own.temp(), own.cache}, guarded: map[string]vacancy{}, finder: finder{listings: map[string][]fs.DirEntry{}}}
	if rules.AllFiles {
		l.writable = []string{"/"}
	} else {
		l.writable = l.open(slices.Concat(Paths(rules.Folders...), rules.AllowWrite))
		folders := l.open(Paths(rules.Folders...))
		repos := repositories(folders)
		l.writable = append(l.writable, l.open(Paths(gitFolders(repos)...))...)
		l.hasRepo = len(repos) > 0
		l.readable = l.open(rules.AllowRead)
		l.denied = l.hide(rules.DenyRead)
		l.protectAll(rules.DenyWrite)
		l.protectUsual(folders, repos, home)
		for _, path := range append(programs, own.dir) {
			l.protect(path, skip)
		}
	}
	l.secret = l.hide(rules.Secrets)
	// A command could lock a folder against the search, and unlock it the next time.
	for _, folder := range l.finder.locked {
		if innermost(folder, l.writable) != "" {
			l.secret = append(l.secret, folder)
		}
	}
	l.divide()
	return l
}

// open returns the paths that patterns allow. It leaves out those that are
// reached through a link which a command could have made.
func (l *layout) open(patterns []Pattern) []string {
	var named, paths []string
	for _, p := range patterns {
		if p.isPath() {
			named = append(named, p.Base)
		} else if base, _ := resolve(p.Base); innermost(base, named) == "" {
			found, _ := l.finder.find(p) // To miss one lets nothing through.
			named = append(named, found...)
		}
	}
	exposed := slices.Concat(l.writable, l.own)
	if l.writable == nil {
		for _, path := range named {
			path, _ = resolve(path)
			exposed = append(exposed, path)
		}
	}
	for _, path := range named {
		path, links := resolve(path)
		if !slices.ContainsFunc(links, func(link string) bool { return innermost(link, exposed) != "" }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// hide returns the paths that patterns deny.
func (l *layout) hide(patterns []Pattern) (paths []string) {
	for _, p := range patterns {
		if p.isPath() {
			paths = append(paths, l.guard(p.Base, skip))
			continue
		}
		// A file that is allowed by name is narrower than a glob.
		paths = append(paths, slices.DeleteFunc(l.expand(p), func(path string) bool { return slices.Contains(l.readable, path) })...)
	}
	return paths
}

func (l *layout) protectAll(patterns []Pattern) {
	for _, p := range patterns {
		base, _ := resolve(p.Base)
		switch {
		case p.isPath():
			l.protect(p.Base, placeholderFor(p.Base))
		case slices.ContainsFunc(l.writable, func(w string) bool { return fspath.Contains(base, w) || fspath.Contains(w, base) }):
			l.readOnly = append(l.readOnly, l.expand(p)...)
			if path := p.topLevel(); path != "" && !fspath.Exists(path) {
				l.protect(path, placeholderFor(path))
			}
		}
	}
}

func (l *layout) protect(path string, v vacancy) { l.readOnly = append(l.readOnly, l.guard(path, v)) }

// expand returns where the files lead that a glob denies.
func (l *layout) expand(p Pattern) []string {
	paths, complete := l.finder.find(p)
	if !complete {
		l.gaps = append(l.gaps, fmt.Sprintf("%s is enforced only in part, since it takes a search of over %d files or matches over %d (narrow it)",
			filepath.Join(p.Base, p.Glob), maxSearched, maxMatches))
	}
	for i := range paths {
		paths[i], _ = resolve(paths[i])
	}
	if len(paths) > 0 {
		l.guard(p.Base, skip)
	}
	return paths
}

// guard notes a path that must stay where it is, and returns where it leads.
func (l *layout) guard(path string, v vacancy) string {
	path, links := resolve(path)
	l.links = append(l.links, links...)
	// What cannot be looked at now is guarded by way of the folder that locks it away.
	for {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrPermission) || innermost(filepath.Dir(path), l.writable) == "" {
			break
		}
		path = filepath.Dir(path)
	}
	if l.guarded[path] == skip {
		l.guarded[path] = v
	}
	return path
}

func (l *layout) accessAt(path string) access {
	if innermost(path, l.own) != "" {
		return writable
	}
	if denied := innermost(path, l.denied); denied != "" && len(denied) >= len(innermost(path, l.readable)) || innermost(path, l.secret) != "" {
		return hidden
	}
	opened := innermost(path, l.writable)
	isProtected := slices.ContainsFunc(l.readOnly, func(protected string) bool {
		// A working folder may be one of the work trees that are kept in .claude.
		return fspath.Contains(protected, path) && (filepath.Base(protected) != ".claude" || !fspath.Contains(filepath.Join(protected, "worktrees"), opened))
	})
	if opened == "" || isProtected {
		return readOnly
	}
	return writable
}

// divide works out the zones.
func (l *layout) divide() {
	zones := map[string]zone{"/": {path: "/", access: l.accessAt("/")}}
	for _, path := range slices.Concat(l.own, l.writable, l.readOnly, l.readable, l.denied, l.secret) {
		z, outer := zone{path: path, access: l.accessAt(path)}, l.accessAt(filepath.Dir(path))
		if outer == writable {
			z.vacancy = l.guarded[path]
		}
		if z.access != outer {
			zones[path] = z
		}
	}
	for path, v := range l.guarded {
		if !v.isHeld() && !fspath.Exists(path) {
			continue
		}
		for folder := path; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
			if _, isZone := zones[folder]; !isZone && l.accessAt(folder) == writable {
				zones[folder] = zone{path: folder, access: writable, pinned: true, vacancy: holdFolder}
			}
		}
	}
	l.zones = slices.SortedFunc(maps.Values(zones), byPath)
	slices.Sort(l.links)
	l.links = slices.DeleteFunc(slices.Compact(l.links), func(link string) bool { return l.accessAt(filepath.Dir(link)) != writable })
}

func byPath(a, b zone) int { return strings.Compare(a.path, b.path) }

// gapsOf returns what a back end cannot enforce of the layout.
func (l *layout) gapsOf(backend Backend, rules Rules) (gaps []string) {
	switch {
	case backend == Bubblewrap && !rules.AllFiles:
		for _, link := range l.links {
			gaps = append(gaps, link+" is a symbolic link, which a command could replace")
		}
	case backend == Landlock && slices.ContainsFunc(l.zones, func(z zone) bool { return z.access != writable && l.accessAt(filepath.Dir(z.path)) == writable }):
		gaps = append(gaps, "protected and denied files inside writable folders, such as .git/hooks and .claude/settings.json, can be changed or renamed")
	}
	return gaps
}
