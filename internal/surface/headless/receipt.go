package headless

import (
	"fmt"
	"strings"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
)

// receiptRows is how many files, commands or rules a receipt lists.
const receiptRows = 10

// receipt follows the answer with rein's own account of the turn: what changed,
// what ran after that, the cost, and how to allow what was refused. Unless
// progress is detailed, the account is printed only if it is wanted and files changed.
func (p *reporter) receipt(e rein.TurnEnded, sessionID string, wanted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if u := e.Usage; p.detailed && u.Prompt() > 0 || wanted && e.Receipt != nil {
		p.print("")
		if e.Receipt != nil {
			p.changes(e.Receipt, sessionID)
		}
		p.print(p.paint(dim, fmt.Sprintf("%s · %s · %d tokens in (%d%% cached, %d written) · %d out · $%.4f", e.Duration.Round(100*time.Millisecond),
			phrase.Count(e.Calls, "call"), u.Prompt(), 100*u.CacheRead/max(u.Prompt(), 1), u.CacheWrite, u.Output, e.CostUSD())))
	}
	if len(p.remedies) > 0 {
		var quoted []string
		for _, rule := range p.remedies[:min(len(p.remedies), receiptRows)] {
			quoted = append(quoted, "'"+strings.ReplaceAll(rule, "'", `'\''`)+"'")
		}
		p.warn("To allow what was refused, add: --allowedTools " + strings.Join(quoted, " "))
	}
	p.remedies = nil
}

func (p *reporter) changes(r *rein.Receipt, sessionID string) {
	row := func(label, colour, text string) { p.print(p.paint(colour, fmt.Sprintf("%-9s", label)) + text) }
	room := max(p.width()-24, 20)
	for _, f := range r.Files[:min(len(r.Files), receiptRows)] {
		row(f.Change, bold, plain.Line(f.Path, room)+p.lineCounts(f.Added, f.Removed))
	}
	if more := len(r.Files) - receiptRows; more > 0 {
		row("", "", "and "+phrase.Count(more, "more file"))
	}
	for _, c := range r.Commands[max(len(r.Commands)-receiptRows, 0):] {
		label, colour := "no exit", yellow
		if c.ExitCode != nil && *c.ExitCode == 0 {
			label, colour = "exit 0", green
		} else if c.ExitCode != nil {
			label, colour = fmt.Sprint("exit ", *c.ExitCode), red
		}
		text := plain.Line(c.Command, room)
		if c.ChangedFiles {
			text += p.paint(dim, " (made the last change)")
		}
		row(label, colour, text)
	}
	if len(r.Commands) == 0 {
		row("ran", yellow, "no command after the last change")
	}
	if r.PromptID != "" && !p.hidesUndo {
		row("undo", dim, p.paint(dim, fmt.Sprintf("rein rewind %.8s %.8s", sessionID, r.PromptID)))
	}
}

func (p *reporter) lineCounts(added, removed int) string {
	if added+removed == 0 {
		return ""
	}
	return " " + p.paint(green, fmt.Sprint("+", added)) + " " + p.paint(red, fmt.Sprint("-", removed))
}
