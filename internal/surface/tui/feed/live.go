package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/surface/tui/style"
)

// Running reports whether a turn has started and not ended.
func (f *Feed) Running() bool { return !f.began.IsZero() }

// CanBackground reports whether the turn waits for a shell command or an agent.
func (f *Feed) CanBackground() bool {
	return f.delegate != nil || slices.ContainsFunc(f.calls, func(c *call) bool { return effect.IsShellTool(c.tool) && !c.began.IsZero() || c.agent != nil })
}

// Live draws what is not finished, as of the last [Feed.Take], in at most so many rows.
func (f *Feed) Live(spinner string, now time.Time, maxRows int) (rows []string) {
	l := f.Look
	if b := f.block; b != nil && len(b.live) > 0 {
		if !b.shown {
			rows = []string{""}
		}
		rows = append(rows, b.live...)
	} else if b != nil && b.kind == message.KindThinking && b.text.Len() > 0 {
		text := b.text.String()
		text = clip.Tail(text, 4*l.Width)
		rows = []string{"", l.Paint(style.Faint, "∴ "+lastRow(strings.Join(strings.Fields(style.Safe(text)), " "), l.Width-2))}
	}
	running := slices.DeleteFunc(slices.Clone(f.calls), func(c *call) bool { return c.began.IsZero() })
	if len(running) > 0 && (!f.tight || rows != nil) {
		rows = append(rows, "")
	}
	for _, c := range running {
		outputRows := min((maxRows-1)/len(running)-1, resultRows)
		if i := slices.IndexFunc(f.Working, func(a rein.AgentStatus) bool { return c.agent != nil && a.ID == c.agent.ID }); i >= 0 {
			rows = append(rows, l.working(f.Working[i], spinner, now, outputRows > 0)...)
		} else {
			rows = append(rows, c.live(l, spinner, now, outputRows)...)
		}
	}
	return rows[max(len(rows)-max(maxRows, 0), 0):]
}

// lastRow returns as much of the end of a line as fits.
func lastRow(line string, width int) string {
	for style.Width(line) > width {
		_, rest, ok := strings.Cut(line, " ")
		if !ok {
			return style.Cut(line, width)
		}
		line = rest
	}
	return line
}

// Activity says what the turn waits for, and how long it has run.
func (f *Feed) Activity(now time.Time) (what string, took time.Duration) {
	what = plain.Line(f.activity, 60)
	switch {
	case f.retryAt.After(now):
		what = "Retrying in " + Elapsed(f.retryAt.Sub(now)+time.Second)
	case len(f.hooks) > 0:
		what = plain.Line(cmp.Or(strings.TrimRight(f.hooks[0].Status, ".…"), "Running a "+f.hooks[0].Event+" hook"), 60)
	case f.block != nil && f.block.kind == message.KindCall && f.block.text.Len() >= 1000:
		what += fmt.Sprintf(" (%d kB)", f.block.text.Len()/1000)
	case f.block == nil && len(f.calls) > 0 && f.calls[0].began.IsZero():
		what = "Checking " + plain.Line(f.calls[0].tool, 40)
	case f.block == nil && len(f.calls) > 0:
		what = "Running"
	}
	return what, now.Sub(f.began)
}

// Tasks draws the task list in at most so many rows, around the first task that is open.
func (l Look) Tasks(list []rein.Task, maxRows int) (rows []string) {
	shown := list
	if len(list) > maxRows {
		first := max(slices.IndexFunc(list, func(t rein.Task) bool { return t.Status != tasks.Completed }), 0)
		first = min(first, len(list)-max(maxRows-1, 0))
		shown = list[first : first+max(maxRows-1, 0)]
	}
	for _, task := range shown {
		subject := plain.Line(task.Subject, max(l.Width-4, 4))
		switch task.Status {
		case tasks.Completed:
			rows = append(rows, "  "+l.Paint(style.Good, "✓ ")+l.Paint(style.Faint, subject))
		case tasks.InProgress:
			rows = append(rows, "  "+l.Paint(style.Accent, "▸ ")+l.Paint(style.Bold, subject))
		default:
			rows = append(rows, "  "+l.Paint(style.Faint, "○ ")+subject)
		}
	}
	if hidden := len(list) - len(shown); hidden > 0 && maxRows > 0 {
		rows = append(rows, l.Paint(style.Faint, style.Cut("    and "+phrase.Count(hidden, "other task"), l.Width)))
	}
	return rows
}
