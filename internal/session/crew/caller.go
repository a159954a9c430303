package crew

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

// A Caller is a session as it starts agents. Its methods are called by whoever holds that session's turn, or by one of its calls.
type Caller struct {
	Crew *Crew
	// ID is the caller's own as an agent, and empty for the user's session.
	ID        string
	Role      *roles.Role
	Workspace *tool.Workspace
	Jobs      *job.Registry
	// Model chooses an agent's, given the name that the call has asked for.
	Model func(ctx context.Context, d *subagent.Definition, asked string) (*provider.Model, error)
	// Conversation returns what a fork starts from.
	Conversation func() *transcript.Conversation
	// TeamFor returns the team that an agent is to join, or nil.
	TeamFor func(*subagent.Definition, subagent.Task) (*team.Team, error)
	// Open makes the agent's session.
	Open func(context.Context, *Assignment) (*Child, error)
}

// A Child is a subagent's session.
type Child struct {
	Gate *permission.Gate
	// Jobs takes the messages for it.
	Jobs *job.Registry
	// Work returns when it has nothing more to do, and has given every event to relay.
	Work func(ctx context.Context, relay func(event.Event)) event.TurnEnded
	// Conversation returns all that has been said.
	Conversation func() *transcript.Conversation
	Close        func() error
}

// Tools returns those of delegation, unless the caller is as deep as agents may go. Send does the work of SendMessage.
func (c *Caller) Tools(send func(context.Context, subagent.Message) (subagent.Delivery, error)) []tool.Tool {
	if !c.Role.MayDelegate() {
		return nil
	}
	offered := slices.DeleteFunc(c.Role.Catalog.Kinds(), func(d *subagent.Definition) bool { return c.Role.WhyDenied(d.Name) != "" })
	return []tool.Tool{subagent.Tool(offered, c.Role.Catalog.Kind, c.Delegate), subagent.SendTool(send)}
}

// Delegate starts an agent, and waits for it unless it is to work in the background.
func (c *Caller) Delegate(ctx context.Context, definition *subagent.Definition, task subagent.Task) (subagent.Report, error) {
	if why := c.Role.WhyDenied(definition.Name); why != "" {
		return subagent.Report{}, errors.New(why)
	}
	m, err := c.newMember(ctx, definition, task)
	if err != nil {
		return subagent.Report{}, err
	}
	if m.Team, err = c.TeamFor(definition, task); err != nil {
		return subagent.Report{}, err
	}
	return c.assign(ctx, m, task)
}

// StartSkill is like [Caller.Delegate], for a task that is a skill.
func (c *Caller) StartSkill(ctx context.Context, definition *subagent.Definition, task subagent.Task, ready *skills.Ready) (subagent.Report, error) {
	m, err := c.newMember(ctx, definition, task)
	if err != nil {
		return subagent.Report{}, err
	}
	m.Skill = ready
	return c.assign(ctx, m, task)
}

const maxHookTurns = 50

// Investigate runs the agent of a hook, and returns its last words. It only reads,
// asks the user nothing and fires no hook, and the session's events do not tell of it.
func (c *Caller) Investigate(ctx context.Context, inquiry hook.Inquiry) (string, error) {
	definition := &subagent.Definition{Name: "hook", Prompt: inquiry.System, Tools: []string{"Read", "Glob", "Grep", "Bash", "PowerShell"},
		ReadOnly: true, NoInstructions: true, MaxTurns: maxHookTurns}
	task := subagent.Task{Description: inquiry.Title, Prompt: inquiry.Prompt, Mode: string(permission.DontAsk)}
	m := c.memberFor(definition, task)
	m.Model, m.ForHook = inquiry.Model.Name, inquiry.Model
	report, err := c.assign(ctx, m, task)
	if err != nil {
		return "", fmt.Errorf("its agent was not started: %w", err)
	}
	return report.Ended.Text, report.Ended.Err
}

func (c *Caller) memberFor(definition *subagent.Definition, task subagent.Task) *Member {
	return &Member{Definition: definition, Meta: transcript.Meta{
		ID: newAgentID(), Type: definition.Name, Name: task.Name, Description: task.Title(), ParentID: c.ID, Depth: c.Role.Depth + 1,
		Mode: task.Mode, Effort: task.Effort, Dir: c.Workspace.Abs(cmp.Or(task.Dir, ".")), Isolation: cmp.Or(task.Isolation, definition.Isolation),
	}}
}

