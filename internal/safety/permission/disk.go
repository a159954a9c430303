package permission

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

// Disk is all that a decision needs to know of the world.
type Disk interface {
	// Resolve returns where an absolute path leads, as the kernel would follow
	// it. The path need not exist.
	Resolve(path string) string
	IsFolder(path string) bool
	// Expand returns the paths that a shell pattern may stand for, and whether
	// that is all of them. A loose one matches in any case, and names that start with a dot.
	Expand(pattern string, loose bool) (paths []string, complete bool)
	// Find returns a path below a folder that matches, or "", and whether all
	// was looked at. Target is where a link leads, and otherwise the path again.
	Find(folder string, match func(path, target string) bool) (path string, complete bool)
	// FindTracked is Find among the files that git tracks, below the folder or in
	// the whole of its repository. Outside a repository it is Find.
	FindTracked(folder string, wholeRepo bool, match func(path, target string) bool) (path string, complete bool)
	// GitRunsCommands reports whether git, run in a folder, may run commands
	// that the repository has configured.
	GitRunsCommands(folder string) bool
}

// Past these, a pattern or a folder counts as holding anything.
const (
	maxExpanded = 20_000
	maxSearched = 100_000
	maxLinks    = 64
)

// RealDisk is the [Disk] of this machine.
type RealDisk struct{}

// Resolve implements [Disk]. Unlike [filepath.EvalSymlinks], it follows a link
// whose target is missing, since a write would create that target.
func (RealDisk) Resolve(path string) string {
	if filepath.IsAbs(path) && path == filepath.Clean(path) && surelyLacksLinks(path) {
		return path
	}
	volume := filepath.VolumeName(path)
	resolved, rest := volume+string(filepath.Separator), filepath.ToSlash(path[len(volume):])
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		if name == "" || name == "." || name == ".." || links == maxLinks {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			volume = filepath.VolumeName(target)
			resolved, target = volume+string(filepath.Separator), target[len(volume):]
		}
		if rest = filepath.ToSlash(target) + "/" + rest; fspath.IsRemote(resolved) {
			return filepath.Join(resolved, rest)
		}
	}
	return fspath.Spelled(resolved)
}

// IsFolder implements [Disk].
func (RealDisk) IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Expand implements [Disk].
func (RealDisk) Expand(pattern string, loose bool) ([]string, bool) {
	volume := filepath.VolumeName(pattern)
	paths, seen := []string{volume}, 0
	for segment := range strings.SplitSeq(strings.TrimPrefix(pattern[len(volume):], "/"), "/") {
		var next []string
		for _, folder := range paths {
			if !strings.ContainsAny(segment, "*?[") {
				next = append(next, folder+"/"+unescape(segment))
				continue
			}
			entries, _ := os.ReadDir(folder + "/") // The shell finds nothing there either.
			if seen += len(entries); seen > maxExpanded {
				return nil, false
			}
			for _, entry := range entries {
				hidden := strings.HasPrefix(entry.Name(), ".") && !loose && !strings.HasPrefix(unescape(segment), ".")
				if !hidden && (doublestar.MatchUnvalidated(segment, entry.Name()) ||
					loose && doublestar.MatchUnvalidated(strings.ToLower(segment), strings.ToLower(entry.Name()))) {
					next = append(next, folder+"/"+entry.Name())
				}
			}
		}
		paths = next
	}
	return paths, true
}

func unescape(pattern string) string {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		out.WriteByte(pattern[i])
	}
	return out.String()
}

// Find implements [Disk].
func (d RealDisk) Find(folder string, match func(path, target string) bool) (found string, complete bool) {
	seen := 0
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What rein cannot list, the command cannot either.
		}
		target := path
		if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // A junction of Windows's is irregular.
			target = d.Resolve(path)
		}
		if match(path, target) {
			found = path
		}
		if seen++; found != "" || seen > maxSearched {
			return filepath.SkipAll
		}
		return nil
	})
	return found, seen <= maxSearched
}

// FindTracked implements [Disk].
func (d RealDisk) FindTracked(folder string, wholeRepo bool, match func(path, target string) bool) (found string, complete bool) {
	repo, ok := git.Find(folder)
	if !ok {
		return d.Find(folder, match)
	}
	names, complete := repo.TrackedFiles()
	for _, name := range names {
		if path := filepath.Join(repo.Root, name); (wholeRepo || fspath.Contains(folder, path)) && match(path, path) {
			return path, true
		}
	}
	return "", complete
}

// GitRunsCommands implements [Disk].
func (RealDisk) GitRunsCommands(folder string) bool {
	repo, ok := git.Find(folder)
	return ok && (repo.RunsCommands() || repo.SubmodulesRunCommands())
}
