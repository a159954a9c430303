package inline

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/phrase"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
)

// A frame is the live area. Its cursor is nil if it is hidden.
type frame struct {
	rows   []string
	cursor *tea.Cursor
}

const (
	maxTaskRows   = 8
	maxAgentRows  = 8
	maxQueuedRows = 4
)

// draw lays out the live area from the bottom up, so that what has the focus
// gets its room first. One row of the window always stays free to print in.
func (m *model) draw(now time.Time) frame {
	look := m.feed.Look
	switch {
	case m.closing || m.suspending:
		return frame{rows: []string{" "}}
	case m.pager != nil:
		return frame{rows: m.pager.View(look.Width, m.height, look.Theme)}
	case !m.ready && !m.question.isShown() && m.composer.Empty() && m.hint.text == "":
		return frame{rows: []string{" "}}
	}
	room, status := m.height-1, m.status()
	m.feed.Working = status.Agents
	var f frame
	var x, y int
	if m.question.isShown() {
		f.rows, x, y = m.question.View(look.Width, max(room-1, min(room, 5)), look.Theme)
	} else {
		f.rows, x, y = m.drawComposer(status, room)
	}
	above := func(rows []string) {
		rows = rows[max(len(rows)-max(room-len(f.rows), 0), 0):]
		f.rows, y = slices.Concat(rows, f.rows), y+len(rows)
	}
	above([]string{""})
	spinner := m.spinner(now)
	above(m.drawQueue())
	if !m.question.isShown() {
		above(m.drawProgress(status, spinner, now, (room-len(f.rows))/2))
	}
	above(m.feed.Live(spinner, now, room-len(f.rows)))
	f.cursor = tea.NewCursor(x, y)
	return f
}

func (m *model) status() rein.Status {
	if session := m.host.Session(); session != nil {
		return session.Status()
	}
	return rein.Status{}
}

func (m *model) spinner(now time.Time) string {
	if m.config.Still || m.question.isShown() {
		return "•"
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[now.UnixMilli()/spinEvery.Milliseconds()%int64(len(frames))])
}

func (m *model) drawComposer(status rein.Status, room int) (rows []string, x, y int) {
	look := m.feed.Look
	var below []string
	if m.showKeys {
		below = keyHelp(look)
	} else if !m.composer.HasMenu() {
		below = m.drawFooter(status)
	}
	below = below[:min(len(below), room-1)]
	most := room - len(below)
	if m.feed.Running() || most > 12 {
		most = max(most*2/3, 1)
	}
	m.composer.Steers = m.feed.Running()
	rows, x, y = m.composer.View(look.Width, most, look.Theme)
	return append(rows, below...), x, y
}

// drawProgress says what the turn is doing, above the agents that it does not wait for and the task list.
func (m *model) drawProgress(status rein.Status, spinner string, now time.Time, room int) (rows []string) {
	look := m.feed.Look
	if m.feed.Running() {
		what, took := m.feed.Activity(now)
		keys := " · Esc interrupts"
		if m.feed.CanBackground() {
			keys += " · Ctrl+B backgrounds"
		}
		row := look.Paint(style.Accent, spinner+" "+what+"…") + look.Paint(style.Faint, " "+feed.Elapsed(took)+keys)
		rows = []string{style.Cut(row, look.Width)}
	}
	if m.question != nil {
		rows = []string{look.Paint(style.Warning, style.Cut("? A question waits until you stop typing", look.Width))}
	}
	agents := m.feed.Agents(spinner, now, min(room-2, maxAgentRows))
	rows, room = append(rows, agents...), room-len(agents)
	open := slices.ContainsFunc(status.Tasks, func(t rein.Task) bool { return t.Status != tasks.Completed })
	if open != m.flipTasks {
		rows = append(rows, look.Tasks(status.Tasks, max(min(room-2, maxTaskRows), 0))...)
	}
	if rows == nil {
		return nil
	}
	return append([]string{""}, rows...)
}

// drawQueue shows what the user has sent that the model has yet to see.
func (m *model) drawQueue() (rows []string) {
	look, queued := m.feed.Look, m.host.Queued()
	if !m.feed.Running() || len(queued) == 0 {
		return nil
	}
	for _, input := range queued[max(len(queued)-maxQueuedRows, 0):] {
		rows = append(rows, look.Paint(style.Accent, "  ↳ ")+plain.Line(input.Shown, look.Width-4))
	}
	note := " queued · ↑ to edit"
	if m.question.isShown() {
		note = " queued; the question is still open"
	}
	return append(rows, look.Paint(style.Faint, style.Cut("    "+phrase.Count(len(queued), "message")+note, look.Width)))
}
