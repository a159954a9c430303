package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rein/rein/internal/proc"
)

// Withheld lists what trust in the folder would turn on: its settings, and what
// its git configuration may run. Nothing is hidden or cut, since a name such as
// GIT_CONFIG_KEY_0 only looks like a secret's. The text is not yet safe to print.
func (s *Setup) Withheld() (lines []string) {
	for _, e := range s.Settings.Withheld {
		lines = append(lines, newValue(e, true).String())
	}
	lines = append(lines, s.withheldPlugins()...)
	lines = append(lines, s.WithheldMCP()...)
	lines = append(lines, s.withheldSkills()...)
	lines = append(lines, s.withheldAgents()...)
	lines = append(lines, s.withheldLanguageServers()...)
	if s.Repo == nil || s.Trusted() {
		return lines
	}
	if s.Repo.RunsCommands() {
		lines = append(lines, s.gitCommands()...)
	}
	// This reads the whole index, which a start with no question to ask should not wait for.
	if _, err := os.Lstat(filepath.Join(s.Repo.Root, ".gitmodules")); (err == nil || lines != nil) && s.Repo.SubmodulesRunCommands() {
		lines = append(lines, "git may run commands that the configuration of a submodule names ("+s.Repo.Root+")")
	}
	return lines
}

// gitCommands lists all of the repository's configuration but the ordinary
// keys, so that no command is missed for having a rare name.
func (s *Setup) gitCommands() (lines []string) {
	for _, file := range []string{filepath.Join(s.Repo.CommonDir, "config"), filepath.Join(s.Repo.Dir, "config.worktree")} {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		listing, err := s.listGitConfig(file)
		if err != nil {
			lines = append(lines, fmt.Sprintf("git may run commands that %s names, which cannot be listed: %v", file, err))
		}
		for entry := range strings.SplitSeq(listing, "\x00") {
			if key, value, _ := strings.Cut(entry, "\n"); key != "" && !isOrdinaryGitKey(key) {
				lines = append(lines, fmt.Sprintf("git: %s = %s (%s)", key, value, file))
			}
		}
	}
	hook := filepath.Join(s.Repo.CommonDir, "hooks", "post-index-change")
	if _, err := os.Lstat(hook); err == nil {
		lines = append(lines, "git status may run the hook "+hook)
	}
	if lines == nil {
		return []string{"git may run commands that the configuration under " + s.Repo.CommonDir + " names"}
	}
	return lines
}

// listGitConfig has git parse one file. It runs outside the repository and
// follows no include, so nothing that the file names is run or read.
func (s *Setup) listGitConfig(file string) (string, error) {
	const timeout, maxBytes = 5 * time.Second, 1 << 20
	program, err := s.Flags.Env.LookPath("git")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	out, err := proc.Output(ctx, &exec.Cmd{Path: program, Args: []string{"git", "config", "--no-includes", "--null", "--list", "--file", file},
		Dir: filepath.VolumeName(file) + string(filepath.Separator), Env: s.ChildEnv()}, maxBytes)
	return string(out), err
}

// isOrdinaryGitKey reports whether a key is one that every clone has, and that names no command.
func isOrdinaryGitKey(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	switch section + filepath.Ext(key) {
	case "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase", "core.precomposeunicode", "core.symlinks",
		"remote.url", "remote.fetch", "branch.remote", "branch.merge", "submodule.url", "submodule.active", "user.name", "user.email":
		return true
	}
	return false
}
