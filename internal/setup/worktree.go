package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/worktree"
)

func (w *Workspace) findCopies() permission.Copies {
	checkout, main := w.Root, w.Root
	if w.Repo != nil {
		checkout, main = w.Repo.Root, w.Repo.MainRoot()
	}
	trees := resolve(filepath.Join(main, worktree.Folder))
	if _, holds := fspath.Below(trees, main); holds { // A link must not make the whole project pass for worktrees.
		trees = filepath.Join(main, worktree.Folder)
	}
	return permission.Copies{Checkout: checkout, Trees: trees}
}

// Worktrees returns the session's checkout as the source of worktrees. Without
// the setting, baseRef is "fresh" or "head". The hooks are left to the caller.
func (s *Setup) Worktrees(baseRef string) *worktree.Source {
	if chosen := s.Settings.Text(settings.WorktreeBase); chosen != "" {
		baseRef = chosen
	}
	return &worktree.Source{Repo: s.Repo, Top: s.Copies.Checkout, Trees: s.Copies.Trees, StateDir: s.Home.Own("worktrees"), Env: s.ChildEnv(), Trusted: s.Trusted,
		Fresh: baseRef == "fresh", Links: s.Settings.List(settings.WorktreeLinks), Sparse: s.Settings.List(settings.WorktreeSparse)}
}

// mirrorRules makes what the sandbox denies in the checkout hold in its worktrees
// too, and moves what it allows there to the session's own tree.
func mirrorRules(rules *sandbox.Rules, copies permission.Copies) {
	var trees []string
	if copies.Tree != "" {
		trees = append(trees, copies.Tree)
		rules.DenyWrite = append(rules.DenyWrite, mirrored(rules.DenyWrite, copies, copies.Tree)...)
		rules.AllowRead = append(rules.AllowRead, mirrored(rules.AllowRead, copies, copies.Tree)...)
		for i, p := range rules.AllowWrite {
			rules.AllowWrite[i].Base = copies.InTree(p.Base)
		}
	}
	entries, _ := os.ReadDir(copies.Trees) // Most projects have none.
	for _, entry := range entries {
		if tree := filepath.Join(copies.Trees, entry.Name()); tree != copies.Tree && tree != copies.Checkout && entry.IsDir() {
			trees = append(trees, tree)
		}
	}
	denyRead, secrets := slices.Clone(rules.DenyRead), slices.Clone(rules.Secrets)
	for _, tree := range trees {
		rules.DenyRead = append(rules.DenyRead, mirrored(denyRead, copies, tree)...)
		rules.Secrets = append(rules.Secrets, mirrored(secrets, copies, tree)...)
	}
}

// mirrored returns the patterns that name, in a tree, what others name in the checkout.
func mirrored(patterns []sandbox.Pattern, copies permission.Copies, tree string) (mirrors []sandbox.Pattern) {
	checkout, isOwn := copies.Checkout, tree == copies.Tree
	for _, p := range patterns {
		rest, inCheckout := fspath.Below(checkout, p.Base)
		_, aboveCheckout := fspath.Below(p.Base, checkout)
		_, aboveTree := fspath.Below(p.Base, tree)
		switch {
		case aboveTree && !isOwn && p.Matches != nil && strings.Contains(p.Glob, "**") && p.Glob != "**":
			// Its search reaches the tree already, where a rule knows each path's counterpart.
		case inCheckout:
			p.Base = filepath.Join(tree, rest)
			mirrors = append(mirrors, p)
		case aboveCheckout && p.Matches != nil:
			mirrors = append(mirrors, sandbox.Pattern{Base: tree, Glob: "**/*", Matches: p.Matches})
		case aboveCheckout && isOwn && p.Glob != "" && p.Glob != "**":
			mirrors = append(mirrors, sandbox.Pattern{Base: tree, Glob: "**/*", Matches: func(path string) bool {
				rest, _ := fspath.Below(p.Base, copies.Original(path))
				return doublestar.MatchUnvalidated(p.Glob, filepath.ToSlash(rest))
			}})
		}
	}
	return mirrors
}
