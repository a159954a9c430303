package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// EndAt makes the conversation that the log gives end at a record, as a rewind to just
// after it would. A reply is kept whole, with the results of its calls.
//
// Unless onlyTurn is "", it is the uuid of a prompt, and the log is left as it is, with
// [ErrOtherTurns], if anything would be dropped that is no part of that prompt's turn.
func (l *Log) EndAt(uuid, onlyTurn string) error {
	at, found := l.byUUID[uuid]
	if !found {
		return fmt.Errorf("the session has no message with the uuid %.80q", uuid)
	}
	if e := l.entries[at]; e.kind == typeAssistant || e.isResult {
		at = l.endOfStep(at)
	}
	if onlyTurn != "" {
		if err := l.checkDropped(at, onlyTurn); err != nil {
			return fmt.Errorf("%w: %w", errOtherTurns, err)
		}
	}
	l.end = at + 1
	return nil
}

// errOtherTurns is worded as the callers of the Agent SDKs are told to expect.
var errOtherTurns = errors.New("resume rejected by --resume-drops-turn")

// endOfStep returns the place of the last block or result of the reply that a record belongs to.
func (l *Log) endOfStep(at int) int {
	reply := at
	for reply > 0 && l.entries[reply].kind != typeAssistant {
		reply--
	}
	for i := at + 1; i < len(l.entries); i++ {
		if e := l.entries[i]; e.isResult || l.continues(reply, i) {
			at = i
		} else if e.uuid != "" {
			break
		}
	}
	return at
}

func (l *Log) checkDropped(at int, prompt string) error {
	path := l.path(true)
	if !slices.Contains(path, at) {
		return errors.New("that message is no longer part of the conversation")
	}
	inTurn := false
	for _, i := range path[slices.Index(path, at)+1:] {
		e := l.entries[i]
		record, _ := l.read(i)
		_, isPrompt := PromptText(record.Result)
		isNews := e.kind == typeUser && !e.isResult && strings.Contains(record.Get("message.content").Raw, "<task-notification>")
		switch {
		case e.uuid == prompt:
			inTurn = true
		case isPrompt || isNews || record.Get("attachment.type").Str == "queued_command":
			return fmt.Errorf("the message %s would be dropped too", e.uuid)
		case !inTurn && (e.kind == typeAssistant || e.isResult):
			return fmt.Errorf("the message %s, of an earlier turn, would be dropped too", e.uuid)
		}
	}
	return nil
}
