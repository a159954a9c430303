package teamwork

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/team"
)

// Drain returns what the model has yet to be told. It is called before each request.
func (m *Member) Drain() []message.Block {
	m.refresh()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.HasLeft() {
		return nil
	}
	m.markRead()
	state, _ := m.Seat.State()
	blocks := m.news
	m.news = nil
	for _, mail := range state.MailFor(m.Seat.Who) {
		if mail.ID > m.handed {
			blocks, m.handed = append(blocks, letter(mail)), mail.ID
		}
	}
	if me, _ := state.Member(m.Seat.Who); me.Leaving && !m.toldToLeave {
		blocks, m.toldToLeave = append(blocks, message.Reminder(askedToLeave)), true
	}
	return blocks
}

// markRead is called once the mail that was handed over is in the conversation.
func (m *Member) markRead() {
	if m.handed == 0 {
		return
	}
	err := m.Seat.MarkRead(m.handed)
	if m.tell(err); err == nil {
		m.handed = 0
	}
}

// BeginTurn is called before a turn asks the model, and [Member.EndTurn] after it.
func (m *Member) BeginTurn() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.busy, m.paused = true, false; !m.HasLeft() {
		m.tell(m.Seat.SetStatus(team.Working, ""))
	}
}

// EndTurn finds a teammate more to do, or reports to the lead.
func (m *Member) EndTurn(ctx context.Context, ended event.TurnEnded) {
	defer m.show() // Whoever sees the turn end must not find the status older than the mail that it read.
	m.refresh()
	if m.closeTurn(ctx, ended) {
		feedback, halt := m.host.BeforeIdle(ctx) // It may take minutes, so mu is not held.
		m.heed(ctx, feedback, halt)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.busy = false
	m.tend()
}

// closeTurn reports whether a teammate is about to go idle.
func (m *Member) closeTurn(ctx context.Context, ended event.TurnEnded) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.HasLeft() {
		return false
	}
	if m.markRead(); m.IsLead() {
		return false
	}
	if ended.Err != nil {
		how := "has failed: " + ended.Err.Error()
		if ctx.Err() != nil {
			how = "was stopped"
		}
		m.halt(how)
		return false
	}
	m.answers = append(m.answers[max(len(m.answers)+1-maxAnswers, 0):], strings.TrimSpace(ended.Text))
	state, _ := m.Seat.State()
	me, _ := state.Member(m.Seat.Who)
	if m.findWork(state, me) || me.Leaving {
		m.sentBack = 0
		return false
	}
	held := state.Held(me.Name)
	if held != nil && !slices.Equal(held, m.reminded) {
		m.reminded = held
		m.sendBack(fmt.Sprintf(stillHeld, tasks.Numbers(held)))
		return false
	}
	return true
}

func (m *Member) heed(ctx context.Context, feedback, halt string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		m.halt("was stopped")
	case halt != "":
		m.halt("was stopped by a TeammateIdle hook: " + halt)
	case feedback == "":
		m.sentBack = 0
	case m.sentBack < maxSentBack:
		m.sentBack++
		m.sendBack("TeammateIdle hook feedback:\n" + feedback)
	default:
		m.sentBack = 0
		m.host.Notice(fmt.Sprintf("A hook has sent %s back to work %d times; it goes idle all the same.", m.Seat.Who, maxSentBack))
	}
}

func (m *Member) sendBack(text string) { m.host.Jobs.Post(message.Reminder(text)) }

// halt ends a teammate's work, until its user takes it up again.
func (m *Member) halt(how string) {
	if !m.host.HasUser {
		m.leave(how)
	} else if m.paused = true; !m.HasLeft() {
		m.tell(m.Seat.SetStatus(team.Paused, m.Seat.Who+" waits for its user, since it "+how+m.takeAnswers()))
	}
}

// Pending reports whether a session without a user should go on waiting: a lead
// for its teammates, and a teammate for them or its lead. If there is work for
// the session itself, it has been woken. The channel is closed when to ask again.
func (m *Member) Pending() (bool, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	state, changed := m.Seat.State()
	if m.tend(); m.HasLeft() {
		return false, nil
	}
	return !state.IsQuiet() || !m.IsLead() && state.HasLead(), changed
}
