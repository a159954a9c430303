package tui

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/dialog"
)

func TestAnInputIsAlwaysQueuedOrInterruptible(t *testing.T) {
	h := &host{submitted: make(chan struct{}, 1)}
	if h.Submit(composer.Input{Text: "go"}); h.Interrupt() || len(h.Queued()) != 1 {
		t.Fatal("it did not wait in the queue")
	}
	input, work, _ := h.next(t.Context())
	if input.Text != "go" || !h.Interrupt() || work.Err() == nil {
		t.Errorf("the work on %q was not interrupted", input.Text)
	}
	if h.finish(); h.Interrupt() {
		t.Error("finished work was interrupted")
	}
}

func TestModelsAreListedAliasesFirstAndThenNewest(t *testing.T) {
	got := newestFirst(strings.Fields("best claude-haiku-4-5 claude-opus-4-10 claude-opus-5 claude-opus-5-5 sonnet"))
	if want := strings.Fields("best sonnet claude-opus-5-5 claude-opus-5 claude-opus-4-10 claude-haiku-4-5"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAPasteThatLooksLikeACommandIsText(t *testing.T) {
	for text, want := range map[string]string{"/exit now": "exit", " /exit": "", "!ls": "!", " !ls": "", "/": ""} {
		if name, _ := new(host).command(composer.Input{Text: text}); name != want {
			t.Errorf("%q is the command %q", text, name)
		}
	}
}

// typist is a screen whose user writes into a form that is one field.
type typist struct{ screen }

func (typist) Ask(_ context.Context, form dialog.Form) dialog.Result {
	return dialog.Result{Cancelled: form.Field == "" || form.Options != nil, Text: "Ada"}
}

func TestAQuestionWithoutOptionsTakesText(t *testing.T) {
	answer, err := (&app{screen: typist{}, showing: make(chan struct{}, 1)}).askChoices(t.Context(), rein.Question{Choices: []rein.Choice{{Question: "Name?"}}})
	if err != nil || answer.Chosen["Name?"] != "Ada" {
		t.Errorf("got %v, %v", answer, err)
	}
}
