package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/tool"
)

// The gate is at home, but only the worker can hide a file from a search or confine
// a command. This file has both ends of how home's rules get there.

// A Guard is what binds a remote agent at home.
type Guard struct {
	Policy func() *permission.Policy
	// Sandbox returns the sandbox's settings, which change only along with the policy.
	Sandbox func(*permission.Policy) sandbox.Rules
	// AskHost asks the user about a host that no list names.
	AskHost func(ctx context.Context, host string, emit func(event.Event)) permission.Decision
}

// Tools returns tools of some names that only describe calls, as the worker's own do.
func (c *Client) Tools(names []string) (tools []tool.Tool) {
	for _, name := range names {
		prepare := func(input json.RawMessage) (tool.Call, error) {
			d, err := c.prepare(c.process.Life, preparing{Tool: name, Input: input})
			d.Effect.Sandboxed = d.Confined
			return tool.Call{Summary: d.Summary, Effect: d.Effect, Concurrent: d.Concurrent}, err
		}
		tools = append(tools, tool.Tool{Name: name, Verbatim: true, Prepare: prepare})
	}
	return tools
}

// Survey reports how well the worker can enforce the sandbox's settings, which must enable it.
func (c *Client) Survey(ctx context.Context) (sandbox.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if err := c.process.Call(ctx, "initialize", nothing{}, nil); err != nil { // That opens its session.
		return sandbox.Report{}, err
	}
	d, err := c.prepare(ctx, preparing{Tool: "Bash", Input: json.RawMessage(`{"command": "true"}`), Survey: true})
	if d.Report == nil {
		return sandbox.Report{Gaps: []string{"its rein is older than this one"}}, err
	}
	return *d.Report, err
}

// prepare sends the terms along, unless the worker has them.
func (c *Client) prepare(ctx context.Context, request preparing) (d description, err error) {
	c.telling.Lock() // Older terms must not overtake newer ones.
	defer c.telling.Unlock()
	now := c.Guard.Policy()
	if c.toldOf.Load() != now {
		request.Terms = &terms{Places: now.Places, Deny: now.Deny, Ask: now.Ask}
		if rules := c.Guard.Sandbox(now); rules.Enabled {
			request.Terms.Sandbox, request.Terms.BlockWritesOutside = rules, now.BlockWritesOutside
			request.Terms.Allow = now.EditGrants()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	c.toldOf.Store(nil) // After a failure, it may have either.
	if err = c.process.Call(ctx, askPrepare, request, &d); err == nil {
		c.toldOf.Store(now)
	}
	return d, err
}

// catchUp is for a call that has been allowed. The gate may have found new settings, and they bind that call too.
func (c *Client) catchUp(ctx context.Context, call tool.Prepared) error {
	if c.toldOf.Load() == c.Guard.Policy() {
		return nil
	}
	d, err := c.prepare(ctx, preparing{Tool: call.Tool, Input: call.Input})
	if err == nil && call.Effect.Sandboxed && !d.Confined {
		return errors.New("the sandbox settings have just changed. Send it again")
	}
	return err
}

// bounds are terms as the worker uses them.
type bounds struct {
	policy  *permission.Policy
	sandbox sandbox.Rules
}

func (t *terms) compile() (_ *bounds, err error) {
	for behavior, rules := range map[permission.Behavior][]permission.Rule{permission.Deny: t.Deny, permission.Ask: t.Ask, permission.Allow: t.Allow} {
		for i, written := range rules { // JSON holds only the text.
			if rules[i], err = permission.ParseRule(written.Text, behavior, written.Source); err != nil {
				return nil, fmt.Errorf("the worker cannot follow %w", err)
			}
		}
	}
	config := permission.Config{Places: t.Places, Deny: t.Deny, Ask: t.Ask, Allow: t.Allow, BlockWritesOutside: t.BlockWritesOutside}
	return &bounds{permission.NewPolicy(config, permission.RealDisk{}), t.Sandbox}, nil
}

func (l *Link) prepare(in preparing) (d description, err error) {
	if l == nil || l.tools.Load() == nil {
		return d, errOrder
	}
	if in.Terms != nil {
		compiled, err := in.Terms.compile()
		if err != nil {
			return d, err
		}
		l.bounds.Store(compiled)
	}
	rules, _ := l.Sandbox()
	obeys := rules.Enabled && l.survey != nil
	switch {
	case in.Survey && obeys:
		return description{Report: new(l.survey())}, nil
	case in.Survey:
		return description{Report: &sandbox.Report{Gaps: []string{"the administrator there has set up another"}}}, nil
	}
	call, err := l.tools.Load().Prepare(in.Tool, in.Input)
	return description{Summary: call.Summary, Effect: call.Effect, Concurrent: call.Concurrent, Confined: obeys && call.Effect.Sandboxed}, err
}

// Hides reports whether one of home's rules keeps a file from being read unasked.
func (l *Link) Hides(path string) bool {
	b := l.bounds.Load()
	return b == nil || b.policy.Hides(path)
}

// Sandbox returns home's sandbox settings and, if they enable it, the rules that go with them.
func (l *Link) Sandbox() (sandbox.Rules, *permission.Policy) {
	if b := l.bounds.Load(); b != nil {
		return b.sandbox, b.policy
	}
	return sandbox.Rules{}, nil
}

// AskHost has home ask the user about a host.
func (l *Link) AskHost(ctx context.Context, host string) (allowed bool) {
	return l.conn.Call(ctx, askHost, reaching{host}, &allowed) == nil && allowed
}
