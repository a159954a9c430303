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
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/isolation"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/transcript"
)

// AgentTypes lists the kinds of subagent. It may be called from any goroutine.
func (s *Session) AgentTypes() (types []AgentType) {
	for _, d := range s.role.Catalog.Current().Definitions {
		types = append(types, AgentType{Name: d.Name, Description: d.Description, Model: d.Model})
	}
	return types
}

// agents returns the session as it starts agents.
func (s *Session) agents() *crew.Caller {
	return &crew.Caller{Crew: s.crew, ID: s.agentID(), Role: s.role, Workspace: s.workspace, Jobs: &s.jobs, TeamFor: s.team.For, Open: s.openChild,
		Conversation: func() *transcript.Conversation { return s.conversationOf(s.agent.Asked()) },
		Model: func(ctx context.Context, d *subagent.Definition, asked string) (*provider.Model, error) {
			own, _, _ := s.tuned()
			return s.models.ForAgent(ctx, own[0], d, asked)
		}}
}

// openChild opens a subagent's session. It has a conversation, a shell and a
// gate of its own, and shares all that is costly or that binds it with its caller.
func (s *Session) openChild(ctx context.Context, a *crew.Assignment) (*crew.Child, error) {
	if s.worker != nil {
		return nil, errors.New("a teammate in a process of its own starts no agents")
	}
	c := &Session{options: s.childOptions(a.Type == subagent.Fork), lead: s.lead, caller: s, assignment: a, clock: s.clock.ForAgent(),
		setup: s.setup, models: s.models, crew: s.crew, plugins: s.plugins, changes: s.changes, languages: s.languages, classifier: s.classifier}
	c.open, c.close = context.WithCancel(context.Background())
	c.record = s.record.ForAgent(transcript.Sidechain(s.lead.record.Path, a.ID), c.out.Notice)
	c.workspace, c.role = c.newWorkspace(s.workspace.Root), s.role.Below(a.Definition, c.policy)
	c.role.IsTeammate, c.role.IsForHook = a.Team != nil, a.ForHook != nil
	err := c.take(ctx,
		c.inheritAgent,
		c.inheritGate,
		c.inheritHooks,
		c.isolate,
		c.openSkills,
		c.openBriefing,
		c.inheritServers,
		c.openTeam,
		c.openTools,
		c.openShaper,
		c.openSidechain,
		c.handOver,
		c.takeSeat,
	)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.Notices() // The user has heard them from the session itself.
	c.publish()
	return &crew.Child{Gate: c.gate, Jobs: &c.jobs, Close: c.Close,
		Conversation: func() *transcript.Conversation { return c.conversationOf(c.agent.History()) },
		Work: func(ctx context.Context, relay func(Event)) (last TurnEnded) {
			for e := range c.stream(ctx, func(ctx context.Context, emit func(Event)) { last = c.work(ctx, emit) }) {
				relay(e)
			}
			return last
		}}, nil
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

func (s *Session) inheritAgent(ctx context.Context, _ *setup.Setup) (err error) {
	a, callers := s.assignment, s.caller.agent
	models, reasoning, limits := s.caller.tuned()
	limits.CountsOn, limits.OwnTurns = true, s.role.MaxTurns
	reasoning.TaskBudget, reasoning.Effort = 0, cmp.Or(a.Effort, s.role.Effort, reasoning.Effort)
	if a.ForHook != nil {
		models, reasoning = []*provider.Model{a.ForHook}, provider.Reasoning{Effort: "low"}
	} else if a.Model != models[0].Name {
		models[0], err = s.models.Shared(ctx, a.Model)
	}
	s.agent = &agent.Agent{Models: models, Reasoning: reasoning, Limits: limits, Inbox: (*inbox)(s), Permit: s.clock.Permit,
		Ledger: callers.Ledger, CallIDs: callers.CallIDs, Repairs: callers.Repairs}
	return err
}

func (s *Session) inheritGate(context.Context, *setup.Setup) error {
	a := s.assignment
	terms := permission.Terms{Name: a.Report.Started.Name, ID: a.ID, Mode: permission.Mode(a.Definition.Mode), NoGrants: a.Definition.Tools != nil, Bubbles: a.Team != nil}
	terms.Narrowed, _ = permission.ParseMode(a.Mode)                // The tool has checked it, and none narrows nothing.
	terms.MemoryDir, _ = s.setup.Now().AgentMemoryDir(a.Definition) // The error is told when its prompt is made.
	s.gate = s.caller.gate.Child(terms)
	s.agent.Gate = s.gate
	if mode := s.gate.Policy().Mode; terms.Narrowed != "" && terms.Narrowed != mode {
		a.Report.Notes = append(a.Report.Notes, fmt.Sprintf("Its mode is %s, since an agent cannot have more rights than you.", mode))
	}
	s.sandbox = s.caller.sandbox.Under(s.policy)
	if s.workspace.Move(s.gate.Policy().WorkDir()); s.workspace.Contains(a.Dir) {
		s.workspace.SetDir(a.Dir)
	}
	return nil
}

func (s *Session) inheritHooks(_ context.Context, loaded *setup.Setup) error {
	a, lead := s.assignment, s.lead
	host := s.hookHost(loaded)
	host.Transcript, host.HasUser, host.Amend, host.Emit = lead.record.Path, lead.options.AskUser, s.setup.Amend, s.out.Tell
	host.Notice = lead.out.Notice
	if s.role.IsForHook {
		s.hooks = hook.New(host) // It fires none, and may read the transcripts that its event names.
		s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
		s.gate.AddReadable(lead.record.Path, s.caller.record.Path)
		return nil
	}
	var problems []extension.Problem
	s.hooks, problems = s.caller.hooks.Child(host, hook.Agent{ID: a.ID, Type: a.Type, Transcript: s.record.Path, Hooks: s.role.OwnHooks()})
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	for _, problem := range problems {
		lead.out.Notice(problem.Error() + ".")
	}
	return nil
}

// isolate moves the agent to the place that its isolation asks for.
func (s *Session) isolate(ctx context.Context, _ *setup.Setup) error {
	a := s.assignment
	s.place = s.caller.place.ForAgent(s.placeHost())
	s.onClose(s.place.Close)
	isolated := isolation.Agent{Report: &a.Report, IsTeammate: a.Team != nil, CallersPolicy: s.caller.policy}
	switch a.Isolation {
	case "":
		return nil
	case "worktree":
		return s.place.IsolateInWorktree(ctx, isolated)
	case "remote":
		dir, err := s.place.IsolateRemotely(ctx, isolated)
		if err == nil {
			s.sandbox.LeaveBehind()
			// Hooks keep the old workspace, and so run here. What is read here is judged as the caller would have it.
			s.workspace = s.caller.newWorkspace(s.workspace.Root)
			s.workspace.Move(dir)
		}
		return err
	}
	return fmt.Errorf("there is no isolation %.40q", a.Isolation)
}

// inheritServers shares the session's MCP servers, and starts those that only this agent has.
func (s *Session) inheritServers(ctx context.Context, _ *setup.Setup) error {
	a := s.assignment
	s.servers = s.caller.servers.ForAgent(s.serversHost(), s.role.IsFork())
	s.onClose(s.servers.Close)
	return s.servers.Equip(ctx, a.Definition, s.caller.role.PassesOn, s.lead.out.Notice)
}

// openSidechain gives the agent its system prompt and the conversation so far, and begins or goes on with its transcript.
func (s *Session) openSidechain(ctx context.Context, loaded *setup.Setup) error {
	a := s.assignment
	if a.Resumed {
		if err := s.record.ResumeAgent(); err != nil {
			return err
		}
	}
	if a.Conversation != nil {
		s.record.Conversation = a.Conversation
	}
	env := s.environment(loaded, git.Status{})
	if env.Dir = s.workspace.Dir(); s.record.Conversation.Prefix == nil {
		own, err := s.role.Catalog.Prompt(a.Definition)
		if err != nil {
			return err
		}
		standing := subagent.Standing
		if s.role.IsForHook {
			standing = subagent.Care
		}
		_, memory := s.role.Catalog.Memory(a.Definition)
		system := slices.DeleteFunc([]string{own, standing, memory, env.Describe()}, func(part string) bool { return strings.TrimSpace(part) == "" })
		s.record.Conversation.Prefix, s.record.Conversation.Altered = &transcript.Prefix{System: system}, true
	}
	if err := s.openTranscript(ctx, env); err != nil {
		return err
	}
	if s.role.IsFork() && !a.Resumed {
		s.remind(message.Reminder(subagent.ForkStanding))
		if dir := s.workspace.Dir(); dir != s.caller.workspace.Dir() {
			s.remind(message.Reminder("Your working folder is " + dir + ". Work there, whatever paths came before."))
		}
	}
	return nil
}

func (s *Session) conversationOf(history []*message.Message) *transcript.Conversation {
	prefix := *s.prefix
	prefix.Agent = "" // A copy has the main agent's prompt, but is not that agent.
	return &transcript.Conversation{Messages: history, Prefix: &prefix, Mode: string(s.toldMode), Dir: s.workspace.Dir()}
}

func (s *Session) handOver(ctx context.Context, _ *setup.Setup) error {
	notes, err := s.place.HandOver(ctx, s.agent, s.role.OnlyReads(), s.briefing.Touched)
	s.remind(notes...)
	return err
}

// work is a subagent's side of an assignment. It goes on for as long as a job
// of its own, or its caller, has more to tell it.
func (s *Session) work(ctx context.Context, emit func(Event)) TurnEnded {
	if !s.servers.Hub.IsEmpty() {
		s.followServers(ctx)
	}
	s.hooks.StartAgent(ctx)
	if err := s.preloadSkills(ctx); err != nil {
		return TurnEnded{Err: err}
	}
	if a := s.assignment; a.Skill != nil && !a.Resumed {
		s.remind(s.skills.TakeUp(ctx, a.Skill)...)
	}
	s.unsent.prompt = []Block{message.Text(message.Defuse(s.assignment.Report.Started.Prompt))}
	if s.process != nil {
		return s.process.Attend(ctx, emit)
	} else if s.role.IsTeammate {
		return s.team.Serve(ctx, emit)
	}
	for {
		ended := s.runOnce(ctx, emit)
		if ended.Err != nil || !s.awaitJob(ctx, emit) && s.assignment.TakeNoMessages() {
			if ended.Err == nil {
				ended.Err = context.Cause(ctx)
			}
			return ended
		}
	}
}

// runOnce takes one turn, here or on the agent's worker.
func (s *Session) runOnce(ctx context.Context, emit func(Event)) TurnEnded {
	if s.place.Worker() != nil {
		return s.place.RunOnWorker(ctx, emit)
	}
	return s.agent.Run(ctx, nil, emit)
}
