package fuzzy

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rein/rein/internal/walk"
)

const (
	maxPaths = 200_000
	maxWalk  = 5 * time.Second
)

// An Index is a list of paths to search, in which folders end in a slash. It is immutable.
type Index struct {
	// targets are in the order that settles ties: shallow first, and dot files after their neighbours.
	targets []target
	// Partial is true if some paths are missing.
	Partial bool
}

// New returns an index of paths. It leaves out those that cannot be typed.
func New(paths []string) *Index {
	type ranked struct {
		path  string
		depth int
	}
	list := make([]ranked, 0, len(paths))
	for _, path := range paths {
		if utf8.ValidString(path) && !strings.ContainsFunc(path, unicode.IsControl) {
			depth := 2 * strings.Count(strings.TrimSuffix(path, "/"), "/")
			if strings.HasPrefix(path, ".") || strings.Contains(path, "/.") {
				depth++
			}
			list = append(list, ranked{path, depth})
		}
	}
	slices.SortFunc(list, func(a, b ranked) int {
		if a.depth != b.depth {
			return cmp.Compare(a.depth, b.depth)
		}
		return strings.Compare(a.path, b.path)
	})
	index := &Index{targets: make([]target, len(list))}
	for i, r := range list {
		index.targets[i] = newTarget(r.path)
	}
	return index
}

// Build indexes what is below a folder, except what the options leave out and what hides
// reports. It stops at 200,000 paths or five seconds. Hides may be nil; it is given
// absolute paths, from several goroutines at once.
func Build(ctx context.Context, dir string, options walk.Options, hides func(path string) bool) *Index {
	return build(ctx, dir, options, hides, maxPaths)
}

func build(ctx context.Context, dir string, options walk.Options, hides func(path string) bool, limit int) *Index {
	ctx, cancel := context.WithTimeout(ctx, maxWalk)
	defer cancel()
	var (
		mu    sync.Mutex
		paths []string
		full  bool
	)
	err := walk.Tree(ctx, dir, options, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // The folder is listed, though its contents cannot be.
		}
		if hides != nil && hides(filepath.Join(dir, path)) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if entry.IsDir() {
			path += "/"
		}
		mu.Lock()
		defer mu.Unlock()
		if full = len(paths) == limit; full {
			return fs.SkipAll
		}
		paths = append(paths, path)
		return nil
	})
	index := New(paths)
	index.Partial = full || err != nil
	return index
}

// lanes is how many goroutines share a search. Each takes every so-manyth path.
const lanes = 2

// A match is a target's place in the index, and its score.
type match struct{ at, score int }

// Search returns the best matches, best first. The limit is at least one.
func (x *Index) Search(query string, limit int) (paths []string) {
	var found [lanes][]match
	var workers sync.WaitGroup
	for lane := range lanes {
		workers.Go(func() { found[lane] = x.searchLane(lane, query, limit) })
	}
	workers.Wait()
	best := slices.Concat(found[:]...)
	slices.SortFunc(best, func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.at, b.at)) })
	for _, m := range best[:min(len(best), limit)] {
		paths = append(paths, x.targets[m.at].text)
	}
	return paths
}

func (x *Index) searchLane(lane int, query string, limit int) (best []match) {
	p, floor := newPattern(query), math.MinInt
	for i := lane; i < len(x.targets); i += lanes {
		score, ok := p.score(&x.targets[i], floor)
		if !ok || score <= floor {
			continue
		}
		at := len(best)
		for at > 0 && best[at-1].score < score {
			at--
		}
		if best = slices.Insert(best[:min(len(best), limit-1)], at, match{i, score}); len(best) == limit {
			floor = best[limit-1].score
		}
	}
	return best
}
