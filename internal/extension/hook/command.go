package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/proc"
)

const (
	maxOutputBytes = 8 << 20
	// maxFloodBytes is how much a stream may carry before its command is taken for endless.
	maxFloodBytes = 8 * maxOutputBytes
	maxDetached   = 64
	// stopGrace is the time between the request to end and the kill.
	stopGrace = 250 * time.Millisecond
)

var (
	errTooLong = fmt.Errorf("its output is longer than %d MiB", maxOutputBytes>>20)
	errClosed  = errors.New("the session has ended")
)

// A process is a command hook that has been started.
type process struct {
	tree           *proc.Tree
	stdout, stderr capture
	envFile        string
	// flood is closed when either stream has no end in sight.
	flood chan struct{}
}

func newProcess() *process {
	p := &process{flood: make(chan struct{})}
	p.stdout.flooded = sync.OnceFunc(func() { close(p.flood) })
	p.stderr.flooded = p.stdout.flooded
	return p
}

// A capture keeps the start of a stream.
type capture struct {
	data []byte
	// total counts all that was written, and flooded is called once that passes maxFloodBytes.
	total   int
	flooded func()
	// async, unless nil, gets the asyncTimeout of a first line that asks for the
	// background. That line is not kept.
	async   chan time.Duration
	sawLine bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.data = append(c.data, p[:min(len(p), maxOutputBytes-len(c.data))]...)
	if c.total = min(c.total+len(p), maxFloodBytes); c.total == maxFloodBytes {
		c.flooded()
	}
	if c.async == nil || c.sawLine || !bytes.Contains(p, []byte("\n")) {
		return len(p), nil
	}
	c.sawLine = true
	line, rest, _ := bytes.Cut(c.data, []byte("\n"))
	var wish struct {
		Async  bool    `json:"async"`
		Millis float64 `json:"asyncTimeout"`
	}
	if json.Unmarshal(line, &wish) == nil && wish.Async {
		c.data = rest
		c.async <- seconds(max(wish.Millis, 0) / 1000)
	}
	return len(p), nil
}

func (r *Runner) runCommand(ctx context.Context, u *run) reply {
	r.mu.Lock()
	crowded := r.detached >= maxDetached
	r.mu.Unlock()
	if crowded && u.isAsync() {
		return reply{err: fmt.Errorf("%d async hooks are still running", maxDetached)}
	}
	p := newProcess()
	if !crowded && u.event != "SessionEnd" {
		p.stdout.async = make(chan time.Duration, 1)
	}
	if err := r.start(u, p); err != nil {
		os.Remove(p.envFile)
		return reply{err: fmt.Errorf("it cannot start: %w", err)}
	}
	if u.isAsync() {
		return r.detach(u, p, 0)
	}
	select {
	case limit := <-p.stdout.async:
		return r.detach(u, p, limit)
	case <-p.tree.Done():
		if len(p.stdout.async) > 0 {
			return r.detach(u, p, <-p.stdout.async)
		}
	case <-p.flood:
	case <-ctx.Done():
	}
	return r.collect(ctx, u, p)
}

func (r *Runner) start(u *run, p *process) error {
	env, dir := r.environment(u.handler), r.workDir()
	argv, err := u.argv(env)
	if err != nil {
		return err
	}
	if traitsOf(u.event).has(setsEnv) {
		if p.envFile, err = r.newEnvFile(u.event); err != nil {
			r.host.Notice(fmt.Sprintf("A %s hook gets no CLAUDE_ENV_FILE: %v.", u.event, err))
		} else {
			env = env.With("CLAUDE_ENV_FILE=" + p.envFile)
		}
	}
	cmd := &exec.Cmd{Path: argv[0], Args: argv, Dir: dir, Env: env.With("PWD=" + dir), Stdin: bytes.NewReader(u.input), Stdout: &p.stdout, Stderr: &p.stderr}
	// Under the lock, Close sees all of a command or none of it.
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return errClosed
	}
	if p.tree, err = proc.Start(cmd); err == nil {
		r.trees = append(r.trees, p.tree)
	}
	return err
}

// workDir is the current folder. That may have been removed, which must not put a guard out of action.
func (r *Runner) workDir() string {
	dir := r.host.Dir()
	if !fspath.IsDir(dir) {
		return r.host.Root
	}
	return dir
}

