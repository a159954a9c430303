package hook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

const awaitGo = "until [ -e go ]; do sleep 0.01; done; "

func TestAsyncHooksHoldNothingUp(t *testing.T) {
	late := awaitGo + says("PreToolUse", `"permissionDecision": "deny", "additionalContext": "late"`)
	r := newRig(t, on("PreToolUse", "", object{"type": "command", "command": late, "async": true}, `echo '{"async": true}'; `+late,
		object{"type": "command", "command": awaitGo + "echo tests fail >&2; exit 2", "asyncRewake": true}))
	woken := r.host.Jobs.Woken()
	if got := r.BeforeCall(t.Context(), r.bash("ls")); got.Behavior != "" || r.Drain() != nil {
		t.Fatalf("%+v", got)
	}
	r.write("go", "")
	<-woken
	r.background.Wait()
	if mail, news := message.TextOf(r.Drain()), r.host.Jobs.Drain(); strings.Count(mail, "context: late") != 2 || !has(message.TextOf(news[0].(event.UserMessage).Blocks), "tests fail") {
		t.Errorf("%s; %+v; told %s", mail, news, r.told())
	}
}

func TestCloseLeavesNothingRunning(t *testing.T) {
	r := newRig(t, on("Stop", "", "sleep 600 >/dev/null 2>&1 &", object{"type": "command", "command": "sleep 600", "async": true}))
	r.BeforeStop(t.Context(), "", false)
	r.Close()
	for _, tree := range r.trees {
		if alive := tree.Alive(); alive != nil {
			t.Errorf("%+v", alive)
		}
	}
	if len(r.trees) != 2 || r.told() != "" {
		t.Errorf("%d trees; told %s", len(r.trees), r.told())
	}
}

func TestAnInterruptedGuardHasNotPassed(t *testing.T) {
	r := newRig(t, on("UserPromptSubmit", "", "sleep 600"))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if got := r.Fire(ctx, Event{Name: "UserPromptSubmit"}); !got.Blocked || r.told() != "" || (<-r.ended).Outcome != "cancelled" {
		t.Errorf("%+v; told %s", got, r.told())
	}
}

func TestExportsFollowTheFolder(t *testing.T) {
	r := newRig(t,
		on("SessionStart", "", `printf '%s\n' 'export TOKEN="$TOKEN:a' 'b"; unset OTHER; ls() { :; }' >> "$CLAUDE_ENV_FILE"`),
		on("CwdChanged", "", `[ ! -e .envrc ] || cat .envrc >> "$CLAUDE_ENV_FILE"`))
	r.Start(t.Context(), "startup", "m", "")
	r.Start(t.Context(), "compact", "m", "")
	exported := func(dir string) environ.Env {
		r.workspace.SetDir(filepath.Join(r.host.Root, dir))
		r.LookAround(t.Context())
		return r.Export(environ.Env{"TOKEN=t0k", "OTHER=oth"})
	}
	if err := os.Mkdir(filepath.Join(r.host.Root, "sub"), 0o755); err != nil {
		t.Fatal(err)
	}
	r.write("sub/.envrc", "export HERE=${PWD##*/}")
	if got := exported("sub"); !slices.Equal(got, environ.Env{"TOKEN=t0k:a\nb", "HERE=sub"}) {
		t.Errorf("%q; told %s", got, r.told())
	}
	if got := exported("."); !slices.Equal(got, environ.Env{"TOKEN=t0k:a\nb"}) {
		t.Errorf("%q", got)
	}
}

func TestFilesAreWatchedOnlyForAHook(t *testing.T) {
	start := on("SessionStart", "", says("SessionStart", `"watchPaths": ["named.txt"]`))
	r := newRig(t, start)
	if r.Start(t.Context(), "startup", "m", ""); r.watch.watcher != nil {
		t.Error("a watcher runs without a FileChanged hook")
	}
	<-r.ended
	r.Configure(Config{Definitions: append(r.config.Definitions, on("FileChanged", ".env", "cat"), on("FileChanged", "", "cat"))})
	for _, c := range []struct{ name, kind string }{{".env", "add"}, {".env", "change"}, {"named.txt", "add"}, {".env", "unlink"}} {
		if r.write("other", c.kind); c.kind == "unlink" {
			os.Remove(filepath.Join(r.host.Root, c.name))
		} else {
			r.write(c.name, c.kind)
		}
		if got := <-r.ended; got.Name != "FileChanged:"+c.name || !has(got.Stdout, `"event":"`+c.kind) {
			t.Errorf("%+v: %+v", c, got)
		}
		r.scan(t.Context()) // Waits for the scan that fired.
	}
}

func TestNotificationsComeOnlyIfTheUserIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var mu sync.Mutex
		var kinds []string
		if err := r.AddCallback("Notification", "", 0, false, func(_ context.Context, input json.RawMessage) (json.RawMessage, error) {
			var in struct {
				Kind string `json:"notification_type"`
			}
			err := json.Unmarshal(input, &in)
			mu.Lock()
			defer mu.Unlock()
			kinds = append(kinds, in.Kind)
			return nil, err
		}); err != nil {
			t.Fatal(err)
		}
		r.Observe(event.Question{Tool: "Elicitation", Answer: func(event.Answer) {}}).(event.Question).Answer(event.Answer{})
		time.Sleep(time.Minute)
		for _, step := range []struct {
			e    event.Event
			wait time.Duration
		}{
			{event.Question{Tool: "Elicitation"}, 7},
			{event.Question{CallID: "a"}, 5}, {event.CallDecided{CallID: "a"}, 100},
			{event.Question{CallID: "b"}, 3}, {event.CallDecided{CallID: "other"}, 4},
			{event.TurnEnded{}, 59}, {event.TurnStarted{}, 100}, {event.TurnEnded{}, 600},
		} {
			r.Observe(step.e)
			time.Sleep(step.wait * time.Second)
		}
		if r.Close(); !slices.Equal(kinds, []string{"elicitation_dialog", "permission_prompt", "idle_prompt"}) {
			t.Error(kinds)
		}
	})
}
