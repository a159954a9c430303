// Package todo holds the tools of the task list. TodoWrite replaces the whole
// list; the Task tools change the same list one task at a time.
package todo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/tool"
)

// An Admit may refuse a task that has just been created, or else completed.
type Admit func(ctx context.Context, task *tasks.Task, completed bool) error

// A Store holds a list: the session's own, or a team's.
type Store interface {
	// Change keeps what edit does to the list, unless edit fails.
	Change(edit func(*tasks.List) error) error
}

// A guardedStore changes only as its admit, which may be nil, agrees.
type guardedStore struct {
	current func() Store
	admit   Admit
}

// A milestone is the creation or the completion of a task.
type milestone struct {
	task      *tasks.Task
	completed bool
}

var errUnadmitted = errors.New("the change waits for admission")

// change edits the list. Admit may run a whole test suite, and others share the
// list, so an edit that needs it is taken back, and made again once it has agreed.
func (s guardedStore) change(ctx context.Context, edit func(*tasks.List) error) error {
	var reached []milestone
	store := s.current()
	err := store.Change(func(list *tasks.List) error {
		before := map[string]string{}
		for _, task := range list.Tasks {
			before[task.ID] = task.Status
		}
		if err := edit(list); err != nil || s.admit == nil {
			return err
		}
		if reached = milestones(before, list); reached != nil {
			return errUnadmitted
		}
		return nil
	})
	if !errors.Is(err, errUnadmitted) {
		return err
	}
	for _, m := range reached {
		if err := s.admit(ctx, m.task, m.completed); err != nil {
			return err
		}
	}
	return store.Change(edit)
}

// milestones returns what is new in a list, given the statuses that it had by id.
func milestones(before map[string]string, list *tasks.List) (reached []milestone) {
	for _, task := range list.Tasks {
		was, existed := before[task.ID]
		if !existed {
			reached = append(reached, milestone{task, false})
		}
		if task.Status == tasks.Completed && was != tasks.Completed {
			reached = append(reached, milestone{task, true})
		}
	}
	return reached
}

// Tools returns every tool of the task list. TodoWrite always replaces own. The
// others work on what current returns, which in a team is the shared list.
func Tools(own *tasks.Store, current func() Store, admit Admit) []tool.Tool {
	store := guardedStore{current, admit}
	return []tool.Tool{todoWrite(guardedStore{func() Store { return own }, admit}), taskCreate(store), taskGet(store), taskUpdate(store), taskList(store)}
}

// onList adapts a function that works on the list to [tool.Tool.Prepare].
func onList[In fmt.Stringer](store guardedStore, work func(In, *tasks.List) (tool.Result, error)) func(json.RawMessage) (tool.Call, error) {
	return tool.Typed(func(in In) (tool.Call, error) {
		run := func(ctx context.Context, _ string) (result tool.Result) {
			err := store.change(ctx, func(list *tasks.List) (err error) {
				result, err = work(in, list)
				return err
			})
			// The list works without its files, and the transcript has the call.
			if err != nil && !errors.Is(err, tasks.ErrNotSaved) {
				return tool.Failf("The task list is unchanged: %v.", err)
			}
			return result
		}
		return tool.Call{Summary: in.String(), Effect: effect.Effect{Kind: effect.Session}, Run: run}, nil
	})
}

type item struct {
	Content    string `json:"content"`
	Status     string `json:"status"`
	ActiveForm string `json:"activeForm"`
}

type writeInput struct {
	Todos []item `json:"todos"`
}

func (in writeInput) String() string {
	var done int
	var current string
	for _, todo := range in.Todos {
		if todo.Status == tasks.Completed {
			done++
		} else if todo.Status == tasks.InProgress && current == "" {
			current = ", now: " + todo.Content
		}
	}
	return fmt.Sprintf("%d of %d done%.200s", done, len(in.Todos), current)
}

func todoWrite(store guardedStore) tool.Tool {
	return tool.Tool{
		Name: "TodoWrite",
		Description: "Replace the task list that the user sees. Use it for work of three or more steps. " +
			"Keep one task in_progress, and mark each completed as soon as it really is.",
		Schema: `{"type": "object", "required": ["todos"], "properties": {"todos": {"type": "array", "items": {
			"type": "object", "required": ["content", "status"], "properties": {
				"content": {"type": "string"},
				"status": {"type": "string", "enum": ["pending", "in_progress", "completed"]},
				"activeForm": {"type": "string", "description": "Like \"Running tests\""}}}}}}`,
		Prepare: onList(store, func(in writeInput, list *tasks.List) (tool.Result, error) {
			before := []item{}
			for _, task := range list.Tasks {
				before = append(before, item{task.Subject, task.Status, task.ActiveForm})
			}
			replace(list, in.Todos)
			return tool.Text("Task list updated: "+in.String(), map[string][]item{"oldTodos": before, "newTodos": in.Todos}), nil
		}),
	}
}

// replace makes the list hold todos. A task that stays keeps its id and dependencies.
func replace(list *tasks.List, todos []item) {
	unclaimed := slices.Clone(list.Tasks)
	var kept []*tasks.Task
	for _, todo := range todos {
		var task *tasks.Task
		if i := slices.IndexFunc(unclaimed, func(t *tasks.Task) bool { return t.Subject == todo.Content }); i >= 0 {
			task = unclaimed[i]
			unclaimed = slices.Delete(unclaimed, i, i+1)
		} else {
			task = list.Add(todo.Content)
		}
		task.Status, task.ActiveForm = todo.Status, todo.ActiveForm
		kept = append(kept, task)
	}
	for _, task := range unclaimed {
		list.Remove(task.ID)
	}
	list.Tasks = kept
}
