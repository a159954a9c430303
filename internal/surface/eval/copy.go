package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/git"
)

// A workCopy is a task's repository, for one trial.
type workCopy struct {
	task *Task
	// dir is the agent's. The folder above holds what it must not change.
	dir string
	// own is git with a repository of the harness's, whose base is the tree at the start.
	own  *git.Runner
	base string
}

func newCopy(ctx context.Context, task *Task, scratch string, env environ.Env) (*workCopy, error) {
	outer, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	c := &workCopy{task: task, dir: filepath.Join(outer, "repo")}
	if err := cmp.Or(os.Mkdir(c.dir, 0o755), c.fill(ctx, env)); err != nil {
		c.remove()
		return nil, fmt.Errorf("its repository cannot be set up: %w", err)
	}
	return c, nil
}

// fill makes a repository whose history ends where the task begins.
func (c *workCopy) fill(ctx context.Context, env environ.Env) error {
	env = env.With("GIT_AUTHOR_NAME=rein", "GIT_AUTHOR_EMAIL=rein@localhost", "GIT_COMMITTER_NAME=rein", "GIT_COMMITTER_EMAIL=rein@localhost")
	run, err := git.NewRunner(ctx, c.dir, "", env, true)
	do := func(args ...string) {
		if err == nil {
			_, err = run.Run(ctx, append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "commit.gpgSign=false"}, args...)...)
		}
	}
	if do("init", "-q", "-b", "main"); c.task.Git != "" {
		do("fetch", "-q", "--depth=1", "--no-tags", "--", c.task.Git, cmp.Or(c.task.Commit, "HEAD"))
		do("reset", "-q", "--hard", "FETCH_HEAD")
	}
	if c.task.has(repoDir) || c.task.Git == "" {
		err = cmp.Or(err, c.task.overlay(repoDir, c.dir))
		do("add", "-A")
		do("commit", "-q", "--allow-empty", "-m", "Start")
	}
	// The patch must not depend on what the agent does to its own .git.
	own := filepath.Join(filepath.Dir(c.dir), "git")
	if do("clone", "-q", "--bare", ".", own); err != nil {
		return err
	}
	if c.own, err = git.NewRunner(ctx, c.dir, own, env, true); err != nil {
		return err
	}
	if _, err := c.own.Run(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	c.base, err = c.own.Commit(ctx, "HEAD")
	return err
}

// patch returns all that has changed, new files included.
func (c *workCopy) patch(ctx context.Context) (string, error) {
	tree, err := c.own.Snapshot(ctx, func(name string) bool { return filepath.Base(filepath.Dir(name)) == "__pycache__" })
	if err != nil {
		return "", err
	}
	patch, err := c.own.Run(ctx, "diff-tree", "--patch", "--binary", c.base, tree)
	if patch != "" {
		patch += "\n"
	}
	return patch, err
}

// check brings in the hidden files, and runs the check. That runs the agent's code, so it gets
// the agent's own sandbox: it is the one call of a session whose model is the harness.
func (c *workCopy) check(ctx context.Context, confined rein.Options) (passed bool, output string, err error) {
	script, err := readUpTo(c.task.files, checkFile, maxCheckBytes)
	if err != nil {
		return false, "", err
	}
	path := filepath.Join(filepath.Dir(c.dir), checkFile)
	if err := os.WriteFile(path, asOnUnix(script), 0o644); err != nil {
		return false, "", err
	}
	if err := c.task.overlay(checkDir, c.dir); err != nil {
		return false, "The check's files cannot be put in place: " + err.Error(), nil // The agent has left something in the way.
	}
	input, _ := json.Marshal(map[string]any{"command": "sh ../" + checkFile, "timeout": checkTimeout.Milliseconds()}) // Cannot fail.
	env := environ.Env(confined.Env).With(fmt.Sprint("BASH_MAX_TIMEOUT_MS=", checkTimeout.Milliseconds()))
	options := rein.Options{Dir: c.dir, Env: env, Sandbox: confined.Sandbox, AddDirs: confined.AddDirs, Settings: confined.Settings,
		SettingSources: confined.SettingSources, Bare: true, NoTranscript: true, MaxTurns: 1, AllowedTools: []string{"Bash"}, PermissionMode: "default",
		Approve: func(_ context.Context, q rein.Question) rein.Answer { return rein.Answer{Allow: q.Tool == "Bash"} },
		CustomModel: &rein.CustomModel{Name: "check", Reply: func(context.Context, rein.ModelRequest) (rein.ModelReply, error) {
			return rein.ModelReply{Blocks: []rein.Block{{Kind: rein.KindCall, Tool: "Bash", Input: input}}}, nil
		}}}
	session, err := rein.Open(ctx, options)
	if err != nil {
		return false, "", err
	}
	ran := false
	for e := range session.Send(ctx, "Check") {
		switch e := e.(type) {
		case rein.CallDecided:
			ran = e.Allowed
		case rein.CallEnded:
			passed, output = !e.Result.IsError, rein.TextOf(e.Result.Content)
		}
	}
	if !ran {
		err = errors.New("the check could not run: " + output)
	}
	return passed, output, errors.Join(context.Cause(ctx), err, session.Close())
}

func (c *workCopy) remove() { removeAll(filepath.Dir(c.dir)) }

// removeAll also removes what a toolchain has made read-only.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // What is left is in the folder for temporary files.
}
