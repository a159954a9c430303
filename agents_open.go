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
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
)

// openChild returns a subagent's session. It has a conversation, a shell and a
// gate of its own, and shares all that is costly or that binds it with its caller.
func (s *Session) openChild(ctx context.Context, a *assignment) (*Session, error) {
	c := &Session{
		id: s.id, path: transcript.Sidechain(s.crew.lead.path, a.ID), outputDir: s.outputDir, options: s.childOptions(a.Type == subagent.Fork), crew: s.crew, assignment: a,
		setup: s.setup, amended: s.amended, plugins: s.plugins, sandbox: s.sandbox, canConfine: s.canConfine, changes: s.changes, languages: s.languages,
		catalog: s.catalog, classifier: s.classifier, smallModel: s.smallModel,
	}
	c.open, c.close = context.WithCancel(context.Background())
	models, reasoning, limits := s.tuned()
	c.agent = &agent.Agent{Inbox: (*inbox)(c), Ledger: s.agent.Ledger, CallIDs: s.agent.CallIDs, Models: models, Limits: limits, Reasoning: reasoning, Repairs: s.agent.Repairs}
	c.clock.Scheduler, c.agent.Permit = s.clock.Scheduler, c.permit
	c.clock.unattended.Store(s.clock.unattended.Load())
	c.agent.Reasoning.TaskBudget = 0
	c.agent.Limits.CountsOn, c.agent.Limits.OwnTurns = true, a.definition.MaxTurns
	c.agent.Reasoning.Effort = cmp.Or(a.Effort, a.definition.Effort, reasoning.Effort)
	c.workspace = c.newWorkspace(s.workspace.Root)
	for _, step := range []func(context.Context, *setup.Setup, Options) error{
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
		c.openWorker,
		c.takeSeat,
	} {
		if err := step(ctx, s.setup.Load(), c.options); err != nil {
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

// agentModel chooses a subagent's model. A model's word cannot send the work to
// another provider, and Anthropic's names mean nothing in a session on one.
func (s *Session) agentModel(ctx context.Context, definition *subagent.Definition, asked string) (*provider.Model, error) {
	models, _, _ := s.tuned()
	own, loaded := models[0], s.setup.Load()
	if definition.Name == subagent.Fork { // Another could not use the cache.
		return own, nil
	}
	if prefix, _, hasProvider := strings.Cut(asked, "/"); hasProvider && !strings.HasPrefix(own.Name, prefix+"/") {
		return nil, fmt.Errorf("a call cannot choose another provider than the session's, as %.80q does: leave the model out", asked)
	}
	usable := func(name string) string {
		if name == "inherit" {
			return name
		}
		return setup.Beside(own.Name, name)
	}
	name := cmp.Or(loaded.Env.Get("CLAUDE_CODE_SUBAGENT_MODEL"), usable(asked), usable(definition.Model), loaded.Settings.Text(settings.SubagentModel))
	if name == "" || name == "inherit" {
		return own, nil
	}
	return s.crew.model(ctx, name)
}

// model connects once to each, so that agents share its connections.
func (c *crew) model(ctx context.Context, name string) (*provider.Model, error) {
	c.mu.Lock()
	model := c.models[name]
	c.mu.Unlock()
	if model != nil {
		return model, c.lead.checkPriced(model, c.lead.published.budget())
	}
	model, err := c.lead.connect(ctx, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.models == nil {
		c.models = map[string]*provider.Model{}
	}
	c.models[name], c.models[model.Name] = model, model
	return model, nil
}

func (s *Session) inheritModel(ctx context.Context, _ *setup.Setup, _ Options) error {
	a := s.assignment
	if a.forHook != nil {
		s.agent.Models, s.agent.Reasoning = []*provider.Model{a.forHook}, provider.Reasoning{Effort: "low"}
		return nil
	}
	if a.Model == s.agent.Models[0].Name {
		return nil
	}
	model, err := s.crew.model(ctx, a.Model)
	s.agent.Models[0] = model
	return err
}

func (s *Session) inheritGate(context.Context, *setup.Setup, Options) error {
	a := s.assignment
	terms := permission.Terms{Name: a.report.Started.Name, ID: a.ID, Mode: permission.Mode(a.definition.Mode), NoGrants: a.definition.Tools != nil, Bubbles: a.team != nil}
	terms.Narrowed, _ = permission.ParseMode(a.Mode)                 // The tool has checked it, and none narrows nothing.
	terms.MemoryDir, _ = s.setup.Load().AgentMemoryDir(a.definition) // The error is told when its prompt is made.
	s.gate = a.caller.gate.Child(terms)
	s.agent.Gate = s.gate
	if mode := s.gate.Policy().Mode; terms.Narrowed != "" && terms.Narrowed != mode {
		a.report.Notes = append(a.report.Notes, fmt.Sprintf("Its mode is %s, since an agent cannot have more rights than you.", mode))
	}
	if s.inheritPlace(); s.workspace.Contains(a.Dir) {
		s.workspace.SetDir(a.Dir)
	}
	return nil
}

func (s *Session) inheritHooks(_ context.Context, loaded *setup.Setup, _ Options) error {
	a, lead := s.assignment, s.crew.lead
	host := s.hookHost(loaded)
	host.Transcript, host.HasUser, host.Amend, host.Emit = lead.path, lead.options.AskUser, lead.amendPermissions, s.tell
	host.Model, host.Notice = lead.hookModel, lead.notice
	if s.isForHook() {
		s.withoutHooks(host)
		return nil
	}
	own := extension.Definition{Origin: a.origin(), JSON: a.definition.Hooks}
	var problems []extension.Problem
	s.hooks, problems = a.caller.hooks.Child(host, hook.Agent{ID: a.ID, Type: a.Type, Transcript: s.path, Hooks: own})
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	for _, problem := range problems {
		lead.notice(problem.Error() + ".")
	}
	return nil
}

func (m *member) origin() extension.Origin {
	return extension.Origin{Scope: m.definition.Scope, Path: m.definition.Path}
}

// isolate moves the agent to the place that its isolation asks for. What is to be
// wound up goes among the cleanups, and what the caller should know among the report's notes.
func (s *Session) isolate(ctx context.Context, loaded *setup.Setup, _ Options) error {
	switch kind := s.assignment.Isolation; kind {
	case "":
		return nil
	case "worktree":
		if loaded.Flags.Restricted && s.gate.Policy().DeniesTool("EnterWorktree") { // To make one runs git's hooks and filters.
			return errors.New("--restricted allows no worktree, unless --tools names EnterWorktree")
		}
		return s.isolateInWorktree(ctx)
	case "remote":
		return s.isolateRemotely(ctx, loaded)
	default:
		return fmt.Errorf("there is no isolation %.40q", kind)
	}
}

// inheritServers shares the session's MCP servers, and starts those that only this agent has.
func (s *Session) inheritServers(ctx context.Context, loaded *setup.Setup, _ Options) error {
	a, lead := s.assignment, s.crew.lead
	s.servers = servers{hub: a.caller.servers.hub, offer: a.caller.servers.hub.NewOffer()}
	if s.isFork() {
		s.servers.offer = a.caller.servers.offer.Clone()
	}
	for _, name := range a.definition.Servers {
		if !slices.ContainsFunc(s.servers.hub.Statuses(), func(status mcp.Status) bool { return status.Server.Name == name && status.State == mcp.Connected }) {
			lead.notice(fmt.Sprintf("The agent %s starts without the MCP server %.80q, which is not connected.", a.Type, name))
		}
	}
	if a.definition.OwnServers == nil {
		return nil
	}
	entries, problems := loaded.AgentServers(extension.Definition{Origin: a.origin(), JSON: a.definition.OwnServers})
	host, err := s.serverHost(loaded)
	if err != nil {
		return err
	}
	hub := mcp.Start(host, entries, nil)
	s.cleanups = append(s.cleanups, func() error { hub.Close(); return nil })
	hub.Wait(ctx)
	offer := hub.NewOffer()
	offer.Update(ctx, mcp.Terms{})
	// To define a server is to name its tools.
	s.servers.private = slices.DeleteFunc(offer.Tools(), func(t tool.Tool) bool { return a.definition.Forbids(t) || !a.caller.passesOn(t) })
	for _, status := range hub.Statuses() {
		if status.Err != nil {
			problems = append(problems, extension.Problem{Path: status.Server.Name, Err: status.Err})
		}
	}
	for _, problem := range problems {
		lead.notice(fmt.Sprintf("The agent %s starts without an MCP server of its own: %v.", a.Type, problem))
	}
	return context.Cause(ctx)
}

// openSidechain gives the agent its system prompt and the conversation so far, and begins or goes on with its transcript.
func (s *Session) openSidechain(ctx context.Context, loaded *setup.Setup, options Options) error {
	a := s.assignment
	s.stored.conversation = &transcript.Conversation{}
	if a.resumed && !options.NoTranscript {
		if err := s.read(s.path, "", ""); err != nil {
			return err
		}
		s.stored.ID = s.id
	}
	if a.conversation != nil {
		s.stored.conversation = a.conversation
	}
	env := s.environment(loaded, git.Status{})
	if env.Dir = s.workspace.Dir(); s.stored.conversation.Prefix == nil {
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
		s.stored.conversation.Prefix, s.stored.conversation.Altered = &transcript.Prefix{System: system}, true
	}
	if err := s.openTranscript(ctx, env, options); err != nil {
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
