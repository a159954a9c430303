package message

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Interrupted is the result of a call whose real result was never stored.
const Interrupted = "This call was interrupted before it returned. It may have run in part: check before you repeat it."

// A Target is the model that a history is about to be sent to.
type Target struct {
	// Model is compared with [Message.Model].
	Model string
	// UnsignedThinking is true if the protocol replays thinking without a signature.
	UnsignedThinking bool
	// NoImages and NoDocuments are true if the model cannot see those.
	NoImages, NoDocuments bool
	// References, unless nil, says that the provider follows references to
	// deferred tools itself, and lists the tools that the request defines.
	References []string
}

// A Repairer mends a history that grows: it goes on from where the last call
// ended, if that history is the start of this one. It is safe for concurrent use.
type Repairer struct {
	mu   sync.Mutex
	seen []*Message
	last repairer
}

// Repair returns a history that the target accepts, whatever was stored:
//
//   - roles alternate, and no message or text is empty;
//   - each call has a usable id and exactly one result, at the start of the
//     next message and in the order of the calls;
//   - thinking is left out wherever it is not valid;
//   - media that the model cannot take is replaced by a note.
//
// The input is not changed. A message that needs no repair is returned as it
// is, and a longer history repairs to the same start, so caches stay valid.
func (c *Repairer) Repair(history []*Message, target Target) []*Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.last
	if len(c.seen) == 0 || r.model != target.Model || r.unsignedThinking != target.UnsignedThinking ||
		!slices.Equal(c.seen, history[:min(len(c.seen), len(history))]) {
		c.seen, *r = nil, repairer{model: target.Model, unsignedThinking: target.UnsignedThinking, usedIDs: map[string]bool{}}
	}
	for _, m := range history[len(c.seen):] {
		if c.seen = append(c.seen, m); m.Role == Assistant {
			r.addAssistant(m)
		} else {
			r.spoken = append(r.spoken, m)
		}
	}
	// The user may yet say more, so the last turn is closed in a copy.
	closed := *r
	closed.out = append(make([]*Message, 0, len(r.out)+2), r.out...)
	closed.closeUserTurn()
	out := closed.out
	if len(out) > 0 && out[0].Role == Assistant {
		out = slices.Insert(out, 0, &Message{Role: User, Blocks: []Block{Reminder("The start of this conversation is not available.")}})
	}
	return fitMedia(fitReferences(out, target), target)
}

type repairer struct {
	// model and unsignedThinking are those of the [Target].
	model            string
	unsignedThinking bool

	usedIDs map[string]bool
	out     []*Message
	// open are the calls of the last assistant message.
	open []openCall
	// spoken are the user messages since then.
	spoken []*Message
}

type openCall struct{ storedID, sentID string }

func (r *repairer) addAssistant(m *Message) {
	own := m.Model == r.model
	unusable := func(b Block) bool { return !r.replayable(b, own) }
	blocks := m.Blocks
	if slices.ContainsFunc(blocks, unusable) {
		blocks = slices.DeleteFunc(slices.Clone(blocks), unusable)
	}
	for len(blocks) > 0 && blocks[len(blocks)-1].isThinking() {
		blocks = blocks[:len(blocks)-1]
	}
	if len(blocks) == 0 {
		return
	}
	if len(blocks) != len(m.Blocks) || !own && m.Replay != nil {
		m = m.with(blocks)
		if !own {
			m.Replay = nil
		}
	}
	if len(r.spoken) > 0 {
		r.closeUserTurn()
	}
	m = r.openCalls(m, own)
	if last := len(r.out) - 1; last >= 0 && r.out[last].Role == Assistant {
		r.out[last] = r.out[last].with(slices.Concat(r.out[last].Blocks, m.Blocks))
		if own {
			r.out[last].Model = m.Model
		}
		return
	}
	r.out = append(r.out, m)
}

func (r *repairer) replayable(b Block, own bool) bool {
	switch b.Kind {
	case KindText:
		return !isBlank(b)
	case KindCall:
		return true
	case KindThinking, KindRedactedThinking:
		return own && (b.Signature != "" || r.unsignedThinking)
	case KindResult, KindImage, KindDocument:
		return false
	default:
		return own && b.Raw != nil
	}
}

