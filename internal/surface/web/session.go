package web

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

// The states of a session that the server knows by name. A conversation reports others.
const (
	idle        = "idle"
	running     = "running"
	interrupted = "interrupted"
	elsewhere   = "elsewhere"
)

// A session is one that the server has had to do with. Unless it is loaded, it is small.
type session struct {
	server           *Server
	id, folder, path string
	// hasNews is true if its summary may differ from told, which belongs to [Server.announce].
	hasNews atomic.Bool
	told    summary

	// The locks are taken in this order. use is held to load the session, to unload
	// it and to give it a message. reading is held while it learns of its transcript,
	// and saving while its work is written, of which saved is a digest.
	use, reading, saving sync.Mutex
	saved                string
	// scheduled and chosen are like saved, for the file that has the next server load it and for that of its choices.
	scheduled, chosen string

	mu sync.Mutex
	// live is nil unless it is loaded.
	live *live
	// stored and cost are of the transcript as it was last read. While the session
	// is loaded, the cost is what had been spent before.
	stored transcript.Summary
	cost   float64
	// choices are the client's, and outlast an unloading.
	choices choices
	// prompts are queued or under way.
	prompts []*prompt
	// isInterrupted is true while the prompts are held from an earlier server, and isCutOff if one of its turns was under way.
	isInterrupted, isCutOff bool
	isElsewhere             bool
	journal                 journal
	watchers                map[*client]bool
	// active is when something last happened, or a person last looked.
	active time.Time
}

// A summary describes a session to clients.
type summary struct {
	ID        string    `json:"id"`
	Folder    string    `json:"folder"`
	Title     string    `json:"title"`
	Name      string    `json:"name"`
	State     string    `json:"state"`
	Loaded    bool      `json:"loaded"`
	Questions int       `json:"questions"`
	Queued    int       `json:"queued"`
	CostUSD   float64   `json:"cost_usd"`
	Modified  time.Time `json:"modified"`
	Model     string    `json:"model,omitempty"`
	Mode      string    `json:"mode,omitempty"`
	Context   int       `json:"context_tokens,omitempty"`
	Window    int       `json:"window,omitempty"`
}

func (s *session) summary() summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := summary{ID: s.id, Folder: s.folder, State: idle, CostUSD: s.cost, Modified: s.stored.Modified.UTC().Truncate(time.Second)}
	if l := s.live; l != nil && l.session != nil {
		d.Loaded, d.State, d.Questions = true, l.state, len(l.questions)
		d.CostUSD += s.noteStatus()
	}
	for _, p := range s.prompts {
		if !p.isStarted {
			d.Queued++
		}
	}
	switch {
	case s.isElsewhere:
		d.State = elsewhere
	case s.isInterrupted:
		d.State = interrupted
	case d.State == idle && d.Queued > 0:
		d.State = running
	}
	d.Name, d.Title = s.stored.Name, archive.Title(s.stored)
	d.Model, d.Mode, d.Context, d.Window = s.choices.model, s.choices.mode, s.choices.context, s.choices.window
	return d
}

// noteStatus is called with mu held, if the session is open. It returns what that has spent.
func (s *session) noteStatus() (usd float64) {
	status := s.live.session.Status()
	s.choices, s.stored.Name = choicesOf(status), cmp.Or(status.Name, s.stored.Name)
	return status.CostUSD
}

// changed has the summary sent to all clients soon, if it is new.
func (s *session) changed() {
	s.hasNews.Store(true)
	select {
	case s.server.news <- struct{}{}:
	default:
	}
}

// refresh learns what others have done to the transcript of a session that is not loaded.
func (s *session) refresh() {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.mu.Lock()
	isLoaded, known, wasElsewhere := s.live != nil, s.stored, s.isElsewhere
	s.mu.Unlock()
	if isLoaded {
		return
	}
	info, err := os.Stat(s.path)
	isElsewhere, hasGrown := transcript.InUse(s.path), err == nil && info.Size() != known.Size
	if hasGrown {
		s.reread()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isElsewhere = isElsewhere; hasGrown {
		s.journal = newJournal()
		s.resetAll()
	}
	if known.Size > 0 && (hasGrown || isElsewhere != wasElsewhere) {
		s.changed()
	}
}

// reread is called with reading held, while nothing of the server's writes the transcript.
func (s *session) reread() {
	stored, ok := transcript.Locate(s.server.config.Home, s.folder, s.id)
	if !ok {
		return
	}
	cost := s.breakdown(s.server.life).Total.CostUSD
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored, s.cost = stored, cost
}

// publish is called with mu held.
func (s *session) publish(kind string, message []byte) {
	frame := s.journal.add(s.id, message, kind, s.server.journalBytes())
	for c := range s.watchers {
		c.send(frame)
	}
}

// watch gives a client the events after one or, if they are not to be had, a reset.
func (s *session) watch(c *client, epoch string, seq uint64) {
	s.refresh()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[c] = true
	s.tellPresence()
	missed, isWhole := s.journal.after(seq)
	wasRewound := slices.ContainsFunc(missed, func(e entry) bool { return e.kind == "system/conversation_rewound" })
	if epoch != s.journal.epoch || !isWhole || wasRewound {
		s.reset(c)
		return
	}
	for _, e := range missed {
		c.send(e.frame)
	}
}

func (s *session) unwatch(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, c)
	s.tellPresence()
}

// isAttended reports whether a person looks at the session. It is called with mu held.
func (s *session) isAttended() bool {
	for c := range s.watchers {
		if c.isFocused.Load() {
			return true
		}
	}
	return false
}

// openMatters is called with mu held. It returns the messages that still stand, however old they are.
func (s *session) openMatters() (messages []json.RawMessage) {
	if s.live != nil && s.live.jobs != nil {
		messages = append(messages, s.live.jobs)
	}
	for _, p := range s.prompts {
		if !p.isStarted {
			messages = append(messages, p.announcement())
		}
	}
	if s.live != nil {
		for _, q := range s.live.questions {
			messages = append(messages, q.message)
		}
	}
	return messages
}
