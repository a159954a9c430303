package compact

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// A meter ties rein's estimates to the provider's last count.
type meter struct {
	// counted is the size of a prompt that was estimated at estimated.
	counted, estimated int
	// density is how many tokens the provider counts for each that is estimated.
	density float64
}

func (m *meter) record(counted, estimated int) {
	const densest = 3
	m.assume(counted, estimated)
	m.density = min(float64(counted)/float64(max(estimated, 1)), densest)
}

// assume moves the meter to a history that the provider has not counted.
func (m *meter) assume(counted, estimated int) { m.counted, m.estimated = counted, estimated }

// scale errs on the large side: it never goes below the estimate.
func (m *meter) scale(estimate int) int { return int(float64(estimate) * max(m.density, 1)) }

func estimateFixed(scene *Scene) int {
	loaded, _ := message.LoadedTools(*scene.History)
	return (&provider.Request{System: scene.System, Tools: scene.Tools.Specs(loaded...)}).EstimateTokens()
}

func estimateOf(messages []*message.Message) int {
	return (&provider.Request{Messages: messages}).EstimateTokens()
}

func (p *pass) estimate(history []*message.Message) int {
	return p.fixedEstimate + estimateOf(history)
}

// tokens returns the size of some messages.
func (p *pass) tokens(messages []*message.Message) int { return p.meter.scale(estimateOf(messages)) }

// bytes returns how much text takes about so many tokens.
func (p *pass) bytes(tokens int) int { return int(4 * float64(tokens) / max(p.meter.density, 1)) }

// size returns that of the prompt: the provider's count, and an estimate of what came since.
func (p *pass) size() int {
	return p.meter.counted + p.meter.scale(p.estimate(*p.History)-p.meter.estimated)
}

// sizeAfterEdit returns the size of the prompt with another history. What is
// freed may be what the provider had already cleared, so the estimate is the floor.
func (p *pass) sizeAfterEdit(history []*message.Message) int {
	return max(p.size()-p.tokens(*p.History)+p.tokens(history), p.fixed+p.tokens(history))
}

func (p *pass) freedBy(c change, history []*message.Message) int {
	return p.tokens(history) - p.tokens(c.edit.Apply(history))
}

const (
	// minGuessedRoom is the least room that a guess may leave. A server that refuses less is asked again.
	minGuessedRoom = 2000
	// ceilingGrowth is the part by which each reply raises a guess.
	ceilingGrowth = 0.005
)

// learn takes the window and the prompt's true size from a refusal.
func (s *Shaper) learn(scene *Scene, refusal *provider.Error) {
	p := s.look(scene)
	window, counted := refusal.Sizes()
	if counted > 0 {
		s.meter.record(counted, p.estimate(*p.History))
	}
	switch name, ceiling := scene.Model.Name, min(p.window, p.size()*9/10); {
	case window > 0 && (window != p.window || !p.known):
		scene.Emit(event.WindowLearned{Model: name, Tokens: window})
		s.forgetWindow(name)
		s.Windows = withEntry(s.Windows, name, window)
	case window == 0 && refusal.Class == provider.TooLong && ceiling-p.fixed >= minGuessedRoom:
		s.ceilings = withEntry(s.ceilings, name, ceiling) // All that is known is that this much was too much.
	}
}

func withEntry(windows map[string]int, model string, tokens int) map[string]int {
	if windows == nil {
		windows = map[string]int{}
	}
	windows[model] = tokens
	return windows
}

func (s *Shaper) forgetWindow(model string) {
	delete(s.Windows, model)
	delete(s.ceilings, model)
}

// raiseCeiling lets a guess recover from a refusal that had a passing cause, such as a
// server whose slots share their memory. If the guess was right, that costs a refusal now and then.
func (s *Shaper) raiseCeiling(model *provider.Model) {
	if _, ok := s.ceilings[model.Name]; ok {
		s.ceilings[model.Name] = int(float64(s.Window(model)) * (1 + ceilingGrowth))
	}
}

// A cache is what is known of the provider's prompt cache.
type cache struct {
	model string
	// tokens is how much of the last prompt the provider has cached, as of at.
	tokens int
	at     time.Time
	// broken says why the next request cannot use it, if rein knows.
	broken string
	// tools is how many had been loaded, and cleared what the provider left out.
	tools, cleared int
}

// PrefixChanged notes why the next request will miss the cache, as a clause.
func (s *Shaper) PrefixChanged(cause string) {
	if s.cache.broken == "" {
		s.cache.broken = cause
	}
}

