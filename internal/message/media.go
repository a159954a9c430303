package message

import (
	"fmt"
	"slices"
)

// The most media that one request carries. Providers refuse more than 100
// images, and bodies over 20 to 32 MB.
const (
	maxMediaCount = 100
	maxMediaBytes = 18 << 20
)

// fitMedia replaces the media that the target cannot see, and the oldest media
// of a history that holds too much.
func fitMedia(history []*Message, target Target) []*Message {
	if !slices.ContainsFunc(history, func(m *Message) bool { return m.outline().hasMedia }) {
		return history
	}
	if target.NoImages {
		history = replaceMedia(history, "this model cannot see images", ofKind(KindImage))
	}
	if target.NoDocuments {
		history = replaceMedia(history, "this model cannot read PDFs; use Read with pages, or pdftotext", ofKind(KindDocument))
	}

	// Shedding edits the prefix, which costs a cache miss and voids the thinking
	// so far. So each time a limit is passed, half of the room is freed at once.
	var sizes []int
	var shed, bytes, lastShedAt int
	for i, m := range history {
		eachMedia(m.Blocks, func(b Block) {
			sizes, bytes = append(sizes, len(b.Base64)), bytes+len(b.Base64)
			if len(sizes)-shed <= maxMediaCount && bytes <= maxMediaBytes {
				return
			}
			lastShedAt = i
			for len(sizes)-shed > maxMediaCount/2 || bytes > maxMediaBytes || bytes > maxMediaBytes/2 && len(sizes)-shed > 1 {
				bytes -= sizes[shed]
				shed++
			}
		})
	}
	if shed == 0 {
		return history
	}
	history = replaceMedia(history, "the request held too much media; read it again if you need it", func(Block) bool {
		shed--
		return shed >= 0
	})
	return append(withoutThinking(history[:lastShedAt]), history[lastShedAt:]...)
}

// SetAside returns the history without any block of a kind that the provider
// has refused, and whether there was one. Images and documents leave a note,
// and take with them the thinking that was signed with them in view.
func SetAside(history []*Message, kind Kind) ([]*Message, bool) {
	out := history
	if kind != KindThinking {
		if out = replaceMedia(history, "the provider refused it", ofKind(kind)); slices.Equal(out, history) {
			return history, false
		}
	}
	out = withoutThinking(out)
	return out, !slices.Equal(out, history)
}

func ofKind(kind Kind) func(Block) bool { return func(b Block) bool { return b.Kind == kind } }

func withoutThinking(history []*Message) []*Message {
	out := slices.Clone(history)
	for i, m := range out {
		if m.Replay != nil || slices.ContainsFunc(m.Blocks, Block.isThinking) {
			out[i] = m.with(slices.DeleteFunc(slices.Clone(m.Blocks), Block.isThinking))
			out[i].Replay = nil
		}
	}
	return out
}

// replaceMedia puts a note in the place of each media block that is chosen.
// It offers the blocks in order, once each.
func replaceMedia(history []*Message, why string, choose func(Block) bool) []*Message {
	return replaceBlocks(history, func(b Block) (Block, bool) {
		if !b.isMedia() || !choose(b) {
			return b, false
		}
		return Text(fmt.Sprintf("[%s left out: %s]", b.Kind, why)), true
	})
}

// replaceBlocks offers every block in order, those in results too, and returns
// the history with the replacements. A message without any is not copied.
func replaceBlocks(history []*Message, replace func(Block) (Block, bool)) []*Message {
	var visit func([]Block) ([]Block, bool)
	visit = func(blocks []Block) (out []Block, changed bool) {
		out = blocks
		for i, b := range blocks {
			b, replaced := replace(b)
			if !replaced {
				b.Content, replaced = visit(b.Content)
			}
			if replaced && !changed {
				out, changed = slices.Clone(blocks), true
			}
			if replaced {
				out[i] = b
			}
		}
		return out, changed
	}
	out := slices.Clone(history)
	for i, m := range out {
		if blocks, changed := visit(m.Blocks); changed {
			out[i] = m.with(blocks)
		}
	}
	return out
}

func eachMedia(blocks []Block, visit func(Block)) {
	for i := range blocks {
		if blocks[i].isMedia() {
			visit(blocks[i])
		}
		eachMedia(blocks[i].Content, visit)
	}
}

// EstimateTokens guesses the size of blocks, at four bytes a token.
func EstimateTokens(blocks []Block) int {
	const perMedia, perBlock = 1500, 8
	var tokens int
	for i := range blocks {
		b := &blocks[i]
		tokens += perBlock + (len(b.Text)+len(b.Input)+len(b.Raw)+len(b.CallID)+len(b.Tool))/4 + EstimateTokens(b.Content)
		if b.isMedia() {
			tokens += perMedia
		}
	}
	return tokens
}
