package agent

import (
	"context"
	"iter"
	"slices"

	"github.com/rein/rein/internal/core/repair"
	"github.com/rein/rein/internal/provider"
)

// maxResends is how often in a row a model is asked to make a call properly.
const maxResends = 2

// ask sends the step's request, and mends the calls of a model that needs it.
func (t *turn) ask(ctx context.Context, s *step) iter.Seq2[provider.Chunk, error] {
	request := t.request(t.history)
	chunks := t.model().Ask(ctx, request)
	if t.Repairs == nil || len(request.Tools) == 0 || !t.Repairs(t.model()) {
		return chunks
	}
	s.repairs = repair.Reply{Tools: t.Tools, History: t.history}
	return s.repairs.Mend(chunks)
}

// followRepairs tells the user of each kind of repair once in a turn. It reports
// whether the model has been asked to send a call again.
func (t *turn) followRepairs(s *step) (asked bool) {
	for _, what := range s.repairs.Mended {
		if !slices.Contains(t.mended, what) {
			t.mended = append(t.mended, what)
			t.notice("Repaired a call of the model's: %s.", what)
		}
	}
	if s.repairs.Unclear == "" || t.resends == maxResends {
		t.resends = 0
		return false
	}
	t.resends++
	t.remind("Your reply holds what looks like a tool call, but nothing was run, since " + s.repairs.Unclear +
		". If you meant to call a tool, send that call alone. If not, give your answer.")
	return true
}
