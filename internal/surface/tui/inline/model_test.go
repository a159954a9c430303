package inline

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
)

// queue is a host without a session.
type queue struct {
	Host
	inputs []composer.Input
	// busy is true while there is something to interrupt.
	busy bool
}

func (q *queue) Interrupt() (was bool) {
	was, q.busy = q.busy, false
	return was
}

func (q *queue) Unqueue() (inputs []composer.Input) {
	inputs, q.inputs = q.inputs, nil
	return inputs
}

func (q *queue) Session() *rein.Session      { return nil }
func (q *queue) Submit(input composer.Input) { q.inputs = append(q.inputs, input) }
func (q *queue) Queued() []composer.Input    { return q.inputs }

func running(width, height int) *model {
	m := newModel(Config{Out: os.Stdout, Theme: style.Theme{Attributes: true, Colour: true}}, &queue{})
	m.ready = true
	m.resize(width, height)
	m.Update(rein.TurnStarted{})
	return m
}

var enter = tea.KeyPressMsg{Code: tea.KeyEnter}

func allow() *question {
	return newQuestion(dialog.Form{Title: "Run it?", Options: []dialog.Option{{Label: "Yes"}, {Label: "No"}}})
}

func TestAKeyThatWasOnItsWayAnswersNothing(t *testing.T) {
	m, q, now := running(80, 24), allow(), time.Now()
	m.reported()
	m.ask(q, now)
	m.input(enter, now.Add(2*time.Second)) // The link is slow: the terminal's reply is behind it.
	m.reported()
	if len(q.answer) > 0 || q.isShown() {
		t.Fatalf("answered: %v, shown: %v", len(q.answer) > 0, q.isShown())
	}
	m.present(now.Add(4 * time.Second))
	m.reported()
	if m.input(enter, now.Add(4*time.Second)); len(q.answer) == 0 {
		t.Error("a key typed after the question was drawn did not answer it")
	}
}

func TestAQuestionStepsBackForAUserWhoGoesOnTyping(t *testing.T) {
	m, q, now := running(80, 24), allow(), time.Now()
	m.reported()
	m.input(tea.KeyPressMsg{Code: 'a', Text: "a"}, now)
	if m.ask(q, now); q.isShown() {
		t.Fatal("it was shown while the user typed")
	}
	m.present(now.Add(2 * time.Second))
	m.reported()
	m.input(tea.KeyPressMsg{Code: 'b', Text: "b"}, now.Add(5*time.Second))
	m.input(tea.KeyPressMsg{Code: '1', Text: "1"}, now.Add(5*time.Second))
	if rows, _, _ := m.composer.View(80, 5, style.Theme{}); len(q.answer) > 0 || !strings.Contains(rows[0], "ab1") {
		t.Errorf("answered: %v; the composer has %q", len(q.answer) > 0, rows)
	}
}

func TestTextAndEnterAtAQuestionAreAMessage(t *testing.T) {
	for _, text := range []string{"no", "/help", "@x"} {
		m, q, now := running(80, 24), allow(), time.Now()
		m.ask(q, now)
		m.reported()
		for _, r := range text {
			m.input(tea.KeyPressMsg{Code: r, Text: string(r)}, now.Add(time.Minute))
		}
		m.input(tea.PasteMsg{Content: " then"}, now.Add(time.Minute))
		m.input(enter, now.Add(time.Minute))
		if queued := m.host.Queued(); len(q.answer) > 0 || len(queued) != 1 || queued[0].Text != text+" then" {
			t.Errorf("%q: answered: %v, queued: %v", text, len(q.answer) > 0, queued)
		}
	}
}

func TestEscapeStopsWhatHasYetToStart(t *testing.T) {
	host := &queue{busy: true, inputs: []composer.Input{{Text: "next"}}}
	m := newModel(Config{Out: os.Stdout}, host)
	m.input(tea.KeyPressMsg{Code: tea.KeyEscape}, time.Now())
	if rows, _, _ := m.composer.View(80, 5, style.Theme{}); host.busy || m.hint.text != "" || rows[0] != "❯ next" {
		t.Errorf("busy: %v, the hint %q, the composer %q", host.busy, m.hint.text, rows)
	}
}

func TestAGuestGetsTheTerminalItselfAfterWhatWasHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "terminal")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := &output{file: file, holding: true}
	fmt.Fprint(out, "restored ")
	g := guest{exec.Command("sh", "-c", "test -f /dev/stdout && echo direct"), out}
	g.SetStdout(out)
	err = g.Run()
	if got, _ := os.ReadFile(path); err != nil || string(got) != "restored direct\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheLiveAreaFitsEveryWindow(t *testing.T) {
	for _, width := range []int{20, 40, 200} {
		for height := 3; height < 30; height++ {
			m := running(width, height)
			m.composer.Restore(composer.Input{Text: strings.Repeat("a long draft ", 60)})
			m.host.Submit(composer.Input{Shown: "queued"})
			m.Update(rein.BlockStarted{Block: message.Text("")})
			m.Update(rein.Delta{Text: "| a | b |\n|---|---|\n" + strings.Repeat("| 1 | 2 |\n", 40)})
			for _, step := range []func(){func() {}, func() { m.showKeys = true }, func() { m.ask(allow(), time.Now()) }} {
				step()
				m.Update(nil)
				if rows := m.frame.rows; len(rows) >= height || m.frame.cursor.Y >= len(rows) {
					t.Fatalf("%d rows, with the cursor in %d, in a window of %dx%d", len(rows), m.frame.cursor.Y, width, height)
				}
			}
		}
	}
}

// BenchmarkFrame draws a reply that is streaming, after conversations of several lengths.
func BenchmarkFrame(b *testing.B) {
	for _, entries := range []int{0, 100, 10_000} {
		b.Run(fmt.Sprint(entries, " entries"), func(b *testing.B) {
			m := running(120, 40)
			for range entries {
				m.feed.Add(feed.Reply("An earlier **reply**, with `code` in it."))
			}
			m.Update(rein.BlockStarted{Block: message.Text("")})
			m.Update(rein.Delta{Text: strings.Repeat("A paragraph that is *still* being written. ", 6)})
			m.outbox = nil
			for b.Loop() {
				m.Update(nil)
				m.View()
			}
		})
	}
}

func TestRowsThatTmuxWrapsBehindThePagerAreMadeUpFor(t *testing.T) {
	m := running(80, 24)
	m.config.Env = []string{"TMUX=1"}
	m.Update(tea.PasteMsg{Content: strings.Repeat("x", 70)})
	m.Update(tea.KeyPressMsg{Code: 'o', Mod: tea.ModCtrl})
	m.out.hold(true)
	m.intercept(m, tea.WindowSizeMsg{Width: 20, Height: 24})
	m.intercept(m, tea.WindowSizeMsg{Width: 60, Height: 24})
	for range 2 {
		fmt.Fprint(m.out, "\x1b[?1049lframe")
	}
	if got := m.out.held.String(); got != "\x1b[?1049l\x1b[Aframe\x1b[?1049lframe" {
		t.Errorf("the terminal got %q", got)
	}
}
