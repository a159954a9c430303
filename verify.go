package rein

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/session/verify"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/tool"
)

func (s *Session) openChecks(context.Context, *setup.Setup) error {
	checker := &verify.Checker{Setup: s.setup.Now, Command: s.options.Verify, ByAgent: s.options.VerifyAgent, Agents: s.agents(), History: s.agent.History, Notice: s.out.Notice}
	checker.IsDue = func() bool {
		// A person who asks a question does not want the build mended. A team's report brings another turn, whose end is checked.
		return s.gate.Policy().Mode != permission.Plan && (!s.options.hasPerson() || s.changes.Changed()) && !s.team.Awaited()
	}
	checker.Run = func(ctx context.Context, command string, limit time.Duration) (tool.Result, error) {
		check, err := s.shell.Check(command, s.workspace.Top(), limit)
		if err != nil {
			return tool.Result{}, err
		}
		return s.changes.Run(ctx, "check_"+rand.Text(), check, &s.jobs, s.folders()), nil
	}
	s.agent.Verify = checker.Verify
	return nil
}
