package team

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/clip"
)

const (
	maxMessageBytes = 16 << 10
	// maxUnread is how many messages may wait for one member. As many notes again fit.
	maxUnread = 100
	// maxSent ends two members that would answer each other for ever.
	maxSent = 1000
)

// A Message waits in a mailbox until it is marked as read.
type Message struct {
	// ID rises with each message of a team.
	ID   int       `json:"id"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	// Note is true if rein has written it, about From.
	Note bool `json:"note,omitempty"`
}

// MailFor returns a member's unread messages.
func (s *State) MailFor(name string) (mail []Message) {
	for _, m := range s.Mail {
		if m.To == name {
			mail = append(mail, m)
		}
	}
	return mail
}

func (s *State) post(c *change, m Message) {
	m.ID, m.Time = s.lastMessage+len(c.Sent)+1, time.Now().UTC().Truncate(time.Second)
	c.Sent = append(c.Sent, m)
}

// note adds one to a change, unless there is nobody to read it or no room.
func (s *State) note(c *change, about, to, text string) {
	if _, known := s.Member(to); known && len(s.MailFor(to)) < 2*maxUnread {
		s.post(c, Message{From: about, To: to, Text: fit(text), Note: true})
	}
}

// Send leaves a message for a living member or for [Everyone], and returns their
// names. All get it or none does. The lead has mail even while it is away.
func (seat *Seat) Send(to, text string) (names []string, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the message is empty")
	}
	if len(text) > maxMessageBytes {
		return nil, fmt.Errorf("a message takes at most %d KB: put the rest in a file, and name that", maxMessageBytes>>10)
	}
	err = seat.act(func(s *State, me Member) (c change, _ error) {
		switch {
		case strings.EqualFold(to, me.Name):
			return c, fmt.Errorf("%s is the sender: name another member", me.Name)
		case seat.sent >= maxSent:
			return c, fmt.Errorf("%s has sent %d messages, which is the limit", me.Name, maxSent)
		}
		for _, m := range s.Members {
			named := strings.EqualFold(m.Name, to) && (m.Status != Gone || m.Name == Lead)
			if !named && (to != Everyone || m.Status == Gone || m.Name == me.Name) {
				continue
			}
			if len(s.MailFor(m.Name)) >= maxUnread {
				return c, fmt.Errorf("%d messages wait for %s already: send this one once it has read them", maxUnread, m.Name)
			}
			s.post(&c, Message{From: me.Name, To: m.Name, Text: text})
			names = append(names, m.Name)
		}
		if names == nil {
			return c, s.unknown(to)
		}
		seat.sent++
		return c, nil
	})
	return names, err
}

// MarkRead drops the member's messages up to an id. Until then they stay, so
// that none is lost with a reader that dies.
func (seat *Seat) MarkRead(upTo int) error {
	return seat.act(func(s *State, me Member) (c change, _ error) {
		for _, m := range slices.DeleteFunc(s.MailFor(me.Name), func(m Message) bool { return m.ID > upTo }) {
			c.Read = append(c.Read, m.ID)
		}
		return c, nil
	})
}

// fit fits a text into a message, at the cost of its middle.
func fit(text string) string {
	return clip.Middle(text, maxMessageBytes, "\n[… part left out …]\n")
}
