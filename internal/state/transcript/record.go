// Package transcript stores a session as append-only JSON lines, in the layout
// that Claude Code and its readers use. docs/transcripts.md describes the format.
package transcript

import (
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// format is the version of what rein adds to that layout.
const format = 1

// The types of record that Claude Code has too.
const (
	typeUser       = "user"
	typeAssistant  = "assistant"
	typeSystem     = "system"
	typeAttachment = "attachment"
	typeTitle      = "custom-title"
)

// The types of rein's own. They have no uuid and stand outside the chain, where
// other readers ignore them.
const (
	typeSession  = "rein-session"
	typeReplyEnd = "rein-reply"
	typeDecision = "rein-decision"
	typeSetAside = "rein-set-aside"
	typeReceipt  = "rein-receipt"
	typeWindow   = "rein-window"
)

// header starts every record.
type header struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionId"`
	Timestamp string `json:"timestamp"`
}

// Timestamp formats a time as readers need it: in UTC, with three decimals.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// link starts every record of the chain.
type link struct {
	header
	UUID        string  `json:"uuid"`
	ParentUUID  *string `json:"parentUuid"`
	IsSidechain bool    `json:"isSidechain"`
	AgentID     string  `json:"agentId,omitempty"`
	Cwd         string  `json:"cwd"`
	Version     string  `json:"version"`
	GitBranch   string  `json:"gitBranch"`
	UserType    string  `json:"userType"`
	Entrypoint  string  `json:"entrypoint"`
	// Format marks the record as rein's.
	Format int `json:"rein"`
	// Unwatched is true if checkpoints were off.
	Unwatched bool `json:"reinUnwatched,omitempty"`
}

type userRecord struct {
	link
	Message        userMessage `json:"message"`
	IsMeta         bool        `json:"isMeta,omitempty"`
	PermissionMode string      `json:"permissionMode,omitempty"`
	Model          string      `json:"reinModel,omitempty"`
	// IsOutput marks the output of the user's own command. Claude Code stores that
	// like a prompt, so nothing else tells it from one that starts with the same tag.
	IsOutput bool `json:"reinOutput,omitempty"`
	// IsSummary and Hidden mark the message that follows a boundary, and Said is the user's words in it.
	IsSummary     bool     `json:"isCompactSummary,omitempty"`
	Hidden        bool     `json:"isVisibleInTranscriptOnly,omitempty"`
	Said          []string `json:"reinSaid,omitempty"`
	ToolUseResult any      `json:"toolUseResult,omitempty"`
	// SourceUUID is the record that holds the call which this one answers.
	SourceUUID string `json:"sourceToolAssistantUUID,omitempty"`
}

type userMessage struct {
	Role    message.Role    `json:"role"`
	Content message.Content `json:"content"`
}

// An assistantRecord holds one block. The blocks of a reply share its message's id.
type assistantRecord struct {
	link
	Message    Reply  `json:"message"`
	RequestID  string `json:"requestId,omitempty"`
	BlockIndex int    `json:"apiBlockIndex"`
}

// A Reply is an assistant message as the Messages API spells it.
type Reply struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Role         message.Role    `json:"role"`
	Model        string          `json:"model"`
	Content      []message.Block `json:"content"`
	StopReason   *string         `json:"stop_reason"`
	StopSequence *string         `json:"stop_sequence"`
	Usage        message.Usage   `json:"usage"`
}

// NewReply returns a reply without content.
func NewReply(id, model string, usage message.Usage) Reply {
	return Reply{ID: id, Type: "message", Role: message.Assistant, Model: model, Content: []message.Block{}, Usage: usage}
}

// A replyEndRecord closes a reply. A call is written before it runs, which may
// be before the reply's final usage is known; this record has it.
type replyEndRecord struct {
	header
	Message   Reply           `json:"message"`
	RequestID string          `json:"requestId,omitempty"`
	CostUSD   float64         `json:"costUSD"`
	Replay    json.RawMessage `json:"replay,omitempty"`
	// Withdrawn is why none of the reply was kept.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// A Prefix is what every request of a context starts with.
type Prefix struct {
	System []string `json:"system"`
	// Tools is a fingerprint of the tools that are offered.
	Tools string `json:"tools"`
	// Replacement and Addition are what the user gave for the system prompt.
	Replacement *string `json:"replacement,omitempty"`
	Addition    string  `json:"addition,omitempty"`
	// Agent is the one that the session runs as, if any.
	Agent string `json:"agent,omitempty"`
}

// A sessionRecord opens a transcript, and is written again if the prefix changes.
type sessionRecord struct {
	header
	Format int `json:"format"`
	*Prefix
}

type titleRecord struct {
	header
	Title string `json:"customTitle"`
}

// A Rewind is one rewind, as it is recorded.
type Rewind struct {
	// Undoes is the leaf that it left behind.
	Undoes string `json:"undoes,omitempty"`
	// Files and Conversation say what it took back.
	Files        bool `json:"files,omitempty"`
	Conversation bool `json:"conversation,omitempty"`
	// Note is for the model, which goes on from here.
	Note string `json:"note,omitempty"`
	// Redo marks a record that takes back the last rewind.
	Redo bool `json:"redo,omitempty"`
}

// A rewindRecord is a link of the chain, so its parent becomes the end of the conversation.
type rewindRecord struct {
	link
	Subtype string `json:"subtype"`
	Content string `json:"content"`
	Rewind  Rewind `json:"rewind"`
}

type modelRecord struct {
	link
	Subtype string `json:"subtype"`
	Content string `json:"content"`
	Model   string `json:"reinModel"`
}

type receiptRecord struct {
	header
	Receipt *event.Receipt `json:"receipt"`
}

type decisionRecord struct {
	header
	ToolUseID string `json:"toolUseId"`
	Tool      string `json:"tool"`
	Summary   string `json:"summary"`
	Allowed   bool   `json:"allowed"`
	Layer     string `json:"layer"`
	Reason    string `json:"reason"`
	Rule      string `json:"rule,omitempty"`
	Source    string `json:"source,omitempty"`
}

type setAsideRecord struct {
	header
	Kind   message.Kind `json:"kind"`
	Reason string       `json:"reason"`
	// After is the last record of the history that it applies to.
	After *string `json:"after"`
}
