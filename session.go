package rein

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/core/changes"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/hook"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/classifier"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/command"
	"github.com/rein/rein/internal/session/confine"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/session/isolation"
	"github.com/rein/rein/internal/session/live"
	"github.com/rein/rein/internal/session/mate"
	"github.com/rein/rein/internal/session/models"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/session/record"
	"github.com/rein/rein/internal/session/roles"
	"github.com/rein/rein/internal/session/servers"
	"github.com/rein/rein/internal/session/skills"
	"github.com/rein/rein/internal/session/teams"
	"github.com/rein/rein/internal/session/toolset"
	"github.com/rein/rein/internal/session/unattended"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/file"
	"github.com/rein/rein/internal/tool/job"
	"github.com/rein/rein/internal/tool/recall"
	"github.com/rein/rein/internal/tool/shell"
)

// A Session is one conversation in one project. It is safe for concurrent use;
// turns run one after another.
type Session struct {
	options Options
	// lead is the user's own session, which may be this one. caller and assignment are nil unless it is a subagent.
	lead, caller *Session
	assignment   *crew.Assignment
	// A teammate in a process of its own has a process on the lead's side, and a worker on the other.
	process *mate.Process
	worker  *mate.Worker

	// These parts are shared with subagents. The plugins are those that were enabled when the session opened.
	setup     *live.Setup
	plugins   []*extension.Plugin
	models    *models.Source
	crew      *crew.Crew
	changes   *changes.Tracker
	languages command.Languages

	// These are its own. A subagent has no commands.
	agent     *agent.Agent
	role      *roles.Role
	record    *record.Record
	gate      *permission.Gate
	sandbox   *confine.Sandbox
	workspace *tool.Workspace
	place     *isolation.Place
	briefing  *briefing.Briefing
	hooks     *hook.Runner
	life      hook.Lifecycle
	skills    *skills.Kit
	servers   *servers.Set
	commands  *command.Session
	team      teams.Part
	clock     *unattended.Clock
	jobs      job.Registry
	builtIn   toolset.Set
	files     *file.Tools
	shell     *shell.Shell
	tasks     *tasks.Store
	// classifier is made anew from its config whenever the conversation is replaced. A subagent has
	// its caller's. A session that only lends its tools has none, and nor has the agent of its hook.
	classifier       *classifier.Classifier
	classifierConfig classifier.Config
	// unrecorded stands in for the transcript, for Recall, if there is none.
	unrecorded *recall.Memory
	// window is the model's, as of the last request.
	window atomic.Int64
	// serverGrace is how long Settle waits for jobs that have no time limit.
	serverGrace time.Duration

	// tuning is held to change the agent's Models, Reasoning or Limits, and to read them without the turn.
	tuning sync.Mutex
	// published is what [Session.Status] knows of the state that the turn guards.
	published published

	// recording keeps events in order, and is held while a turn writes to the transcript.
	recording sync.Mutex
	out       outbox.Outbox

	// turn is held while a turn runs, and guards the fields down to the next gap.
	turn   sync.Mutex
	unsent unsent
	// toldMode is the mode that the model last heard of.
	toldMode permission.Mode
	// takenIDs are those that callers have given to their messages.
	takenIDs map[string]bool
	// prefix is what the session's requests start with.
	prefix *transcript.Prefix
	// apart describes the environment, if the system prompt does not.
	apart string
	// begun is true once a turn has been announced.
	begun bool

	// open ends when Close begins. The cleanups then run, last first.
	open      context.Context
	close     context.CancelFunc
	closeOnce sync.Once
	cleanups  []func() error
}

var errClosed = errors.New("the session was closed")

// ID returns the session's UUID, which names its transcript.
func (s *Session) ID() string { return s.record.ID }

// Close interrupts any turn, ends every process that the session started, and
// closes the transcript. It runs the SessionEnd hooks, whose failures are left
// for [Session.Notices]. Later calls do nothing.
func (s *Session) Close() (err error) {
	s.closeOnce.Do(func() {
		s.close()
		s.turn.Lock()
		defer s.turn.Unlock()
		s.catchUp()
		s.jobs.StopAll()
		s.team.Leave()
		err = s.record.Finish()
		for _, cleanup := range slices.Backward(s.cleanups) {
			err = errors.Join(err, cleanup())
		}
	})
	return err
}

// onClose adds a cleanup that cannot fail.
func (s *Session) onClose(cleanup func()) {
	s.cleanups = append(s.cleanups, func() error { cleanup(); return nil })
}

// isLead reports whether the session is the user's own, rather than a subagent's.
func (s *Session) isLead() bool { return s.assignment == nil }

// isDelegate reports whether the session works for another, in that one's process or in its own.
func (s *Session) isDelegate() bool { return !s.isLead() || s.worker != nil }

func (s *Session) agentID() string {
	if s.isLead() {
		return ""
	}
	return s.assignment.ID
}

// policy is for the parts that are made before the gate, or that outlast one.
func (s *Session) policy() *permission.Policy { return s.gate.Policy() }

func (s *Session) folders() []string {
	return append([]string{s.workspace.Top()}, s.gate.Policy().Added...)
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

// childEnv returns the environment of the session's commands.
func (s *Session) childEnv() environ.Env {
	loaded := s.setup.Now()
	return s.withPluginPrograms(loaded.ChildEnv()).With("CLAUDE_CODE_SESSION_ID="+s.record.ID, "CLAUDE_CODE_ENTRYPOINT="+entrypoint(loaded.Env), "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
}

// withPluginPrograms puts the plugins' bin folders last on PATH, so that none
// stands in for a program that the rules know by name.
func (s *Session) withPluginPrograms(env environ.Env) environ.Env {
	for _, p := range s.plugins {
		if path := env.Get("PATH"); p.Bin != "" && path != "" {
			env = env.With("PATH=" + path + string(os.PathListSeparator) + p.Bin)
		}
	}
	return env
}

func entrypoint(env environ.Env) string { return cmp.Or(env.Get("CLAUDE_CODE_ENTRYPOINT"), "sdk-cli") }

func (s *Session) bookSideRequest(model *provider.Model, usage message.Usage) {
	s.bookWithFee(model, usage, 0)
}

func (s *Session) bookWithFee(model *provider.Model, usage message.Usage, feeUSD float64) {
	cost := s.agent.Ledger.AddWithFee(model, usage, feeUSD)
	if usage != (message.Usage{}) {
		s.out.Tell(SideRequest{Model: model.Name, Usage: usage, CostUSD: cost})
	}
}
