package hook

import (
	"sync"
	"time"

	"github.com/rein/rein/internal/event"
)

// How long the session waits for its user before it fires Notification.
const (
	questionPatience = 6 * time.Second
	idlePatience     = time.Minute
)

// alerts holds the timer of the notification that is due if the user does nothing.
type alerts struct {
	mu    sync.Mutex
	timer *time.Timer
	// question is the id of the call that the user is asked about, or nil.
	question *string
}

func (a *alerts) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.question = nil; a.timer != nil {
		a.timer.Stop()
	}
}

func (a *alerts) closeQuestion(callID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.question != nil && *a.question == callID {
		a.question = nil
		a.timer.Stop()
	}
}

// Observe follows the session's events, and returns the one to pass on: a
// question comes back with an Answer that calls off its notification. It never waits.
func (r *Runner) Observe(e event.Event) event.Event {
	switch e := e.(type) {
	case event.UserMessage:
		if !e.Injected && r.parent == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.promptID = e.UUID
		}
	case event.TurnStarted:
		r.alerts.stop()
	case event.Question:
		if e.AgentID == "" { // Otherwise the agent's own runner has seen it.
			return r.alertOf(e)
		}
	case event.CallDecided:
		r.alerts.closeQuestion(e.CallID)
	case event.CallEnded:
		r.alerts.closeQuestion(e.Result.CallID)
	case event.TurnEnded:
		if r.alerts.stop(); !e.Local {
			r.alert(idlePatience, nil, "idle_prompt", "rein is waiting for your input")
		}
	}
	return e
}

func (r *Runner) alertOf(q event.Question) event.Question {
	kind, text := "permission_prompt", "rein needs your permission to use "+q.Tool
	switch q.Tool {
	case "Elicitation":
		kind, text = "elicitation_dialog", "The MCP server "+q.Summary+" needs your input"
	case "McpServerApproval":
		text = "rein needs your permission to start the MCP server " + q.Summary
	}
	r.alert(questionPatience, &q.CallID, kind, text)
	answer := q.Answer
	q.Answer = func(a event.Answer) { // Not every answer is followed by an event.
		r.alerts.closeQuestion(q.CallID)
		answer(a)
	}
	return q
}

func (r *Runner) alert(after time.Duration, question *string, kind, text string) {
	if !r.host.HasUser || !r.Has("Notification") {
		return
	}
	a := &r.alerts
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil {
		a.timer.Stop()
	}
	a.question, a.timer = question, time.AfterFunc(after, func() {
		r.notify(Event{Name: "Notification", Target: kind, Fields: map[string]any{"notification_type": kind, "title": "rein", "message": text}})
	})
}
