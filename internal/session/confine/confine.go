// Package confine has a session's sandbox follow its settings, and says what the user and the model must know of it.
package confine

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/session/outbox"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// A Host is what a sandbox needs of its session. Only commands call Policy and AskHost.
type Host struct {
	Setup  func() *setup.Setup
	Policy func() *permission.Policy
	// AskHost asks the user about a host that no list names.
	AskHost func(ctx context.Context, host string) bool
	Out     *outbox.Outbox
}

// A Sandbox is a session's. Every session has one, since the settings may turn
// it on at any time; until then it does nothing. The session's turn guards it.
type Sandbox struct {
	// Box runs the commands, and is the caller's to close.
	Box  *sandbox.Sandbox
	host Host
	// backend is the one that the model was last told of, if any.
	backend sandbox.Backend
	// works says whether a sandbox that was off or broken at the start does. It looks once.
	works func() bool
	// home is set on a worker: see [Sandbox.Obey].
	home func() (sandbox.Rules, *permission.Policy)
}

// New looks at nothing yet: see [Sandbox.Survey].
func New(host Host) *Sandbox {
	s, loaded := &Sandbox{host: host}, host.Setup()
	config := loaded.SandboxConfig()
	config.AskHost, config.Rules = host.AskHost, s.rules
	config.Warn = func(report sandbox.Report) { host.Out.Tell(event.Notice{Text: warning(report)}) }
	s.Box = sandbox.New(config)
	s.works = sync.OnceValue(func() bool {
		plan, _ := s.Box.Plan("", loaded.Root, false) // With an error, nothing runs at all.
		return plan.Confined
	})
	return s
}

// Survey tells the user of any gap, and fails if the settings allow none.
func (s *Sandbox) Survey() error {
	loaded := s.host.Setup()
	if !loaded.SandboxEnabled() {
		return nil
	}
	report, err := loaded.CheckSandbox(s.Box)
	switch {
	case err != nil:
		return err
	case len(report.Gaps) == 0:
		for _, text := range loaded.SandboxNotices() {
			s.host.Out.Notice(text)
		}
	case loaded.Settings.Bool(settings.SandboxRequired, false):
		return fmt.Errorf("%s is set, and %s", settings.SandboxRequired, report)
	default:
		s.host.Out.Notice(warning(report))
	}
	s.backend = report.Backend
	return nil
}

// Under returns the same sandbox with a subagent's rules. It needs no closing.
func (s *Sandbox) Under(policy func() *permission.Policy) *Sandbox {
	own := *s
	own.host.Policy, own.Box = policy, s.Box.Under(own.rules)
	return &own
}

// Confines reports whether commands are confined now.
func (s *Sandbox) Confines() bool {
	return s.host.Setup().SandboxEnabled() && (s.backend != "" || s.works())
}

// LeaveBehind is for an agent whose commands run on another machine, and that is not told of this sandbox.
func (s *Sandbox) LeaveBehind() { s.backend = "" }

// Obey has a worker's sandbox enforce home's settings and rules, and returns a look at how well it can.
// It returns nil if this machine's administrator has turned the sandbox on: that one stays.
func (s *Sandbox) Obey(home func() (sandbox.Rules, *permission.Policy)) (check func() sandbox.Report) {
	if s.host.Setup().SandboxEnabled() {
		return nil
	}
	s.home = home
	return func() sandbox.Report { return s.Box.Check(s.rules()) }
}

func (s *Sandbox) rules() sandbox.Rules {
	current := s.host.Setup()
	if s.home != nil {
		if rules, policy := s.home(); rules.Enabled {
			return current.CompleteSandbox(rules, policy)
		}
	}
	if !current.SandboxEnabled() { // Every command asks, and the rules take a look at the disk.
		return sandbox.Rules{}
	}
	return current.SandboxRules(s.host.Policy())
}

func warning(report sandbox.Report) string {
	if report.Backend == "" {
		return fmt.Sprintf("Commands run unconfined and need the usual approval, since %s.", report)
	}
	return fmt.Sprintf("Commands are confined but need the usual approval, since %s.", report)
}

// Notes are what the model is told about the sandbox.
func (s *Sandbox) Notes() []string { return Notes(s.host.Setup(), s.backend) }

// Notes are what the model is told about a back end that enforces some settings.
func Notes(loaded *setup.Setup, backend sandbox.Backend) []string {
	if backend == "" {
		return nil
	}
	note := "Bash runs in a sandbox. Commands can write only in the working folders and $TMPDIR (use it, not /tmp), " +
		"and reach only approved hosts, through the HTTP proxy in their environment."
	if loaded.Settings.Bool(settings.SandboxNoFiles, false) {
		note = "Bash runs in a sandbox. Commands can reach only approved hosts, through the HTTP proxy in their environment."
	}
	if backend == sandbox.Bubblewrap {
		note += " Each has its own localhost and its processes end with it, so start a server and its client in one command. " +
			"Empty folders such as .claude and .mcp.json that only commands see are the sandbox's: ignore them."
	}
	return []string{note}
}

// Resurvey follows a change of the settings, and returns what the model
// must now be told, or "".
func (s *Sandbox) Resurvey() string {
	var backend sandbox.Backend
	if loaded := s.host.Setup(); loaded.SandboxEnabled() {
		backend = s.Box.Check(loaded.SandboxRules(s.host.Policy())).Backend
	}
	if backend == s.backend {
		return ""
	}
	if s.backend = backend; backend == "" {
		return "The user has turned the sandbox off: Bash now runs unconfined."
	}
	return "The user has turned the sandbox on. " + strings.Join(s.Notes(), " ")
}
