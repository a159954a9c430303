package rein

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/transcript"
)

// ErrNoSession is what [Open] wraps if no session matches [Options.Resume].
var ErrNoSession = setup.ErrNoSession

// stored is the session that this one goes on from. For a new session its
// summary is zero and its conversation empty.
type stored struct {
	transcript.Summary
	conversation *transcript.Conversation
	// leaf is the last record, and cut the one at which the caller wants to go on, if that is another.
	leaf, cut string
	outputDir string
	worktree  *transcript.Worktree
}

// openStored settles the session's id and files, and reads what it resumes. Nothing is written yet.
func (s *Session) openStored(ctx context.Context, loaded *setup.Setup, options Options) (err error) {
	s.stored.conversation = &transcript.Conversation{}
	if used, ok := transcript.Locate(loaded.Home, loaded.Root, strings.ToLower(options.SessionID)); options.SessionID != "" && ok {
		return fmt.Errorf("the session id %s is already in use: choose another, or pass it to --resume", used.ID)
	}
	if options.Continue {
		s.stored.Summary, _ = transcript.Latest(loaded.Home, loaded.Root)
	} else if options.Resume != "" {
		if s.stored.Summary, err = loaded.FindSession(options.Resume); err != nil {
			return err
		}
	}
	s.id = cmp.Or(strings.ToLower(options.SessionID), uuid.NewString())
	s.path = loaded.Home.Transcript(loaded.Root, s.id)
	if s.stored.ID != "" && !options.Fork {
		s.id, s.path = s.stored.ID, s.stored.Path
	}
	s.outputDir = home.ToolResults(s.path)
	if options.NoTranscript {
		temp := permission.RealDisk{}.Resolve(cmp.Or(loaded.Env.Get("TMPDIR"), os.TempDir()))
		s.outputDir = filepath.Join(temp, "rein-"+uuid.NewString())
		s.cleanups = append(s.cleanups, func() error { return os.RemoveAll(s.outputDir) })
	}
	if s.stored.ID == "" {
		if options.ResumeAt != "" {
			return fmt.Errorf("%w in this folder, so --resume-session-at names nothing", ErrNoSession)
		}
		if options.Continue {
			s.notice("No session has started in this folder, so this is a new one.")
		}
		return nil
	}
	s.stored.outputDir = home.ToolResults(s.stored.Path)
	if !options.Fork && !options.NoTranscript {
		if err := s.lock(ctx); err != nil {
			return err
		}
	}
	return s.read(s.stored.Path, options.ResumeAt, options.ResumeDrops)
}

func (s *Session) lock(ctx context.Context) error {
	unlock, err := setup.LockSession(ctx, transcript.Summary{ID: s.id, Path: s.path})
	if err == nil {
		s.cleanups = append(s.cleanups, unlock)
	}
	return err
}

// read takes the conversation from a transcript: the whole, or else what [transcript.Log.EndAt] leaves.
func (s *Session) read(path, endAt, onlyTurn string) error {
	log, err := transcript.Open(path)
	if err != nil {
		return fmt.Errorf("the session cannot be read: %w", err)
	}
	defer log.Close()
	if s.stored.leaf = log.Leaf(); endAt != "" {
		if err := log.EndAt(endAt, onlyTurn); err != nil {
			return err
		}
	}
	s.stored.conversation, s.stored.cut = log.Conversation(), log.Leaf()
	s.stored.worktree = log.Worktree()
	if damage := log.Damage(); damage != "" {
		s.notice(damage)
	}
	if s.stored.leaf == "" {
		s.notice(path + " holds no conversation, so this one starts afresh.")
	}
	if s.stored.conversation.Cut {
		s.notice("The conversation is longer than any model's window, so its start is not loaded. It stays in the transcript.")
	}
	return nil
}

// openTranscript freezes the prefix, and begins or goes on with the file.
func (s *Session) openTranscript(ctx context.Context, env prompt.Environment, options Options) error {
	conversation := s.stored.conversation
	prefix := s.openingPrefix(env, options)
	s.prefix, s.agent.System = prefix, prefix.System
	if prefix.Replacement == nil && !slices.ContainsFunc(prefix.System, func(part string) bool { return strings.HasPrefix(part, prompt.Heading) }) {
		s.apart = env.Describe()
	}
	session := transcript.Session{ID: s.id, Path: s.path, Entrypoint: entrypoint(s.setup.Load().Env), Place: s.place, AgentID: s.agentID(),
		Name: strings.TrimSpace(options.Name), Leaf: s.stored.leaf, Exists: s.stored.ID != "", NoCheckpoints: s.changes.Store == nil}
	if old := conversation.Prefix; old == nil || conversation.Altered || old.Tools != prefix.Tools || old.Agent != prefix.Agent || !slices.Equal(old.System, prefix.System) {
		// Thinking is signed for all that came before it, so none of it is valid any more.
		conversation.SetAside(message.KindThinking)
		session.Prefix = prefix
		defer s.agent.Shaper.PrefixChanged("the system prompt, the tools or the history differ from the stored session's")
	}
	s.agent.Shaper.Windows = conversation.Windows
	s.adopt(conversation)
	if len(conversation.Messages) > 0 && s.isLead() {
		s.reminders = append(s.reminders, message.Reminder(env.Resumed()))
	}
	s.stored.conversation = nil
	switch {
	case options.NoTranscript:
		return nil
	case !options.Fork:
		session.Name = cmp.Or(session.Name, s.stored.Name)
	case session.Exists:
		if err := s.fork(ctx); err != nil {
			return fmt.Errorf("the session cannot be forked: %w", err)
		}
	}
	s.transcript = transcript.NewWriter(session)
	if s.recordWorktree(); s.stored.cut != s.stored.leaf {
		return s.transcript.GoOnFrom(s.stored.cut)
	}
	return nil
}

