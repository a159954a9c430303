package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/schedule"
)

func (s *Scheduler) entries() []schedule.Entry { return slices.Concat(s.own.Entries, s.durable) }

func indexOf(entries []schedule.Entry, id string) int {
	return slices.IndexFunc(entries, func(e schedule.Entry) bool { return e.ID == id })
}

// look reads the project's entries, and drops those of the session's own that are over.
func (s *Scheduler) look(t time.Time) {
	if s.durable = nil; s.host.Reads(s.host.Project.Path()) {
		var err error
		if s.durable, err = s.host.Project.Load(t); err != nil {
			s.tellOnce(fmt.Sprintf("Not all of the project's scheduled prompts can run: %v.", err))
		}
		if len(s.durable) > schedule.MaxEntries {
			s.durable = s.durable[:schedule.MaxEntries]
			s.tellOnce(fmt.Sprintf("Only the first %d tasks of %s run.", schedule.MaxEntries, s.host.Project.Path()))
		}
	}
	for _, e := range slices.Clone(s.own.Entries) {
		if e.IsOver(t) && !s.isRunning(e.ID) {
			s.drop(e.ID)
			s.host.Notice(fmt.Sprintf("The scheduled prompt %s has expired, as each does after 7 days: %s", e.ID, plain.Line(e.Prompt, 200)))
		}
	}
}

func (s *Scheduler) isRunning(id string) bool { return s.current != nil && s.current.Entry.ID == id }

func (s *Scheduler) isStillDue(id string, t time.Time) bool {
	s.look(t)
	i := indexOf(s.durable, id)
	return i >= 0 && !s.durable[i].Due().After(t)
}

// save keeps the session's own part for a resume.
func (s *Scheduler) save() {
	if s.publish(); s.host.Path == "" {
		return
	}
	if err := s.own.Save(s.host.Path); err != nil {
		s.tellOnce(fmt.Sprintf("The schedule holds only until rein exits: %v.", err))
	}
}

// drop removes one of the session's own entries, and reports whether there was one.
func (s *Scheduler) drop(id string) bool {
	i := indexOf(s.own.Entries, id)
	if i >= 0 {
		s.own.Entries = slices.Delete(s.own.Entries, i, i+1)
		s.save()
	}
	return i >= 0
}

// add schedules an entry from now on, under a new id.
func (s *Scheduler) add(e schedule.Entry) (schedule.Entry, error) {
	e.ID, e.Created = schedule.NewID(), now()
	if err := e.Validate(); err != nil {
		return e, err
	}
	if e.Durable {
		e.Creator = s.host.SessionID
		err := s.host.Project.Add(e)
		s.look(e.Created)
		s.publish()
		return e, err
	}
	if len(s.own.Entries) >= schedule.MaxEntries {
		return e, fmt.Errorf("the session has %d scheduled prompts, which is the limit: stop one first", schedule.MaxEntries)
	}
	s.own.Entries = append(s.own.Entries, e)
	s.save()
	return e, nil
}

// List returns the entries as they are now, the session's own first.
func (s *Scheduler) List() []schedule.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.look(now())
	s.publish()
	return s.entries()
}

// Find returns the entry with an id, and changes nothing.
func (s *Scheduler) Find(id string) (schedule.Entry, error) {
	s.mu.Lock()
	entries := slices.Clone(s.own.Entries)
	s.mu.Unlock()
	if s.host.Reads(s.host.Project.Path()) {
		durable, _ := s.host.Project.Load(now()) // A look reports its faults.
		entries = append(entries, durable...)
	}
	if i := indexOf(entries, id); i >= 0 {
		return entries[i], nil
	}
	return schedule.Entry{}, fmt.Errorf("no scheduled prompt has the id %.80q", id)
}

// Remove deletes an entry. It is called during a turn.
func (s *Scheduler) Remove(e schedule.Entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !e.Durable {
		s.drop(e.ID)
		return nil
	}
	err := s.host.Project.Remove(e.ID, now())
	s.look(now())
	if s.publish(); errors.Is(err, schedule.ErrGone) {
		return nil
	}
	return err
}

// Loop schedules the user's prompt, whose first run is the turn that has begun. With no
// interval, the model sets the pace. It returns what the model is to be told.
func (s *Scheduler) Loop(prompt string, interval time.Duration) (schedule.Entry, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, err := s.add(schedule.Entry{Prompt: prompt, Seconds: int(interval.Seconds()), ByUser: true})
	if err != nil {
		return e, "", err
	}
	s.current = &Run{Entry: e, isFirst: true}
	return e, fmt.Sprintf("The user wants the prompt that follows carried out now, and again %s. It is scheduled already, as %s.\n%s", e.When(), e.ID, s.howToGoOn(e)), nil
}
