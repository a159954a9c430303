package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rein/rein/internal/extension/mcp/config"
)

// RoundTrip sends a request with the stored token, and once more with a new one
// if that was refused. A request that has credentials of its own, or that goes to
// another origin, is left alone. It never opens a browser: see [ErrNeedsLogin].
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") != "" || !SameOrigin(c.Server.URL, request.URL) {
		return c.Base.RoundTrip(request)
	}
	r, err := c.Store.get(c.Server)
	renewed := err == nil && r.Token.Access != "" && !r.Token.isFresh()
	if renewed {
		r, err = c.renew(request.Context(), r.Token, Challenge{})
	}
	for ; err == nil; renewed = true {
		var response *http.Response
		if response, err = c.send(request, r.Token); err != nil {
			return nil, err
		}
		challenge := ChallengeOf(response)
		if !challenge.Refused || r.isEmpty() && c.usesOwnKey(response) {
			return response, nil
		}
		response.Body.Close()
		again, canReplay := Replay(request)
		// To refresh a token never widens it.
		mayHelp := c.isUnattended() || r.Token.Refresh != "" && response.StatusCode == http.StatusUnauthorized
		if renewed || !canReplay || !mayHelp {
			if err = c.giveUp(r, challenge); response.StatusCode == http.StatusForbidden {
				err = ScopeError{err}
			}
			return nil, err
		}
		request = again
		r, err = c.renew(request.Context(), r.Token, challenge)
	}
	return nil, err
}

func (c *Client) send(request *http.Request, t token) (*http.Response, error) {
	if t.Access != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+t.Access)
	}
	return c.Base.RoundTrip(request)
}

// usesOwnKey reports whether a refusal is of a key in the entry's headers, which no sign-in would mend.
func (c *Client) usesOwnKey(response *http.Response) bool {
	return response.Header.Get("WWW-Authenticate") == "" && c.Server.OAuth == config.OAuth{} && (len(c.Server.Headers) > 0 || c.Server.HeadersHelper != "")
}

func (c *Client) isUnattended() bool { return c.Server.OAuth.Grant == config.ClientCredentials }

// giveUp notes the scopes that the server wants, for the next sign-in to ask for.
func (c *Client) giveUp(r record, challenge Challenge) error {
	missing := slices.DeleteFunc(slices.Clone(challenge.scopes), func(scope string) bool { return slices.Contains(r.Grant.Scopes, scope) })
	if c.isUnattended() {
		return fmt.Errorf("the server refuses the token of the client %q: check what that client is granted", c.Server.OAuth.ClientID)
	}
	if len(missing) == 0 {
		return c.needsLogin("")
	}
	why := fmt.Sprintf(" for the scope %.200q", strings.Join(missing, " "))
	if c.Server.OAuth.Scopes != "" {
		return c.needsLogin(why + ", which oauth.scopes must list")
	}
	if len(union(r.Wanted, missing)) == len(r.Wanted) {
		return c.needsLogin(why)
	}
	return errors.Join(c.needsLogin(why), c.Store.update(c.Server, func(r *record) error {
		r.Wanted = union(r.Wanted, missing)
		return nil
	}))
}

// renew replaces a stale token, unless another request or process just has: a
// refresh token may be good for only one use. For the same reason it is not
// cancelled with the request. The record has no token if none can be had.
func (c *Client) renew(ctx context.Context, stale token, challenge Challenge) (renewed record, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	err = c.Store.update(c.Server, func(r *record) (err error) {
		switch {
		case r.Token.Access != stale.Access:
		case c.isUnattended():
			err = c.askAsClient(ctx, r, challenge)
		case r.Token.Refresh != "":
			if err = c.ask(ctx, r, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.Token.Refresh}}); errors.Is(err, errRefused) {
				r.Token, err = token{}, nil
			}
		}
		renewed = *r
		return err
	})
	return renewed, err
}

// askAsClient gets a token in the client's own name.
func (c *Client) askAsClient(ctx context.Context, r *record, challenge Challenge) error {
	if r.Grant.TokenURL == "" || challenge.Refused {
		a, err := c.discover(ctx, challenge)
		if err != nil {
			return err
		}
		if r.Grant, err = c.newGrant(a, *r, challenge); err != nil {
			return err
		}
	}
	form := url.Values{}
	if len(r.Grant.Scopes) > 0 {
		form.Set("scope", strings.Join(r.Grant.Scopes, " "))
	}
	return c.ask(ctx, r, form)
}
