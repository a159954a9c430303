package apitest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rein/rein"
)

type replyFunc = func(context.Context, rein.ModelRequest) (rein.ModelReply, error)

// inOrder returns a model that gives each request to the next function, and the rest to the last.
func inOrder(replies ...replyFunc) *rein.CustomModel {
	var asked atomic.Int32
	return &rein.CustomModel{Name: "mine", Reply: func(ctx context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		return replies[min(int(asked.Add(1)), len(replies))-1](ctx, request)
	}}
}

func replying(blocks ...rein.Block) replyFunc {
	return func(context.Context, rein.ModelRequest) (rein.ModelReply, error) {
		return rein.ModelReply{Blocks: blocks}, nil
	}
}

func failing(err error) replyFunc {
	return func(context.Context, rein.ModelRequest) (rein.ModelReply, error) { return rein.ModelReply{}, err }
}

func callBlock(tool, input string) rein.Block {
	return rein.Block{Kind: rein.KindCall, Tool: tool, Input: json.RawMessage(input)}
}

func TestAStreamedCallStartsBeforeTheReplyEnds(t *testing.T) {
	ran := make(chan struct{})
	ping := rein.NewTool("ping", "", func(context.Context, struct{}) (string, error) { close(ran); return "pong", nil })
	var late func(rein.Block)
	var history []rein.Message
	model := inOrder(func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		for _, piece := range []rein.Block{{Kind: rein.KindThinking, Text: "H"}, {Kind: rein.KindThinking, Text: "m", Signature: "seal"},
			rein.TextBlock("\xc3"), rein.TextBlock("\xa9"), callBlock("ping", "")} {
			request.Stream(piece)
		}
		<-ran
		late = request.Stream
		return rein.ModelReply{Blocks: []rein.Block{callBlock("ping", "{broken")}}, nil
	}, func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		late(rein.TextBlock("too late"))
		history = request.Messages
		return rein.ModelReply{Blocks: []rein.Block{rein.TextBlock("Done")}}, nil
	})
	session, _, _ := open(t, rein.Options{CustomModel: model, CustomTools: []rein.Tool{ping}, AllowedTools: []string{"ping"}})
	if ended := play(session.Send(t.Context(), "Go")).end(); ended.Text != "Done" || len(history) != 3 {
		t.Fatalf("%+v after %+v", ended, history)
	}
	said, results := history[1].Blocks, history[2].Blocks
	if len(said) != 4 || said[0].Text != "Hm" || said[0].Signature != "seal" || said[1].Text != "é" || history[1].Role != "assistant" {
		t.Errorf("the reply became %+v", said)
	}
	if results[0].CallID != said[2].CallID || rein.TextOf(results[0].Content) != "pong" || !results[1].IsError {
		t.Errorf("the results are %+v", results)
	}
}

func TestACustomModelsFailureEndsOnlyTheTurn(t *testing.T) {
	mine, fine := errors.New("the GPU is on fire"), replying(rein.TextBlock("Fine"))
	for want, first := range map[string]replyFunc{
		"custom/mine: the GPU": failing(mine),
		"401 who?":             failing(&rein.ModelError{Status: 401, Message: "who?"}),
		"panic: boom":          func(context.Context, rein.ModelRequest) (rein.ModelReply, error) { panic("boom") },
		"custom/mine: <nil>":   failing((*rein.ModelError)(nil)),
		`of the kind ""`:       replying(rein.Block{Text: "no kind"}),
	} {
		session, _, _ := open(t, rein.Options{CustomModel: inOrder(first, fine)})
		ended := play(session.Send(t.Context(), "Go")).end()
		if ended.Stop != rein.StopAPIError || !strings.Contains(ended.Err.Error(), want) || errors.Is(ended.Err, mine) != strings.Contains(want, "GPU") {
			t.Errorf("%s: %v, want %q", ended.Stop, ended.Err, want)
		}
		if ended := play(session.Send(t.Context(), "Again")).end(); ended.Text != "Fine" {
			t.Errorf("after %q: %+v", want, ended)
		}
	}
}

