package streamjson

import (
	"fmt"
	"sync"
)

// How much a host may send ahead. The mailbox and the queue of prompts each hold so much.
const (
	maxWaiting      = 10_000
	maxWaitingBytes = 256 << 20
)

var errTooMuch = fmt.Errorf("over %d messages or %d MiB are waiting: read the output, and wait for results before sending more", maxWaiting, maxWaitingBytes>>20)

// A mailbox holds, in order, what is to be done on a conversation's own goroutine.
// To add to it never waits.
type mailbox struct {
	// ready holds a token if, and only if, a letter waits that nobody is about to take.
	ready chan struct{}

	mu      sync.Mutex
	letters []letter
	bytes   int
}

type letter struct {
	act   func()
	bytes int
}

// post adds something of rein's own.
func (m *mailbox) post(act func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(letter{act: act})
}

// deliver adds something that the host has sent, if there is room.
func (m *mailbox) deliver(act func(), bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.letters) >= maxWaiting || m.bytes+bytes > maxWaitingBytes {
		return errTooMuch
	}
	m.add(letter{act, bytes})
	return nil
}

func (m *mailbox) add(l letter) {
	if m.letters, m.bytes = append(m.letters, l), m.bytes+l.bytes; len(m.letters) == 1 {
		m.ready <- struct{}{}
	}
}

// take returns the oldest letter to the one who has received from ready.
func (m *mailbox) take() func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := m.letters[0]
	m.letters[0] = letter{}
	if m.letters, m.bytes = m.letters[1:], m.bytes-first.bytes; len(m.letters) > 0 {
		m.ready <- struct{}{}
	}
	return first.act
}