// Restart forgets the counts, for a history that was resumed or rewound. The
// rest describes that history's last reply, and may be zero.
func (s *Shaper) Restart(model string, usage message.Usage, at time.Time) {
	s.meter.assume(0, 0)
	s.cache, s.fruitless = cache{model: model, tokens: cachedBy(usage), at: at, tools: -1}, 0
}

func cachedBy(usage message.Usage) int { return usage.CacheRead + usage.CacheWrite }

// Counted takes the provider's count of the prompt of the reply that ends the history.
func (s *Shaper) Counted(scene *Scene, usage message.Usage) {
	if usage.Prompt() == 0 { // A reply that broke off may have no count.
		return
	}
	asked := (*scene.History)[:len(*scene.History)-1]
	counted, estimated := usage.Prompt(), estimateFixed(scene)+estimateOf(asked)
	if scene.Model.WindowAdvice != "" && s.meter.suggestsCut(counted, estimated, asked) {
		expected := s.meter.counted + s.meter.scale(estimated-s.meter.estimated)
		scene.Emit(event.Notice{Text: fmt.Sprintf("The server read %d tokens of about %d, so it has probably dropped part of the conversation. %s", counted, expected, scene.Model.WindowAdvice)})
		// It was more than the window holds, whatever the estimate says, unless that is far off.
		if counted = expected; 2*expected > scene.Model.Window {
			counted = max(expected, scene.Model.Window)
		}
	}
	s.meter.record(counted, estimated)
}

// suggestsCut reports whether a count is too low for a prompt that the server has read whole.
// Ollama drops what does not fit without a word, and this is the only trace.
func (m *meter) suggestsCut(counted, estimated int, history []*message.Message) bool {
	const smallestWindow = 256 // Below that, the count is no real one.
	least := m.counted*9/10 + (estimated-m.estimated)*2/5
	for _, said := range history {
		for _, b := range said.Blocks {
			if b.Kind == message.KindThinking || b.Kind == message.KindImage { // Templates leave out old thinking, and encoders differ.
				least -= m.scale(message.EstimateTokens([]message.Block{b}))
			}
		}
	}
	return estimated >= m.estimated && smallestWindow < counted && counted < least
}

// Replied takes the rest of that reply's counts, and reports what it paid for
// twice. Cleared is what the provider left out itself.
func (s *Shaper) Replied(scene *Scene, usage message.Usage, cleared int) {
	if usage.Prompt() == 0 {
		return
	}
	loaded, _ := message.LoadedTools(*scene.History)
	if freed := cleared - s.cache.cleared; freed > 0 {
		s.count(Microcompact, freed)
		s.PrefixChanged("the provider cleared old results")
		scene.Emit(event.Shaped{Shaper: Microcompact, What: "the provider cleared old results", Freed: freed})
	}
	const noise = 1024 // Providers cache in blocks, and nothing below a minimum.
	if lost := min(s.cache.tokens, usage.Prompt()) - usage.CacheRead; lost > max(noise, s.cache.tokens/10) {
		scene.Emit(event.CacheMissed{Tokens: lost, Cause: s.look(scene).whyMissed(len(loaded))})
	}
	s.cache = cache{model: scene.Model.Name, tokens: cachedBy(usage), at: s.now(), tools: len(loaded), cleared: cleared}
	s.overflows, s.compactedForThem = 0, false
	s.raiseCeiling(scene.Model)
	if window := cmp.Or(s.ceilings[scene.Model.Name], s.Windows[scene.Model.Name]); window > 0 && usage.Prompt() > window {
		s.forgetWindow(scene.Model.Name) // The server has taken more.
	}
}

func (p *pass) whyMissed(tools int) string {
	switch {
	case p.cache.model != p.Model.Name:
		return "the model changed"
	case p.cacheHasExpired():
		return fmt.Sprintf("the cache expired during a pause of %s", p.now().Sub(p.cache.at).Round(time.Minute))
	case p.cache.broken != "":
		return p.cache.broken
	case p.cache.tools >= 0 && tools != p.cache.tools && !p.Model.DefersTools:
		return "a tool was loaded"
	}
	return "the provider did not serve it, though the prefix is unchanged"
}

func (p *pass) cacheHasExpired() bool {
	return p.Model.CacheLife > 0 && !p.cache.at.IsZero() && p.now().Sub(p.cache.at) > p.Model.CacheLife
}

func (s *Shaper) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}
