package scheduler

import (
	"fmt"
	"sync"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/state/schedule"
)

// A budget holds what has been spent until it is on the disk.
type budget struct {
	meter schedule.Meter

	mu       sync.Mutex
	unbooked schedule.Usage
}

// Charge counts the cost in an event of unattended work against the day's budget.
func (s *Scheduler) Charge(e event.Event) {
	var used schedule.Usage
	switch e := e.(type) {
	case event.ReplyEnded:
		if used.CostUSD = e.CostUSD; e.CostUSD == 0 {
			used.Turns = 1
		}
	case event.ReplyWithdrawn:
		used.CostUSD = e.CostUSD
	case event.SideRequest:
		used.CostUSD = e.CostUSD
	default:
		return
	}
	b := &s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unbooked.CostUSD += used.CostUSD
	b.unbooked.Turns += used.Turns
}

// Permit returns why unattended work may make no further request today.
func (s *Scheduler) Permit() error { return s.budget.check(s.host.Settings().Daily) }

// Used returns what the unattended work of all sessions has used today.
func (s *Scheduler) Used() (schedule.Usage, error) { return s.budget.book() }

func (b *budget) book() (schedule.Usage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	total, err := b.meter.Add(b.unbooked, now())
	if err != nil {
		return total, fmt.Errorf("the day's spending cannot be counted: %w. Mend or delete %s", err, b.meter.Path)
	}
	b.unbooked = schedule.Usage{}
	return total, nil
}

// flush is book, but touches no file unless something was spent.
func (b *budget) flush() (err error) {
	b.mu.Lock()
	isOwed := b.unbooked != schedule.Usage{}
	b.mu.Unlock()
	if isOwed {
		_, err = b.book()
	}
	return err
}

func (b *budget) check(limit schedule.Usage) error {
	switch used, err := b.book(); {
	case err != nil:
		return err
	case used.CostUSD >= limit.CostUSD:
		return fmt.Errorf("today's $%g for unattended work is spent: it goes on at midnight, or once unattended.dailyBudgetUSD is raised", limit.CostUSD)
	case used.Turns >= limit.Turns:
		return fmt.Errorf("today's %d turns of unattended work are used: it goes on at midnight, or once unattended.dailyTurns is raised", limit.Turns)
	}
	return nil
}
