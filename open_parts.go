package rein

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/extension/lsp"
	"github.com/rein/rein/internal/extension/mcp"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/command"
	"github.com/rein/rein/internal/session/confine"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/session/isolation"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/session/servers"
	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/session/unattended"
	"github.com/rein/rein/internal/session/verify"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/plan"
	"github.com/rein/rein/internal/tool/recall"
)

// This file has the steps of opening, in their order. Each hands a part what it needs of the others.

func (s *Session) openRecord(ctx context.Context, loaded *setup.Setup) error {
	o := &s.options
	s.cleanups = append(s.cleanups, s.record.Release)
	return s.record.Open(ctx, loaded, record.Choice{SessionID: o.SessionID, Resume: o.Resume, ResumeAt: o.ResumeAt, ResumeDrops: o.ResumeDrops,
		Continue: o.Continue, Fork: o.Fork, NoTranscript: o.NoTranscript})
}

// openPlugins comes before the steps that read their parts.
func (s *Session) openPlugins(_ context.Context, loaded *setup.Setup) error {
	plugins, problems := loaded.Plugins()
	s.plugins = plugins
	for _, problem := range problems {
		s.out.Notice(problem.Error() + ".")
	}
	return nil
}

// openSandbox runs before the gate exists, which only commands will need.
func (s *Session) openSandbox(context.Context, *setup.Setup) error {
	s.sandbox = confine.New(confine.Host{Setup: s.setup.Now, Policy: s.policy, AskHost: s.askHost, Out: &s.out})
	s.cleanups = append(s.cleanups, s.sandbox.Box.Close)
	return s.sandbox.Survey()
}

// askHost asks the user about a host that no list names. Between turns nobody can be asked.
func (s *Session) askHost(ctx context.Context, host string) (allowed bool) {
	if s.worker != nil {
		return s.worker.AskHost(ctx, host)
	} else if home := extra.Of(&s.options).Home; home != nil {
		return home.AskHost(ctx, host)
	}
	emit := s.out.Turn()
	return emit != nil && s.gate.AskHost(ctx, host, emit).Behavior == permission.Allow
}

func (s *Session) openGate(_ context.Context, loaded *setup.Setup) (err error) {
	o, planFile := &s.options, loaded.PlanFile(s.record.ID)
	around := permission.Surroundings{HasUser: o.AskUser, Approve: o.Approve, AllowBypass: o.AllowBypass, ReadPlan: func() string { return plan.Read(planFile) }}
	if o.PermissionTool != "" {
		around.Approve = func(ctx context.Context, q Question) Answer { return s.servers.AskTool(ctx, q) }
	}
	s.gate, err = s.setup.OpenGate(live.Terms{
		Mode: permission.Mode(s.role.Mode), PlanFile: planFile, MemoryDir: cmp.Or(s.role.MemoryDir, loaded.MemoryDir()),
		Readable: []string{s.record.OutputDir, s.record.EarlierOutputDir},
		Admit:    func(ctx context.Context, changed []settings.File) error { return s.hooks.AdmitSettings(ctx, changed) },
		Changed:  func(now *setup.Setup) { s.hooks.Configure(now.Hooks(s.plugins)) },
	}, around)
	s.agent.Gate = s.gate
	return err
}

//go:embed README.md docs/*.md
var manualPages embed.FS

// openCatalog starts to read the definitions, beside the steps that follow it.
func (s *Session) openCatalog(context.Context, *setup.Setup) (err error) {
	s.role.Catalog, err = roles.OpenCatalog(roles.Host{Setup: s.setup, Plugins: s.plugins, Hides: s.workspace.Hides, Notice: s.out.Notice, Manual: manualPages}, s.options.Agents)
	return err
}

// openRole comes after the gate, which guards the reading of definitions, and before all that uses it.
func (s *Session) openRole(ctx context.Context, loaded *setup.Setup) error {
	earlier := s.record.Conversation
	if err := s.role.Take(roles.Choice{Agent: s.options.Agent, HasMode: s.options.PermissionMode != "", Earlier: earlier}); err != nil || s.role.Name == "" {
		return err
	}
	if s.published.status.Agent = s.role.Name; len(earlier.Messages) == 0 {
		s.published.status.InitialPrompt = s.role.InitialPrompt
	}
	return s.openGate(ctx, loaded) // Again, with the agent's mode and memory.
}

