package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool/job"
)

// A Host is the session as its hooks see it. Its functions must be safe for concurrent use.
type Host struct {
	SessionID, Transcript string
	// Root is the folder in which the session started, and EnvDir the one for CLAUDE_ENV_FILE.
	Root, EnvDir string
	// MainAgent is the one that the session runs as, if any.
	MainAgent string
	// HasUser is true if somebody can be notified.
	HasUser bool
	Jobs    *job.Registry

	Dir    func() string
	Env    func() environ.Env
	Effort func() string
	Policy func() *permission.Policy
	// Crons, unless nil, lists the session's scheduled prompts.
	Crons func() []map[string]any
	// Refresh takes up any change to the settings, which may call [Runner.Configure].
	Refresh func(context.Context)
	// Amend carries out one of a hook's updatedPermissions.
	Amend func(event.PermissionUpdate) error
	// Refer, unless nil, has another process's [Runner.Answer] run the hooks of the settings and the plugins.
	Refer func(context.Context, Referral) (Answer, error)
	// Model returns the named model, or the small one for "". Book is told what it cost.
	Model func(ctx context.Context, name string) (*provider.Model, error)
	Book  func(*provider.Model, message.Usage)
	// Investigate runs an agent that can only read, and returns its last words.
	Investigate func(context.Context, Inquiry) (string, error)
	// Save keeps a long text in a file that the model may read, and returns its path.
	Save func(text string) (string, error)
	// Emit is given each [event.HookStarted] and [event.HookEnded].
	Emit   func(event.Event)
	Notice func(string)
}

// Config is what the settings say about hooks.
type Config struct {
	// Definitions are those of the settings and the plugins.
	Definitions []extension.Definition
	// Off, unless nil, returns why the hooks of an origin may not run, or "".
	Off func(extension.Origin) string
	// URLs and Variables, unless nil, are all that http hooks may call and expand.
	URLs, Variables []string
}

func (c *Config) whyOff(h *handler) string {
	if c.Off == nil || h.callback != nil { // No file can turn off the program's own guards.
		return ""
	}
	return c.Off(h.origin)
}

// A Runner holds a session's hooks. It is safe for concurrent use.
type Runner struct {
	// CallMCP returns the text of a tool's result, for hooks of the type mcp_tool.
	// It is set while the session opens.
	CallMCP func(ctx context.Context, server, tool string, input json.RawMessage) (string, error)
	// OwnerMCP returns the name and the scope of the server that has a tool. It is set with CallMCP.
	OwnerMCP func(tool string) (server, scope string)

	*family
	// parent is nil, and agent zero, unless the runner is a subagent's.
	parent *Runner
	agent  Agent
	host   Host
	watch  watch
	alerts alerts

	// The family's mu guards the rest.
	// configured come from config. added are those of skills and callbacks.
	configured, added []*handler
	// active holds those that may run, by event.
	active map[string][]*handler
	// dir is the folder that CwdChanged last told of.
	dir      string
	promptID string
	// mail waits for the model's next request.
	mail []string
	// queue holds the events of Notify, and idle is closed when it has emptied.
	queue []Event
	idle  chan struct{}
}

// A family is what a session's runner shares with those of its subagents.
type family struct {
	// life ends with Close, which then waits for the background work.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	exports    exports

	mu       sync.Mutex
	config   *Config
	reported map[string]bool
	// detached counts the async hooks that run.
	detached int
	// trees holds every command so far, since any may have left a process behind.
	trees []*proc.Tree
}

// New returns a runner without hooks. The caller must close it.
func New(host Host) *Runner {
	r := &Runner{host: host, family: &family{config: &Config{}, reported: map[string]bool{}}, dir: host.Root}
	r.life, r.end = context.WithCancel(context.Background())
	r.watch.turn = make(chan struct{}, 1)
	return r
}

// Configure replaces the hooks of the settings and the plugins, and tells the
// user of any fault that is new.
func (r *Runner) Configure(config Config) {
	if r.host.Refer != nil {
		config.Definitions = nil
	}
	var handlers []*handler
	for _, d := range config.Definitions {
		for _, h := range parse(d) {
			if h.Once = false; d.Plugin != nil { // As in Claude Code, only a skill's hook is ever spent.
				h.key += d.Plugin.Root
			}
			handlers = append(handlers, h)
		}
	}
	for _, problem := range r.install(handlers, func() { r.config, r.configured = &config, handlers }) {
		r.report(problem)
	}
}

// Add registers the hooks of the skill in a folder for the rest of the session,
// unless their origin has been added.
func (r *Runner) Add(d extension.Definition, skillDir string) []extension.Problem {
	handlers := parse(d)
	for _, h := range handlers {
		h.key, h.skillDir = h.key+d.Path, skillDir
	}
	return r.install(handlers, func() {
		if !slices.ContainsFunc(r.added, func(h *handler) bool { return h.origin.Path == d.Path }) {
			r.added = append(r.added, handlers...)
		}
	})
}

// AddCallback registers a function of the program's own. A zero timeout is the event's default.
func (r *Runner) AddCallback(name, selection string, timeout time.Duration, required bool, run func(context.Context, json.RawMessage) (json.RawMessage, error)) error {
	if traitsOf(name) == 0 || run == nil || timeout < 0 {
		return fmt.Errorf("the hook for %.80q needs the name of an event, a function, and a timeout that is not negative", name)
	}
	h := &handler{spec: spec{Type: "callback", Command: "callback", Seconds: timeout.Seconds()}, callback: run,
		origin: extension.Origin{Scope: "program", Path: "Options.Hooks"}, event: name, selection: selection}
	if required || name == "PreToolUse" || name == "UserPromptSubmit" {
		h.OnFailure = "block"
	}
	var err error
	if h.matcher, err = newMatcher(name, selection); err != nil {
		return fmt.Errorf("the hook for %s: %w", name, err)
	}
	r.install(nil, func() { h.key, r.added = fmt.Sprint("callback ", len(r.added)), append(r.added, h) })
	return nil
}

// install changes the set of hooks, and returns the faults among the fresh ones
// that have not been returned before.
func (r *Runner) install(fresh []*handler, change func()) (problems []extension.Problem) {
	defer r.rewatch()
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.active = map[string][]*handler{}
	for _, h := range slices.Concat(r.configured, r.added) {
		if r.config.whyOff(h) == "" && (h.fault == nil || h.failsClosed()) {
			r.active[h.event] = append(r.active[h.event], h)
		}
	}
	for _, h := range fresh {
		if h.fault == nil || r.config.whyOff(h) != "" {
			continue
		}
		if problem := h.problem(h.fault); !r.reported[problem.Error()] {
			r.reported[problem.Error()], problems = true, append(problems, problem)
		}
	}
	return problems
}

func (r *Runner) report(problem extension.Problem) { r.host.Notice(problem.Error() + ".") }

func (r *Runner) handlers(name string) []*handler {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.activeFor(name)
}

// Has reports whether an event has any hook.
func (r *Runner) Has(name string) bool { return len(r.handlers(name)) > 0 || r.refers(name) }

// spawn runs work in the background, unless the runner is closed.
func (r *Runner) spawn(work func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return false
	}
	r.background.Go(work)
	return true
}

// Close ends the hooks that still run, and all that any hook has left running.
func (r *Runner) Close() {
	r.alerts.stop()
	r.mu.Lock()
	r.end()
	trees := r.trees
	r.mu.Unlock()
	if len(trees) > 0 {
		proc.StopAll(stopGrace, trees...)
	}
	r.background.Wait()
	r.removeEnvDir()
}
