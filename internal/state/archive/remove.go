package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/transcript"
)

// Remove deletes a session that no rein has open, with all that is kept for it,
// and returns the paths that it deleted besides its checkpoints. The transcript
// goes last, so that a removal that fails can be tried again. planFile is where
// the settings put the session's plan, or "".
func Remove(ctx context.Context, dir home.Dir, s transcript.Summary, planFile string) (removed []string, err error) {
	if !fspath.IsName(s.ID) {
		return nil, fmt.Errorf("%q is not a session's id", s.ID)
	}
	unlock, err := transcript.Lock(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()

	paths := []string{dir.Tasks(s.ID), dir.Schedule(s.ID), filepath.Join(string(dir), "file-history", s.ID), filepath.Join(dir.Plans(), s.ID+".md"), planFile, foreignPlan(ctx, dir, s)}
	paths = append(paths, transcript.SuccessorFiles(dir, s.ID)...)
	kinds, _ := os.ReadDir(dir.Serve()) // What a server keeps of it, such as queued prompts, would bring it back.
	for _, kind := range kinds {
		if kind.IsDir() {
			paths = append(paths, dir.Serve(kind.Name(), s.ID+".json"))
		}
	}
	if !strings.EqualFold(s.ID, "memory") { // That folder is the project's, whatever lies beside it.
		paths = append(paths, sideFolder(s))
	}
	// With no cap on its size, the store drops nothing of other sessions.
	store := checkpoint.New(checkpoint.Config{Dir: dir.Own("checkpoints"), SessionID: s.ID, MaxStoreBytes: math.MaxInt64})
	if err := errors.Join(store.Remove(ctx, s.ID), store.Close()); err != nil {
		return nil, fmt.Errorf("its checkpoints: %w", err)
	}
	for _, path := range append(paths, s.Path) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := context.Cause(ctx); err != nil {
			return removed, err
		}
		if err := os.RemoveAll(path); err != nil {
			return removed, err
		}
		removed = append(removed, path)
	}
	return removed, nil
}

// foreignPlan returns the plan that Claude Code named after the session's slug,
// unless there is none or a fork in the same project shares it.
func foreignPlan(ctx context.Context, dir home.Dir, s transcript.Summary) string {
	slug := slugOf(ctx, s.Path)
	path := filepath.Join(dir.Plans(), slug+".md")
	if _, err := os.Lstat(path); err != nil || !fspath.IsName(slug) {
		return ""
	}
	for _, other := range transcript.List(dir, "") {
		if other.Path != s.Path && filepath.Dir(other.Path) == filepath.Dir(s.Path) && slugOf(ctx, other.Path) == slug {
			return ""
		}
	}
	return path
}

func slugOf(ctx context.Context, path string) (slug string) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	scan(ctx, path, func(record transcript.Record) {
		if slug = text(record.Get("slug")); slug != "" {
			stop()
		}
	})
	return slug
}
