package permission

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/bash"
	"github.com/rein/rein/internal/safety/effect"
)

const (
	layerHooks Layer = "hooks"
	layerPlan  Layer = "plan mode"
)

// Hooks hear of the calls that the policy alone does not decide.
type Hooks interface {
	// Asked may answer a question in the user's place. Remedy lists the rules
	// that would spare it. It returns soon after ctx ends.
	Asked(ctx context.Context, call Call, remedy []string) Ruling
	// Blocked hears of a call that the classifier has refused.
	Blocked(ctx context.Context, call Call, reason string) (mayRetry bool)
}

// A Ruling is the hooks' answer to a question. The zero value is none.
type Ruling struct {
	Behavior Behavior
	// Reason goes with Deny, and so does Halt, which ends the turn if it is set.
	Reason, Halt string
	// Input, unless nil, is what is allowed in the place of the call's own.
	Input json.RawMessage
	// Adopt is called if an Allow decides the call.
	Adopt func()
}

func (p *Policy) hookRefusal(f *facts) *Decision {
	if f.Hook != Deny {
		return nil
	}
	return new(refusedByHook(cmp.Or(f.HookReason, "a hook refused it")))
}

// refusedByHook has the model told only the hook's words, which often name another way to take.
func refusedByHook(reason string) Decision {
	return Decision{Behavior: Deny, Layer: layerHooks, Reason: reason, told: reason}
}

// consult returns the channel on which the hooks' ruling comes, or nil.
func (g *Gate) consult(ctx context.Context, policy *Policy, call Call, question Decision) <-chan Ruling {
	if g.Hooks == nil || policy.refusesQuestions() != "" {
		return nil
	}
	rulings := make(chan Ruling, 1)
	go func() { rulings <- g.Hooks.Asked(ctx, call, question.Remedy) }()
	return rulings
}

// heed turns a ruling into a decision, which is Ask if the question stays open.
// What a hook allows is judged again, so no rule is lifted by it.
func (g *Gate) heed(ctx context.Context, call Call, ruling Ruling, emit func(event.Event)) Decision {
	if ruling.Behavior == Deny {
		d := refusedByHook(ruling.Reason)
		d.Halt = ruling.Halt
		return d
	} else if ruling.Behavior != Allow {
		return Decision{Behavior: Ask}
	}
	rewritten := ruling.Input != nil && call.Rewrite != nil && call.Effect.Kind != effect.ExitPlan
	if rewritten {
		var err error
		if call, err = call.Rewrite(ruling.Input); err != nil {
			return refusedByHook(fmt.Sprintf("A PermissionRequest hook rewrote the input, which is no longer valid: %v", err))
		}
	}
	call.Hook = Allow
	d := g.refresh(ctx, emit).Decide(call)
	if d.Behavior == Ask && d.Layer == layerPlan && call.Effect.Kind == effect.ExitPlan {
		if err := g.leavePlan(""); err != nil {
			return Decision{Behavior: Deny, Layer: layerMode, Reason: err.Error()}
		}
		d = Decision{Behavior: Allow, Layer: layerHooks, Reason: "a hook approved the plan"}
	}
	switch d.Rewritten = rewritten; d.Behavior {
	case Allow:
		ruling.Adopt()
	case Ask:
		d.Reason = "a hook's allow does not count, since " + d.Reason
	}
	return d
}

// Covers reports whether a rule is about a call: about any of its commands, or
// about one that cannot be known beforehand.
func (p *Policy) Covers(rule Rule, call Call) bool {
	if !rule.namesTool(call.Tool) {
		return false
	}
	set, f := newRuleSet([]Rule{rule}, true, p.Places, p.disk), p.gather(call)
	if set.wholeTool(call.Tool) != nil || p.matchRestricting(f, set, Ask) != nil {
		return true
	}
	return f.script != nil && (f.script.Opaque != "" || slices.ContainsFunc(f.script.Parts, func(part bash.Part) bool {
		return part.Stem != "" && set.commandsOf(part.PowerShell).mayMatch(part.Stem) != nil
	}))
}