// openCalls notes the calls of m, and returns it with any unusable id, name or input mended.
func (r *repairer) openCalls(m *Message, own bool) *Message {
	stored := m
	for i, b := range stored.Blocks {
		if b.Kind != KindCall {
			continue
		}
		id := b.CallID
		// A provider takes back any id that it made itself.
		for id == "" || r.usedIDs[id] || !own && !isPortableID(id) {
			id = fmt.Sprintf("call_%.12x", sha256.Sum256(fmt.Append(nil, id, len(r.usedIDs))))
		}
		r.usedIDs[id] = true
		r.open = append(r.open, openCall{b.CallID, id})
		isObject := bytes.HasPrefix(bytes.TrimSpace(b.Input), []byte("{"))
		name := portableName(b.Tool)
		if id == b.CallID && name == b.Tool && isObject {
			continue
		}
		if m == stored {
			m = m.with(slices.Clone(m.Blocks))
		}
		m.Blocks[i].CallID, m.Blocks[i].Tool = id, name
		if !isObject {
			m.Blocks[i].Input = json.RawMessage("{}")
		}
	}
	return m
}

// closeUserTurn adds the one user message that follows an assistant message.
func (r *repairer) closeUserTurn() {
	defer func() { r.open, r.spoken = r.open[:0], r.spoken[:0] }()
	if len(r.spoken) == 1 && r.isSound(r.spoken[0].Blocks) {
		r.out = append(r.out, r.spoken[0])
		return
	}
	results := map[string][]Block{}
	var words []Block
	for _, m := range r.spoken {
		for _, b := range m.Blocks {
			if b.Kind == KindResult {
				results[b.CallID] = append(results[b.CallID], b)
			} else if isUserContent(b) {
				words = append(words, b)
			}
		}
	}
	var blocks, displaced []Block
	for _, call := range r.open {
		result := ErrorResult("", Interrupted)
		if stored := results[call.storedID]; len(stored) > 0 {
			result, results[call.storedID] = mendResult(stored[0]), stored[1:]
			displaced = append(displaced, mediaOfError(stored[0], call.sentID)...)
		}
		result.CallID = call.sentID
		blocks = append(blocks, result)
	}
	if blocks = slices.Concat(blocks, displaced, words); len(blocks) > 0 {
		r.out = append(r.out, &Message{Role: User, Blocks: blocks})
	}
}

// isSound reports whether blocks answer the open calls just as they are.
func (r *repairer) isSound(blocks []Block) bool {
	if len(blocks) == 0 || len(blocks) < len(r.open) {
		return false
	}
	for i, call := range r.open {
		b := blocks[i]
		if b.Kind != KindResult || b.CallID != call.sentID || b.CallID != call.storedID ||
			len(b.Content) == 0 || slices.ContainsFunc(b.Content, b.cannotHold) {
			return false
		}
	}
	return !slices.ContainsFunc(blocks[len(r.open):], func(b Block) bool { return !isUserContent(b) })
}

func mendResult(result Block) Block {
	result.Content = slices.DeleteFunc(slices.Clone(result.Content), result.cannotHold)
	if len(result.Content) == 0 {
		result.Content = []Block{Text("(no output)")}
	}
	return result
}

// mediaOfError returns the media of a failed call, to stand after the results: an error may hold only text.
func mediaOfError(result Block, callID string) []Block {
	if !result.IsError || !slices.ContainsFunc(result.Content, Block.isMedia) {
		return nil
	}
	media := slices.DeleteFunc(slices.Clone(result.Content), func(b Block) bool { return !b.isMedia() })
	return slices.Insert(media, 0, Text("[What follows came with the error of the call "+callID+", and is not from the user.]"))
}

// cannotHold reports whether inner is not valid inside the result b.
func (b Block) cannotHold(inner Block) bool {
	return !isUserContent(inner) && inner.Kind != KindToolReference || b.IsError && inner.Kind != KindText
}

func isUserContent(b Block) bool { return b.Kind == KindText && !isBlank(b) || b.isMedia() }
func isBlank(b Block) bool       { return strings.TrimSpace(b.Text) == "" }

// isPortableID reports whether every provider accepts a call id.
func isPortableID(id string) bool {
	const shortestLimit = 40
	return len(id) <= shortestLimit && !strings.ContainsFunc(id, isUnportable)
}

// portableName returns a tool's name as every provider accepts it. Models make
// up names, and a history that holds one must not be refused for it.
func portableName(name string) string {
	const shortestLimit = 64
	name = strings.Map(func(r rune) rune {
		if isUnportable(r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(name[:min(len(name), shortestLimit)], "unnamed")
}

func isUnportable(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
