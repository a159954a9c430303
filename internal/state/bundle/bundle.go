// Package bundle carries a repository to another machine, and the work back, as
// git bundles. At home it touches neither the working tree nor the index.
package bundle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/rein/rein/internal/git"
)

// MaxBytes is the size of the largest bundle, either way.
const MaxBytes = 1 << 30

// create writes the bundle of a commit, less what some others lead to.
func create(ctx context.Context, run *git.Runner, file, ref, tip string, known ...string) error {
	if _, err := run.Run(ctx, "update-ref", ref, tip); err != nil {
		return err
	}
	_, err := run.Run(ctx, append([]string{"bundle", "create", "--quiet", file, ref, "--not"}, known...)...)
	if _, cleanErr := run.Run(context.WithoutCancel(ctx), "update-ref", "-d", ref); err != nil || cleanErr != nil {
		return errors.Join(err, cleanErr)
	}
	if info, err := os.Stat(file); err != nil || info.Size() > MaxBytes {
		return errors.Join(err, fmt.Errorf("the bundle has over %d MiB: have git ignore large files", MaxBytes>>20))
	}
	return nil
}

// admit adds a bundle's objects to a repository, if each is well formed and all
// that they refer to is there. git fetch would not check those of a bundle.
func admit(ctx context.Context, run *git.Runner, file string) error {
	if _, err := run.Run(ctx, "bundle", "verify", "--quiet", file); err != nil {
		return err
	}
	opened, err := os.Open(file)
	if err != nil {
		return err
	}
	defer opened.Close()
	pack := bufio.NewReader(opened)
	for line := []byte{}; string(line) != "\n"; { // An empty line ends the header.
		if line, err = pack.ReadSlice('\n'); err != nil {
			return fmt.Errorf("the bundle's header cannot be read: %w", err)
		}
	}
	_, err = run.Feed(ctx, pack, "index-pack", "--stdin", "--fix-thin", "--strict")
	return err
}

func isCommitID(text string) bool {
	matches, _ := regexp.MatchString(`^([0-9a-f]{40}|[0-9a-f]{64})$`, text)
	return matches
}

// snapshot returns HEAD, or a commit on top of it if the files differ from it.
// Of what skip names, the files are not looked at.
func snapshot(ctx context.Context, run *git.Runner, subject string, skip func(string) bool) (commit string, isNew bool, err error) {
	head, err := run.Commit(ctx, "HEAD")
	if err != nil {
		return "", false, err
	}
	tree, err := run.Snapshot(ctx, skip)
	if err != nil {
		return "", false, err
	}
	if head != "" {
		if old, err := run.Run(ctx, "rev-parse", head+"^{tree}"); err != nil || old == tree {
			return head, false, err
		}
	}
	commit, err = run.CommitTree(ctx, tree, subject, strings.Fields(head)...)
	return commit, true, err
}
