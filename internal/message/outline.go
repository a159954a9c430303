package message

// An outline is what each step asks about every message of the history. It is
// worked out once, so that a step does not go through all the blocks again.
type outline struct {
	tokens               int
	hasMedia, loadsTools bool
}

func (m *Message) outline() outline {
	m.outlineOnce.Do(func() {
		m.outlined.tokens = EstimateTokens(m.Blocks)
		eachMedia(m.Blocks, func(Block) { m.outlined.hasMedia = true })
		eachReference(m.Blocks, func(string) { m.outlined.loadsTools = true })
	})
	return m.outlined
}

// EstimateHistory is [EstimateTokens] for the blocks of messages, which must not change afterwards.
func EstimateHistory(history []*Message) (tokens int) {
	for _, m := range history {
		tokens += m.outline().tokens
	}
	return tokens
}
