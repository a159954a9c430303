package shell

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/safety/bash"
)

// directCommand is [command] for a text that only reads, and so has no folder to
// report. With nothing to do afterwards, the shell becomes the last program instead
// of forking it, which saves a quarter of a short command's time.
func directCommand(text, dir string, env environ.Env) (*exec.Cmd, error) {
	path, isBash, err := findShell(env)
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: shellArgs(path, isBash, text), Dir: dir, Env: childEnv(env, dir)}, nil
}

// canBeDirect reports whether a text that only reads may be the shell's argument. One that
// looks at processes may not, or `ps | grep server` would find its own shell. Nor may any on
// Windows, where a shell splits its own command line.
func canBeDirect(text string, script *bash.Script) bool {
	listsProcesses := func(p bash.Part) bool { return len(p.Words) > 0 && filepath.Base(p.Words[0]) == "ps" }
	return runtime.GOOS != "windows" && len(text) <= maxInlineBytes &&
		!strings.Contains(text, "/proc") && !slices.ContainsFunc(script.Parts, listsProcesses)
}
