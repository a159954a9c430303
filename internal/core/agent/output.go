package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// maxBadOutputs is how many answers in one turn may fail to fit the caller's schema.
const maxBadOutputs = 5

// afterCalls ends a turn whose model has given its answer through the output
// tool, keeps failing to, or rests. Otherwise the model goes on, unless it is stuck.
func (t *turn) afterCalls(ctx context.Context, calls []*call) *ending {
	var fault string
	for _, c := range calls {
		switch {
		case t.OutputTool == "" || c.block.Tool != t.OutputTool:
		case c.output != nil:
			t.result.Output, t.result.Text = c.output, string(c.output)
		default:
			t.badOutputs++
			fault = message.TextOf(c.result.Content)
		}
	}
	switch {
	case t.result.Output != nil:
		end := t.finish(ctx)
		if end == nil { // A hook has sent the model back, so its answer is yet to come.
			t.result.Output, t.askedForOutput = nil, false
		}
		return end
	case !slices.ContainsFunc(calls, func(c *call) bool { return !c.rests }):
		return t.finish(ctx)
	case t.badOutputs >= maxBadOutputs:
		return &ending{event.BadOutput, fmt.Errorf("the model gave no answer that fits the schema in %d tries; the last got: %s", t.badOutputs, fault)}
	}
	return t.checkRepeats(calls)
}

// afterWords ends a turn whose model has answered in words, but first asks once for any output that is due.
func (t *turn) afterWords(ctx context.Context) *ending {
	if t.OutputTool == "" || t.askedForOutput || t.Limits.MaxTurns > 0 && t.replies >= t.Limits.MaxTurns {
		return t.finish(ctx)
	}
	t.askedForOutput = true
	t.remind("The caller reads no words. Give your answer by calling " + t.OutputTool + " now.")
	return nil
}