// openModels comes before the hooks, which may ask one, and connects to none yet.
func (s *Session) openModels(context.Context, *setup.Setup) error {
	o := &s.options
	s.models = &models.Source{Host: models.Host{Setup: s.setup.Now, Life: s.open, Main: s.mainModel, BudgetUSD: s.published.budget, Notice: s.out.Notice,
		Custom: o.CustomModel.model(), Local: cmp.Or(extra.Of(o).Local, &llama.Servers{}), Progress: o.Progress, Betas: o.Betas}}
	if o.Replaces != nil { // A model that is loaded stays so.
		s.models.Local = o.Replaces.models.Local
	}
	s.onClose(s.models.Local.Hold())
	return nil
}

func (s *Session) openHooks(_ context.Context, loaded *setup.Setup) error {
	host := s.hookHost(loaded)
	if s.worker != nil {
		host.Refer = s.worker.ReferEvent
	}
	s.hooks = hook.New(host)
	s.onClose(s.hooks.Close)
	s.agent.Hooks, s.gate.Hooks = s.hooks, s.hooks
	s.hooks.Configure(loaded.Hooks(s.plugins))
	if s.role.Hooks != nil {
		for _, problem := range s.hooks.Add(s.role.OwnHooks(), "") {
			s.out.Notice(problem.Error() + ".")
		}
	}
	for _, h := range s.options.Hooks {
		if err := s.hooks.AddCallback(h.Event, h.Matcher, h.Timeout, h.Required, h.Run); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) hookHost(loaded *setup.Setup) hook.Host {
	return hook.Host{
		SessionID: s.record.ID, Transcript: s.record.Path, Root: loaded.Root, EnvDir: filepath.Join(string(loaded.Home), "session-env", s.record.ID),
		HasUser: s.options.AskUser, Jobs: &s.jobs, Dir: s.workspace.Dir, Env: s.childEnv, Effort: s.published.effort, Policy: s.gate.Policy,
		Refresh: func(ctx context.Context) { s.gate.Refresh(ctx, s.out.Tell) },
		Amend:   s.setup.Amend,
		Crons:   func() []map[string]any { return s.clock.ForHooks() },
		Model:   s.models.ForHook, Investigate: func(ctx context.Context, i hook.Inquiry) (string, error) { return s.agents().Investigate(ctx, i) }, MainAgent: s.role.MainAgent(),
		Book: s.bookSideRequest,
		Save: func(text string) (string, error) { return s.record.Save("h", ".txt", []byte(text)) },
		Emit: s.life.Holding(s.out.Tell), Notice: s.out.Notice,
	}
}

// openSkills starts to read the skills and commands, beside the steps that follow it.
func (s *Session) openSkills(context.Context, *setup.Setup) (err error) {
	host := skills.Host{Setup: s.setup, Plugins: s.plugins, SessionID: s.record.ID, Agent: s.agent, Gate: s.gate, Hooks: s.hooks, Workspace: s.workspace,
		Models: s.models, Role: s.role, Out: &s.out, Off: s.options.NoCommands, Only: s.options.Skills, Start: s.agents().StartSkill,
		IsLean: func() bool { return s.builtIn.Lean },
		Attach: func(ctx context.Context, prose string) []Block { return s.briefing.Attach(ctx, prose) }}
	var callers *skills.Kit
	if !s.isLead() {
		callers, host.IsRemote = s.caller.skills, s.place.Worker() != nil
	}
	s.skills, err = skills.Open(host, callers)
	return err
}

func (s *Session) chooseModels(ctx context.Context, loaded *setup.Setup) (err error) {
	o, a := &s.options, s.agent
	a.Models, err = s.models.Choose(ctx, models.Choice{Model: o.Model, Fallbacks: o.FallbackModels, Earlier: s.record.Conversation.Model, Agent: &s.role.Definition})
	if err != nil {
		return err
	}
	var reasoningErr, retriesErr, outputErr error
	a.Limits.MaxTurns, a.StandIn = o.MaxTurns, s.models.Planner(a, s.gate)
	a.Limits.Retries, retriesErr = loaded.Env.Int("CLAUDE_CODE_MAX_RETRIES", provider.DefaultRetries)
	a.Limits.OutputTokens, outputErr = loaded.Env.Int("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 0)
	a.Reasoning, reasoningErr = s.models.Reasoning(cmp.Or(o.Effort, s.role.Effort), o.ThinkingTokens)
	a.Reasoning.OmitThinking, a.Reasoning.TaskBudget = o.OmitThinking, o.TaskBudget
	return cmp.Or(retriesErr, outputErr, reasoningErr)
}

// openClassifier makes auto mode's judge. It listens in every mode, since the
// session may come to auto later.
func (s *Session) openClassifier(ctx context.Context, loaded *setup.Setup) error {
	model, follow := s.agent.Models[0], s.mainModel
	if name := loaded.Settings.Text(settings.AutoModel); name != "" {
		var err error
		if model, err = s.models.Connect(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", settings.AutoModel, err)
		}
		follow = nil
	}
	s.classifierConfig = classifier.Config{
		Model: model, Follow: follow, Book: s.bookSideRequest,
		Root: loaded.Root, Folders: s.gate.Policy().Added,
		Environment: loaded.Settings.List(settings.AutoEnvironment),
		Allow:       loaded.Settings.List(settings.AutoAllow),
		SoftDeny:    loaded.Settings.List(settings.AutoSoftDeny),
	}
	return nil
}

// openBriefing connects the instruction files, mentions and auto memory.
func (s *Session) openBriefing(_ context.Context, loaded *setup.Setup) error {
	skips := func(scope settings.Scope) bool {
		return loaded.Flags.Bare || loaded.InstructionScopes != nil && !slices.Contains(loaded.InstructionScopes, scope)
	}
	config := briefing.Config{
		Root: loaded.Root, TrustKey: loaded.TrustKey, Home: s.gate.Policy().Home, ConfigDir: string(loaded.Home), ManagedDir: loaded.Sources.ManagedDir,
		SkipUser: skips(settings.User), SkipProject: skips(settings.Project), SkipLocal: skips(settings.Local),
		Excludes: loaded.Settings.List(settings.InstructionExcludes), ManagedText: loaded.Settings.Text(settings.ManagedText),
		MemoryDir: s.gate.Policy().MemoryDir, Trusted: loaded.Trusted, Hides: s.workspace.Hides, Read: s.readMention, Dir: s.workspace.Dir,
		SmallModel: func(context.Context) (*provider.Model, error) { return s.models.Small() }, Book: s.bookSideRequest, Notice: s.out.Notice,
		Loaded: s.hooks.InstructionsLoaded,
	}
	if loaded.Env.IsSet("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD") && !loaded.Flags.Bare {
		config.AddedDirs = s.gate.Policy().Added
	}
	config.NoMemoryAccount = s.isLean()
	if s.isDelegate() { // The user's notes are the main conversation's to keep.
		config.MemoryDir, config.Loaded = "", nil
		if s.role.NoInstructions {
			config.SkipUser, config.SkipProject, config.SkipLocal, config.AddedDirs = true, true, true, nil
		}
	}
	s.briefing = briefing.New(config)
	s.onClose(s.briefing.Close)
	return nil
}

// readMention reads a file that a prompt names, if a Read of it would run
// unasked. A prompt may hold piped text, so a mention is not the user's approval.
func (s *Session) readMention(ctx context.Context, path string, offset, limit int) ([]Block, error) {
	fields := map[string]any{"file_path": path}
	if offset > 0 {
		fields["offset"] = offset
	}
	if limit > 0 {
		fields["limit"] = limit
	}
	input, _ := json.Marshal(fields) // Cannot fail.
	call, err := s.files.Read().Prepare(input)
	if err != nil {
		return nil, err
	}
	if d := s.gate.Policy().Decide(permission.Call{Tool: "Read", Input: input, Effect: call.Effect}); d.Behavior != permission.Allow {
		return nil, errors.New(d.Reason)
	}
	result := call.Run(ctx, "")
	if result.IsError {
		return nil, errors.New(message.TextOf(result.Content))
	}
	s.skills.Touched(call.Effect.Path)
	return result.Content, nil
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

func (s *Session) checkpoints(sessionID string) *checkpoint.Store {
	return s.setup.Now().Checkpoints(sessionID, s.folders)
}

// openPlace enters the worktree that the options or the stored session name.
func (s *Session) openPlace(ctx context.Context, _ *setup.Setup) error {
	s.place = isolation.New(s.placeHost())
	s.onClose(s.place.Close)
	start := isolation.Start{Name: s.options.Worktree, Earlier: s.record.Worktree, IsStored: s.record.From.ID != ""}
	if old := s.options.Replaces; old != nil {
		start.Replaces = old.place
	}
	return s.place.Begin(ctx, start)
}

func (s *Session) placeHost() isolation.Host {
	return isolation.Host{Setup: s.setup.Now, Gate: s.gate, Workspace: s.workspace, Hooks: s.hooks, Jobs: &s.jobs, Changes: s.changes, Life: s.open,
		Notice: s.lead.out.Notice, Moved: s.recordWorktree}
}

// openServers starts the MCP servers, and does not wait for them.
func (s *Session) openServers(context.Context, *setup.Setup) (err error) {
	if s.servers, err = servers.Open(s.serversHost(), s.plugins, &s.role.Definition, s.options.InProcessMCP); err != nil {
		return err
	}
	s.onClose(s.servers.Close)
	s.hooks.CallMCP, s.hooks.OwnerMCP = s.servers.Hub.Call, s.servers.Hub.Owner
	return nil
}

func (s *Session) serversHost() servers.Host {
	o := &s.options
	hub := mcp.Host{Post: s.jobs.Post, Fire: s.hooks.Fire, Dial: o.DialMCP, Elicit: o.Elicit, Show: s.showOutput,
		Save: func(extension string, data []byte) (string, error) { return s.record.Save("m", extension, data) }}
	if o.AskUser {
		hub.Ask = s.out.Ask
	}
	return servers.Host{Setup: s.setup.Now, Policy: s.policy, Env: s.childEnv, Out: &s.out, Hub: hub, HasPerson: o.hasPerson(), PermissionTool: o.PermissionTool}
}

// openLanguages starts no server: each waits for the first use of one of its files.
func (s *Session) openLanguages(_ context.Context, loaded *setup.Setup) error {
	defined := loaded.LanguageServers()
	for _, problem := range defined.Problems {
		s.out.Notice(problem.Error() + ".")
	}
	s.languages = command.Languages{Manager: lsp.New(s.workspace, defined.Usable, s.out.Notice), Defined: defined}
	s.onClose(s.languages.Close)
	return nil
}

func (s *Session) openClock(context.Context, *setup.Setup) (err error) {
	s.clock, err = unattended.Open(unattended.Host{Setup: s.setup.Now, Record: s.record, Gate: s.gate, Jobs: &s.jobs, Out: &s.out, Life: s.open,
		CacheLife: func() time.Duration { return s.mainModel().CacheLife }, TeamWorks: s.team.Awaited,
		Proactive: s.options.Proactive, HasGivenID: s.options.SessionID != "", IsTeammate: s.role.IsTeammate})
	if err == nil {
		s.agent.Permit, s.cleanups = s.clock.Permit, append(s.cleanups, s.clock.Close)
	}
	return err
}

func (s *Session) openShaper(_ context.Context, loaded *setup.Setup) error {
	on := func(key settings.Key) bool { return loaded.Settings.Bool(key, true) }
	maxWindow, err := loaded.Env.Int("CLAUDE_CODE_AUTO_COMPACT_WINDOW", loaded.Settings.Int(settings.AutoCompactWindow))
	config := compact.Config{
		On: map[string]bool{compact.Budget: on(settings.ShaperBudget), compact.Snip: on(settings.ShaperSnip), compact.Microcompact: on(settings.ShaperMicro),
			compact.Collapse: on(settings.ShaperCollapse), compact.AutoCompact: on(settings.AutoCompact) && !loaded.Env.IsSet("DISABLE_AUTO_COMPACT")},
		MaxWindow:  cmp.Or(max(s.options.MaxWindow, 0), maxWindow),
		CanRecall:  slices.Contains(s.agent.Tools.Names(), recall.Name),
		Save:       func(_, text string) (string, error) { return s.record.Save("r", ".txt", []byte(text)) },
		Reannounce: s.reannounce,
		Before:     s.hooks.BeforeCompaction,
		After:      s.afterCompaction,
	}
	if s.isLead() && loaded.MemoryDir() != "" && !s.options.NoTranscript {
		config.SaveNotes = s.briefing.SaveNotes
	}
	s.agent.Shaper.Config = config
	return err
}

func (s *Session) openChecks(context.Context, *setup.Setup) error {
	checker := &verify.Checker{Setup: s.setup.Now, Command: s.options.Verify, ByAgent: s.options.VerifyAgent, Agents: s.agents(), History: s.agent.History, Notice: s.out.Notice}
	checker.IsDue = func() bool {
		// A person who asks a question does not want the build mended. A team's report brings another turn, whose end is checked.
		return s.gate.Policy().Mode != permission.Plan && (!s.options.hasPerson() || s.changes.Changed()) && !s.team.Awaited()
	}
	checker.Run = func(ctx context.Context, command string, limit time.Duration) (tool.Result, error) {
		check, err := s.shell.Check(command, s.workspace.Top(), limit)
		if err != nil {
			return tool.Result{}, err
		}
		return s.changes.Run(ctx, "check_"+rand.Text(), check, &s.jobs, s.folders()), nil
	}
	s.agent.Verify = checker.Verify
	return nil
}
