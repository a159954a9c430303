package hook

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/textfile"
)

const maxEnvBytes = 1 << 20

// exports are what hooks have set through CLAUDE_ENV_FILE. Each file is run
// once, and only its variables are kept: a function or an alias could make a
// command do something other than what it was judged to.
type exports struct {
	// mu is held while a file runs, since each builds on those before it.
	mu      sync.Mutex
	layers  atomic.Pointer[[]layer]
	madeDir atomic.Bool
}

// A layer is what one hook has changed.
type layer struct {
	event, key string
	set, unset []string
}

func overlay(env environ.Env, layers []layer) environ.Env {
	for _, l := range layers {
		env = env.Without(l.unset...).With(l.set...)
	}
	return env
}

func (x *exports) current() []layer {
	if layers := x.layers.Load(); layers != nil {
		return *layers
	}
	return nil
}

// Export returns the environment of a shell command, with what hooks have exported.
func (r *Runner) Export(env environ.Env) environ.Env { return overlay(env, r.exports.current()) }

// leaveFolder forgets the variables that belonged to the folder.
func (x *exports) leaveFolder() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.layers.Store(new(slices.DeleteFunc(slices.Clone(x.current()), func(l layer) bool { return l.event == "CwdChanged" || l.event == "FileChanged" })))
}

func (r *Runner) newEnvFile(event string) (string, error) {
	r.exports.madeDir.Store(true)
	if err := os.MkdirAll(r.host.EnvDir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(r.host.EnvDir, strings.ToLower(event)+"-hook-*.sh")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

func (r *Runner) removeEnvDir() {
	if r.exports.madeDir.Load() {
		os.Remove(r.host.EnvDir)
	}
}

// takeExports runs a hook's file, in the place of the last one that it wrote.
func (r *Runner) takeExports(ctx context.Context, u *run, path string) error {
	script, err := readEnvFile(path)
	if err != nil || len(bytes.TrimSpace(script)) == 0 {
		return err
	}
	l := layer{event: u.event, key: u.key}
	if u.event == "FileChanged" {
		l.key += u.about.Target
	}
	x := &r.exports
	x.mu.Lock()
	defer x.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(x.current()), func(old layer) bool { return old.event == l.event && old.key == l.key })
	if l.set, l.unset, err = evaluate(ctx, script, r.workDir(), overlay(r.environment(u.handler), others)); err == nil {
		x.layers.Store(new(append(others, l)))
	}
	return err
}

func readEnvFile(path string) ([]byte, error) {
	script, err := textfile.Bytes(path, maxEnvBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return script, err
}

// evaluate returns the NAME=value entries that a script exports, and the names that it unsets.
func evaluate(ctx context.Context, script []byte, dir string, env environ.Env) (set, unset []string, err error) {
	shell, err := env.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	lister, err := env.LookPath("env")
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := within(ctx, briefTimeout)
	defer cancel()
	// Without the exit, bash would replace itself by the last lister, and change SHLVL.
	const program = `__rein_script=$(cat); "$0" -0; printf '\000'; eval "$__rein_script" >&2; "$0" -0; exit`
	out, err := proc.Output(ctx, &exec.Cmd{Path: shell, Args: []string{shell, "-c", program, lister}, Dir: dir, Env: env, Stdin: bytes.NewReader(script)}, maxOutputBytes)
	first, second, _ := strings.Cut(string(out), "\x00\x00")
	if err != nil {
		return nil, nil, err
	} else if second == "" {
		return nil, nil, errors.New("it ends the shell")
	}
	before, after := strings.Split(first, "\x00"), strings.Split(strings.TrimSuffix(second, "\x00"), "\x00")
	for _, entry := range before {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(after, entry) {
			unset = append(unset, name)
		}
	}
	return slices.DeleteFunc(after, func(entry string) bool { return slices.Contains(before, entry) }), unset, nil
}
