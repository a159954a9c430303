package compact

import (
	"encoding/json"
	"slices"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
)

// snip drops the old steps that carry nothing any more: the model said nothing
// in them, and a later call has superseded each of theirs.
func (p *pass) snip(history []*message.Message) change {
	if !p.On[Snip] {
		return change{}
	}
	oldCount := len(p.old(history))
	later := map[string]bool{}
	var dropped []unit
	for i, u := range slices.Backward(unitsOf(history)) {
		calls := u.blocks(message.KindCall)
		isLive := func(call message.Block) bool {
			return !slices.ContainsFunc(supersededBy(call), func(key string) bool { return later[key] })
		}
		if i < oldCount && len(calls) > 0 && message.TextOf(u[0].Blocks) == "" && !slices.ContainsFunc(calls, isLive) {
			dropped = append(dropped, u)
			continue
		}
		for _, call := range calls {
			if result := u.result(call); !result.IsError && !result.Shaped {
				later[keyOf(call)] = true
			}
		}
	}
	if dropped == nil {
		return change{}
	}
	return change{shaper: Snip, what: "dropped " + phrase.Count(len(dropped), "superseded step"), edit: message.Edit{Spans: []message.Span{{Records: recordsOf(dropped...)}}}}
}

type readInput struct {
	Path                 string `json:"file_path"`
	Offset, Limit, Pages any
}

// keyOf names what a successful call has shown the model.
func keyOf(call message.Block) string {
	var in readInput
	switch {
	case call.Tool == "TodoWrite":
		return call.Tool
	case call.Tool == "Read" && json.Unmarshal(call.Input, &in) == nil && in.Offset == nil && in.Limit == nil && in.Pages == nil:
		return "whole " + in.Path
	case slices.Contains([]string{"Read", "Glob", "Grep", "TaskList", "TaskGet"}, call.Tool):
		return call.Tool + string(call.Input)
	}
	return ""
}

// supersededBy lists the keys of the later calls that make this one idle.
func supersededBy(call message.Block) []string {
	var keys []string
	if key := keyOf(call); key != "" {
		keys = append(keys, key)
	}
	if in := (readInput{}); call.Tool == "Read" && json.Unmarshal(call.Input, &in) == nil && in.Pages == nil {
		keys = append(keys, "whole "+in.Path)
	}
	return keys
}

// dropOldest is for when no summary can be had. It drops the oldest steps first,
// then the harness's messages, and the user's own only if nothing else is left.
func (p *pass) dropOldest() change {
	units := unitsOf(*p.History)
	note := "[Earlier steps were dropped to fit the context." + p.recallHint("") + "]"
	excess := p.size() - p.level(triggerShare) + p.meter.scale(len(note)/4)
	rank := func(i int) int {
		switch m := units[i][0]; {
		case i == len(units)-1 && len(m.Said) > 0:
			return 4
		case len(m.Said) > 0:
			return 3
		case i == len(units)-1:
			return 2
		case isStanding(m):
			return 1
		}
		return 0
	}
	order := make([]int, len(units))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	var dropped []unit
	for _, i := range order {
		// Down to the trigger, so that this is rare; but the rest goes only to get under the limit.
		if excess <= 0 || rank(i) > 0 && excess <= p.share(limitShare-triggerShare) {
			break
		}
		dropped, excess = append(dropped, units[i]), excess-p.tokens(units[i])
	}
	if dropped == nil {
		return change{}
	}
	what := "dropped the oldest " + phrase.Count(len(dropped), "message") + " without a summary"
	if p.standing(slices.Concat(dropped...)) > 0 {
		what += ", instructions or attachments among them"
	}
	return change{Snip, what, message.Edit{Spans: []message.Span{{Records: recordsOf(dropped...), Text: note}}}, true}
}
