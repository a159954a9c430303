package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/atomicfile"
)

// Fork returns the store of a new session that begins with this one's history.
// No content is copied. Both stores need closing.
func (s *Store) Fork(ctx context.Context, sessionID string) (*Store, error) {
	if err := checkSessionID(sessionID); err != nil {
		return nil, err
	}
	err := s.withHistory(ctx, func(records []record) error {
		if len(records) == 0 {
			return nil
		}
		if _, err := os.Lstat(s.journalPath(sessionID)); err == nil {
			return fmt.Errorf("session %s has checkpoints already", sessionID)
		}
		var data []byte
		for _, r := range records {
			if r.damagedLine > 0 {
				r.Gaps = s.damage(r)
			}
			r.Open, r.Intent = nil, nil // What is still running stays with this session.
			data = r.appendLine(data)
		}
		return atomicfile.Write(s.journalPath(sessionID), data, 0o600)
	})
	if err != nil {
		return nil, err
	}
	config := s.config
	config.SessionID = sessionID
	fork := New(config)
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	fork.prompt, fork.marks = s.prompt, slices.Clone(s.marks)
	return fork, nil
}

// Remove deletes the checkpoints of some sessions, and then all content that
// nothing else needs. It waits for other processes to finish their scans.
func (s *Store) Remove(ctx context.Context, sessionIDs ...string) error {
	for _, id := range sessionIDs {
		if err := checkSessionID(id); err != nil {
			return err
		}
	}
	if _, err := os.Stat(s.config.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s.awaitWarming(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	lock, err := s.lock(ctx, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer lock.Close()
	if s.ownerLock == nil {
		defer s.blobs.detach(s) //nolint:errcheck // Collection has synced what it wrote.
	}
	for _, id := range sessionIDs {
		if id == s.config.SessionID {
			s.backlog = nil
		}
		if err := os.Remove(s.journalPath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.collect(sessionIDs)
}
