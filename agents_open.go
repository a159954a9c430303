package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/transcript"
)

// openChild returns a subagent's session. It has a conversation, a shell and a
// gate of its own, and shares all that is costly or that binds it with its caller.
func (s *Session) openChild(ctx context.Context, a *assignment) (*Session, error) {
	c := &Session{
		options: s.childOptions(a.Type == subagent.Fork), crew: s.crew, assignment: a,
		setup: s.setup, plugins: s.plugins, changes: s.changes, languages: s.languages,
		catalog: s.catalog, classifier: s.classifier, models: s.models,
	}
	c.open, c.close = context.WithCancel(context.Background())
	c.record = s.record.ForAgent(transcript.Sidechain(s.crew.lead.record.Path, a.ID), c.out.Notice)
	models, reasoning, limits := s.tuned()
	c.agent = &agent.Agent{Inbox: (*inbox)(c), Ledger: s.agent.Ledger, CallIDs: s.agent.CallIDs, Models: models, Limits: limits, Reasoning: reasoning, Repairs: s.agent.Repairs}
	c.clock = s.clock.ForAgent()
	c.agent.Permit = c.clock.Permit
	c.agent.Reasoning.TaskBudget = 0
	c.agent.Limits.CountsOn, c.agent.Limits.OwnTurns = true, a.definition.MaxTurns
	c.agent.Reasoning.Effort = cmp.Or(a.Effort, a.definition.Effort, reasoning.Effort)
	c.workspace = c.newWorkspace(s.workspace.Root)
	for _, step := range []func(context.Context, *setup.Setup) error{
		c.inheritModel,
		c.inheritGate,
		c.inheritHooks,
		c.isolate,
		c.openSkills,
		c.openBriefing,
		c.inheritServers,
		c.openTools,
		c.openShaper,
		c.openSidechain,
		c.handOver,
		c.takeSeat,
	} {
		if err := step(ctx, s.setup.Now()); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	c.Notices() // The user has heard them from the session itself.
	c.publish()
	return c, nil
}

// childOptions keeps what decides a subagent's tools and context.
func (s *Session) childOptions(isFork bool) Options {
	o := s.options
	o.SystemPrompt, o.AppendSystemPrompt, o.AskUser, o.Fork, o.Name = nil, "", false, false, ""
	if o.Logger, o.PermissionTool = nil, ""; !isFork { // The session logs its agents' events, and has their questions.
		o.OutputSchema = nil
	}
	return o
}

// isLead reports whether the session is the user's own, rather than a subagent's.
func (s *Session) isLead() bool { return s.assignment == nil }

// isDelegate reports whether the session works for another, in that one's process or in its own.
func (s *Session) isDelegate() bool { return !s.isLead() || s.team.worker != nil }

func (s *Session) isFork() bool { return !s.isLead() && s.assignment.Type == subagent.Fork }

func (s *Session) agentID() string {
	if s.isLead() {
		return ""
	}
	return s.assignment.ID
}

func (s *Session) depth() int {
	if s.isLead() {
		return 0
	}
	return s.assignment.Depth
}

func (s *Session) inheritModel(ctx context.Context, _ *setup.Setup) error {
	a := s.assignment
	if a.forHook != nil {
		s.agent.Models, s.agent.Reasoning = []*provider.Model{a.forHook}, provider.Reasoning{Effort: "low"}
		return nil
	}
	if a.Model == s.agent.Models[0].Name {
		return nil
	}
	model, err := s.models.Shared(ctx, a.Model)
	s.agent.Models[0] = model
	return err
}

func (s *Session) inheritGate(context.Context, *setup.Setup) error {
	a := s.assignment
	terms := permission.Terms{Name: a.report.Started.Name, ID: a.ID, Mode: permission.Mode(a.definition.Mode), NoGrants: a.definition.Tools != nil, Bubbles: a.team != nil}
	terms.Narrowed, _ = permission.ParseMode(a.Mode)                // The tool has checked it, and none narrows nothing.
	terms.MemoryDir, _ = s.setup.Now().AgentMemoryDir(a.definition) // The error is told when its prompt is made.
	s.gate = a.caller.gate.Child(terms)
	s.agent.Gate = s.gate
	if mode := s.gate.Policy().Mode; terms.Narrowed != "" && terms.Narrowed != mode {
		a.report.Notes = append(a.report.Notes, fmt.Sprintf("Its mode is %s, since an agent cannot have more rights than you.", mode))
	}
	s.sandbox = a.caller.sandbox.Under(s.policy)
	if s.workspace.Move(s.gate.Policy().WorkDir()); s.workspace.Contains(a.Dir) {
		s.workspace.SetDir(a.Dir)
	}
	return nil
}

func (s *Session) inheritHooks(_ context.Context, loaded *setup.Setup) error {
	a, lead := s.assignment, s.crew.lead
	host := s.hookHost(loaded)
	host.Transcript, host.HasUser, host.Amend, host.Emit = lead.record.Path, lead.options.AskUser, s.setup.Amend, s.out.Tell
	host.Notice = lead.out.Notice
	if s.isForHook() {
		s.withoutHooks(host)
		return nil
	}
	own := extension.Definition{Origin: a.origin(), JSON: a.definition.Hooks}
	var problems []extension.Problem
	s.hooks, problems = a.caller.hooks.Child(host, hook.Agent{ID: a.ID, Type: a.Type, Transcript: s.record.Path, Hooks: own})
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	for _, problem := range problems {
		lead.out.Notice(problem.Error() + ".")
	}
	return nil
}

func (m *member) origin() extension.Origin {
	return extension.Origin{Scope: m.definition.Scope, Path: m.definition.Path}
}

// openSidechain gives the agent its system prompt and the conversation so far, and begins or goes on with its transcript.
func (s *Session) openSidechain(ctx context.Context, loaded *setup.Setup) error {
	a := s.assignment
	if a.resumed {
		if err := s.record.ResumeAgent(); err != nil {
			return err
		}
	}
	if a.conversation != nil {
		s.record.Conversation = a.conversation
	}
	env := s.environment(loaded, git.Status{})
	if env.Dir = s.workspace.Dir(); s.record.Conversation.Prefix == nil {
		own, err := s.promptOf(a.definition)
		if err != nil {
			return err
		}
		standing := subagent.Standing
		if s.isForHook() {
			standing = subagent.Care
		}
		_, memory := s.agentMemory(a.definition)
		system := slices.DeleteFunc([]string{own, standing, memory, env.Describe()}, func(part string) bool { return strings.TrimSpace(part) == "" })
		s.record.Conversation.Prefix, s.record.Conversation.Altered = &transcript.Prefix{System: system}, true
	}
	if err := s.openTranscript(ctx, env); err != nil {
		return err
	}
	if s.isFork() && !a.resumed {
		s.reminders = append(s.reminders, message.Reminder(subagent.ForkStanding))
		if dir := s.workspace.Dir(); dir != a.caller.workspace.Dir() {
			s.reminders = append(s.reminders, message.Reminder("Your working folder is "+dir+". Work there, whatever paths came before."))
		}
	}
	return nil
}

// copyOfConversation returns what a fork starts from: all that the request held which led to the call.
func (s *Session) copyOfConversation() *transcript.Conversation {
	return s.conversationOf(s.agent.Asked())
}

func (s *Session) conversationOf(history []*message.Message) *transcript.Conversation {
	prefix := *s.prefix
	prefix.Agent = "" // A copy has the main agent's prompt, but is not that agent.
	return &transcript.Conversation{Messages: history, Prefix: &prefix, Mode: string(s.toldMode), Dir: s.workspace.Dir()}
}
