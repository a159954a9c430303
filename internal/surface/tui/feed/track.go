package feed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
)

// call returns the open call that has an id, or nil.
func (f *Feed) call(id string) *call {
	if i := slices.IndexFunc(f.calls, func(c *call) bool { return c.id == id }); i >= 0 {
		return f.calls[i]
	}
	return nil
}

func (f *Feed) decided(e rein.CallDecided, now time.Time) {
	c := f.call(e.CallID)
	switch {
	case e.CallID == "" && e.Allowed:
		f.Add(Note("A command may reach %s.", e.Summary))
	case e.CallID == "":
		f.Add(Warning(fmt.Sprintf("A command was kept from reaching %s: %s.", e.Summary, e.Reason)))
	case c != nil:
		c.tool, c.subject, c.why, c.refused = e.Tool, e.Summary, e.Reason, !e.Allowed
		if e.Rule != "" && !strings.Contains(c.why, e.Rule) {
			c.why += fmt.Sprintf(" (%s in %s)", e.Rule, e.Source)
		}
		if e.Allowed {
			c.began = now
		}
	}
}

// OwnCommand announces that the turn which has started runs the user's command.
func (f *Feed) OwnCommand(command string) {
	f.calls = append(f.calls, &call{tool: "Bash", subject: command, began: f.began})
}

func (f *Feed) output(e rein.CallOutput) {
	if c := f.call(e.CallID); c != nil {
		c.output = e.Tail
	}
}

// closeCall takes a call from those that are open, and gives it its result.
func (f *Feed) closeCall(e rein.CallEnded, now time.Time) *call {
	c := cmp.Or(f.call(e.Result.CallID), &call{tool: "Call"})
	f.calls = slices.DeleteFunc(f.calls, func(other *call) bool { return other == c })
	if !c.began.IsZero() {
		c.took = now.Sub(c.began)
	}
	c.output, c.failed, c.diff = resultText(message.TextOf(e.Result.Content)), e.Result.IsError, e.Diff
	if c.agent != nil {
		c.agent.leave(c)
	} else if effect.IsShellTool(c.tool) {
		if job, ok := backgrounded(e.Details); ok { // Its result is advice for the model.
			c.output, c.job = job.Stdout, job.ID
		}
	}
	return c
}

// jobDetails are those of a command that goes on in the background.
type jobDetails struct {
	ID     string `json:"backgroundTaskId"`
	Stdout string `json:"stdout"`
}

func backgrounded(details any) (job jobDetails, ok bool) {
	data, err := json.Marshal(details)
	ok = err == nil && json.Unmarshal(data, &job) == nil && job.ID != ""
	return job, ok
}

// resultText takes the wrapping that is meant for the model off a result.
func resultText(text string) string {
	if text == "(Bash completed with no output)" {
		return ""
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "<tool_use_error>"), "</tool_use_error>")
	if before, rest, ok := strings.Cut(text, "<persisted-output>\n"); ok {
		if end := strings.LastIndex(rest, "\n</persisted-output>"); end >= 0 {
			text = before + rest[:end] + rest[end+len("\n</persisted-output>"):]
		}
	}
	return strings.TrimRight(text, "\n")
}

// wholeInput returns what the full view shows of a call's input. A diff says it for an edit.
func wholeInput(tool string, input []byte) string {
	switch tool {
	case "Bash", "PowerShell":
		return gjson.GetBytes(input, "command").Str
	case "Edit", "Write":
		return ""
	}
	return string(input)
}
