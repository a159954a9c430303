package streamjson

import (
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
)

// agentJob is the kind of job that an agent in the background is. Its own events say all that the job's would.
const agentJob = "local_agent"

// An agent is a subagent at work, whose conversation has a translator of its own.
type agent struct {
	rein.AgentStarted
	*Translator
	began  time.Time
	tokens int
	calls  int
}

func (w *Translator) agentStarted(e rein.AgentStarted) []any {
	if w.agents == nil {
		w.agents = map[string]*agent{}
	}
	a := &agent{AgentStarted: e, Translator: &Translator{SessionID: w.SessionID, Hooks: w.Hooks, Live: w.Live}, began: time.Now()}
	w.agents[e.ID] = a
	started := w.system("task_started", object{"task_id": e.ID, "description": e.Description, "tool_use_id": e.CallID, "task_type": agentJob,
		"subagent_type": e.Type, "prompt": e.Prompt, "is_backgrounded": e.Background})
	prompt := w.chat("user", "", object{"role": message.User, "content": []rein.Block{message.Text(e.Prompt)}})
	return append(started, a.under(prompt)...)
}

// agentEvent shows an agent's calls and their results, and its words only if those were asked for.
func (w *Translator) agentEvent(wrapped rein.AgentEvent) (messages []any) {
	a := w.agents[wrapped.ID]
	if a == nil {
		return nil
	}
	switch e := wrapped.Event.(type) {
	case rein.BlockEnded:
		if e.Block.Kind != message.KindCall && !w.AgentText {
			return nil
		}
	case rein.ReplyEnded:
		a.tokens += e.Usage.Prompt() + e.Usage.Output
	case rein.CallDecided:
		a.calls++
		messages = w.system("task_progress", object{"task_id": a.ID, "tool_use_id": a.CallID, "description": plain.Line(e.Tool+" "+e.Summary, 200),
			"last_tool_name": e.Tool, "usage": taskUsage(a.tokens, a.calls, time.Since(a.began))})
	case rein.ReplyStarted, rein.CallOutput, rein.CallEnded, rein.HookStarted, rein.HookEnded, rein.Retrying:
	default: // It would be taken for news of the main conversation.
		return nil
	}
	messages = append(messages, a.under(a.messages(wrapped.Event)...)...)
	w.denials, a.denials = append(w.denials, a.denials...), nil
	return messages
}

func (w *Translator) agentEnded(e rein.AgentEnded) []any {
	a := w.agents[e.ID]
	if delete(w.agents, e.ID); a == nil {
		return nil
	}
	summary := e.Text
	if e.Err != nil {
		summary = e.Err.Error()
	}
	return w.system("task_notification", object{"task_id": e.ID, "tool_use_id": e.CallID, "status": e.Status, "output_file": a.Transcript, "summary": summary,
		"usage": taskUsage(e.Usage.Prompt()+e.Usage.Output, e.Calls, e.Duration)})
}

// under marks messages as the agent's.
func (a *agent) under(messages ...any) []any {
	parent := a.CallID
	if parent == "" { // A skill or a hook has started it.
		parent = a.ID
	}
	for i, m := range messages {
		switch m := m.(type) {
		case chatMessage:
			m.Parent = &parent
			messages[i] = m
		case object:
			m["agent_id"] = a.ID
		}
	}
	return messages
}

func taskUsage(tokens, calls int, took time.Duration) object {
	return object{"total_tokens": tokens, "tool_uses": calls, "duration_ms": took.Milliseconds()}
}

func agentNames(e rein.TurnStarted) []string {
	names := []string{}
	for _, kind := range e.Agents {
		names = append(names, kind.Name)
	}
	return names
}
