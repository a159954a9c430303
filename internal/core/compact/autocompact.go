package compact

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// Shares of the room after a compaction.
const (
	// wordsShare holds the user's own messages, and summaryShare the model's account.
	wordsShare   = 0.3
	summaryShare = 0.12
	// toolsShare holds the loaded tools that stay so.
	toolsShare = 0.1
	// maxFruitless is how many compactions in a row may gain nothing.
	maxFruitless = 2
)

// accountHeading separates the user's words from the summary in the message
// that holds both.
const accountHeading = "\n\n# Your own account of the work so far\n"

// ErrNothingToCompact means that the model has not yet said anything to summarise.
var ErrNothingToCompact = errors.New("there is nothing to compact yet")

func (p *pass) worthCompacting(refused bool) bool {
	head, _ := p.split()
	switch {
	case !slices.ContainsFunc(head, isWork):
		return false
	case refused:
		return !p.compactedForThem
	}
	// The provider may count far more than can be estimated, for a long PDF say.
	unexplained := p.size() - p.fixed - p.tokens(*p.History)
	return p.fruitless < maxFruitless && p.tokens(head)+max(unexplained, 0) > p.share(0.1)
}

// isWork reports whether a message holds something that a summary could shorten.
func isWork(m *message.Message) bool {
	return m.Role == message.Assistant || m.Origin == message.Digest && len(m.Said) == 0 && !isStanding(m)
}

func (p *pass) autoCompact(ctx context.Context) error {
	focus, err := p.permit(ctx, "auto", "")
	if err != nil {
		return err
	}
	err = p.compact(ctx, focus, false)
	if errors.Is(err, ErrNoSummary) || ctx.Err() != nil {
		return err // Nothing was paid for, and the next try may work.
	}
	if p.fruitless++; err == nil && p.size()-p.tokens(unsent(*p.History))+p.standing(unsent(*p.History)) <= p.level(triggerShare-0.1) {
		p.fruitless = 0
	} else if p.fruitless == maxFruitless {
		p.Emit(event.Notice{Text: fmt.Sprintf("Compaction gains nothing, so rein stops paying for it. The window of %d tokens is taken by %s.",
			p.window, p.report().largest())})
	}
	return err
}

// Compact replaces all but the end of the history by a summary, with a focus
// that the user may give.
func (s *Shaper) Compact(ctx context.Context, scene *Scene, focus string) error {
	p := s.look(scene)
	if !slices.ContainsFunc(*p.History, isWork) {
		return ErrNothingToCompact
	}
	if p.room < minRoom {
		return p.tooLong(errors.New("the prompt is too long: the window has no room for a summary"))
	}
	focus, err := p.permit(ctx, "manual", focus)
	if err != nil {
		return err
	}
	s.fruitless = 0
	return p.compact(ctx, focus, true)
}

func (p *pass) permit(ctx context.Context, trigger, focus string) (string, error) {
	if p.Before == nil {
		return focus, nil
	}
	return p.Before(ctx, trigger, focus)
}

// split returns what a summary replaces, and the recent end that is kept. That
// is at most a quarter of the history, or what the model has not yet seen.
func (p *pass) split() (head, tail []*message.Message) {
	history := *p.History
	limit := min(p.share(recentShare), p.tokens(history)/4)
	start, tokens := len(history), 0
	units := unitsOf(history)
	firstWork := slices.IndexFunc(units, func(u unit) bool { return isWork(u[0]) })
	for i, u := range slices.Backward(units) {
		tokens += p.tokens(u)
		unseen := len(history)-start < len(unsent(history)) && tokens <= p.share(stepShare+0.05)
		if u[0].Origin != "" || i <= firstWork && (!unseen || p.overflows > 0) || tokens > limit && !unseen {
			break
		}
		start -= len(u)
	}
	return history[:start], history[start:]
}

