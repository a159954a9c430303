package lsp

import (
	"errors"
	"fmt"
	"sync"

	"github.com/rein/rein/internal/tool"
)

// A server is a configured one through all its runs.
type server struct {
	config Config

	mu sync.Mutex
	// client is the latest run, which may have ended. There have been starts in all.
	client *client
	starts int
	// unstartable is why the last attempt to run the program failed. Such attempts
	// cost little and are not counted, so a program may be installed during a session.
	unstartable error
	// noticed is the last failure that the user was told of.
	noticed string
	closed  bool
	// runs counts those whose processes have not all ended.
	runs sync.WaitGroup
}

// use returns the server's client, and starts the program if it does not run and may.
func (s *server) use(w *tool.Workspace, waits waits) (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errShutDown
	case s.client != nil && s.client.failure() == nil:
		return s.client, nil
	case s.givenUp():
		return nil, s.failure()
	}
	env := w.Env()
	program, err := s.config.Program(env)
	var c *client
	if err == nil {
		c, err = start(&s.config, program, w.Top(), env, waits)
	}
	if s.unstartable = err; err != nil {
		return nil, s.failure()
	}
	s.client = c
	s.starts++
	s.runs.Go(func() { <-c.gone })
	return c, nil
}

// givenUp reports whether the present run, if it has failed, was the last. The lock is held.
func (s *server) givenUp() bool {
	return s.starts > s.config.MaxRestarts || s.starts > 0 && !s.config.RestartOnCrash
}

// failure says why the server does not run, unless it does or was never needed. The lock is held.
func (s *server) failure() error {
	var text string
	switch {
	case s.unstartable != nil:
		text = s.unstartable.Error()
	case s.client == nil || s.client.failure() == nil:
		return nil
	case s.givenUp():
		text = fmt.Sprintf("%v. It stays off for this session, after %d restarts", s.client.failure(), s.starts-1)
	default:
		text = fmt.Sprintf("%v. It starts again at its next use", s.client.failure())
	}
	return errors.New(s.config.redact(text))
}

// takeFailure returns a failure that the user has not been told of.
func (s *server) takeFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.failure()
	if err == nil || s.closed || err.Error() == s.noticed {
		return nil
	}
	s.noticed = err.Error()
	return err
}

// running returns the client, or nil. It starts nothing.
func (s *server) running() *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil || s.client.failure() != nil {
		return nil
	}
	return s.client
}

// state describes the server for a person.
func (s *server) state() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.client
	switch err := s.failure(); {
	case err != nil:
		return "failed: " + err.Error()
	case c == nil:
		return "not started"
	case !c.isReady():
		return "starting"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	text := fmt.Sprintf("running; open files: %d", len(c.documents))
	if s.starts > 1 {
		text += fmt.Sprintf("; restarts: %d", s.starts-1)
	}
	if c.complaint != "" {
		text += "; it says: " + c.complaint
	}
	return text
}

func (s *server) close() {
	s.mu.Lock()
	s.closed = true
	c := s.client
	s.mu.Unlock()
	if c != nil {
		c.stop()
	}
	s.runs.Wait()
}
