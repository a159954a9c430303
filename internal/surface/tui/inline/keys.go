package inline

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/pager"
)

// hintLife is how long a hint stands, and so how soon a key must be pressed again.
const hintLife = 2 * time.Second

// A hint stands in the footer for a moment. If a key gave it, the same key confirms it.
type hint struct {
	text, key string
	given     time.Time
}

func (m *model) giveHint(key, text string, now time.Time) tea.Cmd {
	m.hint = hint{text, key, now}
	return after(hintLife, func(m *model) tea.Cmd {
		if m.hint.given.Equal(now) {
			m.hint = hint{}
		}
		return nil
	})
}

// input hands a key or a paste to whatever has the focus.
func (m *model) input(msg tea.Msg, now time.Time) tea.Cmd {
	var key string
	if press, ok := msg.(tea.KeyPressMsg); ok {
		key = press.String()
	}
	again := key != "" && m.hint.key == key
	m.hint = hint{}
	switch {
	case key == "ctrl+z":
		return m.suspend(now)
	case key == "ctrl+l":
		return tea.ClearScreen
	case m.pager != nil:
		if m.pager.Update(msg) {
			m.pager = nil
		}
		return m.present(now)
	case key == "ctrl+o":
		m.pager, m.behind = pager.New("Transcript", m.feed.Len, m.feed.Full), m.frame
		m.withhold()
		return nil
	case m.question.isShown() && m.claims(msg, now):
		m.answer(msg)
		return nil
	}
	wasShowingKeys := m.showKeys
	if m.showKeys = key == "?" && m.composer.Empty() && !wasShowingKeys; m.showKeys || wasShowingKeys && (key == "?" || key == "esc") {
		return nil
	}
	if cmd, handled := m.shortcut(key, again, now); handled {
		return cmd
	}
	m.lastTyped = now
	m.withhold()
	return tea.Batch(m.compose(msg), m.present(now))
}

// withhold takes the question off the screen, until it is presented again.
func (m *model) withhold() {
	if m.question != nil {
		m.question.shown = time.Time{}
	}
}

func (m *model) compose(msg tea.Msg) tea.Cmd {
	input, cmd := m.composer.Update(msg)
	if input != nil {
		m.lastTyped = time.Time{} // The message is finished.
		m.host.Submit(*input)
	}
	return cmd
}

// shortcut acts on the keys that are not the composer's. Again is true if the key confirms its own hint.
func (m *model) shortcut(key string, again bool, now time.Time) (cmd tea.Cmd, handled bool) {
	free := !m.composer.HasMenu()
	switch {
	case key == "esc" && free, key == "alt+esc" && free: // The latter is two in one read.
		cmd = m.escape(again || key == "alt+esc", now)
	case key == "ctrl+c" && free:
		cmd = m.cancel(again, now)
	case key == "ctrl+d" && m.composer.Empty() && free:
		if m.feed.Running() && !again {
			return m.giveHint(key, "Press Ctrl+D again to stop the turn and exit", now), true
		} else if len(m.feed.Working) > 0 && !again {
			return m.giveHint(key, "Press Ctrl+D again to stop the agents and exit", now), true
		}
		m.host.Exit(nil)
	case key == "up" && free && m.composer.Empty() && len(m.host.Queued()) > 0:
		m.unqueue()
	case key == "ctrl+b" && m.feed.CanBackground():
		if !m.host.Session().Background() {
			cmd = m.giveHint("", "This cannot go to the background", now)
		}
	case key == "shift+tab":
		cmd = m.cycleMode(now)
	case key == "ctrl+t":
		if m.flipTasks = !m.flipTasks; len(m.status().Tasks) == 0 {
			m.flipTasks, cmd = false, m.giveHint("", "There are no tasks", now)
		}
	case key == "alt+p":
		m.command("/model")
	default:
		return nil, false
	}
	return cmd, true
}

func (m *model) command(text string) { m.host.Submit(composer.Input{Text: text, Shown: text}) }

// unqueue puts the inputs that wait back into the composer, and reports whether there were any.
func (m *model) unqueue() bool {
	inputs := m.host.Unqueue()
	for _, input := range slices.Backward(inputs) {
		m.composer.Restore(input)
	}
	return len(inputs) > 0
}

// interrupt stops all that the user has sent, and reports whether there was
// anything. The feed cannot tell: it learns of a turn only once that has started.
func (m *model) interrupt() bool {
	waited := m.unqueue() // First, or the next input would start.
	return m.host.Interrupt() || waited || m.feed.Running()
}

func (m *model) escape(again bool, now time.Time) tea.Cmd {
	switch empty := m.composer.Empty(); {
	case m.interrupt():
	case again && empty:
		m.command("/rewind")
	case again:
		m.composer.Clear()
	case empty:
		return m.giveHint("esc", "Press Esc again to rewind", now)
	default:
		return m.giveHint("esc", "Press Esc again to clear", now)
	}
	return nil
}

func (m *model) cancel(again bool, now time.Time) tea.Cmd {
	switch {
	case again:
		m.host.Exit(nil)
		return nil
	case m.interrupt():
	case !m.composer.Empty():
		m.composer.Clear()
	}
	return m.giveHint("ctrl+c", "Press Ctrl+C again to exit", now)
}

func (m *model) cycleMode(now time.Time) tea.Cmd {
	status := m.status()
	if len(status.Modes) == 0 {
		return nil
	}
	next := status.Modes[(slices.Index(status.Modes, status.Mode)+1)%len(status.Modes)]
	if err := m.host.SetMode(next); err != nil {
		return m.giveHint("", err.Error(), now)
	}
	return nil
}

func (m *model) suspend(now time.Time) tea.Cmd {
	if !canSuspend() {
		return m.giveHint("", "There is no shell to go back to", now)
	}
	m.suspending, m.pager = true, nil
	return tea.Batch(tea.Suspend, m.present(now))
}
