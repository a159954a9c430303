package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/surface/sequel"
)

// hookFlags ask for the Setup hooks.
type hookFlags struct{ init, initOnly, maintenance bool }

func (f *hookFlags) define(cmd *cobra.Command) {
	in := section(cmd, "Session")
	in.flag(&f.init, "init", "", "First run the Setup hooks for init")
	in.flag(&f.initOnly, "init-only", "", "Run those and the SessionStart hooks, and exit")
	in.flag(&f.maintenance, "maintenance", "", "First run the Setup hooks for maintenance")
}

// trigger returns the value of [rein.Options.Setup].
func (f *hookFlags) trigger() (string, error) {
	switch {
	case f.maintenance && (f.init || f.initOnly):
		return "", errors.New("give either --maintenance or one of --init and --init-only, not both")
	case f.maintenance:
		return "maintenance", nil
	case f.init || f.initOnly:
		return "init", nil
	}
	return "", nil
}

// runInitOnly opens a session only for the hooks that this runs.
func runInitOnly(ctx context.Context, options rein.Options) error {
	session, err := rein.Open(ctx, options)
	if err != nil {
		return err
	}
	failed := false
	for e := range session.Settle(ctx) {
		switch e := e.(type) {
		case rein.Notice:
			warn(e.Text)
		case rein.HookEnded:
			failed = failed || e.Outcome == "broken"
		}
	}
	if sequel.Close(session, warn); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if failed {
		return errReported
	}
	return nil
}
