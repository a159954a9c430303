package streamjson

import (
	"slices"

	"github.com/google/uuid"

	"github.com/rein/rein"
)

// The states of a conversation.
const (
	idle           = "idle"
	running        = "running"
	requiresAction = "requires_action"
	waiting        = "waiting" // For one of the [Config.Places].
)

// tellOf says how a prompt stands, if the host has given it a uuid.
func (c *Conversation) tellOf(p *prompt, state string) {
	if p.id != "" && (c.session != nil || c.open()) {
		c.send(object{"type": "command_lifecycle", "command_uuid": p.id, "state": state, "uuid": uuid.NewString(), "session_id": c.wire.SessionID})
	}
}

// tellMode announces a mode that the host has not heard of.
func (c *Conversation) tellMode() {
	if mode := c.session.Status().Mode; mode != c.toldMode {
		c.toldMode = mode
		c.send(c.wire.system("status", object{"status": nil, "permissionMode": mode})...)
	}
}

func (c *Conversation) tellState() {
	if c.config.States == NoStates || c.session == nil {
		return
	}
	if state := c.state(); state != c.toldState {
		fields := object{"state": state}
		if c.toldState = state; c.config.States == StatesForSDK {
			fields["sdk_host_only"] = true
		}
		c.send(c.wire.system("session_state_changed", fields)...)
	}
}

// busyJobs returns a session's jobs, less the teammates that only wait for work.
func busyJobs(status rein.Status) []rein.Job {
	return slices.DeleteFunc(status.Jobs, func(job rein.Job) bool {
		return slices.ContainsFunc(status.Agents, func(a rein.AgentStatus) bool { return a.ID == job.ID && a.Step == idle })
	})
}

// state is idle only if no further turn is owed, since an SDK then closes the input.
func (c *Conversation) state() string {
	isAgent := func(job rein.Job) bool { return c.tasks[job.ID].kind == agentJob }
	switch {
	case slices.ContainsFunc(c.asks.open, (*ask).isForUser):
		return requiresAction
	case c.place.granted != nil && c.paused.Load() != nil:
		return waiting
	case c.inTurn() && (!c.isSettled || c.toldState != idle):
		return running
	case c.place.granted != nil && c.isTurnDue():
		return waiting
	case c.isTurnDue(), slices.ContainsFunc(busyJobs(c.session.Status()), isAgent):
		return running
	}
	return idle
}
