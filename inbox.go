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

// Drain is called by the running turn, before each request.
func (in *inbox) Drain() []Event {
	(*Session)(in).catchUp()
	in.window.Store(int64(in.agent.Shaper.Window(in.agent.Models[0])))
	(*Session)(in).tune(func() { in.agent.Limits.BudgetUSD = in.crew.lead.published.budget() })
	var events []Event
	for _, reminder := range in.takeReminders() {
		events = append(events, injected(reminder))
	}
	events = append(events, (*Session)(in).serverNews()...)
	events = append(events, in.jobs.Drain()...)
	if in.prompt != nil {
		events = append(events, UserMessage{UUID: in.promptID, Blocks: in.prompt})
	}
	if in.expansion != nil {
		events = append(events, UserMessage{Blocks: in.expansion, Injected: true})
	}
	in.prompt, in.expansion = nil, nil
	return events
}

func (in *inbox) takeReminders() []Block {
	var style, diagnostics []Block
	s := (*Session)(in)
	if !s.isDelegate() {
		style = s.styleChange()
	}
	if s.isLead() {
		diagnostics = s.languages.Drain()
	}
	reminders := slices.Concat(in.reminders, in.skills.Drain(), style, in.briefing.Drain(), diagnostics, in.hooks.Drain(), s.teamNews())
	if text := in.modeChange(); text != "" {
		reminders = append(reminders, message.Reminder(text))
	}
	if in.reminders = nil; in.record.Writer != nil {
		in.record.Writer.SetMode(string(in.toldMode)) // A resume goes by what the model has heard.
	}
	return reminders
}

func injected(block Block) UserMessage { return UserMessage{Blocks: []Block{block}, Injected: true} }

func (in *inbox) modeChange() string {
	policy, told := in.gate.Policy(), in.toldMode
	switch in.toldMode = policy.Mode; {
	case policy.Mode == told:
	case policy.Mode == permission.Plan:
		return (*Session)(in).planInstructions()
	case told == permission.Plan:
		return "Plan mode is off: you may make changes."
	}
	return ""
}

func (s *Session) planInstructions() string {
	if !s.isLead() {
		return subagent.Planning
	}
	return plan.Instructions(s.gate.Policy().PlanFile, s.gate.HasUser || s.options.PermissionTool != "")
}
