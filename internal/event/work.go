package event

import (
	"encoding/json"

	"github.com/rein/rein/internal/message"
)

// CallDecided is the gate's word on a valid call. If it is allowed, the call
// starts now.
type CallDecided struct {
	is
	CallID string
	Tool   string
	Input  json.RawMessage
	// Summary is the subject of the call on one line: a path or a command.
	Summary string
	Allowed bool
	// Layer is the part of the gate that decided, and Reason says why.
	Layer, Reason string
	// Rule and Source are the rule that decided and where it stands, if any did.
	Rule, Source string
	// Remedy lists allow rules under which a refused call would have run.
	Remedy []string
}

// CallOutput shows a command that is still running in the foreground. It comes
// at most ten times a second, only when there is more output, and never in the
// first 100 ms or after the call's [CallEnded]. It is not recorded.
type CallOutput struct {
	is
	// CallID is empty if the command is the user's own.
	CallID string
	// Tail is the last 4 KB of the output, and replaces the one before. It is
	// valid UTF-8, but may start inside a line and hold any control character.
	Tail string
}

// CallEnded carries the result that every call gets, whatever happened.
type CallEnded struct {
	is
	// UUID identifies the result's record in the transcript.
	UUID   string
	Result message.Block
	// Details is the tool's structured result. It marshals to JSON, and may be nil.
	Details any
	// Diff is what Edit, Write or NotebookEdit did, as the hunks of a unified diff,
	// from the first "@@". A notebook's compares the cell's source. If it is cut,
	// at about 64 KB or 2,000 bytes a line, a last line that starts with \ says so.
	Diff string
}

// JobStarted announces work that goes on in the background.
type JobStarted struct {
	is
	ID string
	// Kind is the kind of work, such as "local_bash" or "local_agent".
	Kind        string
	CallID      string
	Description string
}

// JobEnded reports the end of background work.
type JobEnded struct {
	is
	ID, Kind, CallID string
	// Status is "completed", "failed" or "stopped".
	Status     string
	Summary    string
	OutputFile string
}

// HookStarted says that a hook is running. Those of one event run side by side.
type HookStarted struct {
	is
	ID string
	// Event is a name such as "PreToolUse", and Name adds its target: "PreToolUse:Bash".
	Event, Name string
	// Status is the hook's statusMessage, to show while it runs.
	Status string
	// Async is true if nothing waits for it.
	Async bool
}

// HookEnded closes the [HookStarted] with its ID. Neither is recorded, and one
// that falls between two turns is not heard.
type HookEnded struct {
	is
	ID          string
	Event, Name string
	// Outcome is "success", "blocked" if the hook objected, "broken" if it could
	// not do its work, or "cancelled".
	Outcome        string
	Stdout, Stderr string
	// ExitCode is nil unless the hook is a command that has exited.
	ExitCode *int
}
