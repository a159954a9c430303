package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rein/rein/internal/core/compact"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// request returns the request that a history makes.
func (t *turn) request(history []*message.Message) *provider.Request {
	model := t.model()
	loaded, _ := message.LoadedTools(history)
	tools, target := t.Tools.Specs(loaded...), model.Accepts
	if model.DefersTools {
		target.References = []string{}
		kept := message.KeptTools(history)
		for i, spec := range tools {
			// The provider shows a deferred tool only at its reference, and a kept one has none.
			// Only a list with loaded tools is this request's own to change.
			if spec.Loaded && slices.Contains(kept, spec.Name) {
				tools[i].Loaded = false
			}
			target.References = append(target.References, spec.Name)
		}
	}
	reasoning := t.Reasoning
	reasoning.Effort = cmp.Or(t.effort, reasoning.Effort)
	return &provider.Request{
		System:    t.System,
		Tools:     tools,
		Messages:  t.repairer.Repair(history, target),
		Reasoning: reasoning,
		MaxTokens: t.outputLimit(t.outputRaised),
		NoStream:  t.retries.NoStream(),
		Clearing:  t.Shaper.Clearing(t.scene()),
	}
}

// scene shows the shaper the turn.
func (t *turn) scene() *compact.Scene {
	return &compact.Scene{
		History: &t.history, Model: t.model(), System: t.System, Tools: t.Tools, Retries: t.Limits.Retries,
		Request: t.request, Emit: t.emit,
		Tell: func(block message.Block) { t.say(event.UserMessage{Blocks: []message.Block{block}, Injected: true}) },
		Book: func(usage message.Usage) {
			t.result.Usage = t.result.Usage.Plus(usage)
			t.emit(event.SideRequest{Model: t.model().Name, Usage: usage, CostUSD: t.Ledger.Add(t.model(), usage)})
		},
	}
}

// cannotFit ends the turn for a shaper's error, if there is one.
func (t *turn) cannotFit(ctx context.Context, err error) *ending {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return t.interrupted(ctx, false)
	case errors.Is(err, compact.ErrNoSummary):
		return &ending{event.APIError, err}
	}
	return &ending{event.PromptTooLong, err}
}

// Between runs work on the conversation between turns, as /compact and /context
// do, and returns the tokens that it used.
func (a *Agent) Between(emit func(event.Event), work func(*compact.Shaper, *compact.Scene) error) (message.Usage, error) {
	t := a.newTurn(emit)
	err := work(&a.Shaper, t.scene())
	return t.result.Usage, err
}

// History returns what the model sees. It must not be called during a turn.
func (a *Agent) History() []*message.Message { return slices.Clone(a.history) }

// Say adds a message to the conversation between turns, and asks the model nothing.
func (a *Agent) Say(m event.UserMessage, emit func(event.Event)) { a.newTurn(emit).say(m) }

// Measure returns the tokens of the next request, with some blocks that wait for it, and
// a function that says what they are spent on. During a turn, only the turn's own
// goroutine may call Measure. The function may be called from any, at any later time.
func (a *Agent) Measure(waiting []message.Block) (size int, report func() compact.Report) {
	scene := a.newTurn(nil).scene()
	scene.History = new(append(slices.Clip(a.history), &message.Message{Role: message.User, Blocks: slices.Clone(waiting)}))
	return a.Shaper.Measure(scene)
}
