package event

import (
	"time"

	"github.com/rein/rein/internal/message"
)

// AgentJob is the kind of job that a subagent in the background is.
const AgentJob = "local_agent"

// AgentStarted says that a subagent has begun to work on a task, or on a further
// message. An [AgentEnded] with its ID follows, in a later turn or between turns
// if it works in the background, where it is also a job with that ID.
type AgentStarted struct {
	is
	ID string
	// ParentID is empty unless another subagent has started this one. CallID is
	// the call that did, if any.
	ParentID, CallID string
	// Type names its definition. Name is what it is addressed by, or else the type.
	Type, Name          string
	Description, Prompt string
	Model               string
	// Color is the one that its definition asks to be shown in, if any.
	Color      string
	Background bool
	// Transcript is the path of its own, or empty if the session is not recorded.
	Transcript string
}

// AgentEvent carries an event of a subagent's own conversation. That is never a
// [Question], a [Notice] or an event about another agent, which come as they are,
// nor the start or end of a turn.
type AgentEvent struct {
	is
	// ID and CallID are those of its [AgentStarted].
	ID, CallID string
	Event      Event
}

// AgentEnded closes an [AgentStarted]. Its figures cover the work since then.
type AgentEnded struct {
	is
	ID, CallID string
	// Status is "completed", "failed" or "stopped".
	Status string
	// Text is its last words. Err is nil if and only if it has completed.
	Text     string
	Err      error
	Calls    int
	Usage    message.Usage
	CostUSD  float64
	Duration time.Duration
}

// An AgentType is a kind of subagent. Model is empty for its caller's.
type AgentType struct{ Name, Description, Model string }
