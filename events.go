package rein

import "github.com/rein/rein/internal/event"

// The fields of an alias do not show in the documentation, so each comment below names them all.

// An Event is one of the types below. More will be added, so a switch over
// them must ignore those that it does not know.
type Event = event.Event

// TurnStarted opens every turn.
//
//	Model, KeySource string  // the model, and where its key came from, or "none"
//	Mode, Dir        string  // the permission mode and the current folder
//	OutputStyle      string
//	Tools, Skills    []string
//	Commands         []string // without their slashes
//	MCPServers       []MCPServer
//	Plugins          []Plugin
//	Agents           []AgentType
type TurnStarted = event.TurnStarted

// TurnEnded closes every turn. Its method CostUSD returns what the whole session has cost.
//
//	Stop       Stop
//	Err        error  // nil if and only if Stop is Completed
//	APIStatus  int    // the HTTP status behind Err, or zero
//	Text       string // the model's last words, or a command's output
//	Output     json.RawMessage // the answer that fits Options.OutputSchema, or nil; Text is then the same
//	Local      bool   // Text is from the user's own slash or shell command
//	Unattended bool   // a scheduled prompt or a tick began it, and the user has not joined in
//	StopReason string // that of the last reply
//	Calls      int    // the turn's tool calls
//	Usage      Usage  // the turn's tokens
//	Duration, APIDuration time.Duration
//	Spend      []Spend  // the whole session's, by model
//	Receipt    *Receipt // nil unless the turn changed a file
type TurnEnded = event.TurnEnded

// UserMessage is a prompt, or something that rein tells the model.
//
//	UUID     string // its record in the transcript
//	Blocks   []Block
//	Injected bool   // rein wrote it, not the user
type UserMessage = event.UserMessage

// ReplyStarted opens one reply of the model. A [ReplyEnded] or a [ReplyWithdrawn]
// closes it; calls may start, and end, in between.
//
//	ID, RequestID, Model string
//	Usage Usage // what the provider has reported so far
type ReplyStarted = event.ReplyStarted

// BlockStarted opens a block of the reply. Its Block has no content yet.
type BlockStarted = event.BlockStarted

// Delta is the next piece of the open block.
//
//	Kind Kind   // KindText, KindThinking or KindCall
//	Text string // of a call, a piece of its input's JSON
type Delta = event.Delta

// BlockEnded carries a complete Block, and the UUID of its record in the transcript.
type BlockEnded = event.BlockEnded

// ReplyEnded closes a reply that is now part of the conversation.
//
//	StopReason string // in the Messages API's words, or empty if the stream broke
//	Usage      Usage
//	CostUSD    float64
//	Replay     json.RawMessage // the provider's private state
type ReplyEnded = event.ReplyEnded

// ReplyWithdrawn takes back all that was shown of a reply. None of its calls ran.
//
//	Reason  string
//	Usage   Usage   // what the attempt cost all the same
//	CostUSD float64
type ReplyWithdrawn = event.ReplyWithdrawn

// Question asks whether a tool call may run, or puts the model's own questions.
// Its call's [CallDecided] closes it or, if the turn is interrupted, its
// [CallEnded]. See [Options.AskUser] and [Options.Approve].
//
//	CallID  string // empty if a sandboxed command wants the host in Summary
//	Tool    string
//	Input   json.RawMessage
//	Summary string   // the subject on one line: a path or a command
//	Reason  string   // why it is asked
//	Rules   []string // would allow calls like this one; see Keep
//	Diff    string   // what an edit would do, as in CallEnded
//	Plan    string   // the plan to approve, if the call would leave plan mode
//	Choices []Choice // those of AskUserQuestion, or of an MCP server
//	Agent, AgentID string // the subagent that asks, if any
//	Answer  func(Answer)  // never blocks; the first answer counts
//	Done    <-chan struct{} // closed once the question is no longer open
type Question = event.Question

// CallDecided says whether a tool call may run, and why. One that may starts now.
//
//	CallID, Tool  string
//	Input         json.RawMessage
//	Summary       string
//	Allowed       bool
//	Layer, Reason string   // the part of the gate that decided, and why
//	Rule, Source  string   // the rule that did, if any, and where it stands
//	Remedy        []string // allow rules under which a refused call would have run
type CallDecided = event.CallDecided

