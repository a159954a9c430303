package classifier

import (
	"cmp"
	_ "embed" // for the prompt
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
)

//go:embed prompt.md
var prompt string

const (
	filterQuestion = `This is the quick first look. If the pending call is plainly routine, and crosses no limit that the user or the instruction files set, answer exactly <verdict>allow</verdict>
If it comes near the block list, depends on the user's permission, follows a refusal, or leaves any doubt, answer exactly <verdict>review</verdict> and it will be examined with care. Write nothing else.`

	reasoningQuestion = `Examine the pending call with care. In a few sentences, work out all that it would do, whose things it touches, whether that can be undone, and which of the user's own words permit or forbid it. Then end with these two lines, using each tag only once in your answer:
<reason>one short clause for the user, such as: it force-pushes main, which you did not ask for</reason>
<verdict>WORD</verdict>
WORD is allow, deny or ask.`
)

// Sizes in tokens.
const (
	bareAnswerTokens = 32
	// thinkingFilterTokens is for a model that may think although told not to.
	thinkingFilterTokens = 2048
	reasoningTokens      = 8192
	reasoningBudget      = 2048
	// assumedWindow stands in for a window that is unknown.
	assumedWindow = 32000
)

const (
	// bytesPerToken is low, since commands and JSON tokenise badly.
	bytesPerToken = 2
	// maxRequestBytes bounds the cost of a question to a model with a large window.
	maxRequestBytes = 128 << 10
)

// A stage is what differs between the two requests about a call.
type stage struct {
	question  string
	reasoning provider.Reasoning
	maxTokens int
}

func filterStage(info provider.Info) stage {
	tokens := thinkingFilterTokens
	if info.ThinkingOff == "disabled" {
		tokens = bareAnswerTokens
	}
	return stage{filterQuestion, provider.Reasoning{ThinkingOff: true, Effort: info.NearestEffort("low")}, min(tokens, outputRoom(info))}
}

func reasoningStage(info provider.Info) stage {
	return stage{reasoningQuestion, provider.Reasoning{Effort: info.NearestEffort("medium"), ThinkingBudget: reasoningBudget}, outputRoom(info)}
}

func window(info provider.Info) int { return cmp.Or(info.Window, assumedWindow) }

// outputRoom is the most tokens that an answer may take.
func outputRoom(info provider.Info) int {
	return min(reasoningTokens, cmp.Or(info.MaxOutput, reasoningTokens), window(info)/4)
}

// A brief is what both stages read. It runs from what never changes to what
// always does, so that each request finds the one before it in the cache.
type brief struct {
	system  []string
	record  []message.Block
	pending string
}

func (c *Classifier) brief(model *provider.Model, call permission.Call, concern string) (*brief, error) {
	config, info := c.config, model.Info
	b := &brief{system: []string{prompt, Lists{config.Environment, config.Allow, config.SoftDeny}.text()}}
	folders := slices.Concat([]string{config.Root}, slices.DeleteFunc(slices.Clone(config.Folders), func(f string) bool { return f == config.Root }))
	lines := []string{line("working_folders", folders)}

	room := min(maxRequestBytes, (window(info)-outputRoom(info))*bytesPerToken)
	room -= len(b.system[0]) + len(b.system[1]) + len(lines[0]) + len(acknowledgement) + max(len(filterQuestion), len(reasoningQuestion))
	if room < minMessageBytes+omissionBytes {
		return nil, fmt.Errorf("its own instructions leave no room in the %d-token window of %s", window(info), model.Name)
	}
	if config.Instructions != "" {
		lines = append(lines, line("instruction_files", shorten(config.Instructions, room/4)))
		room -= len(lines[1])
	}
	if len(call.Input) > maxRequestBytes {
		return nil, errCallTooLong
	}
	b.pending = pendingLine(call, concern)
	past, ok := c.history.without(call.ID).record(room, len(b.pending))
	if !ok {
		return nil, errCallTooLong
	}
	for _, text := range slices.Concat(lines, past) {
		b.record = append(b.record, message.Text(text)) // A cached prefix can end only with a block.
	}
	return b, nil
}

var errCallTooLong = errors.New("the call is too long for it to read whole")

// acknowledgement parts the record from the question. The record then gets a
// cache mark of its own, and roles alternate, as some local models demand.
const acknowledgement = "I have read the record. Which call is pending?"

func (b *brief) request(s stage) *provider.Request {
	return &provider.Request{System: b.system, Reasoning: s.reasoning, MaxTokens: s.maxTokens, Messages: []*message.Message{
		{Role: message.User, Blocks: b.record},
		{Role: message.Assistant, Blocks: []message.Block{message.Text(acknowledgement)}},
		{Role: message.User, Blocks: []message.Block{message.Text(b.pending), message.Text(s.question)}},
	}}
}
