package hook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein/internal/core/briefing"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/provider"
)

// This file holds the events of the session as a whole.

// Start fires SessionStart. The outcome's context is left for the model's next request.
func (r *Runner) Start(ctx context.Context, source, model, title string) Outcome {
	fields := map[string]any{"source": source, "model": model}
	if title != "" {
		fields["session_title"] = title
	}
	o := r.Fire(ctx, Event{Name: "SessionStart", Target: source, Fields: fields})
	r.Tell(o.Context)
	if text := o.Text("initialUserMessage"); text != "" {
		r.wake("A SessionStart hook opens the session with this request:\n" + text)
	}
	return o
}

// End fires SessionEnd. Its hooks share a short time with the events that
// [Runner.Notify] has yet to finish.
func (r *Runner) End(reason string) {
	r.mu.Lock()
	handlers, idle := r.active["SessionEnd"], r.idle
	r.mu.Unlock()
	if handlers == nil && idle == nil {
		return
	}
	limit := partingTime
	for _, h := range handlers {
		if h.origin.Plugin == nil {
			limit = max(limit, min(seconds(h.Seconds), maxPartingTime))
		}
	}
	if chosen, err := r.host.Env().Millis("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS", limit); err != nil {
		r.host.Notice(err.Error() + ".")
	} else {
		limit = chosen
	}
	ctx, cancel := within(r.life, limit)
	defer cancel()
	grace := time.After(partingTime)
	r.Fire(ctx, Event{Name: "SessionEnd", Target: reason, Fields: map[string]any{"reason": reason}})
	if idle != nil {
		select {
		case <-idle:
		case <-grace:
		}
	}
}

// TurnEnded fires StopFailure, if it is the model's API that ended the turn.
func (r *Runner) TurnEnded(ctx context.Context, ended event.TurnEnded) {
	name := string(provider.Invalid)
	switch failure, fromAPI := errors.AsType[*provider.Error](ended.Err); {
	case ended.Stop == event.OutputLimit:
		name = "max_output_tokens"
	case ended.Stop != event.APIError && ended.Stop != event.PromptTooLong:
		return
	case fromAPI:
		name = failure.Class.Public()
	}
	r.Fire(ctx, Event{Name: "StopFailure", Target: name, Fields: map[string]any{
		"error": name, "error_details": ended.Err.Error(), "last_assistant_message": ended.Text}})
}

// BeforeCompaction fires PreCompact, and returns the user's focus with what the hooks add to it.
func (r *Runner) BeforeCompaction(ctx context.Context, trigger, focus string) (string, error) {
	fields := map[string]any{"trigger": trigger, "custom_instructions": nil}
	if focus != "" {
		fields["custom_instructions"] = focus
	}
	o := r.Fire(ctx, Event{Name: "PreCompact", Target: trigger, Fields: fields})
	if why := o.Objection(); why != "" {
		return "", fmt.Errorf("a PreCompact hook objects: %s", why)
	}
	return lines(focus, o.Context), nil
}

// InstructionsLoaded tells the hooks of that name, without waiting for them.
func (r *Runner) InstructionsLoaded(load briefing.Load) {
	owner := string(load.Owner)
	fields := map[string]any{"file_path": load.Path, "memory_type": strings.ToUpper(owner[:1]) + owner[1:], "load_reason": load.Reason}
	if load.Globs != nil {
		fields["globs"] = load.Globs
	}
	if load.Trigger != "" {
		fields["trigger_file_path"] = load.Trigger
	}
	if load.Parent != "" {
		fields["parent_file_path"] = load.Parent
	}
	r.notify(Event{Name: "InstructionsLoaded", Target: load.Reason, Fields: fields})
}

// LookAround fires CwdChanged and FileChanged for what a command has just done,
// so that the next command has the variables that their hooks export.
func (r *Runner) LookAround(ctx context.Context) {
	if ctx.Err() != nil || r.parent != nil {
		return // The next look finds the same.
	}
	r.mu.Lock()
	old, now := r.dir, r.host.Dir()
	r.dir = now
	r.mu.Unlock()
	if r.scan(ctx); old != now {
		r.exports.leaveFolder()
		r.Fire(ctx, Event{Name: "CwdChanged", Fields: map[string]any{"old_cwd": old, "new_cwd": now}})
		r.rewatch()
	}
}
