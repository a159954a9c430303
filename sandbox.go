package rein

import (
	"context"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/safety/sandbox"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// sandboxing is the session's sandbox. Every session has one, since the
// settings may turn it on at any time; until then it does nothing.
type sandboxing struct {
	box *sandbox.Sandbox
	// backend is the one that the model was last told of, if any. The turn guards it.
	backend sandbox.Backend
}

// openSandbox runs before the gate exists, which only commands will need.
func (s *Session) openSandbox(_ context.Context, loaded *setup.Setup, _ Options) error {
	config := loaded.SandboxConfig()
	config.AskHost = s.askHost
	config.Rules = s.sandboxRules
	config.Warn = func(report sandbox.Report) { s.tell(Notice{Text: sandboxWarning(report)}) }
	s.sandbox.box = sandbox.New(config)
	s.cleanups = append(s.cleanups, s.sandbox.box.Close)
	if !loaded.SandboxEnabled() {
		return nil
	}
	report, err := loaded.CheckSandbox(s.sandbox.box)
	switch {
	case err != nil:
		return err
	case len(report.Gaps) == 0:
		s.notices = append(s.notices, loaded.SandboxNotices()...)
	case loaded.Settings.Bool(settings.SandboxRequired, false):
		return fmt.Errorf("%s is set, and %s", settings.SandboxRequired, report)
	default:
		s.notice(sandboxWarning(report))
	}
	s.sandbox.backend = report.Backend
	return nil
}

func (s *Session) sandboxRules() sandbox.Rules {
	current := s.setup.Load()
	if !current.SandboxEnabled() { // Every command asks, and the rules take a look at the disk.
		return sandbox.Rules{}
	}
	return current.SandboxRules(s.gate.Policy())
}

func sandboxWarning(report sandbox.Report) string {
	if report.Backend == "" {
		return fmt.Sprintf("Commands run unconfined and need the usual approval, since %s.", report)
	}
	return fmt.Sprintf("Commands are confined but need the usual approval, since %s.", report)
}

// sandboxNotes are what the model is told about the sandbox.
func (s *Session) sandboxNotes() []string {
	if s.sandbox.backend == "" {
		return nil
	}
	note := "Bash runs in a sandbox. Commands can write only in the working folders and $TMPDIR (use it, not /tmp), " +
		"and reach only approved hosts, through the HTTP proxy in their environment."
	if s.setup.Load().Settings.Bool(settings.SandboxNoFiles, false) {
		note = "Bash runs in a sandbox. Commands can reach only approved hosts, through the HTTP proxy in their environment."
	}
	if s.sandbox.backend == sandbox.Bubblewrap {
		note += " Each has its own localhost and its processes end with it, so start a server and its client in one command. " +
			"Empty folders such as .claude and .mcp.json that only commands see are the sandbox's: ignore them."
	}
	return []string{note}
}

// resurveySandbox follows a change of the settings, and returns what the model
// must now be told, or "".
func (s *Session) resurveySandbox() string {
	var backend sandbox.Backend
	if loaded := s.setup.Load(); loaded.SandboxEnabled() {
		backend = s.sandbox.box.Check(loaded.SandboxRules(s.gate.Policy())).Backend
	}
	if backend == s.sandbox.backend {
		return ""
	}
	if s.sandbox.backend = backend; backend == "" {
		return "The user has turned the sandbox off: Bash now runs unconfined."
	}
	return "The user has turned the sandbox on. " + strings.Join(s.sandboxNotes(), " ")
}

// askHost asks the user about a host that no list names. Between turns nobody can be asked.
func (s *Session) askHost(ctx context.Context, host string) (allowed bool) {
	if w := s.team.worker; w != nil {
		return w.askHost(ctx, host)
	}
	emit := s.emit.Load()
	return emit != nil && s.gate.AskHost(ctx, host, *emit).Behavior == permission.Allow
}
