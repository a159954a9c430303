// Package teamwork is a team as one of its sessions takes part in it: what wakes
// the model, what it is told, and its tools. Package teams runs the turns.
package teamwork

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rein/rein/internal/message"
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
