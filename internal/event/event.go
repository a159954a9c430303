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

// Notice is something that the user should know. The model is not told.
type Notice struct {
	is
	Text string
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
