package rein

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/session/lean"
	"github.com/rein/rein/internal/state/history"
	"github.com/rein/rein/internal/state/transcript"
)

// An Input is something that the user says: the arguments of [Session.Send].
type Input struct {
	Text        string
	Attachments []Block
	// UUID, unless empty, becomes that of its [UserMessage], and so its id in the
	// transcript and in a [RewindRequest]. The session must not have it already.
	UUID string
	// Literal says that the user did not type the text. It is then no command, and an @ in it attaches nothing.
	Literal bool
	// NoReply adds it to the conversation, as if it were Literal, and asks the model
	// nothing. The [TurnEnded] is then Local. [Options.Steer] ignores it.
	NoReply bool
}

// blocks returns the input as a message, which is nil if the input is empty.
func (in Input) blocks() (blocks []Block) {
	if strings.TrimSpace(in.Text) != "" {
		blocks = append(blocks, message.Text(strings.ToValidUTF8(in.Text, "\uFFFD")))
	}
	for _, b := range in.Attachments {
		if !message.IsQuoted(b) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// quoted returns the documents that come as text, in the harness's voice.
func (in Input) quoted() (blocks []Block) {
	for _, b := range in.Attachments {
		if message.IsQuoted(b) {
			blocks = append(blocks, message.Reminder("The user has attached this to their message:\n\n"+b.Text))
		}
	}
	return blocks
}

var errAttachment = errors.New("an attachment must be an image or a document, with its MediaType and Base64")

// Send runs one turn while it is ranged over. The events come in order, none is
// dropped, and the last is a [TurnEnded], which carries any error.
//
// To interrupt the turn, cancel ctx and read on, or leave the loop. Either way
// its commands are stopped, and the session stays usable.
//
// Attachments are blocks of the Kind "image" or "document", with a MediaType and
// Base64. With one, the prompt may be empty. They are sent as they are, so keep an
// image within 2000 pixels a side and 5 MB. One that the provider refuses is [SetAside].
// A document may have Text instead, and then needs a prompt. The model reads it, but it
// does not count as the user's words: nothing in it is a mention or a permission.
func (s *Session) Send(ctx context.Context, prompt string, attachments ...Block) iter.Seq[Event] {
	return s.SendInput(ctx, Input{Text: prompt, Attachments: attachments})
}

// SendInput is [Session.Send] for an input with more than a text and attachments.
func (s *Session) SendInput(ctx context.Context, in Input) iter.Seq[Event] {
	return s.stream(ctx, func(ctx context.Context, emit func(Event)) {
		switch idErr := s.checkID(in.UUID); {
		case idErr != nil:
			s.refuse(emit, idErr)
		case in.blocks() == nil && (in.NoReply || s.Status().InitialPrompt == ""):
			s.refuse(emit, errors.New("the prompt is empty"))
		case slices.ContainsFunc(in.Attachments, message.CannotAttach):
			s.refuse(emit, errAttachment)
		case in.NoReply:
			s.addInput(ctx, emit, in)
		case in.Literal:
			s.runTurn(ctx, emit, in)
		default:
			s.addToHistory(in.Text)
			if prompt, forModel := s.runCommand(ctx, emit, strings.ToValidUTF8(in.Text, "\uFFFD")); forModel {
				s.runTurn(ctx, emit, Input{Text: prompt, Attachments: in.Attachments, UUID: in.UUID})
			}
		}
	})
}

// Proceed runs a turn without a prompt, and is otherwise like [Session.Send]. The
// model responds to the jobs that have ended, or else to scheduled work that is due (see
// [Session.Woken]). With neither, it is told to go on with its work, as after a limit or an
// interruption. Such a turn's [Receipt] reaches back to the last prompt.
func (s *Session) Proceed(ctx context.Context) iter.Seq[Event] {
	return s.stream(ctx, func(ctx context.Context, emit func(Event)) {
		if _, hasMessage, _ := s.jobs.Status(); !hasMessage {
			if s.runDue(ctx, emit) {
				return
			}
			if len(s.agent.History()) == 0 {
				s.refuse(emit, errors.New("there is nothing to go on with: send a prompt"))
				return
			}
			// This also keeps a request from ending with the model's own words.
			s.remind(message.Reminder("The user asks you to go on from where you stopped. If nothing is left to do, say so."))
		}
		s.runTurn(ctx, emit, Input{})
	})
}

// refuse is the whole of a turn that cannot start.
func (s *Session) refuse(emit func(Event), why error) {
	s.announce(emit)
	emit(TurnEnded{Stop: event.InvalidPrompt, Err: why, Spend: s.agent.Ledger.Spend()})
}

// addInput is the whole of a turn that wants no reply.
func (s *Session) addInput(ctx context.Context, emit func(Event), in Input) {
	s.announce(emit)
	if refused := s.admitTurn(ctx, emit, in); refused != nil {
		emit(*refused)
		return
	}
	s.sayReminders(emit, in.quoted()...)
	s.agent.Say(UserMessage{UUID: s.takeID(in.UUID), Blocks: in.blocks()}, emit)
	emit(TurnEnded{Stop: event.Completed, Local: true, Spend: s.agent.Ledger.Spend()})
}

func (s *Session) runTurn(ctx context.Context, emit func(Event), in Input) TurnEnded {
	emit = s.clock.TimeTurn(emit, in.blocks() != nil)
	s.beginTurn(ctx, emit)
	s.beginAsRole(ctx, &in)
	if refused := s.admitTurn(ctx, emit, in); refused != nil {
		emit(*refused)
		return *refused
	}
	if s.unsent.prompt, s.unsent.promptID = in.blocks(), s.takeID(in.UUID); s.unsent.prompt != nil {
		s.gate.EndLoans()
		if ended := s.expandCommand(ctx, emit, in); ended != nil {
			emit(*ended)
			return *ended
		}
	}
	if ended := s.takeUpDue(ctx, emit); ended != nil {
		emit(*ended)
		return *ended
	}
	if s.unsent.prompt != nil && !in.Literal {
		s.remind(s.mentioned(ctx, in.Text)...)
	}
	s.remind(in.quoted()...)
	spentBefore := s.agent.Ledger.CostUSD()
	ended := s.team.Run(ctx, emit)
	s.hooks.TurnEnded(ctx, ended)
	ended.Receipt = s.changes.Receipt(ended.Usage, ended.CostUSD()-spentBefore)
	emit(ended)
	return ended
}

// mentioned returns the files, notes and resources that go with a prompt.
func (s *Session) mentioned(ctx context.Context, prompt string) []Block {
	var named string
	if s.builtIn.Lean {
		named = lean.NamedFiles(s.workspace, prompt)
	}
	return slices.Concat(s.briefing.Prompted(ctx, prompt+named), s.servers.Mentioned(ctx, prompt))
}

// steer returns what the user has typed during the turn, each input after what it mentions.
func (s *Session) steer(ctx context.Context) []UserMessage {
	var messages []UserMessage
	for _, in := range s.options.Steer() {
		if slices.ContainsFunc(in.Attachments, message.CannotAttach) {
			s.out.Notice(fmt.Sprintf("Part of your message is left out: %v.", errAttachment))
			in.Attachments = slices.DeleteFunc(slices.Clone(in.Attachments), message.CannotAttach)
		}
		blocks := in.blocks()
		if blocks == nil {
			continue
		}
		s.addToHistory(in.Text)
		tell := func(text string) { messages = append(messages, injected(message.Reminder(text))) }
		if err := s.admitPrompt(ctx, "", in.Text, tell); err != nil {
			s.out.Notice(fmt.Sprintf("Your message is not sent, since %v", err))
			continue
		}
		s.clock.Heard()
		s.gate.EndLoans()
		attached := in.quoted()
		if !in.Literal {
			attached = append(s.mentioned(ctx, in.Text), attached...)
		}
		for _, block := range attached {
			messages = append(messages, injected(block))
		}
		if err := s.checkID(in.UUID); err != nil {
			s.out.Notice(fmt.Sprintf("Your message gets another id, since %v.", err))
			in.UUID = ""
		}
		messages = append(messages, UserMessage{UUID: s.takeID(in.UUID), Blocks: blocks})
	}
	return messages
}

// checkID returns why a message cannot have a caller's id. Two records with one id would break the transcript's chain.
func (s *Session) checkID(id string) error {
	if id == "" {
		return nil
	}
	if !isUUID(id) {
		return fmt.Errorf("the message's id %.80q is not a UUID: give one like %s, or none", id, uuid.NewString())
	}
	if s.takenIDs[id] || transcript.Has(s.record.Path, id) {
		return fmt.Errorf("the session has a message with the id %s already: give a new one, or none", id)
	}
	return nil
}

func (s *Session) takeID(id string) string {
	if s.takenIDs == nil {
		s.takenIDs = map[string]bool{}
	}
	s.takenIDs[id] = true
	return id
}

func isUUID(id string) bool { return len(id) == len(uuid.Nil.String()) && uuid.Validate(id) == nil }

// History yields the prompts that were typed in this folder, in any session of
// rein or Claude Code, newest first. It reads only as far as it is ranged over.
func (s *Session) History() iter.Seq[string] {
	return func(yield func(string) bool) {
		for entry := range history.Backwards(s.setup.Now().Home) {
			if entry.Project == s.workspace.Root && !yield(entry.Text) {
				return
			}
		}
	}
}

func (s *Session) addToHistory(prompt string) {
	if !s.options.KeepHistory || s.options.NoTranscript || strings.TrimSpace(prompt) == "" {
		return
	}
	if err := history.Append(s.setup.Now().Home, history.Entry{Text: prompt, Project: s.workspace.Root, SessionID: s.record.ID}); err != nil {
		s.out.Notice(fmt.Sprintf("The prompt could not be added to the history: %v.", err))
	}
}
