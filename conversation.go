package rein

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/toolset"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool/plan"
)

// This file keeps what the model sees true to the session, through a resume, a rewind and a compaction.

func (s *Session) environment(loaded *setup.Setup, status git.Status) prompt.Environment {
	env := prompt.Environment{Dir: s.workspace.Top(), AddedDirs: s.gate.Policy().Added, Date: time.Now(), Repo: s.place.Repo(), Status: status, Notes: s.sandbox.Notes()}
	env.NoCoding, env.Lean, env.Apart = !s.skills.Style.KeepsCoding, s.builtIn.Lean, s.options.SharedPrompt
	if worker := s.place.Worker(); worker != nil {
		env.AddedDirs, env.Platform = nil, worker.Platform
	} else if !s.options.Bare {
		env.Project = prompt.Project(s.workspace.Dir(), s.workspace.Hides)
	}
	if env.Lean && !s.options.Bare {
		env.Project = append(env.Project, prompt.Files(s.workspace.Dir(), s.workspace.Hides))
	}
	if s.team.Coordinates {
		env.Notes = append(env.Notes, teamwork.Coordinating)
	}
	if language := loaded.Settings.Text(settings.Language); language != "" {
		env.Notes = append(env.Notes, fmt.Sprintf("Reply in this language: %.80s", language))
	}
	for _, work := range [][2]string{{"commit", "commit message"}, {"pr", "description of a pull request"}} {
		if text := attribution(loaded.Settings, work[0]); text != "" {
			env.Notes = append(env.Notes, fmt.Sprintf("End each %s that you write with this text: %.500q", work[1], text))
		}
	}
	return env
}

// attribution returns one text of that setting, from the highest scope that has it or turns all off with false.
func attribution(all *settings.Settings, field string) string {
	for _, e := range all.Entries(settings.Attribution) {
		if text := gjson.Get(e.Text(), field); text.Exists() || e.Text() == "false" {
			return strings.TrimSpace(text.Str)
		}
	}
	return ""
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
	if model := s.agent.Models[0]; model.WindowAdvice != "" && model.Window > 0 {
		delete(conversation.Windows, model.Name) // The server has just said what its window is now.
	}
	s.agent.Shaper.Windows = conversation.Windows
	s.adopt(conversation)
	if len(conversation.Messages) > 0 && s.isLead() {
		s.remind(message.Reminder(env.Resumed()))
		s.skills.RestoreHooks()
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

func (s *Session) whereabouts() (dir, branch string) {
	return s.workspace.Dir(), cmp.Or(s.place.Repo(), &git.Repo{}).Branch()
}

// recordWorktree tells the transcript where a resume must go on.
func (s *Session) recordWorktree() {
	if s.record.Writer != nil && s.place.HasMoved() && s.isLead() {
		s.record.Writer.SetWorktree(s.place.State())
	}
}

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
	s.toldMode, s.unsent.reminders = permission.Mode(conversation.Mode), s.briefing.Opening(conversation.Messages)
	s.unsent.reminders = slices.Concat(s.missingEnvironment(conversation.Messages), s.unsent.reminders, s.setup.Reminders(), s.place.Reminders())
	s.remind(s.skills.Adopt(conversation.Messages)...)
	s.skills.Style.TellAgain()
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

// readLog is called with the turn held.
func (s *Session) readLog(use func(*transcript.Log) error) error {
	if s.open.Err() != nil {
		return errClosed
	}
	return s.record.ReadLog(use)
}

// reannounce returns what a compaction has taken out of the model's view, but still holds.
func (s *Session) reannounce(history []*message.Message) []Block {
	var facts []string
	policy := s.gate.Policy()
	if s.toldMode = policy.Mode; policy.Mode == permission.Plan {
		facts = append(facts, s.planInstructions())
	}
	if text := plan.Read(policy.PlanFile); text != "" {
		facts = append(facts, "The plan, in "+policy.PlanFile+":\n"+text)
	}
	_ = s.tasks.Change(func(list *tasks.List) error { // It changes nothing.
		for _, task := range list.Tasks {
			if task.Status != tasks.Completed {
				facts = append(facts, fmt.Sprintf("Open task #%s [%s]: %.300s", task.ID, task.Status, task.Subject))
			}
		}
		return nil
	})
	jobs, _, _ := s.jobs.Status()
	for _, j := range jobs {
		facts = append(facts, fmt.Sprintf("The background job %s is running (%s), with its output in %s.", j.ID, j.Description, j.OutputFile))
	}
	if dir := s.workspace.Dir(); dir != s.workspace.Top() {
		facts = append(facts, "The shell's current folder is "+dir+".")
	}
	s.unsent.reminders = nil // Any that still wait are among the blocks below.
	blocks := slices.Concat(s.missingEnvironment(history), s.briefing.Opening(history), s.skills.Reannounce(history), s.servers.Offer.Announce(history), s.place.Reminders())
	if m := s.team.Member(); m != nil {
		blocks = append(blocks, m.Standing())
	}
	if facts != nil {
		blocks = append(blocks, message.Reminder(strings.Join(facts, "\n")))
	}
	return blocks
}

// afterCompaction fires PostCompact and SessionStart, and returns what they have for the model.
func (s *Session) afterCompaction(ctx context.Context, trigger, summary string) []Block {
	s.hooks.Fire(ctx, hook.Event{Name: "PostCompact", Target: trigger, Fields: map[string]any{"trigger": trigger, "compact_summary": summary}})
	if status := s.Status(); s.isLead() {
		s.takeStart(s.hooks.Start(ctx, "compact", status.Model, status.Name))
	}
	return s.hooks.Drain()
}
