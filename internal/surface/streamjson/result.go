package streamjson

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/state/transcript"
)

type resultMessage struct {
	envelope
	IsError bool `json:"is_error"`
	// A subtype that starts with "error" has Errors, and any other has Result.
	Result         *string               `json:"result,omitempty"`
	Output         json.RawMessage       `json:"structured_output,omitempty"`
	Errors         []string              `json:"errors,omitempty"`
	DurationMS     int64                 `json:"duration_ms"`
	APIDurationMS  int64                 `json:"duration_api_ms"`
	NumTurns       int                   `json:"num_turns"`
	StopReason     *string               `json:"stop_reason"`
	TerminalReason event.Stop            `json:"terminal_reason,omitempty"`
	CostUSD        float64               `json:"total_cost_usd"`
	APIStatus      *int                  `json:"api_error_status"`
	Denials        []denial              `json:"permission_denials"`
	Usage          message.Usage         `json:"usage"`
	ModelUsage     map[string]modelUsage `json:"modelUsage"`
	Receipt        *rein.Receipt         `json:"receipt,omitempty"`
	// Prompts are the uuids of the host's prompts that the turn took, and Prompt the first. A turn without any has an Origin.
	Prompt  string   `json:"user_message_uuid,omitempty"`
	Prompts []string `json:"user_message_uuids,omitempty"`
	Origin  object   `json:"origin,omitempty"`
}

type modelUsage struct {
	Input       int     `json:"inputTokens"`
	Output      int     `json:"outputTokens"`
	CacheRead   int     `json:"cacheReadInputTokens"`
	CacheWrite  int     `json:"cacheCreationInputTokens"`
	WebSearches int     `json:"webSearchRequests"`
	CostUSD     float64 `json:"costUSD"`
	Window      int     `json:"contextWindow"`
	MaxOutput   int     `json:"maxOutputTokens"`
}

// IsResult reports whether a message is the result of a turn.
func IsResult(m any) bool {
	_, ok := m.(resultMessage)
	return ok
}

// Failure returns the result of a session that could not be opened.
func Failure(err error) any {
	w := Translator{SessionID: uuid.NewString()}
	return w.result(rein.TurnEnded{Err: err})[0]
}

// ExcuseHook makes a success of a turn that a hook has ended, as it is in Claude
// Code, whose SDKs throw on an error. The reason becomes a notice or, if the model
// was never asked, stands for the answer.
func ExcuseHook(ended rein.TurnEnded) (excused rein.TurnEnded, notice string) {
	if ended.Stop != event.StoppedByHook {
		return ended, ""
	}
	if why := capitalised(ended.Err.Error()); keptFromModel(ended) {
		ended.Text = why
	} else {
		notice = why
	}
	ended.Err = nil
	return ended, notice
}

func keptFromModel(ended rein.TurnEnded) bool {
	return ended.Stop == event.StoppedByHook && ended.APIDuration == 0
}

func (w *Translator) result(e rein.TurnEnded) []any {
	r := resultMessage{
		envelope: w.envelope("result", subtypeOf(e.Stop), ""), IsError: e.Err != nil,
		DurationMS: e.Duration.Milliseconds(), APIDurationMS: e.APIDuration.Milliseconds(), NumTurns: 1 + e.Calls,
		StopReason: orNull(e.StopReason), TerminalReason: e.Stop, CostUSD: e.CostUSD(), APIStatus: orNull(e.APIStatus),
		Denials: append([]denial{}, w.denials...), Usage: e.Usage, ModelUsage: map[string]modelUsage{}, Receipt: e.Receipt,
	}
	if e.Local {
		r.NumTurns, r.TerminalReason = 0, ""
	} else if keptFromModel(e) {
		r.NumTurns = 0
	}
	for _, s := range e.Spend {
		r.ModelUsage[s.Model] = modelUsage{s.Usage.Input, s.Usage.Output, s.Usage.CacheRead, s.Usage.CacheWrite, 0, s.CostUSD, s.Window, s.MaxOutput}
	}
	switch {
	case e.Err == nil:
		r.Result, r.Output = &e.Text, e.Output
	case r.Subtype != "success":
		r.Errors = []string{capitalised(e.Err.Error())}
	default:
		// Claude Code reports a failure of the API as an assistant's message, and a success.
		r.Result = new(ErrorLine(e))
		reply := transcript.NewReply(uuid.NewString(), "<synthetic>", message.Usage{})
		reply.Content = []rein.Block{message.Text(*r.Result)}
		said := w.chat("assistant", "", reply)
		said.Error = errorClass(e)
		return []any{said, r}
	}
	return []any{r}
}

func subtypeOf(stop event.Stop) string {
	switch stop {
	case event.Completed, event.StoppedByHook, event.APIError, event.PromptTooLong, event.OutputLimit, event.Refused:
		return "success"
	case event.MaxTurns:
		return "error_max_turns"
	case event.BadOutput:
		return "error_max_structured_output_retries"
	case event.BudgetExhausted, event.DailyLimit:
		return "error_max_budget_usd"
	}
	return "error_during_execution"
}

// errorClass returns one of the few names that the Agent SDKs know.
func errorClass(e rein.TurnEnded) string {
	failure, ok := errors.AsType[*provider.Error](e.Err)
	if !ok && e.Stop == event.OutputLimit {
		return "max_output_tokens"
	} else if !ok {
		return string(provider.Invalid)
	}
	return failure.Class.Public()
}

// ErrorLine words the error of a turn that failed.
func ErrorLine(e rein.TurnEnded) string {
	if _, fromAPI := errors.AsType[*provider.Error](e.Err); fromAPI {
		return "API Error: " + e.Err.Error()
	}
	return "Error: " + capitalised(e.Err.Error())
}

func capitalised(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}
