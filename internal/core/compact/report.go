package compact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// A Report says what fills the window, in tokens.
type Report struct {
	// Size is the whole prompt, and Trigger the size at which it is shaped.
	Size, Window, Trigger int
	// Guessed is true if the window is not known.
	Guessed bool
	// Compacts is true if the last resort is a summary.
	Compacts bool
	Parts    []Part
}

// A Part is one kind of content.
type Part struct {
	Name   string
	Tokens int
}

// Report measures the scene.
func (s *Shaper) Report(scene *Scene) Report { return s.look(scene).report() }

// Measure returns the size of a scene that never changes, and leaves the rest of the
// report, which reads nothing of the shaper, for whoever may want it.
func (s *Shaper) Measure(scene *Scene) (size int, report func() Report) {
	p := s.look(scene)
	totals := p.totals()
	return totals.Size, func() Report { return p.withParts(totals) }
}

func (p *pass) report() Report { return p.withParts(p.totals()) }

func (p *pass) totals() Report {
	return Report{Size: p.size(), Window: p.window, Trigger: p.level(triggerShare), Guessed: !p.known, Compacts: p.On[AutoCompact]}
}

func (p *pass) withParts(r Report) Report {
	add := func(name string, estimate int) {
		i := slices.IndexFunc(r.Parts, func(part Part) bool { return part.Name == name })
		if i < 0 {
			i, r.Parts = len(r.Parts), append(r.Parts, Part{Name: name})
		}
		r.Parts[i].Tokens += estimate
	}
	system := (&provider.Request{System: p.System}).EstimateTokens()
	add("system prompt", system)
	add("tools", p.fixedEstimate-system)
	for _, m := range *p.History {
		for i, b := range m.Blocks {
			add(partOf(m, b), message.EstimateTokens(m.Blocks[i:i+1]))
		}
	}
	// The parts are estimates, and are made to add up to what was counted.
	estimate := max(p.estimate(*p.History), 1)
	for i := range r.Parts {
		r.Parts[i].Tokens = r.Parts[i].Tokens * r.Size / estimate
	}
	return r
}

func partOf(m *message.Message, b message.Block) string {
	switch {
	case m.Origin == message.Summary:
		return "summary"
	case len(m.Said) > 0:
		return "your messages"
	case m.Origin == message.Digest:
		return "digests"
	case b.Kind == message.KindResult:
		return "tool results"
	case b.Kind == message.KindCall:
		return "tool calls"
	case m.Role == message.User:
		return "instructions and attachments"
	case b.Kind == message.KindText:
		return "the model's replies"
	}
	return "thinking"
}

// largest names the parts that take the most room.
func (r Report) largest() string {
	parts := slices.Clone(r.Parts)
	slices.SortStableFunc(parts, func(a, b Part) int { return b.Tokens - a.Tokens })
	var names []string
	for _, part := range parts[:min(len(parts), 3)] {
		names = append(names, fmt.Sprintf("%s (%d)", part.Name, part.Tokens))
	}
	return strings.Join(names, ", ")
}
