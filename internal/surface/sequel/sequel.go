// Package sequel puts one session in the place of another, as after /clear, and says what is handed on.
package sequel

import (
	"context"
	"math"
	"os"

	"github.com/rein/rein"
)

// Options returns those of a new conversation in the place of old, which was opened
// with first. It keeps the user's model and effort, and gets what is left of the budget.
func Options(first rein.Options, old *rein.Session) rein.Options {
	o, status := first, old.Status()
	o.Resume, o.ResumeAt, o.ResumeDrops, o.Continue, o.Fork, o.Name, o.SessionID = "", "", "", false, false, "", ""
	if o.Replaces, o.Model, o.Effort, o.MaxBudgetUSD = old, status.Model, status.Effort, 0; status.BudgetUSD > 0 {
		o.MaxBudgetUSD = max(status.BudgetUSD-status.CostUSD, math.SmallestNonzeroFloat64) // Zero would lift it.
	}
	return o
}

// Open opens a session, in the permission mode of any that it replaces. If that
// mode is refused, the session's status has the one in force.
func Open(ctx context.Context, options rein.Options) (*rein.Session, error) {
	session, err := rein.Open(ctx, options)
	if err == nil && options.Replaces != nil {
		_ = session.SetMode(options.Replaces.Status().Mode)
	}
	return session, err
}

// IsStored reports whether a session has left anything to resume or to fork.
func IsStored(session *rein.Session) bool {
	_, err := os.Stat(session.Status().Transcript)
	return err == nil
}

// Close closes a session, and tells warn of what has failed, such as its last hooks.
func Close(session *rein.Session, warn func(text string)) {
	if err := session.Close(); err != nil {
		warn(err.Error())
	}
	for _, text := range session.Notices() {
		warn(text)
	}
}
