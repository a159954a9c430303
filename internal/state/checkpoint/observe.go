package checkpoint

import (
	"context"
	"slices"
	"time"
)

// rescan brings a root up to date. If the root was current, what changed goes
// into c. The gaps say if the scan failed.
func (s *Store) rescan(ctx context.Context, w *window, r *root, c *comparison) []gap {
	start := time.Now()
	now, failure, err := s.scan(ctx, r, r.isCurrent)
	if err != nil {
		r.isCurrent = false
		if !r.isTooSlow { // A user who interrupts needs no notice.
			return []gap{{osPath(r.path), "a call was interrupted before its checkpoint was taken"}}
		}
		gaps := s.unnoted([]gap{{osPath(r.path), "scanning it takes too long, so commands in it have no checkpoints"}})
		w.tellGaps(gaps)
		return gaps
	}
	if failure != nil {
		s.tellFailure(w, failure)
	}
	old := r.entry
	r.entry = now
	if moved := r.movedHeads(); r.isCurrent {
		c.since = r.scanned
		c.add(r.path, &old, &now)
		c.gaps = append(c.gaps, moved...)
	}
	r.isCurrent, r.scanned = true, start
	return nil
}

// observe scans all that is being watched, and hands each change to the windows
// that may have made it. Since every look goes through here, calls that overlap
// still make one history. Failures are told to w.
func (s *Store) observe(ctx context.Context, w *window) (r record) {
	c := comparison{departed: map[uint64]bool{}}
	held := s.held()
	for _, root := range held {
		if root.isCurrent {
			c.roots = append(c.roots, root.path)
		}
	}
	for _, root := range held {
		r.Gaps = append(r.Gaps, s.rescan(ctx, w, root, &c)...)
	}
	c.markMovedIn()
	for i := range c.changes {
		s.attribute(&c.changes[i])
	}
	missed := slices.Concat(c.gaps, uncovered(c.changes))
	for _, open := range s.windows {
		if open.role != job {
			open.tellGaps(slices.DeleteFunc(slices.Clone(missed), func(g gap) bool {
				return open.role == edit && !open.watches(g.Path)
			}))
		}
	}
	r.Changes, r.Gaps = c.changes, append(r.Gaps, c.gaps...)
	return r
}

// attribute gives a change to the edits of its path, or else to the commands
// that are running, or else, as uncertain, to the jobs.
func (s *Store) attribute(c *change) {
	for _, role := range []role{edit, command, job} {
		c.Uncertain = role == job
		found := false
		for _, w := range s.windows {
			if w.role == role && w.watches(c.Path) {
				w.changes, found = append(w.changes, *c), true
			}
		}
		if found {
			return
		}
	}
}

// commit writes a record, with the state of all that is still being watched.
func (s *Store) commit(w *window, r record) {
	r.Call = w.call
	for _, root := range s.held() {
		if !root.isCurrent {
			continue
		}
		shot, err := s.snapshot(root)
		if err != nil {
			s.tellFailure(w, err)
		}
		r.Open = append(r.Open, shot)
	}
	if err := s.write(s.sign(r)); err != nil {
		s.tellFailure(w, err)
	}
}

// catchUp records what running calls and jobs have changed so far.
func (s *Store) catchUp(ctx context.Context) {
	if len(s.windows) > 0 {
		s.commit(s.windows[0], s.observe(ctx, s.windows[0]))
	}
}
