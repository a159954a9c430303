package rein

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/setup"
)

// Options configure a session. The zero value is what the rein command does
// without flags. Errors name the flag that corresponds to a field.
type Options struct {
	// Dir is the working folder, at which the relative paths of other options start.
	// Empty means the process's own.
	Dir string
	// AddDirs are further working folders.
	AddDirs []string
	// Worktree, unless nil, names a git worktree to work in, which is made if need
	// be. Empty is a new name. [Session.Close] removes it if it holds no work, and
	// otherwise leaves a notice. With Replaces it is ignored: a new conversation
	// stays where the old one was.
	Worktree *string
	// PluginDirs are the folders of plugins to load besides those that are installed.
	PluginDirs []string
	// Env holds NAME=value entries for keys, the home folder and commands. Nil
	// means the process's environment.
	Env []string

	// Model is an alias, one of Anthropic's ids, or provider/id.
	Model string
	// CustomModel, unless nil, is the session's model, unless Model is another provider/id.
	CustomModel *CustomModel
	// FallbackModels take over, in order, when the model keeps failing.
	FallbackModels []string
	// Progress, unless nil, is told how the download and the start of a local model go, which may take minutes.
	Progress func(line string)
	// Effort is low, medium, high, xhigh or max. The model gets the nearest that it accepts.
	Effort string
	// ThinkingTokens is the budget of models that take one. Zero turns thinking
	// off where the model allows it, and nil leaves it to the settings.
	ThinkingTokens *int
	// OmitThinking asks the provider not to send the text of the model's thinking.
	OmitThinking bool
	// TaskBudget, unless zero, is a number of tokens that Anthropic's models are told to finish within. Nothing enforces it.
	TaskBudget int
	// OutputSchema, unless nil, is a JSON Schema. Each turn then ends with an answer that
	// fits it, which is the Output of its [TurnEnded].
	OutputSchema json.RawMessage
	// Betas are sent to Anthropic's API in the anthropic-beta header.
	Betas []string

	// MaxWindow, unless zero, is a number of tokens to keep the context within,
	// if the model's window is larger.
	MaxWindow int
	// NoCommands sends a prompt that starts with a slash to the model like any other, and loads no skill.
	NoCommands bool

	// SystemPrompt, unless nil, replaces rein's own.
	SystemPrompt *string
	// AppendSystemPrompt is added to it.
	AppendSystemPrompt string
	// SharedPrompt moves the folder, the date and the state of git from the system prompt to
	// the first message, so that sessions anywhere share a prompt cache.
	SharedPrompt bool
	// Tools, unless nil, names the only built-in tools to offer.
	Tools []string
	// CustomTools are the program's own, which are offered whatever Tools and Bare say.
	CustomTools []Tool
	// InProcessMCP are MCP servers, by name, that are part of this program. The
	// rules hold for their tools as for any other server's.
	InProcessMCP map[string]*mcp.Server
	// DialMCP, unless nil, returns the way to a server whose entry in MCPConfig
	// is {"type": "sdk"}. It is called for each connection.
	DialMCP func(server string) mcp.Transport
	// Elicit, unless nil, answers an MCP server's request for input in place of
	// the user, if no hook has. An error declines. It may be called concurrently.
	Elicit func(ctx context.Context, server string, request *mcp.ElicitParams) (*mcp.ElicitResult, error)
	// Skills, unless nil, names the only skills that the model may use. A plugin's
	// goes by plugin:name or by its name alone.
	Skills []string
	// Bare offers only Bash, Read and Edit, and loads nothing but the settings.
	Bare bool
	// SafeMode leaves out what the user has added, to rule it out as the cause of a fault:
	// instruction files, memory, skills, agents, plugins, hooks, and MCP and language servers.
	SafeMode bool
	// MCPConfig holds more MCP servers: each is a file like .mcp.json, or its JSON.
	MCPConfig []string
	// StrictMCPConfig leaves out every other MCP server.
	StrictMCPConfig bool

	// Agents defines more kinds of subagent: it is a JSON object of them by name,
	// or the path of a file with one.
	Agents string
	// Agent names the one that the session itself runs as, with its prompt, tools,
	// model and the rest. It beats the setting and a stored session's; "default" is none.
	Agent string

	// Team, unless empty, names a team that the session leads, and makes if need be.
	// With Teammate it joins the team under that name instead, and claims its tasks:
	// see [Session.Woken] and [Session.Settle]. docs/teams.md has the rest.
	Team, Teammate string
	// Coordinator leaves the session no tool that edits or runs a command, so that it only delegates.
	Coordinator bool

	// Proactive lets the model work on by itself whenever nothing is pending, as the setting
	// proactive.enabled does. The caller must wait on [Session.Woken]. docs/schedules.md has the rest.
	Proactive bool

	// PermissionMode is default, acceptEdits, plan, auto, dontAsk or bypassPermissions.
	PermissionMode string
	// AllowBypass lets [Session.SetMode] choose bypassPermissions, though the session starts in another mode.
	AllowBypass bool
	// Restricted denies Bash, WebFetch and EnterWorktree unless Tools names them, keeps the file tools
	// in the working folders, refuses bypassPermissions, and takes only what restricts from the
	// user, project and local settings.
	Restricted bool
	// AllowedTools and DisallowedTools are permission rules, such as "Bash(go test *)".
	AllowedTools, DisallowedTools []string
	// AskUser says that the caller answers each [Question]. Otherwise a call that
	// needs approval is refused, and the model has no AskUserQuestion tool.
	AskUser bool
	// Hosted says that a program sends the prompts and the answers, even with
	// AskUser. No command then changes settings or writes a file, the first prompt
	// waits for every MCP server, and no question is put about starting one.
	Hosted bool
	// Approve, unless nil, decides each call that needs approval, in place of a
	// [Question] event. It gets what the rules, the mode, the classifier and the hooks
	// leave open, and never a Question with Choices: those still need AskUser. It may be
	// called concurrently, must not wait for a turn, and refuses by panicking too.
	Approve func(ctx context.Context, question Question) Answer
	// PermissionTool, unless empty, names an MCP tool that does the job of Approve, such as
	// mcp__gate__ask. The model cannot call it. docs/cli.md has its input and its answer.
	PermissionTool string
	// Steer, unless nil, returns and forgets what the user has typed since the turn
	// began. Each input joins the conversation as a [UserMessage] after the latest
	// results, and is never taken for a command. Steer is called on the turn's
	// goroutine before each request but the first, unless the turn is about to be
	// stopped. While it blocks, so does the turn, cancelled or not. Whatever it
	// was not asked for by the end of the turn is the caller's to send.
	Steer func() []Input
	// Buffers, unless nil, lets Read, Edit and Write work on an editor's unsaved text,
	// once the rules have allowed the call. It gets only UTF-8 files of up to 2 MB.
	// A change that it takes but does not save is saved to the disk as well.
	Buffers Buffers
	// Sandbox confines shell commands, as the setting sandbox.enabled does.
	Sandbox bool
	// Settings is the path of a settings file, or its JSON.
	Settings string
	// ManagedSettings is JSON that counts as an administrator's settings. It is refused on a machine that has those.
	ManagedSettings string
	// SettingSources, unless nil, names the only scopes to read among user,
	// project and local. To name project is to trust the folder.
	SettingSources []string
	// Trust lets the project's own settings take effect for this session.
	Trust bool

	// Hooks run at their events, with those of the settings.
	Hooks []Hook
	// Setup, unless empty, is "init" or "maintenance": the Setup hooks to run first.
	Setup string
	// Replaces, unless nil, is a session that the caller closes as soon as this
	// one has opened. The hooks of both are told of a resume if this one goes on
	// with a stored session, and otherwise of a clear. Setup is then ignored.
	Replaces *Session

	// Verify is a shell command that must succeed before a turn counts as done, and
	// VerifyAgent has the Verification agent agree too. While either objects the model
	// goes back to work, a few times; then the turn ends with an error.
	Verify      string
	VerifyAgent bool

	// MaxTurns bounds the model's replies to one prompt, and MaxBudgetUSD the
	// session's cost. Zero is no bound. See [Session.SetBudget].
	MaxTurns     int
	MaxBudgetUSD float64

	// Resume goes on with a stored session, given its id, the start of its id,
	// or its name. Continue does so with the latest in Dir, if there is one.
	// Neither restores a mode or an approval.
	Resume   string
	Continue bool
	// ResumeAt, unless empty, is the uuid of the last message to keep. The rest is taken back
	// as by a [Session.Rewind] that keeps the files. If ResumeDrops is the uuid of a prompt,
	// [Open] fails rather than take back anything but that prompt's turn.
	ResumeAt, ResumeDrops string
	// Fork goes on under a new id, and leaves the stored session as it is.
	Fork bool
	// Name is a title by which the session can be resumed.
	Name string
	// SessionID is a UUID that no session has used. Empty means a new one.
	SessionID string
	// KeepHistory adds each prompt to the history that the user's sessions share.
	// It is for prompts that a person types. See [Session.History].
	KeepHistory bool
	// NoTranscript keeps the session off the disk. It then has no checkpoints either.
	NoTranscript bool
	// Logger, unless nil, gets a record at the debug level for each step of a turn.
	Logger *slog.Logger

	extraOptions //nolint:unused // extra.Of reaches it, by a method that only that package can name.
}

