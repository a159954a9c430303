package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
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

	s := &Session{notices: loaded.Notices(), options: options, setup: &atomic.Pointer[setup.Setup]{}, amended: &atomic.Pointer[amendments]{}}
	s.crew, s.team.worker = &crew{lead: s}, asWorker
	s.open, s.close = context.WithCancel(context.Background())
	s.setup.Store(loaded)
	s.cleanups = append(s.cleanups, func() error { loaded.CloseIdleConnections(); return nil })
	s.agent = &agent.Agent{Inbox: (*inbox)(s), Ledger: &agent.Ledger{}, CallIDs: &agent.CallIDs{}}
	s.agent.Verify, s.agent.Repairs = s.verify, s.repairsCalls
	if options.Steer != nil {
		s.agent.Steer = s.steer
	}
	s.published.status.BudgetUSD = options.MaxBudgetUSD
	s.workspace = s.newWorkspace(loaded.Root)
	for _, step := range []func(context.Context, *setup.Setup, Options) error{
		s.openStored,
		s.takeOrders,
		s.openPlugins,
		s.openSandbox,
		s.openGate,
		s.openCatalog,
		s.openRole,
		s.openHooks,
		s.openSkills,
		s.openModels,
		s.openBriefing,
		s.openClassifier,
		s.openCheckpoints,
		s.openWorktree,
		s.openServers,
		s.openLanguages,
		s.openSchedule,
		s.openTools,
		s.openShaper,
	} {
		if err = step(ctx, loaded, options); err != nil {
			break
		}
	}
	gitState := <-status
	if s.isolation.tree.Load() != nil && err == nil {
		gitState = gitStatus(ctx, loaded, options, s.repo(), s.workspace.Top())
	}
	if box := serve.Asked(ctx); box != nil && err == nil {
		s.lendTools(box)
		return s, nil
	}
	if err == nil {
		err = s.openTranscript(ctx, s.environment(loaded, gitState), options)
	}
	if err == nil {
		err = s.openTeam(loaded, options)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if link := remote.Linked(ctx); link != nil {
		s.followHome(link)
	}
	s.canConfine = sync.OnceValue(func() bool {
		plan, _ := s.sandbox.box.Plan("", loaded.Root, false) // With an error, nothing runs at all.
		return plan.Confined
	})
	s.publish()
	s.startHooks(options)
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

func (s *Session) openModels(ctx context.Context, loaded *setup.Setup, options Options) error {
	if serve.Asked(ctx) != nil {
		s.agent.Models = []*provider.Model{{Name: "none"}} // It is never asked.
		return nil
	} else if link := remote.Linked(ctx); link != nil {
		s.agent.Models = link.Models()
		return nil
	}
	if s.launched = llama.From(ctx); options.Replaces != nil { // A model that is loaded stays so.
		s.launched = options.Replaces.launched
	}
	release := s.launched.Hold()
	s.cleanups = append(s.cleanups, func() error { release(); return nil })
	models, err := s.models()
	if err != nil {
		return err
	}
	options = s.role.tune(options)
	models.Earlier = s.stored.conversation.Model
	if s.agent.Models, err = s.chooseModels(ctx, models, options); err != nil {
		return err
	}
	if err := s.takeRoleModel(ctx, options); err != nil {
		return err
	}
	for _, text := range models.Notices {
		s.notice(text)
	}
	for _, model := range s.agent.Models {
		if err := s.checkPriced(model, options.MaxBudgetUSD); err != nil {
			return err
		}
	}
	var reasoningErr, retriesErr, outputErr error
	limits := agent.Limits{MaxTurns: options.MaxTurns}
	limits.Retries, retriesErr = loaded.Env.Int("CLAUDE_CODE_MAX_RETRIES", provider.DefaultRetries)
	limits.OutputTokens, outputErr = loaded.Env.Int("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 0)
	s.agent.Limits, s.agent.StandIn = limits, s.planner()
	s.agent.Reasoning, reasoningErr = options.reasoning(loaded, s.notice)
	return cmp.Or(retriesErr, outputErr, reasoningErr)
}

// models returns the means to connect, by the settings in force.
func (s *Session) models() (*setup.Models, error) {
	models, err := s.setup.Load().Models()
	if err == nil {
		models.Betas, models.Launched, models.Progress = s.options.Betas, s.crew.lead.launched, s.options.Progress
	}
	return models, err
}

// connect returns another model than the session's own.
func (s *Session) connect(ctx context.Context, name string) (*provider.Model, error) {
	models, err := s.models()
	if err != nil {
		return nil, err
	}
	model, err := s.connectModel(ctx, models, name)
	if err != nil {
		return nil, err
	}
	return model, s.checkPriced(model, s.published.budget())
}

func (s *Session) checkPriced(model *provider.Model, budgetUSD float64) error {
	if model.Price == nil && budgetUSD > 0 {
		place := s.setup.Load().CatalogueFile()
		if s.options.CustomModel.is(model.Name) {
			place = "CustomModel.Price"
		}
		return fmt.Errorf("--max-budget-usd cannot be kept, since the price of %s is unknown: give it one in %s, or use --max-turns", model.Name, place)
	}
	return nil
}

func (s *Session) environment(loaded *setup.Setup, status git.Status) prompt.Environment {
	env := prompt.Environment{Dir: s.workspace.Top(), AddedDirs: s.gate.Policy().Added, Date: time.Now(), Repo: s.repo(), Status: status, Notes: s.sandboxNotes()}
	env.NoCoding, env.Lean, env.Apart = !s.style.KeepsCoding, s.builtIn.lean, s.options.SharedPrompt
	if worker := s.isolation.worker; worker != nil {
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
	loaded := s.setup.Load()
	return s.withPluginPrograms(loaded.ChildEnv()).With("CLAUDE_CODE_SESSION_ID="+s.id, "CLAUDE_CODE_ENTRYPOINT="+entrypoint(loaded.Env), "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
}

func entrypoint(env environ.Env) string { return cmp.Or(env.Get("CLAUDE_CODE_ENTRYPOINT"), "sdk-cli") }

func (s *Session) place() (dir, branch string) {
	return s.workspace.Dir(), cmp.Or(s.repo(), &git.Repo{}).Branch()
}
