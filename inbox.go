package rein

import (
	"slices"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool/plan"
)

// An inbox is a session as its loop sees it: all that the model has yet to be
// told. The system prompt is frozen, so whatever changes is appended here.
type inbox Session

// unsent is what waits for the model's next request, in the order in which it goes.
type unsent struct {
	reminders, prompt []Block
	// promptID is the caller's own for the prompt, or "".
	promptID string
	// expansion is what the prompt stands for, if it is an added command.
	expansion []Block
}

// Drain is called by the running turn, before each request.
func (in *inbox) Drain() []Event {
	s := (*Session)(in)
	s.catchUp()
	s.window.Store(int64(s.agent.Shaper.Window(s.agent.Models[0])))
	s.tune(func() { s.agent.Limits.BudgetUSD = s.lead.published.budget() })
	var events []Event
	for _, reminder := range s.takeReminders() {
		events = append(events, injected(reminder))
	}
	events = append(events, s.serverNews()...)
	events = append(events, s.jobs.Drain()...)
	if s.unsent.prompt != nil {
		events = append(events, UserMessage{UUID: s.unsent.promptID, Blocks: s.unsent.prompt})
	}
	if s.unsent.expansion != nil {
		events = append(events, UserMessage{Blocks: s.unsent.expansion, Injected: true})
	}
	s.unsent.prompt, s.unsent.expansion = nil, nil
	return events
}

// remind adds to what goes before the model's next request. It is called with the turn held.
func (s *Session) remind(blocks ...Block) { s.unsent.reminders = append(s.unsent.reminders, blocks...) }

// sayReminders puts all that waits into the conversation, ahead of a message that no request follows at once.
func (s *Session) sayReminders(emit func(Event), more ...Block) {
	for _, reminder := range append(s.takeReminders(), more...) {
		s.agent.Say(injected(reminder), emit)
	}
}

func (s *Session) takeReminders() []Block {
	var style, diagnostics, fromLead []Block
	if !s.isDelegate() {
		style = s.skills.Style.Change()
	}
	if s.isLead() {
		diagnostics = s.languages.Drain()
	}
	if s.worker != nil {
		fromLead = s.worker.Follow()
	}
	reminders := slices.Concat(s.unsent.reminders, s.skills.Drain(), style, s.briefing.Drain(), diagnostics, s.hooks.Drain(), fromLead, s.team.Drain(), s.modeChange())
	if s.unsent.reminders = nil; s.record.Writer != nil {
		s.record.Writer.SetMode(string(s.toldMode)) // A resume goes by what the model has heard.
	}
	return reminders
}

func (s *Session) modeChange() []Block {
	policy, told := s.gate.Policy(), s.toldMode
	switch s.toldMode = policy.Mode; {
	case policy.Mode == told:
	case policy.Mode == permission.Plan:
		return []Block{message.Reminder(s.planInstructions())}
	case told == permission.Plan:
		return []Block{message.Reminder("Plan mode is off: you may make changes.")}
	}
	return nil
}

func injected(block Block) UserMessage { return UserMessage{Blocks: []Block{block}, Injected: true} }

func (s *Session) planInstructions() string {
	if !s.isLead() {
		return subagent.Planning
	}
	return plan.Instructions(s.gate.Policy().PlanFile, s.gate.HasUser || s.options.PermissionTool != "")
}
