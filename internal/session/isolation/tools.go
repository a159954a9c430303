package isolation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/worktree"
	"github.com/rein/rein/internal/tool"
)

type enterInput struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

type exitInput struct {
	Action  string `json:"action"`
	Discard bool   `json:"discard_changes"`
}

// Tools returns the tools with which the model moves the session.
func (p *Place) Tools() []tool.Tool {
	return []tool.Tool{{
		Name: "EnterWorktree", Deferred: true,
		Description: "Move this session into a git worktree: a separate copy of the repository, on a branch of its own. " +
			"Use it only when the user or the project's instructions ask for a worktree. Uncommitted changes do not come along.",
		Schema: `{"type": "object", "properties": {
			"name": {"type": "string", "description": "Of the tree to make or reopen; default: a new one"},
			"path": {"type": "string", "description": "Of an existing worktree, instead of a name"}}}`,
		Prepare: tool.Typed(p.prepareEnter),
	}, {
		Name: "ExitWorktree", Deferred: true,
		Description: "Move this session out of its worktree, back to the original folder. " +
			"remove deletes the tree and its branch, and is refused while they hold work.",
		Schema: `{"type": "object", "required": ["action"], "properties": {
			"action": {"type": "string", "enum": ["keep", "remove"]},
			"discard_changes": {"type": "boolean", "description": "Remove it with its work. Only if the user has said so"}}}`,
		Prepare: tool.Typed(func(in exitInput) (tool.Call, error) {
			call := tool.Call{Summary: in.Action, Effect: effect.Effect{Kind: effect.Session}}
			if in.Action == "remove" && in.Discard {
				call.Summary, call.Effect.Kind = "remove, and discard the work in it", effect.Unknown
			}
			call.Run = func(ctx context.Context, _ string) tool.Result { return p.exitWorktree(ctx, in) }
			return call, nil
		}),
	}}
}

func (p *Place) prepareEnter(in enterInput) (tool.Call, error) {
	call := tool.Call{Summary: cmp.Or(in.Name, in.Path), Effect: effect.Effect{Kind: effect.Session}}
	switch {
	case in.Name != "" && in.Path != "":
		return call, errors.New("give either name or path, not both")
	case in.Name != "":
		if err := worktree.CheckName(in.Name); err != nil {
			return call, err
		}
	case in.Path != "":
		// Any other tree is a folder that the user has not given the session.
		if in.Path = (permission.RealDisk{}).Resolve(p.host.Workspace.Abs(in.Path)); filepath.Dir(in.Path) != p.host.Gate.Policy().Trees {
			call.Effect.Kind = effect.Unknown
		}
	}
	call.Run = func(ctx context.Context, _ string) tool.Result {
		text, err := p.switchWorktree(ctx, in)
		if err != nil {
			return tool.Failf("%v.", strings.TrimSuffix(err.Error(), "."))
		}
		details := map[string]string{"worktreePath": p.host.Gate.Policy().Checkout, "message": text}
		if tree := p.tree.Load(); tree != nil {
			details["worktreePath"], details["worktreeBranch"] = tree.Path, tree.Branch()
		}
		return tool.Text(text, details)
	}
	return call, nil
}

func (p *Place) switchWorktree(ctx context.Context, in enterInput) (text string, err error) {
	old := p.tree.Load()
	switch {
	case in.Path != "":
		var tree *worktree.Tree
		if tree, err = p.worktrees("").Join(ctx, in.Path); err == nil {
			err = p.moveTo(tree)
		}
	case old != nil:
		err = fmt.Errorf("the session is in the worktree %s already: call ExitWorktree first", old.Path)
	case p.host.Gate.Policy().IsIn(permission.Plan):
		err = errors.New("plan mode changes nothing, so it makes no worktree: put that step in the plan")
	default:
		err = p.enterWorktree(ctx, in.Name)
	}
	if text = p.note; err == nil && old != nil {
		if fate := old.Keep(); fate.Path != in.Path {
			text += " The worktree " + fate.Path + " stays as it is."
		}
	}
	return text, err
}

func (p *Place) exitWorktree(ctx context.Context, in exitInput) tool.Result {
	tree := p.tree.Load()
	if tree == nil {
		return tool.Failf("The session is in no worktree that it has entered, so there is none to leave.")
	}
	var fate worktree.Fate
	switch jobs, _, _ := p.host.Jobs.Status(); {
	case in.Action == "keep":
		fate = tree.Keep()
	case p.host.Gate.Policy().IsIn(permission.Plan):
		return tool.Failf("Plan mode changes nothing, so it removes no worktree. Use the action keep.")
	case len(jobs) > 0:
		return tool.Failf("The background job %s may be using the worktree. Stop it first, or use the action keep.", jobs[0].ID)
	default:
		dir := p.host.Workspace.Dir()
		p.host.Workspace.SetDir(p.host.Workspace.Root) // A hook must not run in the folder that it removes.
		if fate = tree.Remove(ctx, in.Discard); !fate.Removed {
			advice := "Use the action keep."
			if p.host.Workspace.SetDir(dir); fate.Work.String() != "" && !in.Discard {
				advice = "Use the action keep or, only if the user agrees to lose that, discard_changes."
			}
			return tool.Failf("%s The session is still in it. %s", fate, advice)
		}
	}
	if fate.Why != "" || fate.Saved != "" {
		p.host.Notice(fate.String())
	}
	_ = p.moveTo(nil) // Only a tree can fail to be entered.
	text := fate.String() + " " + p.note
	details := map[string]any{"action": in.Action, "originalCwd": p.host.Workspace.Root, "worktreePath": fate.Path, "worktreeBranch": fate.Branch, "message": text}
	if fate.Removed {
		details["discardedFiles"], details["discardedCommits"] = len(fate.Work.Files)+len(fate.Work.Ignored), fate.Work.Commits
	}
	return tool.Text(text, details)
}
