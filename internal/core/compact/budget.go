package compact

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/tool"
)

const (
	defaultMaxResult = 50_000
	maxPreviewBytes  = 4000
	// One result may take resultShare of the room, and those of a step stepShare together.
	resultShare = 0.15
	stepShare   = 0.6
)

// budget replaces each new result that is over its tool's limit by a preview and
// the path of the whole. An exempt result goes only if the step cannot hold it.
func (p *pass) budget() change {
	if !p.On[Budget] {
		return change{}
	}
	step := lastStep(*p.History)
	if step == nil {
		return change{}
	}
	toolOf := map[string]string{}
	for _, call := range step.blocks(message.KindCall) {
		toolOf[call.CallID] = call.Tool
	}
	results := step.blocks(message.KindResult)
	sizeOf := func(b message.Block) int { return p.meter.scale(message.EstimateTokens(b.Content)) }
	slices.SortStableFunc(results, func(a, b message.Block) int { return sizeOf(b) - sizeOf(a) })

	total, previews := p.tokens(step[1:]), map[string]string{}
	allowed := p.roomBeside(p.standing(*p.History))
	previewBytes := min(maxPreviewBytes, p.bytes(p.share(resultShare))/max(len(results), 2))
	for _, result := range results {
		limit := cmp.Or(p.Tools.MaxResult(toolOf[result.CallID]), defaultMaxResult)
		text := message.TextOf(result.Content)
		overOwn := limit != tool.Exempt && len(text) > min(limit, p.bytes(p.share(resultShare)))
		const worthIt = 100 // Tokens that the note itself takes.
		if result.Shaped || !overOwn && total <= allowed || sizeOf(result) < p.meter.scale(previewBytes/4+worthIt) {
			continue
		}
		previews[result.CallID] = p.preview(result.CallID, text, previewBytes)
		total -= sizeOf(result) - p.meter.scale(len(previews[result.CallID])/4)
	}
	return change{shaper: Budget, what: "replaced " + phrase.Count(len(previews), "long result") + " by a preview", edit: message.Edit{Results: previews, Unsent: true}}
}

// roomBeside returns how large new input may be, next to what will stay anyway.
func (p *pass) roomBeside(staying int) int {
	return max(min(p.share(stepShare), p.share(triggerShare-0.05)-staying), p.share(resultShare))
}

func (p *pass) preview(callID, text string, limit int) string {
	where := p.recallHint(callID)
	if p.Save != nil && text != "" {
		if path, err := p.Save(callID, text); err == nil {
			where = " All of it is in " + path + ": use Grep, or Read a small range."
		}
	}
	return fmt.Sprintf("<persisted-output>\nThe result, with %d bytes of text, is too large for the context.%s\n\n%s\n</persisted-output>",
		len(text), where, clip.Middle(text, limit, "\n[…]\n"))
}

// shortenUnsent cuts the middle out of new messages that no window could hold,
// such as a huge log that was piped in.
func (p *pass) shortenUnsent() change {
	messages := slices.DeleteFunc(slices.Clone(unsent(*p.History)), (*message.Message).IsResults)
	var staying int
	units := unitsOf(*p.History)
	for i, u := range units {
		if !u.isStep() || !slices.ContainsFunc(units[i+1:], unit.isStep) { // Of the steps, only the last.
			staying += p.tokens(u)
		}
	}
	c := p.shorten(messages, p.roomBeside(staying-p.tokens(messages)))
	c.edit.Unsent = true
	return c
}

// shortenStanding does the same to instructions that leave no room to work.
func (p *pass) shortenStanding() change {
	messages := slices.DeleteFunc(slices.Clone(*p.History), func(m *message.Message) bool { return !isStanding(m) })
	if p.tokens(messages) <= p.share(stepShare) {
		return change{}
	}
	return p.shorten(messages, p.share(0.5))
}

func (p *pass) shorten(messages []*message.Message, left int) change {
	if !p.On[Budget] || p.tokens(messages) <= left {
		return change{}
	}
	// The small ones stay whole, and the others share what is left.
	slices.SortStableFunc(messages, func(a, b *message.Message) int {
		return message.EstimateTokens(a.Blocks) - message.EstimateTokens(b.Blocks)
	})
	var edit message.Edit
	for i, m := range messages {
		size, fair := p.tokens(unit{m}), left/(len(messages)-i)
		if size > fair {
			note := "\n[The middle of this message is left out, since it does not fit the context." + p.recallHint(shortID(m.ID())) + "]\n"
			text := clip.Middle(message.TextOf(m.Blocks), p.bytes(fair), note)
			edit.Spans = append(edit.Spans, message.Span{Records: m.Records, Text: cmp.Or(text, "[An attachment is left out, since it does not fit the context.]")})
		}
		left -= min(size, fair)
	}
	return change{Budget, "cut the middle out of " + phrase.Count(len(edit.Spans), "message") + " too long for the window", edit, true}
}

// shortID is as much of a record's uuid as Recall needs.
func shortID(uuid string) string { return uuid[:min(len(uuid), 8)] }
