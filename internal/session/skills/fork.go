package skills

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rein/rein/internal/core/subagent"
	"github.com/rein/rein/internal/extension/skill"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// Forks reports whether a skill is to be an agent's task. An agent that may start none does the work itself.
func (k *Kit) Forks(opened *skill.Opened) bool { return opened.Forks && k.host.Role.MayDelegate() }

// Delegate makes a skill the task of an agent, in which alone its rules and hooks hold.
func (k *Kit) Delegate(ctx context.Context, opened *skill.Opened, arguments string, task subagent.Task) (subagent.Report, error) {
	found, err := k.host.Role.Catalog.Find(cmp.Or(opened.Agent, subagent.General))
	if err != nil {
		return subagent.Report{}, err
	} else if why := k.host.Role.WhyDenied(found.Name); why != "" {
		return subagent.Report{}, fmt.Errorf("it needs the agent %s, and %s", found.Name, why)
	}
	ready, err := k.prepare(ctx, opened, arguments)
	if err != nil {
		return subagent.Report{}, err
	}
	definition := *found
	if err := k.checkModel(opened); err != nil {
		k.noticef(opened, "keeps its agent's model: %v", err)
	} else if opened.Model != "" {
		definition.Model = opened.Model
	}
	task.Description, task.Prompt, task.Effort = "/"+opened.Name+" "+arguments, ready.text, ready.effort
	return k.host.Start(ctx, &definition, task, ready)
}

// forkForModel is the Skill tool's work for a skill that forks.
func (k *Kit) forkForModel(ctx context.Context, opened *skill.Opened, arguments, callID string) (tool.Result, error) {
	report, err := k.Delegate(ctx, opened, arguments, subagent.Task{CallID: callID, Background: opened.Background})
	if err != nil {
		return tool.Result{}, err
	}
	result := report.Result()
	result.Details = map[string]any{"success": !result.IsError, "commandName": opened.Name, "status": "forked", "agentId": report.Started.ID,
		"result": message.TextOf(result.Content), "background": report.Ended == nil}
	return result, nil
}

// TakeUp puts in force the skill that is an agent's task, and returns what its prose mentions.
func (k *Kit) TakeUp(ctx context.Context, ready *Ready) []message.Block {
	k.enforce(ready)
	return k.host.Attach(ctx, ready.prose)
}
