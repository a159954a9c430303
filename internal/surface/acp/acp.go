// Package acp serves the Agent Client Protocol, through which an editor or a
// gateway holds any number of sessions in one process.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
)

// lastWords is how long the last responses may hold up the exit.
const lastWords = 3 * time.Second

// Config says where the client is, and what each session starts from.
type Config struct {
	// In and Out carry the protocol, and Log all else.
	In       io.Reader
	Out, Log io.Writer
	Options  rein.Options
	// Flags are the same options, for reading a folder's settings without a session.
	Flags setup.Flags
	// Patience is how long the client may leave a message unread.
	Patience time.Duration
}

// A server is the agent's side of one connection.
type server struct {
	Config
	// life ends when the client has gone, and its cause says how.
	life  context.Context
	input *input
	conn  *sdk.Connection
	// busy counts the requests that have not been answered, and open the sessions.
	busy, open sync.WaitGroup

	mu       sync.Mutex
	client   sdk.ClientCapabilities
	sessions map[sdk.SessionId]*session
}

// Serve answers a client until it closes its end, stops reading, or ctx ends.
// By then every session is closed, and has ended its processes.
func Serve(ctx context.Context, config Config) error {
	life, end := context.WithCancelCause(ctx)
	defer end(nil)
	s := &server{Config: config, life: life, sessions: map[sdk.SessionId]*session{}}
	out := &output{w: config.Out, patience: config.Patience, fail: end}
	s.input = newInput(config.In, out, end)
	s.conn = sdk.NewConnection(s.handle, out, s.input)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(config.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	s.input.proceed()
	defer s.input.close()

	<-life.Done()
	s.mu.Lock()
	clear(s.sessions) // Whoever takes the lock next sees that life has ended, and starts nothing.
	s.mu.Unlock()
	s.open.Wait()
	answered := make(chan struct{})
	go func() { s.busy.Wait(); close(answered) }()
	select {
	case <-answered:
	case <-time.After(lastWords):
	}
	if err := context.Cause(life); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// enter counts a piece of work, unless the server is shutting down.
func (s *server) enter(work *sync.WaitGroup) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return errors.New("rein is shutting down")
	}
	work.Add(1)
	return nil
}

// A request is a message of the client's that is being handled. Its context
// ends once it has been answered, or if the client takes it back.
type request struct {
	context.Context
	// letPass lets the next message start. Until then, messages take effect in
	// their order, so a handler calls it before any wait that may be long.
	letPass func()
}

func (s *server) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	r := request{ctx, sync.OnceFunc(s.input.proceed)}
	defer r.letPass()
	if err := s.enter(&s.busy); err != nil {
		return nil, toRequestError(err)
	}
	if s.input.isNotification() {
		defer s.busy.Done()
	} else {
		defer context.AfterFunc(ctx, s.busy.Done)
	}
	result, err := s.route(r, method, params)
	return result, toRequestError(err)
}

func (s *server) route(r request, method string, params json.RawMessage) (any, error) {
	switch method {
	case sdk.AgentMethodInitialize:
		return serve(r, params, s.initialize)
	case sdk.AgentMethodAuthenticate:
		return serve(r, params, s.authenticate)
	case sdk.AgentMethodSessionNew:
		return serve(r, params, s.newSession)
	case sdk.AgentMethodSessionLoad:
		return serve(r, params, s.loadSession)
	case sdk.AgentMethodSessionResume:
		return serve(r, params, s.resumeSession)
	case sdk.AgentMethodSessionList:
		return serve(r, params, s.listSessions)
	case sdk.AgentMethodSessionClose:
		return serve(r, params, s.closeSession)
	case sdk.AgentMethodSessionPrompt:
		return serve(r, params, s.prompt)
	case sdk.AgentMethodSessionCancel:
		return serve(r, params, s.cancel)
	case sdk.AgentMethodSessionSetMode:
		return serve(r, params, s.setMode)
	case sdk.AgentMethodSessionSetConfigOption:
		return serve(r, params, s.setOption)
	case "session/set_model": // It came before configuration options, and the SDK has dropped it.
		return serve(r, params, s.setModel)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func serve[Params, Result any](r request, raw json.RawMessage, handler func(request, Params) (Result, error)) (any, error) {
	var params Params
	if raw == nil {
		raw = json.RawMessage("{}")
	}
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, invalid("the parameters cannot be read: %v", err)
	}
	return handler(r, params)
}

func (s *server) capabilities() sdk.ClientCapabilities {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *server) flagsIn(dir string) setup.Flags {
	flags := s.Flags
	flags.Dir = dir
	return flags
}

func (s *server) log(text string) { _, _ = io.WriteString(s.Log, "rein: "+plain.Text(text)+"\n") }
