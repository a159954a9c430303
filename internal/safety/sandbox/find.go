package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxSearched is how many names are read to expand the globs of one layout.
	maxSearched = 300_000
	// maxMatches is how many files those globs may name. Each costs a mount.
	maxMatches = 500
	maxLinks   = 64
)

// resolve returns where an absolute path leads, and the links on the way. The
// path need not exist.
func resolve(path string) (resolved string, links []string) {
	if !filepath.IsAbs(path) {
		return path, nil
	}
	resolved = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		if links = append(links, next); filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, links
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// A finder expands globs, within bounds that all of them share.
type finder struct {
	listings          map[string][]fs.DirEntry
	searched, matched int
	// locked holds the folders that could not be listed.
	locked []string
}

// find returns the topmost paths that fit a glob, and whether that is all of them.
func (f *finder) find(p Pattern) (paths []string, complete bool) {
	base, _ := resolve(p.Base)
	depth := strings.Count(p.Glob, "/") + 1
	if strings.Contains(p.Glob, "**") {
		depth = -1
	}
	prefix := len(strings.TrimSuffix(base, "/")) + 1
	var search func(folder string, depth int) bool
	search = func(folder string, depth int) bool {
		entries, ok := f.list(folder)
		if !ok {
			return false
		}
		folder = strings.TrimSuffix(folder, "/") + "/"
		for _, entry := range entries {
			switch path := folder + entry.Name(); {
			case p.fits(path, path[prefix:]):
				if f.matched++; f.matched > maxMatches {
					return false
				}
				paths = append(paths, path)
			case entry.IsDir() && depth != 1 && !search(path, depth-1):
				return false
			}
		}
		return true
	}
	complete = search(base, depth)
	return paths, complete
}

func (f *finder) list(folder string) (entries []fs.DirEntry, ok bool) {
	entries, ok = f.listings[folder]
	if ok || folder == "/proc" || folder == "/sys" || folder == "/dev" || strings.HasSuffix(folder, "/.git/objects") {
		return entries, true
	}
	if f.searched > maxSearched {
		return nil, false
	}
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		f.locked = append(f.locked, folder)
	}
	f.searched += len(entries)
	f.listings[folder] = entries
	return entries, true
}
