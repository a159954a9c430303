package permission

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rein/rein/internal/event"
)

func TestNoDescendantMayDoMoreThanTheSession(t *testing.T) {
	m, modes := newMachine(t), append(Modes(), string(Bubble), "")
	strictness := []Behavior{Allow, Ask, Deny}
	rapid.Check(t, func(rt *rapid.T) {
		call, config := drawCall(rt, t, m), m.config(t, "")
		config.Deny = drawRules(rt, Deny, 2)
		widen(rt, &config, &call)
		session := NewGate(config, Surroundings{HasUser: true})
		gate := session
		for range rapid.IntRange(1, 3).Draw(rt, "depth") {
			gate = gate.Child(Terms{Mode: Mode(rapid.SampledFrom(modes).Draw(rt, "own")), Narrowed: Mode(rapid.SampledFrom(modes).Draw(rt, "narrowed")),
				NoGrants: rapid.Bool().Draw(rt, "noGrants")})
		}
		// What changes after an agent has started binds it too.
		_ = session.SetMode(Mode(rapid.SampledFrom(Modes()).Draw(rt, "later")))
		_ = session.AmendRules(Deny, func([]string) []string { return rapid.SliceOfN(rapid.SampledFrom(someRules), 0, 1).Draw(rt, "added") })

		above, below := session.Policy().Decide(call), gate.Policy().Decide(call)
		if slices.Index(strictness, below.Behavior) < slices.Index(strictness, above.Behavior) || above.NeedsUser && below.Behavior == Ask && !below.NeedsUser {
			rt.Fatalf("the session has %s (%s), and the agent %s (%s)", above.Behavior, above.Reason, below.Behavior, below.Reason)
		}
		if session.Policy().refusesQuestions() != "" && gate.Policy().refusesQuestions() == "" {
			rt.Fatal("the agent may ask, and the session may not")
		}
	})
}

func TestTheModeOfAnAgent(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct{ parent, own, narrowed, want Mode }{
		{Default, Plan, "", Plan},
		{Default, AcceptEdits, Bypass, Default},
		{Default, Bubble, "", Default},
		{Plan, Default, "", Plan},
		{AcceptEdits, Plan, "", AcceptEdits},
		{Auto, DontAsk, "", Auto},
		{Bypass, Plan, Default, Default},
	} {
		got := NewGate(m.config(t, string(c.parent)), Surroundings{}).Child(Terms{Mode: c.own, Narrowed: c.narrowed}).Policy().Mode
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnAgentWithItsOwnToolsHasTheRulesButNotTheApprovals(t *testing.T) {
	m := newMachine(t)
	session := NewGate(m.config(t, "allow Bash(make a)"), Surroundings{HasUser: true})
	session.Grant("Bash(make b)")
	plain, strict := session.Child(Terms{}), session.Child(Terms{NoGrants: true})
	decide := func(g *Gate, command string) Decision { return g.Policy().Decide(m.call(t, "$ "+command)) }
	want(t, decide(plain, "make b"), Allow, "approvals")
	want(t, decide(strict, "make a"), Allow, "")
	want(t, decide(strict, "make b"), Ask, "")
	want(t, decide(strict.Child(Terms{}), "make b"), Ask, "")

	want(t, strict.Check(t.Context(), m.call(t, "$ make c"), answering(event.Answer{Allow: true, Keep: event.ForSession})), Allow, "approved")
	want(t, decide(strict, "make c"), Allow, "approvals")
	want(t, decide(session, "make c"), Allow, "approvals")
	session.Revoke("Bash(make c *)")
	want(t, decide(strict, "make c"), Ask, "")
}

func TestOnlyAnAgentThatBubblesAsksFromTheBackground(t *testing.T) {
	m := newMachine(t)
	check := func(mode Mode, verdict Behavior) (Decision, []event.Question) {
		judged := false
		gate := NewGate(m.config(t, "auto"), Surroundings{HasUser: true, Classifier: classifierFunc(func(context.Context) Behavior {
			judged = true
			return verdict
		})}).Child(Terms{Name: "scout", Mode: mode})
		gate.MoveToBackground()
		var asked []event.Question
		return gate.Check(t.Context(), m.call(t, "$ make"), func(e event.Event) {
			if q, ok := e.(event.Question); ok && judged {
				asked = append(asked, q)
			}
			approve(e)
		}), asked
	}
	d, _ := check("", Ask)
	want(t, d, Deny, "in the background cannot ask")
	d, asked := check(Bubble, Allow)
	if want(t, d, Allow, "its reason"); asked != nil {
		t.Errorf("the user was interrupted: %+v", asked)
	}
	d, asked = check(Bubble, Ask)
	if want(t, d, Allow, "the user approved"); len(asked) != 1 || asked[0].Agent != "scout" {
		t.Errorf("asked %+v", asked)
	}
}
