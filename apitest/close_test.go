package apitest

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/rein/rein"
)

func TestCloseEndsIdleConnections(t *testing.T) {
	t.Parallel()
	closed := make(chan struct{}, 16)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "no", http.StatusForbidden)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			closed <- struct{}{}
		}
	}
	server.Start()
	defer server.Close()
	session, err := rein.Open(t.Context(), rein.Options{Dir: t.TempDir(), Model: "claude-sonnet-4-5", Bare: true, NoTranscript: true,
		Env: []string{"HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	if ended := play(session.Send(t.Context(), "Go")).end(); ended.APIStatus != http.StatusForbidden || len(closed) > 0 {
		t.Errorf("the turn ended with %v, and %d connections are closed already", ended.Err, len(closed))
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Error("the connection is still open")
	}
}
