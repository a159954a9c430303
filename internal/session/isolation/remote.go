package isolation

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/git"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/session/confine"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/tool"
)

// A remote agent has a session here like any other, with its gate, hooks and
// transcript. Only its loop and its tools are the worker's.

// An Agent is a subagent that is to work in a place of its own.
type Agent struct {
	// Report names it, and is told where its work is when the place closes.
	Report     *subagent.Report
	IsTeammate bool
	// CallersPolicy returns the rules of whoever may take the work over.
	CallersPolicy func() *permission.Policy
}

// Worker returns nil unless the session works on one.
func (p *Place) Worker() *remote.Client { return p.worker }

// IsolateRemotely starts the worker, gives it the repository, and returns the agent's folder there.
func (p *Place) IsolateRemotely(ctx context.Context, a Agent) (dir string, _ error) {
	loaded, repo, policy := p.host.Setup(), p.Repo(), p.host.Gate.Policy()
	config, err := loaded.Remote()
	switch {
	case err != nil:
		return "", err
	case a.Report.Started.Type == subagent.Fork:
		return "", errors.New("a fork cannot work remotely: choose another type")
	case a.IsTeammate:
		return "", errors.New("a teammate cannot work remotely, where it would have no team tools: leave out the name and team_name")
	case repo == nil:
		return "", errors.New("a remote agent needs a git repository, and this folder is in none: run git init")
	case policy.DeniesTool("Read"):
		return "", errors.New("a rule denies Read for every file, so none may be sent to a worker")
	}
	config.ID, config.Top = a.Report.Started.ID, repo.Root
	if config.Dir, err = filepath.Rel(repo.Root, p.host.Workspace.Dir()); err != nil || !filepath.IsLocal(config.Dir) {
		return "", fmt.Errorf("its folder %s is outside the repository, which is all that a worker gets", p.host.Workspace.Dir())
	}
	// A command that the sandbox keeps from a file there could still get it from git.
	unreadable := func(string) bool { return false }
	if loaded.SandboxEnabled() {
		unreadable = loaded.SandboxRules(policy).Unreadable()
	}
	config.Hidden = func(name string) bool {
		path := filepath.Join(repo.Root, name)
		return policy.Hides(path) || unreadable(path) || policy.BlockReadsOutside && !policy.Contains(path)
	}
	if config.Git, err = git.NewRunner(ctx, repo.Root, "", loaded.ChildEnv(), loaded.Trusted()); err != nil {
		return "", err
	}
	worker, err := remote.Dial(ctx, config)
	if err != nil {
		return "", err
	}
	p.cleanups = append(p.cleanups, func() { p.endWorker(a, repo.Root) })
	p.worker, p.note = worker, worker.Note()
	if worker.SetAside != "" {
		p.host.Notice(fmt.Sprintf("Agent %s: the worker has moved what an earlier one left to %s.", a.Report.Started.Name, worker.SetAside))
	}
	return filepath.Join(worker.Top, config.Dir), nil
}

// HandOver gives the conversation to the worker, if there is one. From here on the gate judges the
// worker's files, and touched is told of the original of each that is read or written.
// It returns what the model must be told of the sandbox there.
func (p *Place) HandOver(ctx context.Context, a *agent.Agent, readOnly bool, touched func(path string)) ([]message.Block, error) {
	worker := p.worker
	if worker == nil {
		return nil, nil
	}
	p.host.Gate.SetMachine(permission.Machine{Disk: worker.Disk(), Home: worker.Home, Tree: worker.Top, Readable: []string{worker.Temp}})
	worker.Guard = remote.Guard{Policy: p.host.Gate.Policy, AskHost: p.host.Gate.AskHost,
		Sandbox: func(policy *permission.Policy) sandbox.Rules { return p.host.Setup().SandboxSettings(policy) }}
	tools := worker.Tools(slices.DeleteFunc(remote.ToolNames(), func(name string) bool { return !a.Tools.Has(name) }))
	for i := range tools {
		if readOnly {
			tools[i] = subagent.ReadOnly(tools[i])
		}
	}
	a.Tools = tool.NewPool(tools...)
	worker.Touched = func(path string) {
		if original := p.host.Gate.Policy().Original(path); original != path {
			touched(original)
		}
	}
	loaded := p.host.Setup()
	if err := worker.Open(ctx, a, loaded.RemoteEnv()); err != nil || !loaded.SandboxEnabled() || !a.Tools.Has("Bash") {
		return nil, err
	}
	return p.surveyWorker(ctx, loaded)
}