func (p *pass) compact(ctx context.Context, focus string, manual bool) error {
	p.Emit(event.Compacting{})
	before := p.size()
	head, tail := p.split()
	summary, notes, err := p.summarise(ctx, focus)
	if err != nil {
		return err
	}
	done := event.Compacted{BoundaryUUID: uuid.NewString(), SummaryUUID: uuid.NewString(), Manual: manual, Before: before,
		Kept: recordsOf(tail), Edit: message.Edit{Results: map[string]string{}}}
	for _, result := range unit(tail).blocks(message.KindResult) {
		if result.Shaped {
			done.Edit.Results[result.CallID] = message.TextOf(result.Content)
		}
	}
	done.Said = p.wordsToKeep(head, min(p.share(wordsShare), p.share(limitShare-summaryShare)-p.tokens(tail)))
	done.Text = message.KeepLoaded(p.toolsToKeep(head)) + p.opening(done.Said) + accountHeading + p.account(summary)
	opening := &message.Message{Role: message.User, Blocks: []message.Block{message.Text(done.Text)}, Records: []string{done.SummaryUUID},
		Said: done.Said, Origin: message.Summary}
	*p.History = append([]*message.Message{opening}, done.Edit.Apply(tail)...)
	p.meter.assume(0, 0)
	p.fixedEstimate = estimateFixed(p.Scene) // Loaded tools may have gone with the head.
	p.PrefixChanged("the conversation was compacted")
	done.After = p.size()
	p.count(AutoCompact, max(before-done.After, 0))
	done.Freed = maps.Clone(p.Freed)
	p.Emit(done)

	if notes != "" && p.SaveNotes != nil {
		if err := p.SaveNotes(notes); err != nil {
			p.Emit(event.Notice{Text: fmt.Sprintf("The notes from the compaction could not be saved: %v.", err)})
		}
	}
	if p.Reannounce != nil {
		for _, block := range p.Reannounce(*p.History) {
			p.Tell(block)
		}
	}
	if p.After != nil {
		for _, block := range p.After(ctx, done.Trigger(), summary) {
			p.Tell(block)
		}
	}
	return nil
}

// toolsToKeep returns the tools that the head has loaded, less the earliest of them if they cannot all fit.
func (p *pass) toolsToKeep(head []*message.Message) []string {
	tokens := func(loaded ...string) int {
		return p.meter.scale((&provider.Request{Tools: p.Tools.Specs(loaded...)}).EstimateTokens())
	}
	names, _ := message.LoadedTools(head)
	for len(names) > 0 && tokens(names...)-tokens() > p.share(toolsShare) {
		names = names[1:]
	}
	return names
}

// wordsToKeep returns the user's messages word for word. If they cannot all
// fit, the longest lose their middles, and then the oldest but the first go.
func (p *pass) wordsToKeep(head []*message.Message, tokens int) []string {
	var said []string
	for _, m := range head {
		said = append(said, m.Said...)
	}
	said = slices.DeleteFunc(said, func(text string) bool { return text == "" }) // An image alone has no words.
	const wrapper, shortest = len("<user>\n\n</user>\n"), 400
	left := p.bytes(tokens)
	total := func(limit int) (bytes int) {
		for _, text := range said {
			bytes += min(len(text), limit) + wrapper
		}
		return bytes
	}
	for len(said) > 2 && total(shortest) > left {
		said = slices.Delete(said, 1, 2)
	}
	limit := left
	for limit > 1 && total(limit) > left {
		limit = limit * 9 / 10
	}
	for i, text := range said {
		said[i] = clip.Middle(text, limit, "\n[…]\n")
	}
	return said
}

func (p *pass) opening(said []string) string {
	var b strings.Builder
	b.WriteString("The conversation so far is condensed below." + p.recallHint("") + " Go on with the work.\n\n# What the user said\n")
	for _, text := range said {
		b.WriteString("<user>\n" + text + "\n</user>\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (p *pass) account(summary string) string {
	return clip.Middle(strings.ReplaceAll(summary, accountHeading, "\n"), p.bytes(p.share(2*summaryShare)), "\n[…]\n")
}

// errNoCompaction means that the history does not start with a summary.
var errNoCompaction = errors.New("the conversation has not been compacted")

// Summary returns the model's account in the latest compaction.
func Summary(history []*message.Message) (string, error) {
	_, account, err := summaryIn(history)
	return account, err
}

func summaryIn(history []*message.Message) (opening, account string, err error) {
	if len(history) == 0 || history[0].Origin != message.Summary {
		return "", "", errNoCompaction
	}
	text := message.TextOf(history[0].Blocks)
	if at := strings.LastIndex(text, accountHeading); at >= 0 {
		return text[:at], text[at+len(accountHeading):], nil
	}
	return "", text, nil // Claude Code wrote it.
}

// EditSummary puts the user's text in the place of the model's account.
func (s *Shaper) EditSummary(scene *Scene, text string) error {
	opening, _, err := summaryIn(*scene.History)
	if err != nil {
		return err
	}
	span := message.Span{Records: (*scene.History)[0].Records, Text: opening + accountHeading + text}
	s.look(scene).apply(change{shaper: "user", what: "replaced the summary", edit: message.Edit{Spans: []message.Span{span}}})
	return nil
}

// DropRepeats takes out some records that say nothing new.
func (s *Shaper) DropRepeats(scene *Scene, records []string) {
	if len(records) > 0 {
		s.look(scene).apply(change{shaper: Snip, what: "dropped repeated instructions", edit: message.Edit{Spans: []message.Span{{Records: records}}}})
	}
}