// newMember checks what a task asks for, and chooses the model.
func (c *Caller) newMember(ctx context.Context, definition *subagent.Definition, task subagent.Task) (*Member, error) {
	m := c.memberFor(definition, task)
	if task.Dir != "" {
		if info, err := os.Stat(m.Dir); !c.Workspace.Contains(m.Dir) || c.Workspace.Hides(m.Dir) || err != nil || !info.IsDir() {
			return nil, fmt.Errorf("its cwd must be a folder within the working folders, which %s is not", m.Dir)
		}
	}
	model, err := c.Model(ctx, definition, task.Model)
	if err != nil {
		return nil, err
	}
	if m.Model = model.Name; definition.Name == subagent.Fork {
		m.Conversation = c.Conversation()
	}
	return m, nil
}

func newAgentID() string {
	var random [8]byte
	rand.Read(random[:])
	return fmt.Sprintf("a%x", random)
}

// assign sets a member to work, and waits for it unless it is to work in the background.
func (c *Caller) assign(ctx context.Context, m *Member, task subagent.Task) (subagent.Report, error) {
	task.Background = (task.Background || m.Definition.Background || m.Team != nil) && c.Crew.MayBackground()
	life, stop := context.WithCancelCause(context.Background())
	a := &Assignment{Member: m, caller: c, stop: stop, detach: make(chan struct{}), halted: make(chan struct{}), done: make(chan struct{})}
	a.describe(task)
	if err := c.Crew.enlist(a); err != nil {
		stop(nil)
		return subagent.Report{}, err
	}
	child, err := c.Open(ctx, a)
	if err != nil {
		stop(nil)
		c.Crew.dismiss(a)
		return subagent.Report{}, err
	}
	launched := a.Report // From here on the report is the work's, until that is done.
	if task.Background {
		child.Gate.MoveToBackground()
	}
	a.begin(child)
	go a.run(life, child)
	if !task.Background {
		defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
		select {
		case <-a.done:
			return a.Report, nil
		case <-a.detach:
			child.Gate.MoveToBackground()
		}
	}
	launched.OutputFile = a.becomeJob()
	return launched, nil
}

// Send gives a message to an agent that this conversation has started.
func (c *Caller) Send(ctx context.Context, m subagent.Message) (subagent.Delivery, error) {
	if a, took := c.Crew.deliver(c.ID, m); took {
		return subagent.Delivery{Message: "The agent is at work, and reads it before its next step."}, nil
	} else if a != nil { // It is just ending.
		select {
		case <-a.done:
		case <-ctx.Done():
			return subagent.Delivery{}, context.Cause(ctx)
		}
	}
	found, err := c.findEnded(m.To)
	if err != nil {
		return subagent.Delivery{}, err
	}
	report, err := c.assign(ctx, found, subagent.Task{Prompt: m.Text, CallID: m.CallID, Background: true})
	if err != nil {
		return subagent.Delivery{}, err
	}
	delivery := subagent.Delivery{Message: "The agent goes on in the background. You will be told when it ends.", ResumedID: found.ID}
	if report.Ended != nil { // Nothing may run in the background.
		delivery.Message = strings.Join(append([]string{report.Summary(), report.Text()}, report.Notes...), "\n")
	}
	return delivery, nil
}

// findEnded returns a member to go on with, on the terms that it had.
func (c *Caller) findEnded(idOrName string) (*Member, error) {
	m := c.Crew.findUnrecorded(c.ID, idOrName)
	if m == nil {
		meta, err := transcript.FindAgent(c.Crew.Record.Path, idOrName)
		switch {
		case errors.Is(err, os.ErrNotExist) || err == nil && meta.ParentID != c.ID:
			return nil, fmt.Errorf("you have started no agent with the id or name %.80q", idOrName)
		case err != nil:
			return nil, err
		case meta.Type == subagent.Fork:
			return nil, errors.New("a fork does not outlive the process that made it: start another")
		}
		m = &Member{Meta: meta}
	}
	if m.Definition = c.Role.Catalog.Kind(m.Type); m.Definition == nil {
		return nil, fmt.Errorf("there are no agents of the type %.80q any more", m.Type)
	} else if why := c.Role.WhyDenied(m.Type); why != "" {
		return nil, errors.New(why)
	}
	m.Depth, m.Resumed, m.Team = c.Role.Depth+1, true, nil
	return m, nil
}
