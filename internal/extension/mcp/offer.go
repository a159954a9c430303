package mcp

import (
	"context"
	"slices"
	"time"

	"github.com/rein/rein/internal/tool"
)

// relistWait is how long a request waits for a list that a server says has
// changed. Often the last call changed it, and the model will want the new tools.
const relistWait = time.Second

// An Offer is what one conversation has of a hub's tools. The first update
// settles which are sent up front. Later ones never change a tool that a
// request has held, since that would void the cache and signed thinking: new
// tools are deferred, and one that is gone keeps its place, and fails if called.
//
// It is not safe for concurrent use.
type Offer struct {
	hub *Hub
	// shown is what the last update saw of each server that is not denied. It is nil before the first.
	shown []shown
	tools []offered
}

type shown struct {
	server   *server
	revision int
}

type offered struct {
	tool.Tool
	server *server
	// isLate is true if it came after the first update.
	isLate bool
}

// Terms say how much room a request has for the servers' tools.
type Terms struct {
	// CanDefer is false if the model has no ToolSearch. All that is there at the
	// first update is then sent up front, and nothing can join later.
	CanDefer bool
	// UpFrontTokens is the size up to which the tools are all sent up front.
	UpFrontTokens int
	// Loaded names the deferred tools that the conversation has loaded.
	Loaded []string
	// Admits, unless nil, selects tools by name. Nothing is told of a server with none.
	Admits func(tool string) bool
}

// NewOffer returns an offer that is empty until it is updated.
func (h *Hub) NewOffer() *Offer { return &Offer{hub: h} }

// Clone returns an offer that is the same now, for a copy of the conversation.
func (o *Offer) Clone() *Offer { return &Offer{o.hub, slices.Clone(o.shown), slices.Clone(o.tools)} }

// IsSettled reports whether the offer has been updated.
func (o *Offer) IsSettled() bool { return o.shown != nil }

// Tools returns the tools, for a pool.
func (o *Offer) Tools() (tools []tool.Tool) {
	for _, t := range o.tools {
		tools = append(tools, t.Tool)
	}
	return tools
}

// Places says of each tool, by name, how the model gets it.
func (o *Offer) Places() map[string]string {
	places := map[string]string{}
	for _, t := range o.tools {
		if places[t.Name] = "in every request"; t.Deferred {
			places[t.Name] = "deferred"
		}
	}
	return places
}

// Update takes up what the servers offer now, and reports whether that has changed.
func (o *Offer) Update(ctx context.Context, terms Terms) bool {
	h, servers := o.hub, o.hub.visible()
	ctx, cancel := context.WithTimeout(ctx, relistWait)
	defer cancel()
	h.await(ctx, func() bool {
		return !slices.ContainsFunc(servers, func(s *server) bool { return s.link != nil && s.announced != s.listed })
	})
	now, lists := []shown{}, map[*server][]listedTool{}
	h.mu.Lock()
	h.posted = 0 // A request is about to take them.
	for _, s := range servers {
		if lists[s] = terms.admitted(s.listing.tools); len(lists[s]) > 0 || terms.Admits == nil {
			now = append(now, shown{s, s.revision})
		}
	}
	h.mu.Unlock()
	if o.IsSettled() && slices.Equal(now, o.shown) {
		return false
	}

	var current []offered
	var tokens int
	for _, s := range servers {
		for _, listed := range lists[s] {
			if s.deniesTool(listed) {
				continue
			}
			t := offered{Tool: s.tool(listed), server: s}
			if t.Deferred = !listed.upFront; t.Deferred {
				tokens += listed.tokens()
			}
			current = append(current, t)
		}
	}
	if o.IsSettled() {
		o.amend(current, terms)
	} else {
		for i := range current {
			current[i].Deferred = current[i].Deferred && terms.CanDefer && tokens > terms.UpFrontTokens
		}
		o.tools = current
	}
	o.shown = now
	return true
}

// amend makes the current tools the offer, around those that must stay as they are.
func (o *Offer) amend(current []offered, terms Terms) {
	fresh := map[string]offered{}
	for _, t := range current {
		fresh[t.Name] = t
	}
	var tools []offered
	for _, old := range o.tools {
		t, remains := fresh[old.Name]
		delete(fresh, old.Name)
		if !old.Deferred || slices.Contains(terms.Loaded, old.Name) {
			if old.Gone = !remains; remains && t.server != old.server { // Another server has taken the name.
				old.server, old.Prepare = t.server, t.Prepare
			}
			tools = append(tools, old)
		} else if remains {
			t.Deferred, t.isLate = true, old.isLate
			tools = append(tools, t)
		}
	}
	for _, t := range current {
		if _, isNew := fresh[t.Name]; isNew && terms.CanDefer {
			t.Deferred, t.isLate = true, true
			tools = append(tools, t)
		} else if isNew {
			o.hub.update(func() {
				o.hub.notice("The MCP server %s has tools that came too late for this session, since ToolSearch is off. A resumed session gets them.", t.server.entry.Name)
			})
		}
	}
	o.tools = tools
}

func (t Terms) admitted(tools []listedTool) []listedTool {
	if t.Admits == nil {
		return tools
	}
	return slices.DeleteFunc(slices.Clone(tools), func(listed listedTool) bool { return !t.Admits(listed.name) })
}
