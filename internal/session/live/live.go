// Package live keeps a session's gate in step with its settings, which the files,
// the user's commands and the answers to questions all change while it runs.
package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
)

// A Setup is what a session has started from, as it is now. Its subagents share
// it, and it is safe for concurrent use once the gate is open.
type Setup struct {
	now     atomic.Pointer[setup.Setup]
	amended atomic.Pointer[amendments]
	// applied is the JSON of the host's settings. As with amended, each store makes the gate load its rules again.
	applied atomic.Pointer[string]
	gate    *permission.Gate
}

// amendments are what commands have changed since the system prompt was frozen.
// To store a new value, even an equal one, makes the gate load its rules again.
type amendments struct {
	folders []string
	// sandboxNote is the latest word to the model on the sandbox.
	sandboxNote string
}

// New starts from what has been loaded.
func New(loaded *setup.Setup) *Setup {
	l := &Setup{}
	l.now.Store(loaded)
	l.amended.Store(&amendments{})
	l.applied.Store(new(loaded.Applied))
	return l
}

// Now returns the last good settings.
func (l *Setup) Now() *setup.Setup { return l.now.Load() }

// Folders returns the working folders that have been added during the session.
func (l *Setup) Folders() []string { return l.amended.Load().folders }

// Reminders returns the amendments as the model is told, for a conversation that may lack them.
func (l *Setup) Reminders() (blocks []message.Block) {
	a := l.amended.Load()
	if a.folders != nil {
		blocks = append(blocks, FolderReminder(a.folders...))
	}
	if a.sandboxNote != "" {
		blocks = append(blocks, message.Reminder(a.sandboxNote))
	}
	return blocks
}

// FolderReminder tells the model of added working folders.
func FolderReminder(folders ...string) message.Block {
	return message.Reminder("The user has added to the working folders: " + strings.Join(folders, ", "))
}

// Reload puts the settings files in force as they are, changed or not.
func (l *Setup) Reload(ctx context.Context, emit func(event.Event)) error {
	return l.reloadWith(ctx, emit, *l.amended.Load())
}

// AddFolder adds a working folder. With an error, nothing has changed.
func (l *Setup) AddFolder(ctx context.Context, emit func(event.Event), dir string) error {
	before := l.amended.Load()
	amended := *before
	amended.folders = append(slices.Clone(amended.folders), dir)
	err := l.reloadWith(ctx, emit, amended)
	if err != nil {
		l.amended.Store(before)
	}
	return err
}

// SetFolders replaces the added folders, for a session that follows another.
func (l *Setup) SetFolders(ctx context.Context, emit func(event.Event), dirs []string) {
	if !slices.Equal(dirs, l.Folders()) {
		l.amended.Store(&amendments{folders: dirs})
		l.gate.Refresh(ctx, emit)
	}
}

// Applied returns what [Setup.Apply] was last given.
func (l *Setup) Applied() string { return *l.applied.Load() }

// Apply replaces the host's settings, from the gate's next decision on. It never waits.
func (l *Setup) Apply(settings string) { l.applied.Store(&settings) }

// SetSandboxNote keeps the latest word to the model on the sandbox, for [Setup.Reminders].
func (l *Setup) SetSandboxNote(note string) {
	amended := *l.amended.Load()
	amended.sandboxNote = note
	l.amended.Store(&amended)
}

func (l *Setup) reloadWith(ctx context.Context, emit func(event.Event), amended amendments) error {
	old := l.Now()
	l.amended.Store(&amended)
	if l.gate.Refresh(ctx, emit); l.Now() == old {
		return errors.New("the settings cannot be loaded, so nothing has changed yet: mend them")
	}
	return nil
}
