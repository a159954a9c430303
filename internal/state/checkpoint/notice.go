package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// namesInNotice is how many paths a notice lists for one reason.
	namesInNotice = 3
	// maxStandingGaps is how many folders left out of a scan are recorded by name.
	maxStandingGaps = 50
)

// A Gap is something that rewind does not cover.
type Gap struct {
	// Path is empty if the gap is not about one path.
	Path   string
	Reason string
}

// String returns the gap as one line that is safe to print.
func (g Gap) String() string {
	if g.Path == "" {
		return g.Reason
	}
	return printable(g.Path) + ": " + g.Reason
}

// uncovered returns a gap for each change that cannot be taken back.
func uncovered(changes []change) (gaps []gap) {
	for _, c := range changes {
		if why := max(c.Before.Omitted, c.After.Omitted); why != covered && (why != isSpecial || c.Before.Kind == special) {
			gaps = append(gaps, gap{c.Path, why.String()})
		}
	}
	return gaps
}

// summarize makes one sentence of the gaps that share a reason.
func summarize(opening string, gaps []gap) (notices []string) {
	var reasons []string
	paths := map[string][]osPath{}
	for _, g := range gaps {
		if paths[g.Reason] == nil {
			reasons = append(reasons, g.Reason)
		}
		paths[g.Reason] = append(paths[g.Reason], g.Path)
	}
	for _, reason := range reasons {
		var names []string
		for _, path := range paths[reason][:min(len(paths[reason]), namesInNotice)] {
			names = append(names, printable(string(path)))
		}
		list := strings.Join(names, ", ")
		if more := len(paths[reason]) - len(names); more > 0 {
			list += fmt.Sprintf(" and %d more", more)
		}
		notices = append(notices, fmt.Sprintf("%s %s: %s.", opening, list, reason))
	}
	return notices
}

func (w *window) tell(notice string) {
	if !slices.Contains(w.notices, notice) {
		w.notices = append(w.notices, notice)
	}
}

func (w *window) tellGaps(gaps []gap) {
	for _, notice := range summarize("Rewind cannot take back all of this call in", gaps) {
		w.tell(notice)
	}
}

// tellOnce gives a notice unless one with the same key was given before.
func (s *Store) tellOnce(w *window, key, notice string) {
	if !s.told[key] {
		s.told[key] = true
		w.tell(notice)
	}
}

// tellFailure reports a failure to write, once for each prompt and cause.
func (s *Store) tellFailure(w *window, err error) {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	s.tellOnce(w, s.currentPrompt()+cause, fmt.Sprintf(
		"A checkpoint could not be saved (%s), so rewind may not cover this turn. Check that %s can be written and has room.",
		printable(cause), printable(s.config.Dir)))
}

// fail notes that a call goes unrecorded.
func (s *Store) fail(w *window, err error) {
	if !errors.Is(err, context.Canceled) {
		s.tellFailure(w, err)
	}
	if gaps := s.unnoted([]gap{{Reason: "a call had no checkpoint: " + printable(err.Error())}}); len(gaps) > 0 {
		s.postpone(s.sign(record{Call: w.call, Gaps: gaps}))
	}
}

// standingGaps tells the user, once, what the scans leave out. It returns the
// folders among that, since a change in them could go unseen.
func (s *Store) standingGaps(w *window) (folders []gap) {
	var untold []gap
	for _, r := range w.roots {
		before := len(folders)
		r.entry.eachOmission(r.path, func(path string, e *entry) {
			if inner := s.roots[path]; !r.isCurrent || inner != nil && inner != r && inner.holders > 0 ||
				slices.Contains([]omission{versionControl, skipped, isSpecial, placeholder}, e.omitted) {
				return
			}
			g := gap{osPath(path), e.omitted.String()}
			if !s.told[path] && w.role == command {
				s.told[path], untold = true, append(untold, g)
			}
			if e.kind == folder {
				folders = append(folders, g)
			}
		})
		if more := len(folders) - before - maxStandingGaps; more > 0 {
			folders = append(folders[:before+maxStandingGaps], gap{osPath(r.path), fmt.Sprintf("%d more folders in it were not scanned", more)})
		}
	}
	w.notices = append(w.notices, summarize("Checkpoints leave out", untold)...)
	return s.unnoted(folders)
}

// unnoted returns the gaps that have not been recorded under the current prompt.
func (s *Store) unnoted(gaps []gap) []gap {
	if prompt := s.currentPrompt(); prompt != s.notedFor {
		s.notedFor = prompt
		clear(s.noted)
	}
	return slices.DeleteFunc(gaps, func(g gap) bool {
		noted := s.noted[g]
		s.noted[g] = true
		return noted
	})
}

func (s *Store) currentPrompt() string {
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	return s.prompt
}

// publicGaps sorts gaps and drops those that repeat.
func publicGaps(gaps []gap) (public []Gap) {
	for _, g := range gaps {
		public = append(public, g.public())
	}
	slices.SortFunc(public, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason)) })
	return slices.Compact(public)
}
