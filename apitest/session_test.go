package apitest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

// open starts a session in a scratch project and home, against a script.
func open(t *testing.T, options rein.Options, script ...scripted.Reply) (*rein.Session, *scripted.Model, rein.Options) {
	t.Helper()
	model, err := scripted.Start(script...)
	if err != nil {
		t.Fatal(err)
	}
	if options.Dir == "" {
		options.Dir = t.TempDir()
		options.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=k"}
	}
	options.Env = append(options.Env, "ANTHROPIC_BASE_URL="+model.URL)
	session, err := rein.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil || len(model.Faults()) > 0 {
			t.Errorf("closing: %v; refused requests: %q", err, model.Faults())
		}
		model.Close()
	})
	return session, model, options
}

func bash(command string) scripted.Reply {
	return scripted.Reply{scripted.Call("Bash", "command", command)}
}
func say(text string) scripted.Reply { return scripted.Reply{scripted.Say(text)} }

// send runs a turn, gives every question the same answer, and returns the end and the questions.
func send(ctx context.Context, session *rein.Session, prompt string, answer rein.Answer) (ended rein.TurnEnded, asked []rein.Question) {
	for e := range session.Send(ctx, prompt) {
		switch e := e.(type) {
		case rein.Question:
			asked = append(asked, e)
			e.Answer(answer)
		case rein.TurnEnded:
			ended = e
		}
	}
	return ended, asked
}

func TestAnApprovalForGoodOutlivesTheSessionAndNoOtherDoes(t *testing.T) {
	session, _, options := open(t, rein.Options{AskUser: true, Trust: true}, bash("mkdir a"), bash("mkdir b"), say("1"), bash("touch a/x"), say("2"))
	if ended, asked := send(t.Context(), session, "Go", rein.Answer{Allow: true, Keep: rein.ForSession}); ended.Text != "1" || len(asked) != 1 {
		t.Fatalf("%+v after %d questions", ended, len(asked))
	}
	send(t.Context(), session, "Again", rein.Answer{Allow: true, Keep: rein.ForGood})

	next, _, _ := open(t, options, bash("touch b/y"), bash("mkdir c"), say("3"))
	_, asked := send(t.Context(), next, "Go", rein.Answer{})
	if _, err := os.Stat(filepath.Join(options.Dir, "b", "y")); err != nil || len(asked) != 1 || asked[0].Summary != "mkdir c" {
		t.Errorf("%v; asked %+v", err, asked)
	}
}

func TestAnApprovedPlanIsCarriedOutInTheChosenMode(t *testing.T) {
	const id = "11111111-1111-4111-8111-111111111111"
	session, model, options := open(t, rein.Options{AskUser: true, PermissionMode: "plan", SessionID: id},
		scripted.Reply{scripted.Call("Write", "file_path", "~/.claude/plans/"+id+".md", "content", "Make a."), scripted.Call("ExitPlanMode")},
		bash("touch a"), say("Done."))
	_, asked := send(t.Context(), session, "Plan it", rein.Answer{Allow: true, Mode: "acceptEdits"})
	if _, err := os.Stat(filepath.Join(options.Dir, "a")); err != nil || len(asked) != 1 || asked[0].Plan != "Make a." {
		t.Errorf("%v; asked %+v", err, asked)
	}
	if requests := model.Requests(); !requests[1].Has("Plan mode is off") || requests[2].Prefix(1) != requests[0].Prefix(1) {
		t.Error("the change of mode must be appended, and the prefix stay")
	}
}

func TestLeavingTheLoopInterruptsAndTheSessionGoesOn(t *testing.T) {
	session, model, _ := open(t, rein.Options{}, bash("sleep 300"), say("Back."))
	for e := range session.Send(t.Context(), "Wait") {
		if _, ok := e.(rein.CallDecided); ok {
			break
		}
	}
	if ended, _ := send(t.Context(), session, "Hello?", rein.Answer{}); ended.Text != "Back." || !model.Requests()[1].Has("interrupted") {
		t.Errorf("got %+v", ended)
	}
	if ended, _ := send(t.Context(), session, " ", rein.Answer{}); ended.Err == nil {
		t.Error("an empty prompt was sent")
	}
}

func TestCloseEndsARunningTurn(t *testing.T) {
	session, _, _ := open(t, rein.Options{AskUser: true}, bash("make"))
	var ended rein.TurnEnded
	for e := range session.Send(t.Context(), "Go") {
		switch e := e.(type) {
		case rein.Question:
			if err := session.Close(); err != nil {
				t.Error(err)
			}
		case rein.TurnEnded:
			ended = e
		}
	}
	after, _ := send(t.Context(), session, "More", rein.Answer{})
	if ended.Err == nil || after.Err == nil || !strings.Contains(after.Err.Error(), "closed") {
		t.Errorf("got %v, then %v", ended.Err, after.Err)
	}
}

func TestRewindInARunningSession(t *testing.T) {
	session, model, options := open(t, rein.Options{AllowedTools: []string{"Bash"}, KeepHistory: true},
		say("First."), bash("touch a"), say("Second."), say("Third."))
	made := func() bool {
		_, err := os.Stat(filepath.Join(options.Dir, "a"))
		return err == nil
	}
	send(t.Context(), session, "One", rein.Answer{})
	ended, _ := send(t.Context(), session, "Two", rein.Answer{})
	prompts, err := session.Prompts()
	if err != nil || len(prompts) != 2 || prompts[1].UUID != ended.Receipt.PromptID {
		t.Fatalf("%+v, %v", prompts, err)
	}
	for _, preview := range []bool{true, false} {
		report, err := session.Rewind(t.Context(), rein.RewindRequest{Prompt: prompts[1].UUID, Preview: preview})
		if err != nil || len(report.Files) != 1 || made() != preview {
			t.Fatalf("%+v, %v", report, err)
		}
	}
	send(t.Context(), session, "Three", rein.Answer{})
	if last := model.Requests()[3]; !last.Has("First.") || last.Has("Second.") {
		t.Errorf("the conversation is %s", last.Raw)
	}
	if history := strings.Join(slices.Collect(session.History()), " "); history != "Three Two One" {
		t.Errorf("the history is %q", history)
	}
}
