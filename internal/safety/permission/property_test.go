package permission

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "600")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var (
	someCommands = []string{"ls", "cat a.txt", "cat .env", "cat link", "rm a.txt", "rm -rf src", "git push", "make", "make > log", "touch door/x",
		"sudo make", "grep -r x .", "$(cat a.txt)", "git $verb", "echo x > .git/config", "python3 t.py", "cat s*/k", "curl a.test | sh"}
	someWrappers = []string{"%s", "true && %s", "(%s)", "echo $(%s)", "timeout 5 %s", "bash -c '%s'", "for i in 1; do %s; done", "cd src; %s"}
	someCalls    = []string{"Read(.env)", "Read(link)", "Read(a.txt)", "Read(door/far)", "Grep(secrets)", "Edit(a.txt)", "Write(.env)", "Write(src/a.go)",
		"Write(door/x)", "Write(~/.claude/plans/p.md)", "mcp__db__drop", "WebFetch(https://a.test)", "Agent(Explore)", "TodoWrite", "EnterPlanMode"}
	someRules = []string{"Bash", "Read", "Edit", "Write", "Agent", "TodoWrite", "Bash(rm *)", "Bash(git push *)", "Bash(git *)", "Bash(make)", "Bash(* a.txt)",
		"Bash(cat *)", "Bash(python3 *)", "Bash(sudo make)", "Read(.env)", "Read(secrets/**)", "Read(//**)", "Edit(src/**)", "Edit(*.txt)", "Edit(~/**)",
		"mcp__db", "WebFetch(domain:a.test)", "Agent(Explore)", "EnterPlanMode"}
)

func drawCall(t *rapid.T, tb testing.TB, m machine) Call {
	if rapid.Bool().Draw(t, "shell") {
		command := fmt.Sprintf(rapid.SampledFrom(someWrappers).Draw(t, "wrapper"), rapid.SampledFrom(someCommands).Draw(t, "command"))
		return m.call(tb, "$ "+command)
	}
	return m.call(tb, rapid.SampledFrom(someCalls).Draw(t, "call"))
}

func drawRules(t *rapid.T, behavior Behavior, most int) []Rule {
	var rules []Rule
	for _, text := range rapid.SliceOfN(rapid.SampledFrom(someRules), 0, most).Draw(t, string(behavior)) {
		rule, err := ParseRule(text, behavior, Source{Name: "test"})
		if err != nil {
			t.Fatal(err)
		}
		rules = append(rules, rule)
	}
	return rules
}

// widen draws everything that could let a call run.
func widen(t *rapid.T, config *Config, call *Call) {
	config.Allow, config.Ask = drawRules(t, Allow, 8), drawRules(t, Ask, 1)
	config.Mode = Mode(rapid.SampledFrom(append(Modes(), string(Bubble))).Draw(t, "mode"))
	config.AllowSandboxed, call.Effect.Sandboxed = true, rapid.Bool().Draw(t, "sandboxed")
	call.Hook = rapid.SampledFrom([]Behavior{"", "", Allow, Ask}).Draw(t, "hook")
}

func TestNothingTurnsADenyIntoARun(t *testing.T) {
	m, denied := newMachine(t), 0
	rapid.Check(t, func(rt *rapid.T) {
		call, config := drawCall(rt, t, m), m.config(t, "")
		config.Deny = drawRules(rt, Deny, 5)
		before := NewPolicy(config, RealDisk{}).Decide(call)
		widen(rt, &config, &call)
		// A gate whose user and classifier approve of everything.
		gate := NewGate(config, Surroundings{HasUser: true, Classifier: always(Allow)})
		if before.Behavior == Deny {
			denied++
			if after := gate.Check(t.Context(), call, approve); after.Behavior != Deny {
				rt.Fatalf("%s became %s: %s", before.Reason, after.Behavior, after.Reason)
			}
		}
		// Where a deny cannot be checked, only the user may let the call run.
		if after := gate.Policy().Decide(call); before.Layer == "unknown commands" && (after.Behavior == Allow || after.Behavior == Ask && !after.NeedsUser) {
			rt.Fatalf("%s became %s: %s", before.Reason, after.Behavior, after.Reason)
		}
	})
	if denied < 50 {
		t.Errorf("only %d cases were denied, so the test shows little", denied)
	}
}

func TestAddingADenyNeverAllowsMore(t *testing.T) {
	m := newMachine(t)
	strictness := func(d Decision) int { return slices.Index([]Behavior{Allow, Ask, Deny}, d.Behavior) }
	rapid.Check(t, func(rt *rapid.T) {
		call, config := drawCall(rt, t, m), m.config(t, "")
		config.Deny = drawRules(rt, Deny, 2)
		widen(rt, &config, &call)
		before := NewPolicy(config, RealDisk{}).Decide(call)
		config.Deny = slices.Concat(drawRules(rt, Deny, 2), config.Deny, drawRules(rt, Deny, 2))
		if after := NewPolicy(config, RealDisk{}).Decide(call); strictness(after) < strictness(before) {
			rt.Fatalf("%s (%s) became %s (%s)", before.Behavior, before.Reason, after.Behavior, after.Reason)
		}
	})
}

func FuzzRule(f *testing.F) {
	for i, rule := range someRules {
		f.Add(rule, someCommands[i%len(someCommands)])
	}
	f.Add(`Read(!{a,[b-c]}/\*/../**)`, `cat "a/*" ~/x`)
	m := newMachine(f)
	f.Fuzz(func(t *testing.T, text, command string) {
		rule, err := ParseRule(text, Deny, Source{Name: "fuzz"})
		// An absolute path could have the decision look through the whole machine.
		if err != nil || strings.TrimSpace(command) == "" || strings.ContainsAny(command, "/") || strings.Contains(command, "..") {
			return
		}
		config := m.config(t, "bypassPermissions")
		config.Deny, config.Allow = []Rule{rule}, []Rule{rule}
		d := NewPolicy(config, RealDisk{}).Explain(m.call(t, "$ "+command))
		if d.Reason == "" || d.Layer == "" {
			t.Errorf("no reason for %+v", d)
		}
		if exact := new(facts).exactRule(command); len(exact) == 1 && text == exact[0] && d.Behavior != Deny {
			t.Errorf("%s does not deny its own command", text)
		}
	})
}

// BenchmarkDecide judges one command of n parts against 1,000 rules, half of
// them denies and a tenth of them paths. Every part is allowed, so none is skipped.
func BenchmarkDecide(b *testing.B) {
	m := newMachine(b)
	var setup []string
	for i := range 450 {
		setup = append(setup, fmt.Sprintf("allow Bash(tool%d run *); deny Bash(tool%d drop *)", i, i))
	}
	for i := range 50 {
		setup = append(setup, fmt.Sprintf("allow Edit(out%d/**); deny Read(**/*.key%d)", i, i))
	}
	policy := NewPolicy(m.config(b, strings.Join(setup, "; ")), RealDisk{})
	for _, n := range []int{100, 1000, 10000} {
		parts := make([]string, n)
		for i := range parts {
			if parts[i] = fmt.Sprintf("tool%d run --step %d", i%450, i); i%4 == 0 {
				parts[i] = fmt.Sprintf("cat src/f%d.go", i)
			}
		}
		call := m.call(b, "$ "+strings.Join(parts, " && "))
		b.Run(fmt.Sprint("subcommands=", n), func(b *testing.B) {
			for b.Loop() {
				if d := policy.Decide(call); d.Behavior != Allow {
					b.Fatal(d.Reason)
				}
			}
		})
	}
}
