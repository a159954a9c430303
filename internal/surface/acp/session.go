package acp

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/sequel"
	"github.com/rein/rein/internal/surface/wake"
)

const maxQueued = 64

// A session is a conversation as the client knows it. One goroutine runs its
// turns one after another, and between them shows the work in the background.
type session struct {
	server  *server
	id      sdk.SessionId
	options rein.Options
	// core is replaced by /clear and /trust, which hold replacing, as closing does.
	core      atomic.Pointer[rein.Session]
	replacing sync.Mutex
	folders   folders
	state     state

	life context.Context
	end  context.CancelFunc
	// closed waits for the end of every process that the session has started.
	closed func()
	queue  chan func()

	// turns is the context of every turn that runs or waits. A cancel ends and replaces it.
	turnsMu     sync.Mutex
	turns       context.Context
	cancelTurns context.CancelFunc
	// giveWay interrupts the turn that no prompt has asked for, if one runs.
	giveWay context.CancelFunc

	// The rest belongs to the session's goroutine. No job wakes the model before the first prompt.
	feed   *feed
	waking wake.Rule
}

func newSession(server *server, options rein.Options) *session {
	s := &session{server: server, options: options, queue: make(chan func(), maxQueued), giveWay: func() {}, waking: wake.Rule{Paused: true}}
	s.life, s.end = context.WithCancel(server.life)
	s.turns, s.cancelTurns = context.WithCancel(s.life)
	s.folders = newFolders(options)
	if fs := server.capabilities().Fs; fs.ReadTextFile || fs.WriteTextFile {
		s.options.Buffers = buffers{s, fs}
	}
	return s
}

func (s *session) start(core *rein.Session) {
	s.core.Store(core)
	s.feed = newFeed(s.send, s.folders, s.server.capabilities())
	s.closed = sync.OnceFunc(func() {
		defer s.server.open.Done()
		s.replacing.Lock()
		defer s.replacing.Unlock()
		sequel.Close(s.core.Load(), s.server.log)
	})
	// Not on the session's goroutine, which may be stuck writing to the client.
	context.AfterFunc(s.life, s.closed)
	go func() {
		for s.life.Err() == nil {
			s.idle()()
		}
	}()
}

// idle shows what happens between turns, until it can return the next thing to do.
func (s *session) idle() func() {
	core := s.core.Load()
	ctx, stop := context.WithCancel(s.life)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	listening.Go(func() {
		for e := range core.Listen(ctx) {
			s.show(e)
		}
	})
	select {
	case work := <-s.queue:
		return work
	case <-s.waking.When(core):
		return s.wake
	case <-ctx.Done():
		return func() {}
	}
}

// wake lets the model respond to a job that has ended, as it would in the terminal.
func (s *session) wake() {
	s.turnsMu.Lock()
	ctx, cancel := context.WithCancel(s.turns)
	defer cancel()
	s.giveWay = cancel
	s.turnsMu.Unlock()
	if len(s.queue) > 0 {
		return // The prompt that waits takes the news with it.
	}
	if ended := s.converse(s.core.Load().Proceed(ctx)); ended.Err != nil && ctx.Err() == nil {
		s.feed.stopped(ended.Err)
	}
}

// do runs work after all that is queued, and waits for it. A cancel ends its context.
func (s *session) do(r request, work func(context.Context)) error {
	s.turnsMu.Lock()
	ctx, cancel := context.WithCancel(s.turns)
	defer cancel()
	defer context.AfterFunc(r, cancel)()
	done := make(chan struct{})
	select {
	case s.queue <- func() { work(ctx); close(done) }:
		s.giveWay()
		s.turnsMu.Unlock()
	default:
		s.turnsMu.Unlock()
		return failure(codeInvalidRequest, "%d prompts are waiting already: wait for one to end, or cancel them", maxQueued)
	}
	r.letPass()
	select {
	case <-done:
		return nil
	case <-s.life.Done():
		return errClosed
	}
}

var errClosed = errors.New("the session was closed")

func (s *server) cancel(_ request, p sdk.CancelNotification) (none struct{}, _ error) {
	session, err := s.session(p.SessionId)
	if err != nil {
		return none, err
	}
	session.turnsMu.Lock()
	defer session.turnsMu.Unlock()
	session.cancelTurns()
	session.turns, session.cancelTurns = context.WithCancel(session.life)
	return none, nil
}

// converse shows a turn, and returns its end.
func (s *session) converse(events iter.Seq[rein.Event]) (ended rein.TurnEnded) {
	for e := range events {
		s.show(e)
		ended, _ = e.(rein.TurnEnded)
	}
	s.waking.Follow(ended)
	return ended
}

func (s *session) show(e rein.Event) {
	switch s.feed.show(e); e := e.(type) {
	case rein.Question:
		call, isAlone := s.feed.subject(e)
		go s.answer(e, call, isAlone)
	case rein.TurnStarted, rein.ReplyEnded, rein.CallEnded, rein.Compacted, rein.AgentEnded, rein.TurnEnded:
		s.refresh()
	}
}

// refresh tells the client what has changed in the session's state.
func (s *session) refresh() { s.state.refresh(s.core.Load(), s.send) }

// send needs no error: one that it meets ends the connection.
func (s *session) send(update sdk.SessionUpdate) {
	if err := s.server.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, sdk.SessionNotification{SessionId: s.id, Update: update}); err != nil && s.life.Err() == nil {
		s.server.log("An update could not be sent: " + describe(err))
	}
}
