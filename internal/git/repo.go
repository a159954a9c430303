// Package git finds repositories and reads their state. It reads files where
// it can, since starting git costs more than the rest of rein's start-up.
package git

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Repo is a repository on disk.
type Repo struct {
	// Root is the top of the work tree.
	Root string
	// Dir is this work tree's git folder, and CommonDir the one that all the
	// repository's work trees share.
	Dir, CommonDir string
}

// WorktreesLock returns the file that a rein locks to add or remove one of the repository's worktrees.
func (r Repo) WorktreesLock() string { return filepath.Join(r.CommonDir, "rein-worktrees.flock") }

// Find returns the repository that git would use in a folder.
func Find(folder string) (Repo, bool) {
	for {
		dotGit := filepath.Join(folder, ".git")
		if target, ok := strings.CutPrefix(readSmall(dotGit), "gitdir:"); ok {
			dotGit = resolve(folder, strings.TrimSpace(target))
		}
		// A folder that looks like a bare repository is one, wherever it came from.
		for _, dir := range []string{dotGit, folder} {
			if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
				continue
			}
			common := resolve(dir, readSmall(filepath.Join(dir, "commondir")))
			if _, err := os.Stat(filepath.Join(common, "objects")); err == nil {
				return Repo{Root: folder, Dir: dir, CommonDir: common}, true
			}
		}
		if filepath.Dir(folder) == folder {
			return Repo{}, false
		}
		folder = filepath.Dir(folder)
	}
}

// Branch returns the current branch, or "HEAD" if there is none.
func (r Repo) Branch() string {
	if r.Dir == "" {
		return "HEAD"
	}
	if name, ok := strings.CutPrefix(readSmall(filepath.Join(r.Dir, "HEAD")), "ref: refs/heads/"); ok && name != ".invalid" {
		return name
	}
	return "HEAD"
}

// MainRoot returns the top of the main work tree, which for a linked one is
// another folder. The link must be returned, so that a folder cannot pass
// itself off as part of another repository.
func (r Repo) MainRoot() string {
	if filepath.Base(r.CommonDir) == ".git" && filepath.Dir(r.Dir) == filepath.Join(r.CommonDir, "worktrees") && r.LinkedRoot() == r.Root {
		return filepath.Dir(r.CommonDir)
	}
	return r.Root
}

// LinkedRoot returns where the git folder of a linked work tree says that the tree is, or "".
func (r Repo) LinkedRoot() string {
	if backLink := resolve(r.Dir, readSmall(filepath.Join(r.Dir, "gitdir"))); filepath.Base(backLink) == ".git" && backLink != r.Dir {
		return filepath.Dir(backLink)
	}
	return ""
}

// Linked lists the repository's linked work trees, even those whose folders are gone.
func (r Repo) Linked() (trees []Repo) {
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // Most repositories have none.
	for _, entry := range entries {
		tree := Repo{Dir: filepath.Join(r.CommonDir, "worktrees", entry.Name()), CommonDir: r.CommonDir}
		if tree.Root = tree.LinkedRoot(); tree.Root != "" {
			trees = append(trees, tree)
		}
	}
	return trees
}

// Exclude makes git ignore a pattern in this clone alone.
func (r Repo) Exclude(pattern string) error {
	path := filepath.Join(r.CommonDir, "info", "exclude")
	if slices.Contains(strings.Fields(readSmall(path)), pattern) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + pattern + "\n")
	return errors.Join(err, file.Close())
}

// RunsCommands reports whether even git status, diff or log might run a
// command that this repository names. It errs towards yes.
func (r Repo) RunsCommands() bool {
	configs := []string{filepath.Join(r.CommonDir, "config"), filepath.Join(r.Dir, "config.worktree")}
	for _, depth := range []string{"*", "*/*", "*/*/*"} {
		more, _ := filepath.Glob(filepath.Join(r.CommonDir, "modules", depth, "config")) // No match is no submodule.
		configs = append(configs, more...)
	}
	for i, path := range configs {
		isOwn := i < 2
		if config := readSmall(path); len(config) > maxSmallFile/2 || namesCommands(config, func(line string) bool { return isOwn && r.onlyMovesHooks(line) }) {
			return true
		}
	}
	return hasIndexHook(filepath.Join(r.CommonDir, "hooks"))
}

// hasIndexHook looks for the one hook that commands which only read can run.
func hasIndexHook(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, "post-index-change"))
	return err == nil
}

// onlyMovesHooks reports whether a line sets core.hooksPath, as husky does, to
// a plainly named folder without that hook.
func (r Repo) onlyMovesHooks(line string) bool {
	key, folder, _ := strings.Cut(line, "=")
	folder = strings.TrimSpace(folder)
	return strings.EqualFold(strings.TrimSpace(key), "hooksPath") && folder != "" && !strings.ContainsAny(folder, "\"\\#;~%:\t\r\x00") &&
		!strings.Contains(folder, "..") && !strings.HasPrefix(folder, "/") &&
		!hasIndexHook(filepath.Join(r.Root, folder)) && !hasIndexHook(filepath.Join(r.Dir, folder))
}

// SubmodulesRunCommands is [Repo.RunsCommands] for the repositories that this one
// tracks, in which git status and diff run git again. It reads the index.
func (r Repo) SubmodulesRunCommands() bool {
	const maxSubmodules = 500
	pending := []Repo{r}
	for seen := 0; len(pending) > 0; seen++ {
		outer := pending[0]
		pending = pending[1:]
		entries, complete := outer.readIndex()
		if !complete && outer.Dir != outer.Root || seen > maxSubmodules {
			return true
		}
		for _, entry := range entries {
			if !entry.isSubmodule {
				continue
			}
			folder := filepath.Join(outer.Root, entry.path)
			if inner, ok := Find(folder); ok && inner.Root == folder {
				if inner.RunsCommands() {
					return true
				}
				pending = append(pending, inner)
			}
		}
	}
	return false
}

// namesCommands looks for the sections and keys whose values git executes.
func namesCommands(config string, spare func(line string) bool) bool {
	for written := range strings.Lines(config) {
		line := strings.ToLower(written)
		// Only names count, not what is quoted or assigned. A key may follow its section on one line.
		name, _, _ := strings.Cut(line, "=")
		if before, rest, quoted := strings.Cut(line, `"`); quoted && len(before) < len(name) {
			name = before + rest[strings.Index(rest, `"`)+1:]
		}
		for _, word := range []string{"include", "filter", "fsmonitor", "textconv", "external", "command", "program", "hook", "pager",
			"gpg", "promisor", "partialclone", "driver", "worktree ", "worktree\t"} {
			if strings.Contains(name+" ", word) && !isHarmless(line) && !spare(written) {
				return true
			}
		}
	}
	return false
}

// isHarmless spares the commonest settings that hold one of those words.
func isHarmless(line string) bool {
	switch strings.Join(strings.Fields(line), "") {
	case "gpgsign=true", "gpgsign=false", "fsmonitor=true", "fsmonitor=false":
		return true
	}
	return false
}

const maxSmallFile = 1 << 20

// readSmall returns the start of a regular file, trimmed, or "".
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSmallFile)) // What was read is all there is to go on.
	return string(bytes.TrimSpace(data))
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
