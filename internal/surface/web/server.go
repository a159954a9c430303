// Package web is rein serve: the sessions of some folders, for browsers and
// programs, over the HTTP routes and the WebSocket of docs/serve-protocol.md.
//
// A [session] outlives its clients. While it is loaded, a stream-json conversation
// runs it; each of its messages is numbered in a [journal] and put in the outbox of
// every [client] that watches. Nothing that a session does ever waits for a client.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/session/extra"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/state/home"
)

// Config describes a server.
type Config struct {
	// Options open each session, and no client can widen them.
	Options rein.Options
	Home    home.Dir
	// Folders are those in which sessions may start, with their links resolved.
	Folders []string

	Host string
	Port int
	// CertFile and KeyFile turn on TLS. ProxyURL is the address of a proxy that provides it.
	CertFile, KeyFile, ProxyURL string

	// MaxRunning bounds the turns that run at once, and MaxLoaded the sessions in memory.
	MaxRunning, MaxLoaded int
	// Idle is how long a session stays loaded while nothing happens in it and nobody looks.
	Idle time.Duration

	// Pricer returns a pricer for one goroutine.
	Pricer func() archive.Pricer
	// Warn is told what no client is. It may be called from any goroutine.
	Warn func(text string)
}

// limits are those that no flag sets.
type limits struct {
	clients int
	// frame bounds what a client sends at once, outbox what may wait for it, and journals what all sessions keep for replay.
	frame, outbox, journals int
	// stall is how long a client may read nothing of what waits for it.
	stall time.Duration
}

const (
	maxConnections = 2048
	// maxReaders is how many transcripts are read at once.
	maxReaders = 4
	// closingTime is how long clients get to hear that the server stops.
	closingTime = 2 * time.Second
)

// A Server serves from [Listen] until [Server.Serve] returns.
type Server struct {
	config  Config
	limits  limits
	devices devices.Store

	listener net.Listener
	// tls and proxy are nil if they were not asked for.
	tls        *tls.Config
	proxy      *url.URL
	isLoopback bool
	url        string
	unlock     func() error

	// life ends when the server begins to stop. work counts what must end before it has.
	life context.Context
	work sync.WaitGroup
	// places has a token for each running turn, and readers for each transcript being read.
	places, readers chan struct{}
	// news has a token if a session may have changed.
	news chan struct{}

	// No other lock is taken while mu is held.
	mu       sync.Mutex
	sessions map[string]*session
	loaded   int
	clients  map[*client]bool
}

// Listen takes the address, and the home, which only one server may use. The caller must go on to [Server.Serve].
func Listen(config Config) (*Server, error) {
	s := &Server{config: config, devices: devices.Store{Home: config.Home}, sessions: map[string]*session{}, clients: map[*client]bool{},
		limits: limits{clients: 1024, frame: 32 << 20, outbox: 64 << 20, journals: 24 << 20, stall: time.Minute},
		places: make(chan struct{}, config.MaxRunning), readers: make(chan struct{}, maxReaders), news: make(chan struct{}, 1)}
	if err := s.listen(); err != nil {
		return nil, err
	}
	return s, nil
}

// Serve serves until ctx ends. It returns once every session is closed, with all its processes.
func (s *Server) Serve(ctx context.Context) error {
	local := &llama.Servers{}
	extra.Of(&s.config.Options).Local = local
	defer local.Hold()()
	var stop context.CancelFunc
	s.life, stop = context.WithCancel(ctx)
	defer stop()
	scheduled := s.findScheduled()
	s.restore()
	s.spawn(func() { s.reopen(scheduled) })
	s.spawn(s.announce)
	s.spawn(func() { s.every(time.Second/4, s.dropRevoked) })
	s.spawn(func() { s.every(time.Second, s.tend) })

	web := &http.Server{Handler: s.handler(), BaseContext: func(net.Listener) context.Context { return s.life }, ErrorLog: log.New(warner(s.config.Warn), "", 0),
		MaxHeaderBytes: 64 << 10, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 10 * time.Minute, IdleTimeout: time.Minute,
		DisableGeneralOptionsHandler: true}
	listener := netutil.LimitListener(s.listener, maxConnections)
	if s.tls != nil {
		listener = tls.NewListener(listener, s.tls)
	}
	context.AfterFunc(s.life, func() { web.Close() })
	err := web.Serve(listener)
	if errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	s.mu.Lock() // Nothing is spawned after this.
	stop()
	s.mu.Unlock()
	s.work.Wait()
	return errors.Join(err, s.unlock())
}

var errStopping = failure{codeBusy, "the server is stopping"}

// spawn starts work that Serve waits for, and reports false if it is too late for that.
func (s *Server) spawn(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.work.Go(work)
	return true
}

func (s *Server) every(period time.Duration, chore func()) {
	for s.pause(period) {
		chore()
	}
}

// pause reports false if the server stops first.
func (s *Server) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.life.Done():
		return false
	}
}

func (s *Server) allClients() []*client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.clients))
}

func (s *Server) allSessions() []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.sessions))
}

// A warner takes the lines of a log.
type warner func(string)

func (w warner) Write(line []byte) (int, error) {
	w(strings.TrimSpace(string(line)))
	return len(line), nil
}
