package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/phrase"
)

// Work is what a tree holds that exists nowhere else.
type Work struct {
	// Files are those that are changed or untracked, by their paths from the top.
	Files, Ignored []string
	Commits        int
	// Repositories are the submodules and other repositories in the tree.
	Repositories []string
	// Other are phrases, such as "an unfinished rebase".
	Other []string
}

// String lists the work, and is "" if there is none.
func (w Work) String() string {
	var parts []string
	if w.Commits > 0 {
		parts = append(parts, phrase.Count(w.Commits, "commit")+" found nowhere else")
	}
	for i, names := range [][]string{w.Files, w.Ignored, w.Repositories} {
		const shown = 5
		if len(names) == 0 {
			continue
		}
		list := fmt.Sprintf("%.80q", names[:min(len(names), shown)])
		if list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`); len(names) > shown {
			list += ", …"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", phrase.Count(len(names), []string{"uncommitted file", "ignored file", "submodule"}[i]), list))
	}
	return strings.Join(append(parts, w.Other...), ", ")
}

// work asks git what the tree holds at this moment.
func (t *Tree) work(ctx context.Context) (w Work, err error) {
	untouched := t.ByHook && t.isAsMade(ctx)
	if t.ByHook && !untouched {
		w.Other = []string{"files that may have changed since the hook made it"}
	}
	if t.repo == nil {
		return w, nil
	}
	run, err := t.git(ctx)
	if err != nil {
		return w, err
	}
	w.Other = append(w.Other, leftInGitDir(t.repo.Dir)...)
	for _, look := range []func(context.Context, *git.Runner, *Work) error{t.findChanges, t.findHidden, t.findCommits, t.findStashes} {
		if err := look(ctx, run, &w); err != nil {
			return w, err
		}
	}
	if untouched {
		w.Ignored = nil // The hook put them there.
	}
	return w, nil
}

func (t *Tree) findChanges(ctx context.Context, run *git.Runner, w *Work) error {
	entries, err := run.List(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored", "--ignore-submodules=dirty")
	placed := map[string]bool{}
	if t.record != nil {
		for _, name := range t.record.Placed {
			placed[name] = true
		}
	}
	for _, entry := range entries {
		switch state, name := entry[:min(2, len(entry))], entry[min(3, len(entry)):]; {
		case (state == "??" || state == "!!") && placed[name] && t.isCopy(name):
		case strings.HasSuffix(name, "/"):
			w.Repositories = append(w.Repositories, strings.TrimSuffix(name, "/"))
		case state == "!!":
			w.Ignored = append(w.Ignored, name)
		default:
			w.Files = append(w.Files, name)
		}
	}
	return err
}

// findHidden finds what git status does not look at: the folders of submodules,
// and files that are marked assume-unchanged or skip-worktree.
func (t *Tree) findHidden(ctx context.Context, run *git.Runner, w *Work) error {
	entries, err := run.List(ctx, "", "ls-files", "-z", "-v", "--stage")
	for _, entry := range entries {
		state, name, _ := strings.Cut(entry, "\t")
		if strings.Contains(state, " 160000 ") {
			if inside, _ := os.ReadDir(filepath.Join(t.Path, name)); len(inside) > 0 {
				w.Repositories = append(w.Repositories, name)
			}
		} else if !strings.HasPrefix(state, "H") && fspath.Exists(filepath.Join(t.Path, name)) && !slices.Contains(w.Files, name) {
			w.Files = append(w.Files, name)
		}
	}
	return err
}

// findCommits counts those that only the tree's own branches lead to.
func (t *Tree) findCommits(ctx context.Context, run *git.Runner, w *Work) error {
	tips, others := []string{"HEAD"}, []string{"main-worktree/HEAD"}
	for _, branch := range t.branches() {
		tips, others = append(tips, "refs/heads/"+branch), append(others, "--exclude="+branch)
	}
	if others = append(others, "--branches", "--tags", "--remotes"); t.record != nil && t.record.Base != "" {
		others = append(others, "--end-of-options", t.record.Base)
	}
	out, err := run.Run(ctx, slices.Concat([]string{"rev-list", "--count", "--ignore-missing"}, tips, []string{"--not"}, others, []string{"--"})...)
	if err == nil {
		w.Commits, err = strconv.Atoi(out)
	}
	return err
}

// branches returns the branch that is checked out, and the one that was made with the tree.
func (t *Tree) branches() []string {
	return slices.DeleteFunc(slices.Compact([]string{t.Branch(), t.ownBranch()}), func(branch string) bool { return branch == "" })
}

// ownBranch returns the branch that goes with the tree, or "". No record can name another.
func (t *Tree) ownBranch() string {
	if t.record == nil || t.record.Branch != branchPrefix+filepath.Base(t.Path) {
		return ""
	}
	return t.record.Branch
}

// findStashes goes by their subjects, since all the trees of a repository share one stack.
func (t *Tree) findStashes(ctx context.Context, run *git.Runner, w *Work) error {
	subjects, err := run.List(ctx, "", "log", "--walk-reflogs", "-z", "--format=%gs", "--ignore-missing", "refs/stash", "--")
	places := t.branches()
	if t.Branch() == "" {
		places = append(places, "(no branch)")
	}
	if slices.ContainsFunc(subjects, func(subject string) bool {
		place, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(subject, "WIP on "), "On "), ":")
		return slices.Contains(places, place)
	}) {
		w.Other = append(w.Other, "a stash")
	}
	return err
}

const moduleHistory = "the history of a submodule"

// leftInGitDir names what lies in a tree's own git folder, and would go with it.
func leftInGitDir(gitDir string) (left []string) {
	for _, sign := range [][2]string{
		{"rebase-merge", "an unfinished rebase"}, {"rebase-apply", "an unfinished rebase"}, {"MERGE_HEAD", "an unfinished merge"},
		{"CHERRY_PICK_HEAD", "an unfinished cherry-pick"}, {"REVERT_HEAD", "an unfinished revert"}, {"sequencer", "commits still to be picked"},
		{"BISECT_LOG", "an unfinished bisection"}, {"refs/worktree", "refs of its own"}, {"modules", moduleHistory},
	} {
		if fspath.Exists(filepath.Join(gitDir, sign[0])) {
			left = append(left, sign[1])
		}
	}
	return left
}
