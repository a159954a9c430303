package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/prompt"
	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/core/teamwork"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// Open starts a session. It sends nothing to the model, and ctx bounds only
// the opening. SessionStart hooks run on after it, and the first turn waits for
// them. The caller must close the session.
func Open(ctx context.Context, options Options) (*Session, error) {
	if line := link.From(ctx); line != nil {
		return openWorker(ctx, line)
	}
	return open(ctx, options, nil)
}

func open(ctx context.Context, options Options, asWorker *worker) (*Session, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	flags := options.flags()
	if asWorker != nil { // They come whole, so that no restriction among them can be left behind.
		asWorker.Flags.Env = flags.Env
		flags = asWorker.Flags
	}
	loaded, err := setup.Load(flags)
	if err != nil {
		return nil, err
	}
	// git is the slowest part of opening, so it runs beside the rest.
	status := make(chan git.Status, 1)
	go func() { status <- gitStatus(ctx, loaded, options, loaded.Repo, loaded.Root) }()

	s := &Session{options: options, setup: live.New(loaded)}
	s.record = &record.Record{Notice: s.out.Notice}
	for _, text := range loaded.Notices() {
		s.out.Notice(text)
	}
	s.crew, s.team.worker = &crew{lead: s}, asWorker
	s.open, s.close = context.WithCancel(context.Background())
	s.onClose(loaded.CloseIdleConnections)
	s.agent = &agent.Agent{Inbox: (*inbox)(s), Ledger: &agent.Ledger{}, CallIDs: &agent.CallIDs{}}
	s.agent.Verify, s.agent.Repairs = s.verify, s.repairsCalls
	if options.Steer != nil {
		s.agent.Steer = s.steer
	}
	s.published.status.BudgetUSD = options.MaxBudgetUSD
	s.workspace = s.newWorkspace(loaded.Root)
	for _, step := range []func(context.Context, *setup.Setup) error{
		s.openRecord,
		s.takeOrders,
		s.openPlugins,
		s.openSandbox,
		s.openGate,
		s.openCatalog,
		s.openRole,
		s.openModels,
		s.openHooks,
		s.openSkills,
		s.chooseModels,
		s.openBriefing,
		s.openClassifier,
		s.openCheckpoints,
		s.openPlace,
		s.openServers,
		s.openLanguages,
		s.openClock,
		s.openTools,
		s.openShaper,
	} {
		if err = step(ctx, loaded); err != nil {
			break
		}
	}
	gitState := <-status
	if err == nil && s.place.InWorktree() {
		gitState = gitStatus(ctx, loaded, options, s.place.Repo(), s.workspace.Top())
	}
	if box := serve.Asked(ctx); box != nil && err == nil {
		s.lendTools(box)
		return s, nil
	}
	if err == nil {
		err = s.openTranscript(ctx, s.environment(loaded, gitState))
	}
	if err == nil {
		err = s.openTeam(loaded)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if link := remote.Linked(ctx); link != nil {
		s.followHome(link)
	}
	s.publish()
	s.startHooks()
	return s, nil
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

func gitStatus(ctx context.Context, loaded *setup.Setup, options Options, repo *git.Repo, dir string) git.Status {
	if repo == nil || options.Bare || options.SystemPrompt != nil || repo.RunsCommands() && !loaded.Trusted() {
		return git.Status{}
	}
	return git.ReadStatus(ctx, dir, loaded.ChildEnv())
}

// openModels comes before the hooks, which may ask one, and connects to none yet.
func (s *Session) openModels(ctx context.Context, _ *setup.Setup) error {
	o := &s.options
	s.models = &models.Source{Host: models.Host{Setup: s.setup.Now, Life: s.open, Main: s.mainModel, BudgetUSD: s.published.budget, Notice: s.out.Notice,
		Custom: o.CustomModel.model(), Local: llama.From(ctx), Progress: o.Progress, Betas: o.Betas}}
	if o.Replaces != nil { // A model that is loaded stays so.
		s.models.Local = o.Replaces.models.Local
	}
	s.onClose(s.models.Local.Hold())
	return nil
}

func (s *Session) chooseModels(ctx context.Context, loaded *setup.Setup) (err error) {
	if serve.Asked(ctx) != nil {
		s.agent.Models, s.models.Main = []*provider.Model{{Name: models.Unasked}}, nil
		return nil
	} else if link := remote.Linked(ctx); link != nil {
		s.agent.Models = link.Models()
		return nil
	}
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

func (s *Session) environment(loaded *setup.Setup, status git.Status) prompt.Environment {
	env := prompt.Environment{Dir: s.workspace.Top(), AddedDirs: s.gate.Policy().Added, Date: time.Now(), Repo: s.place.Repo(), Status: status, Notes: s.sandbox.Notes()}
	env.NoCoding, env.Lean, env.Apart = !s.style.KeepsCoding, s.builtIn.lean, s.options.SharedPrompt
	if worker := s.place.Worker(); worker != nil {
		env.AddedDirs, env.Platform = nil, worker.Platform
	} else if !s.options.Bare {
		env.Project = prompt.Project(s.workspace.Dir(), s.workspace.Hides)
	}
	if env.Lean && !s.options.Bare {
		env.Project = append(env.Project, prompt.Files(s.workspace.Dir(), s.workspace.Hides))
	}
	if s.team.coordinates {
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
