package rein

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// mainModel returns the model of the main conversation. Any goroutine may call it.
func (s *Session) mainModel() *provider.Model {
	lead := s.crew.lead
	lead.published.mu.Lock()
	defer lead.published.mu.Unlock()
	if len(lead.published.models) == 0 { // The session is opening, or only lends its tools.
		return lead.agent.Models[0]
	}
	return lead.published.models[0]
}

// chooseSmallModel returns the model for small jobs. It follows the main one to another provider.
func (s *Session) chooseSmallModel() (*provider.Model, error) {
	main := s.mainModel()
	if name := s.setup.Load().SmallModel(main.Name); name != "" {
		return s.crew.model(s.open, name)
	}
	return main, nil
}

// hookModel returns the model that a hook asks. One that was written for Claude
// gets the small model, if the user has no way to Claude.
func (s *Session) hookModel(ctx context.Context, name string) (*provider.Model, error) {
	if name == "" {
		return s.smallModel()
	}
	beside := setup.Beside(s.mainModel().Name, name)
	model, err := s.crew.model(ctx, cmp.Or(beside, name))
	if beside == "" && errors.Is(err, setup.ErrNoKey) {
		return s.smallModel()
	}
	return model, err
}

// planner returns the agent's StandIn: the model for plan mode, while that lasts.
func (s *Session) planner() func(context.Context) *provider.Model {
	var told string
	tellOnce := func(text string) {
		if text != told {
			told = text
			s.notice(text)
		}
	}
	return func(ctx context.Context) *provider.Model {
		own := s.agent.Models[0]
		name := cmp.Or(s.setup.Load().Settings.Text(settings.PlanModel), own.PlansWith)
		if name == "" || s.gate.Policy().Mode != permission.Plan {
			told = ""
			return nil
		}
		model, err := s.crew.model(ctx, name)
		switch {
		case err != nil:
			tellOnce(fmt.Sprintf("%s makes the plan, since %.80s cannot be used: %v.", own.Name, name, err))
			return nil
		case model.Name == own.Name:
			return nil
		}
		tellOnce(fmt.Sprintf("%s makes the plan; %s goes on after it.", model.Name, own.Name))
		return model
	}
}
