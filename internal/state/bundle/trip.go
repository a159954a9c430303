package bundle

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rein/rein/internal/git"
)

const (
	// A history of more than maxHistoryBytes stays at home.
	maxHistoryBytes = 100 << 20
	maxCommits      = 1000
)

// A Trip is one errand of a repository, seen from home. It is not safe for concurrent use.
type Trip struct {
	// Branch is where the work is to end up.
	Branch string
	// Base is the commit that the work starts from, and Uncommitted true if that was made of the working tree.
	Base        string
	Uncommitted bool
	// Sent is what went out. Unless it is Base, it is Base without its history and the Withheld files.
	Sent     string
	Withheld []string
	// Got is the last commit that came back, as it came. At first it is Sent.
	Got string

	run *git.Runner
	// pending is the ref that holds the work until it has a branch.
	pending string
	// tip is Got in terms of Base. grafts holds that for every commit so far.
	tip    string
	grafts map[string]string
	// entries are those of the withheld files, as update-index reads them.
	entries []string
	resumed bool
}

// Depart writes the bundle that goes out: the working tree as it is now or, if an
// earlier trip of that id has left work, that work. It holds no file that hidden
// names, by its path from the top, and no history in which such a file occurs.
func Depart(ctx context.Context, run *git.Runner, id, file string, hidden func(name string) bool) (*Trip, error) {
	t := &Trip{Branch: "remote-" + id, run: run, pending: "refs/rein/remote/" + id}
	earlier, err := run.Run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(objectname)", t.pending, "refs/heads/"+t.Branch, "refs/heads/"+t.Branch+"-*")
	if t.Base, t.resumed = earlier, earlier != ""; err == nil && !t.resumed {
		t.Base, t.Uncommitted, err = snapshot(ctx, run, "Uncommitted work, as it went to a remote agent", hidden)
	}
	if err == nil {
		t.Sent, err = t.outgoing(ctx, hidden)
	}
	if err != nil {
		return nil, err
	}
	t.Got, t.tip, t.grafts = t.Sent, t.Base, map[string]string{t.Sent: t.Base}
	return t, create(ctx, run, file, "refs/rein/outgoing/"+id, t.Sent)
}

func (t *Trip) outgoing(ctx context.Context, hidden func(string) bool) (string, error) {
	entries, err := t.run.List(ctx, "", "ls-tree", "-r", "-z", "--full-tree", t.Base)
	if err != nil {
		return "", err
	}
	var removals []string
	for _, entry := range entries {
		if _, name, _ := strings.Cut(entry, "\t"); hidden(name) {
			t.Withheld, t.entries = append(t.Withheld, name), append(t.entries, entry)
			removals = append(removals, "0 "+strings.Repeat("0", len(t.Base))+"\t"+name)
		}
	}
	if t.Withheld == nil && t.historyMayGo(ctx, hidden) {
		return t.Base, nil
	}
	tree, err := t.run.EditTree(ctx, t.Base, removals)
	if err != nil {
		return "", err
	}
	return t.run.CommitTree(ctx, tree, "The project, without its history")
}

// historyMayGo errs towards no, as for a shallow or a partial clone.
func (t *Trip) historyMayGo(ctx context.Context, hidden func(string) bool) bool {
	run := t.run.With("GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1")
	shallow, _ := run.Run(ctx, "rev-parse", "--is-shallow-repository")
	usage, _ := run.Run(ctx, "rev-list", "--disk-usage", "--objects", "--missing=error", t.Base)
	if size, err := strconv.Atoi(usage); shallow != "false" || err != nil || size > maxHistoryBytes {
		return false
	}
	names, err := run.List(ctx, "", "log", "--format=", "--name-only", "-z", "--no-renames", "--root", "--diff-merges=first-parent", "--no-relative", t.Base, "--")
	slices.Sort(names)
	return err == nil && !slices.ContainsFunc(slices.Compact(names), hidden)
}

// Receive checks a bundle that has come back, and keeps its tip under a ref.
func (t *Trip) Receive(ctx context.Context, file, got string) error {
	if !isCommitID(got) {
		return fmt.Errorf("%.80q is not the id of a commit", got)
	}
	if err := admit(ctx, t.run, file); err != nil {
		return err
	}
	tip, err := t.run.Commit(ctx, got)
	if err == nil && tip != got {
		err = fmt.Errorf("the bundle lacks the commit %s", got)
	}
	if err == nil && t.Sent != t.Base {
		tip, err = t.graft(ctx, got)
	}
	if err == nil {
		_, err = t.run.Run(ctx, "update-ref", t.pending, tip)
	}
	if err == nil {
		t.Got, t.tip = got, tip
	}
	return err
}

// graft repeats on Base the commits that were made on Sent, with the withheld files back in each.
func (t *Trip) graft(ctx context.Context, got string) (string, error) {
	list, err := t.run.Run(ctx, "rev-list", "--reverse", "--topo-order", got, "--not", t.Sent)
	commits := strings.Fields(list)
	if len(commits) > maxCommits {
		err = fmt.Errorf("it has over %d commits", maxCommits)
	}
	for _, commit := range commits {
		if err == nil && t.grafts[commit] == "" {
			t.grafts[commit], err = t.repeat(ctx, commit)
		}
	}
	return t.grafts[got], err
}

func (t *Trip) repeat(ctx context.Context, commit string) (string, error) {
	text, err := t.run.Run(ctx, "cat-file", "commit", commit)
	if err != nil {
		return "", err
	}
	tree, err := t.run.EditTree(ctx, commit, t.entries)
	if err != nil {
		return "", err
	}
	header, body, _ := strings.Cut(text, "\n\n")
	var parents, people string
	for line := range strings.SplitSeq(header, "\n") {
		switch field, value, _ := strings.Cut(line, " "); field {
		case "parent":
			parents += "parent " + t.grafts[value] + "\n"
		case "author", "committer", "encoding": // A signature would no longer fit.
			people += line + "\n"
		}
	}
	if parents == "" { // Sent itself was amended.
		parents = "parent " + t.Base + "\n"
	}
	id, err := t.run.Feed(ctx, strings.NewReader("tree "+tree+"\n"+parents+people+"\n"+body+"\n"), "hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return "", err
	}
	return id, nil
}

// Arrive puts the work on its branch, and returns the files that differ from
// Base. Branch is then empty if there is no work, and has another name if the
// user has moved that branch meanwhile, or has it checked out.
func (t *Trip) Arrive(ctx context.Context) (changed []string, err error) {
	if t.tip == t.Base && !t.resumed {
		t.Branch = ""
		_, err := t.run.Run(ctx, "update-ref", "-d", t.pending)
		return nil, err
	}
	old, err := t.run.Commit(ctx, "refs/heads/"+t.Branch)
	if err == nil && old != t.tip && !t.moveBranch(ctx, old) {
		t.Branch = fmt.Sprintf("%s-%.7s", t.Branch, t.tip)
		_, err = t.run.Run(ctx, "update-ref", "refs/heads/"+t.Branch, t.tip)
	}
	if err != nil {
		return nil, fmt.Errorf("the work is at %s, but could not be given a branch: %w", t.pending, err)
	}
	_, _ = t.run.Run(ctx, "update-ref", "-d", t.pending) // The branch has the same.
	return t.run.List(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--no-renames", t.Base, t.tip)
}

func (t *Trip) moveBranch(ctx context.Context, old string) bool {
	if old != "" && old != t.Base {
		return false
	}
	_, err := t.run.Run(ctx, "branch", "--force", "--no-track", t.Branch, t.tip)
	return err == nil
}
