package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
)

// hostQuestion is the tool of a question about a host that a sandboxed command wants to reach.
const hostQuestion = "SandboxNetworkAccess"

var errDismissed = errors.New("the question was dismissed")

func freshID() sdk.ToolCallId { return sdk.ToolCallId("rein-" + uuid.NewString()) }

// subject returns the call that a question is about, which has a card by then. A
// question about no call gets one for itself, which the answer has to close.
func (f *feed) subject(q rein.Question) (c call, isAlone bool) {
	asked := f.calls[callID(q.AgentID, q.CallID)]
	if isAlone = asked == nil || asked.tool != q.Tool && len(q.Choices) > 0; isAlone {
		asked = f.newCall(freshID(), q.Tool, q.Input)
	}
	f.resolve(asked, q.Summary, q.Input)
	f.open(asked, sdk.ToolCallStatusPending)
	return *asked, isAlone
}

// answer puts a question to the user. Whatever goes wrong with that is a refusal, and the turn goes on.
func (s *session) answer(q rein.Question, c call, isAlone bool) {
	ctx, withdraw := context.WithCancel(s.life)
	defer withdraw()
	go func() {
		select {
		case <-q.Done:
			withdraw()
		case <-ctx.Done():
		}
	}()
	ask := s.askPermission
	if len(q.Choices) > 0 {
		ask = s.askChoices
	} else if q.Tool == "ExitPlanMode" {
		ask = s.askPlan
	}
	answer, err := ask(ctx, q, &c)
	if err != nil && !errors.Is(err, errDismissed) {
		answer = rein.Answer{Verbatim: true, Reason: fmt.Sprintf("%s was not used, since the client could not ask the user: %s.", q.Tool, describe(err))}
	}
	isOpen := ctx.Err() == nil
	if isAlone {
		s.closeCard(c.id, answer.Allow && isOpen)
	}
	if isOpen {
		q.Answer(answer)
	}
}

func (s *session) closeCard(id sdk.ToolCallId, isAgreed bool) {
	status := sdk.ToolCallStatusFailed
	if isAgreed {
		status = sdk.ToolCallStatusCompleted
	}
	s.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
}

// pick returns the index of the option that the user has chosen.
func (s *session) pick(ctx context.Context, card sdk.ToolCallUpdate, options []sdk.PermissionOption) (int, error) {
	if ctx.Err() != nil {
		return -1, errDismissed
	}
	response, err := sdk.SendRequest[sdk.RequestPermissionResponse](s.server.conn, ctx, sdk.ClientMethodSessionRequestPermission,
		sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: card, Options: options})
	if err != nil {
		return -1, err
	}
	selected := response.Outcome.Selected
	if selected == nil {
		return -1, errDismissed
	}
	i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId })
	if i < 0 {
		return i, fmt.Errorf("it answered %.40q, which was not offered", selected.OptionId)
	}
	return i, nil
}

// card describes a call in a request for permission, which some clients show on its own.
func (c *call) card(title string, content ...sdk.ToolCallContent) sdk.ToolCallUpdate {
	card := sdk.ToolCallUpdate{ToolCallId: c.id, Name: sdk.PatchSet(c.tool), Title: sdk.PatchSet(title), Kind: sdk.PatchSet(c.kind()), Content: sdk.PatchSet(content)}
	if c.input != nil {
		card.RawInput = sdk.PatchSet(c.input)
	}
	if places := c.locations(nil); places != nil {
		card.Locations = sdk.PatchSet(places)
	}
	return card
}

// askPermission shows why the user is asked, and the whole of what would happen.
func (s *session) askPermission(ctx context.Context, q rein.Question, c *call) (rein.Answer, error) {
	options := []sdk.PermissionOption{{OptionId: "allow", Name: "Allow once", Kind: sdk.PermissionOptionKindAllowOnce}}
	answers := []rein.Answer{{Allow: true}}
	why := "Asked because " + q.Reason + "."
	if q.Agent != "" {
		why = "The agent " + q.Agent + " asks. " + why
	}
	if effect.IsShellTool(q.Tool) && gjson.GetBytes(q.Input, "dangerouslyDisableSandbox").Bool() {
		why = "It would run outside the sandbox. " + why
	}
	content, _ := c.diffContent(q.Diff)
	if effect.IsShellTool(q.Tool) {
		content = append(content, markdown(fenced(gjson.GetBytes(q.Input, "command").Str)))
	} else if content == nil && c.path == "" {
		content = append(content, markdown(fenced(gjson.GetBytes(q.Input, "@pretty").Raw)))
	}
	content = append(content, markdown(inert(why)))
	if len(q.Rules) > 0 {
		options = append(options, sdk.PermissionOption{OptionId: "session", Name: "Allow for this session", Kind: sdk.PermissionOptionKindAllowAlways},
			sdk.PermissionOption{OptionId: "always", Name: "Always allow in this project", Kind: sdk.PermissionOptionKindAllowAlways})
		answers = append(answers, rein.Answer{Allow: true, Keep: rein.ForSession}, rein.Answer{Allow: true, Keep: rein.ForGood})
		content = append(content, markdown("To allow it for longer is to allow:\n"+fenced(strings.Join(q.Rules, "\n"))))
	}
	options = append(options, sdk.PermissionOption{OptionId: "reject", Name: "Refuse", Kind: sdk.PermissionOptionKindRejectOnce})
	chosen, err := s.pick(ctx, c.card(c.title(), content...), options)
	if err != nil || chosen == len(answers) {
		return rein.Answer{}, err
	}
	return answers[chosen], nil
}

// askPlan offers the modes in which to carry out a plan. A client that approves
// everything takes the first, which grants nothing more.
func (s *session) askPlan(ctx context.Context, q rein.Question, c *call) (rein.Answer, error) {
	options := []sdk.PermissionOption{{OptionId: sdk.PermissionOptionId(permission.Default), Name: "Yes, and ask before edits", Kind: sdk.PermissionOptionKindAllowOnce}}
	for _, mode := range s.core.Load().Status().Modes {
		if name, _ := describeMode(mode); mode != string(permission.Default) && mode != string(permission.Plan) {
			options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(mode), Name: fmt.Sprintf("Yes, in the mode %q", name), Kind: sdk.PermissionOptionKindAllowAlways})
		}
	}
	options = append(options, sdk.PermissionOption{OptionId: "reject", Name: "No, keep planning", Kind: sdk.PermissionOptionKindRejectOnce})
	chosen, err := s.pick(ctx, c.card(c.title(), markdown(cmp.Or(plain.Text(q.Plan), "The model has written no plan."))), options)
	if err != nil || chosen == len(options)-1 {
		return rein.Answer{}, err
	}
	return rein.Answer{Allow: true, Mode: string(options[chosen].OptionId)}, nil
}
