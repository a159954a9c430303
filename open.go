package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/session/lean"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// Open starts a session. It sends nothing to the model, and ctx bounds only
// the opening. SessionStart hooks run on after it, and the first turn waits for
// them. The caller must close the session.
func Open(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options}
	switch more := extra.Of(&options); {
	case more.Lead != nil:
		return openTeammate(ctx, more.Lead)
	case more.Toolbox != nil:
		return s.openAs(ctx, s.toolbox(more.Toolbox))
	case more.Home != nil:
		return s.openAs(ctx, s.farEnd(more.Home))
	}
	return s.openAs(ctx, s.usual())
}

// A step opens one part of a session, given what that has started from.
type step func(context.Context, *setup.Setup) error

// A kind is what differs in opening the sessions that are no subagents. kinds.go has all but the usual one.
type kind struct {
	flags setup.Flags
	// Each of these has its place in [Session.openAs].
	record, role, models, last []step
	// begin follows them all, when the state of git is known.
	begin func(context.Context, git.Status) error
}

func (s *Session) usual() kind {
	return kind{
		flags:  s.options.flags(),
		record: []step{s.openRecord},
		role:   []step{s.openRole},
		models: []step{s.chooseModels, s.openClassifier},
		last:   []step{s.openChecks},
		begin: func(ctx context.Context, status git.Status) error {
			return s.begin(ctx, status, s.joinChosenTeam)
		},
	}
}

func (s *Session) openAs(ctx context.Context, k kind) (*Session, error) {
	if err := s.options.validate(); err != nil {
		return nil, err
	}
	loaded, err := setup.Load(k.flags)
	if err != nil {
		return nil, err
	}
	// git is the slowest part of opening, so it runs beside the rest.
	status := make(chan git.Status, 1)
	go func() { status <- s.gitStatus(ctx, loaded, loaded.Repo, loaded.Root) }()

	s.startFrom(loaded)
	err = s.take(ctx, slices.Concat(
		k.record,
		[]step{s.openPlugins, s.openSandbox, s.openGate, s.openCatalog},
		k.role,
		[]step{s.openModels, s.openHooks, s.openSkills},
		k.models,
		[]step{s.openBriefing, s.openCheckpoints, s.openPlace, s.openServers, s.openLanguages, s.openClock, s.openTeam, s.openTools, s.openShaper, s.openCommands},
		k.last,
	)...)
	gitState := <-status
	if err == nil && s.place.InWorktree() {
		gitState = s.gitStatus(ctx, loaded, s.place.Repo(), s.workspace.Top())
	}
	if err == nil {
		err = k.begin(ctx, gitState)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// startFrom makes the parts that cannot fail, and that the steps build on.
func (s *Session) startFrom(loaded *setup.Setup) {
	s.open, s.close = context.WithCancel(context.Background())
	s.lead, s.setup, s.record = s, live.New(loaded), &record.Record{Notice: s.out.Notice}
	s.onClose(loaded.CloseIdleConnections)
	for _, text := range loaded.Notices() {
		s.out.Notice(text)
	}
	s.workspace = s.newWorkspace(loaded.Root)
	s.role = &roles.Role{Policy: s.policy, IsTeammate: s.options.Teammate != ""}
	s.crew = &crew.Crew{Setup: s.setup.Now, Record: s.record, Out: &s.out}
	s.agent = &agent.Agent{Inbox: (*inbox)(s), Ledger: &agent.Ledger{}, CallIDs: &agent.CallIDs{},
		Repairs: func(model *provider.Model) bool { return lean.Repairs(s.setup.Now().Settings, model) }}
	if s.options.Steer != nil {
		s.agent.Steer = s.steer
	}
	s.published.status.BudgetUSD = s.options.MaxBudgetUSD
}

func (s *Session) take(ctx context.Context, steps ...step) error {
	loaded := s.setup.Now()
	for _, open := range steps {
		if err := open(ctx, loaded); err != nil {
			return err
		}
	}
	return nil
}

// begin opens the conversation, lets the session join whoever it works with, and starts the hooks.
func (s *Session) begin(ctx context.Context, status git.Status, join func() error) error {
	if err := s.openTranscript(ctx, s.environment(s.setup.Now(), status)); err != nil {
		return err
	}
	if err := join(); err != nil {
		return err
	}
	s.publish()
	s.startHooks()
	return nil
}

func (s *Session) newWorkspace(root string) *tool.Workspace {
	return &tool.Workspace{
		Root:     root,
		Env:      s.childEnv,
		Buffers:  s.options.Buffers,
		Contains: func(path string) bool { return s.gate.Policy().Contains(path) },
		Hides:    func(path string) bool { return s.gate.Policy().Hides(path) },
	}
}

func (s *Session) gitStatus(ctx context.Context, loaded *setup.Setup, repo *git.Repo, dir string) git.Status {
	if repo == nil || s.options.Bare || s.options.SystemPrompt != nil || repo.RunsCommands() && !loaded.Trusted() {
		return git.Status{}
	}
	return git.ReadStatus(ctx, dir, loaded.ChildEnv())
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
	return env
}

// childEnv returns the environment of the session's commands.
func (s *Session) childEnv() environ.Env {
	loaded := s.setup.Now()
	return s.withPluginPrograms(loaded.ChildEnv()).With("CLAUDE_CODE_SESSION_ID="+s.record.ID, "CLAUDE_CODE_ENTRYPOINT="+entrypoint(loaded.Env), "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
}

func entrypoint(env environ.Env) string { return cmp.Or(env.Get("CLAUDE_CODE_ENTRYPOINT"), "sdk-cli") }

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
