package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/message"
)

// RunForUser runs a command that the user typed: outside the sandbox, with an
// empty call id, and for as long as a job may take. The output, which ends with
// the shell's own notes, is valid with an error too.
func (s *Shell) RunForUser(ctx context.Context, command string) (output string, err error) {
	req, err := s.newRequest(input{Command: command, isPowerShell: onlyPowerShell(s.w.Env())})
	if err != nil {
		return "", err
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	if err := s.checkDir(req); err != nil {
		return "", err
	}
	result := s.runForeground(ctx, "", req, maxJobTimeout)
	d, started := result.Details.(details)
	if !started {
		return "", errors.New(strings.TrimSuffix(message.TextOf(result.Content), "."))
	}
	if rest, isExcerpt := strings.CutPrefix(d.Stdout, excerptStart); isExcerpt {
		d.Stdout = strings.TrimSuffix(rest, excerptEnd)
	}
	switch {
	case d.TimedOutAfterMs > 0:
		err = fmt.Errorf("killed at the limit of %v", maxJobTimeout)
	case d.Interrupted:
		err = fmt.Errorf("interrupted: %w", context.Cause(ctx))
	case d.Code != nil && *d.Code != 0:
		err = fmt.Errorf("exit code %d", *d.Code)
	}
	return joinLines(d.Stdout, d.Stderr), err
}
