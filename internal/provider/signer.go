package provider

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// fetchTimeout is the wait for a credential.
const fetchTimeout = 30 * time.Second

// A Signer is a transport that signs requests with a credential that expires.
// It fetches none before the first request.
type Signer[C comparable] struct {
	Next http.RoundTripper
	// Fetch returns a credential, and the time until which it may be used.
	Fetch func(context.Context) (C, time.Time, error)
	Sign  func(*http.Request, C) error
	// Refusal is the status with which the server answers a stale credential.
	Refusal int

	mu      sync.Mutex
	held    C
	expires time.Time
}

// RoundTrip sends a request, and once more with a fresh credential if that was refused.
func (s *Signer[C]) RoundTrip(request *http.Request) (*http.Response, error) {
	var refused *C
	for {
		credential, err := s.get(request.Context(), refused)
		if err != nil {
			return nil, &Error{Class: Unauthorized, Message: err.Error(), Cause: err}
		}
		signed := request.Clone(request.Context())
		if refused != nil {
			if signed.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		if err := s.Sign(signed, credential); err != nil {
			return nil, err
		}
		response, err := s.Next.RoundTrip(signed)
		if err != nil || response.StatusCode != s.Refusal || refused != nil || request.GetBody == nil {
			return response, err
		}
		response.Body.Close()
		refused = &credential
	}
}

func (s *Signer[C]) get(ctx context.Context, refused *C) (C, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if (refused == nil || s.held != *refused) && time.Now().Before(s.expires) {
		return s.held, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took more than %s", fetchTimeout))
	defer cancel()
	credential, expires, err := s.Fetch(ctx)
	if err == nil {
		s.held, s.expires = credential, expires
	}
	return credential, err
}

// UsableUntil returns when to fetch a credential anew, given its expiry, which is zero if it states none.
func UsableUntil(expiry time.Time) time.Time {
	if expiry.IsZero() {
		return time.Now().Add(time.Hour)
	}
	return expiry.Add(-time.Minute)
}
