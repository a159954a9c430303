package apitest

import (
	"context"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rein/rein"
)

// A turn is all the events of one.
type turn []rein.Event

// play runs a turn, and lets each watcher see every event.
func play(events iter.Seq[rein.Event], watchers ...func(rein.Event)) (all turn) {
	for e := range events {
		all = append(all, e)
		for _, watch := range watchers {
			watch(e)
		}
	}
	return all
}

func (t turn) end() rein.TurnEnded { return t[len(t)-1].(rein.TurnEnded) }

// on returns a watcher of one type of event.
func on[E rein.Event](f func(E)) func(rein.Event) {
	return func(e rein.Event) {
		if e, ok := e.(E); ok {
			f(e)
		}
	}
}

func eventsOf[E rein.Event](t turn) (found []E) {
	for _, e := range t {
		on(func(e E) { found = append(found, e) })(e)
	}
	return found
}

// resumed closes a session, and returns the options that go on with it.
func resumed(t *testing.T, session *rein.Session, options rein.Options) rein.Options {
	t.Helper()
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	options.Resume = session.ID()
	return options
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// contentOf returns "(none)" for a file that cannot be read.
func contentOf(path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		return "(none)"
	}
	return string(data)
}

func awaitWoken(t *testing.T, woken <-chan struct{}) {
	t.Helper()
	select {
	case <-woken:
	case <-time.After(time.Minute):
		t.Fatal("no job has left a message")
	}
}

// until is a command that waits for a file to appear.
func until(name string) string { return "until [ -e " + name + " ]; do sleep 0.02; done" }

// callOnce returns a model that makes one call, and then answers with its result.
func callOnce(tool, input string) *rein.CustomModel {
	return &rein.CustomModel{Name: "script", Reply: func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		reply := rein.Block{Kind: rein.KindCall, Tool: tool, Input: json.RawMessage(input)}
		if first := request.Messages[len(request.Messages)-1].Blocks[0]; first.Kind == rein.KindResult {
			reply = rein.TextBlock(rein.TextOf(first.Content))
		}
		return rein.ModelReply{Blocks: []rein.Block{reply}}, nil
	}}
}

// answer runs one turn in a new project and home, and returns its last words.
func answer(t *testing.T, options rein.Options) string {
	t.Helper()
	options.Dir, options.Env = t.TempDir(), append(options.Env, "HOME="+t.TempDir())
	session, err := rein.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	return play(session.Send(t.Context(), "Go on")).end().Text
}
