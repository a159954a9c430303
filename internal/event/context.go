package event

import "github.com/rein/rein/internal/message"

// Shaped says that a shaper has made the history smaller. The transcript keeps it whole.
type Shaped struct {
	is
	// Shaper is "budget", "snip", "microcompact" or "collapse", or "user" for an edit of the summary.
	Shaper string
	// What says what it did, as in "cleared 12 old results".
	What string
	// Freed is in tokens.
	Freed int
	// Lossy is true if the model loses something that it may still need.
	Lossy bool
	// Edit is the change. It is zero if the provider made it.
	Edit message.Edit
}

// Compacting says that the model is writing a summary, which takes a while.
type Compacting struct{ is }

// Compacted says that a summary has replaced all but the end of the history.
type Compacted struct {
	is
	// BoundaryUUID and SummaryUUID identify its two records in the transcript.
	BoundaryUUID, SummaryUUID string
	// Manual is true if the user asked for it.
	Manual bool
	// Before and After are the size of the prompt in tokens.
	Before, After int
	// Text is the message that now opens the history: the user's words, which
	// Said lists, and then the summary.
	Text string
	Said []string
	// Kept are the records that follow it, and Edit what shapers had done to them.
	Kept []string
	Edit message.Edit
	// Freed counts the tokens that each shaper has removed in the session so far.
	Freed map[string]int
}

// Trigger returns Claude Code's word for what started the compaction.
func (c Compacted) Trigger() string {
	if c.Manual {
		return "manual"
	}
	return "auto"
}

// WindowLearned says that a provider's refusal has revealed a model's window.
type WindowLearned struct {
	is
	Model  string
	Tokens int
}

// CacheMissed says that tokens which had been cached were paid for again.
type CacheMissed struct {
	is
	Tokens int
	// Cause is a clause, such as "the model changed".
	Cause string
}
