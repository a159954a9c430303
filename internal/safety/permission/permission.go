// Package permission decides whether a tool call may run. A [Policy] is the
// pure part: rules and a mode. A [Gate] puts it together with those who can
// answer its questions.
package permission

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/effect"
)

// A Call is a valid tool call that wants to run.
type Call struct {
	ID, Tool string
	Input    json.RawMessage
	Summary  string
	Effect   effect.Effect
	// Hook is the answer of the hooks that saw the call first, if they gave one,
	// and HookReason what they said with it.
	Hook       Behavior
	HookReason string
	// Rewrite, which may be nil, returns the call that another input would make.
	Rewrite func(json.RawMessage) (Call, error) `json:"-"`
	// Diff, which may be nil, and Choices go into a question. No rule looks at them.
	Diff    func(context.Context) string `json:"-"`
	Choices []event.Choice
}

// askTool is the tool with which the model asks the user. Nobody else can answer it.
const askTool = "AskUserQuestion"

// Behavior is an answer to a call.
type Behavior string

// The answers, from the strictest down.
const (
	Deny  Behavior = "deny"
	Ask   Behavior = "ask"
	Allow Behavior = "allow"
)

// Mode says what becomes of the calls that no rule decides.
type Mode string

// The modes. Bubble is for subagents, whose questions go to their parent's user.
const (
	Default     Mode = "default"
	AcceptEdits Mode = "acceptEdits"
	Plan        Mode = "plan"
	Auto        Mode = "auto"
	DontAsk     Mode = "dontAsk"
	Bypass      Mode = "bypassPermissions"
	Bubble      Mode = "bubble"
)

// Modes lists the modes that a user can choose.
func Modes() []string {
	return []string{string(Default), string(AcceptEdits), string(Plan), string(Auto), string(DontAsk), string(Bypass)}
}

// ParseMode reads the name of a mode that a user can choose.
func ParseMode(name string) (Mode, error) {
	if name == "manual" {
		return Default, nil
	}
	if !slices.Contains(Modes(), name) {
		return "", fmt.Errorf("%.80q is not a permission mode: choose one of %s", name, strings.Join(Modes(), ", "))
	}
	return Mode(name), nil
}

// A Decision is an answer and the reason for it.
type Decision struct {
	Behavior Behavior
	// Layer is the one that decided.
	Layer Layer
	// Reason is a clause, such as "it writes /etc/hosts, outside the working folders".
	Reason string
	// Rule is the rule that decided, if one did.
	Rule *Rule
	// Remedy lists allow rules that together would spare the question.
	Remedy []string
	// NeedsUser is true of a question that no classifier may answer.
	NeedsUser bool
	// Chosen holds the user's answers to the call's Choices.
	Chosen map[string]string
	// Rewritten is true if the decision is about what the call's Rewrite returned.
	Rewritten bool
	// Halt, if set, is a hook's reason to end the turn.
	Halt string
	// EndsTurn is true if the user wants the turn to end with this call.
	EndsTurn bool

	// told, if set, is all that the model is told of a refusal.
	told string
}

// Event returns the record of a final decision.
func (d Decision) Event(call Call) event.CallDecided {
	e := event.CallDecided{CallID: call.ID, Tool: call.Tool, Input: call.Input, Summary: call.Summary,
		Allowed: d.Behavior == Allow, Layer: string(d.Layer), Reason: d.Reason}
	if d.Rule != nil {
		e.Rule, e.Source = d.Rule.Text, d.Rule.Source.Name
	}
	if !e.Allowed {
		e.Remedy = d.Remedy
	}
	return e
}

// Refusal returns what the model is told about a call that may not run.
func (d Decision) Refusal(call Call) string {
	if d.told != "" {
		return d.told
	}
	if call.Tool == askTool {
		return fmt.Sprintf("There is no answer: %s. Do not ask the same again.", strings.TrimSuffix(d.Reason, "."))
	}
	text := fmt.Sprintf("Permission to use %s was denied: %s.", call.Tool, strings.TrimSuffix(d.Reason, "."))
	if len(d.Remedy) > 0 {
		text += fmt.Sprintf(" The user can allow it with the rule %s.", strings.Join(d.Remedy, " and "))
	}
	return text + " Do not reach the same effect another way. Go on with what is permitted, and tell the user what was blocked."
}
