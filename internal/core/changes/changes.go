// Package changes watches what a session's tools do to files. It takes a
// checkpoint around each call that may change one, and writes the turn's receipt.
package changes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/job"
)

const (
	// A receipt lists this many commands, the latest, and this much of each.
	maxCommands     = 100
	maxCommandBytes = 2000
	// receiptTimeout bounds the counting of changed lines.
	receiptTimeout = 5 * time.Second
)

// A Tracker follows one session. It is safe for concurrent use.
type Tracker struct {
	// Store is nil if checkpoints are off. Receipts then know only of the editing tools.
	Store *checkpoint.Store
	// Elsewhere, unless nil, runs each call under the watch of another process's tracker instead.
	Elsewhere func(ctx context.Context, callID string, call tool.Call) tool.Result
	// Root is the folder to which a receipt's paths are relative.
	Root string
	// Writes lists the paths that a shell command is known to change.
	Writes func(effect.Effect) []string
	// Notice tells the user something.
	Notice func(string)
	// Session ends with the session.
	Session context.Context

	mu sync.Mutex
	// promptID is the prompt that changes are booked to. begun is true once the
	// turn has a prompt or a reply, so that any further prompt only steers it.
	promptID string
	begun    bool
	// touched, commands and notCovered are those of the current turn.
	touched    []checkpoint.Change
	commands   []event.CommandRun
	notCovered []string
	// watching maps the call of each background job to the end of its watch.
	watching map[string]func() checkpoint.Outcome
}

// Track returns the tool with its calls watched in some working folders, and whatever they leave running among jobs.
func (t *Tracker) Track(watched tool.Tool, jobs *job.Registry, folders func() []string) tool.Tool {
	prepare := watched.Prepare
	watched.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := prepare(input)
		isForeign := call.Effect.FullName != "" || call.Effect.MayWrite // Like a command, it may change any file.
		if inner := call; err == nil && (call.Effect.Kind == effect.Write || call.Effect.Kind == effect.Shell || isForeign) {
			call.Run = func(ctx context.Context, callID string) tool.Result {
				return t.Run(ctx, callID, inner, jobs, folders())
			}
		}
		return call, err
	}
	return watched
}

// Run runs a call, and watches it as [Tracker.Track] does.
func (t *Tracker) Run(ctx context.Context, callID string, call tool.Call, jobs *job.Registry, folders []string) (result tool.Result) {
	var outcome checkpoint.Outcome
	run := func() { result = call.Run(ctx, callID) }
	switch {
	case call.Concurrent: // It only reads.
		run()
	case t.Elsewhere != nil:
		return t.Elsewhere(ctx, callID, call)
	case t.Store == nil:
		action := checkpoint.Changed
		if _, err := os.Lstat(call.Effect.Path); err != nil {
			action = checkpoint.Created
		}
		if run(); call.Effect.Kind == effect.Write && !result.IsError {
			outcome.Changes = []checkpoint.Change{{Path: call.Effect.Path, Action: action}}
		}
	case call.Effect.Kind == effect.Write:
		if call.SaveUnsaved != nil {
			call.SaveUnsaved(ctx)
		}
		outcome = t.Store.AroundFile(ctx, callID, call.Effect.Path, run)
		t.Store.Warm(t.Session) // A command that checks the edit is likely next.
	default:
		named, view := t.Writes(call.Effect), t.Store.In(folders)
		outcome = view.AroundCommand(ctx, callID, named, func() {
			run()
			t.watchJob(ctx, view, callID, named, jobs)
		})
	}
	changed := t.note(outcome)
	if call.Effect.Kind == effect.Shell {
		command := event.CommandRun{Command: fmt.Sprintf("%.*s", maxCommandBytes, call.Effect.Command), ChangedFiles: changed}
		if ended, ok := result.Details.(interface{ ExitCode() *int }); ok {
			command.ExitCode = ended.ExitCode()
		}
		t.mu.Lock()
		t.commands = append(t.commands[max(len(t.commands)+1-maxCommands, 0):], command)
		t.mu.Unlock()
	}
	return result
}

// watchJob goes on watching the files if the call has left a job running.
func (t *Tracker) watchJob(ctx context.Context, view checkpoint.View, callID string, named []string, registry *job.Registry) {
	if jobs, _, _ := registry.Status(); !slices.ContainsFunc(jobs, func(j job.Job) bool { return j.CallID == callID }) {
		return
	}
	done := view.Background(ctx, callID, named...)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watching == nil {
		t.watching = map[string]func() checkpoint.Outcome{}
	}
	t.watching[callID] = done
}

