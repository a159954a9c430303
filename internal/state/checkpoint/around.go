package checkpoint

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rein/rein/internal/fspath"
)

// An Outcome says what a call did.
type Outcome struct {
	// Changes are in order of path, and have no line counts.
	Changes []Change
	// Notices tell the user what rewind will not cover.
	Notices []string
}

// A window is the time for which a call or a job is watched.
type window struct {
	role role
	call string
	// named are the paths that the call is known to write.
	named []string
	// folders, unless nil, stand in for the store's working folders.
	folders []string

	roots   []*root
	changes []change
	notices []string
}

type role int

const (
	edit role = iota
	command
	job
)

func (w *window) watches(path osPath) bool {
	return slices.ContainsFunc(w.roots, func(r *root) bool { return fspath.Contains(r.path, string(path)) })
}

// AroundFile records what run does to one absolute path, to the file that its
// links lead to, and to the folders that it lacks. It calls run exactly once,
// even if no checkpoint can be taken.
func (s *Store) AroundFile(ctx context.Context, callID, path string, run func()) Outcome {
	return s.around(ctx, &window{role: edit, call: callID, named: []string{path}}, run)
}

// A View is the store for one agent, whose working folders may not be the session's.
type View struct {
	store   *Store
	folders []string
}

// In returns a view with those working folders. Nil stands for the store's own.
func (s *Store) In(folders []string) View { return View{s, folders} }

// AroundCommand records what run does to the working folders and to the named
// absolute paths, which may be folders, ignored, or elsewhere. It calls run
// exactly once, even if no checkpoint can be taken.
func (v View) AroundCommand(ctx context.Context, callID string, named []string, run func()) Outcome {
	return v.store.around(ctx, &window{role: command, call: callID, named: named, folders: v.folders}, run)
}

// Background watches the working folders and the named paths for a job until
// done is called. What changes between calls in that time is recorded as
// uncertain. To miss nothing, call it inside the run of the command that starts
// the job.
func (v View) Background(ctx context.Context, callID string, named ...string) (done func() Outcome) {
	return v.store.watch(ctx, &window{role: job, call: callID, named: named, folders: v.folders})
}

func (s *Store) around(ctx context.Context, w *window, run func()) (outcome Outcome) {
	done := s.watch(ctx, w)
	defer func() { outcome = done() }()
	run()
	return outcome
}

func (s *Store) watch(ctx context.Context, w *window) (done func() Outcome) {
	var folders []string
	// A write to a file with hard links also changes it under its other names.
	if w.role != edit || hasOtherNames(w.named[0]) {
		s.awaitWarming(ctx)
		folders = s.workFolders(w.folders)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin(ctx, w, folders)
	return func() Outcome {
		s.mu.Lock()
		defer s.mu.Unlock()
		// What an interrupted call did must be recorded too.
		s.end(context.WithoutCancel(ctx), w)
		return Outcome{Changes: describeAll(net(w.changes)), Notices: w.notices}
	}
}

// begin takes the state before a call, and puts it on disk.
func (s *Store) begin(ctx context.Context, w *window, folders []string) {
	s.tidy(ctx)
	leave, err := s.enter(ctx)
	if err != nil {
		s.fail(w, err)
		return
	}
	defer leave()
	r := s.observe(context.WithoutCancel(ctx), w)
	for _, path := range folders {
		r.Gaps = append(r.Gaps, s.hold(ctx, w, path, true)...)
	}
	for _, path := range w.named {
		r.Gaps = append(r.Gaps, s.holdNamed(ctx, w, path)...)
	}
	s.windows = append(s.windows, w)
	r.Gaps = append(r.Gaps, s.standingGaps(w)...)
	s.commit(w, r)
}

func (s *Store) end(ctx context.Context, w *window) {
	if !slices.Contains(s.windows, w) {
		return
	}
	leave, err := s.enter(ctx)
	if err != nil {
		s.release(w)
		s.fail(w, err)
		return
	}
	defer leave()
	r := s.observe(ctx, w)
	s.release(w)
	s.commit(w, r)
}

func (s *Store) holdNamed(ctx context.Context, w *window, named string) (gaps []gap) {
	if !filepath.IsAbs(named) {
		return nil
	}
	for _, path := range reach(named) {
		switch {
		case isInVersionControl(path):
			gaps = append(gaps, gap{osPath(path), versionControl.String()})
		case fspath.Contains(s.skip[0], path):
			gaps = append(gaps, gap{osPath(path), skipped.String()})
		case !slices.ContainsFunc(w.roots, func(r *root) bool { return r.path == path || r.covers(path) }):
			gaps = append(gaps, s.hold(ctx, w, path, false)...)
		}
	}
	w.tellGaps(gaps)
	return gaps
}

// hold adds a root to a window, and scans it unless it is being watched already.
func (s *Store) hold(ctx context.Context, w *window, path string, isWorkFolder bool) []gap {
	r := s.roots[path]
	isNew := r == nil
	if isNew {
		if r = (&root{path: path}); isWorkFolder {
			r = s.loadCache(path)
		}
		s.roots[path] = r
	}
	r.holders++
	w.roots = append(w.roots, r)
	if r.isCurrent {
		return nil
	}
	gaps := s.rescan(ctx, w, r, nil)
	if isNew {
		s.saveCache(r)
	}
	return gaps
}

func (s *Store) release(w *window) {
	s.windows = slices.DeleteFunc(s.windows, func(other *window) bool { return other == w })
	for _, r := range w.roots {
		if r.holders--; r.holders == 0 {
			if r.isCurrent = false; !r.isWorkFolder {
				delete(s.roots, r.path)
			}
		}
	}
}

// held returns the roots that are being watched, in order.
func (s *Store) held() (roots []*root) {
	for _, path := range slices.Sorted(maps.Keys(s.roots)) {
		if r := s.roots[path]; r.holders > 0 {
			roots = append(roots, r)
		}
	}
	return roots
}
