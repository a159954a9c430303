package setup

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/state/settings"
)

// Remote returns how the settings start a worker. What to give it is left to the caller.
func (s *Setup) Remote() (remote.Config, error) {
	const usualSeconds, mostSeconds = 30, 24 * 60 * 60
	command, env := strings.TrimSpace(s.Settings.Text(settings.RemoteCommand)), s.ChildEnv()
	shell, err := env.LookPath("sh")
	if command == "" {
		return remote.Config{}, fmt.Errorf("no worker is set up: the user's or a trusted project's settings need %s, such as \"ssh HOST\"", settings.RemoteCommand)
	}
	args := []string{"sh", "-c", command + ` "$@"`, "sh", cmp.Or(s.Settings.Text(settings.RemoteProgram), "rein"), "worker"}
	patience := time.Duration(min(cmp.Or(s.Settings.Int(settings.RemoteTimeout), usualSeconds), mostSeconds)) * time.Second
	return remote.Config{Command: &exec.Cmd{Path: shell, Args: args, Dir: s.Root, Env: env}, Patience: patience}, err
}

// RemoteEnv returns all of the environment that a worker gets: what tunes its tools and its context.
func (s *Setup) RemoteEnv() (entries []string) {
	for name, key := range map[string]settings.Key{"BASH_DEFAULT_TIMEOUT_MS": "", "BASH_MAX_TIMEOUT_MS": "",
		"BASH_MAX_OUTPUT_LENGTH": settings.BashOutputMax, "CLAUDE_CODE_AUTO_COMPACT_WINDOW": settings.AutoCompactWindow} {
		if value, _ := s.Env.Int(name, s.Settings.Int(key)); value > 0 { // The session has refused a bad one.
			entries = append(entries, fmt.Sprint(name, "=", value))
		}
	}
	return entries
}
