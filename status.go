package rein

import (
	"errors"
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
	size, measure := s.agent.Measure(s.unsent.reminders)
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

// mainModel returns the model of the main conversation. Any goroutine may call it.
func (s *Session) mainModel() *provider.Model {
	s.published.mu.Lock()
	defer s.published.mu.Unlock()
	if len(s.published.models) == 0 { // The session is opening.
		return s.agent.Models[0]
	}
	return s.published.models[0]
}

// ContextUsage says what fills the model's window. All its figures are tokens.
type ContextUsage struct {
	Model string
	// Tokens and Window are as in [Status]. At Threshold, rein makes the history smaller.
	Tokens, Window, Threshold int
	// WindowGuessed is true until the window is known, and AutoCompact if the last resort is a summary.
	WindowGuessed, AutoCompact bool
	// Parts are estimates that add up to about Tokens.
	Parts []ContextPart
	// Files are the instruction and memory files that are loaded.
	Files []ContextFile
}

// A ContextPart is one kind of content: "system prompt", "tools", and then such as
// "instructions and attachments", "your messages", "tool calls" and "tool results".
type ContextPart struct {
	Name   string
	Tokens int
}

// A ContextFile is a file that the model has been given. Its Kind is a word such as "project".
type ContextFile struct {
	Path, Kind string
	Tokens     int
}

// ContextUsage is as fresh as [Status], and like it never waits for a turn. The tools of MCP
// servers count from the first turn on.
func (s *Session) ContextUsage() ContextUsage {
	s.published.mu.Lock()
	model, measure := s.published.status.Model, s.published.context
	s.published.mu.Unlock()
	r := measure()
	usage := ContextUsage{Model: model, Tokens: r.Size, Window: r.Window, Threshold: r.Trigger, WindowGuessed: r.Guessed, AutoCompact: r.Compacts}
	for _, part := range r.Parts {
		usage.Parts = append(usage.Parts, ContextPart(part))
	}
	for _, file := range s.briefing.Files() {
		usage.Files = append(usage.Files, ContextFile{file.Path, file.Kind, file.Tokens})
	}
	return usage
}
