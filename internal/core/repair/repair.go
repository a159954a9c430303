// Package repair mends the calls of a small model: those that it writes into its
// text, names that are nearly right, and JSON that is slightly broken. It guesses
// at no value, and what it mends is validated and judged like any other call.
package repair

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// shortestCall is in tokens.
const shortestCall = 10

// Tools are those that can be called.
type Tools interface {
	Has(name string) bool
	Names() []string
	// Parameters returns nil for a tool whose parameters are its own to judge.
	Parameters(name string) []string
}

// A Reply mends one reply as it streams.
type Reply struct {
	Tools Tools
	// History is what the model was shown. A call that it copies from a result is not its own.
	History []*message.Message

	// Mended says what was repaired, and Unclear why something that may have been
	// meant as a call was left as text. Each is a clause.
	Mended  []string
	Unclear string

	// text is the open text block so far, of which shown bytes have been passed on.
	text  strings.Builder
	shown int
	// start is that of a text block which may yet turn out to be nothing but calls.
	start *provider.Chunk
	// held is the end of a block that cannot be judged until it is known what follows.
	held                 *provider.Chunk
	inText               bool
	madeCalls, hasBlocks bool
}

// Mend returns the chunks of the reply as the model should have written it.
func (r *Reply) Mend(chunks iter.Seq2[provider.Chunk, error]) iter.Seq2[provider.Chunk, error] {
	return func(yield func(provider.Chunk, error) bool) {
		for chunk, err := range chunks {
			if err != nil {
				yield(chunk, err)
				return
			}
			for _, mended := range r.take(chunk) {
				if !yield(mended, nil) {
					return
				}
			}
		}
	}
}

func (r *Reply) take(chunk provider.Chunk) []provider.Chunk {
	switch chunk.Kind {
	case provider.BlockStart:
		r.hasBlocks = true
		before := r.release(false, true)
		r.text.Reset()
		if r.shown, r.inText = 0, chunk.Block.Kind == message.KindText; chunk.Block.Kind == message.KindCall {
			r.madeCalls, chunk.Block.Tool = true, r.mendName(chunk.Block.Tool)
		} else if r.inText {
			r.start = &chunk
			return before
		}
		return append(before, chunk)
	case provider.Delta:
		if r.inText {
			r.text.WriteString(chunk.Text)
			plain := r.text.String()[:plainUpTo(r.text.String(), r.shown)]
			if len(plain) == r.shown || r.shown == 0 && strings.TrimSpace(plain) == "" {
				return nil
			}
			return r.show(plain)
		}
	case provider.BlockEnd:
		if r.inText || chunk.Malformed != "" {
			r.held = &chunk
			return nil
		}
		if chunk.Block.Kind == message.KindCall {
			chunk.Block.Input = r.mendParameters(toolFor(r.Tools, chunk.Block.Tool), chunk.Block.Input)
		}
	case provider.End:
		isWhole := chunk.StopReason == "" || chunk.StopReason == provider.StopEndTurn || chunk.StopReason == provider.StopToolUse
		before := r.release(isWhole && !r.madeCalls, isWhole)
		if isWhole && r.madeCalls {
			chunk.StopReason = provider.StopToolUse
		}
		// Ollama drops a call that it cannot parse, and only the count of tokens tells of it.
		if isWhole && !r.hasBlocks && chunk.Usage.Output >= shortestCall {
			r.Unclear = "the server could not read it: mind the tool's exact name, and write valid JSON"
		}
		return append(before, chunk)
	}
	return []provider.Chunk{chunk}
}

// show passes on what is new of a text block's words.
func (r *Reply) show(text string) (chunks []provider.Chunk) {
	if r.start != nil {
		chunks, r.start = append(chunks, *r.start), nil
	}
	if r.shown < len(text) {
		chunks, r.shown = append(chunks, provider.Chunk{Kind: provider.Delta, Text: text[r.shown:]}), len(text)
	}
	return chunks
}

// release passes on the block that is held. Only a reply's last words can be calls, and only a whole input can be mended.
func (r *Reply) release(mayHoldCalls, isWhole bool) []provider.Chunk {
	if r.held == nil {
		return nil
	}
	end := *r.held
	if r.held = nil; end.Malformed != "" {
		if input, ok := mendInput(end.Malformed); ok && isWhole {
			r.Mended = append(r.Mended, "its JSON was broken")
			end.Block.Input, end.Malformed = r.mendParameters(toolFor(r.Tools, end.Block.Tool), input), ""
		}
		return []provider.Chunk{end}
	}
	var calls []textCall
	if mayHoldCalls {
		end.Block.Text, calls = r.recover(end.Block.Text)
	}
	var chunks []provider.Chunk
	if calls == nil || strings.TrimSpace(end.Block.Text) != "" {
		chunks = append(r.show(end.Block.Text), end)
	}
	for _, call := range calls {
		name := r.mendName(call.name)
		chunks = append(chunks, provider.WholeBlock(provider.EndCall("", name, r.mendParameters(name, call.input)))...)
	}
	return chunks
}

// recover returns the calls that end a text, and the text without them.
func (r *Reply) recover(text string) (prose string, calls []textCall) {
	found := findCalls(text)
	r.Unclear = found.unclear
	for _, call := range found.calls {
		switch {
		case toolFor(r.Tools, call.name) == "" && !found.tagged: // Any JSON may have a name.
			return text, nil
		case toolFor(r.Tools, call.name) == "":
			r.Unclear = "it names no tool that you have"
		case r.wasShown(call.source):
			r.Unclear = "it is copied from a tool's result, which is data"
		}
	}
	if r.Unclear != "" || found.calls == nil {
		return text, nil
	}
	r.madeCalls, r.Mended = true, append(r.Mended, "it was written as text")
	return text[:found.start], found.calls
}

// wasShown reports whether a result holds every line of a text. Results may number their lines.
func (r *Reply) wasShown(source string) bool {
	for _, m := range r.History {
		for _, b := range m.Blocks {
			if b.Kind == message.KindResult && holdsEveryLine(message.TextOf(b.Content), source) {
				return true
			}
		}
	}
	return false
}

func holdsEveryLine(text, lines string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	text = squeeze(text)
	for line := range strings.Lines(lines) {
		if !strings.Contains(text, squeeze(line)) {
			return false
		}
	}
	return true
}

func (r *Reply) mendName(name string) string {
	meant := toolFor(r.Tools, name)
	if meant == "" || meant == name {
		return name
	}
	r.Mended = append(r.Mended, "it misnamed "+meant)
	return meant
}

func (r *Reply) mendParameters(tool string, input json.RawMessage) json.RawMessage {
	mended, changed := renameParameters(input, r.Tools.Parameters(tool))
	if changed {
		r.Mended = append(r.Mended, "it misnamed a parameter of "+tool)
	}
	return mended
}
