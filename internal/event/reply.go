package event

import (
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/message"
)

// ReplyStarted opens one reply of the model. [ReplyEnded] or [ReplyWithdrawn]
// closes it; calls may start, and end, in between.
type ReplyStarted struct {
	is
	ID        string
	RequestID string
	Model     string
	// Usage is what the provider has reported so far.
	Usage message.Usage
}

// BlockStarted opens a block of the reply. Its content is still empty.
type BlockStarted struct {
	is
	Block message.Block
}

// Delta is the next piece of the open block: text, thinking or a call's JSON.
type Delta struct {
	is
	Kind message.Kind
	Text string
}

// BlockEnded carries a complete block of the reply.
type BlockEnded struct {
	is
	// UUID identifies the block's record in the transcript.
	UUID  string
	Block message.Block
}

// ReplyEnded closes a reply whose complete blocks are now part of the history.
type ReplyEnded struct {
	is
	// StopReason is in the Messages API's words, or empty if the stream broke.
	StopReason string
	Usage      message.Usage
	CostUSD    float64
	// Replay is private state that the provider wants back with the reply.
	Replay json.RawMessage
}

// ReplyWithdrawn takes back all that was shown of a reply. None of its calls ran.
type ReplyWithdrawn struct {
	is
	Reason string
	// Usage and CostUSD are what the attempt cost all the same.
	Usage   message.Usage
	CostUSD float64
}

// Retrying says that a request failed and will be sent again after Delay.
type Retrying struct {
	is
	Attempt, MaxAttempts int
	Delay                time.Duration
	// Status is the HTTP status, or zero if there was none.
	Status int
	// Class is the kind of failure in a word, such as "overloaded".
	Class string
	Err   error
}

// SetAside says that the provider refused something in the history, and that
// no later request holds the blocks of that kind that came before this event.
type SetAside struct {
	is
	// Kind is thinking, image or document.
	Kind   message.Kind
	Reason string
}

// SideRequest is the cost of a request that is not part of the conversation,
// such as the classifier's.
type SideRequest struct {
	is
	Model   string
	Usage   message.Usage
	CostUSD float64
}
