package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// An editor is the ACP SDK's client side, joined to a process of rein acp.
type editor struct {
	*run
	acp.Client // The methods that rein never calls.
	w          *world
	conn       *acp.ClientSideConnection
	stdin      io.WriteCloser
	pipe       io.Closer
	greeting   acp.InitializeResponse

	mu sync.Mutex
	// wire is all that rein has written.
	wire bytes.Buffer
	// answers are the ids of the options to choose, in order. "cancel" dismisses the
	// question, "error" fails, and "wait" never answers.
	answers []string
	form    acp.CreateElicitationResponse
	// buffers are the open files. A write is saved, as Zed does it.
	buffers map[string]string
}

func (w *world) editor(s script, can acp.ClientCapabilities, flags ...string) *editor {
	w.t.Helper()
	e := &editor{w: w, run: w.prepare(s, append([]string{"acp"}, flags...)...), buffers: map[string]string{}}
	e.cmd.Dir, e.cmd.Stdout = w.outside, nil // A session's folder is not the process's.
	stdin, inErr := e.cmd.StdinPipe()
	stdout, outErr := e.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		w.t.Fatal(err)
	}
	e.start()
	e.stdin, e.pipe, e.conn = stdin, stdout, acp.NewClientSideConnection(e, stdin, io.TeeReader(stdout, e))
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	w.t.Cleanup(func() { stdin.Close(); _ = e.cmd.Wait() })
	e.greeting = must(e.conn.Initialize(w.t.Context(), acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: can}))(w.t)
	return e
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (e *editor) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.wire.Write(p)
}

func (e *editor) SessionUpdate(context.Context, acp.SessionNotification) error { return nil }

func (e *editor) RequestPermission(ctx context.Context, _ acp.RequestPermissionRequest) (response acp.RequestPermissionResponse, _ error) {
	e.mu.Lock()
	answer := "error"
	if len(e.answers) > 0 {
		answer, e.answers = e.answers[0], e.answers[1:]
	}
	e.mu.Unlock()
	switch answer {
	case "error":
		return response, errors.New("there is no terminal")
	case "wait":
		<-ctx.Done()
		fallthrough
	case "cancel":
		response.Outcome.Cancelled = &acp.RequestPermissionOutcomeCancelled{}
	default:
		response.Outcome.Selected = &acp.RequestPermissionOutcomeSelected{OptionId: acp.PermissionOptionId(answer)}
	}
	return response, nil
}

func (e *editor) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return e.form, nil
}

func (e *editor) ReadTextFile(_ context.Context, p acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if text, isOpen := e.buffers[p.Path]; isOpen {
		return acp.ReadTextFileResponse{Content: text}, nil
	}
	data, err := os.ReadFile(p.Path)
	return acp.ReadTextFileResponse{Content: string(data)}, err
}

func (e *editor) WriteTextFile(_ context.Context, p acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.buffers[p.Path] = p.Content
	return acp.WriteTextFileResponse{}, os.WriteFile(p.Path, []byte(p.Content), 0o644)
}

func (e *editor) will(answers ...string) *editor {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answers = answers
	return e
}

func (e *editor) open(servers ...acp.McpServer) acp.SessionId {
	e.t.Helper()
	return must(e.conn.NewSession(e.t.Context(), acp.NewSessionRequest{Cwd: e.w.project, McpServers: append([]acp.McpServer{}, servers...)}))(e.t).SessionId
}

func (e *editor) load(id acp.SessionId) error {
	_, err := e.conn.LoadSession(e.t.Context(), acp.LoadSessionRequest{SessionId: id, Cwd: e.w.project, McpServers: []acp.McpServer{}})
	return err
}

func (e *editor) try(id acp.SessionId, blocks ...acp.ContentBlock) (acp.PromptResponse, error) {
	return e.conn.Prompt(e.t.Context(), acp.PromptRequest{SessionId: id, Prompt: blocks})
}

// say sends a prompt whose turn must end by itself.
func (e *editor) say(id acp.SessionId, text string, more ...acp.ContentBlock) {
	e.t.Helper()
	response := must(e.try(id, append([]acp.ContentBlock{acp.TextBlock(text)}, more...)...))(e.t)
	if response.StopReason != acp.StopReasonEndTurn {
		e.t.Fatalf("the turn ended with %q", response.StopReason)
	}
}

// begin sends a prompt, and returns a function that waits for its stop reason.
func (e *editor) begin(id acp.SessionId, text string) func() acp.StopReason {
	done := make(chan acp.StopReason, 1)
	go func() {
		response, _ := e.try(id, acp.TextBlock(text))
		done <- response.StopReason
	}()
	return func() acp.StopReason { return <-done }
}

// leave closes rein's input, and requires that it exits well and has played the whole script.
func (e *editor) leave() {
	e.t.Helper()
	e.stdin.Close()
	<-e.conn.Done()
	e.wait().ok()
	for _, m := range e.sent("@this") {
		var notification acp.SessionNotification
		if err := json.Unmarshal([]byte(m.Get("params").Raw), &notification); m.Get("jsonrpc").Str != "2.0" || m.Get("method").Str == "session/update" && err != nil {
			e.t.Errorf("this is not of the protocol (%v): %.500s", err, m.Raw)
		}
	}
}

// sent returns a part of each whole message so far that has it.
func (e *editor) sent(path string) (parts []gjson.Result) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for line := range strings.Lines(e.wire.String()) {
		if part := gjson.Get(line, path); part.Exists() && strings.HasSuffix(line, "\n") {
			parts = append(parts, part)
		}
	}
	return parts
}

// updates joins a part of each update of one kind.
func (e *editor) updates(kind, path, separator string) string {
	var parts []string
	for _, update := range e.sent("params.update") {
		if part := update.Get(path); update.Get("sessionUpdate").Str == kind && part.Exists() {
			parts = append(parts, part.String())
		}
	}
	return strings.Join(parts, separator)
}

func (e *editor) text() string { return e.updates("agent_message_chunk", "content.text", "") }

// questions returns the requests for permission.
func (e *editor) questions() (requests []gjson.Result) {
	for _, params := range e.sent("params") {
		if params.Get("options").Exists() {
			requests = append(requests, params)
		}
	}
	return requests
}

// card returns a tool call as its updates have left it.
func (e *editor) card(id string) gjson.Result {
	fields := map[string]json.RawMessage{}
	for _, update := range e.sent("params.update") {
		if update.Get("toolCallId").Str == id {
			_ = json.Unmarshal([]byte(update.Raw), &fields)
		}
	}
	data, _ := json.Marshal(fields)
	return gjson.ParseBytes(data)
}

// await waits until rein has written a text.
func (e *editor) await(fragment string) {
	e.t.Helper()
	if !eventually(e.t.Context(), func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return strings.Contains(e.wire.String(), fragment)
	}) {
		e.t.Fatalf("rein never wrote %q", fragment)
	}
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func refusedWith(t *testing.T, err error, code int, fragments ...string) {
	t.Helper()
	coded, ok := errors.AsType[*acp.RequestError](err)
	if !ok || coded.Code != code {
		t.Fatalf("got %v, want an error with the code %d", err, code)
	}
	contains(t, coded.Message, fragments...)
}
