package skill

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
)

// A finder lists the files of one kind in one source, and opens none of them.
type finder struct {
	source   *Source
	kind     kind
	files    []file
	problems []extension.Problem
	entries  int
	// followed are the folders that links have led to. This ends a loop of them.
	followed []string
}

func find(source *Source, k kind) ([]file, []extension.Problem) {
	f := &finder{source: source, kind: k}
	if source.Scope == Bundled {
		entries, _ := bundled.ReadDir(path.Join(Bundled, string(k))) // There are no bundled commands.
		for _, e := range entries {
			f.add(path.Join(Bundled, string(k), e.Name()), stem(e.Name()), false)
		}
		return f.files, nil
	}
	for _, root := range source.roots(k) {
		f.search(root)
	}
	return f.files, f.problems
}

func (f *finder) search(root string) {
	info, err := os.Stat(root)
	if err != nil {
		f.fail(root, err)
		return
	}
	if err := f.source.admit(root); err != nil {
		f.fail(root, err)
		return
	}
	target := fspath.Real(root)
	linked := target != root
	f.followed = append(f.followed, target)
	switch {
	case f.kind == skills:
		f.searchSkills(root, linked)
	case info.IsDir():
		f.walk(root, nil, linked)
	default:
		f.add(root, stem(filepath.Base(root)), linked)
	}
}

func (f *finder) searchSkills(root string, linked bool) {
	entries := f.list(root)
	if plugin := f.source.Plugin; plugin != nil && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skillFile }) {
		name := filepath.Base(root)
		if root == plugin.Root { // Its folder may be named for a version.
			name = plugin.Name
		}
		f.add(filepath.Join(root, skillFile), name, linked)
		return
	}
	f.files = slices.Grow(f.files, len(entries))
	for _, e := range entries {
		if isLink := e.Type()&fs.ModeSymlink != 0; e.IsDir() || isLink {
			f.add(filepath.Join(root, e.Name(), skillFile), e.Name(), linked || isLink)
		}
	}
}

func (f *finder) walk(folder string, above []string, linked bool) {
	for _, e := range f.list(folder) {
		path, isLink := filepath.Join(folder, e.Name()), e.Type()&fs.ModeSymlink != 0
		switch {
		case !e.IsDir() && strings.EqualFold(filepath.Ext(path), ".md"):
			f.add(path, strings.Join(slices.Concat(above, []string{stem(e.Name())}), ":"), linked)
		case len(above) == maxDepth && e.IsDir():
			f.fail(path, fmt.Errorf("it lies more than %d folders deep: move it up", maxDepth))
		case len(above) == maxDepth:
		case e.IsDir() || isLink && f.mayFollow(path):
			f.walk(path, slices.Concat(above, []string{e.Name()}), linked || isLink)
		}
	}
}

func (f *finder) mayFollow(link string) bool {
	target := fspath.Real(link)
	if !fspath.IsDir(target) || slices.Contains(f.followed, target) {
		return false
	}
	f.followed = append(f.followed, target)
	err := f.source.admit(link)
	f.fail(link, err)
	return err == nil
}

// list returns a folder's entries by name, without the hidden ones.
func (f *finder) list(folder string) []fs.DirEntry {
	if f.entries > maxEntries {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if f.entries += len(entries); f.entries > maxEntries {
		entries, err = nil, fmt.Errorf("no more than %d entries of %s are looked at", maxEntries, f.kind)
	}
	f.fail(folder, err)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
}

func (f *finder) add(path, name string, linked bool) {
	f.files = append(f.files, file{f.source, f.kind, path, name, linked})
}

func (f *finder) fail(path string, err error) { f.problems = appendProblem(f.problems, path, err) }
