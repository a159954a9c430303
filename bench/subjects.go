package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/scripted"
)

// A subject is something of which a user may have much.
type subject struct {
	name    string
	sizes   []int
	prepare preparation
	// work is what the agent does in each run, with args added to its own.
	work func(w *world, n int) []scripted.Reply
	args []string
	// hasFloor says that the floor can do the work too.
	hasFloor bool
	// firstDiffers says that the first session in a project does more than later ones.
	firstDiffers bool
}

var mayEdit = []string{"--allowedTools", "Edit"}

var subjects = []subject{
	{name: "steps", sizes: []int{100, 1000, 500, 5000}, prepare: inGit(noMore), work: (*world).shellSteps, hasFloor: true},
	{name: "edit-steps", sizes: []int{500, 5000}, prepare: inProject(100, noMore), work: editSteps, args: mayEdit},
	{name: "files", sizes: []int{1000, 10_000, 100_000}, prepare: addFiles, work: mixedSteps, args: mayEdit, firstDiffers: true},
	{name: "files-in-git", sizes: []int{1000, 10_000, 100_000}, prepare: inGit(addFiles), work: mixedSteps, args: mayEdit, firstDiffers: true},
	{name: "skills", sizes: []int{100, 1000, 10_000}, prepare: inProject(1000, addSkills), work: mixedSteps, args: mayEdit},
	{name: "permission-rules", sizes: []int{100, 1000, 10_000}, prepare: inProject(1000, addPermissionRules), work: mixedSteps, args: mayEdit},
	{name: "path-rules", sizes: []int{100, 1000, 10_000}, prepare: inProject(1000, addPathRules), work: mixedSteps, args: mayEdit},
	{name: "transcript-mb", sizes: []int{1, 10, 100}, prepare: inGit(addTranscript), work: oneStep, args: []string{"--continue"}},
}

// A preparation puts n of a subject into a new world.
type preparation func(ctx context.Context, w *world, n int) error

func noMore(context.Context, *world, int) error { return nil }

func inGit(prepare preparation) preparation {
	return func(ctx context.Context, w *world, n int) error {
		if err := prepare(ctx, w, n); err != nil {
			return err
		}
		return w.commit(ctx)
	}
}

// inProject adds files in git, for searches, rules and checkpoints to meet.
func inProject(files int, prepare preparation) preparation {
	return inGit(func(ctx context.Context, w *world, n int) error {
		return errors.Join(addFiles(ctx, w, files), prepare(ctx, w, n))
	})
}

func oneStep(w *world, _ int) []scripted.Reply { return w.shellSteps(1) }

// mixedSteps searches the project twice, and then takes fifteen edit steps.
func mixedSteps(w *world, _ int) []scripted.Reply {
	searches := []scripted.Reply{{scripted.Call("Grep", "pattern", `func F7\(`)}, {scripted.Call("Glob", "pattern", "**/f7.go")}}
	return append(searches, editSteps(w, 15)...)
}

// editSteps goes round five files: the shell writes one, and then it is read and edited.
func editSteps(w *world, n int) (steps []scripted.Reply) {
	for round := 0; len(steps) < n; round++ {
		name := fmt.Sprintf("src/area0/pkg%d/new.go", round%5)
		path := filepath.Join(w.project, name)
		steps = append(steps,
			scripted.Reply{bash(fmt.Sprintf("{ echo before %d; cat sample.txt; } > %s", round, name))},
			scripted.Reply{scripted.Call("Read", "file_path", path)},
			scripted.Reply{scripted.Call("Edit", "file_path", path, "old_string", "before", "new_string", "after")})
	}
	return steps[:n]
}

// writeEach writes n files below dir.
func writeEach(ctx context.Context, dir string, n int, file func(i int) (name, content string)) error {
	for i := range n {
		name, content := file(i)
		if err := errors.Join(ctx.Err(), writeFile(dir, name, content)); err != nil {
			return err
		}
	}
	return nil
}

// addFiles writes files of 1 KB, twenty to a folder.
func addFiles(ctx context.Context, w *world, n int) error {
	body := strings.Repeat("\tprintln(\"a line of some forty bytes\")\n", 25)
	return writeEach(ctx, w.project, n, func(i int) (string, string) {
		return fmt.Sprintf("src/area%d/pkg%d/f%d.go", i/1000, i/20, i), fmt.Sprintf("package p\n\nfunc F%d() {\n%s}\n", i, body)
	})
}

func addSkills(ctx context.Context, w *world, n int) error {
	description, body := strings.Repeat("Use it for one of many things. ", 7), strings.Repeat("A line of the instructions.\n", 180)
	return writeEach(ctx, w.home, n, func(i int) (string, string) {
		return fmt.Sprintf(".claude/skills/skill-%d/SKILL.md", i),
			fmt.Sprintf("---\nname: skill-%d\ndescription: %s\nallowed-tools: Read, Grep\n---\n%s", i, description, body)
	})
}

// addPermissionRules writes rules of five shapes, none of which stops the work.
func addPermissionRules(_ context.Context, w *world, n int) error {
	rules := map[string][]string{}
	for i := range n / 5 {
		rules["allow"] = append(rules["allow"], fmt.Sprintf("Bash(npm run task%d *)", i))
		rules["ask"] = append(rules["ask"], fmt.Sprintf("Edit(src/generated%d/**)", i))
		rules["deny"] = append(rules["deny"], fmt.Sprintf("Bash(tool%d *)", i), fmt.Sprintf("Read(./secrets%d/**)", i), fmt.Sprintf("Read(**/*.key%d)", i))
	}
	settings, err := json.Marshal(map[string]any{"permissions": rules})
	if err != nil {
		return err
	}
	return writeFile(w.home, ".claude/settings.json", string(settings))
}

// addPathRules writes an instruction file for each of n packages, of which the work touches five.
func addPathRules(ctx context.Context, w *world, n int) error {
	body := strings.Repeat("A line of the instructions.\n", 20)
	return writeEach(ctx, w.project, n, func(i int) (string, string) {
		return fmt.Sprintf(".claude/rules/rule-%d.md", i), fmt.Sprintf("---\npaths:\n  - \"src/**/pkg%d/*.{go,s}\"\n---\n%s", i, body)
	})
}

// addTranscript has rein itself write a transcript of so many megabytes, to within a step.
func addTranscript(ctx context.Context, w *world, megabytes int) error {
	const callsPerStep, outputBytes = 4, 25_000
	const stepBytes = 2 * callsPerStep * outputBytes // Each output is recorded twice.
	if err := writeFile(w.project, "long.txt", strings.Repeat("a sample line of some forty characters.\n", outputBytes/40)); err != nil {
		return err
	}
	var args []string
	for missing := megabytes * 1e6; missing >= stepBytes; args = []string{"--continue"} {
		steps := make([]scripted.Reply, missing/stepBytes)
		for i := range steps {
			for j := range callsPerStep {
				steps[i] = append(steps[i], bash(fmt.Sprintf("echo %d.%d; cat long.txt", i, j)))
			}
		}
		if _, err := w.run(ctx, steps, args...); err != nil {
			return err
		}
		found, _ := filepath.Glob(filepath.Join(w.home, ".claude/projects/*/*.jsonl")) // An error finds none.
		if len(found) != 1 {
			return fmt.Errorf("rein wrote %d transcripts in place of one", len(found))
		}
		info, err := os.Stat(found[0])
		if err != nil {
			return err
		}
		missing = megabytes*1e6 - int(info.Size())
	}
	return nil
}
