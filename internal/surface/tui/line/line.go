// Package line is the terminal for screen readers and dumb terminals. It only
// appends plain lines, and leaves the editing of input to the terminal's driver.
package line

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/dialog"
	"github.com/rein/rein/internal/surface/tui/feed"
	"github.com/rein/rein/internal/surface/tui/style"
)

// A Host acts on what the user does. None of its methods blocks.
type Host interface {
	// Session is nil until one is open.
	Session() *rein.Session
	Submit(composer.Input)
	// Queued lists the inputs that wait for the model.
	Queued() []composer.Input
	// Interrupt reports whether there was anything to stop.
	Interrupt() bool
	Exit(cause error)
}

// Config describes the terminal.
type Config struct {
	In, Out *os.File
	Dir     string
	Env     environ.Env
}

// A Screen is the terminal. Its methods may be called from any goroutine.
type Screen struct {
	config Config
	host   Host
	closed chan struct{}

	mu   sync.Mutex
	feed feed.Feed
	// answers takes the user's lines while a question is open, and asked is when that was printed.
	answers chan string
	asked   time.Time
	// prompted is true while the cursor stands behind a prompt.
	prompted bool
	// status is the last that was told, and own the user's status line.
	status string
	own    []string
	// warned is true if the last thing that the user did was Ctrl+C.
	warned bool
}

// New returns a screen.
func New(config Config, host Host) *Screen {
	return &Screen{config: config, host: host, closed: make(chan struct{}), feed: feed.Feed{Look: feed.Look{Words: true}}}
}

// The methods below that are not exported are called with mu held.

func (s *Screen) print(rows ...string) {
	if len(rows) == 0 {
		return
	}
	if s.prompted {
		rows, s.prompted = append([]string{""}, rows...), false
	}
	fmt.Fprintln(s.config.Out, strings.Join(rows, "\n"))
}

func (s *Screen) prompt(text string) {
	fmt.Fprint(s.config.Out, text)
	s.prompted = true
}

func (s *Screen) flush() { s.print(s.feed.Take()...) }

// promptAgain prints what is finished, and then the prompt that this has displaced.
func (s *Screen) promptAgain() {
	switch s.flush(); {
	case s.prompted:
	case s.answers != nil:
		s.prompt("Answer: ")
	case !s.feed.Running():
		s.prompt("> ")
	}
}

// Close ends [Screen.Run].
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompted {
		fmt.Fprintln(s.config.Out)
	}
	close(s.closed)
}

// Feed calls change with the feed, and prints what that finishes.
func (s *Screen) Feed(change func(*feed.Feed)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed.Look.Width = 79; term.IsTerminal(int(s.config.Out.Fd())) {
		if width, _, _ := term.GetSize(int(s.config.Out.Fd())); width > 0 {
			s.feed.Look.Width = max(width-1, 12)
		}
	}
	change(&s.feed)
	s.flush()
}

// Show takes an event of the session.
func (s *Screen) Show(e rein.Event) {
	if step, ok := e.(rein.AgentEvent); ok {
		if _, isDelta := step.Event.(rein.Delta); isDelta { // They are many, and none is shown.
			return
		}
	}
	s.Feed(func(f *feed.Feed) {
		if s.prompted { // An agent's news may come while the user is asked for something.
			defer s.promptAgain()
		}
		f.Show(e, time.Now())
		if call, ok := e.(rein.CallDecided); ok && call.Allowed && effect.IsShellTool(call.Tool) {
			f.Add(feed.Note("Running %s", call.Summary))
		}
	})
}

// Ready prompts for input, after the model and mode if they have changed.
func (s *Screen) Ready() {
	session := s.host.Session()
	if session == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status := session.Status()
	text := style.Safe(fmt.Sprintf("The model is %s, and the mode %s.", status.Model, status.Mode))
	if s.own != nil {
		text = strings.Join(s.own, "\n")
	}
	if s.print(""); text != s.status {
		s.status = text
		s.print(text)
	}
	s.prompt("> ")
}

// StatusLine replaces what [Screen.Ready] tells by rows of the user's own.
func (s *Screen) StatusLine(rows []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own = nil
	for _, row := range rows {
		s.own = append(s.own, ansi.Strip(row))
	}
}

// Restore prints an input that was not sent, since there is no composer to put it in.
func (s *Screen) Restore(input composer.Input) {
	s.Feed(func(f *feed.Feed) { f.Add(feed.Note("To send again: %s", input.Text)) })
}

// Lend refuses, since the terminal is being read all the time.
func (s *Screen) Lend(cmd *exec.Cmd) error {
	return fmt.Errorf("the plain mode opens no editor: edit %s yourself", cmd.Args[len(cmd.Args)-1])
}

// Ask prints a form and reads its answer, again if that is not understood.
func (s *Screen) Ask(ctx context.Context, form dialog.Form) dialog.Result {
	if form.Secret {
		defer hideInput(s.config.In)()
	}
	answers := make(chan string, 1)
	defer s.Feed(func(*feed.Feed) { s.answers = nil })
	for complaint := ""; ; {
		s.Feed(func(f *feed.Feed) {
			if complaint == "" {
				s.print(append([]string{""}, form.Lines(f.Look.Width)...)...)
			} else {
				s.print(complaint)
			}
			dropTypedAhead(s.config.In)
			s.answers, s.asked = answers, time.Now()
			s.prompt("Answer: ")
		})
		select {
		case <-ctx.Done():
			return dialog.Result{Cancelled: true}
		case text := <-answers:
			result, err := form.Parse(text)
			if err == nil {
				return result
			}
			complaint = style.Safe(err.Error())
		}
	}
}
