package shell

import (
	"context"
	"time"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// Check prepares a command by which the user has the model's work checked. It runs code
// that the model wrote, so the sandbox confines it. It leaves the current folder as it
// is, cannot be moved to the background, and fails with any exit code but zero.
func (s *Shell) Check(command, dir string, limit time.Duration) (tool.Call, error) {
	req, err := s.newRequest(input{Command: command, isPowerShell: onlyPowerShell(s.w.Env())})
	if err != nil {
		return tool.Call{}, err
	}
	req.dir, req.lostDir, req.isCheck = dir, "", true
	if req.plan, err = s.plan(req); err != nil {
		return tool.Call{}, err
	}
	run := func(ctx context.Context, _ string) tool.Result { return s.runForeground(ctx, "", req, limit) }
	return tool.Call{Effect: effect.Effect{Kind: effect.Shell, Path: dir, Command: command, PowerShell: req.isPowerShell}, Run: run}, nil
}
