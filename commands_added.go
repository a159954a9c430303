package rein

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/transcript"
)

// An addedCommand is a prompt that an extension offers under a name: a skill, or
// the prompt of an MCP server. A built-in command of the same name hides it.
type addedCommand struct {
	name, arguments, summary string
	aliases                  []string
	// source tells hooks where it comes from, and fromMCP that it is a server's prompt.
	source  string
	fromMCP bool
	// expand returns what the model gets for the command. With an error, it gets nothing.
	expand func(*commandCall) ([]Block, error)
}

// addedCommands lists what the session's commandSources offer now.
func (s *Session) addedCommands() (added []addedCommand) {
	for _, source := range s.commandSources {
		added = append(added, source()...)
	}
	return added
}

// findAdded prefers a command's own name to another's alias.
func (s *Session) findAdded(name string) (addedCommand, bool) {
	added := s.addedCommands()
	i := slices.IndexFunc(added, func(c addedCommand) bool { return c.name == name })
	if i < 0 {
		i = slices.IndexFunc(added, func(c addedCommand) bool { return slices.Contains(c.aliases, name) })
	}
	if i < 0 {
		return addedCommand{}, false
	}
	return added[i], true
}

// expandCommand takes over the waiting prompt if it is an added command. The
// command, in Claude Code's tags, is the user's word, and its expansion is not.
// If it fails, or an agent carries it out, the result ends the turn.
func (s *Session) expandCommand(ctx context.Context, emit func(Event), in Input) *TurnEnded {
	name, arguments := s.commandIn(in.Text)
	if name == "" || in.Literal {
		return nil
	}
	chosen, found := s.findAdded(name)
	if !found && !strings.Contains(name, "/") {
		s.skills.Reload()
		chosen, found = s.findAdded(name)
	}
	if !found {
		return nil
	}
	s.prompt = nil
	call := &commandCall{Session: s, ctx: ctx, emit: emit, arguments: arguments}
	err := s.hooks.AdmitExpansion(ctx, hook.Expansion{Prompt: in.Text, Name: chosen.name, Arguments: arguments, Source: chosen.source, FromMCP: chosen.fromMCP})
	if err == nil {
		err = call.expand(chosen, slices.Concat([]Block{transcript.CommandInput(name, arguments)}, in.Attachments))
	}
	ended := call.ended
	if err != nil {
		ended = &TurnEnded{Stop: event.CommandFailed, Err: fmt.Errorf("/%s: %w", name, err), Local: true, Spend: s.agent.Ledger.Spend()}
	}
	if ended != nil && ended.Err != nil && ctx.Err() != nil {
		ended.Stop = event.AbortedTools
	}
	return ended
}

// expand records the prompt first, so that a rewind to it covers what inline commands change.
func (c *commandCall) expand(chosen addedCommand, prompt []Block) error {
	for _, reminder := range (*inbox)(c.Session).takeReminders() {
		c.agent.Say(injected(reminder), c.emit)
	}
	c.agent.Say(UserMessage{UUID: c.promptID, Blocks: prompt, Injected: c.clock.Current() != nil}, c.emit)
	blocks, err := chosen.expand(c)
	if err != nil {
		c.agent.Say(injected(message.Reminder(fmt.Sprintf("That command failed, so do not act on it: %v", err))), c.emit)
		return err
	} else if c.ended != nil {
		return nil
	}
	c.reminders = append(c.reminders, c.mentioned(c.ctx, c.arguments+"\n"+c.prose)...)
	c.expansion = slices.Concat([]Block{message.Reminder("The user's command stands for the text that follows. Carry it out.")}, blocks)
	return nil
}
