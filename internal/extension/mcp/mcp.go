// Package mcp is the client of the Model Context Protocol. A [Hub] keeps a
// session's servers connected, and an [Offer] is what a model sees of them.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/message"
)

// A Host is what servers need of the program around them. Its functions may be
// called from any goroutine, and all but HTTPClient may be nil.
type Host struct {
	// Dir is the folder in which servers start. It and AddedDirs are their roots.
	Dir       string
	AddedDirs []string
	// Env is the environment of their programs.
	Env environ.Env
	// HTTPClient returns the client that carries a remote server's credentials.
	HTTPClient func(config.Server) *http.Client
	Limits     Limits

	// Denies reports whether a rule denies every use of a tool.
	Denies func(tool string) bool
	// Save keeps data in a new file that the model may read, and returns its path.
	Save func(extension string, data []byte) (string, error)
	// Show shows the progress of a call.
	Show func(callID, text string)
	// Post gives the model a message from a channel, and wakes it.
	Post func(message.Block)
	// Ask puts a question to the user. It reports false if ctx ends first.
	Ask func(context.Context, event.Question) (event.Answer, bool)
	// Fire runs the hooks of an event.
	Fire func(context.Context, hook.Event) hook.Outcome
	// Elicit answers a server's request for input, in place of Ask.
	Elicit func(ctx context.Context, server string, request *sdk.ElicitParams) (*sdk.ElicitResult, error)
	// Dial returns the way to a server that the program's own host runs.
	Dial func(server string) sdk.Transport
}

// Limits bound what a server may take. A zero field has its default.
type Limits struct {
	// Start bounds connecting and each listing. Call bounds a tool call, unless
	// the server's entry has a timeout of its own.
	Start, Call time.Duration
	// OutputTokens is how much of a result's text the model gets.
	OutputTokens int
	// Pause comes before the first attempt to reconnect. Each later one is four times the last.
	Pause time.Duration
}

// ReadLimits returns the limits that the environment sets.
func ReadLimits(env environ.Env) (Limits, error) {
	start, startErr := env.Millis("MCP_TIMEOUT", 0)
	call, callErr := env.Millis("MCP_TOOL_TIMEOUT", 0)
	tokens, tokensErr := env.Int("MAX_MCP_OUTPUT_TOKENS", 0)
	return Limits{Start: start, Call: call, OutputTokens: tokens}, errors.Join(startErr, callErr, tokensErr)
}

func (l Limits) orDefaults() Limits {
	return Limits{cmp.Or(l.Start, 30*time.Second), cmp.Or(l.Call, 10*time.Minute), cmp.Or(l.OutputTokens, 25_000), cmp.Or(l.Pause, 100*time.Millisecond)}
}

const (
	// maxMessageBytes is the size of the largest message from a server.
	maxMessageBytes = 32 << 20
	// maxListed is how many tools, prompts or resources one server may list.
	maxListed = 5000
	// maxProseBytes is how much is kept of a tool's description, or of a server's instructions.
	maxProseBytes = 4000
	bytesPerToken = 4
)

// A State is how a server stands, in the words of Claude Code's init message.
type State string

// The states of a server. A disabled one is blocked, turned off, or has not been approved.
const (
	Pending   State = "pending"
	Connected State = "connected"
	Failed    State = "failed"
	NeedsAuth State = "needs-auth"
	Disabled  State = "disabled"
)

// A Status describes one server. Its texts may hold any character.
type Status struct {
	Server config.Server
	State  State
	// Err says why the server is not connected. It may be nil while it is pending.
	Err error
	// Product and Version are what the server says of itself.
	Product, Version string
	Tools            []ToolStatus
	// Prompts are the names of its commands.
	Prompts      []string
	HasResources bool
	// Problems name the tools and lists that are left out, and say why.
	Problems []string
}

// A ToolStatus describes one tool.
type ToolStatus struct {
	// Name is the model's for it, and Original the server's.
	Name, Original, Description string
	// Tokens estimates what the tool adds to a request that holds it.
	Tokens int
	// ReadOnly is the server's own word.
	ReadOnly bool
	// IsDenied is true if a rule hides it from the model.
	IsDenied bool
}

// Probe connects to a server, says how that went, and disconnects. A server
// that is blocked or needs approval is not started.
func Probe(ctx context.Context, host Host, server config.Server) Status {
	hub := Start(host, []config.Server{server}, nil)
	defer hub.Close()
	hub.Wait(ctx)
	status := hub.Statuses()[0]
	if status.State == Pending {
		status.State, status.Err = Failed, cmp.Or(status.Err, context.Cause(ctx))
	}
	return status
}
