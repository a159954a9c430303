package setup

import (
	"cmp"
	"fmt"

	"github.com/rein/rein/internal/extension/role"
)

// Preflight is for a server, which opens its sessions later. It finds the mistakes in the rules, the mode and the
// values of --model, --agents and --agent that would keep all from opening. It starts nothing, and needs no key.
func (s *Setup) Preflight(model, agents, agent string) error {
	_, rulesErr := s.Permissions()
	_, modeErr := s.Mode()
	return cmp.Or(rulesErr, modeErr, s.preflightModel(model), s.preflightAgent(agents, agent))
}

func (s *Setup) preflightModel(name string) error {
	models, err := s.Models()
	if err != nil || name == "" {
		return err
	}
	v, id, err := models.parse(name)
	if err != nil {
		return err
	}
	return models.checkAvailable(v, id)
}

func (s *Setup) preflightAgent(agents, name string) error {
	given, err := s.GivenAgents(agents)
	if err != nil || name == "" || name == role.None {
		return err
	}
	plugins, _ := s.Plugins() // Each session tells of their problems.
	if _, err := role.Load(s.AgentSources(plugins), given).Find(name); err != nil {
		return fmt.Errorf("--agent: %w", err)
	}
	return nil
}
