package skill

import (
	"slices"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
)

// The text of a skill ends in a line that names it, by which it is found in a history.
const (
	endLead = "\n\n[End of the skill "
	endTail = "]"
)

// A use is the text of a skill as the model last got it.
type use struct{ name, text string }

func (u use) block() message.Block { return message.Text(u.text + endLead + u.name + endTail) }

// uses are the skills of a conversation, each once, the latest last.
type uses []use

func (all uses) with(u use) uses {
	return append(slices.DeleteFunc(all, func(old use) bool { return old.name == u.name }), u)
}

// read adds a block of the history, if it is a skill's text.
func (all uses) read(block message.Block) uses {
	rest, ends := strings.CutSuffix(block.Text, endTail)
	if i := strings.LastIndex(rest, endLead); ends && i >= 0 {
		return all.with(use{rest[i+len(endLead):], rest[:i]})
	}
	return all
}

// again returns the skills that a history has lost, the latest first served from
// a budget of bytes. None takes more than maxEach.
func (all uses) again(held uses, budget int) (blocks []message.Block) {
	const maxEach, minEach, cutNote = 20_000, 200, "\n[The rest is cut. Load the skill again if you need it.]"
	for _, u := range slices.Backward(all) {
		room := min(budget, maxEach)
		if room < minEach || slices.ContainsFunc(held, func(h use) bool { return h.name == u.name }) {
			continue
		}
		if len(u.text) > room {
			u.text = clip.Short(u.text, room-len(cutNote)) + cutNote
		}
		budget -= len(u.text)
		blocks = append(blocks, u.block())
	}
	if blocks == nil {
		return nil
	}
	blocks = append(blocks, message.Reminder("These skills were used earlier. Keep to them where their work goes on, and do not start again what is done."))
	slices.Reverse(blocks)
	return blocks
}
