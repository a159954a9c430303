// Package teamwork is a team as one of its sessions takes part in it: what wakes
// the model, what it is told, and its tools. Package teams runs the turns.
package teamwork

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/state/tasks"
	"github.com/rein/rein/internal/state/team"
	"github.com/rein/rein/internal/tool/job"
)

const (
	// pollEvery is how soon a member sees what another process has done. A death
	// changes no file, so no watcher could take the place of looking.
	pollEvery = 100 * time.Millisecond
	// maxSentBack is how often in a row hooks may keep a teammate from going idle.
	maxSentBack = 8
	// maxAnswers is how many of its last answers a teammate reports when it does.
	maxAnswers = 20
)

// A Host is the session of a member. Its functions may be called from any goroutine.
type Host struct {
	// Jobs is woken when the model has something to do.
	Jobs *job.Registry
	// HasUser is true if a turn that fails can be taken up again. Otherwise a teammate then leaves.
	HasUser bool
	// BeforeIdle returns why a teammate is to keep working, or why it is to stop for good.
	BeforeIdle func(context.Context) (feedback, halt string)
	// Changed is shown the team whenever it has. It must not wait, or call the member.
	Changed func(*team.State)
	Notice  func(string)
}

// A Member ties a session to its seat. Between turns it wakes the session for
// mail, and a teammate's for a task that it has claimed. It is safe for concurrent use.
type Member struct {
	Seat *team.Seat
	host Host
	// showing is held while the host is shown the team.
	showing sync.Mutex
	// left is closed once the seat is given up, and watched once the member's goroutine has ended.
	left, watched chan struct{}

	mu sync.Mutex
	// busy is true during a turn and before the first, and paused after one that did not complete.
	busy, paused bool
	// news waits for the model, which has been handed the mail up to an id.
	news   []message.Block
	handed int
	// stale is the id of the last mail that a lead found when it joined, which waits for its next turn.
	stale int
	// reminded are the held tasks of the last reminder.
	reminded    []string
	toldToLeave bool
	sentBack    int
	// answers are the ends of the turns that the lead has not heard of.
	answers []string
	// told holds the faults that the user knows of.
	told map[string]bool
}

// Join takes a seat. A member whose status is Working claims nothing until its first turn has ended.
func Join(t *team.Team, as team.Member, host Host) (*Member, error) {
	seat, err := t.Join(as)
	if err != nil {
		return nil, err
	}
	m := &Member{Seat: seat, host: host, left: make(chan struct{}), watched: make(chan struct{}), busy: as.Status == team.Working, told: map[string]bool{}}
	m.news = []message.Block{m.Standing()}
	if state, _ := t.State(); m.IsLead() && len(state.Mail) > 0 {
		m.stale = state.Mail[len(state.Mail)-1].ID
	}
	go m.watch()
	return m, nil
}

// IsLead reports whether the member leads its team.
func (m *Member) IsLead() bool { return m.Seat.Who == team.Lead }

// Address returns the name under which mail reaches a member, given that or its agent's id.
func (m *Member) Address(to string) (name string, isMember bool) {
	m.refresh()
	state, _ := m.Seat.State()
	if i := slices.IndexFunc(state.Members, func(other team.Member) bool { return other.Session == to }); i >= 0 {
		return state.Members[i].Name, true
	}
	_, known := state.Member(to)
	return to, known || to == team.Everyone
}

// Left is closed once the member has left.
func (m *Member) Left() <-chan struct{} { return m.left }

// HasLeft reports whether it has.
func (m *Member) HasLeft() bool {
	select {
	case <-m.left:
		return true
	default:
		return false
	}
}

// Leave gives up the seat and its claims. See [team.Seat.Leave]. Later calls do nothing.
func (m *Member) Leave(how string) {
	m.mu.Lock()
	m.leave(how)
	m.mu.Unlock()
	<-m.watched
}

func (m *Member) leave(how string) {
	if m.HasLeft() {
		return
	}
	if how != "" {
		how += m.takeAnswers()
	}
	m.tell(m.Seat.Leave(how))
	close(m.left)
}

// show gives the host the team as it is now, and never after a later state.
func (m *Member) show() (changed <-chan struct{}) {
	m.showing.Lock()
	defer m.showing.Unlock()
	state, changed := m.Seat.State()
	m.host.Changed(state)
	return changed
}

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
