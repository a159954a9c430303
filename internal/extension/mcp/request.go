package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/oauth"
)

const (
	progressInterval = 100 * time.Millisecond
	// breakGrace is how long a request that failed on the way waits to hear that the connection is broken.
	breakGrace = time.Second
)

// A request is something that we have asked of a server, and still wait for.
type request struct {
	ctx     context.Context
	session *sdk.ClientSession
	// callID is that of the model's call, or "". token names the request in reports of progress.
	callID, token string
	// progress is the latest report. The hub's lock guards it.
	progress string
	// [forgetful] finds the request in its context, and sets isTurnedAway if the first of its posts was refused.
	posts        atomic.Int32
	isTurnedAway atomic.Bool
}

type requestKey struct{}

// errTurnedAway means that an HTTP server refused this very request, because it no longer knows the session.
var errTurnedAway = errors.New("it turned the request away, having forgotten the session")

// ask runs work within the server's time limit. Only a request that was turned
// away is sent again, since one that got no answer may have had its effect.
func (s *server) ask(ctx context.Context, callID string, work func(*request) error) error {
	err := s.askOnce(ctx, callID, work)
	if errors.Is(err, errTurnedAway) {
		return s.askOnce(ctx, callID, work)
	}
	return err
}

func (s *server) askOnce(ctx context.Context, callID string, work func(*request) error) error {
	l, err := s.connection(ctx)
	if err != nil {
		return err
	}
	limit, setting := s.hub.host.Limits.Call, "MCP_TOOL_TIMEOUT"
	if s.entry.Timeout > 0 {
		limit, setting = s.entry.Timeout, "the timeout in its entry"
	}
	ctx, cancelTimer := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v, so the request was cancelled (%s sets the limit)", limit, setting))
	defer cancelTimer()
	linked, cancel := endWith(ctx, l.ctx)
	defer cancel()

	r := &request{session: l.session, callID: callID, token: rand.Text()}
	r.ctx = context.WithValue(linked, requestKey{}, r)
	defer s.track(r)()
	if err = guarded(func() error { return work(r) }); err == nil {
		return nil
	}
	if r.isTurnedAway.Load() {
		l.end(errors.New("it has forgotten the session")) // Not errTurnedAway, which other requests would take for their own.
		return fmt.Errorf("the MCP server %s: %w", s.entry.Name, errTurnedAway)
	}
	return fmt.Errorf("the MCP server %s: %w", s.entry.Name, s.discreet(diagnose(ctx, l, err)))
}

// diagnose returns why a request failed. If the connection broke, it returns only
// once that is known, so that the next request waits for a new one.
func diagnose(ctx context.Context, l *link, err error) error {
	refusal, isAnswer := errors.AsType[*jsonrpc.Error](err)
	narrow, isNarrow := errors.AsType[oauth.ScopeError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isNarrow:
		return narrow
	case errors.Is(err, oauth.ErrNeedsLogin):
		l.end(err)
		return err
	case isAnswer && len(refusal.Data) > 0: // It may hold an address that the user must visit.
		return fmt.Errorf("%w %s", err, refusal.Data)
	case !isAnswer:
		pause(l.ctx, breakGrace)
	}
	if l.ctx.Err() != nil {
		return fmt.Errorf("the connection broke (%w). The request may have had its effect, and was not sent again", context.Cause(l.ctx))
	}
	return err
}

// track counts a request among the server's, and shows its progress, until done is called.
func (s *server) track(r *request) (done func()) {
	h := s.hub
	h.mu.Lock()
	s.requests = append(s.requests, r)
	h.mu.Unlock()
	ctx, stop := context.WithCancel(r.ctx)
	var showing sync.WaitGroup
	if r.callID != "" && h.host.Show != nil {
		showing.Go(func() { s.show(ctx, r) })
	}
	return func() {
		stop()
		showing.Wait()
		h.mu.Lock()
		defer h.mu.Unlock()
		s.requests = slices.DeleteFunc(s.requests, func(other *request) bool { return other == r })
	}
}

func (s *server) show(ctx context.Context, r *request) {
	var shown string
	for pause(ctx, progressInterval); ctx.Err() == nil; pause(ctx, progressInterval) {
		s.hub.mu.Lock()
		latest := r.progress
		s.hub.mu.Unlock()
		if latest != shown {
			shown = latest
			s.hub.host.Show(r.callID, latest)
		}
	}
}

func (s *server) progress(report *sdk.ProgressNotificationParams) {
	text := strconv.FormatFloat(report.Progress, 'g', 6, 64)
	if report.Total > 0 {
		text = fmt.Sprintf("%.0f%%", 100*min(max(report.Progress/report.Total, 0), 1))
	}
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for _, r := range s.requests {
		if token, _ := report.ProgressToken.(string); token == r.token {
			r.progress = strings.TrimSpace(text + " " + excerpt(report.Message, 1000))
		}
	}
}
