// Package models says which model does which of a session's jobs, and connects to it.
package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
)

// CustomKeySource marks a model that the program itself supplies.
const CustomKeySource = "Options.CustomModel"

// Unasked is the name of the model of a session that only lends its tools.
const Unasked = "none"

// A Host is what a [Source] needs of the user's own session. Any goroutine may call its functions.
type Host struct {
	Setup func() *setup.Setup
	// Life ends when the session closes.
	Life context.Context
	// Main returns the model of the conversation. It is nil if the session only lends its tools.
	Main func() *provider.Model
	// BudgetUSD returns the limit on spending, or zero. Under one, a model must have a price.
	BudgetUSD func() float64
	Notice    func(text string)

	// Custom, unless nil, stands in for every model that is named without a provider.
	Custom *provider.Model
	// Local holds the servers of local models, whose start is told to Progress.
	Local    *llama.Servers
	Progress func(line string)
	Betas    []string
}

// A Source connects a session and all its subagents. It is safe for concurrent use.
type Source struct {
	Host

	mu     sync.Mutex
	shared map[string]*provider.Model
}

// A Choice is what the user has asked for as the session opens.
type Choice struct {
	Model     string
	Fallbacks []string
	// Earlier is the model of a resumed conversation.
	Earlier string
	// Agent is the one that the session runs as. Its model counts if the user has named none.
	Agent *subagent.Definition
}

// Choose returns the session's model and then its fallbacks.
func (s *Source) Choose(ctx context.Context, choice Choice) ([]*provider.Model, error) {
	catalogue, err := s.catalogue()
	if err != nil {
		return nil, err
	}
	if catalogue.Earlier = choice.Earlier; strings.Contains(choice.Agent.Model, "/") {
		choice.Model = cmp.Or(choice.Model, choice.Agent.Model)
	}
	chosen, err := s.choose(ctx, catalogue, choice)
	if err != nil {
		return nil, err
	}
	// One of Anthropic's names is followed only in a session that would use Anthropic anyway.
	if own := chosen[0].Name; choice.Agent.Model != "" && choice.Model == "" && setup.IsClaude(own) {
		if chosen[0], err = s.Connect(ctx, setup.Beside(own, choice.Agent.Model)); err != nil {
			return nil, fmt.Errorf("the model of the agent %s: %w", choice.Agent.Name, err)
		}
	}
	for _, text := range catalogue.Notices {
		s.Notice(text)
	}
	return chosen, s.CheckPriced(s.BudgetUSD(), chosen...)
}

// choose gives neither the environment nor the settings a say beside a custom model.
func (s *Source) choose(ctx context.Context, catalogue *setup.Models, choice Choice) (chosen []*provider.Model, err error) {
	if s.Custom == nil {
		return catalogue.Choose(ctx, choice.Model, choice.Fallbacks)
	}
	for _, name := range slices.Concat([]string{choice.Model}, permission.SplitList(choice.Fallbacks...)) {
		model, err := s.connect(ctx, catalogue, name)
		if err != nil {
			return nil, err
		}
		if chosen == nil || model.Name != chosen[0].Name {
			chosen = append(chosen, model)
		}
	}
	return chosen, nil
}

// catalogue returns the means to connect, by the settings in force.
func (s *Source) catalogue() (*setup.Models, error) {
	catalogue, err := s.Setup().Models()
	if err == nil {
		catalogue.Betas, catalogue.Launched, catalogue.Progress = s.Betas, s.Local, s.Progress
	}
	return catalogue, err
}

// Connect returns a model by any of its names, if the budget can be kept with it.
func (s *Source) Connect(ctx context.Context, name string) (*provider.Model, error) {
	catalogue, err := s.catalogue()
	if err != nil {
		return nil, err
	}
	model, err := s.connect(ctx, catalogue, name)
	if err != nil {
		return nil, err
	}
	return model, s.CheckPriced(s.BudgetUSD(), model)
}

func (s *Source) connect(ctx context.Context, catalogue *setup.Models, name string) (_ *provider.Model, err error) {
	if !s.MeansCustom(name) {
		return catalogue.Connect(ctx, name)
	}
	model := *s.Custom
	model.Timeouts, err = provider.TimeoutsFrom(s.Setup().Env)
	return &model, err
}

// MeansCustom reports whether there is a custom model, and a name means it.
func (s *Source) MeansCustom(name string) bool {
	return s.Custom != nil && (name == s.Custom.Name || !strings.Contains(name, "/"))
}

// Shared is like [Source.Connect], but connects once to each, so that agents share its connections.
func (s *Source) Shared(ctx context.Context, name string) (*provider.Model, error) {
	s.mu.Lock()
	model := s.shared[name]
	s.mu.Unlock()
	if model != nil {
		return model, s.CheckPriced(s.BudgetUSD(), model)
	}
	model, err := s.Connect(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shared == nil {
		s.shared = map[string]*provider.Model{}
	}
	s.shared[name], s.shared[model.Name] = model, model
	return model, nil
}

// CheckPriced returns why a budget cannot be kept with some models. Zero is no budget.
func (s *Source) CheckPriced(budgetUSD float64, models ...*provider.Model) error {
	for _, model := range models {
		if model.Price == nil && budgetUSD > 0 {
			place := s.Setup().CatalogueFile()
			if model.KeySource == CustomKeySource {
				place = "CustomModel.Price"
			}
			return fmt.Errorf("--max-budget-usd cannot be kept, since the price of %s is unknown: give it one in %s, or use --max-turns", model.Name, place)
		}
	}
	return nil
}