func TestAModelErrorIsRetriedAndThenFallenBackFrom(t *testing.T) {
	busy := failing(&rein.ModelError{Status: 529, Message: "busy", RetryAfter: time.Millisecond})
	session, _, _ := open(t, rein.Options{CustomModel: inOrder(busy, replying(rein.TextBlock("Mine")), busy), FallbackModels: []string{"anthropic/claude-haiku-4-5"}}, say("Theirs"))
	if events := play(session.Send(t.Context(), "Go")); events.end().Text != "Mine" || len(eventsOf[rein.Retrying](events)) != 1 {
		t.Errorf("%+v", events.end())
	}
	if ended := play(session.Send(t.Context(), "Again")).end(); ended.Text != "Theirs" {
		t.Errorf("%+v", ended)
	}
}

func TestAModelThatIgnoresItsContextHoldsUpNothing(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	session, _, _ := open(t, rein.Options{CustomModel: inOrder(func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		request.Stream(rein.TextBlock("Wait"))
		<-release
		return rein.ModelReply{}, nil
	})})
	ctx, cancel := context.WithCancel(t.Context())
	if ended := play(session.Send(ctx, "Go"), on(func(rein.Delta) { cancel() })).end(); ended.Stop != rein.StopAbortedStream {
		t.Errorf("%+v", ended)
	}
}

func TestACustomModelKeepsToABudgetWithoutCounting(t *testing.T) {
	model := inOrder(replying(callBlock("Glob", `{"pattern": "*"}`)))
	model.Price, model.Window = &rein.Price{Input: 100}, 20_000
	session, _, _ := open(t, rein.Options{CustomModel: model, MaxBudgetUSD: 1})
	ended := play(session.Send(t.Context(), "Go")).end()
	if ended.Stop != rein.StopMaxBudget || ended.Spend[0].Model != "custom/mine" || session.Status().Window != 20_000 {
		t.Errorf("%+v in a window of %d", ended, session.Status().Window)
	}
}

func TestNothingGoesPastACustomModelUnlessItsProviderIsNamed(t *testing.T) {
	options := rein.Options{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=k", "ANTHROPIC_MODEL=anthropic/claude-opus-4-5"},
		CustomModel: inOrder(replying(rein.TextBlock(`{"ok": true}`))),
		Settings: `{"smallModel": "haiku", "fallbackModel": ["sonnet"], "hooks": {"Stop": [{"hooks": [
			{"type": "prompt", "prompt": "Done?"}, {"type": "prompt", "prompt": "Sure?", "model": "opus"}]}]}}`}
	session, _, _ := open(t, options, say("Theirs"))
	events := play(session.Send(t.Context(), "Go"))
	isOthers := func(side rein.SideRequest) bool { return side.Model != "custom/mine" }
	if sides := eventsOf[rein.SideRequest](events); len(sides) != 2 || slices.ContainsFunc(sides, isOthers) || len(events.end().Spend) != 1 {
		t.Errorf("%+v, %+v", sides, events.end())
	}
	if offered := session.Models(); len(offered) != 1 || strings.Contains(play(session.Send(t.Context(), "/doctor")).end().Text, "not a provider") {
		t.Errorf("the models are %+v, or /doctor does not know this one", offered)
	}
	play(session.Send(t.Context(), "/model anthropic/claude-haiku-4-5"))
	if ended := play(session.Send(t.Context(), "Again")).end(); ended.Text != "Theirs" {
		t.Errorf("%+v", ended)
	}
}

func TestASubagentHasTheProgramsModelToolsAndApprovals(t *testing.T) {
	var asked rein.Question
	model := inOrder(replying(callBlock("Agent", `{"description": "Count", "prompt": "Count", "name": "counter", "model": "haiku"}`)),
		replying(callBlock("count", "{}")), callOnce("", "").Reply)
	count := rein.NewTool("count", "", func(context.Context, struct{}) (int, error) { return 1234567, nil })
	session, _, _ := open(t, rein.Options{CustomModel: model, CustomTools: []rein.Tool{count},
		Approve: func(_ context.Context, q rein.Question) rein.Answer { asked = q; return rein.Answer{Allow: true} }})
	ended := play(session.Send(t.Context(), "Go")).end()
	if !strings.Contains(ended.Text, "1234567") || len(ended.Spend) != 1 || asked.Tool != "count" || asked.Agent != "counter" {
		t.Errorf("%+v after %+v", ended, asked)
	}
}
