package rein

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/state/transcript"
)

// Shell runs the user's own command as a turn, and asks the model nothing. No
// rule, question or sandbox applies, so the command must be one that the user
// typed. It shares the current folder of the model's commands, has no input, and
// is killed after two hours. A rewind takes what it changes for the user's work.
//
// The model sees the command and its output with the next prompt. Each is a
// [UserMessage] in Claude Code's tags, "<bash-input>" and "<bash-stdout>", and the
// output is Injected, since it is not the user's word. Between them come
// [CallOutput] events without a CallID. The [TurnEnded] is Local and has the output
// as its Text, even with an Err such as "exit code 2".
//
// It is interrupted as [Session.Send] is, and [Session.Background] applies to it.
func (s *Session) Shell(ctx context.Context, command string) iter.Seq[Event] {
	return s.stream(ctx, func(ctx context.Context, emit func(Event)) {
		if strings.TrimSpace(command) == "" {
			s.refuse(emit, errors.New("the command is empty"))
			return
		}
		s.addToHistory("!" + command)
		s.announce(emit)
		s.awaitStart(ctx, emit)
		began := time.Now()
		s.sayReminders(emit)
		s.agent.Say(UserMessage{Blocks: []Block{transcript.ShellInput(command)}}, emit)
		output, err := s.shell.RunForUser(ctx, command)
		s.hooks.LookAround(ctx)

		ended := TurnEnded{Stop: event.Completed, Err: err, Text: output, Local: true, Duration: time.Since(began), Spend: s.agent.Ledger.Spend()}
		failure := ""
		if err != nil {
			if ended.Stop, failure = event.CommandFailed, err.Error(); ctx.Err() != nil {
				ended.Stop = event.AbortedTools
			}
		}
		s.agent.Say(injected(transcript.ShellOutput(output, failure)), emit)
		emit(ended)
	})
}
