package rein

import (
	"context"
	"fmt"

	"github.com/rein/rein/internal/state/worktree"
)

// inheritPlace has an agent work where its caller does, and stay there if the caller moves.
func (s *Session) inheritPlace() {
	caller := s.assignment.caller
	s.isolation.tree.Store(caller.isolation.tree.Load())
	s.workspace.Move(s.gate.Policy().WorkDir())
	s.sandbox.box = s.sandbox.box.Under(s.sandboxRules)
}

// isolateInWorktree gives an agent a tree that is named after it, so that one which
// goes on finds its tree again, or has it made again in the same place.
func (s *Session) isolateInWorktree(ctx context.Context) error {
	a, source := s.assignment, s.worktrees("head")
	source.Beside = s.isolation.tree.Load()
	dir := s.gate.Policy().Original(s.workspace.Dir())
	tree, err := source.Open(ctx, "agent-"+a.ID)
	if err == nil {
		err = s.moveTo(tree)
	}
	if err != nil {
		return err
	}
	if dir = s.gate.Policy().InTree(dir); tree.MakeFolder(dir) == nil {
		s.workspace.SetDir(dir)
	}
	s.cleanups = append(s.cleanups, func() error {
		s.workspace.Move(s.workspace.Root) // A hook must not run in the folder that it removes.
		a.reportTree(s.windUp(tree))
		return nil
	})
	return nil
}

// reportTree tells the caller what became of the agent's tree, and the user too if it is kept.
func (a *assignment) reportTree(fate worktree.Fate) {
	if a.report.Notes = append(a.report.Notes, fate.String()); !fate.Removed {
		a.report.WorktreePath, a.report.WorktreeBranch = fate.Path, fate.Branch
		a.caller.crew.lead.notice(fmt.Sprintf("Agent %s: %s", a.report.Started.Name, fate))
	}
}
