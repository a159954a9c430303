package compact

import (
	"fmt"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
)

// digestInputBytes is how much of a call's input a digest shows.
const digestInputBytes = 120

// collapse shows each finished stretch of steps as a digest: what the model said,
// and a line for each call. It costs no request, so it cannot shorten the
// model's own words; a stretch that is mostly those is left to a summary.
func (p *pass) collapse(history []*message.Message) change {
	if !p.On[Collapse] {
		return change{}
	}
	var spans []message.Span
	var stretch []unit
	var steps int
	end := func() {
		var size int
		for _, u := range stretch {
			size += estimateOf(u)
		}
		if text := p.digest(stretch); len(text)/4 < size*2/3 {
			spans, steps = append(spans, message.Span{Records: recordsOf(stretch...), Text: text}), steps+len(stretch)
		}
		stretch = nil
	}
	for _, u := range p.old(history) {
		if u.isStep() {
			stretch = append(stretch, u)
		} else {
			end()
		}
	}
	end()
	return change{shaper: Collapse, what: "shortened " + phrase.Count(steps, "finished step") + " to a digest", edit: message.Edit{Spans: spans}}
}

func (p *pass) digest(stretch []unit) string {
	var b strings.Builder
	for _, u := range stretch {
		if said := strings.TrimSpace(message.TextOf(u[0].Blocks)); said != "" {
			fmt.Fprintf(&b, "You said: %s\n", said)
		}
		for _, call := range u.blocks(message.KindCall) {
			outcome := "ok"
			if u.result(call).IsError {
				outcome = "failed"
			}
			fmt.Fprintf(&b, "%s %s: %s\n", call.Tool, clip.Middle(string(call.Input), digestInputBytes, "…"), outcome)
		}
	}
	return fmt.Sprintf("<digest>\nYour own next %s, in short.%s\n%s</digest>", phrase.Count(len(stretch), "step"), p.recallHint(""),
		strings.ReplaceAll(b.String(), "</digest", `<\/digest`))
}
