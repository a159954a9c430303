package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/proc"
)

const (
	// runTimeout allows for the checkout of a huge repository.
	runTimeout  = 10 * time.Minute
	maxRunBytes = 256 << 20
)

// A Runner runs git in one folder, with no terminal to ask on and no upkeep in the background.
type Runner struct {
	dir, program string
	env          environ.Env
	// settings are names and values that beat every configuration file.
	settings [][2]string
}

// NewRunner returns a runner for the repository around a folder. If gitDir is
// set, the folder is that repository's work tree, whatever its own .git says.
// Unless the repository is trusted, no hook or filter that it names runs, and nothing is fetched.
func NewRunner(ctx context.Context, dir, gitDir string, env environ.Env, trusted bool) (*Runner, error) {
	program, err := env.LookPath("git")
	if err != nil {
		return nil, err
	}
	env = env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE").
		With("GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	if gitDir != "" {
		env = env.With("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)
	}
	r := &Runner{dir, program, env, [][2]string{{"core.fsmonitor", "false"}, {"maintenance.auto", "false"}, {"gc.auto", "0"},
		{"submodule.recurse", "false"}, {"log.showSignature", "false"}}}
	if trusted {
		return r, nil
	}
	return r, r.disarm(ctx)
}

// disarm overrides the commands in the repository's own configuration. The user's filters, such as LFS, stay.
func (r *Runner) disarm(ctx context.Context) error {
	r.env = r.env.With("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	r.settings = append(r.settings, [2]string{"core.hooksPath", os.DevNull})
	fields, err := r.List(ctx, "", "config", "--list", "--name-only", "--show-scope", "-z")
	if err == nil && !slices.Contains(fields, "command") {
		return errors.New("this git is too old to be kept from running a repository's commands: install 2.31 or later, or pass --trust")
	}
	for entry := range slices.Chunk(fields, 2) {
		scope, name := entry[0], entry[len(entry)-1]
		switch subject := name[:strings.LastIndex(name, ".")+1]; {
		case scope != "local" && scope != "worktree":
		case strings.HasPrefix(name, "filter."):
			r.settings = append(r.settings, [][2]string{{subject + "clean"}, {subject + "smudge"}, {subject + "process"}, {subject + "required", "false"}}...)
		case strings.HasPrefix(name, "hook."):
			r.settings = append(r.settings, [2]string{subject + "enabled", "false"})
		}
	}
	return err
}

// With returns a runner with more NAME=value entries in its environment.
func (r *Runner) With(entries ...string) *Runner {
	other := *r
	other.env = r.env.With(entries...)
	return &other
}

// In returns a runner for another work tree of the repository, which overrides the same commands.
func (r *Runner) In(dir string) *Runner {
	other := *r
	other.dir, other.env = dir, r.env.Without("GIT_DIR", "GIT_WORK_TREE")
	return &other
}

// Run returns what git prints, less the last line break.
func (r *Runner) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is [Runner.Run] with an input.
func (r *Runner) Feed(ctx context.Context, input io.Reader, args ...string) (string, error) {
	out, err := r.output(ctx, input, args)
	return strings.TrimSuffix(out, "\n"), err
}

// List gives git an input, and returns the items that it prints, each of which ends in a NUL.
func (r *Runner) List(ctx context.Context, input string, args ...string) ([]string, error) {
	out, err := r.output(ctx, strings.NewReader(input), args)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Commit returns the id of the commit that a name stands for, or "" if there is none.
func (r *Runner) Commit(ctx context.Context, name string) (string, error) {
	id, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	if SaysNo(err) {
		return "", nil
	}
	return id, err
}

// SaysNo reports whether git exited with 1, which to a question is the answer no.
func SaysNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

func (r *Runner) output(ctx context.Context, input io.Reader, args []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, runTimeout, fmt.Errorf("%s took more than %v", args[0], runTimeout))
	defer cancel()
	// Unlike -c, the environment takes a name with "=" in it.
	count, _ := strconv.Atoi(r.env.Get("GIT_CONFIG_COUNT")) // The user's own entries come first.
	env := r.env.With(fmt.Sprint("GIT_CONFIG_COUNT=", count+len(r.settings)))
	for i, setting := range r.settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count+i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count+i, setting[1]))
	}
	cmd := &exec.Cmd{Path: r.program, Args: append([]string{r.program}, args...), Dir: r.dir, Env: env, Stdin: input}
	out, err := proc.Output(ctx, cmd, maxRunBytes)
	return string(out), err
}
