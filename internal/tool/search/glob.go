package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/walk"
)

const maxGlobResults = 100

// Glob returns the tool that finds files by name.
func Glob(w *tool.Workspace) tool.Tool {
	return tool.Tool{
		Name: "Glob",
		Description: "Find files by name, such as src/**/*.{ts,tsx}. A pattern with no slash matches at any depth. " +
			"Includes hidden and git-ignored files. Lists up to 100, oldest first.",
		Schema: `{"type": "object", "required": ["pattern"], "properties": {
			"pattern": {"type": "string"},
			"path": {"type": "string", "description": "Folder to search; default: the current one"}
		}}`,
		Prepare: tool.Typed(func(in globInput) (tool.Call, error) { return prepareGlob(w, in) }),
	}
}

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

type globDetails struct {
	Filenames    []string `json:"filenames"`
	NumFiles     int      `json:"numFiles"`
	Truncated    bool     `json:"truncated"`
	DurationMs   int64    `json:"durationMs"`
	TotalMatches int      `json:"totalMatches"`
}

func prepareGlob(w *tool.Workspace, in globInput) (tool.Call, error) {
	if in.Pattern == "" {
		return tool.Call{}, errors.New("the pattern is empty. Use * to list every file")
	}
	pattern, negated := strings.CutPrefix(in.Pattern, "!")
	base := w.Abs(in.Path)
	root, folders := base, ""
	if !negated {
		folders, pattern = cutFolders(pattern)
	}
	if filepath.IsAbs(folders) || strings.HasPrefix(folders, "~/") {
		root = w.Abs(folders)
		base = root
	} else {
		root = filepath.Join(base, folders)
	}
	f, err := globFilter(pattern, folders != "", negated)
	if err != nil {
		return tool.Call{}, fmt.Errorf("the pattern %.200q is not valid: %w", in.Pattern, err)
	}
	return tool.Call{
		Summary:    summary(in.Pattern, in.Path),
		Effect:     effect.Effect{Kind: effect.Read, Path: root},
		Concurrent: true,
		Run: func(ctx context.Context, _ string) tool.Result {
			return bounded(ctx, timeLimit, func(ctx context.Context) tool.Result {
				return runGlob(ctx, &search{w: w, root: root}, base, f)
			})
		},
	}, nil
}

// cutFolders splits off the folders that a pattern names before its first
// wildcard. They become part of the root, which is what the gate judges.
func cutFolders(pattern string) (folders, rest string) {
	literal := pattern
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		literal = pattern[:i]
	}
	end := strings.LastIndexByte(literal, '/') + 1
	if last := pattern[end:]; last == "." || last == ".." {
		return pattern + "/", ""
	}
	return pattern[:end], pattern[end:]
}

func globFilter(pattern string, anchored, negated bool) (f filter, err error) {
	patterns, err := expandBraces(pattern)
	for _, pattern := range patterns {
		g := newGlob(pattern, anchored, negated)
		if !anchored && (strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "~/")) || slices.Contains(g.segments, "..") {
			return f, errors.New("it leaves the folder inside braces or after a wildcard. Give the other folder as path")
		}
		f.globs = append(f.globs, g)
	}
	return f, err
}

// runGlob lists the files that pass f. The folder base is the one that must
// exist: if only the pattern's folders are missing, there is just no match.
func runGlob(ctx context.Context, s *search, base string, f filter) tool.Result {
	began := time.Now()
	var found oldestFiles
	err := s.open()
	switch {
	case errors.Is(err, errHidden):
		err = nil
	case !s.isDir && base != s.root && fspath.IsDir(base):
		err = nil
	case err == nil && !s.isDir:
		err = fmt.Errorf("%s is a file, but Glob searches a folder", printable(s.root))
	case err == nil:
		err = s.walk(ctx, walk.Options{}, f, func(file string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err != nil {
				s.skip(file, err)
			} else {
				found.add(datedFile{file, info.ModTime()})
			}
			return nil
		})
	}
	if err != nil {
		return tool.Failf("%v.", err)
	}

	p := page{limit: maxGlobResults}
	for _, file := range found.files {
		p.add(s.shown(file.path))
	}
	details := globDetails{p.list(), len(p.lines), found.total > len(p.lines), time.Since(began).Milliseconds(), found.total}
	text := cmp.Or(p.text(), "No files found")
	if details.Truncated {
		text += fmt.Sprintf("\n[Showing the oldest %d of %d files. Narrow the pattern or the path to see others.]", len(p.lines), found.total)
	}
	return tool.Text(text+s.notices(), details)
}

type datedFile struct {
	path     string
	modified time.Time
}

// oldestFiles counts files and keeps the oldest. Calls of add may be concurrent.
type oldestFiles struct {
	mu    sync.Mutex
	files []datedFile
	total int
}

func (o *oldestFiles) add(file datedFile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total++; len(o.files) < maxGlobResults || oldestFirst(file, o.files[maxGlobResults-1]) < 0 {
		i, _ := slices.BinarySearchFunc(o.files, file, oldestFirst)
		o.files = slices.Insert(o.files[:min(len(o.files), maxGlobResults-1)], i, file)
	}
}

func oldestFirst(a, b datedFile) int {
	return cmp.Or(a.modified.Compare(b.modified), strings.Compare(a.path, b.path))
}

// summary describes a call on one line.
func summary(pattern, path string) string {
	if path == "" {
		return fmt.Sprintf("%.200s", printable(pattern))
	}
	return fmt.Sprintf("%.200s in %.200s", printable(pattern), printable(path))
}
