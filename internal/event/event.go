// Package event is the one ordered, lossless stream in which a session tells
// what happens. Surfaces and the transcript are both functions of it.
package event

import (
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/message"
)

// An Event is one of the types in this package. More will be added, so a
// switch over them must ignore those that it does not know.
type Event interface{ isEvent() }

type is struct{}

func (is) isEvent() {}

// TurnStarted opens every turn.
type TurnStarted struct {
	is
	Model string
	// Mode is the permission mode.
	Mode  string
	Dir   string
	Tools []string
	// Commands are the slash commands, without their slashes.
	Commands []string
	// MCPServers are the MCP servers, in the order of their names.
	MCPServers []MCPServer
	// Skills are those that the user or the model can use, and OutputStyle names the style in force.
	Skills      []string
	OutputStyle string
	// KeySource names where the model's key came from, or is "none".
	KeySource string
	Plugins   []Plugin
	// Agents are the kinds of subagent.
	Agents []AgentType
}

// A Plugin is one that the session has loaded.
type Plugin struct {
	// ID is name@marketplace, and Path its folder.
	Name, ID, Version, Path string
}

// An MCPServer is how a server stands: connected, pending, failed, needs-auth or disabled.
type MCPServer struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

// UserMessage is input to the model other than a tool's result.
type UserMessage struct {
	is
	// UUID identifies the message's record in the transcript.
	UUID   string
	Blocks []message.Block
	// Injected is true if the harness wrote the message, not the user.
	Injected bool
}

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

// SideRequest is the cost of a request that is not part of the conversation,
// such as the classifier's.
type SideRequest struct {
	is
	Model   string
	Usage   message.Usage
	CostUSD float64
}

// Notice is something that the user should know. The model is not told.
type Notice struct {
	is
	Text string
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

// Stop says why a turn ended.
type Stop string

// The ways in which a turn ends. Every one but Completed comes with an error.
const (
	Completed       Stop = "completed"
	MaxTurns        Stop = "max_turns"
	BudgetExhausted Stop = "budget_exhausted"
	DailyLimit      Stop = "daily_limit"
	CommandFailed   Stop = "command_failed"
	InvalidPrompt   Stop = "invalid_prompt"
	PromptTooLong   Stop = "prompt_too_long"
	OutputLimit     Stop = "max_output_tokens"
	Refused         Stop = "refusal"
	Stuck           Stop = "repeated_failure"
	CheckFailed     Stop = "check_failed"
	BadOutput       Stop = "structured_output_retry_exhausted"
	StoppedByHook   Stop = "hook_stopped"
	APIError        Stop = "api_error"
	AbortedStream   Stop = "aborted_streaming"
	AbortedTools    Stop = "aborted_tools"
)

// TurnEnded closes every turn.
type TurnEnded struct {
	is
	Stop Stop
	// Err is nil if and only if Stop is Completed.
	Err error
	// APIStatus is the HTTP status behind Err, or zero.
	APIStatus int
	// Text is the model's last words, or the output of the user's own slash or
	// shell command if Local is set.
	Text  string
	Local bool
	// Unattended is true of a scheduled prompt's turn or a tick's, unless the user has joined in.
	Unattended bool
	// Output is the answer in the shape of the caller's schema, or nil if there is no schema
	// or the model kept to words. Text is then the same JSON.
	Output json.RawMessage
	// StopReason is that of the last reply.
	StopReason string
	// Calls counts the turn's tool calls.
	Calls int
	// Usage counts the turn's tokens.
	Usage                 message.Usage
	Duration, APIDuration time.Duration
	// Spend covers the whole session, by model.
	Spend []Spend
	// Receipt is nil unless the turn changed a file.
	Receipt *Receipt
}

// A Receipt is the harness's own account of a turn, whatever the model claims.
// Its JSON is in the result of --output-format json, and in the transcript.
type Receipt struct {
	// PromptID is what to rewind to in order to undo the turn.
	PromptID string       `json:"prompt_id"`
	Files    []FileChange `json:"files"`
	// Commands are those that ran after the last change. If a command made that
	// change, it is the first.
	Commands []CommandRun `json:"commands_after_last_change"`
	// NotCovered says what a rewind would not take back.
	NotCovered []string `json:"not_covered,omitempty"`
	CostUSD    float64  `json:"cost_usd"`
	// CacheHitRate is the share of the turn's input tokens that was read from the cache.
	CacheHitRate float64 `json:"cache_hit_rate"`
}

// A FileChange is the net change to one path.
type FileChange struct {
	// Path is relative to the start folder if it lies there. A folder's ends in a slash.
	Path string `json:"path"`
	// Change is "created", "changed" or "deleted".
	Change  string `json:"change"`
	Added   int    `json:"lines_added"`
	Removed int    `json:"lines_removed"`
}

// A CommandRun is a shell command and how it ended.
type CommandRun struct {
	Command string `json:"command"`
	// ExitCode is nil if the command was cut short or went to the background.
	ExitCode     *int `json:"exit_code"`
	ChangedFiles bool `json:"changed_files,omitempty"`
}

// Spend is what one model has cost.
type Spend struct {
	Model   string
	Usage   message.Usage
	CostUSD float64
	// Window and MaxOutput are the model's limits in tokens, or zero if unknown.
	Window, MaxOutput int
}

// CostUSD returns what the whole session has cost.
func (t TurnEnded) CostUSD() float64 {
	var total float64
	for _, s := range t.Spend {
		total += s.CostUSD
	}
	return total
}
