// Package sandbox confines shell commands: with bubblewrap on Linux, with
// Landlock where that does not work, and with Seatbelt on macOS.
//
// The rules and the disk are turned into a layout for each command, and a back
// end enforces that layout. What it cannot enforce is a gap, which is reported.
// On Linux the last step is taken by this same binary; see [RunHelper].
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/environ"
)

// A Backend is a means of confinement.
type Backend string

// The back ends.
const (
	Bubblewrap Backend = "bubblewrap"
	Landlock   Backend = "Landlock"
	Seatbelt   Backend = "Seatbelt"
)

// A Report says how well the rules can be enforced.
type Report struct {
	// Backend is empty if no sandbox can start.
	Backend Backend
	// Gaps are clauses that say what is not enforced, or why nothing is.
	Gaps []string
}

// String describes the report as a clause.
func (r Report) String() string {
	switch gaps := strings.Join(r.Gaps, "; "); {
	case r.Backend == "":
		return "the sandbox cannot start: " + gaps
	case gaps != "":
		return fmt.Sprintf("the sandbox (%s) gives less than was asked: %s", r.Backend, gaps)
	}
	return fmt.Sprintf("the sandbox (%s) gives all that was asked", r.Backend)
}

// Config is the part of a sandbox's surroundings that never changes.
type Config struct {
	// Rules returns the rules in force.
	Rules func() Rules
	// Env is rein's environment. It locates programs, folders and upstream proxies.
	Env environ.Env
	// StateDir is a folder that all of the user's sessions share, and that the
	// rules keep commands from writing.
	StateDir string
	// AskHost asks about a host that no list names. If it is nil, the answer is no.
	AskHost func(ctx context.Context, host string) bool
	// Warn, unless nil, is given each new report that has gaps.
	Warn func(Report)
	// Helper is a program that calls [RunHelper]. The default is rein itself.
	Helper string
}

// A Sandbox confines the commands of one session. It does nothing until it is
// first asked about rules that enable it, and is safe for concurrent use.
type Sandbox struct {
	cfg Config
	*state
}

// state is what a sandbox shares with those of [Sandbox.Under].
type state struct {
	mu sync.Mutex
	// engines holds the result of the probe for each value of [Rules.HostProc].
	engines map[bool]*engine
	scratch scratch
	// last is the latest report, or nil.
	last   *Report
	runs   map[*Run]bool
	closed bool
}

// An engine is a back end that has been seen to work, or the reason why none does.
type engine struct {
	Report
	// program is bwrap or sandbox-exec.
	program string
	// helper is held open, so that no command can put another program in its place.
	helper *os.File
}

var errClosed = errors.New("the session is closed")

// New returns a sandbox. The caller must close it.
func New(cfg Config) *Sandbox {
	return &Sandbox{cfg, &state{engines: map[bool]*engine{}, runs: map[*Run]bool{}}}
}

// Under returns the same sandbox with other rules, for a subagent. It is closed with this one.
func (s *Sandbox) Under(rules func() Rules) *Sandbox {
	other := *s
	other.cfg.Rules = rules
	return &other
}

// Check reports how well rules could be enforced now. It warns nobody.
func (s *Sandbox) Check(rules Rules) Report {
	e, l := s.survey(rules)
	report := e.report(l, rules)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = &report
	return report
}

// survey returns the engine for the rules and, if it works, their layout.
func (s *Sandbox) survey(rules Rules) (*engine, *layout) {
	e, scratch := s.engine(rules)
	if e.Backend == "" {
		return e, nil
	}
	return e, newLayout(rules, s.cfg.Env.Home(), scratch, e.programs())
}

func (s *Sandbox) engine(rules Rules) (*engine, scratch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return unavailable(errClosed), s.scratch
	}
	if s.engines[rules.HostProc] == nil {
		if err := s.scratch.create(s.cfg.Env, rules.Folders[0]); err != nil {
			return unavailable(err), s.scratch
		}
		s.engines[rules.HostProc] = findEngine(s.cfg, rules)
	}
	return s.engines[rules.HostProc], s.scratch
}

func unavailable(reasons ...error) *engine {
	e := &engine{}
	for _, reason := range reasons {
		e.Gaps = append(e.Gaps, reason.Error())
	}
	return e
}

// programs lists the files that later commands will be started through.
func (e *engine) programs() (paths []string) {
	if e.program != "" {
		paths = append(paths, e.program)
	}
	if e.helper != nil {
		paths = append(paths, e.helper.Name())
	}
	return paths
}

func (e *engine) report(l *layout, rules Rules) Report {
	if l == nil {
		return e.Report
	}
	return Report{e.Backend, slices.Concat(e.Gaps, l.gaps, l.gapsOf(e.Backend, rules))}
}

// note records a report, and warns if it has news.
func (s *Sandbox) note(report Report) {
	s.mu.Lock()
	isNews := s.last == nil || !slices.Equal(s.last.Gaps, report.Gaps)
	s.last = &report
	s.mu.Unlock()
	if isNews && len(report.Gaps) > 0 && s.cfg.Warn != nil {
		s.cfg.Warn(report)
	}
}

// A Plan says how one command is to run.
type Plan struct {
	// Confined is true if the command must go through [Sandbox.Wrap].
	Confined bool
	// Whole is true if it will be confined with no gap, or not run at all.
	Whole bool
}

// Plan decides whether a command is confined. With escape, the model asks that
// it be not. A nil sandbox confines nothing.
func (s *Sandbox) Plan(command, dir string, escape bool) (Plan, error) {
	if s == nil {
		return Plan{}, nil
	}
	rules := s.cfg.Rules()
	if !rules.Enabled || escape && rules.AllowEscape || rules.Excludes != nil && rules.Excludes(command, dir) {
		return Plan{}, nil
	}
	s.mu.Lock()
	report := s.last
	s.mu.Unlock()
	// A clean report is taken on trust, since Wrap looks again before anything runs.
	if report == nil || len(report.Gaps) > 0 {
		e, l := s.survey(rules)
		report = new(e.report(l, rules))
		s.note(*report)
	}
	if rules.Required && len(report.Gaps) > 0 {
		return Plan{}, fmt.Errorf("sandbox.failIfUnavailable is set, and %s. Tell the user", report)
	}
	return Plan{Confined: report.Backend != "", Whole: len(report.Gaps) == 0}, nil
}

// Close ends what is left of every run and removes the session's temporary
// files. Stop the commands first.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	runs := s.runs
	s.runs, s.closed = nil, true
	s.mu.Unlock()
	for run := range runs {
		run.Close()
	}
	for _, e := range s.engines {
		if e.helper != nil {
			e.helper.Close()
		}
	}
	return s.scratch.remove()
}
