package rein

import (
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// This file names the types that events are made of.

// A Block is one piece of a message. Its Kind says which other fields are set. Its
// methods MarshalJSON and UnmarshalJSON use the form of Anthropic's Messages API.
//
//	Kind      Kind
//	Text      string          // of text or thinking
//	Signature string          // the provider's seal on thinking, or the whole of redacted thinking
//	CallID    string          // pairs a call with its result
//	Tool      string          // of a call
//	Input     json.RawMessage // of a call: an object
//	Content   []Block         // of a result
//	IsError   bool            // of a result
//	Shaped    bool            // Content is no longer what the tool returned
//	MediaType, Base64 string  // of an image or a document
//	Raw       json.RawMessage // of any other kind
type Block = message.Block

// A Kind is a string that says what a [Block] holds, in the Messages API's words.
type Kind = message.Kind

// The kinds of [Block] that rein understands. A provider may send others.
const (
	KindText             = message.KindText             // "text"
	KindThinking         = message.KindThinking         // "thinking"
	KindRedactedThinking = message.KindRedactedThinking // "redacted_thinking"
	KindCall             = message.KindCall             // "tool_use"
	KindResult           = message.KindResult           // "tool_result"
	KindImage            = message.KindImage            // "image"
	KindDocument         = message.KindDocument         // "document"
	KindToolReference    = message.KindToolReference    // "tool_reference": in a result, it loads the deferred Tool
)

// TextBlock returns a block of text.
func TextBlock(text string) Block { return message.Text(text) }

// TextOf joins the text blocks among blocks, one to a line.
func TextOf(blocks []Block) string { return message.TextOf(blocks) }

// Usage counts tokens: Output, and the three parts of the prompt, which are Input, CacheWrite
// and CacheRead. Its method Prompt returns the sum of those three, and Plus that of two usages.
type Usage = message.Usage

// Spend is what one model has cost.
//
//	Model   string
//	Usage   Usage
//	CostUSD float64
//	Window, MaxOutput int // its limits in tokens, or zero if unknown
type Spend = event.Spend

// A Stop is a string that says why a turn ended. It is the terminal_reason of the command's JSON output.
type Stop = event.Stop

// The ways in which a turn ends. Every one but StopCompleted comes with an error. More may be added.
const (
	StopCompleted     = event.Completed       // the model answered
	StopMaxTurns      = event.MaxTurns        // Options.MaxTurns was reached
	StopMaxBudget     = event.BudgetExhausted // Options.MaxBudgetUSD was reached
	StopDailyLimit    = event.DailyLimit      // unattended work has used up the day's budget
	StopCommandFailed = event.CommandFailed   // a slash or shell command failed
	StopInvalidPrompt = event.InvalidPrompt   // the turn could not start
	StopPromptTooLong = event.PromptTooLong   // the context cannot be made to fit
	StopOutputLimit   = event.OutputLimit     // the reply was cut off again and again
	StopRefused       = event.Refused         // the model declined
	StopStuck         = event.Stuck           // one call kept failing in the same way
	StopCheckFailed   = event.CheckFailed     // the check of [Options.Verify] still fails, or cannot be made
	StopBadOutput     = event.BadOutput       // no answer fitted Options.OutputSchema
	StopHook          = event.StoppedByHook   // a hook ended the turn or blocked the prompt
	StopAPIError      = event.APIError        // the model failed, and recovery did not help
	StopAbortedStream = event.AbortedStream   // interrupted while the model replied
	StopAbortedTools  = event.AbortedTools    // interrupted while calls ran
)

// An Answer is the user's word on a [Question]. The zero value refuses.
//
//	Allow    bool
//	Reason   string // tells the model why it was refused
//	Unanswered bool // nobody has refused: the user is away
//	Verbatim bool   // the model is told the Reason and nothing else
//	Keep     Keep   // how long the question's Rules are to hold
//	Mode     string // in which to carry out an approved plan; empty is the one from before
//	EndTurn  bool   // ends the turn once the call has its result
//	Input    json.RawMessage    // unless nil, what is allowed in place of the call's own
//	Updates  []PermissionUpdate // carried out unless an allowed call is refused after all
//	Chosen   map[string]string  // by Choice.Question: labels joined by ", ", or the user's own words
type Answer = event.Answer

// A PermissionUpdate changes the rules, the mode or the working folders, in an [Answer].
//
//	Type        string // addRules, replaceRules, removeRules, setMode, addDirectories or removeDirectories
//	Destination string // session, cliArg, localSettings, projectSettings or userSettings
//	Behavior    string // allow, ask or deny; goes with Rules
//	Rules       []PermissionRule
//	Mode        string
//	Directories []string
type PermissionUpdate = event.PermissionUpdate

// A PermissionRule is a rule in its two parts: a Tool such as "Bash", and a Content such as "go test *".
type PermissionRule = event.PermissionRule

// Keep is the life of an approval.
type Keep = event.Keep

// How long an [Answer] keeps the rules that its question offered.
const (
	Once       = event.Once       // not at all: only this call is approved
	ForSession = event.ForSession // until the session closes
	ForGood    = event.ForGood    // also in the project's local settings
)

// A Choice is something that the model asks the user to decide, in a [Question].
//
//	Question, Header string   // Header is a word or two
//	Multiple         bool     // several options may be chosen
//	Options          []Option // the user may also answer in their own words
type Choice = event.Choice

// An Option is one answer to a [Choice], with a Label, a Description and perhaps a Preview.
type Option = event.Option

// A Receipt is rein's own account of a turn that changed files, whatever the model claims.
//
//	PromptID     string // what to rewind to in order to undo the turn
//	Files        []FileChange
//	Commands     []CommandRun // those that ran after the last change
//	NotCovered   []string     // what a rewind would not take back
//	CostUSD      float64
//	CacheHitRate float64 // the share of input tokens that was read from the cache
type Receipt = event.Receipt

// A FileChange is the net change to one path, in a [Receipt].
//
//	Path   string // relative to the start folder if it lies there; a folder's ends in a slash
//	Change string // "created", "changed" or "deleted"
//	Added, Removed int // lines
type FileChange = event.FileChange

// A CommandRun is a shell command and how it ended, in a [Receipt].
//
//	Command      string
//	ExitCode     *int // nil if it was cut short or went to the background
//	ChangedFiles bool
type CommandRun = event.CommandRun

// An MCPServer has the Name of a server and its Status: "connected", "pending", "failed", "needs-auth" or "disabled".
type MCPServer = event.MCPServer

// A Plugin is one that the session has loaded: its Name, its Version, its ID as name@marketplace, and the Path of its folder.
type Plugin = event.Plugin

// An AgentType is a kind of subagent, with a Name, a Description, and a Model that is empty for its caller's.
type AgentType = event.AgentType

// A HistoryEdit is what a shaper did to the history. Its method IsZero reports
// whether that is nothing. Apply works on rein's own history, which a program never holds.
//
//	Results map[string]string // by call id, the text that replaces a result
//	Spans   []HistorySpan
//	Unsent  bool // it touches only what no request has held yet
type HistoryEdit = message.Edit

// A HistorySpan removes the messages with some Records. Its Text, if any, takes the place of the first.
type HistorySpan = message.Span
