package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	workFolder = "work"
	workFormat = 1
)

// work is the file that a session has for as long as a prompt, a turn or a job of
// its own is unfinished. The next server finds it, however this one has ended.
type work struct {
	Format int    `json:"version"`
	Folder string `json:"folder"`
	// Mode is set only if it approves nothing: like any resume, a restart restores no grant.
	Mode    string    `json:"mode,omitempty"`
	Prompts []*prompt `json:"prompts"`
}

func approvesNothing(mode string) bool {
	return slices.Contains([]permission.Mode{permission.Default, permission.Plan, permission.DontAsk}, permission.Mode(mode))
}

// hasWork is called with mu held.
func (s *session) hasWork() bool {
	return s.isInterrupted || len(s.prompts) > 0 || s.live != nil && (s.live.inTurn || s.live.jobs != nil)
}

// saveWork brings the file up to date. What ends because the server stops is not finished.
func (s *session) saveWork() (err error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	w, digest := s.currentWork()
	path := s.server.recordPath(workFolder, s.id)
	switch {
	case s.server.life.Err() != nil:
		return errStopping
	case digest == s.saved:
	case digest == "":
		if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	default:
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = atomicfile.Write(path, encode(w), 0o600)
		}
	}
	if err == nil {
		s.saved = digest
	}
	return err
}

// currentWork also returns a text that changes with the work, and is empty if there is none.
func (s *session) currentWork() (w work, digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasWork() {
		return w, ""
	}
	if s.live != nil && s.live.session != nil {
		s.noteStatus()
	}
	if w = (work{Format: workFormat, Folder: s.folder, Prompts: slices.Clone(s.prompts)}); approvesNothing(s.choices.mode) {
		w.Mode = s.choices.mode
	}
	parts := []string{s.id, w.Mode}
	for _, p := range w.Prompts {
		parts = append(parts, p.id)
	}
	return w, strings.Join(parts, " ")
}

// keepWork is saveWork where nobody waits for the outcome.
func (s *session) keepWork() {
	s.keepForRestart()
	if err := s.saveWork(); err != nil && !errors.Is(err, errStopping) {
		s.warn(fmt.Sprintf("what it has yet to do cannot be stored: %v.", err))
	}
}

// restore marks the sessions whose work an earlier server has left unfinished.
func (s *Server) restore() {
	entries, _ := os.ReadDir(s.config.Home.Serve(workFolder)) // There may never have been any.
	for _, entry := range entries {
		id, path := strings.TrimSuffix(entry.Name(), ".json"), s.config.Home.Serve(workFolder, entry.Name())
		if !isUUID(id) {
			continue
		}
		switch w, err := readWork(path); {
		case err != nil:
			s.config.Warn(fmt.Sprintf("The unfinished work in %s is left aside: %v.", path, err))
		case !slices.Contains(s.config.Folders, w.Folder):
			s.config.Warn(fmt.Sprintf("Session %s has unfinished work, which waits for a server with --folder %s.", id, w.Folder))
		case len(w.Prompts) == 0 && s.sessionIn(w.Folder, id).scheduled != "":
			_ = os.Remove(path) // It was at work alone, and its schedule goes on.
		default:
			s.sessionIn(w.Folder, id).hold(w, entry)
		}
	}
}

func readWork(path string) (w work, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return w, err
	}
	if gjson.GetBytes(data, "version").Int() > workFormat {
		return w, errors.New("a newer rein has written it")
	} else if json.Unmarshal(data, &w) != nil || slices.Contains(w.Prompts, nil) {
		return w, errors.New("it is damaged")
	}
	for _, p := range w.Prompts {
		p.id = gjson.GetBytes(p.Message, "uuid").Str
	}
	return w, nil
}

// hold keeps the prompts that have not reached the transcript, until a client decides. No other goroutine has the session yet.
func (s *session) hold(w work, file fs.DirEntry) {
	s.prompts, s.isInterrupted, s.saved = w.Prompts, true, file.Name()
	if log, err := transcript.Open(s.path); err == nil {
		s.prompts = slices.DeleteFunc(slices.Clone(w.Prompts), func(p *prompt) bool { return log.Has(p.id) })
		s.isCutOff = len(s.prompts) == 0 || len(s.prompts) < len(w.Prompts)
		log.Close()
	}
	if info, err := file.Info(); err == nil {
		s.stored.Modified = info.ModTime()
	}
	if len(s.prompts) > 0 {
		s.stored.FirstPrompt = s.prompts[0].title()
	}
	if approvesNothing(w.Mode) {
		s.choices.mode = w.Mode
	}
	s.warn("it was interrupted, and waits for a client to go on with it.")
}

// decideHeld answers a request about held work, and returns nil for any other. It is called with use held.
func (s *session) decideHeld(body fields) (answer object, err error) {
	s.mu.Lock()
	subtype, isHeld := body.text("subtype"), s.isInterrupted
	switch {
	case !isHeld:
	case subtype == "cancel_async_message":
		answer = object{"cancelled": len(s.dropPrompts("cancelled", func(p *prompt) bool { return p.id == body.text("message_uuid") })) > 0}
	case subtype == "interrupt" && string(body["cancel_queued"]) == "true":
		answer, s.isInterrupted = object{"cancelled": s.dropPrompts("cancelled", func(*prompt) bool { return true }), "still_queued": []string{}}, false
	}
	s.mu.Unlock()
	if isHeld && subtype == "proceed" {
		l, err := s.load()
		if err != nil {
			return nil, err
		}
		return object{}, s.release(l, nil)
	}
	if answer != nil {
		s.keepWork()
		s.changed()
	}
	return answer, nil
}

// release gives the conversation the work that was held, if any. It is called with use held.
// Without a new prompt, which is the caller's to deliver, the turn that was cut off goes on.
func (s *session) release(l *live, fresh *prompt) (err error) {
	s.mu.Lock()
	isHeld, proceeds, held := s.isInterrupted, s.isCutOff && fresh == nil, slices.Clone(s.prompts)
	s.isInterrupted = false
	s.mu.Unlock()
	if !isHeld {
		return nil
	}
	defer s.changed()
	if proceeds {
		err = l.conversation.Receive(requestLine("", object{"subtype": "proceed"}))
	} else if len(held) == 0 {
		s.keepWork()
	}
	for _, p := range held {
		if l.taken[p.id] = true; p == fresh {
			continue
		}
		if refusal := l.conversation.Receive(p.Message); refusal != nil {
			s.notify(fmt.Sprintf("A prompt that was held cannot be sent: %v.", refusal))
			s.mu.Lock()
			s.dropPrompts("discarded", func(other *prompt) bool { return other == p })
			s.mu.Unlock()
		}
	}
	return err
}
