package rein

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

// A remote agent has a session here like any other, with its gate, hooks and
// transcript. Only its loop and its tools are the worker's.

// isolateRemotely starts the worker, and gives it the repository.
func (s *Session) isolateRemotely(ctx context.Context, loaded *setup.Setup) error {
	a, repo, policy := s.assignment, s.repo(), s.gate.Policy()
	config, err := loaded.Remote()
	switch {
	case err != nil:
		return err
	case s.isFork():
		return errors.New("a fork cannot work remotely: choose another type")
	case a.team != nil:
		return errors.New("a teammate cannot work remotely, where it would have no team tools: leave out the name and team_name")
	case repo == nil:
		return errors.New("a remote agent needs a git repository, and this folder is in none: run git init")
	case policy.DeniesTool("Read"):
		return errors.New("a rule denies Read for every file, so none may be sent to a worker")
	}
	config.ID, config.Top = a.ID, repo.Root
	if config.Dir, err = filepath.Rel(repo.Root, s.workspace.Dir()); err != nil || !filepath.IsLocal(config.Dir) {
		return fmt.Errorf("its folder %s is outside the repository, which is all that a worker gets", s.workspace.Dir())
	}
	config.Hidden = func(name string) bool {
		path := filepath.Join(repo.Root, name)
		return policy.Hides(path) || policy.BlockReadsOutside && !policy.Contains(path)
	}
	if config.Git, err = git.NewRunner(ctx, repo.Root, "", loaded.ChildEnv(), loaded.Trusted()); err != nil {
		return err
	}
	worker, err := remote.Dial(ctx, config)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { s.endWorker(worker, repo.Root); return nil })
	s.isolation.worker, s.sandbox.backend = worker, ""
	// Hooks keep the old workspace, and so run here. What is read here is judged as the caller would have it.
	s.workspace = a.caller.newWorkspace(s.workspace.Root)
	s.workspace.Move(filepath.Join(worker.Top, config.Dir))
	s.isolation.note = worker.Note()
	if worker.SetAside != "" {
		s.crew.lead.notice(fmt.Sprintf("Agent %s: the worker has moved what an earlier one left to %s.", a.report.Started.Name, worker.SetAside))
	}
	return nil
}

// openWorker hands the conversation to the worker, if there is one. From here on the gate judges the worker's files.
func (s *Session) openWorker(ctx context.Context, loaded *setup.Setup, _ Options) error {
	worker := s.isolation.worker
	if worker == nil {
		return nil
	}
	s.gate.SetMachine(permission.Machine{Disk: worker.Disk(), Home: worker.Home, Tree: worker.Top, Readable: []string{worker.Temp}})
	tools := worker.Tools(slices.DeleteFunc(remote.ToolNames(), func(name string) bool { return !s.agent.Tools.Has(name) }), s.gate.Policy)
	for i := range tools {
		if s.isReadOnly() {
			tools[i] = subagent.ReadOnly(tools[i])
		}
	}
	s.agent.Tools = tool.NewPool(tools...)
	worker.Touched = func(path string) {
		if original := s.gate.Policy().Original(path); original != path {
			s.briefing.Touched(original)
		}
	}
	return worker.Open(ctx, s.agent, loaded.RemoteEnv())
}

// runOnce takes one turn, here or on the agent's worker.
func (s *Session) runOnce(ctx context.Context, emit func(Event)) TurnEnded {
	worker := s.isolation.worker
	if worker == nil {
		return s.agent.Run(ctx, nil, emit)
	}
	ended := worker.Run(ctx, emit)
	last, cancel := outlasting(ctx, 4*time.Second) // Whoever stops the agent waits only briefly for the last of its work.
	defer cancel()
	if s.isolation.uncollected = worker.Collect(last); s.isolation.uncollected != nil && ended.Err == nil {
		ended.Err = fmt.Errorf("its work could not be brought home: %w", s.isolation.uncollected)
	}
	return ended
}

// endWorker ends the worker, and tells the caller and the user where the work is.
func (s *Session) endWorker(worker *remote.Client, top string) {
	worker.Close()
	a, trip := s.assignment, worker.Trip
	var notes []string
	switch changed, err := trip.Arrive(context.Background()); {
	case err != nil:
		notes = append(notes, fmt.Sprintf("Something went wrong: %v.", err))
	case trip.Branch != "":
		a.report.WorktreeBranch = trip.Branch
		notes = append(notes, fmt.Sprintf("Its work is on the branch %[1]s, and the working tree is untouched. "+
			"`git diff --binary %.12[2]s %[1]s` shows what it changed, and can be piped to `git apply`.", trip.Branch, trip.Base))
		if trip.Uncommitted {
			notes = append(notes, fmt.Sprintf("The commit %.12s holds the uncommitted changes that it started from.", trip.Base))
		}
		if denied := a.caller.deniedEdits(top, changed); denied != nil {
			notes = append(notes, fmt.Sprintf("The branch changes files that a rule denies: %.1000q. Do not take those over.", denied))
		}
	}
	if s.isolation.uncollected != nil {
		notes = append(notes, fmt.Sprintf("Any work of its last step is only on the worker, in %s. SendMessage goes on from what has come home.", worker.Top))
	}
	if notes == nil {
		a.report.Notes = append(a.report.Notes, "It changed no file, so there is no branch.")
		return
	}
	a.report.Notes = append(a.report.Notes, notes...)
	s.crew.lead.notice(plain.Text(fmt.Sprintf("Agent %s: %s", a.report.Started.Name, strings.Join(notes, " "))))
}

// deniedEdits returns the first few of some files below a folder that a rule keeps from being changed.
// No gate sees what a program writes, here or on a worker.
func (s *Session) deniedEdits(top string, names []string) (denied []string) {
	const enough = 10
	policy := s.gate.Policy()
	for _, name := range names {
		call := permission.Call{Tool: "Edit", Input: []byte("{}"), Effect: effect.Effect{Kind: effect.Write, Path: filepath.Join(top, name)}}
		if d := policy.Decide(call); d.Behavior == permission.Deny && d.Rule != nil {
			if denied = append(denied, name); len(denied) == enough {
				break
			}
		}
	}
	return denied
}

// followHome ends the opening of a worker's own session.
func (s *Session) followHome(link *remote.Link) {
	link.Attach(s.agent)
	own := s.workspace.Hides
	s.workspace.Hides = func(path string) bool { return own(path) || link.Hides(path) }
}
