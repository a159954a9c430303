package permission

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/rein/rein/internal/event"
)

// Terms say how a subagent's rights differ from its caller's. None widens them.
type Terms struct {
	// Name and ID are those under which it asks.
	Name, ID string
	// Mode is the one that its definition asks for, and Narrowed the one that its call does.
	Mode, Narrowed Mode
	// Bubbles lets its questions reach the user from the background, whatever its mode.
	Bubbles bool
	// NoGrants leaves out the approvals that others have been given in the session.
	NoGrants bool
	// MemoryDir is where it may keep notes of its own, if anywhere.
	MemoryDir string
}

// heritage ties a subagent's gate to its caller's.
type heritage struct {
	Terms
	parent *Gate
	// base is the parent's policy from which the gate's own was made.
	base         atomic.Pointer[Policy]
	inBackground atomic.Bool
}

// Child returns the gate of a subagent. It follows every later change to this
// one, and its approvals become this one's too. The caller sets its Hooks.
func (g *Gate) Child(terms Terms) *Gate {
	child := &Gate{Surroundings: g.Surroundings, heritage: &heritage{Terms: terms, parent: g}, tree: g.Policy().Tree}
	child.Reload, child.ReadPlan, child.Hooks = nil, nil, nil
	child.rebuild()
	return child
}

// MoveToBackground tells a subagent's gate that nobody is waiting for the agent any more.
func (g *Gate) MoveToBackground() { g.heritage.inBackground.Store(true) }

// reach says how a gate's questions get to the user: not at all if it is in the
// background, unless it bubbles, and then only once nobody else has answered.
func (g *Gate) reach() (inBackground, bubbles bool) {
	h := g.heritage
	if h == nil {
		return false, true
	}
	parentInBackground, parentBubbles := h.parent.reach()
	if h.inBackground.Load() {
		return true, parentBubbles && (h.Bubbles || h.Mode == Bubble || h.Narrowed == Bubble)
	}
	return parentInBackground, parentBubbles
}

// followParent makes the policy anew if the parent's has changed.
func (g *Gate) followParent() {
	if h := g.heritage; h != nil && h.base.Load() != h.parent.Policy() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.rebuild()
	}
}

func (g *Gate) refreshParent(ctx context.Context, emit func(event.Event)) {
	if g.heritage != nil {
		g.heritage.parent.refresh(ctx, emit)
	}
}

// inherit returns a subagent's configuration, given its caller's policy and the approvals that it asked for itself.
func (h *heritage) inherit(base *Policy, grants []Rule) Config {
	config := base.Config
	config.PlanFile, config.MemoryDir = "", h.MemoryDir
	if h.MemoryDir != "" {
		config.Readable = slices.Concat(config.Readable, []string{h.MemoryDir})
	}
	if h.NoGrants {
		// Its own come from the parent's list, so that to take one back there does so here.
		own := slices.DeleteFunc(slices.Clone(base.Allow[base.standing:]), func(r Rule) bool {
			return !slices.ContainsFunc(grants, func(grant Rule) bool { return grant.Text == r.Text })
		})
		config.Allow = slices.Concat(base.Allow[:base.standing], own)
	}
	modes := []Mode{h.Mode, h.Narrowed}
	if slices.Contains([]Mode{AcceptEdits, Auto, Bypass}, base.Mode) {
		modes = modes[1:] // The user has said how much is to run unasked.
	}
	for _, mode := range modes {
		if mode.narrows(config.Mode) {
			config.Mode, config.Within = mode, slices.Concat(config.Within, []Mode{config.Mode})
		}
	}
	return config
}

// narrows reports whether a mode holds back something that another lets run, and is not known as the freer one.
func (m Mode) narrows(other Mode) bool {
	freedom := map[Mode]int{Plan: 1, DontAsk: 1, Default: 2, AcceptEdits: 3, Auto: 4, Bypass: 5}
	return m != other && freedom[m] > 0 && freedom[m] <= freedom[other]
}

// within returns the strictest of a decision and those of the policy's outer modes.
// No mode is narrower than another in all things: auto sets aside rules that default follows.
func (p *Policy) within(f *facts, d Decision) Decision {
	for _, mode := range p.Within {
		if d.Behavior == Deny {
			break
		}
		outer := *p
		outer.Mode = mode
		if other := outer.judge(f); other.Behavior == Deny || other.Behavior == Ask && (d.Behavior == Allow || other.NeedsUser) {
			d = other
		}
	}
	return d
}

// IsIn reports whether a mode binds the policy, as its own or as an outer one.
func (p *Policy) IsIn(mode Mode) bool { return p.Mode == mode || slices.Contains(p.Within, mode) }
