package streamjson

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein"
)

// taskChanges returns the messages that keep a host's list of background tasks up to date.
func (w *Translator) taskChanges(e rein.Event) (messages []any) {
	switch e := e.(type) {
	case rein.JobStarted:
		w.tasks = append(w.tasks, object{"task_id": e.ID, "task_type": e.Kind, "description": e.Description})
	case rein.JobEnded:
		w.tasks = slices.DeleteFunc(w.tasks, func(task object) bool { return task["task_id"] == e.ID })
		status := strings.Replace(e.Status, "stopped", "killed", 1)
		messages = w.system("task_updated", object{"task_id": e.ID, "patch": object{"status": status, "end_time": time.Now().UnixMilli()}})
	default:
		return nil
	}
	return append(messages, w.system("background_tasks_changed", object{"tasks": append([]object{}, w.tasks...)})...)
}

// A task is a job that the host has been told of.
type task struct {
	kind, callID, outputFile string
	hasEnded                 bool
}

// tellOfJob sends the start or the end of a job, each once.
func (c *Conversation) tellOfJob(e rein.Event) {
	switch e := e.(type) {
	case rein.JobStarted:
		c.tasks[e.ID] = task{kind: e.Kind, callID: e.CallID}
	case rein.JobEnded:
		if c.tasks[e.ID].hasEnded {
			return
		}
		c.tasks[e.ID] = task{outputFile: e.OutputFile, hasEnded: true}
	}
	c.send(c.wire.Translate(e)...)
}

// jobStopped reports the end of a job at once, where the session would only with its next request.
func (c *Conversation) jobStopped(job rein.Job) {
	if known, ok := c.tasks[job.ID]; ok {
		c.tellOfJob(rein.JobEnded{ID: job.ID, Kind: known.kind, CallID: known.callID, Status: "stopped", Summary: job.Description, OutputFile: job.OutputFile})
	}
}

func (c *Conversation) job(id string) (rein.Job, bool) {
	for _, job := range c.session.Status().Jobs {
		if job.ID == id {
			return job, true
		}
	}
	return rein.Job{}, false
}

func (c *Conversation) stopTask(args arguments) (any, error) {
	session := c.session
	job, _ := c.job(args.TaskID)
	return slow(func() (any, func(), error) {
		if err := session.StopJob(args.TaskID); err != nil {
			return nil, nil, err
		}
		return nil, func() { c.jobStopped(job) }, nil
	}), nil
}

func (c *Conversation) backgroundTasks(args arguments) (any, error) {
	if args.CallID != "" && !c.asks.shown[args.CallID] {
		return object{"backgrounded": false}, nil
	}
	return object{"backgrounded": c.session.Background()}, nil
}

// taskOutput gives the end of what a job has written.
func (c *Conversation) taskOutput(args arguments) (any, error) {
	const maxBytes = 64 << 10
	path := c.tasks[args.TaskID].outputFile
	if job, runs := c.job(args.TaskID); runs {
		path = job.OutputFile
	}
	if path == "" {
		return nil, fmt.Errorf("no task with any output has the id %.80q", args.TaskID)
	}
	// A command may have put a link or a pipe in the file's place.
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("the task's output is no longer in " + path)
	}
	tail, _, err := readPart(path, max(info.Size()-maxBytes, 0), maxBytes)
	return object{"output": strings.ToValidUTF8(string(tail), ""), "total_bytes": info.Size(), "truncated": info.Size() > maxBytes}, err
}
