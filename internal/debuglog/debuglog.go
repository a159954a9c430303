// Package debuglog turns a session's events into log records. They say what happened
// and how long it took, and hold no prompt, reply, file content or key.
package debuglog

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
)

// Categories lists the first words of the records' messages.
func Categories() []string {
	return []string{"session", "api", "tools", "permissions", "hooks", "mcp", "context", "jobs", "agents"}
}

// Log writes the records of an event, if it has any.
func Log(log *slog.Logger, e event.Event) {
	switch e := e.(type) {
	case event.TurnStarted:
		log.Debug("session turn started", "model", e.Model, "mode", e.Mode, "dir", e.Dir, "key", e.KeySource, "tools", len(e.Tools), "skills", len(e.Skills), "plugins", len(e.Plugins))
		for _, server := range e.MCPServers {
			log.Debug("mcp server", "name", server.Name, "status", server.Status)
		}
	case event.TurnEnded:
		log.Debug("session turn ended", "stop", e.Stop, "error", e.Err, "calls", e.Calls, "took", e.Duration, "api", e.APIDuration, "usd", e.CostUSD())
	case event.UserMessage:
		log.Debug("session message", "uuid", e.UUID, "injected", e.Injected, "tokens", message.EstimateTokens(e.Blocks))
	case event.Notice:
		log.Debug("session notice", "text", e.Text)
	case event.AgentStarted:
		log.Debug("agents started", "id", e.ID, "type", e.Type, "model", e.Model, "background", e.Background)
	case event.AgentEvent:
		Log(log.With("agent", e.ID), e.Event)
	case event.AgentEnded:
		log.Debug("agents ended", "id", e.ID, "status", e.Status, "error", e.Err, "calls", e.Calls, "took", e.Duration, "usd", e.CostUSD)
	default:
		logRequest(log, e)
		logWork(log, e)
	}
}

func logRequest(log *slog.Logger, e event.Event) {
	switch e := e.(type) {
	case event.ReplyStarted:
		log.Debug("api reply started", "model", e.Model, "id", e.ID, "request", e.RequestID)
	case event.ReplyEnded:
		log.Debug("api reply ended", "stop", e.StopReason, tokens(e.Usage), "usd", e.CostUSD)
	case event.ReplyWithdrawn:
		log.Debug("api reply withdrawn", "reason", e.Reason, tokens(e.Usage))
	case event.Retrying:
		log.Debug("api retry", "attempt", e.Attempt, "delay", e.Delay, "status", e.Status, "error", e.Err)
	case event.SideRequest:
		log.Debug("api side request", "model", e.Model, tokens(e.Usage), "usd", e.CostUSD)
	case event.SetAside:
		log.Debug("context set aside", "kind", e.Kind, "reason", e.Reason)
	case event.Shaped:
		log.Debug("context shaped", "shaper", e.Shaper, "what", e.What, "freed", e.Freed)
	case event.Compacted:
		log.Debug("context compacted", "trigger", e.Trigger(), "before", e.Before, "after", e.After)
	case event.CacheMissed:
		log.Debug("context cache missed", "tokens", e.Tokens, "cause", e.Cause)
	case event.WindowLearned:
		log.Debug("context window learned", "model", e.Model, "tokens", e.Tokens)
	}
}

func logWork(log *slog.Logger, e event.Event) {
	switch e := e.(type) {
	case event.BlockEnded:
		if e.Block.Kind == message.KindCall {
			log.Debug("tools called", "id", e.Block.CallID, "tool", e.Block.Tool)
		}
	case event.CallEnded:
		log.Debug("tools ended", "id", e.Result.CallID, "failed", e.Result.IsError, "tokens", message.EstimateTokens(e.Result.Content))
	case event.Question:
		log.Debug("permissions asked", "id", e.CallID, "tool", e.Tool, "reason", e.Reason)
	case event.CallDecided:
		log.Debug("permissions decided", "id", e.CallID, "tool", e.Tool, "subject", e.Summary, "allowed", e.Allowed, "layer", e.Layer, "reason", e.Reason, "rule", e.Rule, "source", e.Source)
	case event.HookStarted:
		log.Debug("hooks started", "id", e.ID, "hook", e.Name, "async", e.Async)
	case event.HookEnded:
		log.Debug("hooks ended", "id", e.ID, "hook", e.Name, "outcome", e.Outcome, "stderr", e.Stderr[:min(len(e.Stderr), 1000)])
	case event.JobStarted:
		log.Debug("jobs started", "id", e.ID, "kind", e.Kind, "call", e.CallID)
	case event.JobEnded:
		log.Debug("jobs ended", "id", e.ID, "status", e.Status, "output", e.OutputFile)
	}
}

func tokens(u message.Usage) slog.Attr {
	return slog.Group("tokens", "input", u.Input, "cache_read", u.CacheRead, "cache_write", u.CacheWrite, "output", u.Output)
}

// A filter is a handler that passes on only some categories.
type filter struct {
	slog.Handler
	kept []string
}

// Filter returns a handler for a list of categories to keep, such as "hooks,mcp", or to
// leave out, such as "!api". An empty list keeps all. It reports false if a word is no category.
func Filter(next slog.Handler, list string) (slog.Handler, bool) {
	var kept, dropped []string
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		name, isDropped := strings.CutPrefix(strings.TrimSpace(word), "!")
		switch {
		case !slices.Contains(Categories(), name):
			return next, false
		case isDropped:
			dropped = append(dropped, name)
		default:
			kept = append(kept, name)
		}
	}
	if kept == nil {
		kept = Categories()
	}
	return filter{next, slices.DeleteFunc(kept, func(name string) bool { return slices.Contains(dropped, name) })}, true
}

func (f filter) Handle(ctx context.Context, r slog.Record) error {
	if category, _, _ := strings.Cut(r.Message, " "); !slices.Contains(f.kept, category) {
		return nil
	}
	return f.Handler.Handle(ctx, r)
}

func (f filter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return filter{f.Handler.WithAttrs(attrs), f.kept}
}
