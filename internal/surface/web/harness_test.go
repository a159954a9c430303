package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/scripted"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/state/home"
)

// patience only ends a test that has failed.
const patience = time.Minute

type reply = scripted.Reply

func say(text string) reply { return reply{scripted.Say(text)} }

// A site is a scratch home and folder, with a model and a server on loopback.
type site struct {
	*Server
	t      *testing.T
	model  *scripted.Model
	setup  Config
	folder string
	token  string
	// tune changes the limits of the next server, and stop ends the present one.
	tune func(*limits)
	stop func()
}

// newSite returns one whose server has yet to start, and makes the test parallel.
func newSite(t *testing.T, script ...reply) *site {
	t.Parallel()
	model, err := scripted.Start(script...)
	check(t, err)
	t.Cleanup(model.Close)
	folder, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	user := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + user, "TMPDIR=" + t.TempDir(), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_MODEL=claude-sonnet-4-5"}
	s := &site{t: t, model: model, folder: folder, tune: func(*limits) {}, setup: Config{Options: rein.Options{Env: env}, Home: home.Dir(filepath.Join(user, ".claude")),
		Folders: []string{folder}, Host: "127.0.0.1", MaxRunning: 4, MaxLoaded: 8, Idle: time.Hour, Warn: func(string) {},
		Pricer: func() archive.Pricer { return func(string, message.Usage) (float64, bool) { return 0, false } }}}
	_, s.token, err = devices.Store{Home: s.setup.Home}.Add("laptop")
	check(t, err)
	return s
}

func (s *site) start() *site {
	server, err := Listen(s.setup)
	check(s.t, err)
	s.tune(&server.limits)
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.t.Context()))
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	s.Server, s.stop = server, sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			s.t.Error(err)
		}
		if faults := s.model.Faults(); len(faults) > 0 {
			s.t.Errorf("the API would refuse a request: %s", faults[0])
		}
	})
	s.t.Cleanup(s.stop)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// is requires that paths in some JSON have values, which are given in turns.
