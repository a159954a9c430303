package apitest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/scripted"
)

func picture() rein.Block {
	return rein.Block{Kind: "image", MediaType: "image/png", Base64: "cGljdHVyZQ=="}
}

func TestAnImageAloneIsAPromptAndIsResumed(t *testing.T) {
	session, model, options := open(t, rein.Options{AllowedTools: []string{"Bash"}, KeepHistory: true}, bash("touch a"), say("A cat."))
	if ended := play(session.Send(t.Context(), "Look", rein.Block{Kind: "tool_result"})).end(); ended.Stop != "invalid_prompt" {
		t.Errorf("a result was taken for an attachment: %+v", ended)
	}
	ended := play(session.Send(t.Context(), "", picture())).end()
	prompts, err := session.Prompts()
	if err != nil || len(prompts) != 1 || prompts[0].Text != "[image]" || prompts[0].UUID != ended.Receipt.PromptID || !model.Requests()[0].Has(picture().Base64) {
		t.Fatalf("%+v, %v after %+v", prompts, err, ended)
	}
	if history := slices.Collect(session.History()); history != nil {
		t.Errorf("the history is %q", history)
	}
	next, model, _ := open(t, resumed(t, session, options), say("Two cats."))
	play(next.Send(t.Context(), "And this?", picture()))
	if sent := model.Requests()[0]; strings.Count(string(sent.Raw), picture().Base64) != 2 || !sent.Has("And this?") {
		t.Errorf("sent %s", sent.Raw)
	}
}

// steering returns a Steer that gives one batch a call, and counts its calls.
func steering(calls *int, batches ...[]rein.Input) func() []rein.Input {
	return func() []rein.Input {
		if *calls++; *calls > len(batches) {
			return nil
		}
		return batches[*calls-1]
	}
}

func TestSteeringJoinsTheTurnAsPromptsOfItsOwn(t *testing.T) {
	var calls int
	steer := steering(&calls, []rein.Input{{Text: "Use @notes too"}, {Text: " "}, {Attachments: []rein.Block{picture(), {Kind: "text"}}}})
	session, model, options := open(t, rein.Options{AllowedTools: []string{"Bash"}, KeepHistory: true, Steer: steer},
		bash("echo 1 > a"), bash("echo 2 >> a; touch b"), say("Done."))
	put(t, options.Dir, "notes", "The notes' text.")
	events := play(session.Send(t.Context(), "Go"))

	sent := model.Requests()[1]
	last := sent.Messages[len(sent.Messages)-1].Content
	if calls != 2 || last[0].Type != "tool_result" || !sent.Has("The notes' text.") || last[len(last)-2].Text != "Use @notes too" || last[len(last)-1].Type != "image" {
		t.Fatalf("after %d calls of Steer, the request ends with %+v", calls, last)
	}
	if notices := eventsOf[rein.Notice](events); len(notices) != 1 {
		t.Errorf("the notices are %+v", notices)
	}
	if history := slices.Collect(session.History()); !slices.Equal(history, []string{"Use @notes too", "Go"}) {
		t.Errorf("the history is %q", history)
	}
	prompts, _ := session.Prompts()
	receipt := events.end().Receipt
	if len(prompts) != 3 || receipt.PromptID != prompts[0].UUID || len(receipt.Files) != 2 || receipt.Files[0].Change != "created" || receipt.Files[0].Added != 2 {
		t.Fatalf("%+v for %+v", receipt, prompts)
	}

	next, model, _ := open(t, resumed(t, session, options), say("Again."))
	for _, step := range []struct{ prompt, a string }{{prompts[1].UUID, "1\n"}, {receipt.PromptID, "(none)"}} {
		_, err := next.Rewind(t.Context(), rein.RewindRequest{Prompt: step.prompt})
		if a, b := contentOf(options.Dir, "a"), contentOf(options.Dir, "b"); err != nil || a != step.a || b != "(none)" {
			t.Fatalf("a is %q and b %q after %v", a, b, err)
		}
		if step.prompt == prompts[1].UUID {
			play(next.Proceed(t.Context()))
			if sent := model.Requests()[0]; sent.Has("Use @notes") || !sent.Has("echo 1") {
				t.Errorf("sent %s", sent.Raw)
			}
		}
	}
}

