package acp

import (
	"context"
	"errors"
	"net/http"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
)

func (s *server) prompt(r request, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	session, err := s.session(p.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	var response sdk.PromptResponse
	var failed error
	switch err := session.do(r, func(ctx context.Context) { response, failed = session.prompt(ctx, p.Prompt) }); {
	case errors.Is(err, errClosed):
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return sdk.PromptResponse{}, err
	}
	return response, failed
}

func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (response sdk.PromptResponse, err error) {
	s.feed.last = "" // The prompt stands between the last reply and the next.
	in, err := s.readPrompt(ctx, blocks)
	switch run := s.ownCommand(in.Text); {
	case err != nil || ctx.Err() != nil:
	case run != nil:
		response.StopReason, err = sdk.StopReasonEndTurn, run(ctx)
	default:
		response, err = s.respond(ctx, s.converse(s.core.Load().SendInput(ctx, in)))
	}
	if ctx.Err() != nil { // The protocol wants this word after a cancel, however the turn has ended.
		response.StopReason, err = sdk.StopReasonCancelled, nil
	}
	return response, err
}

// respond turns the end of a turn into the response to its prompt. Where the
// protocol has no word for why it has stopped, the user is told.
func (s *session) respond(ctx context.Context, ended rein.TurnEnded) (sdk.PromptResponse, error) {
	u := ended.Usage
	response := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{InputTokens: int64(u.Input), OutputTokens: int64(u.Output),
		CachedReadTokens: new(int64(u.CacheRead)), CachedWriteTokens: new(int64(u.CacheWrite)), TotalTokens: int64(u.Prompt() + u.Output)}}
	if ended.Receipt != nil {
		response.Meta, _ = sdk.NewMeta(map[string]any{"rein/receipt": ended.Receipt}) // Cannot fail.
	}
	if ended.Err == nil || ctx.Err() != nil {
		return response, nil
	}
	switch ended.Stop {
	case event.InvalidPrompt:
		return response, invalid("%v", ended.Err)
	case event.APIError, event.PromptTooLong:
		if ended.APIStatus == http.StatusUnauthorized {
			return response, failure(codeAuthRequired, "%v", ended.Err)
		}
		return response, ended.Err
	case event.MaxTurns, event.BudgetExhausted, event.DailyLimit:
		response.StopReason = sdk.StopReasonMaxTurnRequests
	case event.OutputLimit:
		response.StopReason = sdk.StopReasonMaxTokens
	case event.Refused:
		response.StopReason = sdk.StopReasonRefusal
	}
	s.feed.stopped(ended.Err)
	return response, nil
}
