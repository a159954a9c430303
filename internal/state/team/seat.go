package team

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/state/tasks"
)

// A Seat is the right to act in a team under one name. It is safe for concurrent use.
type Seat struct {
	*Team
	// Who is the member's name.
	Who string
	// lock is nil for [Outside]. It and sent are guarded by the team's mutex.
	lock *flock.Flock
	sent int
}

// Visit returns the seat of [Outside], which can add tasks and send messages.
func (t *Team) Visit() *Seat { return &Seat{Team: t, Who: Outside} }

// Join makes the caller a member, until it leaves or its process ends. It may
// take the name, and the unread mail, of one that is gone.
func (t *Team) Join(m Member) (*Seat, error) {
	if err := CheckTeammateName(m.Name); err != nil && m.Name != Lead {
		return nil, err
	}
	m.PID = os.Getpid()
	seat := &Seat{Team: t, Who: m.Name, lock: t.lifeLock(m.Name)}
	err := t.locked(func() error {
		if err := t.catchUp(); err != nil {
			return err
		}
		c, err := t.journal.state.arrival(m)
		if err != nil {
			return err
		}
		if locked, err := seat.lock.TryLock(); !locked {
			return errors.Join(fmt.Errorf("cannot take the lock of %s", m.Name), err)
		}
		if err := t.journal.append(c); err != nil {
			return errors.Join(err, seat.lock.Unlock())
		}
		for _, name := range c.Forgotten {
			_ = os.Remove(t.lifeLock(name).Path()) // An empty file does no harm.
		}
		t.held[m.Name] = seat.lock
		return nil
	})
	if err != nil {
		return nil, err
	}
	return seat, nil
}

func (s *State) arrival(m Member) (change, error) {
	c := change{Members: []Member{m}}
	switch old, known := s.Member(m.Name); {
	case old.Status != Gone:
		return c, fmt.Errorf("%s is in it already, as process %d: choose another name", old.Name, old.PID)
	case old.Name != m.Name:
		return c, fmt.Errorf("it has had a member %s: spell the name like that, or choose another", old.Name)
	case m.Name != Lead && len(s.Teammates()) >= maxLiving:
		return c, fmt.Errorf("it has %d teammates, which is the limit: shut one down first", maxLiving)
	case !known && len(s.Members) >= maxMembers:
		if i := slices.IndexFunc(s.Members, func(m Member) bool { return m.Status == Gone && m.Name != Lead }); i >= 0 {
			c.Forgotten = []string{s.Members[i].Name}
		}
	}
	return c, nil
}

// departure frees what a member had claimed or been given. The lead is told how it
// has gone, unless that is empty and nothing is freed.
func (s *State) departure(m Member, how string) change {
	m.Status, m.Leaving, m.Declined = Gone, false, nil
	c := change{Members: []Member{m}}
	var freed []string
	for _, task := range s.Tasks {
		if task.Owner == m.Name && task.Status != tasks.Completed {
			task = task.Clone()
			task.Status, task.Owner = tasks.Pending, ""
			c.Tasks, freed = append(c.Tasks, task), append(freed, task.ID)
		}
	}
	if m.Name == Lead || how == "" && freed == nil {
		return c
	}
	if how == "" {
		how = "has left"
	}
	text := m.Name + " " + how + "."
	if freed != nil {
		text += " Free again, and perhaps partly done: " + tasks.Numbers(freed) + "."
	}
	s.note(&c, m.Name, Lead, text)
	return c
}

// act is [Team.update] for a seat that is still taken.
func (seat *Seat) act(decide func(s *State, me Member) (change, error)) error {
	return seat.update(func(s *State) (change, error) {
		me, _ := s.Member(seat.Who)
		if seat.lock != nil && seat.held[seat.Who] != seat.lock {
			return change{}, fmt.Errorf("%s has left it", seat.Who)
		}
		if seat.lock != nil && me.Status == Gone { // Its line was damaged, or its lock's file removed.
			return change{}, fmt.Errorf("%s is no longer among its members: join it again", seat.Who)
		}
		return decide(s, me)
	})
}

// Leave gives up the seat, whatever the error. How completes a sentence for the lead,
// such as "has failed", and is empty if the lead need not hear. Later calls do nothing.
func (seat *Seat) Leave(how string) error {
	if !seat.lock.Locked() {
		return nil
	}
	var unlockErr error
	release := func() {
		if seat.held[seat.Who] == seat.lock {
			delete(seat.held, seat.Who)
		}
		unlockErr = seat.lock.Unlock()
	}
	// The lock goes before anyone can see that the name is free.
	err := seat.act(func(s *State, me Member) (change, error) {
		release()
		return s.departure(me, fit(how)), nil
	})
	if err != nil {
		seat.mu.Lock()
		defer seat.mu.Unlock()
		release()
		seat.signal()
	}
	return errors.Join(err, unlockErr)
}

// SetStatus says how the member stands. A report, unless empty, goes to the lead in the same change.
func (seat *Seat) SetStatus(status, report string) error {
	return seat.act(func(s *State, me Member) (c change, _ error) {
		if me.Status != status {
			me.Status = status
			c.Members = []Member{me}
		}
		if report != "" {
			s.note(&c, me.Name, Lead, report)
		}
		return c, nil
	})
}

// Dismiss asks a teammate, or [Everyone], to shut down once its turn has ended.
// It returns the names of those that it has asked.
func (seat *Seat) Dismiss(name string) (asked []string, err error) {
	err = seat.act(func(s *State, _ Member) (c change, _ error) {
		for _, m := range s.Teammates() {
			if name == Everyone || strings.EqualFold(m.Name, name) {
				m.Leaving = true
				c.Members, asked = append(c.Members, m), append(asked, m.Name)
			}
		}
		if asked == nil && name != Everyone {
			return c, s.unknown(name)
		}
		return c, nil
	})
	return asked, err
}
