package line

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/rein/rein/internal/surface/tui/composer"
	"github.com/rein/rein/internal/surface/tui/feed"
)

const (
	// pasteGap is the longest pause between the lines of one paste.
	pasteGap = 15 * time.Millisecond
	// reaction is how long it takes a user who is typing to notice a question.
	reaction = time.Second
)

// A typed line is one that the user ended with Enter.
type typed struct {
	text string
	at   time.Time
}

// Run reads the user's lines until [Screen.Close].
func (s *Screen) Run() error {
	lines, signals := make(chan typed), make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	defer signal.Stop(signals)
	go s.read(lines)
	var draft []string
	var began time.Time
	var settled <-chan time.Time
	for {
		select {
		case <-s.closed:
			return nil
		case <-signals:
			draft, settled = nil, nil
			s.interrupt()
		case line := <-lines:
			if draft == nil {
				began = line.at
			}
			if isPaste := settled != nil; isPaste && strings.IndexAny(draft[0], "!/") == 0 {
				draft[0] = " " + draft[0] // It is text, not a command.
			}
			text, goesOn := strings.CutSuffix(line.text, `\`)
			if draft, settled = append(draft, text), nil; !goesOn {
				settled = time.After(pasteGap)
			}
		case <-settled:
			s.take(strings.Join(draft, "\n"), began)
			draft, settled = nil, nil
		}
	}
}

func (s *Screen) read(lines chan<- typed) {
	for reader := bufio.NewReader(s.config.In); ; {
		text, err := reader.ReadString('\n')
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			s.host.Exit(err)
			return
		}
		select {
		case lines <- typed{strings.TrimRight(text, "\r\n"), time.Now()}:
		case <-s.closed:
			return
		}
	}
}

// take gives text to the question if it was begun after that was printed, and otherwise to the model.
func (s *Screen) take(text string, began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompted, s.warned = false, false
	switch {
	case s.answers != nil && text == "" && (s.feed.Running() || s.hasAgents()) && began.Sub(s.asked) < reaction:
		// It may end a message that the question has cut short, and must not choose the default.
		s.print("That came too soon to count as an answer.")
		s.prompt("Answer: ")
	case s.answers != nil && began.After(s.asked):
		s.answers <- text
		s.answers = nil
	case strings.TrimSpace(text) == "":
		if !s.feed.Running() && s.answers == nil {
			s.prompt("> ")
		}
	default:
		images, err := composer.Images(text, s.config.Dir, s.config.Env)
		if err != nil {
			s.feed.Add(feed.Warning(fmt.Sprintf("An image is left out: %v.", err)))
		}
		if s.host.Submit(composer.Input{Text: text, Images: images}); s.feed.Running() && len(s.host.Queued()) > 0 {
			s.feed.Add(feed.Note("Queued for the next step."))
		}
		s.flush()
	}
}

func (s *Screen) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompted = true // The terminal has echoed ^C.
	switch {
	case s.host.Interrupt():
	case s.warned, s.answers != nil && !s.hasAgents(): // With nothing to interrupt, such a question is one of the start.
		s.host.Exit(nil)
	default:
		s.warned = true
		s.print("Press Ctrl+C again to exit.")
		s.promptAgain()
	}
}

func (s *Screen) hasAgents() bool {
	session := s.host.Session()
	return session != nil && len(session.Status().Agents) > 0
}
