package rein

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// forks reports whether a skill is to be an agent's task. An agent that may start none does the work itself.
func (s *Session) forks(opened *skill.Opened) bool { return opened.Forks && s.mayDelegate() }

// forkSkill makes a skill the task of an agent, in which alone its rules and hooks hold.
func (s *Session) forkSkill(ctx context.Context, opened *skill.Opened, arguments string, task subagent.Task) (subagent.Report, error) {
	found, err := s.catalog.find(cmp.Or(opened.Agent, subagent.General))
	if err != nil {
		return subagent.Report{}, err
	} else if why := s.whyTypeIsDenied(found.Name); why != "" {
		return subagent.Report{}, fmt.Errorf("it needs the agent %s, and %s", found.Name, why)
	}
	ready, err := s.prepareSkill(ctx, opened, arguments)
	if err != nil {
		return subagent.Report{}, err
	}
	definition := *found
	if err := s.checkSkillModel(opened); err != nil {
		ready.noticef(s, "keeps its agent's model: %v", err)
	} else if opened.Model != "" {
		definition.Model = opened.Model
	}
	task.Description, task.Prompt, task.Effort = "/"+opened.Name+" "+arguments, ready.text, ready.effort
	m, err := s.newMember(ctx, &definition, task)
	if err != nil {
		return subagent.Report{}, err
	}
	m.skill = ready
	return s.assign(ctx, m, task)
}

// takeUpSkill puts in force the skill that is the agent's task, if one is.
func (s *Session) takeUpSkill(ctx context.Context) {
	if ready := s.assignment.skill; ready != nil && !s.assignment.resumed {
		ready.enforce(s)
		s.reminders = append(s.reminders, s.briefing.Attach(ctx, ready.prose)...)
	}
}

// forkForModel is the Skill tool's work for a skill that forks.
func (s *Session) forkForModel(ctx context.Context, opened *skill.Opened, arguments, callID string) (tool.Result, error) {
	report, err := s.forkSkill(ctx, opened, arguments, subagent.Task{CallID: callID, Background: opened.Background})
	if err != nil {
		return tool.Result{}, err
	}
	result := report.Result()
	result.Details = map[string]any{"success": !result.IsError, "commandName": opened.Name, "status": "forked", "agentId": report.Started.ID,
		"result": message.TextOf(result.Content), "background": report.Ended == nil}
	return result, nil
}

// forkForUser carries out a typed command that forks. The report is the turn's
// answer, and the model reads it with the next prompt.
func (c *commandCall) forkForUser(opened *skill.Opened) error {
	before := c.Status()
	// No call asks for it, but programs tell an agent's messages from the conversation's by such an id.
	task := subagent.Task{CallID: "command_" + rand.Text(), Background: opened.Background && c.options.AskUser}
	report, err := c.forkSkill(c.ctx, opened, c.arguments, task)
	if err != nil {
		return err
	}
	c.agent.Say(UserMessage{Injected: true, Blocks: append([]Block{message.Reminder("That command was given to an agent, so do not carry it out yourself.")}, report.Result().Content...)}, c.emit)
	c.ended = &TurnEnded{Stop: event.Completed, Local: true, Text: "The agent " + report.Started.Name + " is at work in the background.", Spend: c.agent.Ledger.Spend()}
	if e := report.Ended; e != nil {
		c.ended.Text, c.ended.Usage, c.ended.Duration = e.Text, e.Usage, e.Duration
		for _, note := range report.Notes {
			c.ended.Text += "\n\n" + note
		}
		c.ended.Receipt = c.changes.Receipt(e.Usage, c.agent.Ledger.CostUSD()-before.CostUSD)
		if e.Err != nil {
			c.ended.Stop, c.ended.Err = event.CommandFailed, errors.New(report.Summary())
		}
	}
	return nil
}
