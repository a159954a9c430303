package apitest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func TestApproveGetsOnlyWhatIsLeftOpen(t *testing.T) {
	var asked []string
	options := rein.Options{DisallowedTools: []string{"Bash(touch denied)"}}
	options.Approve = func(_ context.Context, q rein.Question) rein.Answer {
		if asked = append(asked, q.Summary); q.Summary == "ln -s a bug" {
			panic("boom")
		}
		return rein.Answer{Allow: true, Keep: rein.ForSession}
	}
	options.Hooks = []rein.Hook{rein.NewHook("PermissionRequest", "", func(_ context.Context, in rein.HookInput) (out rein.HookOutput, _ error) {
		if strings.Contains(string(in.Input), "hooked") {
			out.Block = "not that one"
		}
		return out, nil
	})}
	session, _, _ := open(t, options, bash("ls"), bash("touch denied"), bash("touch hooked"), bash("ln -s a bug"), bash("mkdir a"), bash("mkdir b"), say("Done"))
	events := play(session.Send(t.Context(), "Go"))
	var allowed []bool
	for _, decided := range eventsOf[rein.CallDecided](events) {
		allowed = append(allowed, decided.Allowed)
	}
	if !slices.Equal(asked, []string{"ln -s a bug", "mkdir a"}) || !slices.Equal(allowed, []bool{true, false, false, false, true, true}) {
		t.Errorf("asked about %q, and allowed %v", asked, allowed)
	}
	if notices := eventsOf[rein.Notice](events); eventsOf[rein.Question](events) != nil || len(notices) != 1 || !strings.Contains(notices[0].Text, "boom") {
		t.Errorf("%+v", events)
	}
}

func TestApproveLeavesChoicesToTheUserAndDontAskAlone(t *testing.T) {
	never := func(_ context.Context, q rein.Question) rein.Answer {
		t.Errorf("asked about %s", q.Tool)
		return rein.Answer{}
	}
	choose := rawCall("AskUserQuestion", `{"questions": [{"question": "Which?", "header": "Pick", "multiSelect": false,
		"options": [{"label": "A", "description": "a"}, {"label": "B", "description": "b"}]}]}`)
	session, _, _ := open(t, rein.Options{Approve: never, AskUser: true}, choose, say("1"), bash("mkdir a"), say("2"))
	if _, asked := send(t.Context(), session, "Go", rein.Answer{Allow: true}); len(asked) != 1 || asked[0].Choices == nil {
		t.Errorf("%+v", asked)
	}
	if err := session.SetMode("dontAsk"); err != nil {
		t.Fatal(err)
	}
	if got := resultTexts(play(session.Send(t.Context(), "Again"))); !strings.Contains(got[0], "dontAsk") {
		t.Errorf("%q", got)
	}
}

func TestAnInterruptionDoesNotWaitForApprove(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stuck := func(context.Context, rein.Question) rein.Answer {
		cancel()
		<-t.Context().Done()
		return rein.Answer{Allow: true}
	}
	session, _, _ := open(t, rein.Options{Approve: stuck}, bash("mkdir a"))
	if events := play(session.Send(ctx, "Go")); events.end().Err == nil || !strings.HasPrefix(resultTexts(events)[0], "!Not run") {
		t.Errorf("%+v", events)
	}
}

func TestEachWordOfATypedHookCounts(t *testing.T) {
	var seen []rein.HookInput
	saying := func(event string, outputs ...rein.HookOutput) rein.Hook {
		return rein.NewHook(event, "", func(_ context.Context, in rein.HookInput) (out rein.HookOutput, _ error) {
			if seen = append(seen, in); len(outputs) > 0 {
				out, outputs = outputs[0], outputs[1:]
			}
			return out, nil
		})
	}
	session, _, options := open(t, rein.Options{Hooks: []rein.Hook{
		saying("UserPromptSubmit", rein.HookOutput{Block: "too rude"}, rein.HookOutput{Context: "It is Friday", Notice: "Noted"}),
		saying("PreToolUse", rein.HookOutput{Allow: true, Input: json.RawMessage(`{"command": "echo 1 >a"}`)}),
		saying("PermissionRequest", rein.HookOutput{Allow: true, Input: json.RawMessage(`{"command": "echo 2 >b"}`)}),
		saying("PostToolUse", rein.HookOutput{Result: "hidden"}),
		saying("Stop", rein.HookOutput{Block: "go on"}, rein.HookOutput{Halt: "enough"}),
	}}, bash("false"), bash("mkdir x"), say("1"), say("2"))
	if ended := play(session.Send(t.Context(), "Oi")).end(); ended.Stop != rein.StopHook || !strings.Contains(ended.Err.Error(), "too rude") {
		t.Errorf("%+v", ended)
	}
	events := play(session.Send(t.Context(), "Please"))
	if ended := events.end(); ended.Text != "2" || ended.Stop != rein.StopHook || contentOf(options.Dir, "a")+contentOf(options.Dir, "b") != "1\n2\n" {
		t.Errorf("%+v", ended)
	}
	isFriday := func(m rein.UserMessage) bool { return strings.Contains(rein.TextOf(m.Blocks), "It is Friday") }
	if notices := eventsOf[rein.Notice](events); resultTexts(events)[0] != "hidden" || len(notices) != 1 || !slices.ContainsFunc(eventsOf[rein.UserMessage](events), isFriday) {
		t.Errorf("%q, %+v", resultTexts(events), notices)
	}
	prompt, before, after, stop := seen[1], seen[2], seen[3], seen[len(seen)-1]
	if prompt.Prompt != "Please" || prompt.SessionID != session.ID() || before.Tool != "Bash" || before.CallID == "" || !json.Valid(after.Result) ||
		stop.Event != "Stop" || stop.Answer != "2" || !stop.SentBack || !json.Valid(stop.JSON) {
		t.Errorf("%+v", seen)
	}
}

func TestATypedHookBlocksWhereOnlyAnExitCodeCould(t *testing.T) {
	objector := rein.NewHook("TaskCompleted", "", func(context.Context, rein.HookInput) (rein.HookOutput, error) {
		return rein.HookOutput{Block: "the tests fail"}, nil
	})
	session, _, _ := open(t, rein.Options{Hooks: []rein.Hook{objector}},
		scripted.Reply{scripted.Call("TaskCreate", "subject", "Fix", "description", "It")}, rawCall("TaskUpdate", `{"taskId": "1", "status": "completed"}`), say("Done"))
	if got := resultTexts(play(session.Send(t.Context(), "Go"))); !strings.Contains(got[1], "the tests fail") {
		t.Errorf("%q", got)
	}
}
