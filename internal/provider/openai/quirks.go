package openai

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/provider"
)

// Quirks is a set of ways in which a server wants its requests spelled.
type Quirks uint32

// The quirks, in the order of [QuirkNames].
const (
	// MaxCompletionTokens: the output limit is not called max_tokens.
	MaxCompletionTokens Quirks = 1 << iota
	// NoMaxTokens: no output limit is sent.
	NoMaxTokens
	// NoStreamOptions: usage cannot be asked for.
	NoStreamOptions
	// EffortNone: tools work only with the effort "none".
	EffortNone
	// NoEffort: no effort is sent.
	NoEffort
	// ThreeEfforts: there is no effort above "high".
	ThreeEfforts
	// AlwaysThinks: there is no effort "none", so the lowest stands in for it.
	AlwaysThinks
	// ReasoningObject: the effort goes in a "reasoning" object.
	ReasoningObject
	// ThinkingSwitch: a "thinking" object turns thinking off.
	ThinkingSwitch
	// TemplateSwitch: an argument to the chat template turns thinking off.
	TemplateSwitch
	// AlwaysReasoning: every assistant message needs reasoning_content, if only an empty one.
	AlwaysReasoning
	// NoReasoning: reasoning is never sent back.
	NoReasoning
	// SignEveryCall: a call without a thought signature needs a stand-in.
	SignEveryCall
	// ClaudeCache: a Claude model's prompt is cached only on request.
	ClaudeCache
	// NoSummary: a summary of the reasoning cannot be asked for.
	NoSummary
	// NoCacheKey: prompt_cache_key is refused.
	NoCacheKey
)

// quirkNames lists what the settings call the quirks.
func quirkNames() []string {
	return []string{"maxCompletionTokens", "noMaxTokens", "noStreamOptions", "effortNone", "noEffort", "threeEfforts", "alwaysThinks",
		"reasoningObject", "thinkingSwitch", "templateSwitch", "alwaysReasoning", "noReasoning", "signEveryCall", "claudeCache", "noSummary", "noCacheKey"}
}

// ParseQuirks returns the set with those names.
func ParseQuirks(names []string) (quirks Quirks, err error) {
	for _, name := range names {
		i := slices.Index(quirkNames(), name)
		if i < 0 {
			return 0, fmt.Errorf("%.40q is not a quirk: choose from %s", name, strings.Join(quirkNames(), ", "))
		}
		quirks |= 1 << i
	}
	return quirks, nil
}

// has reports whether q holds any of the others.
func (q Quirks) has(others Quirks) bool { return q&others != 0 }

// effort returns the level to send, or "".
func (q Quirks) effort(info provider.Info, wish provider.Reasoning) string {
	level := cmp.Or(info.NearestEffort(wish.Effort), wish.Effort)
	switch {
	case q.has(NoEffort):
		return ""
	case q.has(EffortNone), wish.ThinkingOff && !q.has(AlwaysThinks):
		return "none"
	case wish.ThinkingOff:
		return cmp.Or(info.NearestEffort("low"), "low")
	case q.has(ThreeEfforts) && (level == "xhigh" || level == "max"):
		return "high"
	}
	return level
}

// chatQuirkIn returns the quirk that a refusal of a chat request reveals, if any.
func chatQuirkIn(refusal string, known Quirks) Quirks {
	has := mentions(refusal)
	switch {
	case has("use 'max_completion_tokens'"):
		return MaxCompletionTokens
	case has("max_tokens"), has("max_completion_tokens"), has("in the completion"), has("output tokens"):
		return NoMaxTokens // Some count it against the window, and all have a default.
	case has("stream_options"):
		return NoStreamOptions
	case has("tools with reasoning_effort") && !known.has(EffortNone):
		return EffortNone
	case has("reasoning is mandatory"):
		return AlwaysThinks
	case has("reasoning_effort"), has("does not support thinking"):
		return NoEffort
	case has("missing a thought_signature"):
		return SignEveryCall
	case has("must be passed back"):
		return AlwaysReasoning
	case has("reasoning"):
		return NoReasoning
	}
	return 0
}

// responsesQuirkIn is [chatQuirkIn] for Responses.
func responsesQuirkIn(refusal string, _ Quirks) Quirks {
	has := mentions(refusal)
	switch {
	case has("reasoning summaries"), has("reasoning.summary"):
		return NoSummary
	case has("unsupported value: 'none'"):
		return AlwaysThinks
	case has("unsupported value: 'xhigh'"), has("unsupported value: 'max'"):
		return ThreeEfforts
	case has("reasoning.effort"), has("does not support thinking"):
		return NoEffort
	case has("encrypted content is not supported"):
		return NoReasoning
	case has("prompt_cache_key"):
		return NoCacheKey
	case has("max_output_tokens"):
		return NoMaxTokens
	}
	return 0
}

func mentions(refusal string) func(fragment string) bool {
	refusal = strings.ToLower(refusal)
	return func(fragment string) bool { return strings.Contains(refusal, fragment) }
}
