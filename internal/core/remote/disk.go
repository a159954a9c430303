package remote

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/safety/permission"
)

// The gate at home judges a call by the worker's files, through these two.
type (
	diskQuery struct {
		Op, Path string
		Flag     bool
	}
	diskAnswer struct {
		Paths []string
		// Targets go with the Paths of a search.
		Targets []string `json:",omitempty"`
		Yes     bool
	}
)

// A farDisk is the worker's [permission.Disk]. A question that fails ends the
// connection, so no call runs on an answer that was made up.
type farDisk struct{ *link.Conn }

func (d farDisk) ask(op, path string, flag bool) (answer diskAnswer) {
	ctx, cancel := context.WithTimeout(d.Life, startPatience)
	defer cancel()
	if err := d.Call(ctx, askDisk, diskQuery{op, path, flag}, &answer); err != nil {
		d.End(fmt.Errorf("its files cannot be looked at: %w", err))
	}
	return answer
}

func (d farDisk) Resolve(path string) string {
	if answer := d.ask("resolve", path, false); len(answer.Paths) == 1 && filepath.IsAbs(answer.Paths[0]) {
		return filepath.Clean(answer.Paths[0])
	}
	return path
}

func (d farDisk) IsFolder(path string) bool { return d.ask("isFolder", path, false).Yes }

func (d farDisk) GitRunsCommands(folder string) bool { return d.ask("gitRuns", folder, false).Yes }

func (d farDisk) Expand(pattern string, dotFiles bool) ([]string, bool) {
	answer := d.ask("expand", pattern, dotFiles)
	return answer.Paths, answer.Yes
}

func (d farDisk) Find(folder string, match func(path, target string) bool) (string, bool) {
	return d.ask("find", folder, false).first(match)
}

func (d farDisk) FindTracked(folder string, wholeRepo bool, match func(path, target string) bool) (string, bool) {
	return d.ask("findTracked", folder, wholeRepo).first(match)
}

func (a diskAnswer) first(match func(path, target string) bool) (found string, complete bool) {
	if len(a.Targets) != len(a.Paths) {
		return "", false
	}
	for i, path := range a.Paths {
		target := a.Targets[i]
		if target == "" {
			target = path
		}
		if match(path, target) {
			return path, true
		}
	}
	return "", a.Yes
}

func answerDisk(_ context.Context, q diskQuery) (answer diskAnswer, err error) {
	var disk permission.RealDisk
	list := func(path, target string) bool {
		if target == path {
			target = ""
		}
		answer.Paths, answer.Targets = append(answer.Paths, path), append(answer.Targets, target)
		return false
	}
	switch q.Op {
	case "resolve":
		answer.Paths = []string{disk.Resolve(q.Path)}
	case "isFolder":
		answer.Yes = disk.IsFolder(q.Path)
	case "gitRuns":
		answer.Yes = disk.GitRunsCommands(q.Path)
	case "expand":
		answer.Paths, answer.Yes = disk.Expand(q.Path, q.Flag)
	case "find":
		_, answer.Yes = disk.Find(q.Path, list)
	case "findTracked":
		_, answer.Yes = disk.FindTracked(q.Path, q.Flag, list)
	default:
		err = fmt.Errorf("there is no question %.40q", q.Op)
	}
	return answer, err
}
