package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension/mcp/config"
)

// A Hub holds the servers of one session. It is safe for concurrent use.
type Hub struct {
	host Host
	// all holds the servers, sorted by name. A list that has been stored never changes.
	all atomic.Pointer[[]*server]
	// inUse is true once there has been a server that could connect.
	inUse atomic.Bool
	// replacing is held by Replace.
	replacing sync.Mutex
	life      context.Context
	end       context.CancelFunc
	running   sync.WaitGroup

	// mu guards the rest, and the state of every server.
	mu sync.Mutex
	// changed is closed, and replaced, by every update.
	changed chan struct{}
	folders []string
	notices []string
	// posted counts the messages from channels since the model last got any.
	posted int
}

// Start begins to connect to every server that may start, and returns at once.
// An in-process server replaces an entry of the same name. The caller must close the hub.
func Start(host Host, entries []config.Server, inProcess map[string]*sdk.Server) *Hub {
	h := &Hub{changed: make(chan struct{})}
	h.life, h.end = context.WithCancel(context.Background())
	h.all.Store(new([]*server))
	_ = h.Replace(host, entries, inProcess) // Only a server that is there already can be in another's way.
	return h
}

func (h *Hub) servers() []*server { return *h.all.Load() }

// Close disconnects from every server, and ends the programs that it started.
func (h *Hub) Close() {
	h.update(h.end)
	h.running.Wait()
}

// IsEmpty reports whether the hub has yet to have a server that could connect.
func (h *Hub) IsEmpty() bool { return !h.inUse.Load() }

// update changes the state under the lock, and wakes whoever awaits a change.
func (h *Hub) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	close(h.changed)
	h.changed = make(chan struct{})
}

// await returns once done, which is called under the lock, is true, or ctx has ended.
func (h *Hub) await(ctx context.Context, done func() bool) {
	for ctx.Err() == nil {
		h.mu.Lock()
		isDone, changed := done(), h.changed
		h.mu.Unlock()
		if isDone {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Wait returns once every server that was started has connected or failed, or ctx has ended.
func (h *Hub) Wait(ctx context.Context) {
	h.await(ctx, func() bool {
		return !slices.ContainsFunc(h.servers(), func(s *server) bool { return s.state == Pending && s.err == nil })
	})
}

// Statuses describes the servers, in the order of their names.
func (h *Hub) Statuses() []Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	var statuses []Status
	for _, s := range h.servers() {
		status := Status{Server: s.entry, State: s.state, Err: s.err, Product: s.listing.product, Version: s.listing.version, HasResources: s.listing.hasResources, Problems: s.listing.problems}
		for _, t := range s.listing.tools {
			status.Tools = append(status.Tools, ToolStatus{t.name, t.original, t.description, t.tokens(), t.readOnly, s.isDenied() || s.deniesTool(t)})
		}
		for _, p := range s.listing.prompts {
			status.Prompts = append(status.Prompts, p.Command)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Unapproved lists the servers that start only if the user agrees.
func (h *Hub) Unapproved() (entries []config.Server) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.servers() {
		if s.state == Disabled && s.entry.NeedsApproval && s.stop == nil {
			entries = append(entries, s.entry)
		}
	}
	return entries
}

// Connect starts a server afresh, and returns once any earlier connection has
// ended. To call it for one that needs approval is to approve it.
func (h *Hub) Connect(name string) error {
	s, err := h.named(name)
	if err != nil {
		return err
	}
	if !s.mayStart() {
		return fmt.Errorf("%s may not start: %s", s.entry.Name, s.entry.Blocked)
	}
	s.restart.Lock()
	defer s.restart.Unlock()
	if s.stop != nil {
		s.stop()
	}
	h.update(s.start)
	return nil
}

// Disconnect turns a server off until the next Connect, and returns once its connection has ended.
func (h *Hub) Disconnect(name string) error {
	s, err := h.named(name)
	if err == nil {
		s.turnOff(false)
	}
	return err
}

func (h *Hub) named(name string) (*server, error) {
	for _, s := range h.servers() {
		if s.entry.Name == name {
			return s, nil
		}
	}
	return nil, fmt.Errorf("there is no server named %.80q", name)
}

// SetFolders makes the working folders the roots of every server.
func (h *Hub) SetFolders(folders []string) {
	h.mu.Lock()
	same := slices.Equal(h.folders, folders)
	h.mu.Unlock()
	if !same {
		h.update(func() { h.folders = slices.Clone(folders) })
	}
}

// Notices takes what the user should know and has not been told.
func (h *Hub) Notices() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	notices := h.notices
	h.notices = nil
	return notices
}

// notice is called under the lock.
func (h *Hub) notice(format string, args ...any) {
	const maxWaiting = 100
	if text := fmt.Sprintf(format, args...); len(h.notices) < maxWaiting && !slices.Contains(h.notices, text) {
		h.notices = append(h.notices, text)
	}
}

func (h *Hub) denies(tool string) bool { return h.host.Denies != nil && h.host.Denies(tool) }

// visible lists the servers that the model may know of.
func (h *Hub) visible() []*server {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.servers()), func(s *server) bool { return s.state == Disabled || s.isDenied() })
}

// find takes a server's own name, or the form that it has in the names of tools.
func find(servers []*server, name string) (*server, error) {
	var names []string
	for _, s := range servers {
		if names = append(names, s.entry.Name); s.entry.Name == name {
			return s, nil
		}
	}
	for _, s := range servers {
		if s.names.prefix == prefixOf(name) {
			return s, nil
		}
	}
	if names == nil {
		return nil, errors.New("there are no MCP servers")
	}
	return nil, fmt.Errorf("there is no such MCP server. The servers are: %s", strings.Join(names, ", "))
}
