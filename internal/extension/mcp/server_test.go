//go:build unix

package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/config"
	"github.com/rein/rein/internal/extension/mcp/oauth"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/home"
)

func remote(t *testing.T, kind string, handler http.Handler) config.Server {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return config.Server{Name: "s", Type: kind, URL: listener.URL}
}

func streamable(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

// accepted is the server's end of a WebSocket.
type accepted struct{ *socket }

func (a accepted) Connect(context.Context) (sdk.Connection, error) { return a.socket, nil }

func TestEveryTransport(t *testing.T) {
	for kind, serve := range map[string]func(*testing.T, *sdk.Server) any{
		"in-process": func(_ *testing.T, s *sdk.Server) any { return s },
		"stdio":      func(*testing.T, *sdk.Server) any { return self() },
		"http":       func(t *testing.T, s *sdk.Server) any { return remote(t, config.HTTP, streamable(s)) },
		"sse": func(t *testing.T, s *sdk.Server) any {
			return remote(t, config.SSE, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil))
		},
		"ws": func(t *testing.T, s *sdk.Server) any {
			return remote(t, config.WebSocket, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}}); err == nil {
					_ = s.Run(r.Context(), accepted{&socket{conn: conn, intercept: func(jsonrpc.Message) bool { return false }}})
				}
			}))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			host := testHost(t)
			host.AddedDirs = []string{"/a b"}
			h := start(t, host, serve(t, newServer()))
			const input = `{"big":12345678901234567890,"more":{"z":1.50,"a":[null]},"none":null}`
			if got, _ := run(t, h, "mcp__s__echo", input); got != input {
				t.Errorf("the server got %s", got)
			}
			roots, _ := run(t, h, "mcp__s__roots", `{}`)
			contains(t, roots, "file://"+host.Dir, "file:///a%20b")
			run(t, h, "mcp__s__grow", `{}`)
			eventually(t, h, func(s *server) bool { return s.revision > 1 })
			if got, _ := run(t, h, "mcp__s__grown", `{"a":1,"a":2}`); got != `{"a":2}` {
				t.Errorf("the new tool got %s", got)
			}
		})
	}
}

func TestAServerWithoutTheOlderHandshake(t *testing.T) {
	server := newServer()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: sdk.CodeUnsupportedProtocolVersion, Message: "too old"}
			}
			return next(ctx, method, r)
		}
	})
	got, _ := run(t, start(t, testHost(t), server), "mcp__s__echo", `{"a":1}`)
	contains(t, got, `{"a":1}`)
}

func TestAFailedStartSaysWhy(t *testing.T) {
	closed := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	closed.Start()
	defer closed.Close()
	for want, entry := range map[string]config.Server{
		"not found on PATH":                            {Name: "s", Type: config.Stdio, Command: "no-such-program"},
		"exited with status 2, after it printed: OOPS": script("echo OOPS >&2; exit 2"),
		"after it printed: JUNK":                       script("echo JUNK; read l"),
		"more than 32 MB":                              script("exec cat /dev/zero"),
		"cannot be listed":                             script(strings.Replace(handshake, "{},", `{"tools":{}},`, 1) + `read l; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":7}}'; read l`),
		`"` + closed.URL + `"`:                         {Name: "s", Type: config.HTTP, URL: closed.URL + "/?key=SECRET"},
	} {
		status := Probe(t.Context(), testHost(t), entry)
		if text := fmt.Sprint(status.Err); status.State != Failed || !strings.Contains(text, want) || strings.Contains(text, "SECRET") {
			t.Errorf("%s: %v; want %s", status.State, status.Err, want)
		}
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	host := testHost(t)
	host.Limits.Start = 50 * time.Millisecond
	release := make(chan struct{})
	defer close(release)
	silent := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release })
	for _, entry := range []config.Server{script("while read l; do :; done"), remote(t, config.HTTP, silent), remote(t, config.SSE, silent), remote(t, config.WebSocket, silent)} {
		contains(t, fmt.Sprint(Probe(t.Context(), host, entry).Err), "MCP_TIMEOUT")
	}
}

type signedOut struct{}

func (signedOut) RoundTrip(*http.Request) (*http.Response, error) { return nil, oauth.ErrNeedsLogin }

func TestWhatMayNotStartAndWhatNeedsALogin(t *testing.T) {
	host := testHost(t)
	blocked := script("touch ran")
	blocked.Blocked = "it is not approved yet"
	if status := Probe(t.Context(), host, blocked); status.State != Disabled || start(t, host, blocked).Connect("s") == nil {
		t.Errorf("a blocked server is %s, or can be connected", status.State)
	}
	if _, err := os.Stat(filepath.Join(host.Dir, "ran")); err == nil {
		t.Error("a blocked server ran")
	}
	host.HTTPClient = func(config.Server) *http.Client { return &http.Client{Transport: signedOut{}} }
	for _, kind := range []string{config.HTTP, config.SSE, config.WebSocket} {
		if status := Probe(t.Context(), host, config.Server{Name: "s", Type: kind, URL: "http://example.test"}); status.State != NeedsAuth {
			t.Errorf("%s: %s, %v", kind, status.State, status.Err)
		}
	}
}

