package team

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/state/tasks"
)

// Names with a meaning.
const (
	// Lead is the name of whoever leads a team.
	Lead = "team-lead"
	// Outside is the name under which a command line acts, without being a member.
	Outside = "outside"
	// Everyone addresses all living members but the sender.
	Everyone = "*"
)

// How a member stands.
const (
	Working = "working"
	// Idle: it will wake for a message, or a task that it can claim.
	Idle = "idle"
	// Paused: its turn was interrupted or has failed, and it waits for its user.
	Paused = "paused"
	Gone   = "gone"
)

const (
	maxLiving = 32
	// maxMembers counts those that are gone too, of which the oldest are forgotten.
	maxMembers = 100
)

// A Member is a session that is, or has been, in a team.
type Member struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Type names its kind of agent, if it has one.
	Type    string `json:"type,omitempty"`
	Model   string `json:"model,omitempty"`
	Session string `json:"session,omitempty"`
	// PID is only for people to read: no decision rests on it.
	PID int `json:"pid"`
	// Leaving is true once it has been asked to shut down.
	Leaving bool `json:"leaving,omitempty"`
	// Declined are the tasks that it has given back, and is not offered again.
	Declined []string `json:"declined,omitempty"`
}

// Member returns the member of a name, whose Status is Gone if there never was one.
func (s *State) Member(name string) (m Member, known bool) {
	if i := slices.IndexFunc(s.Members, func(m Member) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
		return s.Members[i], true
	}
	return Member{Name: name, Status: Gone}, false
}

// Teammates returns the living members other than the lead.
func (s *State) Teammates() []Member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m Member) bool { return m.Status == Gone || m.Name == Lead })
}

// HasLead reports whether the lead lives.
func (s *State) HasLead() bool {
	lead, _ := s.Member(Lead)
	return lead.Status != Gone
}

func (t *Team) lifeLock(name string) *flock.Flock {
	return flock.New(filepath.Join(t.dir(), strings.ToLower(name)+".lock"))
}

// isAlive is called under the team's lock, so that its probe never keeps a
// member from joining. In doubt a member lives, and keeps its claims.
func (t *Team) isAlive(name string) bool {
	if t.held[name] != nil {
		return true
	}
	probe := t.lifeLock(name)
	if free, _ := probe.TryLock(); !free {
		return true
	}
	return probe.Unlock() != nil
}

// CheckTeammateName is [CheckName], and also refuses the names that would mislead.
func CheckTeammateName(name string) error {
	if slices.Contains([]string{Lead, Outside, "user", "rein"}, strings.ToLower(name)) {
		return fmt.Errorf("the name %s is reserved: choose another", name)
	}
	return checkName(name)
}

func (s *State) unknown(name string) error {
	var living []string
	for _, m := range s.Members {
		if m.Status != Gone {
			living = append(living, m.Name)
		}
	}
	if living == nil || name == Everyone {
		return errors.New("nobody else is in it now")
	}
	return fmt.Errorf("it has no living teammate %.80q; its members are %s", name, strings.Join(living, ", "))
}

// Describe says in a few words how a member stands.
func (s *State) Describe(m Member) string {
	words := []string{m.Status}
	if held := s.Held(m.Name); held != nil {
		words = append(words, "holds "+tasks.Numbers(held))
	}
	if unread := len(s.MailFor(m.Name)); unread > 0 {
		words = append(words, fmt.Sprint(unread, " unread"))
	}
	if m.Leaving {
		words = append(words, "asked to shut down")
	}
	return strings.Join(words, ", ")
}