// openingPrefix returns what every request starts with. A resumed session keeps its
// own, unless the caller asks for another system prompt.
func (s *Session) openingPrefix(env prompt.Environment, options Options) *transcript.Prefix {
	old := cmp.Or(s.stored.conversation.Prefix, &transcript.Prefix{})
	prefix := &transcript.Prefix{System: old.System, Tools: s.hashTools(),
		Replacement: cmp.Or(options.SystemPrompt, old.Replacement), Addition: cmp.Or(options.AppendSystemPrompt, old.Addition)}
	if prefix.Agent = s.role.Name; prefix.Agent != old.Agent {
		prefix.Replacement = options.SystemPrompt
	}
	if !s.servers.hub.IsEmpty() {
		prefix.Tools = old.Tools // They are not known yet: freezeTools compares them.
	}
	sameReplacement := prefix.Replacement == old.Replacement || old.Replacement != nil && prefix.Replacement != nil && *prefix.Replacement == *old.Replacement
	if s.stored.conversation.Prefix == nil || !sameReplacement || prefix.Addition != old.Addition || prefix.Agent != old.Agent {
		prefix.System = s.role.systemPrompt(env, prefix.Replacement, prefix.Addition)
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

func (s *Session) hashTools() string {
	hash := sha256.New()
	for _, spec := range s.agent.Tools.Specs() {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", spec.Name, spec.Description, spec.Schema)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// freezeTools completes the prefix of a session with MCP servers, before its first request.
func (s *Session) freezeTools(loaded []string) {
	names, prefix := s.agent.Tools.Names(), *s.prefix
	isLost := func(name string) bool { return !slices.Contains(names, name) }
	if prefix.Tools = s.hashTools(); prefix.Tools != s.prefix.Tools || slices.ContainsFunc(loaded, isLost) {
		s.changePrefix(&prefix, "the tools differ from the stored session's")
	}
}

// changePrefix records that the next request starts otherwise than the last, which voids all thinking so far.
func (s *Session) changePrefix(prefix *transcript.Prefix, cause string) {
	history, _ := message.SetAside(s.agent.History(), message.KindThinking)
	s.agent.Restore(history)
	s.agent.Shaper.PrefixChanged(cause)
	if s.prefix = prefix; s.transcript != nil {
		s.transcript.SetPrefix(prefix)
	}
}

// fork copies the stored session under the new id. Another rein may be writing
// the original, but the copy is only appended to, after the leaf that was read.
func (s *Session) fork(ctx context.Context) error {
	if err := transcript.Copy(s.stored.Path, s.path, s.id); err != nil {
		return err
	}
	if err := transcript.CopyAgents(s.stored.Path, s.path, s.id); err != nil {
		s.notice(fmt.Sprintf("Not every agent from before this fork can go on: %v.", err))
	}
	if err := s.lock(ctx); err != nil || s.changes.Store == nil {
		return err
	}
	original := s.setup.Load().Checkpoints(s.stored.ID, s.folders)
	forked, err := original.Fork(ctx, s.id)
	if err == nil {
		err = forked.Close()
	}
	if err := errors.Join(err, original.Close()); err != nil {
		s.notice(fmt.Sprintf("Files cannot be rewound to before this fork: %v.", err))
	}
	return nil
}

// adopt makes a conversation the session's own, with all that follows from it.
// No permission follows from it.
func (s *Session) adopt(conversation *transcript.Conversation) {
	s.agent.Restore(conversation.Messages)
	last := conversation.LastReply
	s.agent.Shaper.Restart(last.Model, last.Usage, last.At)
	s.agent.Shaper.Freed = conversation.Freed
	s.toldMode, s.reminders = permission.Mode(conversation.Mode), s.briefing.Opening(conversation.Messages)
	s.reminders = slices.Concat(s.missingEnvironment(conversation.Messages), s.reminders, s.amended.Load().reminders(), s.isolation.reminders())
	s.reminders, s.style.told = append(s.reminders, s.skills.Adopt(conversation.Messages)...), false
	s.gate.EndLoans()
	if s.servers.hub.IsEmpty() { // No request will be checked for news of servers, but the history may tell of some.
		s.reminders = append(s.reminders, s.servers.offer.Announce(conversation.Messages)...)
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

func (s *Session) openCheckpoints(_ context.Context, loaded *setup.Setup, options Options) error {
	s.changes = &changes.Tracker{Root: loaded.Root, Session: s.open,
		Writes: func(e effect.Effect) []string { return s.gate.Policy().Writes(e) },
		Notice: s.notice}
	if w := s.team.worker; w != nil {
		s.changes.Elsewhere = w.watched
	}
	if !options.NoTranscript && (loaded.Settings.Bool(settings.Checkpoints, true) || loaded.Env.IsSet("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING")) {
		s.changes.Store = loaded.Checkpoints(s.id, s.folders)
		s.cleanups = append(s.cleanups, s.changes.Store.Close)
	}
	return nil
}
