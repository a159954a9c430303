// Package team keeps what the members of a team share: who they are, a task
// list and their mail. They may be in one process or in several.
//
// All of it is one journal of JSON lines, each a whole change, so a process that
// is killed has made a change or has not. A change is made under a file lock, by
// a process that has first read the lines that it lacks, and costs no more than
// those. A member lives for as long as it holds a lock of its own.
package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/state/tasks"
)

const (
	journalName = "team.jsonl"

	maxNameBytes        = 40
	maxDescriptionBytes = 2000

	lockTimeout = 20 * time.Second
	lockPoll    = time.Millisecond
)

// ErrMissing and ErrExists are about a team's name.
var (
	ErrMissing = errors.New("there is no such team")
	ErrExists  = errors.New("there is such a team already")
)

// A Team is one process's view of a team. It is safe for concurrent use.
type Team struct {
	Name string
	// home holds the folders of all teams.
	home string

	mu      sync.Mutex
	journal journal
	// held are the locks of the members that joined through this value.
	held map[string]*flock.Flock
	// changed is closed, and forgotten, when the state changes.
	changed chan struct{}
}

// checkName returns why a team or a member cannot have a name. Names become
// those of files, and stand unquoted in messages.
func checkName(name string) error {
	isOdd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	if name == "" || len(name) > maxNameBytes || name[0] == '-' || strings.ContainsFunc(name, isOdd) {
		return fmt.Errorf("%.80q cannot be a name: use 1 to %d ASCII letters, digits, - and _, with no - first", name, maxNameBytes)
	}
	return nil
}

func at(home, name string) (*Team, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return &Team{Name: name, home: home, journal: journal{path: filepath.Join(home, name, journalName)}, held: map[string]*flock.Flock{}}, nil
}

// Create makes a team in the folder of all teams. It takes the place of one of
// that name only if that has no living member, no open task and no damage.
func Create(home string, info Info) (*Team, error) {
	t, err := at(home, info.Name)
	if err != nil {
		return nil, err
	}
	if len(info.Description) > maxDescriptionBytes {
		return nil, fmt.Errorf("a team's description takes at most %d bytes: shorten it", maxDescriptionBytes)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	return t, t.locked(func() error {
		if err := t.catchUp(); err == nil && (!t.journal.state.isFinished() || t.journal.state.Damage != nil) {
			return ErrExists
		} else if err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
		info.Created = time.Now().UTC().Truncate(time.Second)
		if err := os.MkdirAll(t.dir(), 0o700); err != nil {
			return err
		}
		return t.journal.rewrite(&State{Info: info})
	})
}

// Open reads a team.
func Open(home, name string) (*Team, error) {
	t, err := at(home, name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(t.journal.path); errors.Is(err, fs.ErrNotExist) { // Spares a mistyped name its lock file.
		return nil, t.explain(ErrMissing)
	}
	return t, t.Refresh()
}

// Names lists the teams.
func Names(home string) (names []string, err error) {
	entries, err := os.ReadDir(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && checkName(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// LedBy returns the name of the team whose latest lead was a session, or "".
func LedBy(home, session string) string {
	names, _ := Names(home) // A session without its team is still of use.
	for _, name := range names {
		// Few teams mention it, and to open one takes its lock.
		if text, _ := os.ReadFile(filepath.Join(home, name, journalName)); !bytes.Contains(text, []byte(session)) {
			continue
		}
		if t, err := Open(home, name); err == nil {
			if lead, _ := t.journal.state.Member(Lead); lead.Session == session {
				return name
			}
		}
	}
	return ""
}

// Delete removes a team that has no living member, however damaged it is.
func Delete(home, name string) error {
	t, err := at(home, name)
	if err != nil {
		return err
	}
	if _, err := os.Stat(t.dir()); errors.Is(err, fs.ErrNotExist) {
		return t.explain(ErrMissing)
	}
	return t.locked(func() error {
		entries, err := os.ReadDir(t.dir())
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if member, isLock := strings.CutSuffix(entry.Name(), ".lock"); isLock && t.isAlive(member) {
				return fmt.Errorf("%s is still in it: end that session first", member)
			}
		}
		return os.RemoveAll(t.dir())
	})
}

func (t *Team) dir() string { return filepath.Dir(t.journal.path) }

func (t *Team) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("team %s: %w", t.Name, err)
}

// locked runs work while no other goroutine or process can. The lock's file is
// outside the team's folder, so that it outlives a deletion that somebody waits on.
func (t *Team) locked(work func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	lock := flock.New(filepath.Join(t.home, "."+t.Name+".lock"))
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return t.explain(fmt.Errorf("cannot lock %s, which a suspended rein may hold: %w", lock.Path(), err))
	}
	defer lock.Unlock() //nolint:errcheck // Closing the file unlocks it in any case.

	before := t.journal.position
	err := work()
	if t.journal.position != before {
		t.signal()
	}
	return t.explain(err)
}

func (t *Team) signal() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// catchUp reads what others have written, and buries the members that have died.
func (t *Team) catchUp() error {
	if err := t.journal.read(); err != nil {
		return err
	}
	for _, m := range slices.Clone(t.journal.state.Members) {
		if m.Status != Gone && !t.isAlive(m.Name) {
			if err := t.journal.append(t.journal.state.departure(m, "has died")); err != nil {
				return err
			}
		}
	}
	return nil
}

// update makes the change that decide returns, given the latest state, which it must not edit.
func (t *Team) update(decide func(*State) (change, error)) error {
	return t.locked(func() error {
		if err := t.catchUp(); err != nil {
			return err
		}
		c, err := decide(t.journal.state)
		if err != nil {
			return err
		}
		return t.journal.append(c)
	})
}

// Refresh takes in what other processes have done, and notices their deaths.
func (t *Team) Refresh() error { return t.locked(t.catchUp) }

// State returns the team as it was last seen, and a channel that is closed once
// it is seen to have changed. The caller must not edit the tasks.
func (t *Team) State() (*State, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	s := *t.journal.state
	s.Tasks, s.Members, s.Mail = append([]*tasks.Task{}, s.Tasks...), append([]Member{}, s.Members...), append([]Message{}, s.Mail...)
	s.Damage = slices.Clone(s.Damage)
	return &s, t.changed
}