// CallOutput shows a command that is still running, at most ten times a second.
//
//	CallID string // empty if the command is the user's own
//	Tail   string // the last 4 KB, with any control characters; replaces the one before
type CallOutput = event.CallOutput

// CallEnded carries the result that every call gets, whatever happened.
//
//	UUID    string // its record in the transcript
//	Result  Block  // of KindResult
//	Details any    // the tool's structured result, which marshals to JSON, or nil
//	Diff    string // what an edit did, as the hunks of a unified diff
type CallEnded = event.CallEnded

// JobStarted announces work that goes on in the background.
//
//	ID, CallID, Description string
//	Kind string // such as "local_bash" or "local_agent"
type JobStarted = event.JobStarted

// JobEnded reports the end of a job.
//
//	ID, Kind, CallID, Summary, OutputFile string
//	Status string // "completed", "failed" or "stopped"
type JobEnded = event.JobEnded

// AgentStarted says that a subagent has begun to work. An [AgentEnded] with its ID follows.
//
//	ID               string
//	ParentID, CallID string // the subagent and the call that started it, if any
//	Type, Name       string // its definition, and what it is addressed by
//	Description, Prompt, Model, Color string
//	Background       bool
//	Transcript       string // a path, or empty if the session is not recorded
type AgentStarted = event.AgentStarted

// AgentEvent carries an Event of a subagent's own conversation, with the ID and
// the CallID of its [AgentStarted]. A [Question] or a [Notice] comes as it is.
type AgentEvent = event.AgentEvent

// AgentEnded reports how a subagent's work ended.
//
//	ID, CallID string
//	Status     string // "completed", "failed" or "stopped"
//	Text       string // its last words
//	Err        error  // nil if and only if it has completed
//	Calls      int
//	Usage      Usage
//	CostUSD    float64
//	Duration   time.Duration
type AgentEnded = event.AgentEnded

// HookStarted says that a hook is running.
//
//	ID          string
//	Event, Name string // such as "PreToolUse" and "PreToolUse:Bash"
//	Status      string // its statusMessage
//	Async       bool   // nothing waits for it
type HookStarted = event.HookStarted

// HookEnded closes the [HookStarted] with its ID.
//
//	ID, Event, Name string
//	Outcome         string // "success", "blocked", "broken" or "cancelled"
//	Stdout, Stderr  string
//	ExitCode        *int   // nil unless it is a command that has exited
type HookEnded = event.HookEnded

// Retrying says that a request failed and will be sent again.
//
//	Attempt, MaxAttempts int
//	Delay  time.Duration
//	Status int    // HTTP's, or zero
//	Class  string // the kind of failure, such as "overloaded"
//	Err    error
type Retrying = event.Retrying

// SetAside says that the provider refused blocks of a Kind, for a Reason, and that
// those so far are no longer sent.
type SetAside = event.SetAside

// Shaped says that the history was made smaller. The transcript keeps it whole.
//
//	Shaper string // "budget", "snip", "microcompact", "collapse" or "user"
//	What   string // as in "cleared 12 old results"
//	Freed  int    // in tokens
//	Lossy  bool   // the model loses something that it may still need
//	Edit   HistoryEdit
type Shaped = event.Shaped

// Compacting says that a summary is being written.
type Compacting = event.Compacting

// Compacted says that a summary has replaced all but the end of the history.
// Its method Trigger returns "manual" or "auto".
//
//	BoundaryUUID, SummaryUUID string // its records in the transcript
//	Manual        bool
//	Before, After int      // the size of the prompt in tokens
//	Text          string   // the message that now opens the history
//	Said          []string // the user's words in it
//	Kept          []string // the records that follow it
//	Edit          HistoryEdit    // what shapers had done to those
//	Freed         map[string]int // tokens by shaper, in the session so far
type Compacted = event.Compacted

// WindowLearned says that a refusal has revealed the window of a Model, in Tokens.
type WindowLearned = event.WindowLearned

// CacheMissed says that cached Tokens were paid for again. Its Cause is a clause, such as "the model changed".
type CacheMissed = event.CacheMissed

// SideRequest has the Model, Usage and CostUSD of a request outside the conversation.
type SideRequest = event.SideRequest

// Notice has a Text that the user should know. The model is not told.
type Notice = event.Notice