// collect waits for a command, and kills its tree if ctx ends first.
func (r *Runner) collect(ctx context.Context, u *run, p *process) reply {
	defer os.Remove(p.envFile)
	select {
	case <-p.tree.Done():
	case <-p.flood:
		p.tree.Stop(stopGrace)
		return reply{err: errTooLong}
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		p.tree.Stop(stopGrace)
		return reply{err: context.Cause(ctx)}
	}
	got := reply{stdout: string(p.stdout.data), stderr: string(p.stderr.data), code: new(p.tree.ExitCode())}
	if p.stdout.total > maxOutputBytes && *got.code != 2 {
		return reply{err: errTooLong}
	}
	if err := r.takeExports(ctx, u, p.envFile); err != nil && ctx.Err() == nil {
		r.report(u.problem(fmt.Errorf("its CLAUDE_ENV_FILE is not used: %w", err)))
	}
	return got
}

// detach lets a command finish in the background, where it can object to nothing.
func (r *Runner) detach(u *run, p *process, limit time.Duration) reply {
	count := func(n int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.detached += n
	}
	count(1)
	spawned := r.spawn(func() {
		defer count(-1)
		ctx, cancel := within(r.life, cmp.Or(limit, u.timeout()))
		defer cancel()
		got := r.collect(ctx, u, p)
		r.Tell(r.settle(ctx, u, got).Context)
		if u.AsyncRewake && got.code != nil && *got.code == 2 {
			said := cmp.Or(strings.TrimSpace(got.stderr), strings.TrimSpace(got.stdout), noReason)
			r.wake(u.about.label() + " hook feedback, from the background:\n" + said)
		}
	})
	if !spawned {
		return r.collect(r.life, u, p)
	}
	return reply{detached: true}
}

// wake leaves a hook's text for the model, and has it respond even if it is idle.
func (r *Runner) wake(text string) { r.host.Jobs.Post(message.Reminder(r.fit(text))) }

func (r *Runner) environment(h *handler) environ.Env {
	env := h.environment(r.host.Env(), r.host.Root)
	if effort := r.host.Effort(); effort != "" {
		return env.With("CLAUDE_EFFORT=" + effort)
	}
	return env
}

func (h *handler) environment(base environ.Env, root string) environ.Env {
	base = slices.DeleteFunc(base.Without("CLAUDE_ENV_FILE"), func(entry string) bool { return strings.HasPrefix(entry, "OTEL_") })
	if h.skillDir != "" { // Public skills find their scripts by either name.
		base = base.With("CLAUDE_SKILL_DIR="+h.skillDir, "CLAUDE_PLUGIN_ROOT="+h.skillDir)
	}
	return base.With("CLAUDE_PROJECT_DIR="+root, "CLAUDECODE=1").With(h.origin.Plugin.Env()...)
}

// pathVariables are those that are filled in even where no shell would do it.
func pathVariables() []string {
	return []string{"CLAUDE_PROJECT_DIR", "CLAUDE_SKILL_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"}
}

// fillPaths returns a word of a command that runs without a shell.
func fillPaths(word string, env environ.Env) string {
	for _, name := range pathVariables() {
		if path := env.Get(name); path != "" {
			word = strings.ReplaceAll(word, "${"+name+"}", path)
		}
	}
	return word
}

// argv returns the path of the program that a command hook starts, and its arguments.
func (h *handler) argv(env environ.Env) (argv []string, err error) {
	switch {
	case h.Args != nil:
		for _, word := range append([]string{h.Command}, h.Args...) {
			argv = append(argv, h.origin.Plugin.Expand(fillPaths(word, env)))
		}
	case h.usesPowerShell(env):
		argv = []string{"pwsh", "-NoProfile", "-NonInteractive", "-Command", h.script(env)}
		argv[0], err = env.PowerShell()
		return argv, err
	case h.Shell == "bash" || runtime.GOOS == "windows":
		argv = []string{"bash", "--norc", "-c", h.script(env)}
	default:
		argv = []string{"/bin/sh", "-c", h.script(env)}
	}
	if filepath.Base(argv[0]) == argv[0] {
		argv[0], err = env.LookPath(argv[0])
	}
	return argv, err
}

// usesPowerShell is true by default on a Windows without Git Bash.
func (h *handler) usesPowerShell(env environ.Env) bool {
	if h.Shell != "" || runtime.GOOS != "windows" {
		return h.Shell == "powershell"
	}
	_, err := env.LookPath("bash")
	return err != nil
}

// script returns the text for a shell. Plugins count on their paths being filled
// in, even within single quotes, and few hooks put quotes around one.
func (h *handler) script(env environ.Env) string {
	text, odd := h.Command, map[string]string{}
	for _, name := range pathVariables() {
		switch path := env.Get(name); {
		case path != "" && extension.IsPlainWord(path):
			text = strings.ReplaceAll(text, "${"+name+"}", path)
		case h.usesPowerShell(env):
			text = strings.ReplaceAll(text, "${"+name+"}", "${env:"+name+"}")
		case path != "":
			odd[name] = path
		}
	}
	if len(odd) == 0 {
		return text
	}
	return extension.FillShell(text, odd)
}
