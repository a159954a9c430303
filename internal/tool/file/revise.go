package file

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// A revision is a file's next content, worked out but not yet saved.
type revision struct {
	data []byte
	// stale is true if the file holds changes that the model has not seen. It then
	// stays stale, so that Write cannot wipe them.
	stale  bool
	result tool.Result
}

// A reviser works out what a call does to the file at path, which is nil if it
// does not exist. It changes nothing.
type reviser func(path string, file *target) (revision, error)

// changingCall describes a call that changes the named file. Its diff for a
// question comes from revise as well or, if that fails, from the texts in the input.
func (t *Tools) changingCall(name, oldText, newText string, revise reviser) (tool.Call, error) {
	call, err := t.call(effect.Write, name, func(ctx context.Context, path string) (tool.Result, error) { return t.apply(ctx, path, revise) })
	path := call.Effect.Path
	call.Diff = func(ctx context.Context) string {
		file, err := peekTarget(ctx, path)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			file, err = t.asEdited(ctx, path, file)
		}
		if err == nil {
			if next, err := revise(path, file); err == nil {
				return next.result.Diff
			}
		}
		return diffOf(oldText, newText)
	}
	if t.workspace.Buffers != nil {
		call.SaveUnsaved = func(ctx context.Context) { _ = t.saveUnsaved(ctx, path, revise) } // Run meets the same fault, and reports it.
	}
	return call, err
}

func (t *Tools) apply(ctx context.Context, path string, revise reviser) (tool.Result, error) {
	var next revision
	err := t.withTarget(ctx, path, func(file, edited *target) (err error) {
		if next, err = revise(path, edited); err != nil {
			return err
		}
		return t.store(ctx, path, file, next.data)
	})
	if err != nil {
		return tool.Result{}, err
	}
	if !next.stale {
		t.remember(path, sha256.Sum256(next.data))
	}
	return next.result, nil
}

// withTarget locks a file for change, which gets it as it is saved and as the user sees it.
func (t *Tools) withTarget(ctx context.Context, path string, change func(file, edited *target) error) error {
	file, err := openTarget(ctx, path)
	if err == nil {
		defer file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	edited, err := t.asEdited(ctx, path, file)
	if err != nil {
		return err
	}
	return change(file, edited)
}

func revised(data []byte, report string, details any, diff string) revision {
	result := tool.Text(report, details)
	result.Diff = diff
	return revision{data: data, result: result}
}
