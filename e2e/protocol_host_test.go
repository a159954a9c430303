package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// A pipeHost drives rein over stream-json, as an Agent SDK does.
type pipeHost struct {
	*run
	in  io.WriteCloser
	out *os.File
	// lines reads the output, and heard is all that it has given.
	lines *bufio.Reader
	heard []gjson.Result
	// serve, if it returns an answer, is the host's own to a control request.
	serve func(request gjson.Result) any
}

func (w *world) host(s script, flags ...string) *pipeHost {
	w.t.Helper()
	h := &pipeHost{run: w.prepare(s, append([]string{"--output-format", "stream-json", "--verbose", "--input-format", "stream-json"}, flags...)...)}
	out, theirs, err := os.Pipe()
	if err == nil {
		h.in, err = h.cmd.StdinPipe()
	}
	if err != nil {
		w.t.Fatal(err)
	}
	h.cmd.Stdout, h.out, h.lines = theirs, out, bufio.NewReader(out)
	h.start()
	theirs.Close()
	w.t.Cleanup(func() { h.in.Close(); out.Close(); _ = h.cmd.Wait() })
	return h
}

func (h *pipeHost) send(m object) {
	line, _ := json.Marshal(m)
	_, _ = h.in.Write(append(line, '\n')) // If rein has gone, the next read says why.
}

func with(m object, pairs ...any) object {
	for i := 0; i < len(pairs); i += 2 {
		m[pairs[i].(string)] = pairs[i+1]
	}
	return m
}

// prompt sends a user message with a new uuid, which it returns.
func (h *pipeHost) prompt(content any, pairs ...any) string {
	id := uuid.NewString()
	h.send(with(object{"type": "user", "uuid": id, "session_id": "", "message": object{"role": "user", "content": content}}, pairs...))
	return id
}

func (h *pipeHost) post(subtype string, pairs ...any) {
	h.send(object{"type": "control_request", "request_id": subtype, "request": with(object{"subtype": subtype}, pairs...)})
}

// request returns the answer to a control request that must succeed.
func (h *pipeHost) request(subtype string, pairs ...any) gjson.Result {
	h.t.Helper()
	h.post(subtype, pairs...)
	response := h.expect("control_response")
	h.is(response, "response.subtype", "success", "response.request_id", subtype)
	return response.Get("response.response")
}

// refused returns the response to one that must not.
func (h *pipeHost) refused(subtype string, pairs ...any) string {
	h.t.Helper()
	h.post(subtype, pairs...)
	response := h.expect("control_response")
	h.is(response, "response.subtype", "error", "response.request_id", subtype)
	return response.Raw
}

func (h *pipeHost) answer(asked gjson.Result, answer any) {
	response := object{"subtype": "success", "request_id": asked.Get("request_id").Str, "response": answer}
	if err, ok := answer.(error); ok {
		response = object{"subtype": "error", "request_id": response["request_id"], "error": err.Error()}
	}
	h.send(object{"type": "control_response", "response": response})
}

func (h *pipeHost) next() (gjson.Result, bool) {
	line, err := h.lines.ReadString('\n')
	if err != nil {
		return gjson.Result{}, false
	} else if !gjson.Valid(line) {
		h.t.Fatalf("this is not JSON: %.500q", line)
	}
	m := gjson.Parse(line)
	if h.heard = append(h.heard, m); h.serve != nil && m.Get("type").Str == "control_request" {
		if answer := h.serve(m.Get("request")); answer != nil {
			h.answer(m, answer)
		}
	}
	return m, true
}

func kindOf(m gjson.Result) string {
	switch kind := m.Get("type").Str; kind {
	case "system":
		return m.Get("subtype").Str
	case "control_request":
		return m.Get("request.subtype").Str
	default:
		return kind
	}
}

// expect reads on to the next message of a kind.
func (h *pipeHost) expect(kind string) gjson.Result {
	h.t.Helper()
	for {
		m, ok := h.next()
		if !ok {
			h.wait()
			h.t.Fatalf("rein exited with %d before any %s\nstderr: %s\nheard: %.3000s", h.code, kind, &h.stderr, fmt.Sprint(h.heard[max(len(h.heard)-4, 0):]))
		} else if kindOf(m) == kind {
			return m
		}
	}
}

// end closes the input, and reads all that is left.
func (h *pipeHost) end() *run {
	h.t.Helper()
	h.in.Close()
	return h.drain()
}

func (h *pipeHost) drain() *run {
	h.t.Helper()
	for ok := true; ok; {
		_, ok = h.next()
	}
	return h.wait()
}

// is checks pairs of a path and the text of its value.
func (h *pipeHost) is(m gjson.Result, pairs ...string) {
	h.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := m.Get(pairs[i]).String(); got != pairs[i+1] {
			h.t.Errorf("%s is %q, want %q, in %.1500s", pairs[i], got, pairs[i+1], m.Raw)
		}
	}
}

// all returns what a path holds in each message of a kind so far.
func (h *pipeHost) all(kind, path string) string {
	var values []string
	for _, m := range h.heard {
		if kindOf(m) == kind {
			values = append(values, m.Get(path).String())
		}
	}
	return strings.Join(values, " ")
}

// inOrder checks the whole sequence of the messages of these kinds so far.
func (h *pipeHost) inOrder(want string) {
	h.t.Helper()
	var got []string
	for _, m := range h.heard {
		if slices.Contains(strings.Fields(want), kindOf(m)) {
			got = append(got, kindOf(m))
		}
	}
	h.same(strings.Join(got, " "), want)
}

func (h *pipeHost) same(got, want string) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("got  %s\nwant %s", got, want)
	}
}

// sleeper is a command that never ends by itself.
const sleeper = "sh -c 'echo $$ > pid; exec sleep 600'"

// awaitSleeper returns, once the sleeper runs, a check that it has ended.
func (w *world) awaitSleeper() (mustBeGone func()) {
	w.t.Helper()
	var pid int
	if !eventually(w.t.Context(), func() bool { pid, _ = strconv.Atoi(strings.TrimSpace(w.read("pid"))); return pid > 0 }) {
		w.t.Fatal("the command has not started")
	}
	return func() {
		w.t.Helper()
		process, err := os.FindProcess(pid)
		if err == nil && !eventually(w.t.Context(), func() bool { return process.Signal(syscall.Signal(0)) != nil }) {
			_ = process.Kill()
			w.t.Error("the command is left behind")
		}
	}
}
