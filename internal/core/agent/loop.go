package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// Run takes one turn, and returns the event that the caller must close it with.
// An empty prompt lets the model answer what the inbox holds. Emit is called
// from several goroutines, and never after Run has returned.
func (a *Agent) Run(ctx context.Context, prompt []message.Block, emit func(event.Event)) event.TurnEnded {
	began := time.Now()
	t := a.newTurn(emit)
	if !a.Limits.CountsOn {
		a.Ledger.replies.Store(0)
	}
	if len(prompt) > 0 {
		t.say(event.UserMessage{Blocks: prompt})
	}
	end := t.loop(ctx)
	a.switches.take() // Any that are left were for this turn.

	t.result.Stop, t.result.Err = end.stop, end.err
	t.result.Duration, t.result.Spend = time.Since(began), a.Ledger.Spend()
	if failure, ok := errors.AsType[*provider.Error](end.err); ok {
		t.result.APIStatus = failure.Status
	}
	return t.result
}

// A turn is the state that lasts from a prompt to its answer.
type turn struct {
	*Agent
	emit   func(event.Event)
	result event.TurnEnded

	// models are the model in use and the fallbacks that are left.
	models []*provider.Model
	// standIn is the agent's, as of the last request.
	standIn *provider.Model
	// effort, unless empty, stands in for the agent's.
	effort  string
	retries provider.Retries
	repeats repeats
	replies int
	// outputRaised is true once the higher output limit is in use.
	outputRaised bool
	// continuations counts unfinished replies in a row, and carried is their text.
	continuations int
	carried       string
	// sentBack counts the times that a hook has sent the model back, and corrections those that a check has.
	sentBack, corrections int
	// mended are the kinds of repair so far, and resends counts unclear calls in a row.
	mended  []string
	resends int
	// badOutputs counts the failed calls of the output tool, and askedForOutput is true once the model was reminded of it.
	badOutputs     int
	askedForOutput bool
}

func (a *Agent) newTurn(emit func(event.Event)) *turn {
	return &turn{Agent: a, emit: emit, models: a.Models, retries: provider.Retries{Max: a.Limits.Retries}}
}

// An ending is a reason to stop. Where one is returned, nil means go on.
type ending struct {
	stop event.Stop
	err  error
}

func (t *turn) loop(ctx context.Context) *ending {
	for first := true; ; first = false {
		t.readInbox()
		t.takeStandIn(ctx)
		t.takeSwitch()
		if end := t.checkLimits(ctx); end != nil {
			return end
		}
		if !first && t.Steer != nil {
			for _, m := range t.Steer(ctx) {
				t.say(m)
			}
		}
		if err := t.Shaper.Fit(ctx, t.scene()); err != nil {
			return t.cannotFit(ctx, err)
		}
		step := t.step(ctx)
		if end := t.decide(ctx, step); end != nil {
			return end
		}
	}
}

// decide looks at what a step came to, and prepares the next one or stops.
func (t *turn) decide(ctx context.Context, s *step) *ending {
	switch {
	case ctx.Err() != nil || slices.ContainsFunc(s.calls, func(c *call) bool { return c.isLast }):
		return t.interrupted(ctx, len(s.calls) > 0)
	case s.halt != "":
		return &ending{event.StoppedByHook, fmt.Errorf("a hook ended the turn: %s", s.halt)}
	case s.failure != nil:
		return t.recoverFrom(ctx, s)
	}
	t.retries.Reset()
	if s.unfinished() {
		return t.goOn(ctx, s)
	}
	t.continuations, t.carried = 0, ""
	switch {
	case s.stopReason == provider.StopRefusal:
		t.result.StopReason = s.stopReason
		return &ending{event.Refused, errors.New("the model declined to answer: reword the request, or try another model")}
	case t.followRepairs(s):
		return nil
	case len(s.calls) > 0:
		return t.afterCalls(ctx, s.calls)
	default:
		return t.afterWords(ctx)
	}
}

func (t *turn) checkLimits(ctx context.Context) *ending {
	switch limits := t.Limits; {
	case ctx.Err() != nil:
		return t.interrupted(ctx, false)
	case limits.OwnTurns > 0 && t.replies >= limits.OwnTurns:
		return &ending{event.MaxTurns, fmt.Errorf("reached its maxTurns (%d)", limits.OwnTurns)}
	case limits.MaxTurns > 0 && int(t.Ledger.replies.Load()) >= limits.MaxTurns:
		return &ending{event.MaxTurns, fmt.Errorf("reached max turns (%d)", limits.MaxTurns)}
	case limits.BudgetUSD > 0 && t.Ledger.CostUSD() >= limits.BudgetUSD:
		return &ending{event.BudgetExhausted, fmt.Errorf("reached the budget of $%g (spent $%.4f)", limits.BudgetUSD, t.Ledger.CostUSD())}
	case t.Permit != nil:
		if err := t.Permit(); err != nil {
			return &ending{event.DailyLimit, err}
		}
	}
	return nil
}

// finish ends a turn whose model has answered, unless a check or a hook sends it back.
func (t *turn) finish(ctx context.Context) *ending {
	const maxSentBack = 8
	if passes, end := t.verify(ctx); !passes {
		return end
	}
	if t.Hooks == nil {
		return &ending{stop: event.Completed}
	}
	switch advice := t.Hooks.BeforeStop(ctx, t.result.Text, t.sentBack > 0); {
	case ctx.Err() != nil:
		return t.interrupted(ctx, false)
	case advice.Halt != "":
		return &ending{event.StoppedByHook, fmt.Errorf("a hook ended the turn: %s", advice.Halt)}
	case advice.Context != "" && t.sentBack < maxSentBack:
		t.sentBack++
		t.remind(advice.Context)
		return nil
	case advice.Context != "":
		t.notice("A hook has sent the model back to work %d times; the turn ends all the same.", maxSentBack)
	}
	return &ending{stop: event.Completed}
}

func (t *turn) interrupted(ctx context.Context, duringTools bool) *ending {
	stop, marker := event.AbortedStream, "[Request interrupted by user]"
	if duringTools {
		stop, marker = event.AbortedTools, "[Request interrupted by user for tool use]"
	}
	t.say(event.UserMessage{Blocks: []message.Block{message.Text(marker)}, Injected: true})
	return &ending{stop, fmt.Errorf("interrupted: %w", cmp.Or(context.Cause(ctx), errors.New("the user ended the turn")))}
}

func (t *turn) readInbox() {
	if t.Inbox == nil {
		return
	}
	for _, e := range t.Inbox.Drain() {
		if m, ok := e.(event.UserMessage); ok {
			t.say(m)
		} else {
			t.emit(e)
		}
	}
}

// say adds a user message to the history.
func (t *turn) say(m event.UserMessage) {
	if m.UUID == "" {
		m.UUID = uuid.NewString()
	}
	said := &message.Message{Role: message.User, Blocks: m.Blocks, Records: []string{m.UUID}}
	if !m.Injected {
		said.Said = []string{strings.TrimSpace(message.TextOf(m.Blocks))}
	}
	t.history = append(t.history, said)
	t.emit(m)
}

// remind tells the model something, in the harness's voice.
func (t *turn) remind(text string) {
	t.say(event.UserMessage{Blocks: []message.Block{message.Reminder(text)}, Injected: true})
}

// notice tells the user something.
func (t *turn) notice(format string, args ...any) {
	t.emit(event.Notice{Text: fmt.Sprintf(format, args...)})
}

func (t *turn) model() *provider.Model { return t.models[0] }