// surveyWorker tells the user of any gap in the worker's sandbox, and fails if the settings allow none.
func (p *Place) surveyWorker(ctx context.Context, loaded *setup.Setup) (told []message.Block, _ error) {
	report, err := p.worker.Survey(ctx)
	switch gaps := plain.Line(report.String(), 2000); {
	case err != nil:
		return nil, fmt.Errorf("the worker's sandbox could not be tried: %w", err)
	case len(report.Gaps) == 0:
	case loaded.Settings.Bool(settings.SandboxRequired, false):
		return nil, fmt.Errorf("%s is set, and on the worker %s", settings.SandboxRequired, gaps)
	case !loaded.Settings.Bool(settings.SandboxEscapes, true):
		return nil, fmt.Errorf("%s is false, and on the worker %s", settings.SandboxEscapes, gaps)
	default:
		p.host.Notice("A remote agent's commands need the usual approval, since on its worker " + gaps + ".")
	}
	for _, note := range confine.Notes(loaded, report.Backend) {
		p.note, told = p.note+" "+note, append(told, message.Reminder(note))
	}
	return told, nil
}

// endWorker ends the worker, and tells the caller and the user where the work is.
func (p *Place) endWorker(a Agent, top string) {
	p.worker.Close()
	worker, trip := p.worker, p.worker.Trip
	var notes []string
	switch changed, err := trip.Arrive(context.Background()); {
	case err != nil:
		notes = append(notes, fmt.Sprintf("Something went wrong: %v.", err))
	case trip.Branch != "":
		a.Report.WorktreeBranch = trip.Branch
		notes = append(notes, fmt.Sprintf("Its work is on the branch %[1]s, and the working tree is untouched. "+
			"`git diff --binary %.12[2]s %[1]s` shows what it changed, and can be piped to `git apply`.", trip.Branch, trip.Base))
		if trip.Uncommitted {
			notes = append(notes, fmt.Sprintf("The commit %.12s holds the uncommitted changes that it started from.", trip.Base))
		}
		if denied := deniedEdits(a.CallersPolicy(), top, changed); denied != nil {
			notes = append(notes, fmt.Sprintf("The branch changes files that a rule denies: %.1000q. Do not take those over.", denied))
		}
	}
	if p.uncollected != nil {
		notes = append(notes, fmt.Sprintf("Any work of its last step is only on the worker, in %s. SendMessage goes on from what has come home.", worker.Top))
	}
	if notes == nil {
		a.Report.Notes = append(a.Report.Notes, "It changed no file, so there is no branch.")
		return
	}
	a.Report.Notes = append(a.Report.Notes, notes...)
	p.host.Notice(plain.Text(fmt.Sprintf("Agent %s: %s", a.Report.Started.Name, strings.Join(notes, " "))))
}

// deniedEdits returns the first few of some files below a folder that a rule keeps from being changed.
// No gate sees what a program writes, here or on a worker.
func deniedEdits(policy *permission.Policy, top string, names []string) (denied []string) {
	const enough = 10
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

// RunOnWorker takes one turn there, and brings its work home.
func (p *Place) RunOnWorker(ctx context.Context, emit func(event.Event)) event.TurnEnded {
	ended := p.worker.Run(ctx, emit)
	last, cancel := outlasting(ctx, 4*time.Second) // Whoever stops the agent waits only briefly for the last of its work.
	defer cancel()
	if p.uncollected = p.worker.Collect(last); p.uncollected != nil && ended.Err == nil {
		ended.Err = fmt.Errorf("its work could not be brought home: %w", p.uncollected)
	}
	return ended
}
