package hook

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
)

// This file makes a runner the gate's [permission.Hooks].

// Asked fires PermissionRequest.
func (r *Runner) Asked(ctx context.Context, call permission.Call, remedy []string) permission.Ruling {
	if !r.Has("PermissionRequest") {
		return permission.Ruling{}
	}
	e := r.callEvent("PermissionRequest", call)
	delete(e.Fields, "tool_use_id")
	if len(remedy) > 0 {
		e.Fields["permission_suggestions"] = event.Suggest(remedy)
	}
	o := r.Fire(ctx, e)
	if why := o.Objection(); why != "" {
		return permission.Ruling{Behavior: permission.Deny, Reason: e.label() + " hook error: " + why, Halt: o.Halt}
	}
	var decision ruling
	_ = json.Unmarshal(o.Specific["decision"], &decision) // It was checked with the rest of the output.
	return permission.Ruling{Behavior: o.behavior, Input: rewriting(e, decision.Input), Adopt: func() {
		for _, update := range decision.Updates {
			if err := r.host.Amend(update); err != nil {
				r.host.Notice(fmt.Sprintf("The %.40q of a PermissionRequest hook is not carried out: %v.", update.Type, err))
			}
		}
	}}
}

// Blocked fires PermissionDenied.
func (r *Runner) Blocked(ctx context.Context, call permission.Call, reason string) (mayRetry bool) {
	if !r.Has("PermissionDenied") {
		return false
	}
	e := r.callEvent("PermissionDenied", call)
	e.Fields["reason"] = reason
	return r.Fire(ctx, e).IsSet("retry")
}
