package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/surface/streamjson"
)

var errElsewhere = failure{codeInUse, "the session is open in another rein, such as a terminal: end that, and send this again"}

// live is the part of a session that it has only while it is loaded.
type live struct {
	conversation *streamjson.Conversation
	stop         context.CancelFunc
	// done is closed when the session is unloaded, and err then says why.
	done chan struct{}
	err  error
	// taken are the uuids of all its prompts. It goes with the session's use.
	taken map[string]bool

	// The session's mu guards the rest. session is nil until it has opened.
	session *rein.Session
	// usual is how it opened, before any choice of a client's.
	usual  choices
	state  string
	inTurn bool
	// wasAttended is what the session was last told of its watchers.
	wasAttended bool
	// jobs is the message that lists them, or nil if none runs.
	jobs      json.RawMessage
	questions []question
	// requests await their responses, by the server's own ids.
	requests map[string]request
}

// load is called with use held. It returns once the session is open.
func (s *session) load() (*live, error) {
	s.refresh()
	s.mu.Lock()
	l, isElsewhere, earlier := s.live, s.isElsewhere, s.choices
	s.mu.Unlock()
	if l != nil {
		return l, nil
	} else if isElsewhere {
		return nil, errElsewhere
	}
	if err := s.server.makeRoom(); err != nil {
		return nil, err
	}
	l, opened := &live{done: make(chan struct{}), taken: map[string]bool{}, state: idle, requests: map[string]request{}}, make(chan *rein.Session, 1)
	prompts, _ := s.storedPrompts() // If they cannot be read, neither can the session be opened.
	for _, p := range prompts {
		l.taken[p.UUID] = true
	}
	s.start(l, opened)
	select {
	case session := <-opened:
		usual := s.choose(session, earlier)
		s.mu.Lock()
		defer s.mu.Unlock()
		l.session, l.usual, s.active = session, usual, time.Now()
		s.tellPresence()
		s.changed()
		return l, nil
	case <-l.done:
		if errors.Is(l.err, transcript.ErrInUse) {
			return nil, errElsewhere
		}
		return nil, fmt.Errorf("the session cannot be opened: %w", l.err)
	}
}

func (s *session) start(l *live, opened chan<- *rein.Session) {
	ctx, stop := context.WithCancel(s.server.life)
	s.reading.Lock() // A refresh must not take the server's own lock for another's.
	s.mu.Lock()
	l.stop, s.live = stop, l
	l.conversation = streamjson.New(streamjson.Config{Options: s.options(), Partial: true, AgentText: true, Replay: true, States: streamjson.StatesForAll,
		Served: true, Places: s.server.places, Opened: func(session *rein.Session) { opened <- session },
		Warn: func(text string) {
			if ctx.Err() != nil { // Until then, a message has carried it.
				s.warn(text)
			}
		}})
	s.mu.Unlock()
	s.reading.Unlock()
	_ = l.conversation.Receive(requestLine("", object{"subtype": "initialize"})) // It is well formed, and the first.
	if !s.server.spawn(func() { s.finish(l, l.conversation.Run(ctx, s.observe)) }) {
		s.finish(l, errStopping)
	}
}

// options is called with mu held.
func (s *session) options() rein.Options {
	o := s.server.config.Options
	if o.Dir, o.AskUser = s.folder, true; s.stored.Size > 0 {
		o.Resume = s.id
	} else {
		o.SessionID, o.Name = s.id, s.stored.Name
	}
	if o.MaxBudgetUSD > 0 { // To load a session again must not renew its budget.
		o.MaxBudgetUSD = max(o.MaxBudgetUSD-s.cost, math.SmallestNonzeroFloat64)
	}
	return o
}

// finish unloads a session whose conversation has ended.
func (s *session) finish(l *live, why error) {
	defer close(l.done)
	l.stop()
	s.mu.Lock()
	wasOpen := l.session != nil
	if l.err = why; wasOpen {
		s.noteStatus()
	}
	for id := range l.requests {
		s.answerRequest(id, object{"subtype": "error", "error": "The session was closed"})
	}
	if l.inTurn = false; l.jobs != nil {
		l.jobs = nil
		s.say("system/background_tasks_changed", object{"type": "system", "subtype": "background_tasks_changed", "tasks": []object{}})
	}
	if !s.isInterrupted && s.server.life.Err() == nil {
		s.dropPrompts("discarded", func(*prompt) bool { return true })
	}
	s.mu.Unlock()
	if wasOpen && !errors.Is(why, context.Canceled) && s.server.life.Err() == nil {
		s.notify(fmt.Sprintf("The session was closed: %v.", why))
	}
	s.keepWork()
	s.reading.Lock()
	defer s.reading.Unlock()
	if wasOpen && s.server.life.Err() == nil {
		s.reread()
	}
	s.mu.Lock()
	s.live = nil
	s.journal.forget()
	s.mu.Unlock()
	s.server.addLoaded(-1)
	s.changed()
}

// idleSince reports whether a session is loaded and could be unloaded without loss.
func (s *session) idleSince() (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.live
	return s.active, l != nil && l.session != nil && l.state == idle && len(l.requests) == 0 && (s.isInterrupted || !s.hasWork()) && !l.worksAlone()
}

func (s *session) unloadIfIdle() {
	if !s.use.TryLock() { // Then it is not.
		return
	}
	defer s.use.Unlock()
	if _, isIdle := s.idleSince(); isIdle {
		s.unload()
	}
}

// unload ends the session's turn and its processes.
func (s *session) unload() {
	s.mu.Lock()
	l := s.live
	s.mu.Unlock()
	if l != nil {
		l.stop()
		<-l.done
	}
}

func (s *session) close(*call) (any, error) {
	s.use.Lock()
	defer s.use.Unlock()
	s.unload()
	s.forgetScheduled()
	return s.summary(), nil
}
