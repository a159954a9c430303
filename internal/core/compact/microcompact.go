package compact

import (
	"fmt"
	"slices"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/provider"
)

// smallResult is the size in tokens up to which a result is not worth clearing.
const smallResult = 100

// microcompact clears the old results. The calls stay, so the model knows what
// it has done, and can ask again.
func (p *pass) microcompact(history []*message.Message) change {
	if !p.On[Microcompact] {
		return change{}
	}
	notes := map[string]string{}
	for _, u := range p.old(history) {
		for _, result := range u.blocks(message.KindResult) {
			loadsTools := slices.ContainsFunc(result.Content, func(b message.Block) bool { return b.Kind == message.KindToolReference })
			if message.EstimateTokens(result.Content) > smallResult && !loadsTools {
				notes[result.CallID] = fmt.Sprintf("[This old result was cleared to save room.%s]", p.recallHint(result.CallID))
			}
		}
	}
	return change{shaper: Microcompact, what: "cleared " + phrase.Count(len(notes), "old result"), edit: message.Edit{Results: notes}}
}

// Clearing returns what a provider that can clear old results itself is asked
// to do. It acts a little before rein would, and signed thinking survives it.
func (s *Shaper) Clearing(scene *Scene) provider.Clearing {
	if !s.On[Microcompact] || !scene.Model.EditsContext {
		return provider.Clearing{}
	}
	window := s.Window(scene.Model) // Not the room, which moves with each count.
	return provider.Clearing{Trigger: window * 7 / 10, AtLeast: window / 4}
}
