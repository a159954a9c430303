package streamjson

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/version"
)

// A request is a control request of the host's.
type request struct{ id, body json.RawMessage }

// arguments are the fields of every request but initialize.
type arguments struct {
	Subtype          string                     `json:"subtype"`
	CancelQueued     bool                       `json:"cancel_queued"`
	MessageUUID      string                     `json:"message_uuid"`
	Mode             string                     `json:"mode"`
	Model            string                     `json:"model"`
	ThinkingTokens   *int                       `json:"max_thinking_tokens"`
	Settings         map[string]json.RawMessage `json:"settings"`
	Title            string                     `json:"title"`
	PromptID         string                     `json:"user_message_id"`
	DryRun           bool                       `json:"dry_run"`
	Redo             bool                       `json:"redo"`
	KeepFiles        bool                       `json:"keep_files"`
	KeepConversation bool                       `json:"keep_conversation"`
	Force            bool                       `json:"force"`
	TaskID           string                     `json:"task_id"`
	CallID           string                     `json:"tool_use_id"`
	Server           string                     `json:"serverName"`
	Enabled          *bool                      `json:"enabled"`
	Servers          map[string]json.RawMessage `json:"servers"`
	HostServer       string                     `json:"server_name"`
	Message          json.RawMessage            `json:"message"`
	Path             string                     `json:"path"`
	MaxBytes         int64                      `json:"max_bytes"`
	Offset           int64                      `json:"offset"`
	Encoding         string                     `json:"encoding"`
	Modified         *float64                   `json:"mtime"`
	URI              string                     `json:"uri"`
	Tool             string                     `json:"tool"`
	Input            json.RawMessage            `json:"arguments"`
	// whole is the request, for fields whose very presence counts.
	whole gjson.Result
}

// A handler answers a request, on the conversation's goroutine. Its answer may be
// nil, or a [slow] that finds the answer out.
type handler func(*Conversation, arguments) (answer any, err error)

// A slow does the part of a request that may wait. It must not touch the conversation,
// except in then, which it may return.
type slow func() (answer any, then func(), err error)

// A codedError has a code that hosts know.
type codedError struct {
	error
	code string
}

func handlers() map[string]handler {
	type c = Conversation
	return map[string]handler{
		"interrupt": (*c).interrupt, "cancel_async_message": (*c).cancelPrompt,
		"set_permission_mode": (*c).setMode, "set_model": (*c).setModel, "set_max_thinking_tokens": (*c).setThinking,
		"apply_flag_settings": (*c).applySettings, "rename_session": (*c).rename, "rewind_files": (*c).rewindFiles,
		"rewind": (*c).rewind, "proceed": (*c).proceed, "get_status": (*c).status,
		"stop_task": (*c).stopTask, "background_tasks": (*c).backgroundTasks, "get_task_output": (*c).taskOutput,
		"mcp_status": (*c).serverStatus, "mcp_reconnect": (*c).reconnectServer, "mcp_toggle": (*c).toggleServer,
		"mcp_set_servers": (*c).setServers, "mcp_message": (*c).serverMessage, "mcp_read_resource": (*c).readResource, "mcp_call": (*c).callTool,
		"get_context_usage": (*c).contextUsage, "get_session_cost": (*c).cost, "get_usage": (*c).usage, "reload_skills": (*c).reloadSkills,
		"read_file": (*c).readFile, "seed_read_state": (*c).seedRead, "get_settings": (*c).settings, "list_permission_rules": (*c).rules,
		// Nothing is held back from a host that does not watch.
		"set_has_subscribers": func(*c, arguments) (any, error) { return nil, nil },
		"list_models":         func(c *c, _ arguments) (any, error) { return object{"models": c.models()}, nil },
		"reload_output_styles": func(c *c, _ arguments) (any, error) {
			return object{"available_output_styles": c.session.OutputStyles()}, nil
		},
		"get_binary_version": func(*c, arguments) (any, error) { return object{"version": version.String()}, nil },
	}
}

