// Package tasks keeps a session's task list, as one JSON file for each task.
package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rein/rein/internal/atomicfile"
)

// The states of a task.
const (
	Pending    = "pending"
	InProgress = "in_progress"
	Completed  = "completed"
)

const (
	maxTasks     = 1000
	maxTaskBytes = 64 << 10
)

// A Task is one item of the list. Its dependencies are kept on both sides.
type Task struct {
	ID          string         `json:"id"`
	Subject     string         `json:"subject"`
	Description string         `json:"description"`
	ActiveForm  string         `json:"activeForm,omitempty"`
	Status      string         `json:"status"`
	Owner       string         `json:"owner,omitempty"`
	Blocks      []string       `json:"blocks"`
	BlockedBy   []string       `json:"blockedBy"`
	Metadata    map[string]any `json:"metadata,omitempty"`
}

// Clone returns a copy that can be edited, down to the keys of its metadata.
func (t *Task) Clone() *Task {
	clone := *t
	clone.Blocks, clone.BlockedBy, clone.Metadata = slices.Clone(t.Blocks), slices.Clone(t.BlockedBy), maps.Clone(t.Metadata)
	return &clone
}

// Waiting is [List.Waiting], given a way to look tasks up.
func (t *Task) Waiting(get func(id string) *Task) (ids []string) {
	for _, id := range t.BlockedBy {
		if first := get(id); first != nil && first.Status != Completed {
			ids = append(ids, id)
		}
	}
	return ids
}

// Encode returns the task as it is saved, or an error if it is too large.
func (t *Task) Encode() ([]byte, error) {
	data, err := json.MarshalIndent(t, "", "  ")
	if len(data) > maxTaskBytes {
		return nil, fmt.Errorf("a task takes at most %d KB: shorten it", maxTaskBytes>>10)
	}
	return data, err
}

// Numbers lists the ids of tasks for a reader.
func Numbers(ids []string) string { return "#" + strings.Join(ids, ", #") }

// A List is the tasks in the order of their creation.
type List struct {
	Tasks  []*Task `json:"tasks"`
	LastID int     `json:"lastId"`
}

// Add appends a pending task under an id that was never used.
func (l *List) Add(subject string) *Task {
	l.LastID++
	task := &Task{ID: strconv.Itoa(l.LastID), Subject: subject, Status: Pending, Blocks: []string{}, BlockedBy: []string{}}
	l.Tasks = append(l.Tasks, task)
	return task
}

// Get returns a task, or nil.
func (l *List) Get(id string) *Task {
	if i := slices.IndexFunc(l.Tasks, func(t *Task) bool { return t.ID == id }); i >= 0 {
		return l.Tasks[i]
	}
	return nil
}

// Waiting returns the ids of the unfinished tasks that a task is blocked by.
func (l *List) Waiting(task *Task) []string { return task.Waiting(l.Get) }

// CheckLength returns an error if the list has too many tasks.
func (l *List) CheckLength() error {
	if len(l.Tasks) > maxTasks {
		return fmt.Errorf("a list holds at most %d tasks: delete some", maxTasks)
	}
	return nil
}

// Remove deletes a task and every dependency on it.
func (l *List) Remove(id string) {
	l.Tasks = slices.DeleteFunc(l.Tasks, func(t *Task) bool { return t.ID == id })
	isID := func(other string) bool { return other == id }
	for _, t := range l.Tasks {
		t.Blocks, t.BlockedBy = slices.DeleteFunc(t.Blocks, isID), slices.DeleteFunc(t.BlockedBy, isID)
	}
}

// Order makes one task wait for another.
func (l *List) Order(firstID, thenID string) error {
	first, then := l.Get(firstID), l.Get(thenID)
	switch {
	case first == nil:
		return fmt.Errorf("task #%.20s does not exist", firstID)
	case then == nil:
		return fmt.Errorf("task #%.20s does not exist", thenID)
	case l.leadsTo(then, first, map[*Task]bool{}):
		return fmt.Errorf("tasks #%s and #%s would wait for each other", firstID, thenID)
	case !slices.Contains(first.Blocks, thenID):
		first.Blocks, then.BlockedBy = append(first.Blocks, thenID), append(then.BlockedBy, firstID)
	}
	return nil
}

func (l *List) leadsTo(from, to *Task, seen map[*Task]bool) bool {
	if from == nil || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(from.Blocks, func(id string) bool { return l.leadsTo(l.Get(id), to, seen) })
}

// A Store holds one list. It is safe for concurrent use.
type Store struct {
	// Dir is where the tasks are saved. If it is empty, they are not.
	Dir string

	mu sync.Mutex
	// list is the JSON of the list, and saved that of each task's file.
	list  []byte
	saved map[string][]byte
}

// ErrNotSaved means that a change holds for this session, but is not on disk.
var ErrNotSaved = errors.New("the task list could not be saved")

// Change calls edit with a copy of the list, which is kept unless edit fails.
func (s *Store) Change(edit func(*List) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list List
	if s.list != nil {
		if err := json.Unmarshal(s.list, &list); err != nil {
			return err
		}
	}
	if err := edit(&list); err != nil {
		return err
	}
	if err := list.CheckLength(); err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, task := range list.Tasks {
		data, err := task.Encode()
		if err != nil {
			return err
		}
		files[task.ID] = data
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		return err
	}
	s.list = encoded
	if err := s.save(files); err != nil {
		return fmt.Errorf("%w: %w", ErrNotSaved, err)
	}
	return nil
}

func (s *Store) save(files map[string][]byte) error {
	if s.Dir == "" || len(files)+len(s.saved) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	for id, data := range files {
		if bytes.Equal(data, s.saved[id]) {
			continue
		}
		if err := atomicfile.Write(filepath.Join(s.Dir, id+".json"), data, 0o600); err != nil {
			return err
		}
	}
	for id := range s.saved {
		if files[id] == nil {
			if err := os.Remove(filepath.Join(s.Dir, id+".json")); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
	}
	s.saved = files
	return nil
}
