package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/git"
)

// A Ticket says what to make of a bundle that has gone out.
type Ticket struct {
	Commit, Branch string
	// Name and Email are those under which the user commits.
	Name, Email string
}

// Ticket returns the trip's.
func (t *Trip) Ticket(ctx context.Context) Ticket {
	setting := func(key, fallback string) string {
		if value, _ := t.run.Run(ctx, "config", "--get", key); value != "" { // An error means that it is not set.
			return value
		}
		return fallback
	}
	return Ticket{t.Sent, t.Branch, setting("user.name", "rein"), setting("user.email", "rein@localhost")}
}

// A Checkout is a repository away from home. It is not safe for concurrent use.
type Checkout struct {
	dir string
	env environ.Env
	// AtHome is the last commit that home is known to have.
	AtHome string
	// made is the last commit that was made of uncommitted files.
	made string
}

// Unpack makes a repository of a bundle, in a new folder.
func Unpack(ctx context.Context, dir, file string, ticket Ticket, env environ.Env) (*Checkout, error) {
	if !isCommitID(ticket.Commit) {
		return nil, fmt.Errorf("%.80q is not the id of a commit", ticket.Commit)
	}
	format := "sha1"
	if len(ticket.Commit) == 64 {
		format = "sha256"
	}
	run, err := git.NewRunner(ctx, dir, "", env, true)
	if err := errors.Join(err, os.Mkdir(dir, 0o755)); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--object-format=" + format, "--initial-branch=" + ticket.Branch},
		{"config", "--", "user.name", ticket.Name}, {"config", "--", "user.email", ticket.Email},
		{"bundle", "unbundle", file}, {"reset", "--quiet", "--hard", ticket.Commit},
	} {
		if _, err := run.With("GIT_LFS_SKIP_SMUDGE=1").Run(ctx, args...); err != nil {
			return nil, err
		}
	}
	return &Checkout{dir: dir, env: env, AtHome: ticket.Commit}, nil
}

// git never runs what the agent has configured, which no rule would have judged.
func (c *Checkout) git(ctx context.Context) (*git.Runner, error) {
	return git.NewRunner(ctx, c.dir, c.dir+"/.git", c.env, false)
}

// Tip returns a commit of all the work: HEAD, and on top of it whatever is not committed.
func (c *Checkout) Tip(ctx context.Context) (string, error) {
	run, err := c.git(ctx)
	if err != nil {
		return "", err
	}
	tip, isNew, err := snapshot(ctx, run, "Work that the remote agent left uncommitted", nil)
	if err != nil || !isNew {
		return tip, err
	}
	// The same files on the same parent are the same work, though a new commit has a new time.
	if c.made != "" {
		then, _ := run.Run(ctx, "rev-parse", c.made+"^{tree}", c.made+"^@")
		if now, err := run.Run(ctx, "rev-parse", tip+"^{tree}", tip+"^@"); err != nil || now == then {
			return c.made, err
		}
	}
	c.made = tip
	return tip, nil
}

// Pack writes the bundle of a tip that home lacks.
func (c *Checkout) Pack(ctx context.Context, file, tip string) error {
	run, err := c.git(ctx)
	if err != nil {
		return err
	}
	known := c.AtHome
	// Of work that was taken back there is nothing new, and git makes no empty bundle.
	if _, err := run.Run(ctx, "merge-base", "--is-ancestor", tip, known); err == nil {
		known = tip + "^@"
	}
	return create(ctx, run, file, "refs/rein/work", tip, known)
}