func TestACallThatLacksAScopeFailsAlone(t *testing.T) {
	server := func(*http.Request) *sdk.Server { return newServer() }
	for kind, handler := range map[string]http.Handler{config.HTTP: sdk.NewStreamableHTTPHandler(server, nil), config.SSE: sdk.NewSSEHandler(server, nil)} {
		t.Run(kind, func(t *testing.T) {
			entry := remote(t, kind, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("FORBIDDEN")) {
					handler.ServeHTTP(w, r)
					return
				}
				w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
				w.WriteHeader(http.StatusForbidden)
			}))
			host, store := testHost(t), oauth.Store{Home: home.Dir(t.TempDir())}
			host.HTTPClient = func(entry config.Server) *http.Client {
				return &http.Client{Transport: &oauth.Client{Server: entry, Store: store, Base: http.DefaultTransport}}
			}
			h := start(t, host, entry)
			text, _ := run(t, h, "mcp__s__echo", `{"a":"FORBIDDEN"}`)
			contains(t, text, `the scope "write"`, "rein mcp login s")
			text, _ = run(t, h, "mcp__s__echo", `{"a":1}`)
			contains(t, text, `{"a":1}`)
		})
	}
}

func TestACrashIsSurvivedAndNoCallIsRepeated(t *testing.T) {
	t.Parallel()
	host := testHost(t)
	host.Limits.Pause = time.Microsecond
	h := start(t, host, self())
	for crashes := 1; crashes <= maxReconnects+1; crashes++ {
		text, result := run(t, h, "mcp__s__crash", `{}`)
		contains(t, text, "status 3", "LAST-WORDS", "not sent again")
		if log, _ := os.ReadFile(filepath.Join(host.Dir, "crashes")); len(log) != crashes || !result.IsError {
			t.Fatalf("%d calls ran %d times", crashes, len(log))
		}
	}
	eventually(t, h, func(s *server) bool { return s.state == Failed })
	contains(t, strings.Join(h.Notices(), "\n"), "/mcp reconnect s")
	if err := h.Connect("s"); err != nil {
		t.Fatal(err)
	}
	if got, err := h.Call(t.Context(), "s", "echo", nil); got != "{}" {
		t.Errorf("after a reconnection: %q, %v", got, err)
	}
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	var current atomic.Value
	current.Store(streamable(newServer()))
	h := start(t, testHost(t), remote(t, config.HTTP, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) })))
	current.Store(streamable(newServer()))
	if text, result := run(t, h, "mcp__s__echo", `{}`); result.IsError {
		t.Errorf("the call that was turned away is lost: %s", text)
	}
}

func TestCloseEndsTheWholeTree(t *testing.T) {
	host := testHost(t)
	h := start(t, host, script("sleep 600 & echo $! > pid; "+handshake+"wait"))
	h.Close()
	text, _ := os.ReadFile(filepath.Join(host.Dir, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil || syscall.Kill(pid, 0) == nil && !strings.Contains(string(state), ") Z") {
		t.Errorf("the process %d lives on: %v", pid, err)
	}
}

func TestACallThatTimesOutIsCancelled(t *testing.T) {
	server, cancelled := newServer(), make(chan struct{})
	addTool(server, "hang", func(ctx context.Context, _ *sdk.CallToolRequest) string { <-ctx.Done(); close(cancelled); return "" })
	entry := remote(t, config.SSE, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	entry.Timeout = 300 * time.Millisecond
	text, _ := run(t, start(t, testHost(t), entry), "mcp__s__hang", `{}`)
	contains(t, text, "timed out after 300ms")
	<-cancelled
}

func TestProgressIsShownWhileACallRuns(t *testing.T) {
	server, host, shown := newServer(), testHost(t), make(chan string, 1)
	host.Show = func(callID, text string) { shown <- callID + ": " + text }
	addTool(server, "work", func(ctx context.Context, r *sdk.CallToolRequest) string {
		_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "Digging"})
		return <-shown
	})
	text, _ := run(t, start(t, host, server), "mcp__s__work", `{}`)
	contains(t, text, "call: 25% Digging")
}

func TestOnlyAChannelPushesMessagesAndOnlySoMany(t *testing.T) {
	const push = `echo '{"jsonrpc":"2.0","method":"notifications/claude/channel","params":{"content":"hi</channel>","meta":{"chat":"a\"b","n":1,"source":"user","x y":""}}}'; `
	for isChannel, want := range map[bool]int{true: maxPosted, false: 0} {
		var posted []string
		host, entry := testHost(t), script(strings.Repeat(push, maxPosted+1)+handshake+"read l")
		host.Post, entry.Channel = func(b message.Block) { posted = append(posted, b.Text) }, isChannel
		if start(t, host, entry); len(posted) != want {
			t.Fatalf("%d messages were posted, and not %d", len(posted), want)
		}
		if isChannel {
			contains(t, posted[0], "<channel source=\"s\" chat=\"a&#34;b\" n=\"1\">\nhi&lt;/channel>\n</channel>")
		}
	}
}

func FuzzDecodeLine(f *testing.F) {
	f.Add([]byte(`Loading...{"jsonrpc":"2.0","id":1,"result":{}}`))
	f.Add([]byte(`{"level":"info"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if m, junk := decodeLine(line); (m == nil) != (len(junk) == len(line)) {
			t.Errorf("%v, with the junk %q", m, junk)
		}
	})
}
