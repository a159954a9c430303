package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

// errNoRedo is the error of [Store.PlanRedo] when no rewind is left to take back.
var errNoRedo = errors.New("there is no rewind to take back")

// A Plan previews a rewind or a redo. Its lists are in order of path.
type Plan struct {
	// Changes are what Apply would do: Created brings a path back, Changed
	// restores it, and Deleted removes it.
	Changes []Change
	// Conflicts are what Apply does only if it is forced. A file that the user
	// edited between two of the agent's changes is in both lists: it goes back to
	// the user's version, and with force all the way.
	Conflicts []Conflict
	// NotCovered is what Apply leaves as it is in any case.
	NotCovered []Gap

	store *Store
	// moves are what Apply does, and forced what it does with force.
	moves, forced []*move
	// undoes is the ID of the rewind that a redo takes back.
	undoes string
}

// A Conflict is a change that would overwrite what may be the user's work.
type Conflict struct {
	Change
	Reason string
}

// A move takes a path from its present state, Before, to the one wanted.
type move struct {
	change
	added, removed int
	// conflict says why the move needs force, and obstacle why it cannot be made.
	conflict, obstacle string
}

func (m *move) describe() Change {
	described := m.change.describe()
	described.Added, described.Removed = m.added, m.removed
	return described
}

// Plan previews going back to just before a prompt. A prompt that changed
// nothing may be unknown to the journal after a restart, so later should list
// the prompts that followed it in the transcript.
func (s *Store) Plan(ctx context.Context, promptID string, later ...string) (plan *Plan, err error) {
	prompts := append([]string{promptID}, later...)
	isWanted := func(id string) bool { return id != "" && slices.Contains(prompts, id) }
	err = s.withHistory(ctx, func(records []record) error {
		start := slices.IndexFunc(records, func(r record) bool { return isWanted(r.Prompt) || slices.ContainsFunc(r.Marks, isWanted) })
		if start < 0 {
			// Only a damaged line could have held the prompt.
			records, start = slices.DeleteFunc(records, func(r record) bool { return r.damagedLine == 0 }), 0
		}
		for start > 0 && records[start-1].damagedLine > 0 {
			start--
		}
		all := trails{}
		var gaps []gap
		for _, r := range records[start:] {
			all.follow(r)
			gaps = append(append(gaps, r.Gaps...), s.damage(r)...)
		}
		plan, err = s.plan(ctx, all, gaps)
		return err
	})
	return plan, err
}

// PlanRedo previews taking back the latest rewind that is still in force.
func (s *Store) PlanRedo(ctx context.Context) (plan *Plan, err error) {
	err = s.withHistory(ctx, func(records []record) error {
		undone := map[string]bool{}
		var gaps []gap
		for _, r := range slices.Backward(records) {
			if gaps = append(gaps, s.damage(r)...); r.Rewind == nil || r.isUnfinished() {
				continue
			}
			if r.Rewind.ID != "" && !undone[r.Rewind.ID] && len(r.Changes) > 0 {
				all := trails{}
				all.follow(r)
				if plan, err = s.plan(ctx, all, gaps); err == nil {
					plan.undoes = r.Rewind.ID
				}
				return err
			}
			undone[r.Rewind.Undoes] = true
		}
		return errNoRedo
	})
	return plan, err
}

func (s *Store) damage(r record) []gap {
	if r.damagedLine == 0 {
		return nil
	}
	return []gap{{osPath(s.journalPath(s.config.SessionID)), fmt.Sprintf("line %d is damaged, and what it recorded is lost", r.damagedLine)}}
}

func (s *Store) plan(ctx context.Context, all trails, gaps []gap) (*Plan, error) {
	gentle, forced, listed := layout{}, layout{}, listings{}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		first, second := s.planMoves(path, all[path], forced[filepath.Dir(path)], listed)
		gentle.add(first)
		forced.add(second)
	}
	plan := &Plan{store: s}
	for _, m := range gentle.fit(s.config.MaxFiles) {
		if m.obstacle == "" && m.conflict == "" {
			plan.moves, plan.Changes = append(plan.moves, m), append(plan.Changes, m.describe())
		}
	}
	for _, m := range forced.fit(s.config.MaxFiles) {
		if m.obstacle != "" {
			gaps = append(gaps, gap{m.Path, m.obstacle})
			continue
		}
		if plan.forced = append(plan.forced, m); m.conflict != "" {
			plan.Conflicts = append(plan.Conflicts, Conflict{m.describe(), m.conflict})
		}
	}
	plan.NotCovered = publicGaps(gaps)
	return plan, nil
}

