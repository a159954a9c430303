package e2e

import (
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rein/rein/internal/scripted"
)

func TestProtocolSkipsWhatItDoesNotKnow(t *testing.T) {
	h := newWorld(t).host(sayings("Done."))
	_, _ = io.WriteString(h.in, "\uFEFF\n \r\n"+`{"type":"keep_alive"}`+"\r\n"+`{"type":"new","message":5,"response":[]}`+"\n"+
		`{"type":"control_response","response":{"subtype":"success","request_id":"none"}}`+"\n"+`{"type":"user","message":{"role":"user","content":"Hi"}}`)
	h.end().ok()
	h.inOrder("init assistant result")
	contains(t, h.stderr.String(), `Line 4 of the input is skipped: its type "new"`)
	h.same(strconv.Itoa(strings.Count(h.stderr.String(), "skipped")), "1")
}

func TestProtocolTellsOfOnlySoManySkippedLines(t *testing.T) {
	h := newWorld(t).host(nil)
	h.request("initialize")
	_, _ = io.WriteString(h.in, strings.Repeat(`{"type":"usr"}`+"\n", 20_000))
	h.end().ok()
	h.inOrder(strings.TrimSpace(strings.Repeat("notice ", 10)))
	contains(t, h.all("notice", "message"), "Line 2 of", "Line 11 of", "no notice")
}

func TestProtocolWithoutInput(t *testing.T) {
	h := newWorld(t).host(nil)
	h.end().ok()
	h.same(h.stderr.String(), "")
	if h.heard != nil {
		t.Errorf("rein said %v", h.heard)
	}
}

func TestProtocolNamesABadLine(t *testing.T) {
	for says, line := range map[string]string{
		"not valid JSON":            `{"type": "user"`,
		"not a JSON object":         `["user"]`,
		`no "type"`:                 `{"prompt": "Hi"}`,
		`"message.content" must be`: `{"type": "user", "message": {"content": 5}}`,
		`not "user"`:                `{"type": "user", "message": {"role": "assistant", "content": "Hi"}}`,
		`needs a "request_id"`:      `{"type": "control_request", "request": {"subtype": "interrupt"}}`,
		"limit of 64 MiB":           strings.Repeat(" ", 64<<20+1),
	} {
		t.Run(says, func(t *testing.T) {
			h := newWorld(t).host(nil)
			_, _ = io.WriteString(h.in, "\n\n"+line+"\n")
			h.drain().fails("line 3 of the input", says)
		})
	}
}

func TestProtocolRefusesWhatCannotStart(t *testing.T) {
	for says, c := range map[string]struct {
		flags []string
		setup []any
	}{
		"No conversation found":   {flags: []string{"--resume", "123e4567-e89b-42d3-a456-426614174000"}},
		"PreToolUze":              {setup: []any{"hooks", object{"PreToolUze": []object{{"hookCallbackIds": []string{"a"}}}}}},
		"cannot be a JSON string": {setup: []any{"hooks", "all"}},
	} {
		t.Run(says, func(t *testing.T) {
			h := newWorld(t).host(nil, c.flags...)
			h.post("initialize", c.setup...)
			h.prompt("Go")
			h.drain().fails()
			contains(t, h.all("control_response", "response.error"), says)
			contains(t, h.all("result", "errors"), says)
			madeRequests(h.run, 0)
		})
	}
}

func TestProtocolFlagsGoTogether(t *testing.T) {
	w := newWorld(t)
	w.exec(nil, "--input-format", "stream-json").fails("needs --output-format stream-json")
	w.exec(nil, "-p", "Hi", "--replay-user-messages").fails("needs --input-format")
	w.exec(nil, "-p", "Hi", "--permission-prompt-tool", "stdio").fails("needs --input-format")
}

func TestProtocolLeavesNothingBehind(t *testing.T) {
	flood := func(h *pipeHost) { // More answers than a pipe holds.
		for range 200 {
			h.post("initialize")
		}
	}
	for name, c := range map[string]struct {
		fault func(*pipeHost)
		code  int
	}{
		"the host dies":      {func(h *pipeHost) { h.in.Close(); h.out.Close() }, 141},
		"a bad line":         {func(h *pipeHost) { _, _ = io.WriteString(h.in, "oops\n") }, 1},
		"a host that sleeps": {flood, 1},
		"a signal meanwhile": {func(h *pipeHost) { flood(h); _ = h.cmd.Process.Signal(syscall.SIGTERM) }, 143},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if name == "a host that sleeps" {
				w.env["REIN_HOST_WAIT_MS"] = "1000"
			}
			h := w.host(script{{scripted.Say("Sleeping."), bash(sleeper)}}, "--allowedTools", "Bash")
			h.prompt("The first prompt")
			mustBeGone := w.awaitSleeper()
			if c.fault(h); h.wait().code != c.code {
				t.Errorf("exit %d, want %d: %s", h.code, c.code, &h.stderr)
			}
			mustBeGone()
			has(t, w.run(sayings("Back."), "--continue").ok().model.Requests()[0], []string{"The first prompt", "Sleeping."})
		})
	}
}
