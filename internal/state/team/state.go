package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rein/rein/internal/state/tasks"
)

// Info is what never changes about a team.
type Info struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Root is the folder in which it was made.
	Root    string    `json:"root"`
	Created time.Time `json:"created"`
}

// A State is a team at one moment.
type State struct {
	Info
	// Members are in the order in which they first joined, and Tasks in that of their ids.
	Members []Member      `json:"members"`
	Tasks   []*tasks.Task `json:"tasks"`
	// Mail is what has not been read, oldest first.
	Mail []Message `json:"mail"`
	// Damage names the lines of the journal that were passed over.
	Damage []string `json:"damage,omitempty"`

	lastTask, lastMessage int
}

// A change is one line of the journal. Tasks and members are given whole.
type change struct {
	Members   []Member      `json:"members,omitempty"`
	Forgotten []string      `json:"forgotten,omitempty"`
	Tasks     []*tasks.Task `json:"tasks,omitempty"`
	Deleted   []string      `json:"deleted,omitempty"`
	Sent      []Message     `json:"sent,omitempty"`
	Read      []int         `json:"read,omitempty"`
}

func (c change) records() int {
	return len(c.Members) + len(c.Forgotten) + len(c.Tasks) + len(c.Deleted) + len(c.Sent) + len(c.Read)
}

// check finds what no rein would have written.
func (c change) check() (err error) {
	for _, m := range c.Members {
		if err = errors.Join(err, checkName(m.Name)); !slices.Contains([]string{Working, Idle, Paused, Gone}, m.Status) {
			return fmt.Errorf("a member has the status %.40q", m.Status)
		}
	}
	for _, m := range c.Sent {
		err = errors.Join(err, checkName(m.From), checkName(m.To))
	}
	for _, task := range c.Tasks {
		if task == nil || number(task.ID) < 1 {
			return errors.New("a task has no number for an id")
		}
		if !slices.Contains([]string{tasks.Pending, tasks.InProgress, tasks.Completed}, task.Status) {
			return fmt.Errorf("task #%s has the status %.40q", task.ID, task.Status)
		}
	}
	return err
}

// number returns the number that an id spells, or zero.
func number(id string) int {
	if n, err := strconv.ParseInt(id, 10, 32); err == nil && id[0] > '0' {
		return int(n)
	}
	return 0
}

func (s *State) apply(c change) {
	for _, m := range c.Members {
		if i := slices.IndexFunc(s.Members, func(old Member) bool { return old.Name == m.Name }); i >= 0 {
			s.Members[i] = m
		} else {
			s.Members = append(s.Members, m)
		}
	}
	s.Members = slices.DeleteFunc(s.Members, func(m Member) bool { return slices.Contains(c.Forgotten, m.Name) })
	for _, task := range c.Tasks {
		if i, found := s.find(task.ID); found {
			s.Tasks[i] = task
		} else {
			s.Tasks, s.lastTask = slices.Insert(s.Tasks, i, task), max(s.lastTask, number(task.ID))
		}
	}
	for _, id := range c.Deleted {
		if i, found := s.find(id); found {
			s.Tasks = slices.Delete(s.Tasks, i, i+1)
		}
	}
	for _, m := range c.Sent {
		s.Mail, s.lastMessage = append(s.Mail, m), max(s.lastMessage, m.ID)
	}
	s.Mail = slices.DeleteFunc(s.Mail, func(m Message) bool { return slices.Contains(c.Read, m.ID) || slices.Contains(c.Forgotten, m.To) })
}

func (s *State) find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Tasks, id, func(t *tasks.Task, id string) int { return cmp.Or(len(t.ID)-len(id), cmp.Compare(t.ID, id)) })
}

// task returns a task, or nil.
func (s *State) task(id string) *tasks.Task {
	if i, found := s.find(id); found {
		return s.Tasks[i]
	}
	return nil
}

// Waiting returns the ids of the unfinished tasks that a task is blocked by.
func (s *State) Waiting(task *tasks.Task) []string { return task.Waiting(s.task) }

// Held returns the ids of the tasks that a member has claimed and not completed.
func (s *State) Held(name string) (ids []string) {
	for _, task := range s.Tasks {
		if task.Status == tasks.InProgress && task.Owner == name {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// Open counts the tasks that are not completed.
func (s *State) Open() (count int) {
	for _, task := range s.Tasks {
		if task.Status != tasks.Completed {
			count++
		}
	}
	return count
}

// IsQuiet reports whether no teammate works, or has anything to wake for.
func (s *State) IsQuiet() bool {
	return !slices.ContainsFunc(s.Teammates(), func(m Member) bool {
		return m.Status == Working || m.Status == Idle && (m.Leaving || s.MailFor(m.Name) != nil || s.Offer(m) != nil)
	})
}

func (s *State) isFinished() bool {
	return s.Open() == 0 && !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Status != Gone })
}
