package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/rein/rein/internal/jsonc"
	"github.com/rein/rein/internal/textfile"
)

// Load returns the tasks in a folder, or the one at a path, or for "" rein's own.
func Load(path string) ([]*Task, error) {
	if path == "" {
		own, _ := fs.Sub(builtIn, "tasks") // The name is valid.
		return loadAll(own, "")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(path, promptFile)); err == nil || strings.HasSuffix(path, ".txtar") {
		task, err := load(os.DirFS(filepath.Dir(path)), filepath.Dir(path), filepath.Base(path))
		return []*Task{task}, err
	}
	return loadAll(os.DirFS(path), path)
}

func loadAll(folder fs.FS, path string) (tasks []*Task, err error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("the tasks in %s cannot be listed: %w", path, errors.Unwrap(err))
	}
	for _, entry := range entries {
		name := entry.Name()
		if info, err := fs.Stat(folder, name); name[0] == '.' || err == nil && !info.IsDir() && !strings.HasSuffix(name, ".txtar") || holdsResults(folder, name) {
			continue
		}
		task, err := load(folder, path, name)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
	if tasks == nil {
		return nil, fmt.Errorf("%s holds no task: each is a folder, or a .txtar file, with %s, %s/ and %s", path, promptFile, repoDir, checkFile)
	}
	return tasks, checkNames(tasks)
}

// holdsResults reports whether a folder is what a run left, and not a task.
func holdsResults(folder fs.FS, name string) bool {
	_, noReport := fs.Stat(folder, name+"/"+reportFile)
	_, noPrompt := fs.Stat(folder, name+"/"+promptFile)
	return noReport == nil && noPrompt != nil
}

func checkNames(tasks []*Task) error {
	if len(tasks) > maxTasks {
		return fmt.Errorf("there are more than %d tasks", maxTasks)
	}
	seen := map[string]bool{}
	for _, task := range tasks {
		if seen[task.Name] || !filepath.IsLocal(task.Name) || strings.ContainsAny(task.Name, `/\`) {
			return fmt.Errorf("the task %.80q needs a name of its own that a file could have", task.Name)
		}
		seen[task.Name] = true
	}
	return nil
}

func load(folder fs.FS, path, name string) (_ *Task, err error) {
	task := &Task{Name: strings.TrimSuffix(name, ".txtar")}
	if task.Name == name {
		task.files = os.DirFS(filepath.Join(path, name))
	} else if task.files, err = unpack(folder, name); err != nil {
		return nil, fmt.Errorf("the task %s: %w", name, err)
	}
	if err := task.read(); err != nil {
		return nil, fmt.Errorf("the task %s: %w", filepath.Join(path, name), err)
	}
	if path != "" {
		task.path = filepath.Join(path, name)
	}
	if strings.HasPrefix(task.Git, ".") {
		task.Git = filepath.Join(path, name, task.Git)
	}
	return task, nil
}

func unpack(folder fs.FS, name string) (fs.FS, error) {
	data, err := readUpTo(folder, name, maxArchiveBytes)
	if err != nil {
		return nil, err
	}
	return txtar.FS(txtar.Parse(asOnUnix(data)))
}

func (t *Task) read() error {
	prompt, err := readUpTo(t.files, promptFile, maxPromptBytes)
	if err == nil {
		prompt, err = textfile.Decode(prompt)
	}
	if t.Prompt = strings.TrimSpace(textfile.Unix(string(prompt))); err != nil || t.Prompt == "" {
		return fmt.Errorf("it needs a %s that says what to do: %w", promptFile, cmp.Or(err, errors.New("it is empty")))
	}
	if t.has(configFile) {
		data, err := readUpTo(t.files, configFile, jsonc.MaxBytes)
		if err != nil {
			return err
		}
		doc, err := jsonc.Parse(configFile, data)
		if err != nil {
			return err
		}
		if err := doc.Decode(&t.config); err != nil {
			return err
		}
	}
	if !t.has(checkFile) {
		return fmt.Errorf("it needs a %s, which exits with 0 once the work is right", checkFile)
	}
	_, err = readUpTo(t.files, checkFile, maxCheckBytes)
	return err
}
