package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/version"
)

// An Endpoint is a server and the way to it.
type Endpoint struct {
	// BaseURL has no slash at the end of its path. It may have a query, so add to it with [JoinURL].
	BaseURL string
	// APIKey and BearerToken are sent if they are set.
	APIKey, BearerToken string
	Header              http.Header
	HTTP                *http.Client
}

// NewEndpoint returns an endpoint that honours the environment's proxies and
// extra certificates. The variable is the one to name if baseURL is no good.
func NewEndpoint(baseURL, variable string, env environ.Env) (Endpoint, error) {
	baseURL = TrimURL(baseURL, "")
	u, err := ParseBaseURL(baseURL)
	if err != nil {
		return Endpoint{}, fmt.Errorf("%s %w", variable, err)
	}
	transport, err := NewTransport(env, u)
	if err != nil {
		return Endpoint{}, err
	}
	client := &http.Client{Transport: transport, CheckRedirect: stayOnHost}
	return Endpoint{BaseURL: baseURL, Header: http.Header{"User-Agent": {version.UserAgent()}}, HTTP: client}, nil
}

// NewTransport returns a way to a URL that honours the environment's proxies and extra certificates.
func NewTransport(env environ.Env, u *url.URL) (*http.Transport, error) {
	either := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
	transport := &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		DialContext:         (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
		TLSHandshakeTimeout: 20 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, a retry would reuse a connection that has silently died.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	if file := env.Get("NODE_EXTRA_CA_CERTS"); file != "" && u.Scheme == "https" {
		var err error
		if transport.TLSClientConfig, err = trusting(file); err != nil {
			return nil, fmt.Errorf("NODE_EXTRA_CA_CERTS: %w", err)
		}
	}
	return transport, nil
}

// Send makes one request of JSON to a route below the base URL, and turns any status but success into an error.
// It adds none of the endpoint's headers or credentials, which each protocol spells in its own way.
func (e Endpoint) Send(ctx context.Context, method, route string, header http.Header, body Body) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, JoinURL(e.BaseURL, route), nil)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Body, request.GetBody, request.ContentLength = &bodyReader{later: body}, body.open, body.size()
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := e.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, responseError(response)
	}
	return response, nil
}

// IsLoopback reports whether the server is on this machine.
func (e Endpoint) IsLoopback() bool {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return false
	}
	addr, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

func trusting(file string) (*tls.Config, error) {
	pem, err := ReadCredentialFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// stayOnHost keeps the key and the conversation from following a redirect elsewhere.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return &Error{Class: Invalid, Message: "the server redirects to " + next.URL.Redacted(), Advice: "If that is the model, make it the base URL."}
	}
	return nil
}

// maxReplyBytes ends a reply that never would. The longest real ones are about 100 MB as events.
const maxReplyBytes = 256 << 20

// OpenReply prepares the body of a successful response for reading, and
// reports whether it is one JSON value rather than a stream of events.
func OpenReply(response *http.Response) (whole bool, err error) {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("content-type"))
	if mediaType == "text/html" {
		return false, &Error{Class: Invalid, Message: "the server answered with a web page, not a model's reply", Advice: "Check the base URL."}
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	return mediaType == "application/json", nil
}

// FinishReply reads what little follows a complete reply, so that the
// connection can be used again. A server that keeps it open is not waited for.
func FinishReply(response *http.Response) {
	timer := time.AfterFunc(200*time.Millisecond, func() { response.Body.Close() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, response.Body) // Failure costs only the connection.
}
