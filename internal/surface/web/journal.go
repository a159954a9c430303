package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A journal numbers a session's events, and keeps the latest.
type journal struct {
	// epoch tells this numbering from any other.
	epoch string
	seq   uint64
	// entries end with seq, and have no gap.
	entries []entry
	bytes   int
	// turn is the seq from which a newcomer gets events rather than the transcript.
	turn uint64
	// reply and block began what is being streamed. They are zero if nothing is.
	reply, block entry
}

type entry struct {
	seq uint64
	// message is a part of frame.
	frame, message []byte
	// kind is the message's type, with its subtype or the type of its stream event after a slash.
	kind string
	// record is its uuid, if the transcript may have it too.
	record string
}

// size counts the entry itself, its kind, and the room to spare in entries. Most frames are hardly larger.
func (e entry) size() int {
	const overhead = 160
	return cap(e.frame) + overhead
}

func newJournal() journal { return journal{epoch: rand.Text()} }

func kindOf(m gjson.Result) string {
	switch kind := m.Get("type").Str; kind {
	case "system":
		return kind + "/" + m.Get("subtype").Str
	case "stream_event":
		return "stream/" + m.Get("event.type").Str
	default:
		return strings.Clone(kind) // It would keep the whole message alive.
	}
}

// add returns a message as the next event. It then keeps at most limit bytes.
func (j *journal) add(sessionID string, message []byte, kind string, limit int) (frame []byte) {
	j.seq++
	head := fmt.Appendf(nil, `{"type":"event","session":"%s","seq":%d,"message":`, sessionID, j.seq)
	frame = slices.Concat(head, bytes.ToValidUTF8(bytes.TrimSpace(message), []byte("\uFFFD")), []byte("}"))
	e := entry{seq: j.seq, frame: frame, message: frame[len(head) : len(frame)-1], kind: kind}
	switch kind {
	case "user", "assistant", "system/compact_boundary":
		e.record = gjson.GetBytes(message, "uuid").Str
	case "system/init":
		j.turn = j.seq
	case "system/conversation_rewound":
		j.turn = j.seq + 1
	case "stream/message_start":
		j.reply = e
	case "stream/content_block_start":
		j.block = e
	case "stream/content_block_stop":
		j.block = entry{}
	case "stream/message_stop", "system/reply_withdrawn", "result":
		j.reply, j.block = entry{}, entry{}
	}
	j.entries, j.bytes = append(j.entries, e), j.bytes+e.size()
	j.trim(limit)
	return frame
}

// trim keeps the last entry, however large.
func (j *journal) trim(limit int) {
	for j.bytes > limit && len(j.entries) > 1 {
		j.bytes -= j.entries[0].size()
		j.entries[0], j.entries = entry{}, j.entries[1:]
	}
}

// forget frees the entries. The numbering goes on.
func (j *journal) forget() { *j = journal{epoch: j.epoch, seq: j.seq} }

// after returns the entries that follow one, and whether they are all there.
func (j *journal) after(seq uint64) ([]entry, bool) {
	if seq > j.seq || j.seq-seq > uint64(len(j.entries)) {
		return j.entries, false
	}
	return j.entries[len(j.entries)-int(j.seq-seq):], true
}

// latestTurn returns what is left of it, without what later messages have outdated.
func (j *journal) latestTurn() (kept []entry) {
	entries, _ := j.after(max(j.turn, 1) - 1)
	for i, e := range entries {
		switch e.kind {
		case "stream/content_block_delta":
			if j.block.seq == 0 || e.seq < j.block.seq {
				continue
			}
		case "system/call_output":
			if slices.ContainsFunc(entries[i+1:], func(later entry) bool { return later.kind == e.kind }) {
				continue
			}
		case "stream/message_start", "stream/content_block_start", "stream/content_block_stop", "stream/message_delta", "stream/message_stop",
			"control_request", "control_cancel_request", "prompt_queued", "system/background_tasks_changed":
			continue
		}
		kept = append(kept, e)
	}
	kept = slices.DeleteFunc(append(kept, j.reply, j.block), func(e entry) bool { return e.seq == 0 })
	slices.SortFunc(kept, func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
	return kept
}

func messagesOf(entries []entry) (messages []json.RawMessage) {
	for _, e := range entries {
		messages = append(messages, e.message)
	}
	return messages
}

// noteRecords adds to a set the records among some entries.
func noteRecords(set map[string]bool, entries []entry) {
	for _, e := range entries {
		if e.record != "" {
			set[e.record] = true
		}
	}
}
