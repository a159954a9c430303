package hook

import (
	"cmp"
	"context"
	"errors"
)

// CreateWorktree fires WorktreeCreate, and returns the path that a hook has given.
func (r *Runner) CreateWorktree(ctx context.Context, name string) (string, error) {
	o := r.Fire(ctx, Event{Name: "WorktreeCreate", Fields: map[string]any{"name": name}})
	if why := o.Objection(); why != "" {
		return "", errors.New("a WorktreeCreate hook failed: " + why)
	}
	return cmp.Or(o.Text("worktreePath"), o.answer), nil
}

// RemoveWorktree fires WorktreeRemove. A hook that fails is reported as any other is.
func (r *Runner) RemoveWorktree(ctx context.Context, path string) {
	ctx, cancel := within(ctx, maxPartingTime) // The session may be closing.
	defer cancel()
	r.Fire(ctx, Event{Name: "WorktreeRemove", Fields: map[string]any{"worktree_path": path}})
}
