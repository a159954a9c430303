// Package remote runs an agent's loop in another rein, which a command starts and
// which speaks stream-json on its standard streams. The model, the gate and the hooks
// stay at home, and the worker comes back for them. docs/remote.md describes the protocol.
package remote

import (
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/state/bundle"
	"github.com/rein/rein/internal/tool"
)

// protocol is the version of the control requests that rein adds to stream-json.
const protocol = 1

const (
	pieceBytes = 1 << 20
	// startPatience allows for a slow login, or the pull of an image.
	startPatience = 2 * time.Minute
)

// The requests that home makes, with what each carries and returns.
const (
	askHello   = "rein_hello"   // hello, Place
	askPut     = "rein_put"     // piece
	askUnpack  = "rein_unpack"  // unpacking
	askOpen    = "rein_open"    // opening
	askPrepare = "rein_prepare" // preparing, description
	askDisk    = "rein_disk"    // diskQuery, diskAnswer
	askPack    = "rein_pack"    // packed (what home has), packed
	askGet     = "rein_get"     // piece, piece
	askHave    = "rein_have"    // packed
)

// The requests that the worker makes, besides can_use_tool.
const (
	askModel      = "rein_model"       // modelRequest, modelReply
	askHost       = "rein_host"        // reaching, bool
	askInbox      = "rein_inbox"       // nothing, []said
	askAfterCall  = "rein_after_call"  // endedCall, result or null
	askAfterBatch = "rein_after_batch" // batch, word
	askBeforeStop = "rein_before_stop" // stopping, word
)

// ToolNames lists the tools that a worker can have: those that work on files and nothing else.
func ToolNames() []string {
	return []string{"Bash", "Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit"}
}

type nothing = struct{}

type hello struct {
	Protocol int
	// ID names the worker's folder, and Project the checkout in it.
	ID, Project string
	Patience    time.Duration
}

// A Place is where a worker works. Its paths are the worker's, with links resolved.
type Place struct {
	// Top is that of the checkout, and Temp holds the output that is too long to show.
	Top, Temp, Home string
	Platform        string
	// SetAside, if set, is where the folder of an earlier worker of that id has been moved.
	SetAside string
}

type piece struct {
	Offset int64
	Data   []byte
}

type unpacking struct {
	bundle.Ticket
	// Dir leads from the top to the working folder.
	Dir string
}

type packed struct{ Tip string }

// An opening is what the worker's session starts from.
type opening struct {
	Models []provider.Model
	// Repaired names the models whose calls are to be mended.
	Repaired              []string
	Reasoning             provider.Reasoning
	Retries, OutputTokens int
	System, Tools         []string
	History               []said
	// Env holds the settings of the tools, as NAME=value.
	Env []string
}

// A said is a message.
type said struct {
	Role     message.Role
	Blocks   message.Content
	Model    string          `json:",omitempty"`
	Replay   json.RawMessage `json:",omitempty"`
	Said     []string        `json:",omitempty"`
	Injected bool            `json:",omitempty"`
}

func saidOf(m *message.Message) said {
	return said{Role: m.Role, Blocks: m.Blocks, Model: m.Model, Replay: m.Replay, Said: m.Said}
}

func (s said) message() *message.Message {
	return &message.Message{Role: s.Role, Blocks: s.Blocks, Model: s.Model, Replay: s.Replay, Said: s.Said}
}

// A modelRequest's history is the first Keep messages of the last one's, and then More.
type modelRequest struct {
	Model   string
	Request provider.Request
	Keep    int
	More    []json.RawMessage
}

type modelReply struct {
	Chunks  []chunk
	Failure *provider.Error
}

// A chunk hides the fields that JSON would not give back empty.
type chunk struct {
	provider.Chunk
	Block  *message.Block  `json:",omitempty"`
	Replay json.RawMessage `json:",omitempty"`
}

type preparing struct {
	Tool  string
	Input json.RawMessage
	// Terms are set if they have changed since they last were.
	Terms *terms `json:"Hidden,omitempty"`
	// Survey asks for the description's Report, in place of all else.
	Survey bool `json:",omitempty"`
}

// terms are what it takes to keep a search from showing what a rule hides, and to confine a command.
type terms struct {
	Places permission.Places
	// Allow has only the rules that open files to commands.
	Deny, Ask, Allow   []permission.Rule
	BlockWritesOutside bool
	Sandbox            sandbox.Rules
}

type description struct {
	Summary    string
	Effect     effect.Effect
	Concurrent bool
	// Confined is true if the command will run in a sandbox that gives all that home asks.
	Confined bool            `json:",omitempty"`
	Report   *sandbox.Report `json:",omitempty"`
}

type reaching struct{ Host string }

type endedCall struct {
	ID     string
	Result result
	Took   time.Duration
}

type result struct {
	Content message.Content
	IsError bool
	Details json.RawMessage `json:",omitempty"`
	Diff    string          `json:",omitempty"`
}

func resultOf(r tool.Result) result {
	out := result{Content: r.Content, IsError: r.IsError, Diff: r.Diff}
	if r.Details != nil {
		out.Details, _ = message.Marshal(r.Details) // That is a tool's promise.
	}
	return out
}

func (r result) tool() tool.Result {
	out := tool.Result{Content: r.Content, IsError: r.IsError, Diff: r.Diff}
	if r.Details != nil {
		out.Details = message.ValidJSON(r.Details)
	}
	return out
}

type batch struct{ Calls, Results message.Content }

type stopping struct {
	Answer   string
	SentBack bool
}

// A word is what hooks have said.
type word struct{ Context, Halt string }

type object = map[string]any
