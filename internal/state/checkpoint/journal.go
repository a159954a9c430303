package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
)

const (
	formatVersion = 1
	// maxBacklog is how many records wait in memory for a disk that is full.
	maxBacklog = 1000
)

var errNewerFormat = errors.New("it was written by a newer rein: update rein to use it")

// A record is one line of a session's journal.
type record struct {
	Version int    `json:"v"`
	Owner   string `json:"owner,omitzero"`
	// Marks are the prompts given since the last record, and Prompt the latest.
	Marks  []string `json:"marks,omitempty"`
	Prompt string   `json:"prompt,omitzero"`
	Call   string   `json:"call,omitzero"`

	Changes []change `json:"changes,omitempty"`
	Gaps    []gap    `json:"gaps,omitempty"`
	// Rewind is set if the changes are those of Apply.
	Rewind *rewind `json:"rewind,omitzero"`

	// Open is how the watched paths stand while a call or job runs, and Intent
	// is what Apply is about to do. The owner's next record ends both. If there
	// is none, the owner was killed, and they are what to compare the disk with.
	Open   []snapshot `json:"open,omitempty"`
	Intent []change   `json:"intent,omitempty"`

	// damagedLine is the number of a line that could not be read.
	damagedLine int
}

type rewind struct {
	// ID is set if this can be redone.
	ID string `json:"id,omitzero"`
	// Undoes is the ID of the rewind that this takes back.
	Undoes string `json:"undoes,omitzero"`
}

// A snapshot names the stored tree of a root. Tree is zero if there is none.
type snapshot struct {
	Path         osPath `json:"path"`
	Tree         hash   `json:"tree,omitzero"`
	IsWorkFolder bool   `json:"work,omitzero"`
}

func (r *record) isUnfinished() bool { return len(r.Open) > 0 || len(r.Intent) > 0 }

// appendLine writes a record as a checksum, a space and JSON.
func (r record) appendLine(data []byte) []byte {
	r.Version = formatVersion
	body, _ := json.Marshal(r) // None of its types can fail.
	return fmt.Appendf(data, "%08x %s\n", crc32.ChecksumIEEE(body), body)
}

func parseJournal(data []byte) (records []record, err error) {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		var r record
		sum, body, _ := bytes.Cut(line, []byte(" "))
		isSound := string(sum) == fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) && json.Unmarshal(body, &r) == nil
		if r.Version > formatVersion {
			return nil, errNewerFormat
		}
		if !isSound || r.Version < 1 || r.lacksPath() {
			r = record{damagedLine: number}
		}
		records = append(records, r)
	}
	return records, nil
}

// lacksPath reports whether something in the record does not say where it happened.
func (r *record) lacksPath() bool {
	lacks := func(c change) bool { return c.Path == "" }
	return slices.ContainsFunc(r.Changes, lacks) || slices.ContainsFunc(r.Intent, lacks) ||
		slices.ContainsFunc(r.Open, func(s snapshot) bool { return s.Path == "" })
}

// readJournal takes a journal that does not exist for an empty one.
func readJournal(path string) ([]record, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	records, err := parseJournal(data)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return records, nil
}

// unfinished returns the last record of each owner that left work open.
func unfinished(records []record) (open []record) {
	seen := map[string]bool{}
	for _, r := range slices.Backward(records) {
		if !seen[r.Owner] && r.isUnfinished() {
			open = append(open, r)
		}
		seen[r.Owner] = true
	}
	slices.Reverse(open)
	return open
}

func (s *Store) journalPath(sessionID string) string { return s.path("sessions", sessionID+".log") }

// hasJournal reports whether the session may have recorded anything.
func (s *Store) hasJournal() bool {
	_, err := os.Stat(s.journalPath(s.config.SessionID))
	return len(s.backlog) > 0 || !errors.Is(err, fs.ErrNotExist)
}

// sign makes a record this Store's own, under the current prompt.
func (s *Store) sign(r record) record {
	s.promptMu.Lock()
	defer s.promptMu.Unlock()
	r.Owner, r.Prompt, r.Marks, s.marks = s.owner, s.prompt, s.marks, nil
	return r
}

// write adds a record to the journal, after the content that it names. If that
// fails, the record is tried again with the next.
func (s *Store) write(r record) error {
	s.postpone(r)
	return errors.Join(s.blobs.flush(), s.flushBacklog())
}

func (s *Store) postpone(r record) {
	if len(s.backlog) >= maxBacklog {
		last := s.backlog[maxBacklog-1]
		s.backlog = s.backlog[:maxBacklog-1]
		r = record{
			Owner: r.Owner, Prompt: r.Prompt, Marks: append(last.Marks, r.Marks...),
			Gaps: []gap{{Reason: "some changes were not recorded, because the journal could not be written"}},
		}
	}
	s.backlog = append(s.backlog, r)
}

func (s *Store) flushBacklog() error {
	if len(s.backlog) == 0 {
		return nil
	}
	f, err := os.OpenFile(s.journalPath(s.config.SessionID), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	for len(s.backlog) > 0 && err == nil {
		if err = appendRecord(f, s.backlog[0]); err == nil {
			s.backlog = slices.Delete(s.backlog, 0, 1)
		}
	}
	return errors.Join(err, f.Close())
}

// appendRecord writes a line at once, and ends a torn line before it.
func appendRecord(f *os.File, r record) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var line []byte
	if last := []byte{0}; info.Size() > 0 {
		if _, err := f.ReadAt(last, info.Size()-1); err != nil || last[0] != '\n' {
			line = append(line, '\n')
		}
	}
	line = r.appendLine(line)
	if n, err := f.Write(line); n < len(line)-1 { // A line that lacks only its end is sound.
		return err
	}
	return nil
}