// planMoves returns the move of a path without force and with it, or nil if
// none is needed. Parent is the move of its folder, if there is one.
func (s *Store) planMoves(path string, t *trail, parent *move, listed listings) (gentle, forced *move) {
	now, present := s.probe(path)
	// Where names ignore case, a file that was renamed from a to A is still found as a.
	if parent != nil && parent.Before.Kind == absent || t.last.Kind == absent && now.Kind != absent && !listed.mayHold(path, s.config.MaxFiles) {
		now, present = state{}, nil
	}
	// If the agent's changes cancel out, what differs now is the user's alone.
	if !now.same(t.first) && !t.last.same(t.first) {
		forced = s.newMove(change{Path: osPath(path), Before: now, After: t.first}, present, t.last.state)
		forced.conflict = t.conflict(now)
		forced.Uncertain = forced.conflict == maybeTheUsers
	}
	users := t.last.users
	if users == nil || !now.same(t.last.state) || users.same(now) {
		return forced, forced
	}
	switch gentle = s.newMove(change{Path: osPath(path), Before: now, After: *users}, present, t.last.state); {
	case gentle.obstacle != "":
		return forced, forced
	case forced == nil || forced.conflict == "" || forced.obstacle != "":
		return gentle, gentle
	}
	return gentle, forced
}

// newMove finds out whether a change can be made. Present is the content that it
// would overwrite, and last is the state in which rein left the path.
func (s *Store) newMove(c change, present []byte, last state) *move {
	m := &move{change: c}
	wanted, err := s.content(c.After)
	wasFolder, willBeFolder := c.Before.Kind == folder, c.After.Kind == folder
	switch {
	case c.After.Omitted != covered && (!wasFolder || !willBeFolder):
		m.obstacle = c.After.Omitted.String()
	case c.Before.isOpaque():
		// It may be the only copy: a command can move a large file as well as make one.
		m.obstacle = c.Before.Omitted.String()
	case wasFolder && !willBeFolder && last.Kind == folder && last.Omitted != covered && !isEmpty(string(c.Path)):
		m.obstacle = last.Omitted.String()
	case err != nil:
		m.obstacle = err.Error()
	default:
		var counted Change
		counted.countLines(present, wanted)
		m.added, m.removed = counted.Added, counted.Removed
	}
	return m
}

// Diff shows what applying the plan would do to one of its paths, as a unified
// diff. A path that is only a conflict is shown as if forced. The text is the
// file's own, so escape it for a terminal.
func (p *Plan) Diff(ctx context.Context, path string) (string, error) {
	moves := slices.Concat(p.moves, p.forced)
	i := slices.IndexFunc(moves, func(m *move) bool { return string(m.Path) == path })
	if i < 0 {
		return "", fmt.Errorf("the plan does not change %s", printable(path))
	}
	s, target := p.store, moves[i].After
	s.mu.Lock()
	defer s.mu.Unlock()
	leave, err := s.enter(ctx)
	if err != nil {
		return "", err
	}
	defer leave()
	wanted, err := s.content(target)
	if err != nil {
		return "", fmt.Errorf("%s: %w", printable(path), err)
	}
	now, present := s.probe(path)
	header := ""
	if now.Kind != target.Kind || now.Mode != target.Mode {
		header = fmt.Sprintf("%s: %s -> %s\n", printable(path), now.summary(), target.summary())
	}
	switch {
	case now.Content == target.Content:
		return header, nil
	case now.isOpaque() || !isText(present) || !isText(wanted):
		return header + printable(path) + ": the content differs, and is binary or too large to show\n", nil
	}
	return header + udiff.Unified(printable(path), printable(path), string(present), string(wanted)), nil
}

func (s state) summary() string {
	if s.Kind == file || s.Kind == folder {
		return fmt.Sprintf("%s %04o", kindNames()[s.Kind], s.Mode)
	}
	return kindNames()[s.Kind]
}
