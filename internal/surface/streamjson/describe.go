package streamjson

import (
	"fmt"
	"time"

	"github.com/rein/rein"
)

// The answers in this file describe the session.

// commands lists those that a prompt can name.
func (c *Conversation) commands() []object {
	list := []object{}
	for _, command := range c.session.Commands() {
		if !command.ByCaller || command.Name == "clear" {
			list = append(list, object{"name": command.Name, "description": command.Summary, "argumentHint": command.Arguments})
		}
	}
	return list
}

func (c *Conversation) models() []object {
	list := []object{}
	for _, model := range c.session.Models() {
		description := model.Model
		if model.Window > 0 {
			description += fmt.Sprintf(", with a window of %d tokens", model.Window)
		}
		list = append(list, object{"value": model.Name, "resolvedModel": model.Model, "displayName": model.Name, "description": description,
			"supportsEffort": len(model.Efforts) > 0, "supportedEffortLevels": append([]string{}, model.Efforts...), "supportsAdaptiveThinking": model.Thinking == "adaptive"})
	}
	return list
}

func (c *Conversation) status(arguments) (any, error) {
	s := c.session.Status()
	tasks, jobs, agents := []object{}, []object{}, []object{}
	for _, task := range s.Tasks {
		tasks = append(tasks, object{"subject": task.Subject, "status": task.Status})
	}
	for _, job := range s.Jobs {
		jobs = append(jobs, object{"task_id": job.ID, "description": job.Description})
	}
	for _, a := range s.Agents {
		agents = append(agents, object{"task_id": a.ID, "tool_use_id": a.CallID, "type": a.Type, "description": a.Description, "model": a.Model,
			"step": a.Step, "calls": a.Calls, "cost_usd": a.CostUSD, "background": a.Background})
	}
	schedules := []object{}
	for _, e := range s.Schedules {
		schedules = append(schedules, object{"id": e.ID, "prompt": e.Prompt, "when": e.When, "next": e.Next, "durable": e.Durable})
	}
	return object{"model": s.Model, "effort": s.Effort, "mode": s.Mode, "modes": s.Modes, "name": s.Name, "cwd": s.Dir, "sandboxed": s.Sandboxed,
		"context_tokens": s.ContextTokens, "window": s.Window, "cost_usd": s.CostUSD, "budget_usd": s.BudgetUSD, "tasks": tasks, "jobs": jobs, "agents": agents,
		"schedules": schedules, "proactive": s.Proactive, "paused": s.Paused}, nil
}

func (c *Conversation) contextUsage(arguments) (any, error) {
	usage := c.session.ContextUsage()
	categories, files, tools := []object{}, []object{}, []object{}
	add := func(name, kind string, tokens int) {
		categories = append(categories, object{"name": capitalised(name), "kind": kind, "tokens": tokens, "color": ""})
	}
	for _, part := range usage.Parts {
		add(part.Name, "used", part.Tokens)
	}
	add("free space", "free", max(usage.Window-usage.Tokens, 0))
	for _, file := range usage.Files {
		files = append(files, object{"path": file.Path, "type": capitalised(file.Kind), "tokens": file.Tokens})
	}
	for _, server := range c.session.MCPStatus() {
		for _, tool := range server.Tools {
			if !tool.Denied {
				tools = append(tools, object{"name": tool.FullName, "serverName": server.Name, "tokens": tool.Tokens})
			}
		}
	}
	return object{"model": usage.Model, "categories": categories, "totalTokens": usage.Tokens, "maxTokens": usage.Window, "rawMaxTokens": usage.Window,
		"percentage": 100 * usage.Tokens / max(usage.Window, 1), "autoCompactThreshold": usage.Threshold, "isAutoCompactEnabled": usage.AutoCompact,
		"memoryFiles": files, "mcpTools": tools, "agents": []object{}, "gridRows": []object{}, "apiUsage": nil}, nil
}

// totals add up the turns of a session that have ended.
type totals struct {
	began          time.Time
	api            time.Duration
	added, removed int
	byModel        map[string]modelUsage
}

func (t *totals) add(e rein.TurnEnded, result resultMessage) {
	if t.api, t.byModel = t.api+e.APIDuration, result.ModelUsage; e.Receipt == nil {
		return
	}
	for _, file := range e.Receipt.Files {
		t.added, t.removed = t.added+file.Added, t.removed+file.Removed
	}
}

func (c *Conversation) usage(arguments) (any, error) {
	t := c.totals
	session := object{"total_cost_usd": c.session.Status().CostUSD, "model_usage": t.byModel, "total_lines_added": t.added, "total_lines_removed": t.removed,
		"total_api_duration_ms": t.api.Milliseconds(), "total_duration_ms": time.Since(t.began).Milliseconds()}
	return object{"session": session, "subscription_type": nil, "rate_limits_available": false, "rate_limits": nil, "behaviors": nil}, nil
}

func (c *Conversation) cost(arguments) (any, error) {
	status := c.session.Status()
	used := status.Usage
	return object{"text": fmt.Sprintf("$%.4f, for %d tokens of input, %d read from the cache, %d written to it, and %d of output.",
		status.CostUSD, used.Input, used.CacheRead, used.CacheWrite, used.Output)}, nil
}
