package web

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/atomicfile"
)

// scheduledFolder has a [work] file, without prompts, for each session that the next server is to load.
const scheduledFolder = "scheduled"

func (s *Server) recordPath(folder, id string) string {
	return s.config.Home.Serve(folder, id+".json")
}

// worksAlone reports whether an open session has work ahead that no client will ask for. A
// project's prompt counts only for the session that made it, or none could ever be unloaded.
func (l *live) worksAlone() bool {
	status := l.session.Status()
	return status.Proactive || slices.ContainsFunc(status.Schedules, func(s rein.Schedule) bool { return s.Own })
}

// keepForRestart records what has been chosen for a loaded session, and whether the next server is to load it.
func (s *session) keepForRestart() {
	s.saving.Lock()
	defer s.saving.Unlock()
	var record, chosen []byte
	s.mu.Lock()
	isOpen := s.live != nil && s.live.session != nil
	if isOpen && s.live.worksAlone() {
		w := work{Format: workFormat, Folder: s.folder}
		if mode := s.live.session.Status().Mode; approvesNothing(mode) {
			w.Mode = mode
		}
		record = encode(w)
	}
	if isOpen {
		chosen = s.choicesRecord()
	}
	s.mu.Unlock()
	if isOpen {
		s.saveRecord(scheduledFolder, &s.scheduled, record)
		s.saveRecord(choicesFolder, &s.chosen, chosen)
	}
}

// forgetScheduled keeps the next server from loading a session that a client has closed.
func (s *session) forgetScheduled() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.saveRecord(scheduledFolder, &s.scheduled, nil)
}

// saveRecord is called with saving held. Nil removes the file.
func (s *session) saveRecord(folder string, last *string, record []byte) {
	if string(record) == *last {
		return
	}
	var err error
	if path := s.server.recordPath(folder, s.id); record == nil {
		err = os.Remove(path)
	} else if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = atomicfile.Write(path, record, 0o600)
	}
	if *last = string(record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.warn(fmt.Sprintf("how it is to go on after a restart cannot be stored: %v.", err))
	}
}

// findScheduled returns the sessions that worked alone when the last server stopped. No other goroutine has them yet.
func (s *Server) findScheduled() (found []*session) {
	entries, _ := os.ReadDir(s.config.Home.Serve(scheduledFolder)) // There may never have been any.
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), ".json")
		if !isUUID(id) {
			continue
		}
		switch w, err := readWork(s.recordPath(scheduledFolder, id)); {
		case err != nil:
			s.config.Warn(fmt.Sprintf("%s is left aside: %v.", s.recordPath(scheduledFolder, id), err))
		case !slices.Contains(s.config.Folders, w.Folder):
			s.config.Warn(fmt.Sprintf("Session %s has scheduled work, which waits for a server with --folder %s.", id, w.Folder))
		default:
			known := s.sessionIn(w.Folder, id)
			if known.scheduled = entry.Name(); approvesNothing(w.Mode) {
				known.choices.mode = w.Mode
			}
			found = append(found, known)
		}
	}
	return found
}

// reopen loads sessions, one after another.
func (s *Server) reopen(sessions []*session) {
	for _, known := range sessions {
		known.use.Lock()
		_, err := known.load()
		if known.use.Unlock(); s.life.Err() != nil {
			return
		} else if err != nil {
			known.warn(fmt.Sprintf("its scheduled work does not run until a client sends it something: %v.", err))
		}
	}
}

// tellPresence passes on that a person looks at the session, or that the last has stopped. It is called with mu held.
func (s *session) tellPresence() {
	if l, isAttended := s.live, s.isAttended(); l != nil && l.session != nil && (isAttended || l.wasAttended) {
		l.session.SetPresent(isAttended)
		l.wasAttended = isAttended
	}
}

// setFocus is called by the goroutine that reads the client's frames.
func (c *client) setFocus(focused bool) {
	c.isFocused.Store(focused)
	for watched := range c.watched {
		watched.mu.Lock()
		watched.tellPresence()
		watched.mu.Unlock()
	}
}
