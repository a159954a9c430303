package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/core/agent"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
	"github.com/rein/rein/internal/tool/plan"
)

// This file makes a runner the loop's [agent.Hooks].

// callEvent returns an event about a call, with its input as Claude Code shows it.
func (r *Runner) callEvent(name string, call permission.Call) Event {
	var input map[string]any
	_ = json.Unmarshal(call.Input, &input) // The pool has validated it.
	switch call.Effect.Kind {
	case effect.Read, effect.Write:
		for _, field := range []string{"file_path", "notebook_path"} {
			if _, ok := input[field]; ok {
				input[field] = call.Effect.Path
			}
		}
	case effect.ExitPlan:
		file := r.host.Policy().PlanFile
		input = map[string]any{"plan": plan.Read(file), "planFilePath": file}
	}
	fields := map[string]any{"tool_name": call.Tool, "tool_input": input, "tool_use_id": call.ID}
	if r.OwnerMCP != nil && strings.HasPrefix(call.Tool, "mcp__") {
		server, scope := r.OwnerMCP(call.Tool)
		fields["mcp_server"] = map[string]string{"name": server, "source": scope}
	}
	return Event{Name: name, Target: call.Tool, Fields: fields, call: &call}
}

// rewriting returns an updatedInput, or nil if it is what the hook was shown.
func rewriting(e Event, updated json.RawMessage) json.RawMessage {
	var input map[string]any
	if string(updated) == "null" || json.Unmarshal(updated, &input) == nil && reflect.DeepEqual(input, e.Fields["tool_input"]) {
		return nil
	}
	return updated
}

// BeforeCall fires PreToolUse.
func (r *Runner) BeforeCall(ctx context.Context, call permission.Call) agent.Advice {
	if r.host.Refresh(ctx); !r.Has("PreToolUse") {
		return agent.Advice{}
	}
	e := r.callEvent("PreToolUse", call)
	o := r.Fire(ctx, e)
	advice := agent.Advice{Context: o.Context, Halt: o.Halt, Behavior: o.behavior, Reason: o.why}
	if why := o.Objection(); why != "" {
		advice.Behavior, advice.Reason = permission.Deny, e.label()+" hook error: "+why
	} else {
		advice.Input = rewriting(e, o.Specific["updatedInput"])
	}
	return advice
}

// AfterCall fires PostToolUse or PostToolUseFailure, and the events of what the call has changed.
func (r *Runner) AfterCall(ctx context.Context, call permission.Call, result tool.Result, took time.Duration) agent.Advice {
	r.LookAround(ctx)
	name := "PostToolUse"
	if result.IsError {
		name = "PostToolUseFailure"
	}
	if !r.Has(name) {
		return agent.Advice{}
	}
	e := r.callEvent(name, call)
	switch e.Fields["duration_ms"] = took.Milliseconds(); {
	case result.IsError:
		e.Fields["error"], e.Fields["is_interrupt"] = message.TextOf(result.Content), ctx.Err() != nil
	case result.Details != nil:
		e.Fields["tool_response"] = result.Details
	default:
		e.Fields["tool_response"] = result.Content
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = within(r.life, partingTime)
		defer cancel()
	}
	o := r.Fire(ctx, e)
	advice := agent.Advice{Context: o.Context, Halt: o.Halt}
	if o.Blocked && ctx.Err() == nil {
		advice.Context = lines(o.Context, e.label()+" hook error: "+o.Reason)
	}
	updated := o.Specific["updatedToolOutput"]
	if updated == nil && strings.HasPrefix(call.Tool, "mcp__") {
		updated = o.Specific["updatedMCPToolOutput"]
	}
	if updated != nil && !result.IsError {
		advice.Result = replacement(result, updated)
	}
	return advice
}

// replacement returns the result that a hook's updated output stands for. Any shape
// is taken, since to fall back on the original could show what was to be hidden.
func replacement(original tool.Result, updated json.RawMessage) *tool.Result {
	result := &tool.Result{Details: message.ValidJSON(updated), Diff: original.Diff}
	value := gjson.ParseBytes(updated)
	if inner := cmp.Or(value.Get("content").Raw, value.Get("file.content").Raw); inner != "" && !value.Get("filePath").Exists() {
		value = gjson.Parse(inner)
	}
	text := value.String()
	switch {
	case value.Get("stdout").Exists():
		text = lines(value.Get("stdout").String(), value.Get("stderr").String())
	case value.Get("filenames").IsArray():
		var names []string
		for _, name := range value.Get("filenames").Array() {
			names = append(names, name.String())
		}
		text = lines(names...)
	case value.IsArray() && value.Get("0.type").Exists():
		for _, block := range value.Array() {
			result.Content = append(result.Content, contentBlock(block))
		}
		return result
	}
	result.Content = []message.Block{message.Text(strings.ToValidUTF8(cmp.Or(text, "(no output)"), "\uFFFD"))}
	return result
}

// contentBlock reads text, or an image in the form of MCP or of the Messages API.
func contentBlock(block gjson.Result) message.Block {
	kind := block.Get("type").Str
	mediaType, data := cmp.Or(block.Get("mimeType").Str, block.Get("source.media_type").Str), cmp.Or(block.Get("data").Str, block.Get("source.data").Str)
	switch {
	case kind == "text":
		return message.Text(strings.ToValidUTF8(block.Get("text").Str, "\uFFFD"))
	case kind == "image" && mediaType != "" && data != "":
		return message.Block{Kind: message.KindImage, MediaType: mediaType, Base64: data}
	}
	return message.Text(strings.ToValidUTF8(block.Raw, "\uFFFD"))
}

// AfterBatch fires PostToolBatch.
func (r *Runner) AfterBatch(ctx context.Context, calls, results []message.Block) agent.Advice {
	if !r.Has("PostToolBatch") {
		return agent.Advice{}
	}
	var list []map[string]any
	for i, call := range calls {
		var response any = results[i].Content
		if content := results[i].Content; len(content) == 1 && content[0].Kind == message.KindText {
			response = content[0].Text
		}
		list = append(list, map[string]any{"tool_name": call.Tool, "tool_input": call.Input, "tool_use_id": call.CallID, "tool_response": response})
	}
	o := r.Fire(ctx, Event{Name: "PostToolBatch", Fields: map[string]any{"tool_calls": list}})
	return agent.Advice{Context: o.Context, Halt: o.Objection()}
}

// BeforeStop fires Stop or SubagentStop.
func (r *Runner) BeforeStop(ctx context.Context, answer string, sentBack bool) agent.Advice {
	e := r.stopEvent()
	if r.host.Refresh(ctx); !r.Has(e.Name) {
		return agent.Advice{}
	}
	tasks := []map[string]string{}
	jobs, _, _ := r.host.Jobs.Status()
	for _, j := range jobs {
		tasks = append(tasks, map[string]string{"id": j.ID, "type": j.Kind, "status": "running", "description": j.Description, "command": j.Command})
	}
	crons := []map[string]any{}
	if r.host.Crons != nil {
		crons = r.host.Crons()
	}
	maps.Copy(e.Fields, map[string]any{"stop_hook_active": sentBack, "last_assistant_message": answer, "background_tasks": tasks, "session_crons": crons})
	o := r.Fire(ctx, e)
	if o.Blocked {
		o.Context = lines("Stop hook feedback:\n"+o.Reason, o.Context)
	}
	return agent.Advice{Context: o.Context, Halt: o.Halt}
}
