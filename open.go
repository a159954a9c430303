package rein

import (
	"context"
	"errors"
	"slices"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/session/hosted"
	"github.com/rein/rein/internal/session/lean"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// ErrNoSession is what [Open] wraps if no session matches [Options.Resume].
var ErrNoSession = setup.ErrNoSession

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

// A kind is what differs in opening the sessions that are no subagents. open_kinds.go has all but the usual one.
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
	loaded, err := setup.Renew(extra.Of(&s.options).Loaded, k.flags)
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
	if parts := extra.Of(&s.options).Hosted; parts != nil {
		*parts = hosted.Session{Setup: s.setup, Gate: s.gate, Hub: s.servers.Hub, Files: s.files, Refresh: s.refreshRules}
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

func (s *Session) gitStatus(ctx context.Context, loaded *setup.Setup, repo *git.Repo, dir string) git.Status {
	isOff := !loaded.Settings.Bool(settings.GitStatus, true) || loaded.Env.IsSet("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS")
	if repo == nil || isOff || s.options.Bare || s.options.SystemPrompt != nil || repo.RunsCommands() && !loaded.Trusted() {
		return git.Status{}
	}
	return git.ReadStatus(ctx, dir, loaded.ChildEnv())
}

// startHooks runs the Setup and SessionStart hooks in the background, and
// arranges for SessionEnd. It is the last step of Open.
func (s *Session) startHooks() {
	status := s.Status()
	beginning := hook.Beginning{Source: s.startSource(), Setup: s.options.Setup, Model: status.Model, Title: status.Name}
	if old := s.options.Replaces; old != nil {
		beginning.Replaces, s.options.Replaces = &old.life, nil
	}
	s.life.Begin(s.open, s.hooks, beginning)
	s.onClose(func() {
		reason := "other"
		if s.options.hasPerson() && entrypoint(s.setup.Now().Env) == "cli" {
			reason = "prompt_input_exit"
		}
		s.life.End(s.hooks, reason)
	})
}

func (s *Session) startSource() string {
	switch options := &s.options; {
	case s.record.From.ID != "" && options.Fork:
		return "fork"
	case s.record.From.ID != "":
		return "resume"
	case options.Replaces != nil:
		return "clear"
	}
	return "startup"
}
