package compact

import (
	"slices"

	"github.com/rein/rein/internal/message"
)

// A unit is what can be removed without leaving a call or a result alone: a
// reply with its results, or one message of the user's or the harness's.
type unit []*message.Message

func unitsOf(history []*message.Message) []unit {
	var units []unit
	for start, end := 0, 0; start < len(history); start = end {
		for end++; end < len(history) && history[end].IsResults(); {
			end++
		}
		units = append(units, history[start:end:end])
	}
	return units
}

// lastStep returns the last unit that is a step, or nil.
func lastStep(history []*message.Message) unit {
	for i, m := range slices.Backward(history) {
		if m.Role == message.Assistant {
			return unitsOf(history[i:])[0]
		}
	}
	return nil
}

func (u unit) isStep() bool { return u[0].Role == message.Assistant }

func (u unit) blocks(kind message.Kind) []message.Block {
	var blocks []message.Block
	for _, m := range u {
		for _, b := range m.Blocks {
			if b.Kind == kind {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// result returns the answer to a call, which counts as failed if there is none.
func (u unit) result(call message.Block) message.Block {
	results := u.blocks(message.KindResult)
	if i := slices.IndexFunc(results, func(b message.Block) bool { return b.CallID == call.CallID }); i >= 0 {
		return results[i]
	}
	return message.ErrorResult(call.CallID, message.Interrupted)
}

// recordsOf lists the records of some units.
func recordsOf(units ...unit) []string {
	var records []string
	for _, m := range slices.Concat(units...) {
		records = append(records, m.Records...)
	}
	return records
}

// old returns the units before the recent end of a history. The last step is always recent.
func (p *pass) old(history []*message.Message) []unit {
	units := unitsOf(history)
	tokens, hasStep := 0, false
	for i, u := range slices.Backward(units) {
		if tokens += p.tokens(u); hasStep && tokens > p.share(recentShare) {
			return units[:i+1]
		}
		hasStep = hasStep || u.isStep()
	}
	return nil
}

// unsent returns the messages after the last reply, which no request has held.
func unsent(history []*message.Message) []*message.Message {
	for i, m := range slices.Backward(history) {
		if m.Role == message.Assistant {
			return history[i+1:]
		}
	}
	return history
}

// isStanding reports whether a message is the harness's own, such as an
// instruction file, whole or cut. A compaction does not shrink those.
func isStanding(m *message.Message) bool {
	return m.Role == message.User && len(m.Said) == 0 && !m.IsResults() && (m.Origin == "" || slices.ContainsFunc(m.Blocks, message.IsReminder))
}

// standing returns the size of the standing ones among some messages.
func (p *pass) standing(messages []*message.Message) (tokens int) {
	for _, m := range messages {
		if isStanding(m) {
			tokens += p.tokens(unit{m})
		}
	}
	return tokens
}