func TestNothingIsTakenFromTheQueueOfATurnThatStops(t *testing.T) {
	var calls int
	limited, _, _ := open(t, rein.Options{MaxTurns: 1, Steer: steering(&calls)}, bash("ls"))
	if ended := play(limited.Send(t.Context(), "Go")).end(); ended.Stop != "max_turns" || calls != 0 {
		t.Errorf("%d calls before %+v", calls, ended)
	}
	interrupted, _, _ := open(t, rein.Options{Steer: steering(&calls)}, bash("sleep 300"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if ended := play(interrupted.Send(ctx, "Go"), on(func(rein.CallDecided) { cancel() })).end(); ended.Err == nil || calls != 0 {
		t.Errorf("%d calls before %+v", calls, ended)
	}
}

func TestProceedGoesOnFromAnyEnd(t *testing.T) {
	session, model, options := open(t, rein.Options{}, say("Half."), say("Whole."))
	if ended := play(session.Proceed(t.Context())).end(); ended.Stop != "invalid_prompt" {
		t.Errorf("without a conversation: %+v", ended)
	}
	play(session.Send(t.Context(), "Go"))
	if ended := play(session.Proceed(t.Context())).end(); ended.Text != "Whole." || !model.Requests()[1].Has("go on from where") {
		t.Errorf("after an answer: %+v", ended)
	}

	options.AllowedTools = []string{"Bash"}
	next, _, _ := open(t, resumed(t, session, options), bash("touch a"), say("Made."))
	receipt := play(next.Proceed(t.Context())).end().Receipt
	if _, err := next.Rewind(t.Context(), rein.RewindRequest{Prompt: receipt.PromptID}); err != nil || receipt.PromptID == "" || contentOf(options.Dir, "a") != "(none)" {
		t.Errorf("%+v is not undone: %v", receipt, err)
	}
}

func TestARaisedBudgetLetsTheWorkGoOn(t *testing.T) {
	session, _, _ := open(t, rein.Options{MaxBudgetUSD: 1e-9}, bash("ls"), bash("ls"), say("Done."))
	if ended := play(session.Send(t.Context(), "Go")).end(); ended.Stop != "budget_exhausted" || session.SetBudget(-1) == nil {
		t.Fatalf("got %+v", ended)
	}
	raised := session.Status().CostUSD + 1e-9
	if err := session.SetBudget(raised); err != nil || session.Status().BudgetUSD != raised {
		t.Fatal(err)
	}
	if ended := play(session.Proceed(t.Context())).end(); ended.Stop != "budget_exhausted" || ended.Calls != 1 {
		t.Fatalf("got %+v", ended)
	}
	if err := session.SetBudget(0); err != nil || play(session.Proceed(t.Context())).end().Text != "Done." {
		t.Errorf("the budget was not lifted: %v", err)
	}

	unpriced, _, _ := open(t, rein.Options{Model: "anthropic/unheard-of"}, scripted.Reply{})
	if err := unpriced.SetBudget(1); err == nil || unpriced.Status().Priced {
		t.Errorf("a budget was set for a model without a price: %+v", unpriced.Status())
	}
}

func TestTheClassifierHearsWhatSteersButNotWhatItMentions(t *testing.T) {
	var calls int
	session, model, options := open(t, rein.Options{PermissionMode: "auto", Steer: steering(&calls, []rein.Input{{Text: "You may build @notes"}})},
		bash("ls"), bash("make"), say("<verdict>allow</verdict>"), say("Done."))
	put(t, options.Dir, "notes", "The notes' text.")
	play(session.Send(t.Context(), "Go"))
	if judged := model.Requests()[2]; !judged.Has("You may build") || judged.Has("The notes' text.") {
		t.Errorf("the classifier got %s", judged.Raw)
	}
}
