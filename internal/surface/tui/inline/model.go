package inline

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/pager"
	"github.com/rein/rein/internal/surface/tui/style"
)

const (
	// spinEvery is the pace of the spinner, and deltaFrame how long the pieces
	// of a reply are gathered before they are drawn.
	spinEvery  = 100 * time.Millisecond
	deltaFrame = 16 * time.Millisecond
)

// model is the state of the screen. Only Bubble Tea's goroutine touches it.
type model struct {
	config Config
	host   Host
	out    *output

	width, height int
	feed          *feed.Feed
	composer      *composer.Composer
	// question and pager are nil unless they are open.
	question *question
	pager    *pager.Pager
	// statusLine holds the rows of the user's own footer.
	statusLine []string
	// ready is false until the questions of the start are over.
	ready               bool
	showKeys, flipTasks bool
	closing, suspending bool
	spinning, gathering bool
	hint                hint
	lastKey, lastTyped  time.Time
	blurred             bool
	reports             reports

	printer
	// behind is the frame that waits on the main screen while the pager is open.
	frame, behind frame
}

func newModel(config Config, host Host) *model {
	out := &output{file: config.Out}
	config.Composer.Lend = out.lend
	m := &model{config: config, host: host, out: out, composer: composer.New(config.Composer),
		feed: &feed.Feed{Look: feed.Look{Theme: config.Theme}}}
	m.resize(terminalSize(config.Out))
	return m
}

func (m *model) resize(width, height int) {
	m.width, m.height = max(width, 12), max(height, 3)
	m.feed.Look.Width = m.width - 1 // Terminals differ in what they do after the last column.
}

func (m *model) Init() tea.Cmd {
	m.reports.awaited++
	if theme := m.config.Theme; theme.Colour && theme.Background == style.Unknown {
		return tea.Batch(tea.RequestCursorPosition, tea.RequestBackgroundColor)
	}
	return tea.RequestCursorPosition
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	now := time.Now()
	switch piece := msg.(type) {
	case rein.Delta:
		return m, m.gather(piece, now)
	case rein.AgentEvent:
		return m, m.gather(piece, now)
	}
	cmd := m.handle(msg, now)
	m.outbox = append(m.outbox, m.feed.Take()...)
	m.frame = m.draw(now)
	return m, tea.Batch(cmd, m.print(), m.spin())
}

func (m *model) handle(msg tea.Msg, now time.Time) tea.Cmd {
	switch msg := msg.(type) {
	case action:
		return msg(m)
	case rein.Event:
		return m.show(msg, now)
	case tea.KeyPressMsg, tea.PasteMsg:
		m.lastKey = now
		m.setPresent(true)
		return m.input(msg, now)
	case tea.WindowSizeMsg:
		width, height := m.width, m.height
		if m.resize(msg.Width, msg.Height); m.width != width || m.height != height {
			m.host.Resized()
		}
	case tea.CursorPositionMsg:
		m.reported()
	case tea.BackgroundColorMsg:
		if m.feed.Look.Background = style.Light; msg.IsDark() {
			m.feed.Look.Background = style.Dark
		}
	case tea.FocusMsg:
		m.blurred = false
		m.setPresent(true)
	case tea.BlurMsg:
		m.blurred = true
		m.setPresent(false)
	case tea.ResumeMsg:
		m.suspending = false
	default:
		return m.compose(msg)
	}
	return nil
}

func (m *model) setPresent(present bool) {
	if session := m.host.Session(); session != nil {
		session.SetPresent(present)
	}
}

func (m *model) show(e rein.Event, now time.Time) tea.Cmd {
	m.feed.Show(e, now)
	const awayAfter = 30 * time.Second
	// Routine work is no reason to call the user back.
	if ended, ok := e.(rein.TurnEnded); ok && (!ended.Unattended || ended.Err != nil) && (m.blurred || now.Sub(m.lastKey) > awayAfter && ended.Duration > awayAfter) {
		return m.notify("rein has finished")
	}
	return nil
}

// gather takes a piece of the reply or of an agent's work without drawing it, so
// that fast models cost no more than sixty frames a second.
func (m *model) gather(piece rein.Event, now time.Time) tea.Cmd {
	if m.feed.Show(piece, now); m.gathering {
		return nil
	}
	m.gathering = true
	return after(deltaFrame, func(m *model) tea.Cmd { m.gathering = false; return nil })
}

// spin keeps the clock going while there is something to wait for. Otherwise no timer runs.
func (m *model) spin() tea.Cmd {
	if m.spinning || !m.feed.Running() && len(m.feed.Working) == 0 || m.question.isShown() || m.pager != nil {
		return nil
	}
	m.spinning = true
	return after(spinEvery, func(m *model) tea.Cmd { m.spinning = false; return nil })
}

func after(delay time.Duration, work action) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return work })
}

func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.frame.rows, "\n"))
	view.Cursor, view.AltScreen, view.ReportFocus = m.frame.cursor, m.pager != nil, true
	if m.nudged { // A frame that differs in nothing would not put the cursor back.
		view.Content += style.Reset
	}
	return view
}
