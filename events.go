package rein

import (
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// An Event is one of the types below. More will be added, so a switch over
// them must ignore those that it does not know.
type Event = event.Event

type (
	// TurnStarted opens every turn.
	TurnStarted = event.TurnStarted
	// TurnEnded closes every turn, with the answer, the cost and any error.
	TurnEnded = event.TurnEnded
	// UserMessage is a prompt, or something that rein tells the model.
	UserMessage = event.UserMessage

	// ReplyStarted opens one reply of the model.
	ReplyStarted = event.ReplyStarted
	// BlockStarted opens a block of the reply.
	BlockStarted = event.BlockStarted
	// Delta is the next piece of the open block.
	Delta = event.Delta
	// BlockEnded carries a complete block.
	BlockEnded = event.BlockEnded
	// ReplyEnded closes a reply that is now part of the conversation.
	ReplyEnded = event.ReplyEnded
	// ReplyWithdrawn takes back all that was shown of a reply.
	ReplyWithdrawn = event.ReplyWithdrawn

	// Question asks whether a tool call may run, or puts the model's own questions.
	// Its call's [CallDecided] closes it or, if the turn is interrupted, its
	// [CallEnded]. See [Options.AskUser].
	Question = event.Question
	// CallDecided says whether a tool call may run, and why.
	CallDecided = event.CallDecided
	// CallOutput shows the end of what a running command has written.
	CallOutput = event.CallOutput
	// CallEnded carries the result that every call gets.
	CallEnded = event.CallEnded
	// JobStarted announces work that goes on in the background.
	JobStarted = event.JobStarted
	// JobEnded reports its end.
	JobEnded = event.JobEnded

	// AgentStarted says that a subagent has begun to work.
	AgentStarted = event.AgentStarted
	// AgentEvent carries an event of a subagent's own conversation.
	AgentEvent = event.AgentEvent
	// AgentEnded reports how its work ended.
	AgentEnded = event.AgentEnded

	// HookStarted says that a hook is running.
	HookStarted = event.HookStarted
	// HookEnded says how it ended.
	HookEnded = event.HookEnded

	// Retrying says that a request failed and will be sent again.
	Retrying = event.Retrying
	// SetAside says that blocks which the provider refused are no longer sent.
	SetAside = event.SetAside
	// Shaped says that the history was made smaller, and how.
	Shaped = event.Shaped
	// Compacting says that a summary is being written.
	Compacting = event.Compacting
	// Compacted says that the summary has replaced all but the end of the history.
	Compacted = event.Compacted
	// WindowLearned says that a refusal has revealed a model's window.
	WindowLearned = event.WindowLearned
	// CacheMissed says that cached tokens were paid for again, and why.
	CacheMissed = event.CacheMissed
	// SideRequest is the cost of a request outside the conversation.
	SideRequest = event.SideRequest
	// Notice is something that the user should know.
	Notice = event.Notice
)

// A Block is one piece of a message. Its Kind is the Messages API's name for
// it, such as "text" or "tool_use".
type Block = message.Block

// Usage counts tokens.
type Usage = message.Usage

type (
	// An MCPServer is how an MCP server stands, in a [TurnStarted].
	MCPServer = event.MCPServer
	// An AgentType is a kind of subagent, in a [TurnStarted].
	AgentType = event.AgentType
	// A Choice is something that the model asks the user to decide, in a [Question].
	Choice = event.Choice
	// An Option is one answer to a [Choice].
	Option = event.Option
	// A PermissionUpdate changes the rules, the mode or the working folders, in an [Answer].
	PermissionUpdate = event.PermissionUpdate
	// A PermissionRule is a rule in a [PermissionUpdate].
	PermissionRule = event.PermissionRule
)

// An Answer is the user's word on a [Question]. The zero value refuses.
type Answer = event.Answer

// How long an [Answer] keeps the rules that its question offered.
const (
	Once       = event.Once
	ForSession = event.ForSession
	ForGood    = event.ForGood
)

// A Receipt is rein's own account of a turn that changed files. See [TurnEnded].
type Receipt = event.Receipt
