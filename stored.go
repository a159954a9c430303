package rein

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/toolset"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/transcript"
)

// ErrNoSession is what [Open] wraps if no session matches [Options.Resume].
var ErrNoSession = setup.ErrNoSession

// openingPrefix returns what every request starts with. A resumed session keeps its
// own, unless the caller asks for another system prompt.
func (s *Session) openingPrefix(env prompt.Environment) *transcript.Prefix {
	options := &s.options
	old := cmp.Or(s.record.Conversation.Prefix, &transcript.Prefix{})
	prefix := &transcript.Prefix{System: old.System, Tools: toolset.Hash(s.agent.Tools),
		Replacement: cmp.Or(options.SystemPrompt, old.Replacement), Addition: cmp.Or(options.AppendSystemPrompt, old.Addition)}
	if prefix.Agent = s.role.MainAgent(); prefix.Agent != old.Agent {
		prefix.Replacement = options.SystemPrompt
	}
	if !s.servers.Hub.IsEmpty() {
		prefix.Tools = old.Tools // They are not known yet: freezeTools compares them.
	}
	sameReplacement := prefix.Replacement == old.Replacement || old.Replacement != nil && prefix.Replacement != nil && *prefix.Replacement == *old.Replacement
	if s.record.Conversation.Prefix == nil || !sameReplacement || prefix.Addition != old.Addition || prefix.Agent != old.Agent {
		prefix.System = s.role.System(env, prefix.Replacement, prefix.Addition)
	}
	return prefix
}

// missingEnvironment returns the facts that are kept out of the system prompt, if a history lacks them too.
func (s *Session) missingEnvironment(history []*message.Message) []Block {
	tells := func(b Block) bool { return message.IsReminder(b) && strings.Contains(b.Text, prompt.Heading) }
	if s.apart == "" || slices.ContainsFunc(history, func(m *message.Message) bool { return slices.ContainsFunc(m.Blocks, tells) }) {
		return nil
	}
	return []Block{message.Reminder(s.apart)}
}

// freezeTools completes the prefix of a session with MCP servers, before its first request.
func (s *Session) freezeTools(loaded []string) {
	names, prefix := s.agent.Tools.Names(), *s.prefix
	isLost := func(name string) bool { return !slices.Contains(names, name) }
	if prefix.Tools = toolset.Hash(s.agent.Tools); prefix.Tools != s.prefix.Tools || slices.ContainsFunc(loaded, isLost) {
		s.changePrefix(&prefix, "the tools differ from the stored session's")
	}
}

// changePrefix records that the next request starts otherwise than the last, which voids all thinking so far.
func (s *Session) changePrefix(prefix *transcript.Prefix, cause string) {
	history, _ := message.SetAside(s.agent.History(), message.KindThinking)
	s.agent.Restore(history)
	s.agent.Shaper.PrefixChanged(cause)
	if s.prefix = prefix; s.record.Writer != nil {
		s.record.Writer.SetPrefix(prefix)
	}
}

// adopt makes a conversation the session's own, with all that follows from it.
// No permission follows from it.
func (s *Session) adopt(conversation *transcript.Conversation) {
	s.agent.Restore(conversation.Messages)
	last := conversation.LastReply
	s.agent.Shaper.Restart(last.Model, last.Usage, last.At)
	s.agent.Shaper.Freed = conversation.Freed
	s.toldMode, s.reminders = permission.Mode(conversation.Mode), s.briefing.Opening(conversation.Messages)
	s.reminders = slices.Concat(s.missingEnvironment(conversation.Messages), s.reminders, s.setup.Reminders(), s.place.Reminders())
	s.remind(s.skills.Adopt(conversation.Messages)...)
	s.skills.Style.Untell()
	s.gate.EndLoans()
	if s.servers.Hub.IsEmpty() { // No request will be checked for news of servers, but the history may tell of some.
		s.remind(s.servers.Offer.Announce(conversation.Messages)...)
	}
	s.recallFiles(conversation)
	if s.isLead() {
		s.review(conversation.Messages)
	}
}

// recallFiles counts the files that a conversation has seen as read.
func (s *Session) recallFiles(conversation *transcript.Conversation) {
	calls := map[string]Block{}
	for _, m := range conversation.Messages {
		for _, b := range m.Blocks {
			if b.Kind == message.KindCall {
				calls[b.CallID] = b
			} else if b.Kind == message.KindResult && !b.IsError {
				s.files.Recall(calls[b.CallID], conversation.Dir, conversation.Answered[b.CallID])
			}
		}
	}
}

