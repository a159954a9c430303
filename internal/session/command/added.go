package command

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/transcript"
)

// An added command is a prompt that an extension offers under a name. One of rein's own of the same name hides it.
type added struct {
	Entry
	// It is either a skill or the prompt of an MCP server, which get returns.
	skill *skill.Skill
	get   func(ctx context.Context, arguments string) ([]message.Block, error)
}

func (s *Session) added() iter.Seq[added] {
	return func(yield func(added) bool) {
		for _, one := range s.Skills.Loaded() {
			if one.ForUser && !yield(added{Entry: Entry{Name: one.Name, Arguments: one.Hint, Summary: one.Description}, skill: one}) {
				return
			}
		}
		for _, prompt := range s.Servers.Hub.Prompts() {
			if !yield(added{Entry: Entry{Name: prompt.Command, Arguments: prompt.Arguments, Summary: prompt.Summary}, get: prompt.Get}) {
				return
			}
		}
	}
}

// findAdded prefers a command's own name to another's alias.
func (s *Session) findAdded(name string) (byAlias added, found bool) {
	for c := range s.added() {
		if c.Name == name {
			return c, true
		} else if !found && c.skill != nil && slices.Contains(c.skill.Aliases, name) {
			byAlias, found = c, true
		}
	}
	return byAlias, found
}

// Added returns the call of a prompt that names a skill or a server's prompt, or nil. An unknown /name may be a path.
func (s *Session) Added(ctx context.Context, emit func(event.Event), prompt string) *Call {
	name, arguments := s.Parse(prompt)
	if name == "" {
		return nil
	}
	extension, found := s.findAdded(name)
	if !found && !strings.Contains(name, "/") {
		s.Skills.Reload()
		extension, found = s.findAdded(name)
	}
	if !found {
		return nil
	}
	return &Call{Session: s, ctx: ctx, emit: emit, name: name, arguments: arguments, extension: extension}
}

// An Expansion is what an added command comes to.
type Expansion struct {
	// Blocks are for the model, and are not the user's word. The mentions in Prose are to be attached.
	Blocks []message.Block
	Prose  string
	// Ended, unless nil, ends the turn: the command has failed, or an agent has carried it out.
	Ended *event.TurnEnded
}

// Expand carries out the added command that a prompt is. Unless a hook objects, say must first put
// the command itself into the conversation, so that a rewind to it covers what inline commands change.
func (c *Call) Expand(prompt string, say func(command message.Block)) (e Expansion) {
	asked := hook.Expansion{Prompt: prompt, Name: c.extension.Name, Arguments: c.arguments, Source: "mcp", FromMCP: true}
	if one := c.extension.skill; one != nil {
		asked.Source, asked.FromMCP = one.Scope, false
	}
	err := c.Hooks.AdmitExpansion(c.ctx, asked)
	if err == nil {
		say(transcript.CommandInput(c.name, c.arguments))
		if e, err = c.expand(); err != nil {
			c.Agent.Say(event.UserMessage{Injected: true, Blocks: []message.Block{message.Reminder(fmt.Sprintf("That command failed, so do not act on it: %v", err))}}, c.emit)
		}
	}
	if err != nil {
		e.Ended = &event.TurnEnded{Stop: event.CommandFailed, Err: fmt.Errorf("/%s: %w", c.name, err), Local: true, Spend: c.Agent.Ledger.Spend()}
	}
	if e.Ended != nil && e.Ended.Err != nil && c.ctx.Err() != nil {
		e.Ended.Stop = event.AbortedTools
	}
	e.Blocks = slices.Insert(e.Blocks, 0, message.Reminder("The user's command stands for the text that follows. Carry it out."))
	e.Prose = c.arguments + "\n" + e.Prose
	return e
}

func (c *Call) expand() (e Expansion, err error) {
	if c.extension.skill == nil {
		e.Blocks, err = c.extension.get(c.ctx, c.arguments)
		return e, err
	}
	opened, err := c.extension.skill.Open()
	if err != nil {
		return e, err
	} else if c.Skills.Forks(opened) {
		e.Ended, err = c.forkForUser(opened)
		return e, err
	}
	text, prose, err := c.Skills.Launch(c.ctx, opened, c.arguments)
	return Expansion{Blocks: []message.Block{text}, Prose: prose}, err
}

// forkForUser carries out a typed command that forks. The report is the turn's
// answer, and the model reads it with the next prompt.
func (c *Call) forkForUser(opened *skill.Opened) (*event.TurnEnded, error) {
	spentBefore := c.Agent.Ledger.CostUSD()
	// No call asks for it, but programs tell an agent's messages from the conversation's by such an id.
	task := subagent.Task{CallID: "command_" + rand.Text(), Background: opened.Background && c.HasUser}
	report, err := c.Skills.Delegate(c.ctx, opened, c.arguments, task)
	if err != nil {
		return nil, err
	}
	c.Agent.Say(event.UserMessage{Injected: true, Blocks: append([]message.Block{message.Reminder("That command was given to an agent, so do not carry it out yourself.")}, report.Result().Content...)}, c.emit)
	ended := &event.TurnEnded{Stop: event.Completed, Local: true, Text: "The agent " + report.Started.Name + " is at work in the background.", Spend: c.Agent.Ledger.Spend()}
	if e := report.Ended; e != nil {
		ended.Text, ended.Usage, ended.Duration = e.Text, e.Usage, e.Duration
		for _, note := range report.Notes {
			ended.Text += "\n\n" + note
		}
		ended.Receipt = c.Changes.Receipt(e.Usage, c.Agent.Ledger.CostUSD()-spentBefore)
		if e.Err != nil {
			ended.Stop, ended.Err = event.CommandFailed, errors.New(report.Summary())
		}
	}
	return ended, nil
}
