package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/scripted"
)

// A remote is the address of a rein serve, and a token for it.
type remote struct{ url, token string }

// announcedURL reads the first line that a server prints.
func announcedURL(out io.Reader) string {
	line, _ := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(strings.TrimPrefix(line, "rein is serving at "))
}

func (r remote) call(ctx context.Context, method, path, body string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %d %s", method, path, response.StatusCode, answer)
	}
	return gjson.ParseBytes(answer), err
}

// A watcher is a socket that follows one session.
type watcher struct {
	remote
	conn           *websocket.Conn
	session, epoch string
	seq            int64
}

// connect goes on from the last event, if there was one.
func (w *watcher) connect(ctx context.Context) (err error) {
	if w.conn, _, err = websocket.Dial(ctx, w.url+"/v1/socket", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + w.token}}}); err != nil { //nolint:bodyclose // The connection owns it.
		return err
	}
	w.conn.SetReadLimit(-1)
	return w.put(ctx, object{"type": "watch", "session": w.session, "epoch": w.epoch, "seq": w.seq})
}

func (w *watcher) put(ctx context.Context, frame object) error {
	data, _ := json.Marshal(frame)
	return w.conn.Write(ctx, websocket.MessageText, data)
}

func (w *watcher) prompt(ctx context.Context, text string) error {
	return w.put(ctx, object{"type": "send", "session": w.session, "message": object{"type": "user", "priority": "later", "message": object{"role": "user", "content": text}}})
}

// next returns the next reset or event, and fails if one is missing or out of order.
func (w *watcher) next(ctx context.Context) (gjson.Result, error) {
	for {
		_, data, err := w.conn.Read(ctx)
		switch frame := gjson.ParseBytes(data); frame.Get("type").Str {
		case "reset":
			w.epoch, w.seq = frame.Get("epoch").Str, frame.Get("seq").Int()
			return frame, nil
		case "event":
			if w.seq++; frame.Get("seq").Int() != w.seq || frame.Get("session").Str != w.session {
				err = fmt.Errorf("event %d of %s should come, not %s", w.seq, w.session, data)
			}
			return frame, err
		case "error":
			return frame, fmt.Errorf("the server says %s", data)
		}
		if err != nil {
			return gjson.Result{}, err
		}
	}
}

// until reads up to a frame in which a path has a value.
func (w *watcher) until(ctx context.Context, path, value string) (frame gjson.Result, err error) {
	for err == nil && frame.Get(path).Str != value {
		frame, err = w.next(ctx)
	}
	return frame, err
}

// A served is a running rein serve.
type served struct {
	*run
	remote
}

func (w *world) served(s script, flags ...string) served {
	w.t.Helper()
	token := strings.TrimSpace(w.exec(nil, "serve", "token", "test").ok().stdout.String())
	r := w.prepare(s, append([]string{"serve", "--port", "0"}, flags...)...)
	out, in, err := os.Pipe()
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { out.Close() })
	r.cmd.Stdout = in
	r.start()
	in.Close()
	return served{r, remote{announcedURL(out), token}}
}

