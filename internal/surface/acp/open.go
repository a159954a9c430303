package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/archive"
	"github.com/rein/rein/internal/state/transcript"
)

const (
	maxSessions = 500
	pageSize    = 100
	titleCells  = 120
)

// A place is where the client wants a session to work, and with which of its own MCP servers.
type place struct {
	dir       string
	addedDirs []string
	servers   []sdk.McpServer
}

// opened answers each request that opens a session.
type opened struct {
	SessionID sdk.SessionId `json:"sessionId,omitempty"`
	controls
}

func (s *server) newSession(r request, p sdk.NewSessionRequest) (opened, error) {
	options, err := s.optionsFor(place{p.Cwd, p.AdditionalDirectories, p.McpServers})
	if err != nil {
		return opened{}, err
	}
	session, err := s.openSession("", options)
	if err != nil {
		return opened{}, err
	}
	return opened{session.id, session.introduce(r)}, nil
}

func (s *server) loadSession(r request, p sdk.LoadSessionRequest) (opened, error) {
	session, err := s.reopen(r, p.SessionId, place{p.Cwd, p.AdditionalDirectories, p.McpServers})
	if err == nil {
		err = session.do(r, session.replay)
	}
	if err != nil {
		return opened{}, err
	}
	return opened{controls: session.introduce(r)}, nil
}

func (s *server) resumeSession(r request, p sdk.ResumeSessionRequest) (opened, error) {
	session, err := s.reopen(r, p.SessionId, place{p.Cwd, p.AdditionalDirectories, p.McpServers})
	if err != nil {
		return opened{}, err
	}
	return opened{controls: session.introduce(r)}, nil
}

// reopen returns a session that is open, or goes on with a stored one.
func (s *server) reopen(r request, id sdk.SessionId, at place) (*session, error) {
	if session, err := s.session(id); err == nil {
		return session, nil
	}
	r.letPass()
	options, err := s.optionsFor(at)
	if err != nil {
		return nil, err
	}
	w, err := setup.FindWorkspace(s.flagsIn(at.dir))
	if err != nil {
		return nil, err
	}
	successor, err := transcript.Successor(w.Home, string(id))
	if err != nil {
		return nil, err
	}
	stored, found := transcript.Locate(w.Home, w.Root, cmp.Or(successor, string(id)))
	switch {
	case found:
		options.Resume = stored.ID
	case successor != "":
		options.SessionID = successor
	default:
		return nil, failure(codeNotFound, "the session %.80q is not found: a session is stored from its first prompt on", id)
	}
	return s.openSession(id, options)
}

func (s *server) optionsFor(at place) (rein.Options, error) {
	o := s.Options
	for _, dir := range append([]string{at.dir}, at.addedDirs...) {
		if !filepath.IsAbs(dir) {
			return o, invalid("the folder %.200q is not an absolute path", dir)
		}
	}
	o.Dir, o.AddDirs, o.AskUser = at.dir, slices.Concat(o.AddDirs, at.addedDirs), true
	if len(at.servers) > 0 {
		config, err := mcpConfig(at.servers)
		if err != nil {
			return o, err
		}
		o.MCPConfig = append(slices.Clone(o.MCPConfig), config)
	}
	return o, nil
}

// mcpConfig spells the client's servers as --mcp-config does, so that the same policy holds for them.
func mcpConfig(servers []sdk.McpServer) (string, error) {
	entries := map[string]any{}
	remote := func(kind, url string, list []sdk.HttpHeader) any {
		headers := map[string]string{}
		for _, h := range list {
			headers[h.Name] = h.Value
		}
		return map[string]any{"type": kind, "url": url, "headers": headers}
	}
	for i, server := range servers {
		switch {
		case server.Stdio != nil:
			env := map[string]string{}
			for _, v := range server.Stdio.Env {
				env[v.Name] = v.Value
			}
			entries[server.Stdio.Name] = map[string]any{"command": server.Stdio.Command, "args": append([]string{}, server.Stdio.Args...), "env": env}
		case server.Http != nil:
			entries[server.Http.Name] = remote("http", server.Http.Url, server.Http.Headers)
		case server.Sse != nil:
			entries[server.Sse.Name] = remote("sse", server.Sse.Url, server.Sse.Headers)
		default:
			return "", invalid("MCP server %d is not of the type stdio, http or sse", i+1)
		}
	}
	data, err := json.Marshal(map[string]any{"mcpServers": entries})
	return string(data), err
}

// openSession opens a session, which the client knows by id or, if that is "", by its own.
func (s *server) openSession(id sdk.SessionId, options rein.Options) (*session, error) {
	if err := s.enter(&s.open); err != nil {
		return nil, err
	}
	session := newSession(s, options)
	core, err := rein.Open(s.life, session.options)
	if err != nil {
		session.end()
		s.open.Done()
		return nil, err
	}
	session.id = cmp.Or(id, sdk.SessionId(core.ID()))
	session.options.Resume, session.options.SessionID = "", ""
	session.start(core)

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= maxSessions || s.sessions[session.id] != nil {
		session.end()
		return nil, failure(codeInvalidRequest, "rein holds at most %d sessions, and each only once: close one with session/close", maxSessions)
	}
	s.sessions[session.id] = session
	return session, nil
}

func (s *server) session(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		return session, nil
	}
	return nil, failure(codeNotFound, "the session %.80q is not found among the open ones: load it, or start a new one", id)
}

func (s *server) closeSession(r request, p sdk.CloseSessionRequest) (none sdk.CloseSessionResponse, _ error) {
	session, err := s.session(p.SessionId)
	if err != nil {
		return none, err
	}
	s.mu.Lock()
	delete(s.sessions, p.SessionId)
	s.mu.Unlock()
	session.end()
	r.letPass()
	session.closed()
	return none, nil
}

// listSessions leaves out a conversation that has been replaced, since its id now leads to its successor.
func (s *server) listSessions(_ request, p sdk.ListSessionsRequest) (page sdk.ListSessionsResponse, _ error) {
	dir, cursor := *cmp.Or(p.Cwd, new("")), cmp.Or(*cmp.Or(p.Cursor, new("")), "0")
	start, err := strconv.Atoi(cursor)
	if err != nil || start < 0 {
		return page, invalid("the cursor %.80q is not one that rein has given", cursor)
	}
	w, err := setup.FindWorkspace(s.flagsIn(dir))
	if err != nil {
		return page, err
	}
	var root string
	if dir != "" {
		root = w.Root
	}
	stored := transcript.List(w.Home, root)
	if stored = stored[min(start, len(stored)):]; len(stored) > pageSize {
		stored, page.NextCursor = stored[:pageSize], new(strconv.Itoa(start+pageSize))
	}
	page.Sessions = []sdk.SessionInfo{}
	for _, one := range stored {
		if successor, _ := transcript.Successor(w.Home, one.ID); successor == "" && one.Dir != "" {
			page.Sessions = append(page.Sessions, sdk.SessionInfo{SessionId: sdk.SessionId(one.ID), Cwd: cmp.Or(dir, one.Dir),
				Title: new(plain.Line(archive.Title(one), titleCells)), UpdatedAt: new(one.Modified.UTC().Format(time.RFC3339))})
		}
	}
	return page, nil
}

// introduce returns a session's controls. All else about it follows the response,
// before which a client does not know the session.
func (s *session) introduce(r request) controls {
	controls := s.state.introduce(s.core.Load())
	context.AfterFunc(r, s.refresh)
	return controls
}
