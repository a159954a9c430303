package rein

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/crew"
	"github.com/rein/rein/internal/state/memory"
	"github.com/rein/rein/internal/state/tasks"
)

// A Status is the state of a session at one moment. Its slices are the caller's.
type Status struct {
	// Model is the one with which a turn starts. Effort is empty for the model's default.
	Model, Effort string
	// KeySource and OutputStyle are as in a [TurnStarted].
	KeySource, OutputStyle string
	// Mode is the permission mode. Modes are those to cycle through: of default,
	// acceptEdits, plan, auto and bypassPermissions, the ones that
	// [Session.SetMode] would accept now.
	Mode  string
	Modes []string
	// Name is empty if the session has none, and Transcript, a path, if it is not recorded.
	Name, Transcript string
	// Root is the folder in which the session started, and Dir the shell's current one.
	Root, Dir string
	AddedDirs []string
	// Sandboxed is true if the model's commands are confined.
	Sandboxed bool
	// ContextTokens is the size of the conversation with the system prompt and the
	// tools: the provider's last count, and an estimate of the rest. Window is the
	// size that it is kept within.
	ContextTokens, Window int
	// CostUSD and Usage count every request since [Open]. BudgetUSD is zero if
	// there is none, and Priced is false if the model's price is unknown.
	CostUSD, BudgetUSD float64
	Priced             bool
	Usage              Usage
	Tasks              []Task
	// Jobs are those that still run.
	Jobs []Job
	// Agent is the one that the session runs as, if any. InitialPrompt is that
	// agent's until it has gone before the first prompt, which may then be empty.
	Agent, InitialPrompt string
	// Agents are the subagents at work, in the order in which they started.
	Agents []AgentStatus
	// Instructions are the paths of the instruction files that are loaded.
	Instructions []string
	// Schedules has the project's too, from the first call of [Session.Woken] on. Proactive is true
	// in that mode. Paused, unless empty, is a clause that says why both wait.
	Schedules []Schedule
	Proactive bool
	Paused    string
}

// A Task is an item of the model's task list. Its Status is "pending",
// "in_progress" or "completed". ActiveForm, if set, describes it while in progress.
type Task struct{ Subject, ActiveForm, Status string }

// A Job is a command that runs in the background.
type Job struct{ ID, Description, OutputFile string }

// An AgentStatus is how a subagent's work stands. Its figures count from its [AgentStarted].
//
//	ID, CallID, Type, Name, Description, Model, Color, Transcript string // as in that event
//	Background bool
//	Started    time.Time
//	Step       string // its latest call, such as "Read main.go", or "idle" for a teammate that waits
//	Calls      int
//	Usage      Usage
//	CostUSD    float64
//	Teammate   bool // it is a member of a team, which stays when its work is done, and need not report
type AgentStatus = crew.Status

// published holds the part of a status that only the turn could find out.
type published struct {
	mu     sync.Mutex
	status Status
	// teamTasks follow the session's own in its status.
	teamTasks []Task
	// models are all that a budget must know the prices of.
	models []*provider.Model
	// first is the model with which the session opened, and firstReasoning how hard it was to think.
	first          *provider.Model
	firstReasoning provider.Reasoning
	// context measures the conversation as it was.
	context func() compact.Report
	// changes wait for whoever holds the turn. The status shows them already.
	changes []change
}

func (p *published) budget() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status.BudgetUSD
}

func (p *published) effort() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status.Effort
}

// Status may be called from any goroutine. It never waits for a turn or touches
// the disk, and reflects at least the events that have been yielded. ContextTokens
// moves with each reply, shaping, rewind and end of a turn.
func (s *Session) Status() Status {
	s.published.mu.Lock()
	status, shared := s.published.status, s.published.teamTasks
	s.published.mu.Unlock()
	if s.team.Member() == nil {
		shared = nil
	}
	status.Tasks = slices.Concat(status.Tasks, shared)

	policy := s.gate.Policy()
	status.Mode, status.Root, status.Dir, status.AddedDirs = string(policy.Mode), s.workspace.Root, s.workspace.Dir(), slices.Clone(policy.Added)
	for _, mode := range []permission.Mode{permission.Default, permission.AcceptEdits, permission.Plan, permission.Auto, permission.Bypass} {
		if s.gate.Allows(mode) {
			status.Modes = append(status.Modes, string(mode))
		}
	}
	for _, spend := range s.agent.Ledger.Spend() {
		status.CostUSD, status.Usage = status.CostUSD+spend.CostUSD, status.Usage.Plus(spend.Usage)
	}
	status.Agents = s.crew.Statuses()
	timed := s.clock.State()
	status.Schedules, status.Proactive, status.Paused = s.schedules(timed.Entries), timed.Proactive, timed.Paused
	jobs, _, _ := s.jobs.Status()
	for _, j := range jobs {
		status.Jobs = append(status.Jobs, Job{j.ID, j.Description, j.OutputFile})
	}
	for _, file := range s.briefing.Files() {
		if kind := memory.Kind(file.Kind); kind != memory.Index && kind != memory.Topic {
			status.Instructions = append(status.Instructions, file.Path)
		}
	}
	return status
}

// publish is called by whoever holds the turn.
func (s *Session) publish() {
	model, sandboxed := s.agent.Models[0], s.sandbox.Confines()
	size, measure := s.agent.Measure(s.reminders)
	p := &s.published
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.context = measure; p.first == nil {
		p.first, p.firstReasoning = model, s.agent.Reasoning
	}
	p.status.Model, p.status.Priced, p.status.Effort = model.Name, model.Price != nil, s.agent.Reasoning.Effort
	p.status.ContextTokens, p.status.Window, p.status.Sandboxed = size, s.agent.Shaper.Window(model), sandboxed
	p.status.KeySource, p.status.OutputStyle = model.KeySource, s.skills.Style.Name
	if s.record.Writer != nil {
		p.status.Name, p.status.Transcript = s.record.Writer.Name(), s.record.Path
	}
	p.models = append(append(p.models[:0], s.agent.Models...), s.classifierConfig.Model)
	for _, c := range p.changes {
		c.show(&p.status)
	}
}

func (s *Session) publishTasks() {
	var list []Task
	_ = s.tasks.Change(func(current *tasks.List) error {
		for _, task := range current.Tasks {
			list = append(list, Task{task.Subject, task.ActiveForm, task.Status})
		}
		return errors.ErrUnsupported // Any error spares the store from saving what has not changed.
	})
	s.published.mu.Lock()
	defer s.published.mu.Unlock()
	s.published.status.Tasks = list
}

// SetMode changes the permission mode, from any goroutine and at any time. It
// holds from the next decision on, and leaves an open [Question] open. The settings
// may forbid a mode, and only a session that started in bypassPermissions can return to it,
// unless it has [Options.AllowBypass].
func (s *Session) SetMode(mode string) error {
	parsed, err := permission.ParseMode(mode)
	if err != nil {
		return err
	}
	return s.gate.SetMode(parsed)
}

// SetBudget replaces [Options.MaxBudgetUSD] from the next request on. The amount
// includes what has been spent since [Open], and zero lifts the limit. It fails
// if a model's price is unknown. It may be called from any goroutine.
func (s *Session) SetBudget(usd float64) error {
	if usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return errors.New("a budget must be an amount above zero, or zero for none")
	}
	s.published.mu.Lock()
	defer s.published.mu.Unlock()
	if err := s.models.CheckPriced(usd, s.published.models...); err != nil {
		return err
	}
	s.published.status.BudgetUSD = usd
	return nil
}
