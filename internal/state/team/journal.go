package team

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/rein/rein/internal/atomicfile"
	"github.com/rein/rein/internal/message"
)

const (
	version = 1

	maxJournalBytes = 512 << 20
	maxDamageTold   = 10
	// slack is how many outdated records a journal may hold beyond twice its live ones.
	slack = 500
)

// A header is the journal's first line.
type header struct {
	Version int `json:"version"`
	// Epoch is new whenever the file is, which tells a reader to start again.
	Epoch string `json:"epoch"`
	Info
	// The ids up to these have been used.
	LastTask    int `json:"lastTask"`
	LastMessage int `json:"lastMessage"`
}

// A position is how far a journal has been read.
type position struct {
	header string
	offset int64
}

// A journal is a team's file, and the state that it has added up to so far. Its
// methods are called under the team's lock.
type journal struct {
	path string
	position
	state          *State
	lines, records int
}

// read takes in the lines that are new.
func (j *journal) read() error {
	file, err := os.OpenFile(j.path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > maxJournalBytes {
		return fmt.Errorf("%s is over %d MiB, which rein never writes: mend it, or delete the team", j.path, maxJournalBytes>>20)
	}
	if !j.continues(file) {
		if err := j.restart(file); err != nil {
			return err
		}
	}
	rest, err := io.ReadAll(io.NewSectionReader(file, j.offset, max(info.Size()-j.offset, 0)))
	if err != nil {
		return err
	}
	if len(rest) > 0 && rest[len(rest)-1] != '\n' { // Its writer was killed, and the next line must not join it.
		if _, err := file.WriteString("\n"); err != nil {
			return err
		}
		rest = append(rest, '\n')
	}
	for line := range bytes.Lines(rest) {
		j.take(line)
	}
	return nil
}

// continues reports whether a file is the one that has been read so far.
func (j *journal) continues(file io.ReaderAt) bool {
	has := func(text string, offset int64) bool {
		found := make([]byte, len(text))
		_, err := file.ReadAt(found, offset)
		return err == nil && string(found) == text
	}
	return j.state != nil && has(j.header, 0) && has("\n", j.offset-1)
}

func (j *journal) restart(file io.ReaderAt) error {
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, maxJournalBytes)).ReadString('\n')
	var h header
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(line, "\uFEFF")), &h)
	}
	switch {
	case h.Version > version:
		return fmt.Errorf("%s is of version %d, which needs a newer rein", j.path, h.Version)
	case err != nil || h.Version != version:
		return fmt.Errorf("%s: line 1 is damaged, and the file is left as it is: mend it, or delete the team", j.path)
	}
	*j = journal{path: j.path, position: position{line, int64(len(line))}, lines: 1,
		state: &State{Info: h.Info, lastTask: h.LastTask, lastMessage: h.LastMessage}}
	return nil
}

// take applies one line. A damaged one loses only its own change.
func (j *journal) take(line []byte) {
	j.offset += int64(len(line))
	j.lines++
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	var c change
	err := json.Unmarshal(line, &c)
	if err == nil {
		err = c.check()
	}
	if err == nil {
		j.state.apply(c)
		j.records += c.records()
	} else if len(j.state.Damage) < maxDamageTold {
		j.state.Damage = append(j.state.Damage, fmt.Sprintf("%s: line %d is damaged and passed over: %v", j.path, j.lines, err))
	}
}

// append makes a change. The state takes it from the line, as every other reader's will.
func (j *journal) append(c change) error {
	if c.records() == 0 {
		return nil
	}
	if err := c.check(); err != nil {
		return err
	}
	line, err := encode(c)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Truncate(j.path, j.offset))
	}
	j.take(line)
	if s := j.state; j.records > 2*(len(s.Members)+len(s.Tasks)+len(s.Mail))+slack {
		_ = j.compact() // The change stands, and the next one tries again.
	}
	return nil
}

// compact drops the records that later ones have replaced. A damaged file is kept beside the new one.
func (j *journal) compact() error {
	if j.state.Damage != nil {
		old, err := os.ReadFile(j.path)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(j.path+".damaged-"+strings.ToLower(rand.Text()[:8]), old, 0o600); err != nil {
			return err
		}
	}
	return j.rewrite(j.state)
}

// rewrite replaces the file by one with a line for each record of a state.
func (j *journal) rewrite(s *State) error {
	lines := []any{header{version, rand.Text(), s.Info, s.lastTask, s.lastMessage}}
	for i := range s.Members {
		lines = append(lines, change{Members: s.Members[i : i+1]})
	}
	for i := range s.Tasks {
		lines = append(lines, change{Tasks: s.Tasks[i : i+1]})
	}
	for i := range s.Mail {
		lines = append(lines, change{Sent: s.Mail[i : i+1]})
	}
	data, err := encode(lines...)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(j.path, data, 0o600); err != nil {
		return err
	}
	return j.read()
}

func encode(lines ...any) (data []byte, _ error) {
	for _, value := range lines {
		line, err := message.Marshal(value)
		if err != nil {
			return nil, err
		}
		data = append(append(data, line...), '\n')
	}
	return data, nil
}
