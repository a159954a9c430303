package permission

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
)

// This file lets the gate of another process decide.

// A Judgement is a [Decision] in the form in which it leaves its process.
type Judgement struct {
	Decision
	Told string
	// Input is that of a decision that is Rewritten, and Effect what it was taken to do.
	Input  json.RawMessage `json:",omitempty"`
	Effect effect.Effect
}

// Judge is [Gate.Check] for a call that another gate has referred to this one.
func (g *Gate) Judge(ctx context.Context, call Call, emit func(event.Event)) (j Judgement) {
	if rewrite := call.Rewrite; rewrite != nil {
		call.Rewrite = func(input json.RawMessage) (Call, error) {
			rewritten, err := rewrite(input)
			j.Input, j.Effect = input, rewritten.Effect
			return rewritten, err
		}
	}
	j.Decision = g.Check(ctx, call, emit)
	j.Told = j.told
	return j
}

func (g *Gate) refer(ctx context.Context, call Call) Decision {
	j, err := g.Refer(ctx, call)
	if err != nil {
		return Decision{Behavior: Deny, Layer: "lead", Reason: err.Error()}
	}
	if j.told = j.Told; !j.Rewritten || j.Behavior != Allow {
		j.Rewritten = false
		return j.Decision
	}
	if call.Rewrite != nil {
		if rewritten, err := call.Rewrite(j.Input); err == nil && reflect.DeepEqual(rewritten.Effect, j.Effect) {
			return j.Decision
		}
	}
	return Decision{Behavior: Deny, Layer: "lead", Reason: fmt.Sprintf("only another input was approved, which would do otherwise here: %.200s", j.Input)}
}