// serve gives a request its one response.
func (c *Conversation) serve(r request) {
	subtype := gjson.GetBytes(r.body, "subtype").Str
	handle, isKnown := handlers()[subtype]
	args := arguments{whole: gjson.ParseBytes(r.body)}
	switch {
	case subtype == "initialize":
		c.initialize(r)
	case !isKnown:
		c.reply(r, nil, codedError{fmt.Errorf("rein does not support the control request %.80q", subtype), "unsupported_request"})
	case c.session == nil && !c.open():
		c.reply(r, nil, context.Cause(c.life))
	default:
		if err := decode(r.body, &args); err != nil {
			c.reply(r, nil, fmt.Errorf("%s: %w", subtype, err))
			return
		}
		answer, err := handle(c, args)
		if work, isSlow := answer.(slow); isSlow {
			c.serveSlowly(r, work)
			return
		}
		c.reply(r, answer, err)
		c.tellMode()
	}
}

func (c *Conversation) serveSlowly(r request, work slow) {
	c.chore(func() func() {
		answer, then, err := work()
		return func() {
			if then != nil {
				then()
			}
			c.reply(r, answer, err)
		}
	})
}

func (c *Conversation) reply(r request, answer any, err error) {
	if err == nil {
		if answer == nil {
			answer = object{}
		}
		c.respond(r, object{"subtype": "success", "response": answer})
		return
	}
	failure := object{"subtype": "error", "error": capitalised(err.Error())}
	if coded, ok := errors.AsType[codedError](err); ok {
		failure["error_code"] = coded.code
	}
	c.respond(r, failure)
}

func (c *Conversation) respond(r request, response object) {
	response["request_id"] = r.id
	c.send(object{"type": "control_response", "response": response})
}

func (c *Conversation) interrupt(args arguments) (any, error) {
	answer := object{}
	if args.CancelQueued {
		answer["cancelled"] = idsOf(c.cancelPrompts(every))
	}
	c.cancelTurn()
	c.mustProceed, answer["still_queued"] = false, c.queue.ids()
	return answer, nil
}

func (c *Conversation) proceed(arguments) (any, error) {
	if c.inTurn() {
		return nil, errors.New("a turn is running already")
	}
	c.mustProceed = true
	return nil, nil
}

func (c *Conversation) cancelPrompt(args arguments) (any, error) {
	cancelled := c.cancelPrompts(func(p *prompt) bool { return p.id != "" && p.id == args.MessageUUID })
	return object{"cancelled": cancelled != nil}, nil
}

func (c *Conversation) cancelPrompts(match func(*prompt) bool) []*prompt {
	cancelled := c.queue.remove(match)
	for _, p := range cancelled {
		c.tellOf(p, "cancelled")
		delete(c.records, p.id) // It may be sent again.
	}
	return cancelled
}

func (c *Conversation) setMode(args arguments) (any, error) {
	err := c.session.SetMode(args.Mode)
	if errors.Is(err, permission.ErrBypassNotLaunched) {
		err = codedError{err, "bypass_not_launched"}
	}
	return object{"mode": c.session.Status().Mode}, err
}

func (c *Conversation) setModel(args arguments) (any, error) {
	if args.Model == "default" {
		args.Model = ""
	}
	if err := c.session.SetModel(c.life, args.Model); err != nil {
		return nil, err
	}
	model := c.session.Status().Model
	c.replay("", "<local-command-stdout>The model is "+model+".</local-command-stdout>")
	return object{"model": model}, nil
}

func (c *Conversation) setThinking(args arguments) (any, error) {
	if args.whole.Get("thinking_display").Exists() {
		c.warn("thinking_display has no effect while rein runs: pass --thinking-display.")
	}
	if !args.whole.Get("max_thinking_tokens").Exists() { // Only null resets it.
		return nil, nil
	}
	err := c.session.SetThinking(args.ThinkingTokens)
	if err == nil {
		c.changes.thinking = args.ThinkingTokens
	}
	return nil, err
}

func (c *Conversation) rename(args arguments) (any, error) {
	return nil, c.session.Rename(clipped(args.Title))
}

func (c *Conversation) reloadSkills(arguments) (any, error) {
	names := c.session.ReloadSkills()
	return object{"skills": slices.DeleteFunc(c.commands(), func(command object) bool { return !slices.Contains(names, command["name"].(string)) })}, nil
}
