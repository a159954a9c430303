// Package compact keeps a conversation within the model's window. Five shapers,
// cheapest first, change what the model sees; the transcript keeps everything,
// and each of their decisions is an event.
//
// To edit what was already sent costs a cache miss and voids signed thinking.
// So apart from the budget, which sees results before they are sent, the shapers
// wait until the window is nearly full, and then free most of it together.
package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/tool"
)

// The shapers' names, in the order in which they act.
const (
	Budget       = "budget"
	Snip         = "snip"
	Microcompact = "microcompact"
	Collapse     = "collapse"
	AutoCompact  = "auto-compact"
)

// Shares of the room, which is the window less the system prompt and the tools.
const (
	// Past triggerShare, the shapers bring the history down to targetShare.
	triggerShare = 0.8
	targetShare  = 0.4
	// One miss pays for all edits, so the cheap shapers go on until ampleShare.
	ampleShare = 0.25
	// recentShare is the end of the history that is left as it is.
	recentShare = 0.15
	// limitShare leaves room for the reply.
	limitShare = 0.92
)

// Config says what the shapers may do, and connects them to their session.
type Config struct {
	// On holds the names of the shapers that may act.
	On map[string]bool
	// MaxWindow, unless zero, is a window to keep to even if the model's is larger.
	MaxWindow int
	// CanRecall is true if the model has the Recall tool.
	CanRecall bool
	// Save keeps a long result in a file, and returns its path.
	Save func(callID, text string) (string, error)
	// Reannounce returns what the model must be told again after a compaction.
	Reannounce func(history []*message.Message) []message.Block
	// Before, if it is set, returns the focus of a compaction, or why there must be
	// none. After returns more to tell the model. The trigger is "manual" or "auto".
	Before func(ctx context.Context, trigger, focus string) (string, error)
	After  func(ctx context.Context, trigger, summary string) []message.Block
	// SaveNotes, if it is set, keeps what a summary found worth remembering.
	SaveNotes func(notes string) error
	// Now is the clock. Nil means the real one.
	Now func() time.Time
}

// A Shaper shapes one conversation. It is not safe for concurrent use.
type Shaper struct {
	Config
	// Windows are those that refusals have revealed, by model.
	Windows map[string]int
	// Freed counts the tokens that each shaper has removed.
	Freed map[string]int

	// ceilings are guesses at a window, by model, from refusals that gave no figure.
	ceilings map[string]int

	meter meter
	cache cache
	// overflows counts the refusals since the last reply, and compactedForThem
	// is true once a summary has been tried against them.
	overflows        int
	compactedForThem bool
	// fruitless counts the compactions in a row that failed or left no room to work.
	fruitless int
}

// A Scene is the conversation as it stands, and the means to act on it.
type Scene struct {
	// History is replaced, never changed in place.
	History *[]*message.Message
	Model   *provider.Model
	System  []string
	Tools   *tool.Pool
	// Retries is how often a failed request for a summary is sent again.
	Retries int
	// Request returns the request that a history would make.
	Request func([]*message.Message) *provider.Request
	Emit    func(event.Event)
	// Tell appends a message from the harness.
	Tell func(message.Block)
	// Book pays for a request of the shapers' own.
	Book func(message.Usage)
}

// A pass is one look at a scene. Its sizes are in the provider's tokens.
type pass struct {
	*Shaper
	*Scene
	// fixed is the system prompt and the tools, and room the rest of the window.
	window, fixed, room int
	// fixedEstimate is fixed before scaling. Finding it takes a walk through the history.
	fixedEstimate int
	// known is false if the window is only a guess.
	known bool
}

// minRoom is the least in which a conversation can be held at all.
const minRoom = 256

// Window returns the number of tokens that a model's context is kept within.
func (s *Shaper) Window(model *provider.Model) int {
	const guess = 128_000
	window := cmp.Or(s.Windows[model.Name], model.Window, s.MaxWindow, guess)
	return min(window, cmp.Or(s.MaxWindow, window), cmp.Or(s.ceilings[model.Name], window))
}

func (s *Shaper) look(scene *Scene) *pass {
	name := scene.Model.Name
	p := &pass{Shaper: s, Scene: scene, window: s.Window(scene.Model), known: s.Windows[name]+s.ceilings[name]+scene.Model.Window+s.MaxWindow > 0}
	p.fixedEstimate = estimateFixed(scene)
	p.fixed = s.meter.scale(p.fixedEstimate)
	p.room = p.window - p.fixed
	return p
}

// share returns a part of the room, and level the size of a prompt that fills it.
func (p *pass) share(part float64) int { return int(part * float64(p.room)) }
func (p *pass) level(part float64) int { return p.fixed + p.share(part) }

