// Package sequel says what a session hands on to the one that takes its place, as after /clear.
package sequel

import (
	"math"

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
