package permission

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
)

// apply acts on the user's answer.
func (g *Gate) apply(ctx context.Context, call Call, question Decision, answer event.Answer, emit func(event.Event)) Decision {
	var d Decision
	switch {
	case !answer.Allow && answer.Unanswered:
		d = Decision{Behavior: Deny, Layer: layerUser, Reason: question.Reason + ", and the user is away and has not answered", Remedy: question.Remedy}
	case !answer.Allow:
		d = refusedByUser(call, answer)
	case call.Tool == askTool:
		d = Decision{Behavior: Allow, Layer: layerUser, Reason: "the user answered", Chosen: chosenIn(answer)}
	default:
		d = g.approve(ctx, call, question, answer, emit)
	}
	if d.EndsTurn = answer.EndTurn; g.Amend == nil || answer.Allow && d.Behavior != Allow {
		return d
	}
	for _, update := range answer.Updates {
		if err := g.Amend(update); err != nil {
			emit(event.Notice{Text: fmt.Sprintf("The %.40q of an answer is not carried out: %v.", update.Type, err)})
		}
	}
	return d
}

func refusedByUser(call Call, answer event.Answer) Decision {
	refusal := Decision{Behavior: Deny, Layer: layerUser, Reason: "the user refused it"}
	if call.Tool == askTool {
		refusal.Reason = "the user declined to answer"
	}
	if answer.Reason != "" {
		refusal.Reason += ", saying: " + answer.Reason
	}
	if answer.Verbatim {
		refusal.told = answer.Reason
	}
	return refusal
}

// chosenIn returns the answers to the model's questions. The Agent SDKs put them into the input.
func chosenIn(answer event.Answer) map[string]string {
	if answer.Chosen != nil {
		return answer.Chosen
	}
	var input struct{ Answers map[string]any }
	_ = json.Unmarshal(answer.Input, &input) // Then all are unanswered.
	chosen := map[string]string{}
	for question, value := range input.Answers {
		labels, isList := value.([]any)
		if !isList {
			labels = []any{cmp.Or(value, "")}
		}
		for i, label := range labels {
			if i > 0 {
				chosen[question] += ", "
			}
			chosen[question] += fmt.Sprint(label)
		}
	}
	return chosen
}

func (g *Gate) approve(ctx context.Context, call Call, question Decision, answer event.Answer, emit func(event.Event)) Decision {
	approval := Decision{Behavior: Allow, Layer: layerUser, Reason: "the user approved it; it was asked because " + question.Reason}
	if call.Rewrite != nil && call.Effect.Kind != effect.ExitPlan && replaces(answer.Input, call.Input) {
		rewritten, err := call.Rewrite(answer.Input)
		if err != nil {
			reason := fmt.Sprintf("The user replaced the input, which is no longer valid: %v", err)
			return Decision{Behavior: Deny, Layer: layerUser, Reason: reason, told: reason}
		}
		// Whoever wrote the input has approved it, so only a refusal counts.
		d := g.refresh(ctx, emit).Decide(rewritten)
		if d.Rewritten, approval.Rewritten = true, true; d.Behavior == Deny {
			return d
		}
	}
	g.auto.count(Allow, emit)
	if call.Effect.Kind == effect.ExitPlan {
		if err := g.leavePlan(answer.Mode); err != nil {
			return Decision{Behavior: Deny, Layer: layerMode, Reason: err.Error()}
		}
	}
	if answer.Keep != event.Once && len(question.Remedy) > 0 {
		g.grant(question.Remedy)
		if answer.Keep == event.ForGood && g.Save != nil {
			if err := g.Save(question.Remedy); err != nil {
				emit(event.Notice{Text: fmt.Sprintf("The approval holds only for this session: %v.", err)})
			}
		}
	}
	return approval
}

// replaces reports whether an answer's input is more than an echo of the call's.
func replaces(input, original json.RawMessage) bool {
	var given, own any
	if len(input) == 0 {
		return false
	}
	return json.Unmarshal(input, &given) != nil || json.Unmarshal(original, &own) != nil || given != nil && !reflect.DeepEqual(given, own)
}

// ReadAnswer reads a permission result of the Agent SDKs, which a host or an MCP tool has given.
func ReadAnswer(result []byte) (event.Answer, error) {
	var word struct {
		Behavior  Behavior                 `json:"behavior"`
		Input     json.RawMessage          `json:"updatedInput"`
		Updates   []event.PermissionUpdate `json:"updatedPermissions"`
		Message   string                   `json:"message"`
		Interrupt bool                     `json:"interrupt"`
	}
	switch err := json.Unmarshal(result, &word); {
	case err != nil:
		return event.Answer{}, fmt.Errorf(`the answer cannot be read: it is %.200q, and must be JSON such as {"behavior": "allow"}`, result)
	case word.Behavior == Deny:
		return event.Answer{Reason: word.Message, Verbatim: true, EndTurn: word.Interrupt}, nil
	case word.Behavior != Allow:
		return event.Answer{}, fmt.Errorf(`the answer's "behavior" is %.40q, not allow or deny`, word.Behavior)
	}
	// Those who change nothing send an empty object as often as they send none.
	var fields map[string]json.RawMessage
	if json.Unmarshal(word.Input, &fields) == nil && len(fields) == 0 {
		word.Input = nil
	}
	return event.Answer{Allow: true, Input: word.Input, Updates: word.Updates}, nil
}
