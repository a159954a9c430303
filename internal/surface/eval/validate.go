package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
)

// Validate shows, without a model, that each task's check fails before its solution and passes after.
func Validate(ctx context.Context, tasks []*Task, config Config) error {
	r, err := newRunner(config)
	if r != nil {
		defer removeAll(r.scratch)
	}
	if err != nil {
		return err
	}
	var mu sync.Mutex
	faults := 0
	r.each(ctx, len(tasks), func(i, _ int) {
		line := "skipped, since " + r.whySkipped(tasks[i])
		var err error
		if r.whySkipped(tasks[i]) == "" {
			line, err = "fails before its solution, and passes after", cmp.Or(r.expect(ctx, tasks[i], false), r.expect(ctx, tasks[i], true))
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			line, faults = err.Error(), faults+1
		}
		r.Progress(tasks[i].Name + ": " + line)
	})
	if faults > 0 {
		return fmt.Errorf("%d of %d tasks are not sound", faults, len(tasks))
	}
	return context.Cause(ctx)
}

func (r *runner) expect(ctx context.Context, task *Task, solved bool) error {
	if !task.has(solutionDir) {
		return errors.New("it has no " + solutionDir + " folder")
	}
	work, err := newCopy(ctx, task, r.scratch, r.env)
	if err != nil {
		return err
	}
	defer work.remove()
	if solved {
		if err := task.overlay(solutionDir, work.dir); err != nil {
			return err
		}
	}
	switch passed, output, err := work.check(ctx, r.Options); {
	case err != nil:
		return err
	case passed && !solved:
		return errors.New("its check passes before anything is done")
	case !passed && solved:
		return fmt.Errorf("its check fails with its solution:\n%.2000s", output)
	}
	return nil
}
