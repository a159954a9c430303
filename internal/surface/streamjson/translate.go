package streamjson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/version"
)

// A Translator turns the events of one session, in order, into messages.
type Translator struct {
	SessionID string
	// Partial adds the model's stream events, and Hooks the start and end of every
	// hook, not only of those that open the session.
	Partial, Hooks bool
	// AgentText adds the text and thinking of subagents to their calls.
	AgentText bool
	// Live adds what a person wants to see: the diff of each edit, and the output of a command that still runs.
	Live bool

	// capabilities are the names by which hosts look for some features of the control protocol.
	capabilities []string

	reply     transcript.Reply
	requestID string
	// shown are the uuids of the reply's blocks so far.
	shown   []string
	denials []denial
	agents  map[string]*agent
	// tasks are the jobs that still run.
	tasks []object
}

type object = map[string]any

// envelope starts every message.
type envelope struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	UUID      string `json:"uuid"`
	SessionID string `json:"session_id"`
}

type chatMessage struct {
	envelope
	Message any `json:"message"`
	// Parent is null outside a subagent.
	Parent        *string `json:"parent_tool_use_id"`
	Timestamp     string  `json:"timestamp"`
	RequestID     string  `json:"request_id,omitempty"`
	ToolUseResult any     `json:"tool_use_result,omitempty"`
	Diff          string  `json:"diff,omitempty"`
	IsSynthetic   bool    `json:"isSynthetic,omitempty"`
	IsReplay      bool    `json:"isReplay,omitempty"`
	Error         string  `json:"error,omitempty"`
}

type denial struct {
	Tool   string          `json:"tool_name"`
	CallID string          `json:"tool_use_id"`
	Input  json.RawMessage `json:"tool_input"`
	// The rest is rein's own.
	Reason string   `json:"reason"`
	Rule   string   `json:"rule,omitempty"`
	Source string   `json:"source,omitempty"`
	Remedy []string `json:"allow_with,omitempty"`
}

// Translate returns the messages for an event, each of which [Encode] can write.
func (w *Translator) Translate(e rein.Event) []any {
	before, after := w.streamEvents(e)
	return slices.Concat(before, w.taskChanges(e), w.messages(e), after)
}

// listedTools gives the Agent tool the older name that programs look for in init.
func listedTools(names []string) []string {
	names = slices.Clone(names)
	if i := slices.Index(names, "Agent"); i >= 0 {
		names[i] = "Task"
	}
	return names
}

func (w *Translator) messages(e rein.Event) []any {
	switch e := e.(type) {
	case rein.TurnStarted:
		none := []string{}
		return w.system("init", object{"cwd": e.Dir, "model": e.Model, "permissionMode": e.Mode, "tools": listedTools(e.Tools), "apiKeySource": e.KeySource,
			"mcp_servers": append([]rein.MCPServer{}, e.MCPServers...), "slash_commands": append(none, e.Commands...),
			"skills": append(none, e.Skills...), "agents": agentNames(e), "plugins": plugins(e), "output_style": e.OutputStyle,
			"claude_code_version": version.String(), "capabilities": append(none, w.capabilities...)})
	case rein.UserMessage:
		// Programs expect the model's reply first, not what rein told the model.
		if e.Injected && !slices.ContainsFunc(e.Blocks, message.IsReminder) {
			m := w.chat("user", e.UUID, object{"role": message.User, "content": e.Blocks})
			m.IsSynthetic = true
			return []any{m}
		}
	case rein.ReplyStarted:
		w.reply, w.requestID, w.shown = transcript.NewReply(e.ID, e.Model, e.Usage), e.RequestID, []string{}
	case rein.BlockEnded:
		reply := w.reply
		reply.Content, w.shown = []rein.Block{e.Block}, append(w.shown, e.UUID)
		m := w.chat("assistant", e.UUID, reply)
		m.RequestID = w.requestID
		return []any{m}
	case rein.ReplyWithdrawn:
		return w.system("reply_withdrawn", object{"message_id": w.reply.ID, "uuids": w.shown, "reason": e.Reason})
	case rein.CallDecided:
		if !e.Allowed {
			w.denials = append(w.denials, denial{e.Tool, e.CallID, e.Input, e.Reason, e.Rule, e.Source, e.Remedy})
			return w.system("permission_denied", object{"tool_name": e.Tool, "tool_use_id": e.CallID, "message": e.Reason})
		}
	case rein.CallEnded:
		m := w.chat("user", e.UUID, object{"role": message.User, "content": []rein.Block{e.Result}})
		if m.ToolUseResult = e.Details; w.Live {
			m.Diff = e.Diff
		}
		return []any{m}
	case rein.CallOutput:
		if w.Live {
			return w.system("call_output", object{"tool_use_id": e.CallID, "tail": e.Tail})
		}
	case rein.HookStarted:
		return w.hook("hook_started", e.Event, object{"hook_id": e.ID, "hook_name": e.Name})
	case rein.HookEnded:
		return w.hook("hook_response", e.Event, hookResponse(e))
	case rein.Retrying:
		return w.system("api_retry", object{"attempt": e.Attempt, "max_retries": e.MaxAttempts, "retry_delay_ms": e.Delay.Milliseconds(),
			"error_status": orNull(e.Status), "error": e.Class, "message": e.Err.Error()})
	case rein.SetAside, rein.Notice:
		return w.system("notice", object{"message": NoticeText(e)})
	case rein.Shaped:
		return w.system("context_shaped", object{"shaper": e.Shaper, "message": e.What, "freed_tokens": e.Freed})
	case rein.Compacting:
		return w.system("status", object{"status": "compacting"})
	case rein.Compacted:
		summary := w.chat("user", e.SummaryUUID, object{"role": message.User, "content": e.Text})
		summary.IsSynthetic = true
		boundary := w.system("compact_boundary", object{"compact_metadata": object{"trigger": e.Trigger(), "pre_tokens": e.Before, "post_tokens": e.After}})
		boundary[0].(object)["uuid"] = e.BoundaryUUID
		return slices.Concat(w.system("status", object{"status": nil, "compact_result": "success"}), boundary, []any{summary})
	case rein.WindowLearned:
		return w.system("window_learned", object{"model": e.Model, "tokens": e.Tokens})
	case rein.CacheMissed:
		return w.system("cache_miss", object{"tokens": e.Tokens, "cause": e.Cause})
	case rein.AgentStarted:
		return w.agentStarted(e)
	case rein.AgentEvent:
		return w.agentEvent(e)
	case rein.AgentEnded:
		return w.agentEnded(e)
	case rein.JobStarted:
		if e.Kind == agentJob {
			break
		}
		return w.system("task_started", object{"task_id": e.ID, "description": e.Description, "tool_use_id": e.CallID, "task_type": e.Kind, "is_backgrounded": true})
	case rein.JobEnded:
		if e.Kind == agentJob {
			break
		}
		return w.system("task_notification", object{"task_id": e.ID, "status": e.Status, "output_file": e.OutputFile, "summary": e.Summary, "tool_use_id": e.CallID})
	case rein.TurnEnded:
		defer func() { w.denials = nil }() // Those of agents in the background may come before the next turn.
		return w.result(e)
	}
	return nil
}

