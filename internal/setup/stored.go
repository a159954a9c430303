package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rein/rein/internal/state/checkpoint"
	"github.com/rein/rein/internal/state/rewind"
	"github.com/rein/rein/internal/state/settings"
	"github.com/rein/rein/internal/state/transcript"
)

// ErrNoSession means that no stored session has the id or name.
var ErrNoSession = errors.New("No conversation found with session ID") //nolint:staticcheck // Scripts look for Claude Code's words.

// FindSession returns the stored session with an id or name, or for "" the
// latest of this folder.
func (w *Workspace) FindSession(key string) (transcript.Summary, error) {
	if key == "" {
		if latest, ok := transcript.Latest(w.Home, w.Root); ok {
			return latest, nil
		}
		return transcript.Summary{}, fmt.Errorf("no session has started in %s: `rein sessions list --all` shows the others", w.Root)
	}
	found, err := transcript.Find(w.Home, w.Root, key)
	if errors.Is(err, transcript.ErrNotFound) {
		err = fmt.Errorf("%w: %.200s (`rein sessions list --all` shows those that exist)", ErrNoSession, key)
	}
	return found, err
}

// LockSession is [transcript.Lock] with advice.
func LockSession(ctx context.Context, session transcript.Summary) (unlock func() error, err error) {
	if unlock, err = transcript.Lock(ctx, session.Path); errors.Is(err, transcript.ErrInUse) {
		err = fmt.Errorf("%s: %w: wait for that to end, or go on beside it with --fork-session", session.ID, err)
	}
	return unlock, err
}

// Checkpoints returns the store of a session's checkpoints.
func (s *Setup) Checkpoints(sessionID string, folders func() []string) *checkpoint.Store {
	return checkpoint.New(checkpoint.Config{
		Dir: s.Home.Own("checkpoints"), SessionID: sessionID, Folders: folders, Skip: []string{string(s.Home), s.Copies.Trees}, Env: s.Env, Shared: true,
		IsPlaceholder: s.SandboxConfig().IsPlaceholder,
		MaxFileBytes:  int64(s.Settings.Int(settings.CheckpointFileMB)) << 20,
		MaxStoreBytes: int64(s.Settings.Int(settings.CheckpointStoreMB)) << 20,
		MaxFiles:      s.Settings.Int(settings.CheckpointFiles),
	})
}

// Rewind rewinds a stored session that is not open. Damage is what could not
// be read of its transcript.
func (s *Setup) Rewind(ctx context.Context, session transcript.Summary, request rewind.Request) (report rewind.Report, damage string, err error) {
	unlock, err := LockSession(ctx, session)
	if err != nil {
		return report, "", err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	log, err := transcript.Open(session.Path)
	if err != nil {
		return report, "", err
	}
	defer log.Close()
	writer := transcript.NewWriter(transcript.Session{ID: session.ID, Path: session.Path, Entrypoint: "cli", Leaf: log.Leaf(), Exists: true,
		Place: func() (string, string) { return cmp.Or(session.Dir, s.Root), cmp.Or(session.Branch, "HEAD") }})
	store := s.Checkpoints(session.ID, func() []string { return []string{cmp.Or(session.Dir, s.Root)} })
	report, err = rewind.Run(ctx, rewind.Session{Log: log, Writer: writer, Store: store}, request)
	return report, log.Damage(), errors.Join(err, writer.Close(), store.Close())
}
