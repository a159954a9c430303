package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// maxContinuations is how often in a row an unfinished reply is taken up again.
const maxContinuations = 3

// recoverFrom prepares another attempt after a failed request, or gives up.
// Each way out is bounded: retries are counted, fallbacks run out, and what
// has been set aside cannot be set aside again.
func (t *turn) recoverFrom(ctx context.Context, s *step) *ending {
	failure := s.failure
	if t.setAside(failure) {
		return nil
	}
	if failure.Class == provider.TooLong || failure.Class == provider.TooLarge {
		return t.cannotFit(ctx, t.Shaper.Overflowed(ctx, t.scene(), failure))
	}
	delay, giveUp := t.retries.Next(failure)
	if len(t.models) > 1 && t.retries.ModelIsFailing() {
		t.notice("%s is failing (%s); %s takes over for this turn.", t.model().Name, failure.Message, t.models[1].Name)
		t.models = t.models[1:]
		t.retries.Reset()
		return nil
	}
	if giveUp != nil {
		return &ending{event.APIError, t.withAdvice(failure, giveUp)}
	}
	t.emit(event.Retrying{Attempt: t.retries.Count, MaxAttempts: t.retries.Max, Delay: delay,
		Status: failure.Status, Class: string(failure.Class), Err: failure})
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return nil
}

func (t *turn) withAdvice(failure *provider.Error, err error) error {
	switch {
	case failure.Class == provider.Unauthorized && failure.Status == 0 && failure.Cause != nil: // There was no key to check.
	case failure.Class == provider.Unauthorized && t.model().KeySource != "none":
		return fmt.Errorf("%w (check the key in %s)", err, t.model().KeySource)
	case failure.Class == provider.Unauthorized:
		return fmt.Errorf("%w (no key was sent: set the provider's API key)", err)
	case failure.Class == provider.NotFound && t.model().NotFoundAdvice != "":
		return fmt.Errorf("%w (check the model's name, %s, and the base URL: %s)", err, t.model().Name, t.model().NotFoundAdvice)
	case failure.Class == provider.NotFound:
		return fmt.Errorf("%w (check the model's name, %s, and the base URL)", err, t.model().Name)
	case failure.Class == provider.Invalid && strings.Contains(failure.Message, "max_tokens"):
		return fmt.Errorf("%w (set CLAUDE_CODE_MAX_OUTPUT_TOKENS to what the model accepts)", err)
	}
	return err
}

// setAside takes out of the history the kind of block that the provider
// refused, and reports whether there was any.
func (t *turn) setAside(failure *provider.Error) bool {
	var suspects []message.Kind
	switch failure.Class {
	case provider.BadSignature:
		suspects = []message.Kind{message.KindThinking}
	case provider.BadImage:
		suspects = []message.Kind{message.KindImage, message.KindDocument} // A PDF's pages are images too.
	case provider.BadDocument, provider.TooLarge:
		suspects = []message.Kind{message.KindDocument, message.KindImage}
	}
	for _, kind := range suspects {
		if history, changed := message.SetAside(t.history, kind); changed {
			t.history = history
			t.Shaper.PrefixChanged("refused blocks were set aside")
			t.emit(event.SetAside{Kind: kind, Reason: failure.Message})
			return true
		}
	}
	return false
}

// goOn takes up a reply that was cut off: first with a higher output limit,
// then by asking for the rest.
func (t *turn) goOn(ctx context.Context, s *step) *ending {
	if s.stopReason == provider.StopWindowFull {
		full := &provider.Error{Class: provider.TooLong, Message: "the prompt is too long: the reply filled the model's window"}
		if end := t.cannotFit(ctx, t.Shaper.Overflowed(ctx, t.scene(), full)); end != nil {
			return end
		}
	}
	t.outputRaised = t.outputRaised || s.stopReason == provider.StopMaxTokens
	if s.withdrawn {
		return nil
	}
	if t.continuations++; t.continuations > maxContinuations {
		return &ending{event.OutputLimit, fmt.Errorf("the reply was still unfinished after %d continuations (%s): ask for less at a time",
			maxContinuations, s.stopReason)}
	}
	t.carried = ""
	if len(s.calls) == 0 {
		t.carried = t.result.Text
	}
	switch {
	case s.stopReason == provider.StopPause:
	case len(s.calls) > 0:
		t.remind("Your reply was cut off at the output limit. The calls that were complete have their results above. " +
			"Make any that was cut short again from its start, and split large files or edits over several calls.")
	default:
		t.remind("Your reply was cut off at the output limit. Go on from the exact point where it stopped, without repeating anything.")
	}
	return nil
}

func (t *turn) outputLimit(raised bool) int {
	limit, higher := t.model().OutputLimits()
	if raised {
		limit = higher
	}
	return cmp.Or(t.Limits.OutputTokens, limit)
}
