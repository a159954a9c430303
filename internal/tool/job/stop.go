package job

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

type stopInput struct {
	TaskID  string `json:"task_id"`
	ShellID string `json:"shell_id"`
}

type stopDetails struct {
	Message  string `json:"message"`
	TaskID   string `json:"task_id"`
	TaskType string `json:"task_type"`
	Command  string `json:"command"`
}

// StopTool returns the TaskStop tool.
func (r *Registry) StopTool() tool.Tool {
	return tool.Tool{
		Name:        "TaskStop",
		Aliases:     []string{"KillShell"},
		Description: "Stop a background job and every process it started.",
		Schema: `{"type": "object", "properties": {
			"task_id": {"type": "string"},
			"shell_id": {"type": "string", "description": "Older name for task_id"}}}`,
		Prepare: tool.Typed(func(in stopInput) (tool.Call, error) {
			id := cmp.Or(in.TaskID, in.ShellID)
			if id == "" {
				return tool.Call{}, errors.New("give the task_id of the job to stop")
			}
			return tool.Call{
				Summary: id,
				Effect:  effect.Effect{Kind: effect.Session},
				Run:     func(context.Context, string) tool.Result { return r.stopOne(id) },
			}, nil
		}),
	}
}

func (r *Registry) stopOne(id string) tool.Result {
	stopped := r.stop(func(j Job) bool { return j.ID == id || j.Name != "" && j.Name == id })
	if len(stopped) == 0 {
		jobs, _, _ := r.Status()
		var ids []string
		for _, j := range jobs {
			ids = append(ids, j.ID)
		}
		return tool.Failf("No running job has the id %.80q. Running: %s.", id, cmp.Or(strings.Join(ids, ", "), "none"))
	}
	details := stopDetails{"Stopped job " + id, id, stopped[0].Kind, stopped[0].Command}
	text, err := message.Marshal(details)
	if err != nil {
		return tool.Failf("%v", err)
	}
	return tool.Text(string(text), details)
}
