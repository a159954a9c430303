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
	cost := model.Price.Cost(usage) + feeUSD
	l.Book(event.Spend{Model: model.Name, Usage: usage, CostUSD: cost, Window: model.Window, MaxOutput: model.MaxOutput}, 0)
	return cost
}

// Book adds what has been priced already, and the replies that no loop of this process has counted.
func (l *Ledger) Book(spent event.Spend, replies int64) {
	l.replies.Add(replies)
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.spend, func(s event.Spend) bool { return s.Model == spent.Model }); i >= 0 {
		l.spend[i].Usage = l.spend[i].Usage.Plus(spent.Usage)
		l.spend[i].CostUSD += spent.CostUSD
	} else {
		l.spend = append(l.spend, spent)
	}
}

// A Tally is all that a ledger holds, and that the limits are held against.
type Tally struct {
	Spend   []event.Spend
	Replies int64
}

// Tally returns the ledger's.
func (l *Ledger) Tally() Tally { return Tally{l.Spend(), l.replies.Load()} }

// Adopt replaces the ledger's tally by that of another, in which its own requests are booked.
func (l *Ledger) Adopt(t Tally) {
	l.replies.Store(t.Replies)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spend = t.Spend
}

// Spend returns the totals by model, in the order of first use.
func (l *Ledger) Spend() []event.Spend {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.spend)
}

// CostUSD returns the total cost.
func (l *Ledger) CostUSD() float64 { return event.TurnEnded{Spend: l.Spend()}.CostUSD() }
