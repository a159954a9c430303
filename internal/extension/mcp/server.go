package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/mcp/oauth"
)

const (
	// A connection that breaks is made again this often.
	maxReconnects = 5
	// healthyAfter is how long a connection must last for the count to start again.
	healthyAfter = time.Minute
	// relistPause keeps a server that never stops changing from keeping rein busy.
	relistPause = 50 * time.Millisecond
)

// A server is one entry, through all its connections.
type server struct {
	hub       *Hub
	entry     config.Server
	inProcess *sdk.Server
	names     *namer

	// restart guards stop, which ends the supervisor and waits for it.
	restart sync.Mutex
	stop    func()
	// asking is held while the user is asked something for this server.
	asking sync.Mutex

	// The hub's lock guards the rest.
	state State
	err   error
	// link is nil unless the state is Connected.
	link *link
	// listing is kept while the server reconnects, and revision counts its changes.
	listing  listing
	revision int
	// announced counts the server's notices that a list has changed, and listed those that were acted on.
	announced, listed int
	requests          []*request
	// isRemoved is true once the hub has let go of it.
	isRemoved bool
}

// start is called under the hub's lock.
func (s *server) start() {
	if s.hub.life.Err() != nil || s.isRemoved {
		return
	}
	ctx, cancel := context.WithCancel(s.hub.life)
	done := make(chan struct{})
	s.state, s.err, s.stop = Pending, nil, func() { cancel(); <-done }
	s.hub.running.Go(func() {
		defer close(done)
		defer cancel()
		s.supervise(ctx)
	})
}

// turnOff ends the connection, and leaves a server that is blocked or unapproved as it is.
func (s *server) turnOff(forGood bool) {
	s.restart.Lock()
	defer s.restart.Unlock()
	if s.stop != nil {
		s.stop()
	}
	s.hub.update(func() {
		if s.isRemoved = s.isRemoved || forGood; s.state != Disabled {
			s.state, s.err = Disabled, errors.New("it was turned off")
			s.setListing(listing{})
		}
	})
}

// supervise connects, and connects again whenever the connection breaks. A
// server that never came up is not tried again: its entry is likely wrong.
func (s *server) supervise(ctx context.Context) {
	for attempt := 0; ; attempt++ {
		began := time.Now()
		wasUp, err := s.serve(ctx)
		if ctx.Err() != nil {
			return
		}
		if wasUp && time.Since(began) > healthyAfter {
			attempt = 0
		}
		if attempt == 0 && !wasUp || attempt == maxReconnects || errors.Is(err, oauth.ErrNeedsLogin) {
			s.hub.update(func() { s.giveUp(err) })
			return
		}
		s.hub.update(func() { s.err = s.discreet(err) })
		pause(ctx, s.hub.host.Limits.Pause<<(2*attempt))
	}
}

func (s *server) giveUp(err error) {
	s.state, s.err = Failed, s.discreet(err)
	s.setListing(listing{})
	if errors.Is(err, oauth.ErrNeedsLogin) {
		s.state = NeedsAuth
		s.hub.notice("The MCP server %s needs you to sign in: run rein mcp login %[1]s, and then /mcp reconnect %[1]s.", s.entry.Name)
		return
	}
	s.hub.notice("The MCP server %s (%s) failed: %v. Once that is mended, run /mcp reconnect %[1]s.", s.entry.Name, s.entry.Origin.Path, s.err)
}

// serve runs one connection to its end, and returns why it ended.
func (s *server) serve(ctx context.Context) (wasUp bool, err error) {
	l, first, err := s.dial(ctx)
	if err != nil {
		return false, err
	}
	defer l.close()
	s.hub.update(func() {
		s.state, s.err, s.link = Connected, nil, l
		s.setListing(first)
	})
	s.follow(l)
	err = context.Cause(l.ctx)
	s.hub.update(func() { s.state, s.err, s.link = Pending, s.discreet(err), nil })
	return true, err
}

// follow keeps the server's roots and our lists up to date, until the link ends.
func (s *server) follow(l *link) {
	for {
		var folders []string
		var announced int
		var isStale bool
		s.hub.await(l.ctx, func() bool {
			folders, announced, isStale = s.hub.folders, s.announced, s.announced != s.listed
			return isStale || !slices.Equal(folders, l.folders)
		})
		if l.ctx.Err() != nil {
			return
		}
		if l.setRoots(folders); !isStale {
			continue
		}
		ctx, cancel := context.WithTimeout(l.ctx, s.hub.host.Limits.Start)
		fresh, err := s.list(ctx, l.session)
		cancel()
		s.hub.update(func() {
			if s.listed = announced; err == nil {
				s.setListing(fresh)
			} else if l.ctx.Err() == nil {
				s.hub.notice("The MCP server %s has changed, but rein keeps its earlier tools: %v.", s.entry.Name, s.discreet(err))
			}
		})
		pause(l.ctx, relistPause)
	}
}

// setListing is called under the hub's lock.
func (s *server) setListing(fresh listing) {
	for _, problem := range fresh.problems {
		if !slices.Contains(s.listing.problems, problem) {
			s.hub.notice("The MCP server %s: %s.", s.entry.Name, problem)
		}
	}
	s.listing = fresh
	s.revision++
}

// connection returns the link, and waits for one that is being made.
func (s *server) connection(ctx context.Context) (l *link, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.hub.host.Limits.Start)
	defer cancel()
	s.hub.await(ctx, func() bool {
		if l, err = s.link, s.err; l != nil && l.ctx.Err() != nil {
			l = nil // It has broken, and the supervisor is about to notice.
		}
		return l != nil || s.state != Pending && s.state != Connected || s.hub.life.Err() != nil
	})
	if l == nil {
		return nil, fmt.Errorf("the MCP server %s is not connected: %w", s.entry.Name, cmp.Or(err, errors.New("it has not started yet")))
	}
	return l, nil
}

// mayStart reports whether nothing but the user's approval can be lacking.
func (s *server) mayStart() bool { return s.entry.Blocked == "" || s.entry.NeedsApproval }

func (s *server) deniesTool(t listedTool) bool {
	return s.hub.denies(t.name) || s.hub.denies(s.effect(t).FullName)
}

// isDenied reports whether a rule denies the whole server, under either of its names.
func (s *server) isDenied() bool {
	return slices.ContainsFunc([]string{s.names.prefix, s.names.fullPrefix, strings.TrimSuffix(s.names.fullPrefix, separator)}, s.hub.denies)
}

// discreet returns an error without the secrets that the entry may have put into it.
func (s *server) discreet(err error) error {
	text := err.Error()
	if u, parseErr := url.Parse(s.entry.URL); parseErr == nil && u.Host != "" {
		origin := u.Scheme + "://" + u.Host
		if failure, ok := errors.AsType[*url.Error](err); ok && failure.URL != "" {
			text = strings.ReplaceAll(text, failure.URL, origin)
		}
		text = strings.ReplaceAll(text, s.entry.URL, origin)
	}
	if plugin := s.entry.Origin.Plugin; plugin != nil {
		for _, key := range plugin.Secrets {
			if secret := plugin.Options[key]; secret != "" {
				text = strings.ReplaceAll(text, secret, "[secret]")
			}
		}
	}
	return reworded{excerpt(text, maxProseBytes), err}
}

// A reworded error has the identity of its cause, and other words.
type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// excerpt returns a server's text as valid UTF-8, with an ellipsis for all after so many bytes.
func excerpt(text string, bytes int) string {
	if len(text) > bytes {
		text = clip.Head(text, bytes) + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
