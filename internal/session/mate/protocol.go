// Package mate runs a teammate in a process of its own. Such a teammate has two sessions.
// The one in that process, with a [Worker], runs the loop and the tools. The one in the
// lead's, with a [Process], is an ordinary subagent's but asks no model: it judges the
// other's calls, runs its hooks, books its cost and writes its transcript.
//
// Its calls end at the same gate as a remote agent's, by another way. A teammate shares the
// machine and the keys, so its own loop asks the model and refers only hooks and decisions.
// A worker is trusted with neither, so [agent.Proxy] does all that for it.
package mate

import (
	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
)

// Orders are what the process is to open.
type Orders struct {
	Flags                  setup.Flags
	Team, Name, Type       string
	SessionID, AgentID     string
	Dir, OutputDir, Prompt string
	Models, Betas          []string
	Reasoning              provider.Reasoning
	Limits                 agent.Limits
	MaxWindow              int
	System, Skills         []string
	NoCommands             bool
	// Selected is as the option Tools. Of those, it keeps only the Tools that the agent has.
	Selected, Tools []string
	// Admitted and Forbidden choose among the tools of its MCP servers, as a definition's lists do.
	Admitted, Forbidden []string
	NoInstructions      bool
}

// An update is what the process learns before each of its requests.
type update struct {
	Messages  []message.Block
	Tally     agent.Tally
	BudgetUSD float64
	Exports   environ.Env
}

// A ruling is the answer to a call. The rules and folders that come with it bind
// what the call then finds or touches: a search's results, and the sandbox.
type ruling struct {
	permission.Judgement
	Deny, Ask, Added []string
}

// A located value comes with the folder of the teammate's shell.
type located[T any] struct {
	Dir   string
	Value T
}

// A watch is a call whose changes are to be checkpointed, before it runs and after.
type watch struct {
	CallID   string
	Effect   effect.Effect
	IsError  bool
	ExitedAs *int
}

// ExitCode is for the receipt.
func (w watch) ExitCode() *int { return w.ExitedAs }

// An ending is the last of a process's turns.
type ending struct {
	Stop      event.Stop
	Text, Err string
}

func ruleTexts(rules []permission.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.Text)
	}
	return texts
}
