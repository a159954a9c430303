package teamwork

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool/job"
)

func (m *Member) watch() {
	defer close(m.watched)
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		changed := m.show()
		for same := true; same; {
			m.mu.Lock()
			m.tend()
			m.mu.Unlock()
			select {
			case <-changed:
				same = false
			case <-ticker.C:
				m.refresh()
			case <-m.left:
				return
			}
		}
	}
}

func (m *Member) refresh() {
	err := m.Seat.Refresh()
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && !m.HasLeft() { // To stay would be to wait for what cannot be heard.
		m.tell(fmt.Errorf("%s leaves, since its team cannot be read: %w", m.Seat.Who, err))
		m.leave("")
	}
}

// tell passes a fault to the user, once.
func (m *Member) tell(err error) {
	if err != nil && !m.told[err.Error()] {
		m.told[err.Error()] = true
		m.host.Notice(strings.ToUpper(err.Error()[:1]) + err.Error()[1:] + ".")
	}
}

// tend does what the state calls for between turns. It is called with mu held, and may be at any time.
func (m *Member) tend() {
	if m.busy || m.HasLeft() {
		return
	}
	state, _ := m.Seat.State()
	me, _ := state.Member(m.Seat.Who)
	status, report := team.Idle, ""
	switch working := m.findWork(state, me); {
	case me.Leaving && (m.paused || !working):
		m.leave("has shut down")
		return
	case me.Status == team.Gone:
		m.tell(fmt.Errorf("%s is no longer in the team %s, whose files have been tampered with", me.Name, m.Seat.Name))
		m.leave("")
		return
	case m.paused:
		status = team.Paused
	case working:
		status = team.Working
	case m.answers != nil:
		report = me.Name + " is idle" + holding(state.Held(me.Name)) + m.takeAnswers()
	}
	if status != me.Status || report != "" {
		if err := m.Seat.SetStatus(status, report); err != nil { // The lead would wait for it for ever.
			m.tell(err)
			m.leave("")
		}
	}
}

// findWork wakes the session if there is any, and reports whether it has some in hand.
func (m *Member) findWork(state *team.State, me team.Member) bool {
	for _, damage := range state.Damage {
		m.tell(fmt.Errorf("part of the team is lost: %s", damage))
	}
	jobs, isWoken, _ := m.host.Jobs.Status()
	if !isWoken && (m.hasMail(state) || !m.IsLead() && !m.paused && m.claim(state, me)) {
		m.wake()
		return true
	}
	return isWoken || slices.ContainsFunc(jobs, func(j job.Job) bool { return j.Awaited })
}

func (m *Member) hasMail(state *team.State) bool {
	return slices.ContainsFunc(state.MailFor(m.Seat.Who), func(mail team.Message) bool { return mail.ID > max(m.handed, m.stale) })
}

func (m *Member) claim(state *team.State, me team.Member) bool {
	if state.Offer(me) == nil {
		return false
	}
	task, err := m.Seat.ClaimOffered()
	if m.tell(err); task != nil {
		m.news = append(m.news, assignment(task))
	}
	return task != nil
}

// wake carries none of the news itself, which is thus never dropped with the jobs' messages.
func (m *Member) wake() { m.host.Jobs.Post(message.Reminder("There is news from your team.")) }

func (m *Member) takeAnswers() (text string) {
	if m.answers != nil {
		text = ". It said:\n" + strings.Join(m.answers, "\n\n")
	}
	m.answers = nil
	return text
}