// streamEvents returns the Messages API's own events, which go before and
// after the messages for e. They are rebuilt, so every provider gives the same.
func (w *Translator) streamEvents(e rein.Event) (before, after []any) {
	if !w.Partial {
		return nil, nil
	}
	index := len(w.shown)
	event := func(kind string, fields object) any {
		fields["type"] = kind
		return object{"type": "stream_event", "event": fields, "uuid": uuid.NewString(), "session_id": w.SessionID, "parent_tool_use_id": nil}
	}
	delta := func(kind, field, text string) any {
		return event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}})
	}
	switch e := e.(type) {
	case rein.ReplyStarted:
		before = append(w.system("status", object{"status": "requesting"}), event("message_start", object{"message": transcript.NewReply(e.ID, e.Model, e.Usage)}))
	case rein.BlockStarted:
		before = []any{event("content_block_start", object{"index": index, "content_block": e.Block})}
	case rein.Delta:
		switch e.Kind {
		case message.KindText:
			before = []any{delta("text_delta", "text", e.Text)}
		case message.KindThinking:
			before = []any{delta("thinking_delta", "thinking", e.Text)}
		default:
			before = []any{delta("input_json_delta", "partial_json", e.Text)}
		}
	case rein.BlockEnded:
		if e.Block.Kind == message.KindThinking {
			before = []any{delta("signature_delta", "signature", e.Block.Signature)}
		}
		after = []any{event("content_block_stop", object{"index": index})}
	case rein.ReplyEnded:
		after = []any{event("message_delta", object{"delta": object{"stop_reason": orNull(e.StopReason), "stop_sequence": nil}, "usage": e.Usage}),
			event("message_stop", object{})}
	}
	return before, after
}

func (w *Translator) envelope(kind, subtype, id string) envelope {
	return envelope{kind, subtype, cmp.Or(id, uuid.NewString()), w.SessionID}
}

func (w *Translator) chat(kind, id string, m any) chatMessage {
	return chatMessage{envelope: w.envelope(kind, "", id), Message: m, Timestamp: transcript.Timestamp(time.Now())}
}

func (w *Translator) system(subtype string, fields object) []any {
	fields["type"], fields["subtype"], fields["uuid"], fields["session_id"] = "system", subtype, uuid.NewString(), w.SessionID
	return []any{fields}
}

func (w *Translator) hook(subtype, event string, fields object) []any {
	if !w.Hooks && event != "SessionStart" && event != "Setup" {
		return nil
	}
	fields["hook_event"] = event
	return w.system(subtype, fields)
}

func hookResponse(e rein.HookEnded) object {
	fields := object{"hook_id": e.ID, "hook_name": e.Name, "output": e.Stdout + e.Stderr, "stdout": e.Stdout, "stderr": e.Stderr, "outcome": e.Outcome}
	if e.ExitCode != nil {
		fields["exit_code"] = *e.ExitCode
	}
	if e.Outcome == "broken" || e.Outcome == "blocked" && e.ExitCode != nil && *e.ExitCode != 0 {
		fields["outcome"] = "error"
	} else if e.Outcome == "blocked" {
		fields["outcome"] = "success"
	}
	return fields
}

func orNull[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

func plugins(e rein.TurnStarted) []object {
	list := []object{}
	for _, p := range e.Plugins {
		list = append(list, object{"name": p.Name, "path": p.Path, "source": p.ID, "version": p.Version})
	}
	return list
}

// NoticeText words a [rein.Notice] or a [rein.SetAside].
func NoticeText(e rein.Event) string {
	if aside, ok := e.(rein.SetAside); ok {
		return fmt.Sprintf("The provider refused the request (%s), so every %s block so far is set aside, and the request is sent again.", aside.Reason, aside.Kind)
	}
	return e.(rein.Notice).Text
}
