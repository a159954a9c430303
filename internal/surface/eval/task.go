// Package eval measures a model in rein: it runs tasks in scratch copies, checks
// each outcome with what the agent could not see, and reports the rates.
package eval

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/textfile"
)

//go:embed tasks/*.txtar
var builtIn embed.FS

// The parts of a task. The agent gets only the first two.
const (
	promptFile  = "prompt.md"
	repoDir     = "repo"
	checkFile   = "check.sh"
	checkDir    = "check"
	solutionDir = "solution"
	configFile  = "task.json"
)

const (
	maxTasks       = 10_000
	maxPromptBytes = 1 << 20
	maxCheckBytes  = 16 << 20
	// maxArchiveBytes bounds a task that is one file, and a file of instances.
	maxArchiveBytes = 256 << 20
)

// A Task is a repository, a prompt, and usually a check.
type Task struct {
	Name, Prompt string
	config
	// files is nil if the task has nothing but its prompt and a git repository.
	files fs.FS
	// path is empty unless the task is a folder or a file on disk.
	path string
}

// config is a task's task.json.
type config struct {
	// Needs are the programs without which it is skipped.
	Needs []string `json:"needs"`
	// Git, unless empty, is a repository whose Commit the agent starts from.
	Git    string `json:"git"`
	Commit string `json:"commit"`
}

func (t *Task) has(part string) bool {
	if t.files == nil {
		return false
	}
	_, err := fs.Stat(t.files, part)
	return err == nil
}

// secrets returns where the task's answers really are, since links may lead out of
// the folder of tasks. A repository on this machine has them in its later commits.
func (t *Task) secrets() (paths []string) {
	places := []string{strings.TrimPrefix(t.Git, "file://"), t.path, filepath.Join(t.path, checkFile), filepath.Join(t.path, checkDir), filepath.Join(t.path, solutionDir)}
	for _, place := range places {
		if target, err := filepath.EvalSymlinks(place); err == nil && filepath.IsAbs(place) {
			paths = append(paths, target)
		}
	}
	return paths
}

// asOnUnix undoes what an editor on Windows adds, which neither sh nor txtar can read.
// A text whose first line ends with LF keeps its other line ends, which a task may be about.
func asOnUnix(data []byte) []byte {
	data, _ = textfile.Decode(data) // A task may be about bytes that are not UTF-8, too.
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.Contains(first, []byte("\r")) {
		return []byte(textfile.Unix(string(data)))
	}
	return data
}

func readUpTo(folder fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(folder, name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s must be a regular file of at most %d MiB", name, limit>>20)
	}
	return fs.ReadFile(folder, name)
}

// Select keeps the tasks whose names match one of some patterns, or all if there is none.
func Select(tasks []*Task, patterns []string) ([]*Task, error) {
	var chosen []*Task
	for _, pattern := range patterns {
		matched := false
		for _, task := range tasks {
			if matches, _ := filepath.Match(pattern, task.Name); matches {
				if matched = true; !slices.Contains(chosen, task) {
					chosen = append(chosen, task)
				}
			}
		}
		if !matched {
			return nil, fmt.Errorf("no task matches %.80q: --list names them", pattern)
		}
	}
	if patterns == nil {
		return tasks, nil
	}
	return chosen, nil
}

// overlay copies one of the task's folders over another, if it has that. No link that the agent has left leads the copy astray.
func (t *Task) overlay(part, onto string) error {
	if !t.has(part) {
		return nil
	}
	root, err := os.OpenRoot(onto)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(t.files, part, func(path string, entry fs.DirEntry, err error) error {
		name, isInside := strings.CutPrefix(path, part+"/")
		switch {
		case err != nil || !isInside:
			return err
		case entry.IsDir() && entry.Name() == ".git": // Its history may hold the solution.
			return fs.SkipDir
		case entry.IsDir():
			return root.MkdirAll(name, 0o755)
		}
		return t.copyFile(path, root, name)
	})
}

func (t *Task) copyFile(path string, root *os.Root, name string) error {
	info, err := fs.Lstat(t.files, path)
	if err = cmp.Or(err, root.RemoveAll(name)); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := fs.ReadLink(t.files, path)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	from, err := t.files.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