// extraOptions are those that only rein's own commands can set.
type extraOptions = extra.Slot //nolint:unused // See the field.

// Buffers are the files as an editor holds them, saved or not. Paths are absolute,
// with their links resolved. Both methods may be called from any goroutine, must
// return in bounded time, and leave a file to the disk with [errors.ErrUnsupported].
// Any other error fails the call.
type Buffers interface {
	ReadFile(ctx context.Context, path string) (text string, err error)
	WriteFile(ctx context.Context, path, text string) error
}

const maxNameBytes = 200

func (o *Options) validate() error {
	switch {
	case o.Setup != "" && o.Setup != "init" && o.Setup != "maintenance":
		return errors.New("the trigger of Setup hooks must be init or maintenance")
	case o.MaxTurns < 0:
		return errors.New("--max-turns must not be negative")
	case o.MaxBudgetUSD < 0 || math.IsNaN(o.MaxBudgetUSD):
		return errors.New("--max-budget-usd must be an amount above zero")
	case o.ThinkingTokens != nil && *o.ThinkingTokens < 0:
		return errors.New("--max-thinking-tokens must not be negative")
	case o.Resume != "" && o.Continue:
		return errors.New("give either --resume or --continue, not both")
	case o.PermissionTool != "" && (strings.Count(o.PermissionTool, "__") < 2 || !strings.HasPrefix(o.PermissionTool, "mcp__")):
		return fmt.Errorf("--permission-prompt-tool takes stdio or an MCP tool, as in mcp__SERVER__TOOL, and %.80q is neither", o.PermissionTool)
	case o.PermissionTool != "" && o.Approve != nil:
		return errors.New("give either Approve or PermissionTool, not both")
	case o.TaskBudget < 0:
		return errors.New("--task-budget must be a number of tokens above zero")
	case o.ResumeAt != "" && o.Resume == "" && !o.Continue:
		return errors.New("--resume-session-at needs --resume or --continue")
	case o.ResumeDrops != "" && (o.ResumeAt == "" || !isUUID(o.ResumeDrops)):
		return errors.New("--resume-drops-turn takes the UUID of a prompt, and needs --resume-session-at")
	case o.Fork && o.Resume == "" && !o.Continue:
		return errors.New("--fork-session needs --resume or --continue")
	case o.SessionID != "" && !o.Fork && (o.Resume != "" || o.Continue):
		return errors.New("--session-id goes with --resume or --continue only if --fork-session is given too")
	case len(o.Name) > maxNameBytes:
		return fmt.Errorf("--name must have at most %d bytes", maxNameBytes)
	case o.SessionID != "" && !isUUID(o.SessionID):
		return fmt.Errorf("--session-id %.80q is not a UUID: give one like %s", o.SessionID, uuid.NewString())
	}
	return errors.Join(o.teamChoice().Validate(), o.CustomModel.validate(o.FallbackModels))
}

func (o *Options) flags() setup.Flags {
	env := o.Env
	if env == nil {
		env = os.Environ()
	}
	return setup.Flags{Dir: o.Dir, Env: env, Settings: o.Settings, SettingSources: o.SettingSources, Trust: o.Trust, Bare: o.Bare, Sandbox: o.Sandbox,
		PermissionMode: o.PermissionMode, AllowedTools: o.AllowedTools, DisallowedTools: o.DisallowedTools, AddDirs: o.AddDirs, PluginDirs: o.PluginDirs,
		MCPConfig: o.MCPConfig, StrictMCPConfig: o.StrictMCPConfig, SafeMode: o.SafeMode, Restricted: o.Restricted, Tools: o.Tools, ManagedSettings: o.ManagedSettings,
		Applied: extra.Of(o).Applied, HasUser: o.hasPerson()}
}

// hasPerson reports whether the prompts are typed by someone who is there.
func (o *Options) hasPerson() bool { return o.AskUser && !o.Hosted }
