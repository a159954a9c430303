package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/event"
)

// A Verdict is what a check makes of work that the model calls done.
type Verdict struct {
	// Err is nil if the work passes. Complaint is for the model, and empty if it could do nothing about Err.
	Err       error
	Complaint string
	// Corrections is how often in a turn the model may be sent back.
	Corrections int
}

// verify reports whether the work passes. If not, the model goes back to it unless there is an ending.
func (t *turn) verify(ctx context.Context) (passes bool, _ *ending) {
	if t.Verify == nil {
		return true, nil
	}
	switch verdict := t.Verify(ctx, t.result.Text); {
	case ctx.Err() != nil:
		return false, t.interrupted(ctx, false)
	case verdict.Err == nil:
		return true, nil
	case verdict.Complaint == "":
		return false, &ending{event.CheckFailed, verdict.Err}
	case t.corrections >= verdict.Corrections:
		return false, &ending{event.CheckFailed, fmt.Errorf("after %d more tries, %w", t.corrections, verdict.Err)}
	default:
		t.corrections++
		why, _, _ := strings.Cut(verdict.Err.Error(), ":\n")
		t.notice("The model goes back to work (%d of %d), since %s.", t.corrections, verdict.Corrections, why)
		t.remind(verdict.Complaint)
		return false, nil
	}
}