// Fit shapes the history for the next request. It fails only if that cannot be made to fit.
func (s *Shaper) Fit(ctx context.Context, scene *Scene) error {
	p := s.look(scene)
	if p.room < minRoom { // The server may have been given a larger window since, and only a request can tell.
		s.forgetWindow(scene.Model.Name)
		p = s.look(scene)
	}
	if p.known && p.room < minRoom {
		return p.tooLong(fmt.Errorf("the prompt is too long: the system prompt and tools alone take about %d tokens of a window of %d (--bare needs less)", p.fixed, p.window))
	}
	p.apply(p.budget())
	switch size := p.size(); {
	case size > p.level(triggerShare):
		if err := p.shrink(ctx, p.level(targetShare), false); err != nil {
			return err
		}
	case p.cacheHasExpired() && size > p.level(targetShare)/2:
		// The whole prompt is paid for anyway, so old results go at no cost.
		if clearing := p.microcompact(*p.History); p.freedBy(clearing, *p.History) > p.share(0.1) {
			p.apply(clearing)
		}
	}
	return p.enforceLimit()
}

// Overflowed makes the history smaller after the provider has refused it: by
// the cheap shapers if they can, and else by one compaction. It fails if there
// is no reason to try again.
func (s *Shaper) Overflowed(ctx context.Context, scene *Scene, refusal *provider.Error) error {
	s.learn(scene, refusal)
	p := s.look(scene)
	before := p.size()
	const maxOverflows = 3
	if s.overflows++; p.room >= minRoom && s.overflows <= maxOverflows {
		p.apply(p.budget())
		if p.size() > p.level(triggerShare) || p.size() == before {
			if err := p.shrink(ctx, min(p.level(targetShare), p.fixed+(before-p.fixed)/2), true); err != nil {
				return err
			}
		}
		if p.enforceLimit() == nil && p.size() < before {
			return nil
		}
	}
	s.overflows, s.compactedForThem = 0, false
	return p.tooLong(refusal)
}

// shrink brings the prompt down to a target. The cheap shapers' edits are made
// only if they suffice, since a summary is cheapest from the history as it is cached.
func (p *pass) shrink(ctx context.Context, target int, refused bool) error {
	var changes []change
	history := *p.History
	for _, shaper := range []func([]*message.Message) change{p.snip, p.microcompact, p.collapse} {
		if c := shaper(history); !c.edit.IsZero() {
			changes, history = append(changes, c), c.edit.Apply(history)
		}
		if p.sizeAfterEdit(history) <= min(target, p.level(ampleShare)) {
			break
		}
	}
	if changes != nil && p.sizeAfterEdit(history) <= target {
		p.apply(changes...)
		return nil
	}
	if p.On[AutoCompact] && p.worthCompacting(refused) {
		p.compactedForThem = refused
		err := p.autoCompact(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrNoSummary) && (refused || p.size() > p.level(limitShare)) {
			return err
		}
		p.Emit(event.Notice{Text: fmt.Sprintf("The conversation could not be compacted: %v.", err)})
	}
	if freed := p.size() - p.sizeAfterEdit(history); refused || freed > p.share(0.1) || p.size() > p.level(limitShare) {
		p.apply(changes...)
	}
	return nil
}

// enforceLimit is the last resort, for a prompt that would be refused or, by
// some local servers, cut without a word.
func (p *pass) enforceLimit() error {
	over := func() bool { return p.known && p.size() > p.level(limitShare) }
	if over() {
		p.apply(p.shortenUnsent())
	}
	if over() {
		p.apply(p.shortenStanding())
	}
	if over() && p.On[AutoCompact] {
		p.apply(p.dropOldest())
	}
	// Where rein only estimates, the provider has the last word.
	if over() && (p.Model.WindowAdvice != "" || p.MaxWindow > 0) && p.size() > p.window {
		return p.tooLong(fmt.Errorf("the prompt is too long: about %d tokens for a window of %d", p.size(), p.window))
	}
	return nil
}

func (p *pass) tooLong(cause error) error {
	advice := cmp.Or(p.Model.WindowAdvice, "Choose a model with a larger window.")
	if !p.On[AutoCompact] && p.room >= minRoom {
		advice = "Auto-compact is off: run /compact. " + advice
	}
	return fmt.Errorf("%w. The room is taken by %s. %s", cause, p.report().largest(), advice)
}

// A change is a shaper's proposal.
type change struct {
	shaper, what string
	edit         message.Edit
	lossy        bool
}

func (p *pass) apply(changes ...change) {
	for _, c := range changes {
		if c.edit.IsZero() {
			continue
		}
		freed, history := p.freedBy(c, *p.History), c.edit.Apply(*p.History)
		if !c.edit.Unsent {
			p.meter.assume(p.sizeAfterEdit(history), p.estimate(history))
			p.PrefixChanged("the history was shaped (" + c.shaper + ")")
		}
		*p.History = history
		p.count(c.shaper, freed)
		p.Emit(event.Shaped{Shaper: c.shaper, What: c.what, Freed: freed, Lossy: c.lossy, Edit: c.edit})
	}
}

func (s *Shaper) count(shaper string, freed int) {
	if s.Freed == nil {
		s.Freed = map[string]int{}
	}
	s.Freed[shaper] += freed
}

// recallHint tells the model how to get back what a note stands for.
func (p *pass) recallHint(id string) string {
	switch {
	case !p.CanRecall:
		return ""
	case id == "":
		return " Recall can search the original."
	}
	return fmt.Sprintf(" Recall with id %q shows it.", id)
}
