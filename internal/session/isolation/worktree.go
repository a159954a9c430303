package isolation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/state/worktree"
)

// A Start says in which worktree the user's own session is to begin, if in any.
type Start struct {
	// Name, unless nil, is that of a tree to enter. Empty is the earlier one, or else a new name.
	Name *string
	// Earlier is the tree of a stored session, if IsStored.
	Earlier  *transcript.Worktree
	IsStored bool
	// Replaces, unless nil, is the place of a session that is about to close.
	Replaces *Place
}

// Begin enters the tree that the start names, and clears what earlier runs have left.
func (p *Place) Begin(ctx context.Context, start Start) error {
	loaded := p.host.Setup()
	release := worktree.Occupy(loaded.Repo)
	p.cleanups = append(p.cleanups, release, p.leaveWorktree)
	earlier, name := start.Earlier, start.Name
	old := start.Replaces
	if old != nil {
		if name = nil; !start.IsStored { // A cleared conversation goes on in the same place.
			earlier = old.State()
		}
	}
	if name != nil && (*name != "" || earlier == nil) {
		if err := p.enterWorktree(ctx, *name); err != nil {
			return fmt.Errorf("--worktree: %w", err)
		}
	} else if earlier != nil {
		if err := p.returnToWorktree(ctx, *earlier); err != nil {
			p.note = fmt.Sprintf("The session cannot go back to the worktree %s (%v), so it now works in %s.", earlier.Path, err, loaded.Root)
			p.host.Notice(p.note)
		}
	}
	if now := p.State(); old != nil && now != nil && earlier != nil && old.State() != nil {
		old.handedOver.Store(old.State().Path == now.Path)
	}
	p.sweepWorktrees()
	return nil
}

// worktrees returns the source of the session's worktrees. See [setup.Setup.Worktrees].
func (p *Place) worktrees(baseRef string) *worktree.Source {
	source := p.host.Setup().Worktrees(baseRef)
	if p.host.Hooks.Has("WorktreeCreate") {
		source.Create = p.host.Hooks.CreateWorktree
	}
	if p.host.Hooks.Has("WorktreeRemove") {
		source.Removing = p.host.Hooks.RemoveWorktree
	}
	return source
}

// sweepWorktrees clears, in the background, what a killed rein has left.
func (p *Place) sweepWorktrees() {
	swept := make(chan struct{})
	p.cleanups = append(p.cleanups, func() { <-swept })
	go func() {
		defer close(swept)
		if repo := p.host.Setup().Repo; repo == nil || len(repo.Linked()) == 0 {
			return
		}
		ctx, cancel := outlasting(p.host.Life, 3*time.Second) // A short run should not leave it half done.
		defer cancel()
		for _, fate := range p.worktrees("").Sweep(ctx) {
			p.host.Notice("An earlier run was cut short. " + fate.String())
		}
	}()
}

// enterWorktree moves the session to the tree of a name, which is made if need be. "" is a new name.
func (p *Place) enterWorktree(ctx context.Context, name string) error {
	if name == "" {
		name = worktree.NewName("tree")
	}
	tree, err := p.worktrees("fresh").Open(ctx, name)
	if err != nil {
		return err
	}
	return p.moveTo(tree)
}

// returnToWorktree makes the tree again if it has gone, so that work which was
// isolated never goes on in the checkout unannounced.
func (p *Place) returnToWorktree(ctx context.Context, earlier transcript.Worktree) (err error) {
	source := p.worktrees("fresh")
	var tree *worktree.Tree
	switch _, missing := os.Stat(earlier.Path); {
	case earlier.Path == source.Top:
		return nil
	case (earlier.ByHook || missing != nil) && !isBelow(source.Top, earlier.From):
		return errors.New("it is of another project")
	case missing != nil:
		if tree, err = source.Open(ctx, earlier.Name); err == nil {
			p.host.Notice(fmt.Sprintf("The worktree %s had been removed, and is made again.", tree.Path))
		}
	case earlier.ByHook:
		tree, err = source.Adopt(earlier.Name, earlier.Path)
	default:
		tree, err = source.Join(ctx, earlier.Path)
	}
	if err != nil {
		return err
	}
	return p.moveTo(tree)
}

func isBelow(folder, path string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

// moveTo makes a tree the session's working folder, or the original for nil.
func (p *Place) moveTo(tree *worktree.Tree) error {
	places := p.host.Gate.Policy().Places
	if tree != nil && tree.Path == places.Checkout { // The session started there.
		tree.Keep()
		tree = nil
	}
	if places.Tree = ""; tree != nil {
		places.Tree = tree.Path
		if err := tree.MakeFolder(places.WorkDir()); err != nil {
			return fmt.Errorf("%w. %s", err, tree.Leave(p.host.Life))
		}
	}
	p.tree.Store(tree)
	p.host.Gate.SetTree(places.Tree)
	p.host.Workspace.Move(places.WorkDir())
	if p.note = "You work in " + places.Root + ", and in no separate worktree."; tree != nil {
		p.note = fmt.Sprintf("You work in %s, a worktree%s. It is a separate copy of %s, without the uncommitted changes there. "+
			"Use the worktree's paths, and leave the original alone.", places.WorkDir(), onBranch(tree.Branch()), places.Root)
	}
	p.host.Moved()
	return nil
}

func onBranch(branch string) string {
	if branch == "" {
		return ""
	}
	return " on the branch " + branch
}

// leaveWorktree winds the tree up as the session closes, after its commands have ended.
func (p *Place) leaveWorktree() {
	if tree := p.tree.Swap(nil); tree != nil {
		p.host.Workspace.Move(p.host.Workspace.Root) // A hook must not run in the folder that it removes.
		if fate := p.windUp(tree); fate.Why != "" && !p.handedOver.Load() {
			p.host.Notice(fate.String())
		}
	}
}

// windUp leaves a tree for good, and frees what the checkpoints keep for scanning it.
func (p *Place) windUp(tree *worktree.Tree) worktree.Fate {
	if p.host.Changes.Store != nil {
		p.host.Changes.Store.Forget(tree.Path)
	}
	return tree.Leave(p.host.Life)
}

// IsolateInWorktree gives an agent a tree that is named after it, so that one which
// goes on finds its tree again, or has it made again in the same place.
func (p *Place) IsolateInWorktree(ctx context.Context, a Agent) error {
	if p.host.Setup().Flags.Restricted && p.host.Gate.Policy().DeniesTool("EnterWorktree") { // To make one runs git's hooks and filters.
		return errors.New("--restricted allows no worktree, unless --tools names EnterWorktree")
	}
	source := p.worktrees("head")
	source.Beside = p.tree.Load()
	dir := p.host.Gate.Policy().Original(p.host.Workspace.Dir())
	tree, err := source.Open(ctx, "agent-"+a.Report.Started.ID)
	if err == nil {
		err = p.moveTo(tree)
	}
	if err != nil {
		return err
	}
	if dir = p.host.Gate.Policy().InTree(dir); tree.MakeFolder(dir) == nil {
		p.host.Workspace.SetDir(dir)
	}
	p.cleanups = append(p.cleanups, func() {
		p.host.Workspace.Move(p.host.Workspace.Root) // A hook must not run in the folder that it removes.
		fate := p.windUp(tree)
		if a.Report.Notes = append(a.Report.Notes, fate.String()); !fate.Removed {
			a.Report.WorktreePath, a.Report.WorktreeBranch = fate.Path, fate.Branch
			p.host.Notice(fmt.Sprintf("Agent %s: %s", a.Report.Started.Name, fate))
		}
	})
	return nil
}
