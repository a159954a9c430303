package apitest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestStatusFollowsTheSession(t *testing.T) {
	_, _, options := open(t, rein.Options{Name: "first", Settings: `{"permissions": {"disableAutoMode": "disable"}}`})
	put(t, options.Dir, "CLAUDE.md", "Be brief.")
	todos := scripted.Call("TodoWrite", "todos", []any{map[string]string{"content": "Test", "activeForm": "Testing", "status": "in_progress"}})
	session, _, _ := open(t, options, scripted.Reply{todos}, say(strings.Repeat("Words. ", 2000)), say("Short."), say("The summary."))
	start := session.Status()
	if start.Model == "" || !start.Priced || start.Name != "first" || start.Mode != "default" || start.Sandboxed || start.ContextTokens < 1000 || start.Window < 100_000 ||
		!slices.Equal(start.Modes, []string{"default", "acceptEdits", "plan"}) || !slices.Equal(start.Instructions, []string{filepath.Join(start.Root, "CLAUDE.md")}) {
		t.Fatalf("at the start: %+v", start)
	}
	tasks := []rein.Task{{Subject: "Test", ActiveForm: "Testing", Status: "in_progress"}}
	ended := play(session.Send(t.Context(), "Go"), on(func(rein.CallEnded) {
		if got := session.Status().Tasks; !slices.Equal(got, tasks) {
			t.Errorf("the tasks are %+v", got)
		}
	}), on(func(e rein.ReplyEnded) {
		if got := session.Status(); got.ContextTokens < e.Usage.Prompt() || got.CostUSD < e.CostUSD {
			t.Errorf("after %+v: %+v", e, got)
		}
	})).end()
	full := session.Status()
	report := play(session.Send(t.Context(), "/context")).end().Text
	if full.CostUSD != ended.CostUSD() || full.Usage != ended.Usage || !strings.Contains(report, fmt.Sprintf("about %d of %d", full.ContextTokens, full.Window)) {
		t.Errorf("%+v after %+v, and /context says %s", full, ended, report)
	}

	for _, prompt := range []string{"More", "/compact", "/model haiku", "/effort low", "/rename second"} {
		play(session.Send(t.Context(), prompt))
	}
	if got := session.Status(); got.ContextTokens > full.ContextTokens-2000 || !strings.Contains(got.Model, "haiku") || got.Effort != "low" || got.Name != "second" {
		t.Errorf("after the commands: %+v", got)
	}
	next, _, _ := open(t, resumed(t, session, options))
	if _, err := next.Rewind(t.Context(), rein.RewindRequest{}); err != nil {
		t.Fatal(err)
	}
	if got := next.Status(); got.ContextTokens < start.ContextTokens+3000 || got.CostUSD != 0 || !slices.Equal(got.Tasks, tasks) || got.Transcript != session.Status().Transcript {
		t.Errorf("resumed and rewound to before the compaction: %+v", got)
	}
}

func TestTheModeChangesDuringATurn(t *testing.T) {
	session, model, options := open(t, rein.Options{AskUser: true}, bash("touch a"), bash("touch b"), bash("make"), say("Planned."))
	if session.SetMode("bypassPermissions") == nil || session.SetMode("bubble") == nil {
		t.Error("a closed mode was accepted")
	}
	modes := []string{"acceptEdits", "plan"}
	events := play(session.Send(t.Context(), "Go"), on(func(q rein.Question) {
		if err := session.SetMode(modes[0]); err != nil || session.Status().Mode != modes[0] {
			t.Error(err)
		}
		modes = modes[1:]
		q.Answer(rein.Answer{Allow: q.Summary != "make"})
	}))
	if len(eventsOf[rein.Question](events)) != 2 || contentOf(options.Dir, "b") != "" || !model.Requests()[3].Has("Plan mode is on") {
		t.Errorf("asked %+v", eventsOf[rein.Question](events))
	}
	next, model, _ := open(t, resumed(t, session, options), say("Back."))
	if play(next.Send(t.Context(), "Go on")); !model.Requests()[0].Has("Plan mode is off") {
		t.Error("the resumed model still believes that it plans")
	}
}

func TestAVerdictDoesNotOutliveAutoMode(t *testing.T) {
	var session *rein.Session
	leave := scripted.Do(func(context.Context) { _ = session.SetMode("plan") })
	session, _, options := open(t, rein.Options{PermissionMode: "auto"}, bash("sh -c 'touch a; make'"), scripted.Reply{leave, scripted.Say("<verdict>allow</verdict>")}, say("Refused."))
	decided := eventsOf[rein.CallDecided](play(session.Send(t.Context(), "Go")))
	if len(decided) != 1 || !strings.Contains(decided[0].Reason, "auto mode has ended") || contentOf(options.Dir, "a") != "(none)" {
		t.Errorf("decided %+v", decided)
	}
}

func TestNoticesAreTakenOnce(t *testing.T) {
	session, _, _ := open(t, rein.Options{Effort: "utmost"}, say("Hello."))
	if notices := session.Notices(); len(notices) != 1 || !strings.Contains(notices[0], "utmost") {
		t.Errorf("got %q", notices)
	}
	if again := eventsOf[rein.Notice](play(session.Send(t.Context(), "Hello"))); again != nil {
		t.Errorf("told again: %+v", again)
	}
}

func BenchmarkStatus(b *testing.B) {
	session, err := rein.Open(b.Context(), rein.Options{Dir: b.TempDir(), Env: []string{"HOME=" + b.TempDir(), "ANTHROPIC_API_KEY=k", "ANTHROPIC_BASE_URL=http://127.0.0.1:1"}})
	if err != nil {
		b.Fatal(err)
	}
	defer session.Close()
	for b.Loop() {
		session.Status()
	}
}