func (s served) must(result gjson.Result, err error) gjson.Result {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

// watching makes a session if id is empty, and returns the reset too.
func (s served) watching(id string, prompts ...string) (*watcher, gjson.Result) {
	s.t.Helper()
	ctx := s.t.Context()
	if id == "" {
		id = s.must(s.call(ctx, "POST", "/v1/sessions", "")).Get("id").Str
	}
	w := &watcher{remote: s.remote, session: id}
	s.must(gjson.Result{}, w.connect(ctx))
	s.t.Cleanup(func() { _ = w.conn.CloseNow() })
	reset := s.must(w.next(ctx))
	for _, text := range prompts {
		s.must(gjson.Result{}, w.prompt(ctx, text))
	}
	return w, reset
}

func TestServeLeavesNoProcessAndGoesOnAfterARestart(t *testing.T) {
	w := newWorld(t)
	s := w.served(steps(bash("echo $$ > job.pid; exec sleep 600", "run_in_background", true), bash("echo $$ > call.pid; exec sleep 600")), "--dangerously-skip-permissions")
	client, _ := s.watching("", "Start the work")
	if !eventually(t.Context(), func() bool {
		return w.exists("job.pid") && w.exists("call.pid") && w.read("job.pid") != "" && w.read("call.pid") != ""
	}) {
		t.Fatal("the commands never ran")
	}
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	if _, err := client.until(t.Context(), "type", "none"); websocket.CloseStatus(err) != websocket.StatusGoingAway {
		t.Errorf("the socket ended with: %v", err)
	}
	if s.wait().code != 143 || strings.Contains(s.stderr.String(), s.token) {
		t.Errorf("the server ended with %d: %s", s.code, &s.stderr)
	}
	for _, file := range []string{"job.pid", "call.pid"} {
		pid, _ := strconv.Atoi(strings.TrimSpace(w.read(file)))
		if process, err := os.FindProcess(pid); err == nil && process.Signal(syscall.Signal(0)) == nil {
			t.Errorf("the process in %s still runs", file)
		}
	}

	s = w.served(script{{scripted.Say("Gone on.")}})
	client, _ = s.watching(client.session)
	s.must(gjson.Result{}, client.put(t.Context(), object{"type": "send", "session": client.session,
		"message": object{"type": "control_request", "request_id": "1", "request": object{"subtype": "proceed"}}}))
	s.must(client.until(t.Context(), "message.result", "Gone on."))
	_ = s.cmd.Process.Signal(os.Interrupt)
	contains(t, s.wait().stderr.String(), client.session, "interrupted")
}

func TestServeKeepsItsQueueThroughACrash(t *testing.T) {
	w := newWorld(t)
	s := w.served(steps(write("a.txt", "one")))
	client, _ := s.watching("", "First")
	s.must(client.until(t.Context(), "message.type", "control_request"))
	s.must(gjson.Result{}, client.prompt(t.Context(), "Second"))
	s.must(client.until(t.Context(), "message.state", "queued"))
	_ = s.cmd.Process.Kill()
	s.wait()

	s = w.served(script{{scripted.Say("For the second.")}, {scripted.Say("For the third.")}})
	contains(t, s.must(s.call(t.Context(), "GET", "/v1/sessions", "")).Raw, `"state":"interrupted"`, `"queued":1`, `"title":"First"`)
	client, reset := s.watching(client.session, "Third")
	contains(t, reset.Raw, "First", "a.txt", `"text":"Second"`)
	s.must(client.until(t.Context(), "message.result", "For the third."))
	_ = s.cmd.Process.Signal(os.Interrupt)
	if requests := s.wait().model.Requests(); !requests[0].Has("Second") || requests[0].Has("Third") || w.exists("a.txt") {
		t.Errorf("the first request after the crash is %s", requests[0].Raw)
	}
}

func TestARemovedSessionsQueueDoesNotComeBack(t *testing.T) {
	w := newWorld(t)
	s := w.served(script{{scripted.Say("Done.")}, {write("a.txt", "one")}})
	client, _ := s.watching("", "First", "Second")
	s.must(client.until(t.Context(), "message.type", "control_request"))
	_ = s.cmd.Process.Signal(os.Interrupt)
	s.wait()
	w.exec(nil, "sessions", "rm", client.session).ok()
	if left := w.sh("find ~ -name '" + client.session + "*.json'"); left != "" {
		t.Errorf("it has left %s", left)
	}
}

func TestServePairsAndRevokesFromTheCommandLine(t *testing.T) {
	w := newWorld(t)
	contains(t, w.exec(nil, "serve", "pair").ok().stdout.String(), "No server is running")
	w.exec(nil, "serve", "--host", "0.0.0.0").fails("needs TLS", "--proxy-url")
	w.exec(nil, "serve", "--folder", "missing").fails("missing")
	w.exec(nil, "serve", "--max-running", "0").fails("at least 1")
	for flag, fault := range map[string]string{"--model=no/such": "provider", "--agent=nobody": "no agent named", "--agents=[]": "--agents", "--allowedTools=Bash(": "--allowedTools"} {
		w.exec(nil, "serve", "--port", "0", flag).fails(fault)
	}
	w.write("rules.json", `{"permissions": {"defaultMode": "plan"}}`)
	s := w.served(nil, "--folder", w.outside, "--settings", "rules.json")
	w.exec(nil, "serve", "--port", "0").fails("running already", s.url)

	_, link, _ := strings.Cut(w.exec(nil, "serve", "pair").ok().stdout.String(), s.url+"/signin#code=")
	code, _, _ := strings.Cut(link, "\n")
	paired := s.must(remote{url: s.url}.call(t.Context(), "POST", "/v1/pair", `{"code":"`+code+`","name":"phone"}`))
	s.token = paired.Get("token").Str
	client, _ := s.watching("")
	contains(t, s.must(s.call(t.Context(), "GET", "/v1/sessions/"+client.session, "")).Raw, w.outside, `"mode":"plan"`)
	contains(t, w.exec(nil, "serve", "devices").ok().stdout.String(), paired.Get("device.id").Str, "phone")
	w.exec(nil, "serve", "revoke", "nobody").fails("no such device", "rein serve devices")
	w.exec(nil, "serve", "revoke", paired.Get("device.id").Str).ok()
	if _, err := client.until(t.Context(), "type", "none"); websocket.CloseStatus(err) != 4401 {
		t.Errorf("the socket ended with: %v", err)
	}
	_ = s.cmd.Process.Signal(os.Interrupt)
	if log := s.wait().stderr.String(); strings.Contains(log, s.token) || strings.Contains(log, code) {
		t.Errorf("the log holds a secret: %s", log)
	}
}
