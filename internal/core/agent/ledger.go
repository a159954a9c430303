package agent

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// A Ledger adds up every request of a session, whoever made it. The zero value
// is ready, and it is safe for concurrent use.
type Ledger struct {
	mu    sync.Mutex
	spend []event.Spend
	// replies counts those of every agent since the user's last prompt.
	replies atomic.Int64
}

// Add books one request and returns its cost.
func (l *Ledger) Add(model *provider.Model, usage message.Usage) float64 {
	return l.AddWithFee(model, usage, 0)
}

// AddWithFee is [Ledger.Add] for a request that costs more than its tokens.
func (l *Ledger) AddWithFee(model *provider.Model, usage message.Usage, feeUSD float64) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.spend, func(s event.Spend) bool { return s.Model == model.Name })
	if i < 0 {
		i = len(l.spend)
		l.spend = append(l.spend, event.Spend{Model: model.Name, Window: model.Window, MaxOutput: model.MaxOutput})
	}
	cost := model.Price.Cost(usage) + feeUSD
	l.spend[i].Usage = l.spend[i].Usage.Plus(usage)
	l.spend[i].CostUSD += cost
	return cost
}

// Spend returns the totals by model, in the order of first use.
func (l *Ledger) Spend() []event.Spend {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.spend)
}

// CostUSD returns the total cost.
func (l *Ledger) CostUSD() float64 { return event.TurnEnded{Spend: l.Spend()}.CostUSD() }
