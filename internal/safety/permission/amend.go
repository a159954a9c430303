package permission

import (
	"context"
	"slices"

	"github.com/rein/rein/internal/event"
)

// This file lets the user's commands and hooks change a gate.

// These are the [Source.Name] of rules that die with the session.
const (
	SessionApprovals = "this session's approvals"
	SessionRules     = "this session's rules"
)

// Refresh takes up any change to the settings now, rather than at the next call.
func (g *Gate) Refresh(ctx context.Context, emit func(event.Event)) { g.refresh(ctx, emit) }

// Grant adds an allow rule for the rest of the session, as an approval does.
func (g *Gate) Grant(rule string) { g.grant([]string{rule}) }

// Revoke takes back the session's approval of a rule, and reports whether there was one.
func (g *Gate) Revoke(rule string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := len(g.grants)
	g.grants = slices.DeleteFunc(g.grants, func(r Rule) bool { return r.Text == rule })
	g.rebuild()
	return len(g.grants) < before
}

// AmendRules changes the session's own rules of one behaviour. Those of files and flags are out of its reach.
func (g *Gate) AmendRules(behavior Behavior, change func(texts []string) []string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := map[Behavior]*[]Rule{Allow: &g.grants, Ask: &g.asks, Deny: &g.denies}[behavior]
	var texts []string
	for _, rule := range *own {
		texts = append(texts, rule.Text)
	}
	var rules []Rule
	for _, text := range change(texts) {
		rule, err := ParseRule(text, behavior, Source{Name: SessionRules})
		if err != nil {
			return err
		}
		rules = append(rules, rule)
	}
	*own = rules
	g.rebuild()
	return nil
}
