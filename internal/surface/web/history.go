package web

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
	"github.com/rein/rein/internal/surface/streamjson"
)

// A page of history has so many messages unless more are asked for, and fewer if they are larger than this.
const (
	pageLength   = 200
	maxPageBytes = 8 << 20
)

// A page is the end of some messages.
type page struct {
	Messages []json.RawMessage `json:"messages"`
	More     bool              `json:"more"`

	records []string
	bytes   int
}

// beginReading waits its turn to read a transcript, which bounds the memory of all who do.
func (s *Server) beginReading() (end func()) {
	s.readers <- struct{}{}
	return func() { <-s.readers }
}

// read calls use unless nothing has been stored at the path yet.
func (s *session) read(path string, use func(*archive.Session)) error {
	defer s.server.beginReading()()
	stored, err := archive.Open(transcript.Summary{ID: s.id, Path: path})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	use(stored)
	return stored.Close()
}

// readPage returns the last messages before the first that ends the page, and whether there was such a one.
func (s *session) readPage(ctx context.Context, path string, length int, endsAt func(uuid string) bool) (p page, hasEnded bool, err error) {
	p.Messages = []json.RawMessage{}
	err = s.read(path, func(stored *archive.Session) {
		for m := range stored.Messages(ctx) {
			if hasEnded = endsAt(m.UUID); hasEnded {
				return
			}
			line, err := streamjson.Encode(m)
			if err != nil {
				continue // The record is damaged.
			}
			p.Messages, p.records, p.bytes = append(p.Messages, line), append(p.records, m.UUID), p.bytes+len(line)
			for len(p.Messages) > length || p.bytes > maxPageBytes && len(p.Messages) > 1 {
				p.bytes, p.More = p.bytes-len(p.Messages[0]), true
				p.Messages[0], p.Messages, p.records = nil, p.Messages[1:], p.records[1:]
			}
		}
	})
	return p, hasEnded, err
}

// resetAll is called with mu held.
func (s *session) resetAll() {
	for c := range s.watchers {
		s.reset(c)
	}
}

// reset is called with mu held. It notes how things stand now, and leaves the
// transcript to be read by the client's own goroutine.
func (s *session) reset(c *client) {
	epoch, seq, turn := s.journal.epoch, s.journal.seq, s.journal.latestTurn()
	told, recent := map[string]bool{}, append(messagesOf(turn), s.openMatters()...)
	noteRecords(told, turn)
	for _, p := range s.prompts { // One that is about to be echoed may be in the transcript already.
		told[p.id] = told[p.id] || !p.isStarted
	}
	bytes := 4 << 10
	for _, m := range recent {
		bytes += len(m)
	}
	c.post(parcel{bytes: bytes, build: func(ctx context.Context) []byte {
		p, _, err := s.readPage(ctx, s.path, pageLength, func(uuid string) bool { return told[uuid] })
		if err != nil {
			c.send(encode(errorFrame(s.id, err)))
		}
		// The transcript has gone on meanwhile, with what follows as events.
		s.mu.Lock()
		if later, _ := s.journal.after(seq); s.journal.epoch == epoch {
			noteRecords(told, later)
		}
		s.mu.Unlock()
		if at := slices.IndexFunc(p.records, func(uuid string) bool { return told[uuid] }); at >= 0 {
			p.Messages = p.Messages[:at]
		}
		return encode(object{"type": "reset", "session": s.id, "epoch": epoch, "seq": seq, "messages": append(p.Messages, recent...), "more": p.More})
	}})
}

func (s *session) getSummary(*call) (any, error) {
	s.refresh()
	return s.summary(), nil
}

func (s *session) getHistory(c *call) (any, error) {
	length, err := c.number("limit", pageLength, 1, 1000)
	if err != nil {
		return nil, err
	}
	path, before := s.path, c.URL.Query().Get("before")
	if id := c.URL.Query().Get("agent"); id != "" {
		agent, err := transcript.FindAgent(s.path, id)
		if err != nil {
			return nil, failf(codeNotFound, "the session has no subagent %.80q", id)
		}
		path = transcript.Sidechain(s.path, agent.ID)
	}
	p, hasEnded, err := s.readPage(c.Context(), path, length, func(uuid string) bool { return before != "" && strings.EqualFold(uuid, before) })
	if err == nil && before != "" && !hasEnded {
		return nil, failf(codeNotFound, "the stored conversation has no message %.80q", before)
	}
	return p, err
}

func (s *session) getPrompts(*call) (any, error) {
	prompts, err := s.storedPrompts()
	return object{"prompts": prompts}, err
}

func (s *session) storedPrompts() ([]transcript.Prompt, error) {
	prompts := []transcript.Prompt{}
	err := s.read(s.path, func(stored *archive.Session) { prompts = append(prompts, stored.Prompts()...) })
	return prompts, err
}

func (s *session) getCost(c *call) (any, error) { return s.breakdown(c.Context()), nil }

func (s *session) breakdown(ctx context.Context) archive.Breakdown {
	defer s.server.beginReading()()
	return archive.Break(ctx, transcript.Summary{ID: s.id, Path: s.path}, s.server.config.Pricer())
}
