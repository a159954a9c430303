package hook

import (
	"context"
	"maps"

	"github.com/rein/rein/internal/safety/permission"
)

// This file lets the runner of another process run a teammate's hooks.

// A Referral is an [Event] in the form in which it leaves its process.
type Referral struct {
	Event
	Call *permission.Call
}

// An Answer is the [Outcome] of a referral.
type Answer struct {
	Outcome
	Behavior permission.Behavior
	Why      string
}

// refers reports whether an event is fired by [Host.Refer] too. The others are
// about the user's own session, or come from the gate, which is at that end.
func (r *Runner) refers(name string) bool {
	switch name {
	case "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "PreCompact", "PostCompact", "TaskCreated", "TaskCompleted", "TeammateIdle":
		return r.host.Refer != nil
	}
	return false
}

func (r *Runner) refer(ctx context.Context, e Event) Outcome {
	answer, err := r.host.Refer(ctx, Referral{e, e.call})
	if err != nil {
		return Outcome{Blocked: true, Reason: err.Error(), Halt: err.Error()}
	}
	answer.behavior, answer.why = answer.Behavior, answer.Why
	return answer.Outcome
}

// Answer fires an event that has been referred to a subagent's runner.
func (r *Runner) Answer(ctx context.Context, referral Referral) Answer {
	e := referral.Event
	if e.Name == "Stop" {
		e = r.stopEvent()
		maps.Copy(e.Fields, referral.Fields)
	}
	e.call = referral.Call
	r.host.Refresh(ctx)
	o := r.Fire(ctx, e)
	return Answer{o, o.behavior, o.why}
}
