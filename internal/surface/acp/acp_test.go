package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
	"github.com/rein/rein/internal/setup"
)

// A peer is a client that speaks in raw lines.
type peer struct {
	t     *testing.T
	in    *io.PipeWriter
	lines *bufio.Scanner
	ended chan error
	model *scripted.Model
	id    string
}

// connect serves a session to a client that shares its buffers.
func connect(t *testing.T, patience time.Duration, script ...scripted.Reply) *peer {
	t.Parallel()
	model, err := scripted.Start(script...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	env, dir := []string{"HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL=" + model.URL}, t.TempDir()
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	p := &peer{t: t, in: in, lines: bufio.NewScanner(out), ended: make(chan error, 1), model: model}
	go func() {
		defer close(p.ended)
		p.ended <- Serve(t.Context(), Config{In: serverIn, Out: serverOut, Log: io.Discard, Options: rein.Options{Env: env}, Flags: setup.Flags{Env: env}, Patience: patience})
	}()
	t.Cleanup(func() { in.Close(); out.Close(); <-p.ended })
	p.send(`{"id":1,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{"fs":{"readTextFile":true}}}}
		{"id":2,"method":"session/new","params":{"cwd":%q,"mcpServers":[]}}`, dir)
	p.id = p.await("result.sessionId").Str
	return p
}

func (p *peer) send(format string, args ...any) { go fmt.Fprintf(p.in, format+"\n", args...) }

func (p *peer) prompt() string {
	return `{"id":3,"method":"session/prompt","params":{"sessionId":"` + p.id + `","prompt":[{"type":"text","text":"Go."}]}}`
}

// await reads on to the next message that has a part.
func (p *peer) await(path string) gjson.Result {
	for p.lines.Scan() {
		if part := gjson.Get(p.lines.Text(), path); part.Exists() {
			return part
		}
	}
	p.t.Fatalf("no message has %s", path)
	return gjson.Result{}
}

func TestACancelNeverOvertakesItsPrompt(t *testing.T) {
	const tries = 20
	var script []scripted.Reply
	for range tries {
		script = append(script, scripted.Reply{scripted.Pause(5 * time.Second), scripted.Say("Too late.")})
	}
	p := connect(t, time.Minute, script...)
	for range tries {
		p.send(`%s
			{"method":"session/cancel","params":{"sessionId":%q}}`, p.prompt(), p.id)
		if reason := p.await("result.stopReason").Str; reason != "cancelled" {
			t.Fatalf("the turn ended with %q", reason)
		}
	}
}

func TestAClientThatStallsIsLeft(t *testing.T) {
	p := connect(t, time.Second, scripted.Reply{scripted.Say("Unread.")})
	p.send("%s", p.prompt())
	if err := <-p.ended; err == nil || !strings.Contains(err.Error(), "has read nothing") {
		t.Errorf("Serve returned %v", err)
	}
}

func TestABadOrMissingResponseEndsTheWait(t *testing.T) {
	broken, silent := scripted.Call("Read", "file_path", "a"), scripted.Call("Read", "file_path", "b")
	p := connect(t, 2*time.Second, scripted.Reply{broken}, scripted.Reply{silent}, scripted.Reply{scripted.Say("Done.")})
	p.send("%s", p.prompt())
	p.await("params.path")
	p.send(`{"id":%s,"result":{"content":"%s"}}`, gjson.Get(p.lines.Text(), "id").Raw, strings.Repeat("x", maxLineBytes))
	p.await("result.stopReason")
	last := p.model.Requests()[2]
	if first, second := last.Result(broken).Content.Text(), last.Result(silent).Content.Text(); !strings.Contains(first, "not exist") || !strings.Contains(second, "did not answer") {
		t.Errorf("the results are %q and %q", first, second)
	}
}

// FuzzInput requires that the SDK gets only what it can read, and the client only JSON.
func FuzzInput(f *testing.F) {
	f.Add("{\"id\":1,\"method\":\"a\"}\n\n[1]\n{\"id\":2,\"result\":{\n{\"id\":\"\\x\",\"error\":3}\r\n{\"method\":\"$/cancel_request\"}")
	f.Fuzz(func(t *testing.T, text string) {
		var answers bytes.Buffer
		in := newInput(strings.NewReader(text), &answers, func(error) {})
		in.close()
		in.proceed()
		for lines := bufio.NewReader(in); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				break
			}
			var m envelope
			if err := json.Unmarshal(line, &m); err != nil || m.Method == "" && m.ID == nil {
				t.Fatalf("the SDK got %q", line)
			}
			if in.mustPass {
				in.proceed()
			}
		}
		for line := range bytes.Lines(answers.Bytes()) {
			if !json.Valid(line) {
				t.Fatalf("the client got %q", line)
			}
		}
	})
}

func FuzzParseDiff(f *testing.F) {
	f.Add("@@ -1,2 +1,2 @@\n a\n-b\n+c\n\n\\ Cut.\n@@")
	f.Fuzz(func(t *testing.T, diff string) {
		if hunks, _ := parseDiff(diff); len(hunks) > strings.Count(diff, "@@") {
			t.Errorf("%q has %d hunks", diff, len(hunks))
		}
	})
}

func TestHunksAreTextsOfTheTwoFiles(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "-c\n", "+d\n", "@@\n", "\n"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(lines.Draw(t, "before"), ""), strings.Join(lines.Draw(t, "after"), "")
		hunks, _ := parseDiff(udiff.Unified("old", "new", before, after))
		growth := 0
		for _, h := range hunks {
			if growth += len(h.after) - len(h.before); !strings.Contains(before, h.before) || !strings.Contains(after, h.after) {
				t.Fatalf("%+v is not of the files", h)
			}
		}
		if growth != len(after)-len(before) {
			t.Fatalf("%+v is not the whole change", hunks)
		}
	})
}