// review shows the user's conversation to a new classifier, and to the checkpoints.
func (s *Session) review(history []*message.Message) {
	s.classifierConfig.Instructions = s.briefing.Text()
	s.classifier = classifier.New(s.classifierConfig)
	s.gate.Classifier = s.classifier
	var lastPrompt string
	for _, m := range history {
		if len(m.Said) > 0 && m.Origin != message.Summary {
			lastPrompt = m.ID()
		}
		for _, said := range m.Said {
			s.classifier.Observe(UserMessage{Blocks: []Block{message.Text(said)}})
		}
		for _, b := range m.Blocks {
			if b.Kind == message.KindCall {
				s.classifier.Observe(BlockEnded{Block: b})
			}
		}
	}
	s.changes.Restore(lastPrompt)
}

func (s *Session) folders() []string {
	return append([]string{s.workspace.Top()}, s.gate.Policy().Added...)
}

func (s *Session) openCheckpoints(_ context.Context, loaded *setup.Setup) error {
	s.changes = &changes.Tracker{Root: loaded.Root, Session: s.open,
		Writes: func(e effect.Effect) []string { return s.gate.Policy().Writes(e) },
		Notice: s.out.Notice}
	if !s.options.NoTranscript && (loaded.Settings.Bool(settings.Checkpoints, true) || loaded.Env.IsSet("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING")) {
		s.changes.Store = s.checkpoints(s.record.ID)
		s.cleanups = append(s.cleanups, s.changes.Store.Close)
	}
	return nil
}

func (s *Session) openRecord(ctx context.Context, loaded *setup.Setup) error {
	o := &s.options
	s.cleanups = append(s.cleanups, s.record.Release)
	return s.record.Open(ctx, loaded, record.Choice{SessionID: o.SessionID, Resume: o.Resume, ResumeAt: o.ResumeAt, ResumeDrops: o.ResumeDrops,
		Continue: o.Continue, Fork: o.Fork, NoTranscript: o.NoTranscript})
}

// openTranscript freezes the prefix, and begins or goes on with the file.
func (s *Session) openTranscript(ctx context.Context, env prompt.Environment) error {
	conversation := s.record.Conversation
	prefix := s.openingPrefix(env)
	s.prefix, s.agent.System = prefix, prefix.System
	if prefix.Replacement == nil && !slices.ContainsFunc(prefix.System, func(part string) bool { return strings.HasPrefix(part, prompt.Heading) }) {
		s.apart = env.Describe()
	}
	session := transcript.Session{Entrypoint: entrypoint(s.setup.Now().Env), Place: s.whereabouts, AgentID: s.agentID(),
		Name: strings.TrimSpace(s.options.Name), NoCheckpoints: s.changes.Store == nil}
	if old := conversation.Prefix; old == nil || conversation.Altered || old.Tools != prefix.Tools || old.Agent != prefix.Agent || !slices.Equal(old.System, prefix.System) {
		// Thinking is signed for all that came before it, so none of it is valid any more.
		conversation.SetAside(message.KindThinking)
		session.Prefix = prefix
		defer s.agent.Shaper.PrefixChanged("the system prompt, the tools or the history differ from the stored session's")
	}
	s.agent.Shaper.Windows = conversation.Windows
	s.adopt(conversation)
	if len(conversation.Messages) > 0 && s.isLead() {
		s.remind(message.Reminder(env.Resumed()))
	}
	s.record.Conversation = nil
	checkpoints := s.checkpoints
	if s.changes.Store == nil {
		checkpoints = nil
	}
	if err := s.record.Begin(ctx, session, checkpoints); err != nil {
		return err
	}
	s.recordWorktree()
	return s.record.GoOn()
}

func (s *Session) checkpoints(sessionID string) *checkpoint.Store {
	return s.setup.Now().Checkpoints(sessionID, s.folders)
}

// readLog is called with the turn held.
func (s *Session) readLog(use func(*transcript.Log) error) error {
	if s.open.Err() != nil {
		return errClosed
	}
	return s.record.ReadLog(use)
}
