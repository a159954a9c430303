package todo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/tool"
)

// taskInput is the input of all the Task tools. Their schemas say which fields each takes.
type taskInput struct {
	TaskID       string         `json:"taskId"`
	Subject      *string        `json:"subject"`
	Description  *string        `json:"description"`
	ActiveForm   *string        `json:"activeForm"`
	Status       *string        `json:"status"`
	Owner        *string        `json:"owner"`
	Metadata     map[string]any `json:"metadata"`
	BlockedBy    []string       `json:"blockedBy"`
	AddBlocks    []string       `json:"addBlocks"`
	AddBlockedBy []string       `json:"addBlockedBy"`
}

func (in taskInput) String() string {
	return fmt.Sprintf("%.200s", *cmp.Or(in.Subject, &in.TaskID))
}

const (
	taskIDProperty = `"taskId": {"type": "string"}`
	textProperties = `"subject": {"type": "string"}, "description": {"type": "string"}, "activeForm": {"type": "string"}, "metadata": {"type": "object"}`
)

func notFound() (tool.Result, error) { return tool.Text("Task not found", nil), nil }

func taskCreate(store guardedStore) tool.Tool {
	return tool.Tool{
		Name: "TaskCreate", Deferred: true,
		Description: "Add a pending task to the task list. In a team, an idle teammate claims it at once, unless blockedBy or owner says otherwise.",
		Schema: `{"type": "object", "required": ["subject", "description"], "properties": {` + textProperties + `,
			"owner": {"type": "string"},
			"blockedBy": {"type": "array", "items": {"type": "string"}}}}`,
		Prepare: onList(store, func(in taskInput, list *tasks.List) (tool.Result, error) {
			task := list.Add("")
			in.applyTo(task)
			for _, id := range in.BlockedBy {
				if err := list.Order(id, task.ID); err != nil {
					return tool.Result{}, err
				}
			}
			return tool.Text(fmt.Sprintf("Task #%s created successfully: %s", task.ID, task.Subject), map[string]any{"task": task}), nil
		}),
	}
}

func taskGet(store guardedStore) tool.Tool {
	return tool.Tool{
		Name: "TaskGet", Deferred: true,
		Description: "Show one task in full.",
		Schema:      `{"type": "object", "required": ["taskId"], "properties": {` + taskIDProperty + `}}`,
		Prepare: onList(store, func(in taskInput, list *tasks.List) (tool.Result, error) {
			task := list.Get(in.TaskID)
			if task == nil {
				return notFound()
			}
			text := fmt.Sprintf("Task #%s: %s\nStatus: %s\nDescription: %s", task.ID, task.Subject, task.Status, task.Description)
			if len(task.BlockedBy) > 0 {
				text += "\nBlocked by: " + tasks.Numbers(task.BlockedBy)
			}
			if len(task.Blocks) > 0 {
				text += "\nBlocks: " + tasks.Numbers(task.Blocks)
			}
			return tool.Text(text, map[string]any{"task": task}), nil
		}),
	}
}

func taskUpdate(store guardedStore) tool.Tool {
	return tool.Tool{
		Name: "TaskUpdate", Deferred: true,
		Description: "Change a task, delete it, or make tasks wait for each other. A null in metadata removes that key.",
		Schema: `{"type": "object", "required": ["taskId"], "properties": {` + taskIDProperty + `, ` + textProperties + `,
			"status": {"type": "string", "enum": ["pending", "in_progress", "completed", "deleted"]},
			"owner": {"type": "string"},
			"addBlocks": {"type": "array", "items": {"type": "string"}},
			"addBlockedBy": {"type": "array", "items": {"type": "string"}}}}`,
		Prepare: onList(store, func(in taskInput, list *tasks.List) (tool.Result, error) {
			task := list.Get(in.TaskID)
			if task == nil {
				return notFound()
			}
			changed := in.applyTo(task)
			var err error
			for _, id := range in.AddBlocks {
				err, changed = errors.Join(err, list.Order(task.ID, id)), append(changed, "blocks")
			}
			for _, id := range in.AddBlockedBy {
				err, changed = errors.Join(err, list.Order(id, task.ID)), append(changed, "blockedBy")
			}
			if task.Status == "deleted" {
				list.Remove(task.ID)
				changed = []string{"deleted"}
			}
			changed = slices.Compact(changed)
			details := map[string]any{"success": true, "taskId": task.ID, "updatedFields": changed}
			return tool.Text(fmt.Sprintf("Updated task #%s %s", task.ID, strings.Join(changed, ", ")), details), err
		}),
	}
}

func taskList(store guardedStore) tool.Tool {
	return tool.Tool{
		Name: "TaskList", Deferred: true,
		Description: "List the tasks, with their status, owner and what they still wait for.",
		Schema:      `{"type": "object", "properties": {}}`,
		Prepare: onList(store, func(_ taskInput, list *tasks.List) (tool.Result, error) {
			var lines []string
			for _, task := range list.Tasks {
				line := fmt.Sprintf("#%s [%s] %.200s", task.ID, task.Status, task.Subject)
				if task.Owner != "" {
					line += " (" + task.Owner + ")"
				}
				if waiting := list.Waiting(task); waiting != nil {
					line += " [blocked by " + tasks.Numbers(waiting) + "]"
				}
				lines = append(lines, line)
			}
			return tool.Text(cmp.Or(strings.Join(lines, "\n"), "No tasks found"), map[string]any{"tasks": list.Tasks}), nil
		}),
	}
}

// applyTo sets the fields that were given, and returns their names.
func (in taskInput) applyTo(task *tasks.Task) []string {
	changed := []string{}
	set := func(name string, field, value *string) {
		if value != nil {
			*field, changed = *value, append(changed, name)
		}
	}
	set("subject", &task.Subject, in.Subject)
	set("description", &task.Description, in.Description)
	set("activeForm", &task.ActiveForm, in.ActiveForm)
	set("status", &task.Status, in.Status)
	set("owner", &task.Owner, in.Owner)
	if in.Metadata == nil {
		return changed
	}
	if task.Metadata == nil {
		task.Metadata = map[string]any{}
	}
	for key, value := range in.Metadata {
		if task.Metadata[key] = value; value == nil {
			delete(task.Metadata, key)
		}
	}
	return append(changed, "metadata")
}
