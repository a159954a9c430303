package inline

import (
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/surface/tui/style"
)

// printer moves finished rows into the scrollback, in order.
type printer struct {
	outbox []string
	// printing is true while a printTurn is on its way, and nudged flips with each that prints.
	printing, nudged bool
}

// A printTurn is the moment at which to print. It names no rows, since how many
// fit is known only when it arrives.
type printTurn struct{}

// print returns the next step in emptying the outbox, and the end once that is
// done. Rows wait while the pager or the shell has the screen.
func (m *model) print() tea.Cmd {
	if m.printing {
		return nil
	}
	if m.printing = len(m.outbox) > 0 && m.pager == nil && !m.suspending; m.printing {
		m.out.hold(true)
		return func() tea.Msg { return printTurn{} }
	}
	if m.out.hold(false); m.closing {
		return tea.Quit
	}
	return nil
}

// intercept sees each message just before Bubble Tea acts on it.
func (m *model) intercept(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg := msg.(type) {
	case printTurn:
		if m.printing = false; m.pager == nil && !m.suspending {
			return tea.Println(m.nextChunk())()
		}
	case tea.SuspendMsg:
		m.out.flush() // What restores the terminal for the shell must not be held.
	case tea.WindowSizeMsg:
		if m.pager != nil && m.config.Env.Get("TMUX") != "" { // It is known to move the saved cursor with the rows that it wraps.
			m.out.riseAfterPager(m.behind.rewrapped(msg.Width))
		} else if moved := m.frame.rewrapped(msg.Width); moved > 0 && m.pager == nil && rewraps(m.config.Env) {
			_, _ = m.out.Write([]byte(ansi.CursorUp(moved))) // The next frame reports a broken terminal.
		}
	}
	return msg
}

// nextChunk takes as many rows as fit above the live area. More at once would
// push a copy of that area into the scrollback.
func (m *model) nextChunk() string {
	room := max(m.height-max(len(m.frame.rows), 1), 1)
	var chunk []string
	for len(m.outbox) > 0 && len(chunk) < room {
		if style.Width(m.outbox[0]) >= m.width { // The window has shrunk since it was drawn.
			m.outbox = slices.Concat(style.Break(m.outbox[0], m.width-1), m.outbox[1:])
		}
		chunk, m.outbox = append(chunk, m.outbox[0]), m.outbox[1:]
	}
	m.nudged = !m.nudged
	return strings.Join(chunk, "\n") + style.Reset // Bubble Tea would skip a lone empty row.
}

// rewrapped returns how many rows a terminal adds above the cursor when it
// wraps the frame again at a width. Bubble Tea does not know of them, and would
// leave the top of the old frame behind.
func (f frame) rewrapped(width int) (added int) {
	if f.cursor == nil || width < 1 {
		return 0
	}
	for _, row := range f.rows[:f.cursor.Y] {
		added += max(style.Width(row)-1, 0) / width
	}
	return added + f.cursor.X/width
}

// rewraps reports whether the terminal is known to wrap its lines again when it
// is resized. In one that does not, to make up for it would erase finished rows.
func rewraps(env environ.Env) bool {
	name := env.Get("TERM")
	return slices.ContainsFunc([]string{"TMUX", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION"}, func(v string) bool { return env.Get(v) != "" }) ||
		slices.ContainsFunc([]string{"tmux", "screen", "foot", "alacritty", "kitty", "ghostty", "wezterm"}, func(known string) bool { return strings.Contains(name, known) })
}

func terminalSize(file *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}
