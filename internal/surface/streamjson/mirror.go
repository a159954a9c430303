package streamjson

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/state/transcript"
)

// frameBytes is well within the longest line that the Python SDK reads by default.
const frameBytes = 256 << 10

// A mirror sends the host each line that a session adds to its transcripts, for a store of its own.
type mirror struct {
	// projects is the folder of all transcripts as the host spells it, and resolved the same as the session does.
	projects, resolved string
	// sent is how much of each file the host has, and open are the files that may grow.
	sent map[string]int64
	open []string
}

// newMirror takes the files of a resumed session for the host's own. Those of a fork are news.
func newMirror(projects, own string, isFork bool) *mirror {
	if projects == "" || own == "" {
		return nil
	}
	m := &mirror{projects: projects, resolved: filepath.Dir(filepath.Dir(own)), sent: map[string]int64{}, open: []string{own}}
	paths, dir := []string{own}, filepath.Dir(transcript.Sidechain(own, ""))
	agents, _ := os.ReadDir(dir) // There may be none.
	for _, agent := range agents {
		paths = append(paths, filepath.Join(dir, agent.Name()))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !isFork {
			m.sent[path] = info.Size()
		}
	}
	return m
}

// follow sends what has been written up to an event, if that is one which writes.
func (m *mirror) follow(e rein.Event, send func(...any)) {
	if m == nil {
		return
	}
	switch e := e.(type) {
	case rein.AgentStarted:
		if e.Transcript != "" && !slices.Contains(m.open, e.Transcript) {
			m.open = append(m.open, e.Transcript)
		}
	case rein.ReplyStarted, rein.ReplyEnded, rein.AgentEnded, rein.TurnEnded:
		m.flush(send)
	}
}

func (m *mirror) flush(send func(...any)) {
	if m == nil {
		return
	}
	for _, path := range m.open {
		if info, err := os.Stat(path); err == nil && info.Size() > m.sent[path] {
			m.flushFile(path, send)
		}
	}
}

// flushFile leaves a line that is unfinished, or cannot be read, for the next time.
func (m *mirror) flushFile(path string, send func(...any)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	var entries []json.RawMessage
	var size int
	reader := bufio.NewReader(io.NewSectionReader(file, m.sent[path], 1<<62))
	for {
		line, err := reader.ReadBytes('\n')
		if entries != nil && (err != nil || size+len(line) > frameBytes) {
			send(object{"type": "transcript_mirror", "filePath": m.projects + strings.TrimPrefix(path, m.resolved), "entries": entries})
			entries, size = nil, 0
		}
		if err != nil {
			return
		}
		if m.sent[path] += int64(len(line)); json.Valid(line) {
			entries, size = append(entries, line), size+len(line)
		}
	}
}
