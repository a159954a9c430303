package web

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

// newsPeriod is the least time between two summaries of a session.
const newsPeriod = 100 * time.Millisecond

func isUUID(id string) bool { return len(id) == len(uuid.Nil.String()) && uuid.Validate(id) == nil }

// sessionIn returns the one value that stands for a session. Its id must be a UUID.
func (s *Server) sessionIn(folder, id string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id] == nil {
		s.sessions[id] = &session{server: s, id: id, folder: folder, path: s.config.Home.Transcript(folder, id), journal: newJournal(), watchers: map[*client]bool{}}
	}
	return s.sessions[id]
}

// find knows only the sessions that started in the server's folders.
func (s *Server) find(id string) (*session, error) {
	s.mu.Lock()
	known := s.sessions[id]
	s.mu.Unlock()
	if known != nil {
		return known, nil
	}
	for _, folder := range s.config.Folders {
		if _, err := os.Stat(s.config.Home.Transcript(folder, id)); !isUUID(id) || err != nil {
			continue
		}
		// The transcripts of a/b and a-b share a folder.
		if slices.ContainsFunc(transcript.List(s.config.Home, folder), func(stored transcript.Summary) bool { return stored.ID == id }) {
			return s.sessionIn(folder, id), nil
		}
	}
	return nil, failf(codeNotFound, "the server's folders have no session %.80q", id)
}

func (s *Server) newSession(c *call) (any, error) {
	const maxNameBytes = 200
	var body struct{ Folder, Name string }
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	folder := cmp.Or(body.Folder, s.config.Folders[0])
	if !slices.Contains(s.config.Folders, folder) {
		return nil, failf(codeForbidden, "%.200q is not one of the server's folders: start the server with --folder", folder)
	} else if len(body.Name) > maxNameBytes {
		return nil, failf(codeBadRequest, "a name may have at most %d bytes", maxNameBytes)
	}
	made := s.sessionIn(folder, uuid.NewString())
	made.use.Lock()
	defer made.use.Unlock()
	made.mu.Lock()
	made.stored.Name, made.stored.Modified = body.Name, time.Now()
	made.mu.Unlock()
	if _, err := made.load(); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, made.id)
		return nil, err
	}
	return made.summary(), nil
}

// A listed session is a row of the list before it is described.
type listed struct {
	transcript.Summary
	folder string
	hits   []archive.Hit
}

func (s *Server) listSessions(c *call) (any, error) {
	limit, limitErr := c.number("limit", 50, 1, 500)
	offset, offsetErr := c.number("offset", 0, 0, math.MaxInt32)
	if err := cmp.Or(limitErr, offsetErr); err != nil {
		return nil, err
	}
	all := s.everySession()
	if query := strings.TrimSpace(c.URL.Query().Get("q")); query != "" {
		var err error
		if all, err = s.search(c.Context(), all, query); err != nil {
			return nil, err
		}
	}
	type row struct {
		summary
		Hits []archive.Hit `json:"hits,omitzero"`
	}
	rows, rest := []row{}, all[min(offset, len(all)):]
	for _, l := range rest[:min(limit, len(rest))] {
		found := s.sessionIn(l.folder, l.ID)
		found.refresh()
		rows = append(rows, row{found.summary(), l.hits})
	}
	return object{"sessions": rows, "more": len(rest) > limit}, nil
}

// everySession lists those that are stored, loaded or owed work, latest first.
func (s *Server) everySession() (all []listed) {
	isListed := map[string]bool{}
	for _, folder := range s.config.Folders {
		for _, stored := range transcript.List(s.config.Home, folder) {
			if isUUID(stored.ID) && !isListed[stored.ID] {
				all, isListed[stored.ID] = append(all, listed{Summary: stored, folder: folder}), true
			}
		}
	}
	for _, known := range s.allSessions() {
		known.mu.Lock()
		if stored := known.stored; !isListed[known.id] && (known.live != nil || known.isInterrupted) {
			stored.ID, stored.Path = known.id, known.path
			all = append(all, listed{Summary: stored, folder: known.folder})
		}
		known.mu.Unlock()
	}
	slices.SortFunc(all, func(a, b listed) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID)) })
	return all
}

func (s *Server) search(ctx context.Context, all []listed, query string) (found []listed, err error) {
	var stored []transcript.Summary
	for _, l := range all {
		stored = append(stored, l.Summary)
	}
	defer s.beginReading()()
	matches, _, err := archive.Search(ctx, stored, archive.Query{Text: query})
	hits := map[string][]archive.Hit{}
	for _, match := range matches {
		hits[match.ID] = match.Hits
	}
	for _, l := range all {
		if l.hits = append([]archive.Hit{}, hits[l.ID]...); len(l.hits) > 0 || strings.Contains(strings.ToLower(archive.Title(l.Summary)), strings.ToLower(query)) {
			found = append(found, l)
		}
	}
	return found, err
}

// announce tells every client of the sessions that change, until the server stops.
func (s *Server) announce() {
	for s.pause(newsPeriod) {
		select {
		case <-s.news:
		case <-s.life.Done():
			return
		}
		clients := s.allClients()
		for _, known := range s.allSessions() {
			if !known.hasNews.Swap(false) {
				continue
			}
			if now := known.summary(); now != known.told {
				known.told = now
				frame := encode(object{"type": "session", "session": now})
				for _, c := range clients {
					c.send(frame)
				}
			}
		}
	}
}

// tend unloads the sessions that have long been idle, and follows those that another rein may be writing.
func (s *Server) tend() {
	for _, known := range s.allSessions() {
		known.mu.Lock()
		if known.isAttended() {
			known.active = time.Now()
		}
		known.journal.trim(s.journalBytes())
		isFollowed := len(known.watchers) > 0 || known.isElsewhere
		known.mu.Unlock()
		known.keepForRestart()
		if since, isIdle := known.idleSince(); isIdle && time.Since(since) > s.config.Idle {
			s.spawn(func() { known.unloadIfIdle() })
		} else if isFollowed {
			known.refresh()
		}
	}
}

// makeRoom counts one more session as loaded. If need be, it unloads the one that has been idle longest.
func (s *Server) makeRoom() error {
	if s.addLoaded(1) {
		return nil
	}
	since := map[*session]time.Time{}
	candidates := slices.DeleteFunc(s.allSessions(), func(known *session) (isBusy bool) {
		at, isIdle := known.idleSince()
		since[known] = at
		return !isIdle
	})
	slices.SortFunc(candidates, func(a, b *session) int { return since[a].Compare(since[b]) })
	for _, known := range candidates {
		if known.unloadIfIdle(); s.addLoaded(1) {
			return nil
		}
	}
	return failf(codeBusy, "%d sessions are at work, which is the limit: close one, or raise --max-sessions", s.config.MaxLoaded)
}

// journalBytes returns a session's share of what may be kept for replay.
func (s *Server) journalBytes() int {
	const fewestShares = 6
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limits.journals / max(s.loaded, fewestShares)
}

// addLoaded reports false if there is no room.
func (s *Server) addLoaded(n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded+n > s.config.MaxLoaded {
		return false
	}
	s.loaded += n
	return true
}