// note adds an outcome to the turn, and reports whether it changed a file that counts.
func (t *Tracker) note(outcome checkpoint.Outcome) (changed bool) {
	t.mu.Lock()
	for _, change := range slices.DeleteFunc(outcome.Changes, t.isCache) {
		t.touched, t.commands, changed = append(t.touched, change), nil, true
	}
	t.notCovered = append(t.notCovered, outcome.Notices...)
	t.mu.Unlock()
	for _, text := range outcome.Notices {
		t.Notice(text)
	}
	return changed
}

// isCache reports whether a change is to what tests and linters leave behind. A
// receipt omits those, or each check would pass for the turn's last change and
// hide the checks before it. A rewind still covers them.
func (t *Tracker) isCache(c checkpoint.Change) bool {
	for name := range strings.SplitSeq(strings.TrimPrefix(c.Path, t.Root), string(filepath.Separator)) {
		switch name {
		case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache":
			return true
		}
	}
	return false
}

// Observe follows the prompts and the jobs. It must not be called while events
// are held up, since it may give notices.
func (t *Tracker) Observe(e event.Event) {
	switch e := e.(type) {
	case event.TurnStarted:
		t.setBegun(false)
	case event.ReplyStarted:
		t.setBegun(true)
	case event.UserMessage:
		if !e.Injected {
			t.mark(e.UUID)
		}
	case event.JobEnded:
		t.mu.Lock()
		done := t.watching[e.CallID]
		delete(t.watching, e.CallID)
		t.mu.Unlock()
		if done != nil {
			t.note(done())
		}
	}
}

func (t *Tracker) setBegun(begun bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.begun = begun
}

// mark makes a prompt a point to rewind to. What follows one that steers stays
// booked to the turn's own, so that the receipt covers the whole turn.
func (t *Tracker) mark(promptID string) {
	if t.Store == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Store.Mark(promptID); t.begun && t.promptID != "" {
		t.Store.Mark(t.promptID)
		return
	}
	t.promptID, t.begun = promptID, true
}

// Restore names the last prompt of a conversation that was resumed or rewound.
// A turn without a prompt of its own is booked to it.
func (t *Tracker) Restore(promptID string) {
	if promptID != "" {
		t.setBegun(false)
		t.mark(promptID)
	}
}

// Changed reports whether the turn has changed a file so far.
func (t *Tracker) Changed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.touched) > 0
}

// Receipt returns the account of a turn that has ended, or nil if it changed no file.
func (t *Tracker) Receipt(usage message.Usage, costUSD float64) *event.Receipt {
	t.mu.Lock()
	touched := t.touched
	receipt := &event.Receipt{PromptID: t.promptID, Files: []event.FileChange{}, Commands: append([]event.CommandRun{}, t.commands...),
		NotCovered: t.notCovered, CostUSD: costUSD, CacheHitRate: float64(usage.CacheRead) / float64(max(usage.Prompt(), 1))}
	t.touched, t.commands, t.notCovered = nil, nil, nil
	t.mu.Unlock()
	if len(touched) == 0 {
		return nil
	}
	changes, err := t.netChanges(receipt.PromptID)
	if err != nil {
		receipt.NotCovered = append(receipt.NotCovered, err.Error())
		slices.SortStableFunc(touched, func(a, b checkpoint.Change) int { return strings.Compare(a.Path, b.Path) })
		changes = slices.CompactFunc(touched, func(a, b checkpoint.Change) bool { return a.Path == b.Path })
	}
	for _, c := range slices.DeleteFunc(changes, t.isCache) {
		file := event.FileChange{Path: c.Path, Change: string(c.Action), Added: c.Added, Removed: c.Removed}
		if rest, ok := fspath.Below(t.Root, c.Path); ok {
			file.Path = rest
		}
		if c.Folder {
			file.Path += "/"
		}
		receipt.Files = append(receipt.Files, file)
	}
	if len(receipt.Files) == 0 {
		return nil // Each change was taken back within the turn.
	}
	return receipt
}

func (t *Tracker) netChanges(promptID string) ([]checkpoint.Change, error) {
	if t.Store == nil {
		return nil, errors.New("checkpoints are off, so nothing can be rewound, and what commands changed is not known")
	}
	ctx, cancel := context.WithTimeout(context.Background(), receiptTimeout)
	defer cancel()
	return t.Store.Changes(ctx, promptID)
}
