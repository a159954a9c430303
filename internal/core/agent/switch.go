package agent

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/rein/rein/internal/provider"
)

// switches holds what the turn is to go on with, until its loop takes it.
type switches struct {
	mu     sync.Mutex
	model  *provider.Model
	effort string
}

// SwitchForTurn changes the model, unless it is nil, and the effort, unless it is
// empty, from the next request to the end of the turn. A running call may use it.
func (a *Agent) SwitchForTurn(model *provider.Model, effort string) {
	s := &a.switches
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model, s.effort = cmp.Or(model, s.model), cmp.Or(effort, s.effort)
}

func (s *switches) take() (model *provider.Model, effort string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	model, effort, s.model, s.effort = s.model, s.effort, nil, ""
	return model, effort
}

// takeStandIn acts only on a change, so that a fallback or a skill's model stays until then.
func (t *turn) takeStandIn(ctx context.Context) {
	if t.StandIn == nil {
		return
	}
	model := t.StandIn(ctx)
	if model == t.standIn {
		return
	}
	if t.standIn, t.models = model, t.Models; model != nil {
		t.models = slices.Concat([]*provider.Model{model}, t.Models)
	}
	t.retries.Reset()
}

// takeSwitch keeps the agent's own models as the fallbacks of the new one.
func (t *turn) takeSwitch() {
	model, effort := t.switches.take()
	if model != nil && model.Name != t.model().Name {
		t.models = slices.Concat([]*provider.Model{model}, t.Models)
	}
	if effort != "" && effort != cmp.Or(t.effort, t.Reasoning.Effort) {
		t.effort = effort
		t.Shaper.PrefixChanged("a skill changed the effort")
	}
}