func is(t *testing.T, got gjson.Result, pairs ...any) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if value := got.Get(pairs[i].(string)).String(); value != fmt.Sprint(pairs[i+1]) {
			t.Fatalf("%s is %.300q, not %q, in %.2000s", pairs[i], value, fmt.Sprint(pairs[i+1]), got.Raw)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// An outcome is an HTTP response that has been read.
type outcome struct {
	gjson.Result
	status int
	header http.Header
	body   string
}

// ask sends "METHOD /path" with exactly these headers, given as names and values in turns.
func (s *site) ask(route, body string, headers ...string) outcome {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.listener.Addr().String()+path, strings.NewReader(body))
	check(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Add(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(r)
	check(s.t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	check(s.t, err)
	return outcome{gjson.ParseBytes(got), response.StatusCode, response.Header, string(got)}
}

func (s *site) try(route, body string) outcome {
	s.t.Helper()
	return s.ask(route, body, "Authorization", "Bearer "+s.token)
}

func (s *site) do(route string) gjson.Result {
	s.t.Helper()
	got := s.try(route, "")
	if got.status != http.StatusOK {
		s.t.Fatalf("%s: %d %s", route, got.status, got.body)
	}
	return got.Result
}

func (s *site) newID() string { return s.do("POST /v1/sessions").Get("id").Str }

func (s *site) awaitSession(id, field string, value any) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint("a session's ", field, " is ", value), func() bool { return s.do("GET /v1/sessions/"+id).Get(field).String() == fmt.Sprint(value) })
}

// A viewer is a client of one session. It fails the test if an event is missing or out of order.
type viewer struct {
	t       *testing.T
	conn    *websocket.Conn
	session string
	epoch   string
	seq     int64
	// passed are the frames that were read while another was awaited.
	passed []gjson.Result
	orders int
}

func (s *site) dial(token string) *viewer {
	s.t.Helper()
	conn, _, err := websocket.Dial(s.t.Context(), s.url+"/v1/socket", &websocket.DialOptions{Subprotocols: []string{subprotocol, "bearer." + token}}) //nolint:bodyclose // The connection owns it.
	check(s.t, err)
	conn.SetReadLimit(-1)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	v := &viewer{t: s.t, conn: conn}
	is(s.t, v.await("type", "hello"), "protocol", 1, "folders.0", s.folder)
	return v
}

// view watches a session, and returns the messages of the reset too.
func (s *site) view(id string) (*viewer, gjson.Result) {
	s.t.Helper()
	v := s.dial(s.token)
	v.session = id
	v.write(object{"type": "watch", "session": id})
	return v, v.await("type", "reset").Get("messages")
}

func (s *site) viewNew() *viewer {
	s.t.Helper()
	v, _ := s.view(s.newID())
	return v
}

func (v *viewer) write(frame object) {
	v.t.Helper()
	check(v.t, v.conn.Write(v.t.Context(), websocket.MessageText, encode(frame)))
}

func (v *viewer) read() (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(v.t.Context(), patience)
	defer cancel()
	_, data, err := v.conn.Read(ctx)
	frame := gjson.ParseBytes(data)
	switch frame.Get("type").Str {
	case "reset":
		v.epoch, v.seq = frame.Get("epoch").Str, frame.Get("seq").Int()
	case "event":
		if v.seq++; frame.Get("seq").Int() != v.seq {
			v.t.Fatalf("event %d should come, not %.300s", v.seq, data)
		}
	}
	return frame, err
}

// await takes the first frame in which a path has a value.
func (v *viewer) await(path, value string) gjson.Result {
	v.t.Helper()
	for i := 0; ; i++ {
		if i == len(v.passed) {
			frame, err := v.read()
			if err != nil {
				v.t.Fatalf("no frame had %s = %s: %v. The last were %.3000s", path, value, err, fmt.Sprint(v.passed[max(i-6, 0):]))
			}
			v.passed = append(v.passed, frame)
		}
		if frame := v.passed[i]; frame.Get(path).String() == value {
			v.passed = append(v.passed[:i], v.passed[i+1:]...)
			return frame
		}
	}
}

func (v *viewer) awaitMessage(kind string) gjson.Result {
	v.t.Helper()
	return v.await("message.type", kind).Get("message")
}

// awaitEnd returns the code with which the socket closes.
func (v *viewer) awaitEnd() websocket.StatusCode {
	for {
		if _, err := v.read(); err != nil {
			return websocket.CloseStatus(err)
		}
	}
}

// send returns the ok or the error.
func (v *viewer) send(message any) gjson.Result {
	v.t.Helper()
	v.orders++
	if text, isJSON := message.(string); isJSON {
		message = json.RawMessage(text)
	}
	v.write(object{"type": "send", "id": fmt.Sprint(v.orders), "session": v.session, "message": message})
	return v.await("id", fmt.Sprint(v.orders))
}

func promptOf(text string) object {
	return object{"type": "user", "priority": "later", "message": object{"role": "user", "content": text}}
}

// prompt returns the prompt's uuid.
func (v *viewer) prompt(text string) string {
	v.t.Helper()
	ok := v.send(promptOf(text))
	is(v.t, ok, "type", "ok")
	return ok.Get("uuid").Str
}

// turn returns the result of a prompt.
func (v *viewer) turn(text string) gjson.Result {
	v.t.Helper()
	return v.await("message.user_message_uuids.0", v.prompt(text)).Get("message")
}

// request returns the response.
func (v *viewer) request(body string) gjson.Result {
	v.t.Helper()
	is(v.t, v.send(`{"type":"control_request","request_id":"same","request":`+body+`}`), "type", "ok")
	response := v.await("type", "reply").Get("message.response")
	is(v.t, response, "request_id", "same")
	return response
}

func (v *viewer) answer(question gjson.Result, body string) gjson.Result {
	v.t.Helper()
	return v.send(`{"type":"control_response","response":{"subtype":"success","request_id":` + question.Get("request_id").Raw + `,"response":` + body + `}}`)
}

// gate returns a part that holds a reply, the wait until it does, and what lets it go on.
func gate(t *testing.T) (hold scripted.Part, await, open func()) {
	reached, opened := make(chan struct{}), make(chan struct{})
	hold = scripted.Do(func(ctx context.Context) {
		close(reached)
		select {
		case <-opened:
		case <-ctx.Done():
		}
	})
	return hold, func() {
		t.Helper()
		select {
		case <-reached:
		case <-time.After(patience):
			t.Fatal("the model was never asked")
		}
	}, func() { close(opened) }
}

// words returns what the user and the model have said in some messages.
func words(messages gjson.Result) string {
	var said []string
	for _, m := range messages.Array() {
		if kind, content := m.Get("type").Str, m.Get("message.content"); kind == "prompt_queued" {
			said = append(said, "queued:"+m.Get("text").Str)
		} else if text := content.Str + content.Get("0.text").Str; text != "" {
			said = append(said, fmt.Sprintf("%.40s", text))
		}
	}
	return strings.Join(said, "|")
}

func says(t *testing.T, messages gjson.Result, want string) {
	t.Helper()
	if got := words(messages); got != want {
		t.Fatalf("the conversation is %q, not %q", got, want)
	}
}
