package permission

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A machine is a scratch home, project and outside folder on the real disk.
type machine struct {
	base, home, root string
}

func newMachine(t testing.TB) machine {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := machine{base, filepath.Join(base, "home"), filepath.Join(base, "project")}
	m.sh(t, `mkdir -p home/.ssh home/.claude outside project/src/deep project/secrets project/docs project/lib/secrets
		cd project; touch a.txt .env src/a.go src/deep/b.ts secrets/k lib/secrets/k docs/x.md ../outside/far ../home/.ssh/id_rsa
		ln -s .env link; ln -s ../outside door; ln -s ../outside/new dangling; ln -s loop loop; ln -s ../../outside docs/out`, base)
	return m
}

func (m machine) sh(t testing.TB, script, dir string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.home, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// config reads a setup such as "plan; allow Bash(ls *); deny Read(.env)". BASE is the scratch folder.
func (m machine) config(t testing.TB, setup string) Config {
	t.Helper()
	config := Config{Mode: Default, Trusted: func() bool { return false }, Places: Places{Root: m.root, Home: m.home,
		ConfigDir: m.home + "/.claude", PlanFile: m.home + "/.claude/plans/p.md",
		Settings: []string{m.home + "/.claude/settings.json", m.root + "/.claude/settings.json"}}}
	lists := map[Behavior]*[]Rule{Allow: &config.Allow, Ask: &config.Ask, Deny: &config.Deny}
	for item := range strings.SplitSeq(strings.ReplaceAll(setup, "BASE", m.base), "; ") {
		switch word, text, _ := strings.Cut(item, " "); {
		case lists[Behavior(word)] != nil:
			rule, err := ParseRule(text, Behavior(word), Source{Name: "settings.json"})
			if err != nil {
				t.Fatal(err)
			}
			*lists[Behavior(word)] = append(*lists[Behavior(word)], rule)
		case word == "added":
			config.Added = append(config.Added, text)
		case word == "tree":
			config.Copies = Copies{Checkout: m.root, Trees: m.root + "/.claude/worktrees", Tree: strings.TrimPrefix(text, "none")}
		case word == "trusted":
			config.Trusted = func() bool { return true }
		case word == "blockReads":
			config.BlockReadsOutside = true
		case word == "blockWrites":
			config.BlockWritesOutside = true
		case word == "sandbox":
			config.AllowSandboxed, config.SandboxHidesReads = true, true
		case word != "":
			config.Mode = Mode(word)
		}
	}
	return config
}

// call reads a call written like a rule; "$ x" is short for Bash(x).
func (m machine) call(t testing.TB, text string) Call {
	t.Helper()
	if command, ok := strings.CutPrefix(text, "$ "); ok {
		text = "Bash(" + command + ")"
	}
	call, err := ParseCall(strings.ReplaceAll(text, "BASE", m.base), func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(m.root, strings.Replace(path, "~", "../home", 1))
	})
	if err != nil {
		t.Fatal(err)
	}
	return call
}

// check runs a table in which "# setup" starts a group, and each other line is an answer and a call.
func (m machine) check(t *testing.T, table string) {
	t.Helper()
	var setup string
	var policy *Policy
	for line := range strings.Lines(table) {
		want, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if want == "#" {
			setup, policy = rest, NewPolicy(m.config(t, rest), RealDisk{})
		} else if want != "" {
			call := m.call(t, strings.TrimSpace(rest))
			call.Effect.Sandboxed = policy.AllowSandboxed
			if d := policy.Decide(call); string(d.Behavior) != want {
				t.Errorf("[%s] %s: got %s, want %s (%s: %s)", setup, rest, d.Behavior, want, d.Layer, d.Reason)
			}
		}
	}
}
