// Package command holds the slash commands: rein's own, and those that skills and MCP
// servers add. Every surface gets the same ones, since they are prompts like any other.
package command

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/extension/plugin"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/confine"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/session/servers"
	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/session/teams"
	"github.com/rein/rein/internal/session/unattended"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/rewind"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// Controls change a session from its next request on. They are those of the Go API.
type Controls interface {
	SetModel(ctx context.Context, name string) error
	SetEffort(effort string) error
	Rename(name string) error
	StopJob(id string) error
}

// A Status is what the controls have set, though it may not be in force yet, and the tasks.
type Status struct {
	Model, Effort, Name string
	Priced              bool
	Tasks               []tasks.Task
}

// A Session is the user's own, as its commands see it. They show nearly all its parts,
// and change the conversation only through its functions, which need the turn held.
type Session struct {
	Controls
	// Off makes every prompt plain text. HasUser is true if questions are answered, and HasPerson if someone types the prompts.
	Off, HasUser, HasPerson bool

	Setup     *live.Setup
	Record    *record.Record
	Agent     *agent.Agent
	Models    *models.Source
	Gate      *permission.Gate
	Sandbox   *confine.Sandbox
	Workspace *tool.Workspace
	Changes   *changes.Tracker
	Briefing  *briefing.Briefing
	Hooks     *hook.Runner
	Skills    *skills.Kit
	Servers   *servers.Set
	Languages Languages
	Plugins   *plugin.Set
	Role      *roles.Role
	Crew      *crew.Crew
	Team      *teams.Part
	Jobs      *job.Registry
	Clock     *unattended.Clock
	Out       *outbox.Outbox

	Status func() Status
	// Folders returns the working folders, and FolderAdded is told of a new one.
	Folders     func() []string
	FolderAdded func(dir string)
	// Reminders returns what waits for the model's next request, and Remind adds to it.
	Reminders func() []message.Block
	Remind    func(...message.Block)
	// Measure says what fills the window.
	Measure func() compact.Report
	// ReadLog opens the transcript, and Reread takes the conversation from it again.
	ReadLog func(use func(*transcript.Log) error) error
	Reread  func() error
	Rewind  func(context.Context, rewind.Request) (rewind.Report, error)
}

// Languages are a session's language servers, and all that was Defined, usable or not.
type Languages struct {
	*lsp.Manager
	Defined setup.LanguageServers
}

// An Entry describes a command. The root package's Command has its fields.
type Entry struct {
	Name, Arguments, Summary string
	ByCaller                 bool
}

// All yields the commands in the order of /help. It is called from any goroutine, as often as a key is pressed, and never waits.
func (s *Session) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if s.Off {
			return
		}
		own := commands()
		taken := make(map[string]bool, 2*len(own)+len(s.Skills.Loaded()))
		for _, c := range own {
			if taken[c.name], taken[c.alias] = true, true; !yield(Entry{c.name, c.arguments, c.summary, c.instead != ""}) {
				return
			}
		}
		for c := range s.added() {
			if taken[c.Name] {
				continue
			}
			if taken[c.Name] = true; !yield(c.Entry) {
				return
			}
		}
	}
}

// Parse returns the command that a prompt names, or "" if it is plain text.
func (s *Session) Parse(prompt string) (name, arguments string) {
	line, hasSlash := strings.CutPrefix(strings.TrimSpace(prompt), "/")
	// A space before the slash is how a user, or the terminal after a paste, says that it is text.
	if !hasSlash || s.Off || s.HasPerson && prompt[0] == ' ' {
		return "", ""
	}
	return cutWord(line)
}

// A Call is one use of a command. The session's turn is held.
type Call struct {
	*Session
	ctx             context.Context
	emit            func(event.Event)
	name, arguments string
	// own is the command if it is one of rein's, and extension if a skill or a server has added it.
	own       command
	extension added
	// usage counts the tokens of any request that it made.
	usage message.Usage
	// refusal is why there is no prompt to send.
	refusal error
}

// Own returns the call of a prompt that is one of rein's own commands, or nil.
func (s *Session) Own(ctx context.Context, emit func(event.Event), prompt string) *Call {
	name, arguments := s.Parse(prompt)
	own, found := find(name)
	if !found {
		return nil
	}
	return &Call{Session: s, ctx: ctx, emit: emit, name: name, arguments: arguments, own: own}
}

// Prompt returns what to send the model for the command. If that is "", [Call.Run] answers instead.
func (c *Call) Prompt() string {
	if c.own.prompt == nil {
		return ""
	}
	return c.own.prompt(c)
}

// NeedsTools reports whether Run makes or shows a request.
func (c *Call) NeedsTools() bool { return c.own.needsTools }

// Run carries the command out, without the loop, and returns the end of its turn.
func (c *Call) Run() event.TurnEnded {
	c.Gate.Refresh(c.ctx, c.emit) // What a command shows must not be older than the files.
	run, began := c.own.run, time.Now()
	if c.own.instead != "" {
		run = (*Call).decline
	}
	text, err := run(c)
	ended := event.TurnEnded{Stop: event.Completed, Local: true, Usage: c.usage, Duration: time.Since(began), Spend: c.Agent.Ledger.Spend()}
	// Spaces may count: a table can start with them, and a diff end with one.
	if ended.Text = strings.Trim(text, "\n"); err != nil {
		ended.Stop, ended.Err = event.CommandFailed, fmt.Errorf("/%s: %w", c.name, err)
	}
	return ended
}

func (c *Call) decline() (string, error) {
	return fmt.Sprintf("/%s is not available here: %s.", c.name, c.own.instead), nil
}

// needsUser guards the forms that change settings or files. Where nobody
// answers questions, a prompt may be piped text that nobody has read.
func (c *Call) needsUser(instead string) error {
	if c.HasPerson {
		return nil
	}
	return errors.New("only an interactive session can do that, since a prompt may come from a pipe: " + instead)
}
