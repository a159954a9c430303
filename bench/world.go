package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/scripted"
)

const runLimit = 10 * time.Minute

// A world is a scratch home and project for one agent, with a cleared environment.
type world struct {
	agent               agent
	root, home, project string
	env                 []string
}

func newWorld(scratch string, a agent) (*world, error) {
	root, err := os.MkdirTemp(scratch, "")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	w := &world{agent: a, root: root, home: filepath.Join(root, "home"), project: filepath.Join(root, "project")}
	temp := filepath.Join(root, "tmp")
	w.env = append([]string{
		"HOME=" + w.home, "PWD=" + w.project, "TMPDIR=" + temp, "PATH=" + os.Getenv("PATH"),
		"SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color",
		"ANTHROPIC_API_KEY=test-key", "OPENAI_API_KEY=test-key", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "IS_SANDBOX=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}, kinds[a.kind].env...)
	return w, errors.Join(os.Mkdir(w.home, 0o755), os.Mkdir(w.project, 0o755), os.Mkdir(temp, 0o755),
		writeFile(w.project, "sample.txt", strings.Repeat("a sample line of some forty characters.\n", 25)))
}

func writeFile(dir, name, content string) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// commit makes the project a git repository that holds its files.
func (w *world) commit(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", "git init -q -b main && git add -A && git -c gc.auto=0 -c maintenance.auto=false commit -q -m start")
	cmd.Dir, cmd.Env = w.project, w.env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git could not make the project's repository: %w\n%s", err, out)
	}
	return nil
}

// shellSteps returns n replies, each with a command that prints 1 KB.
func (w *world) shellSteps(n int) []scripted.Reply {
	steps := make([]scripted.Reply, n)
	for i := range steps {
		steps[i] = scripted.Reply{kinds[w.agent.kind].shell(fmt.Sprintf("echo step-%d-; cat sample.txt", i))}
	}
	return steps
}

// An outcome is what one process of an agent did, and what that cost.
type outcome struct {
	began     time.Time
	wall, cpu time.Duration
	peakMB    float64
	exchanges []exchange
	// last is the body of the last request.
	last []byte
}

// run starts the agent once. The model gives it the steps, and then a final answer.
func (w *world) run(ctx context.Context, steps []scripted.Reply, moreArgs ...string) (outcome, error) {
	m, err := startModel(slices.Concat(steps, []scripted.Reply{{scripted.Say("done")}}))
	if err != nil {
		return outcome{}, err
	}
	o, err := w.execute(ctx, m.url, moreArgs)
	o.exchanges, o.last = m.stop()
	if err == nil && len(o.exchanges) != len(steps)+1 {
		err = fmt.Errorf("it made %d requests in place of %d", len(o.exchanges), len(steps)+1)
	}
	if err != nil {
		said, _ := os.ReadFile(filepath.Join(w.root, "stderr")) // Without it, the error is only shorter.
		return o, fmt.Errorf("%s failed: %w. Its last words: %q", w.agent.name, err, said[max(0, len(said)-400):])
	}
	return o, nil
}

func (w *world) execute(ctx context.Context, url string, moreArgs []string) (o outcome, err error) {
	k := kinds[w.agent.kind]
	if k.config != "" {
		if err := writeFile(w.home, k.configPath, strings.ReplaceAll(k.config, "$URL", url)); err != nil {
			return o, err
		}
	}
	stderr, err := os.Create(filepath.Join(w.root, "stderr"))
	if err != nil {
		return o, err
	}
	defer stderr.Close()
	cmd := exec.Command(w.agent.binary, slices.Concat(k.args, moreArgs)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.project, slices.Concat(w.env, []string{"ANTHROPIC_BASE_URL=" + url}), stderr

	runtime.GC() // So that none of this program's garbage is collected during the run.
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	process, began, err := launch(cmd)
	if err != nil {
		return o, err
	}
	defer context.AfterFunc(ctx, func() { killGroup(cmd) })()
	state, err := process.Wait()
	wall := time.Since(began)
	switch {
	case err != nil || ctx.Err() != nil:
		return o, cmp.Or(ctx.Err(), err)
	case !state.Success():
		return o, errors.New(state.String())
	}
	return outcome{began: began, wall: wall, cpu: state.UserTime() + state.SystemTime(), peakMB: float64(peakBytes(state)) / (1 << 20)}, nil
}
