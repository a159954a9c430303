package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/fspath"
)

const (
	maxFileBytes  = 4 << 20
	maxTotalBytes = 8 << 20
	maxFiles      = 500
	maxHops       = 4
)

var errLeavesProject = errors.New("an import or a link leads out of a folder that is not trusted (see --trust)")

// An origin is what a file hands down to those that it imports.
type origin struct {
	managed bool
	// within is the folder in which a project's file was found, and empty for
	// the user's and the administrator's, which may lead anywhere.
	within string
	scope  string
}

// A budget counts what a loader has looked at.
type budget struct {
	files, ruleEntries int
	bytes              int64
}

// load adds a file, if it is there, and all that it imports.
func (l *Loader) load(path string, kind Kind, from origin) {
	if text, info := l.read(path, kind, from); info != nil {
		l.add(File{Path: path, Text: text, Kind: kind, Scope: from.scope}, info, from)
	}
}

// add follows imports breadth first, so that a file's hops are the fewest.
func (l *Loader) add(file File, info os.FileInfo, from origin) {
	if l.hasSeen(info) {
		return
	}
	l.seen = append(l.seen, info)
	level := []File{file}
	for hops := 0; len(level) > 0; hops++ {
		var next []File
		for _, f := range level {
			var names []string
			// In source code and data, an @ or a comment means something else.
			if isProse(f.Path) {
				f.Text, names = scan(f.Text)
			}
			if f.Text = strings.Trim(f.Text, "\n"); strings.TrimSpace(f.Text) != "" {
				l.fresh = append(l.fresh, f)
			}
			if hops < maxHops {
				next = append(next, l.imports(f, names, from)...)
			} else if slices.ContainsFunc(names, func(name string) bool { return l.isUnread(fspath.Abs(name, filepath.Dir(f.Path), l.config.Home)) }) {
				l.config.Notice(fmt.Sprintf("The imports of %s are not used: imports go only %d deep.", f.Path, maxHops))
			}
		}
		level = next
	}
}

func (l *Loader) isUnread(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !l.hasSeen(info)
}

func isProse(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case "", ".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", filepath.Base(path):
		return true
	}
	return false
}

func (l *Loader) imports(by File, names []string, from origin) []File {
	if len(names) > maxImports {
		l.config.Notice(fmt.Sprintf("Only the first %d imports of %s are used.", maxImports, by.Path))
		names = names[:maxImports]
	}
	var files []File
	for _, name := range names {
		path := fspath.Abs(name, filepath.Dir(by.Path), l.config.Home)
		if _, err := os.Lstat(path); err != nil { // A linked file may name its real neighbours.
			path = fspath.Abs(name, filepath.Dir(fspath.Real(by.Path)), l.config.Home)
		}
		if text, info := l.read(path, Import, from); info != nil {
			l.seen = append(l.seen, info)
			files = append(files, File{Path: path, Text: text, Kind: Import, Scope: by.Scope, Parent: by.Path})
		}
	}
	return files
}

// read returns a nil info for a file that is missing, loaded or refused.
func (l *Loader) read(path string, kind Kind, from origin) (string, os.FileInfo) {
	info, err := os.Stat(path)
	if err != nil && kind != Import && fspath.Exists(path) && !l.excluded(path) {
		l.refuse(path, errors.New("it is a link that leads nowhere"))
	}
	if err != nil || info.IsDir() || l.hasSeen(info) || !from.managed && l.excluded(path) {
		return "", nil
	}
	var text string
	if err = l.admit(path, info, kind, from); err == nil {
		text, err = ReadText(path, info.Size()+1, l.config.Notice)
	}
	if err != nil {
		l.refuse(path, err)
		return "", nil
	}
	return text, info
}

// errSpent is given no notice, since the file that broke the limit had one.
var errSpent = errors.New("no more files are read")

func (l *Loader) countFile() error {
	switch l.budget.files++; {
	case l.budget.files > maxFiles+1:
		return errSpent
	case l.budget.files > maxFiles:
		return fmt.Errorf("no more than %d instruction files are read (see claudeMdExcludes)", maxFiles)
	}
	return nil
}

func (l *Loader) admit(path string, info os.FileInfo, kind Kind, from origin) error {
	switch err := l.countFile(); {
	case err != nil:
		return err
	case kind != Managed && l.config.Hides(path): // No project's rule may silence the administrator.
		return errHidden
	case l.escapes(path, from):
		return errLeavesProject
	case info.Size() > maxFileBytes:
		return fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	case l.budget.bytes+info.Size() > maxTotalBytes:
		return fmt.Errorf("the instruction files would pass %d MiB in all (see claudeMdExcludes)", maxTotalBytes>>20)
	}
	l.budget.bytes += info.Size()
	return nil
}

func (l *Loader) refuse(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if !errors.Is(err, errSpent) {
		l.config.Notice(fmt.Sprintf("The instructions in %s are not used: %v.", path, err))
	}
}

// escapes reports whether a project that is not trusted reaches outside itself.
func (l *Loader) escapes(path string, from origin) bool {
	if from.within == "" {
		return false
	}
	target := fspath.Real(path)
	holds := func(folder string) bool {
		_, ok := fspath.Below(fspath.Real(folder), target)
		return ok
	}
	return !holds(from.within) && !holds(l.config.TrustKey) && !l.config.Trusted()
}

func (l *Loader) hasSeen(info os.FileInfo) bool {
	return slices.ContainsFunc(l.seen, func(seen os.FileInfo) bool { return os.SameFile(seen, info) })
}

func (l *Loader) excluded(path string) bool {
	if len(l.config.Excludes) == 0 {
		return false
	}
	written, target := filepath.ToSlash(path), filepath.ToSlash(fspath.Real(path))
	return slices.ContainsFunc(l.config.Excludes, func(glob string) bool {
		if rest, ok := strings.CutPrefix(glob, "~/"); ok {
			glob = filepath.ToSlash(l.config.Home) + "/" + rest
		}
		return glob == written || usable(glob) && (doublestar.MatchUnvalidated(glob, written) || doublestar.MatchUnvalidated(glob, target))
	})
}
